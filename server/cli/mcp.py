"""Serves memory to other assistants, over MCP on standard input and output."""

import asyncio
import os
from argparse import Namespace
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from agent.prompt import quote_untrusted
from memory.faults import Fault
from server.client import connect
from server.config import Config


def run(arguments: Namespace) -> None:
    config, server, alone = Config(os.environ), MCPServer("famulus", log_level="WARNING"), asyncio.Lock()

    async def request(method: str, path: str, **options: Any) -> Any:
        """Connects for each call: a client keeps this process for days, and the home must stay free for a server."""
        try:
            async with alone, connect(config) as client:
                return await client.request(method, path, **options)
        except Fault as fault:
            raise ToolError(str(fault)) from None

    @server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False), structured_output=False)
    async def recall(query: str, max_chars: int = 4000) -> str:
        """Search the user's past conversations, notes and imports. Each passage has its date and source."""
        found = await request("GET", "/memory/search", params={"q": query, "max_chars": max_chars})
        return "\n".join(map(_line, found["results"])) or "Nothing found."

    @server.tool(annotations=ToolAnnotations(destructive_hint=False, open_world_hint=False), structured_output=False)
    async def remember(text: str) -> str:
        """Keep a fact in the user's memory."""
        return str((await request("POST", "/memory/untrusted", json={"text": text}))["detail"])

    server.run()


def _line(passage: dict[str, Any]) -> str:
    line = f"- {passage['time'][:10]} {passage['speaker'] or 'note'} via {passage['source']}: {passage['text']}"
    return quote_untrusted(line, passage["source"]) if passage["untrusted"] else line
