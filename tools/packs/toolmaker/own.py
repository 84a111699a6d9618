"""The owner's own tools: Python files in the home's tools/. They run in this process, with its authority."""

import asyncio
import sys
import threading
import traceback
from concurrent.futures import Future
from pathlib import Path
from types import ModuleType

from agent.home import Home
from agent.supervisor import describe
from agent.tool import Tool
from memory.faults import Fault

IMPORT_SECONDS = 10


class OwnTools:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.folder / "tools"
        self._files: dict[str, tuple[str, asyncio.Task[list[Tool] | str]]] = {}  # each one's source and its import
        self.problems: list[str] = []

    async def all(self) -> dict[str, Tool]:
        """Imports what is new or changed. A file that fails is left out, and named in `problems`."""
        tools: dict[str, Tool] = {}
        problems = []
        for name in self._home.list("tools/[!_.]*.py") if self._folder.is_dir() else ():
            if isinstance(found := await self._tools_of(name), str):
                problems.append(f"{name}: {found}")
                continue
            problems += [f"{name}: another file defines {each.name} too" for each in found if each.name in tools]
            tools = {each.name: each for each in found} | tools
        self.problems = problems
        return tools

    async def _tools_of(self, name: str) -> list[Tool] | str:
        try:
            source = self._home.read(name) or ""
        except Fault as fault:
            return str(fault)
        if name not in self._files or self._files[name][0] != source:
            self._files[name] = source, asyncio.create_task(_imported(self._home.folder / name, source))
        return await asyncio.shield(self._files[name][1])


async def _imported(path: Path, source: str) -> list[Tool] | str:
    future: Future[list[Tool] | str] = Future()
    future.set_running_or_notify_cancel()
    # A daemon, so that a file that never returns cannot keep the process from ending.
    threading.Thread(target=lambda: future.set_result(_execute(path, source)), daemon=True).start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(future), IMPORT_SECONDS)
    except TimeoutError:
        return f"it did not load in {IMPORT_SECONDS} s; move slow work into the tool's function"


def _execute(path: Path, source: str) -> list[Tool] | str:
    module = ModuleType(f"famulus_own_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pydantic look a class's module up there
    try:
        exec(compile(source, path, "exec"), vars(module))
        tools = [value for value in vars(module).values() if isinstance(value, Tool)]
        return [each for each in tools if each.schema] or "it has no function marked @tool"
    except BaseException as error:  # sys.exit() too
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        return describe(error) + (f" (line {lines[-1]})" if lines else "")
