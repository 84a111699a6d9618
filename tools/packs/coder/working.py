"""The model's tools in a coding job. None reaches past the worktree."""

import asyncio
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated

from pydantic import Field

from agent.tool import Tool
from tools import Context, Fault, Result, Risk, tool
from tools.packs.coder.workshop import Workshop, order_of
from tools.workspace import replace_once, save

LISTED, FILE_BYTES, READ_CHARS = 400, 2_000_000, 7_500


def tools(shop: Workshop) -> list[Tool]:
    def locate(context: Context, path: str) -> Path:
        return shop.worktree(order_of(context)).resolve(path)

    @tool(risk=Risk.READ, outward=False)
    async def code_list(context: Context, pattern: str = "*") -> str:
        """List the files whose path matches a pattern, such as src/*.py."""
        names = [name for name in await shop.worktree(order_of(context)).files() if fnmatch(name, pattern)]
        return "\n".join(names[:LISTED] + ["(There are more.)"] * (len(names) > LISTED)) or "No file matches."

    @tool(risk=Risk.READ, outward=False)
    def code_read(context: Context, path: str, first_line: Annotated[int, Field(ge=1)] = 1) -> str:
        """Read a file, a few hundred lines at a time."""
        text = "".join(_load(locate(context, path)).decode(errors="replace").splitlines(True)[first_line - 1 :])
        if len(text) <= READ_CHARS:
            return text or "(empty)"
        shown = text[:READ_CHARS].rpartition("\n")[0] or text[:READ_CHARS]
        return f"{shown}\n[It goes on at line {first_line + len(shown.splitlines())}.]"

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True)
    def code_write(context: Context, path: str, content: str) -> str:
        """Create a file, or replace all of one."""
        save(locate(context, path), content.encode())
        return "Written."

    @tool(risk=Risk.WRITE_LOW, trusted=True)
    def code_edit(context: Context, path: str, old: str, new: str) -> str:
        """Replace one passage of a file. `old` must occur exactly once."""
        save(file := locate(context, path), replace_once(_load(file), old, new))
        return "Edited."

    staging = asyncio.Lock()

    @tool(risk=Risk.READ, outward=False)
    async def code_diff(context: Context) -> str:
        """Show all your changes so far."""
        async with staging:
            return await shop.worktree(order_of(context)).diff() or "Nothing has changed."

    @tool(risk=Risk.WRITE_LOW, outward=False, assess=shop.weigh, seconds=shop.settings.command_seconds + 60)
    async def code_run(context: Context, command: Annotated[str, Field(max_length=20_000)]) -> Result:
        """Run a shell command in the worktree, with no network. Git can read (grep, log, blame) but not commit."""
        return await shop.run(context, command)

    return [code_list, code_read, code_write, code_edit, code_diff, code_run]


def _load(file: Path) -> bytes:
    if not file.is_file():
        raise Fault(f"{file.name} is not a file; code_list shows what there is.")
    if file.stat().st_size > FILE_BYTES:
        raise Fault(f"{file.name} is over {FILE_BYTES // 1_000_000} MB; use code_run to look at a part of it.")
    return file.read_bytes()
