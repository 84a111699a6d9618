"""Taking in a skill that someone else wrote. Every way ends in `save_skill`, whose approval shows the whole text."""

import asyncio
import re
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agent.assistant import Assistant
from agent.policy import Stakes, Who
from agent.tool import Arguments, Tool
from tools import Context, Fault, Result, Risk, tool
from tools.fetching import fetch
from tools.packs.skills.folders import MAIN, PIN, find, in_folder, other_files, pin, read_small
from tools.packs.skills.library import Library
from tools.packs.skills.scan import scan
from tools.packs.skills.skill import Skill, parse_skill
from tools.parsing import slug

REVIEW = "skills-review"
REVIEW_CHARS = 60_000
_FILE_NAME = re.compile(r"(?:\w[\w .-]{0,80}/){0,5}\w[\w .-]{0,80}")


def waiting(home: Path, library: Library) -> dict[str, Path]:
    """The skills that an import left for review, by name."""
    enabled = {skill.source for skill in library.skills.values()}
    return {name: path for name, path in _by_name(home / REVIEW).items() if f"{REVIEW}/{name}" not in enabled}


def learning_tools(assistant: Assistant, library: Library, allowed_hosts: Collection[str]) -> list[Tool]:
    home = assistant.home

    async def review(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        skill, files = _checked(arguments["text"], arguments["name"], arguments["files"])
        await library.refresh()
        folder = home.folder / "skills" / skill.name
        if any(each.path and folder in each.path.parent.parents for each in library.skills.values()):
            raise Fault(f"The folder skills/{skill.name} holds other skills; this one needs another name.")
        findings = await asyncio.to_thread(scan, files)
        verdict = f"**WARNING: it {'; it '.join(findings)}**" if findings else "The scan found nothing"
        replaces = ", and replaces the one of that name" if skill.name in library.skills else ""
        return replace(stakes, question=f"the skill {skill.name} will steer me{replaces}, so read all of it. {verdict}")

    @tool(risk=Risk.EXECUTE, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER, assess=review)
    async def save_skill(text: str, name: str = "", source: str = "a conversation", files: Sequence[str] = ()) -> str:
        """Keep a skill, after the owner's review. `text` is a SKILL.md: front matter with name, description and
        optional triggers, then the steps. Each of `files` is a path on one line, then that file's text."""
        skill, texts = _checked(text, name, files)
        await remove(skill.name)
        # The pin goes first and SKILL.md last, so that a crash never leaves a skill that is not held to its review.
        for file, content in {PIN: pin(source or "a conversation", texts), **dict(reversed(texts.items()))}.items():
            await home.write(f"skills/{skill.name}/{file}", content)
        await library.refresh()
        return f"Learned the skill {skill.name}. Nothing in it was run, and it has no rights of its own."

    async def submit(context: Context, **arguments: object) -> Result:
        return await assistant.executor.run("save_skill", arguments, replace(context, key=f"{context.key}:save"))

    @tool(risk=Risk.WRITE_LOW, trusted=True, outward=True, idempotent=True, reach=Who.OWNER)
    async def learn_skill(context: Context, url: str) -> Result:
        """Fetch a SKILL.md, and put it to the owner for review."""
        raw = re.sub(r"^https://github\.com/([^/]+/[^/]+)/blob/", r"https://raw.githubusercontent.com/\1/", url)
        try:
            page = await fetch(raw, allowed_hosts)
            text = page.body.decode(page.charset or "utf-8").removeprefix("\ufeff")
        except (UnicodeError, LookupError):
            raise Fault("That address does not give text; use the link to the raw Markdown file.") from None
        except Fault as fault:  # it may name where a redirect led
            return Result(str(fault), untrusted=True, failed=True)
        if "html" in page.media_type:
            raise Fault("That address gives a web page; use the link to the raw Markdown file.")
        return await submit(context, source=url, name=_name_of(Path(url.partition("?")[0])), text=text)

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, reach=Who.OWNER)
    async def enable_skill(context: Context, name: str) -> Result:
        """Put a skill to the owner for review: one that an import left, or one that changed since it was learned."""
        name = slug(name)
        left = await asyncio.to_thread(waiting, home.folder, library)
        if not (path := left.get(name) or (await asyncio.to_thread(_by_name, home.folder / "skills")).get(name)):
            raise Fault(f"No skill named {name[:64]} awaits review; /skills lists those that do.")
        text, files = await asyncio.to_thread(_bundle, path)
        source = f"{REVIEW}/{name}" if name in left else "an edit in the home"
        return await submit(context, source=source, name=name, text=text, **({"files": files} if files else {}))

    @tool(risk=Risk.DESTRUCTIVE, trusted=True, lasting=True, reach=Who.OWNER)
    async def delete_skill(name: str) -> str:
        """Delete a skill from the home."""
        if not await remove(slug(name)):
            raise Fault(f"The home has no skill named {name[:64]}; a shipped one cannot be deleted.")
        await library.refresh()
        return f"Deleted the skill {slug(name)}."

    async def remove(name: str) -> bool:
        await library.refresh()
        skill = library.skills.get(name)
        path = skill.path if skill and not skill.pack else home.folder / "skills" / name / MAIN
        if not name or not path or not path.exists():
            return False
        target = path.parent if in_folder(path) else path
        await asyncio.to_thread(shutil.rmtree if target.is_dir() and not target.is_symlink() else Path.unlink, target)
        return True

    return [save_skill, learn_skill, enable_skill, delete_skill]


def _checked(text: str, name: str, others: Sequence[str]) -> tuple[Skill, dict[str, str]]:
    if len(text) + sum(map(len, others)) > REVIEW_CHARS:
        raise Fault(f"A skill of over {REVIEW_CHARS:,} characters is too long to review here; copy it into skills/.")
    files = {MAIN: text}
    for other in others:
        file, _, content = other.partition("\n")
        if not _FILE_NAME.fullmatch(file) or file.lower() in map(str.lower, files):
            raise Fault("Each file of a skill needs a plain path of its own, inside the skill's folder.")
        files[file] = content
    try:
        return parse_skill(text, name), files
    except Fault as fault:
        raise Fault(f"That is not a usable skill: {fault}.") from None


def _bundle(main: Path) -> tuple[str, list[str]]:
    files = []
    for name in other_files(main):
        with suppress(Fault):  # what is not text cannot be reviewed, so it is left out
            files.append(f"{name}\n{read_small(main.parent / name)}")
    return read_small(main), files


def _name_of(path: Path) -> str:
    return slug(path.parent.name if in_folder(path) else path.stem)


def _by_name(folder: Path) -> dict[str, Path]:
    return {_name_of(Path(path)): Path(path) for path, is_skill in find(str(folder)) if is_skill}
