"""The owner's projects: each is a heading of context/projects.md, with `key: value` lines under it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent.home import Home
from memory.faults import Fault

FILE = "context/projects.md"
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.+)")
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(\w[^\n:]*)\n(?:=+|-+) *$", re.MULTILINE)  # Markdown's other heading
_ASIDE = re.compile(r"<!--.*?(?:-->|\Z)|```(?:sh|bash|zsh|shell|console|python)\n.*?(?:```|\Z)", re.DOTALL)
_ITEM = re.compile(r"\s+[-*+•] +(.+)")
_FIELD = re.compile(r"\s*+(?:[-*+•]|\d+[.)])?\s*[*_`]*([A-Za-z][A-Za-z _-]{1,24}?)[*_`]*\s?:(?:\*\*|__)?\s*(.*)")
_REPO = re.compile(r"(?:(?:\w+://)?(?:[^@/\s]+@)?(?:www\.)?github\.com[:/])?([\w-]+/(?!\.+$)[\w.-]+?)(?:\.git)?", re.A)
_KEYS = {
    **dict.fromkeys(("repo", "repos", "repository", "repositories", "github", "github-repo"), "repos"),
    **dict.fromkeys(("railway-service", "railway-services"), "services"),
    **dict.fromkeys(("test", "tests", "test-command"), "test"),
    **dict.fromkeys(("path", "local-path"), "path"),
    "priority": "priority",
    "railway-environment": "environment",
    "railway-project": "railway",
}


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    repos: tuple[str, ...] = ()  # OWNER/NAME on GitHub
    path: str = ""  # the owner's checkout
    test: str = ""
    services: tuple[str, ...] = ()  # on Railway, as are the next two
    environment: str = ""
    railway: str = ""
    priority: str = ""

    @property
    def checkout(self) -> Path | None:
        return Path(self.path).expanduser() if self.path else None


class Projects:
    """The file as it is now. A line that cannot be used joins `problems`, and harms no other."""

    def __init__(self, home: Home) -> None:
        try:
            self.all, self.problems = parse(home.read(FILE) or "")
        except Fault as fault:
            self.all, self.problems = [], [str(fault)]

    @property
    def repos(self) -> list[str]:
        return list({repo.lower(): repo for project in self.all for repo in project.repos}.values())

    def repo(self, name: str) -> str:
        """The one listed repository that `name` stands for, so that a token is used on no other."""
        spelling = {repo.lower(): repo for repo in self.repos}
        among = [Project(each.name, (spelling[repo.lower()],)) for each in self.all for repo in each.repos]
        return self.choose(name, among, "repo").repos[0]

    def choose(self, name: str, among: Sequence[Project], key: str) -> Project:
        """By its heading, repository or service. With no name there must be only one."""
        found = [each for each in among if not name or name.strip().casefold() in names_of(each)]
        distinct = {(tuple(map(str.lower, each.repos)), each.path, each.services, each.environment) for each in found}
        if len(distinct) == 1:
            return found[0]
        if not among:
            raise Fault(" ".join([f"No project in {FILE} has a `{key}:` line; add one.", *self.problems]))
        known = "; ".join(f"{each.name} ({', '.join(each.services + each.repos) or each.path})" for each in among)
        raise Fault(" ".join([f"Name one of these from {FILE}: {known}.", *self.problems]))

    def check(self) -> None:
        if self.problems:
            raise Fault(self.problems[0])


def names_of(project: Project) -> set[str]:
    short = (repo.partition("/")[2] for repo in project.repos)
    services = (form for service in project.services for form in (service, f"{project.name}/{service}"))
    return {name.casefold() for name in (project.name, *project.repos, *short, *services)}


def repo_in(text: str) -> str | None:
    match = _REPO.fullmatch(text.strip("`'\"<> ").rstrip("/"))
    return match[1] if match else None


def parse(text: str) -> tuple[list[Project], list[str]]:
    projects, problems = [Project("project")], []
    text = _ASIDE.sub(lambda aside: "\n" * aside[0].count("\n"), text.replace("\xa0", " "))
    opened = ""  # a key with no value, whose items may be listed under it
    for number, line in enumerate(_UNDERLINED.sub(r"# \1\n", text).splitlines(), 1):
        key, value = _field(line)
        if not key and (item := _ITEM.fullmatch(line)):
            key, value = opened, item[1].strip()
        else:
            opened = key if key in ("repos", "services") and not value else ""
        if heading := _HEADING.fullmatch(line):
            projects.append(Project(heading[1].strip("#*_` \t")))
        elif key:
            try:
                projects[-1] = _with(projects[-1], key, value)
            except Fault as fault:
                problems.append(f"{FILE}, line {number}: {fault}")
    return [each for each in projects if each.repos or each.path or each.services or each.priority], problems


def _field(line: str) -> tuple[str, str]:
    """Its key, if that is one of ours, and its value."""
    field = _FIELD.fullmatch(line)
    return (_KEYS.get(re.sub(r"[ _]", "-", field[1].strip().lower()), ""), field[2].strip()) if field else ("", "")


def _with(project: Project, key: str, value: str) -> Project:
    if key != "test":  # where the shell reads the remark
        value = value.partition(" # ")[0].strip()
    items = [item for each in re.split("[,;]", re.sub(r" \([^()]*\)", "", value)) if (item := each.strip("`'\" "))]
    if key == "services":
        return replace(project, services=tuple(dict.fromkeys((*project.services, *items))))
    if key == "repos":
        repos = [repo_in(re.sub(r"\[[^\]]*\]\((.*)\)", r"\1", item)) for item in items]
        if None in repos:
            raise Fault("write a repository as OWNER/NAME, or as its address on github.com.")
        return replace(project, repos=tuple(dict.fromkeys((*project.repos, *filter(None, repos)))))
    value = code[1] if (code := re.match(r"`+([^`]+)`", value)) else value if key == "test" else value.strip("'\"")
    if key in ("path", "railway") and value and getattr(project, key) not in ("", value):
        raise Fault("this project has one already; give each project a `##` heading of its own.")
    if key == "path" and value and not value.startswith(("/", "~/")):
        raise Fault("a path must start with / or ~/.")
    return replace(project, **{key: value})  # type: ignore[arg-type]
