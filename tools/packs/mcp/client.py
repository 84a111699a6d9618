"""The `mcp` library, which is slow to import. Load this with `discovery.load`."""

import base64
import mimetypes
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Literal

import httpx2
import mcp
import orjson
from mcp import types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from agent.context import Result
from memory.events import File
from tools.packs.mcp.servers import Entry

PAGES = 100


class Session:
    def __init__(self, client: mcp.Client) -> None:
        self._client = client

    async def tools(self) -> list[types.Tool]:
        found, cursor = [], None
        for _ in range(PAGES):
            page = await self._client.list_tools(cursor=cursor)
            found += page.tools
            if not (cursor := page.next_cursor):
                break
        return found

    async def call(self, name: str, arguments: dict[str, Any]) -> Result:
        """Raises ConnectionError if the server went away before it answered."""
        try:
            answer = await self._client.call_tool(name, arguments)
        except mcp.MCPError as error:
            if error.code == types.CONNECTION_CLOSED:
                raise ConnectionError from None
            return Result(f"The server refused the call: {error}", failed=True)
        lines, files = [], []
        for block in answer.content:
            match block:
                case (
                    types.TextContent(text=text)
                    | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
                ):
                    lines.append(text)
                case types.ImageContent() | types.AudioContent():
                    title = f"{block.type}{mimetypes.guess_extension(block.mime_type) or ''}"
                    files.append(File(title, block.mime_type, base64.b64decode(block.data)))
                    lines.append(f"[{title} is sent with your reply]")
                case types.ResourceLink(uri=uri) | types.EmbeddedResource(resource=types.BlobResourceContents(uri=uri)):
                    lines.append(f"[resource: {uri}]")
        if not lines and answer.structured_content is not None:
            lines.append(orjson.dumps(answer.structured_content).decode())
        return Result("\n".join(lines) or "(no output)", failed=bool(answer.is_error), files=files)


@asynccontextmanager
async def connect(entry: Entry, environment: Mapping[str, str]) -> AsyncIterator[Session]:
    """It must be entered and left by one task."""
    async with AsyncExitStack() as stack:
        try:
            client = await stack.enter_async_context(_client(entry, environment, "auto"))
        except* mcp.MCPError:  # some older servers exit at the probe for the newer protocol
            client = await stack.enter_async_context(_client(entry, environment, "legacy"))
        yield Session(client)


@asynccontextmanager
async def _client(
    entry: Entry, environment: Mapping[str, str], mode: Literal["auto", "legacy"]
) -> AsyncIterator[mcp.Client]:
    async with AsyncExitStack() as stack:
        if entry.url:
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=entry.headers, timeout=None))
            transport = streamable_http_client(entry.url, http_client=http)
        else:
            program = mcp.StdioServerParameters(
                command=entry.command, args=list(entry.args), env={**environment, **entry.env}, cwd=entry.cwd
            )
            # A server's own log may repeat what it was asked, which must not reach ours.
            transport = stdio_client(program, stack.enter_context(Path(os.devnull).open("w")))  # noqa: ASYNC230, SIM115
        # Many servers break their own output schema, and by then the tool has run.
        yield await stack.enter_async_context(mcp.Client(transport, mode=mode, cache=None, validate_tool_results=False))
