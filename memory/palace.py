"""The text of the palace notes. Only what lies between a pair of markers is ever rewritten."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from memory.blocks import Author, Line
from memory.faults import Fault
from memory.frontmatter import split_front_matter

GENERATED, FILED = "generated", "filed"
INBOX = "inbox"
MOST_LINES = 15
_SOURCE = re.compile(r"\s*<!-- #(\d{1,18}) -->")
_CITATION = re.compile(r"\s*\[#?(\d{1,18})[\d#, ]*\]")


@dataclass(frozen=True, slots=True)
class Room:
    name: str
    purpose: str
    query: str
    block: str = ""  # the core block that it feeds


ROOMS = (
    Room("about_me", "who they are: home, family, background", "my name, family, where I live, born", "human"),
    Room("cv", "their jobs, education and skills", "my job, career, worked, studied, degree, skills"),
    Room("active_projects", "what they are working on", "project, working on, building, goal", "active_projects"),
    Room(
        "preferences",
        "what they like, and how they want things done",
        "prefer, like, dislike, always, never",
        "preferences",
    ),
    Room(
        "open_loops", "what is unfinished or promised", "need to, todo, waiting, deadline, follow up", "current_focus"
    ),
)


def room_for(fact: str) -> str:
    if re.search(r"\b(prefer\w*|(dis)?likes?|loves?|hates?|favou?rite|always|never)\b", fact, re.IGNORECASE):
        return "preferences"
    return "active_projects" if re.search(r"\b(projects?|goals?|working on|building)\b", fact, re.IGNORECASE) else INBOX


def new_note(room: str) -> str:
    return f"---\nstatus: draft\n---\n# {room.replace('_', ' ').capitalize()}\n"


def bullet(text: str, event: int) -> str:
    """The comment, which Obsidian hides, lets forgetting find the line."""
    return f"- {' '.join(text.replace('<!--', '&lt;!--').split())} <!-- #{event} -->"


def cited(answer: str, offered: Collection[int]) -> list[str]:
    """The lines of a model's answer that name a record that it was shown."""
    lines = []
    for line in answer.splitlines():
        text = _CITATION.sub("", line).strip().lstrip("-*• ")[:300]
        if text and (source := _CITATION.search(line)) and int(source[1]) in offered:
            lines.append(bullet(text, int(source[1])))
    return [*dict.fromkeys(lines)][:MOST_LINES]


def parse(line: str) -> Line:
    source = _SOURCE.search(line)
    text = re.sub(r"^[-*] ", "", _SOURCE.sub("", line).strip())
    return Line(text, Author.PALACE, int(source[1]) if source else None)


def section(note: str, name: str) -> list[str]:
    span = _span(note, name)
    return [line for line in note[span].splitlines() if line.strip()] if span else []


def rewrite(note: str, name: str, edit: Callable[[list[str]], list[str]], *, create: bool = False) -> str:
    """With `create`, the markers are added even if nothing goes between them."""
    before = section(note, name)
    if (after := edit(before)) == before and (_span(note, name) or not create):
        return note
    newline = "\r\n" if "\r\n" in note else "\n"
    body = newline.join(["", *after, ""])
    if span := _span(note, name):
        return note[: span.start] + body + note[span.stop :]
    gap = newline if note.endswith("\n") else newline * 2
    return f"{note}{gap}<!-- FAMULUS:BEGIN {name} -->{body}<!-- FAMULUS:END {name} -->{newline}"


def statements(note: str) -> list[Line]:
    """What a note says: the owner's own lines first, then the filed and the generated."""
    ours = [*reversed(section(note, FILED)), *section(note, GENERATED)]
    theirs = [line for line in split_front_matter(note).body.splitlines() if line not in ours]
    lines = [parse(line) for line in (*theirs, *ours) if not line.lstrip().startswith(("#", "<!--"))]
    return [line for line in lines if line.text]


def scrubbed(note: str, pattern: re.Pattern[str] | None, event_ids: Collection[int]) -> str:
    """With no pattern and no ids, every line between the markers goes."""

    def stays(line: str) -> bool:
        said = parse(line)
        return (
            bool(pattern or event_ids) and said.event not in event_ids and not (pattern and pattern.search(said.text))
        )

    for name in (GENERATED, FILED):
        note = rewrite(note, name, lambda lines: list(filter(stays, lines)))
    return note


def _span(note: str, name: str) -> slice | None:
    marks = list(re.finditer(rf"<!-- \w+:(BEGIN|END) {name} -->", note))
    if marks and [mark[1] for mark in marks] != ["BEGIN", "END"]:
        raise Fault(f"it needs one BEGIN {name} marker and then one END {name} marker")
    return slice(marks[0].end(), marks[1].start()) if marks else None
