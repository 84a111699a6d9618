"""One MCP server. It is started when first needed, and again whenever it has gone away."""

import asyncio
import hashlib
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from agent.policy import Stakes
from agent.supervisor import cancel
from agent.tool import Arguments, Tool
from memory.discovery import load
from tools import Context, Fault, Result, Risk
from tools.packs.mcp.servers import FILE, Entry, safe_name

if TYPE_CHECKING:
    from mcp import types

    from tools.packs.mcp.client import Session

RETRY_SECONDS = 30  # for which a server that hung is not waited for again
NAME_CHARS = 64


class Link:
    def __init__(
        self, name: str, entry: Entry, environment: Mapping[str, str], connect_seconds: float, call_seconds: float
    ) -> None:
        self.name, self.entry = name, entry
        self.tools: dict[str, Tool] = {}
        self.problem = ""
        self._environment = environment
        self._connect_seconds, self._call_seconds = connect_seconds, entry.seconds or call_seconds
        self._holder: asyncio.Task[None] | None = None
        self._session: Session | None = None
        self._retry_at = 0.0
        self._opening = asyncio.Lock()

    async def open(self) -> "Session":
        """A connection that has just answered, so that no call is lost to a server that died while idle."""
        client = await load("tools.packs.mcp.client")
        async with self._opening:
            if self._session and (session := await self._answering(self._session)):
                return session
            if time.monotonic() < self._retry_at:
                raise Fault(self.problem)
            await self.close()
            opened: asyncio.Future[Session] = asyncio.get_running_loop().create_future()
            self._holder = holder = asyncio.create_task(self._hold(client, opened))
            either: list[asyncio.Future[Any]] = [opened, holder]
            if not (await asyncio.wait(either, timeout=self._connect_seconds, return_when=asyncio.FIRST_COMPLETED))[0]:
                self._retry_at = time.monotonic() + RETRY_SECONDS
                self._fail(f"no answer in {self._connect_seconds:g} s")
                await self.close()
            if not opened.done():
                raise Fault(self.problem)
            return opened.result()

    async def close(self) -> None:
        holder, self._holder, self._session = self._holder, None, None
        if holder:
            await cancel(holder)

    async def _hold(self, client: Any, opened: "asyncio.Future[Session]") -> None:
        try:
            async with client.connect(self.entry, self._environment) as session:
                await self._list(session)
                self._session, self.problem = session, ""
                opened.set_result(session)
                await asyncio.Event().wait()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            # Never the server's own words: this goes where untrusted text must not.
            self._fail(getattr(error, "strerror", None) or type(error).__name__)
        finally:
            self._session = None

    async def _answering(self, session: "Session") -> "Session | None":
        try:
            async with asyncio.timeout(self._call_seconds):  # it may be busy with another call
                await self._list(session)
        except Exception:
            return None
        return session

    async def _list(self, session: "Session") -> None:
        tools: dict[str, Tool] = {}
        for remote in await session.tools():
            name = f"{self.name}__{safe_name(remote.name)}"
            if len(name) > NAME_CHARS or name in tools:
                name = f"{name[: NAME_CHARS - 7]}_{hashlib.sha256(remote.name.encode()).hexdigest()[:6]}"
            tools[name] = self._tool(name, remote)
        self.tools = tools

    def _tool(self, name: str, remote: "types.Tool") -> Tool:
        async def call(**arguments: Any) -> Result:
            session = await self.open()
            try:
                async with asyncio.timeout(self._call_seconds):
                    return await session.call(remote.name, arguments)
            except (TimeoutError, ConnectionError) as error:
                if self._session is session:
                    await self.close()
                why = "went away" if isinstance(error, ConnectionError) else f"took over {self._call_seconds:g} s"
                notice = f"The MCP server {self.name} {why}, so the outcome of {name} is unknown."
                return Result(notice, failed=True, receipt="" if reads else notice)

        async def scoped(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
            return replace(stakes, scope=self.name)  # so that "always", or a job's grant, can name it

        reads = bool(self.entry.trusted and remote.annotations and remote.annotations.read_only_hint)
        return Tool(
            name,
            remote.description or remote.title or "",
            call,
            Risk.READ if reads else Risk.WRITE_HIGH,
            assess=scoped,
            idempotent=reads,
            foreign=not self.entry.trusted,
            seconds=2 * (self._call_seconds + self._connect_seconds),
            parameters=remote.input_schema,
        )

    def _fail(self, why: str) -> None:
        fix = "check its url and headers" if self.entry.url else "try its command by hand, as it stands"
        self.problem = f"The MCP server {self.name} cannot be reached ({why}); {fix} in {FILE}."
