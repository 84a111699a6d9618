"""Files in the workspace and in the folders that the owner has named."""

import asyncio
import mimetypes
import os
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from agent.assistant import Assistant
from agent.documents import check_size, read_document
from agent.pack import Pack
from agent.policy import Stakes
from agent.tool import Arguments
from memory.events import File
from memory.section import CommaList, Section, UserPath
from tools import Context, Fault, Result, Risk, tool
from tools.workspace import NOISY, Folders, replace_once, save

LISTED, VISITED = 300, 50_000


class Settings(Section):
    folders: CommaList[UserPath]


def build(assistant: Assistant, settings: Settings) -> Pack:
    folders = Folders(assistant.home.folder, settings.folders)

    async def at_path(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        return replace(stakes, scope=str(await asyncio.to_thread(folders.resolve, arguments["path"])))

    def load(path: str) -> File:
        if not (resolved := folders.resolve(path)).is_file():
            raise Fault(f"{path} is not a file; list_files shows what there is.")
        check_size(resolved.name, resolved.stat().st_size)
        return File(
            resolved.name, mimetypes.guess_type(resolved)[0] or "application/octet-stream", resolved.read_bytes()
        )

    @tool(risk=Risk.READ, outward=False)
    async def read_file(path: str) -> str:
        """Read a text file, a PDF, a Word file or a spreadsheet. A relative path starts at the workspace."""
        file = await asyncio.to_thread(load, path)
        if file.media_type == "text/html":  # its source is wanted, since it may be edited next
            file = replace(file, name="page", media_type="text/plain", content=b"```html\n" + file.content + b"\n```")
        return await read_document(file, assistant.settings.child_environment) if file.content.strip() else "(empty)"

    @tool(risk=Risk.READ, trusted=True)
    async def attach_file(path: str) -> Result:
        """Send a file along with your reply."""
        return Result("It will go with your reply.", files=[await asyncio.to_thread(load, path)])

    @tool(risk=Risk.READ, outward=False)
    def list_files(path: str = "", pattern: str = "") -> str:
        """List a folder, or with a pattern such as *.md search all below it. With no path: the folders you may use."""
        starts = [folders.resolve(path)] if path else folders.roots
        found = [entry for start in starts for entry in _entries(start, pattern, folders)]
        lines = [
            f"{entry}{'/' if entry.is_dir() else ''}" for entry in ([] if path or pattern else starts) + found[:LISTED]
        ]
        return "\n".join(lines + ["(There are more.)"] * (len(found) > LISTED)) or "Nothing is there."

    @tool(risk=Risk.WRITE_HIGH, trusted=True, idempotent=True, assess=at_path)
    def write_file(path: str, content: str) -> str:
        """Create a text file, or replace all of one."""
        save(resolved := folders.resolve(path), content.encode())
        return f"Wrote {resolved}."

    @tool(risk=Risk.WRITE_HIGH, trusted=True, assess=at_path)
    def edit_file(path: str, old: str, new: str) -> str:
        """Replace one passage of a text file. `old` must occur exactly once."""
        save(resolved := folders.resolve(path), replace_once(load(path).content, old, new))
        return f"Edited {resolved}."

    return Pack("files", "read, write, send", tools=[read_file, list_files, write_file, edit_file, attach_file])


def _entries(start: Path, pattern: str, folders: Folders) -> list[Path]:
    if not start.is_dir():
        raise Fault(f"{start} is not a folder.")
    found: list[Path] = []
    visited = 0
    for folder, inner, names in os.walk(start):
        inner[:] = sorted(name for name in inner if name not in NOISY)
        wanted = (name for name in (*inner, *sorted(names)) if fnmatch(name.lower(), Path(pattern).name.lower() or "*"))
        for entry in (Path(folder, name) for name in wanted):
            found += [entry] if len(found) <= LISTED and folders.allows(entry.resolve()) else []
        visited += len(names) + 1
        if not pattern or len(found) > LISTED or visited > VISITED:
            break
    return found
