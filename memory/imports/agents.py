"""The folders in which OpenClaw, Claude Code and Codex keep their memories."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from memory.imports.files import Entry
from memory.imports.items import Skill, Source, Unreadable
from memory.imports.passages import tidy

SUFFIXES = (".md", ".qmd", ".txt", ".json")
# These instruct an assistant, and come filled with a template's text: they hold no facts about the owner.
INSTRUCTIONS = ("SOUL.md", "IDENTITY.md", "AGENTS.md", "TOOLS.md", "HEARTBEAT.md", "BOOTSTRAP.md", "BOOT.md")
WORKSPACE_MARKS = ("SOUL.md", "IDENTITY.md", "HEARTBEAT.md")
LARGEST_SKILL_FILE = 500_000
CREDENTIALS = re.compile(
    r"(?:^|/)(?:(?:credentials?|secrets?)/|(?:credentials?|secrets?|tokens?|passwords?|api[_-]?keys?)\.\w+$"
    r"|[^/]*(?:auth|credential|secret|token|key|config|settings|openclaw|clawdbot|mcp|models|account)[^/]*\.json$"
    r"|[^/]*\.(?:env|pem|key)$)",
    re.IGNORECASE,
)
_MACHINE_MADE = re.compile(r"(?:^|/)(?:tool-results/|subagents/|sessions(?:-index)?\.json$|heartbeat-state\.json$)")
_BLANK_FIELD = re.compile(r"^- \*\*[^*\n]+\*\*:?[ \t]*(?:[_*]?\([^\n]*\)[_*]?)?[ \t]*$", re.MULTILINE)
_COMMENT = re.compile(r"<!--.{0,2000}?-->", re.DOTALL)
_HINT = re.compile(
    r"^[ \t]*(?:[_*]\(.*\)[_*]|[_*]Learn about the person.*|The more you know, the better.*|---)[ \t]*$", re.MULTILINE
)


def places(source: Source) -> list[Source]:
    """The parts of an agent's own folder that hold memories. The rest of it holds credentials and caches."""
    folder = source.path
    memories = replace(source, kind="memories")
    if source.kind not in ("memories", "openclaw", "auto") or not folder.is_dir():
        return [source]
    if any((folder / name).is_file() for name in ("openclaw.json", "clawdbot.json")) or any(
        (workspace / mark).is_file()
        for workspace in folder.glob("workspace*")
        for mark in (*WORKSPACE_MARKS, "MEMORY.md")
    ):
        found = [replace(memories, path=path) for path in sorted(folder.glob("workspace*")) if path.is_dir()]
        found += [replace(memories, path=path) for path in folder.glob("skills")]
        sessions = sorted(folder.glob("agents/*/sessions")) if source.kind == "openclaw" else []
        return found + [replace(source, path=path) for path in sessions] or [source]
    if folder.name in (".claude", ".codex"):
        parts = (folder / name for name in ("CLAUDE.md", "AGENTS.md", "rules", "projects", "memories", "skills"))
        return [replace(memories, path=path) for path in parts if path.exists()] or [
            replace(memories, path=folder / "memories")
        ]
    return [source]


def is_workspace(entries: Sequence[Entry]) -> bool:
    return any(entry.basename in WORKSPACE_MARKS and entry.name.count("/") <= 1 for entry in entries)


def memory_files(entries: Sequence[Entry]) -> list[Entry]:
    """A workspace also holds whatever its agent has cloned or downloaded, which is left alone."""
    roots = tuple(entry.name.removesuffix(entry.basename) for entry in entries if entry.basename in WORKSPACE_MARKS)
    curated = re.compile(r"(?:[A-Z]+\.md|memory\.md|memory/.*)")

    def wanted(entry: Entry) -> bool:
        inside = [entry.name.removeprefix(root) for root in roots if entry.name.startswith(root)]
        return all(curated.fullmatch(name) for name in inside) and not _MACHINE_MADE.search(entry.name)

    skills = tuple(_skill_folders(entries))
    return [each for each in entries if each.suffix in SUFFIXES and not each.name.startswith(skills) and wanted(each)]


def without_template(text: str) -> str:
    """USER.md starts as a form: its blank fields and its hints say nothing about the owner."""
    filled = _HINT.sub("", _BLANK_FIELD.sub("", _COMMENT.sub("", tidy(text))))
    return filled if re.search(r"^[^#\s]", filled, re.MULTILINE) else ""


def skills(entries: Sequence[Entry]) -> Iterator[Skill]:
    for folder, main in _skill_folders(entries).items():
        files = {}
        for entry in entries:
            if (
                entry.name.startswith(folder)
                and entry.size <= LARGEST_SKILL_FILE
                and not CREDENTIALS.search(entry.name)
            ):
                with suppress(Unreadable, OSError):  # pictures and programs stay behind
                    if "\0" not in (text := entry.text()):
                        files[entry.name.removeprefix(folder).lstrip("/")] = text
        yield Skill(re.sub(r"[^\w-]+", "-", main.origin.split("/")[-2]).strip("-") or "skill", files)


def _skill_folders(entries: Sequence[Entry]) -> dict[str, Entry]:
    return {entry.name.removesuffix("SKILL.md"): entry for entry in entries if entry.basename == "SKILL.md"}
