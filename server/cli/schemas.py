"""Prints the tools: the schemas of those at hand, or the reference of all that are shipped."""

import asyncio
import json
import os
from argparse import Namespace
from typing import Any

from server.client import connect
from server.config import Config
from server.reference import reference


def run(arguments: Namespace) -> None:
    if arguments.form == "markdown":
        print(asyncio.run(reference()))
        return
    shaped = _for_openai if arguments.form == "openai" else _for_mcp
    print(json.dumps([shaped(tool) for tool in asyncio.run(_tools())], indent=2, ensure_ascii=False))


async def _tools() -> Any:
    async with connect(Config(os.environ)) as client:
        return await client.request("GET", "/tools")


def _for_openai(tool: dict[str, Any]) -> dict[str, Any]:
    return {"type": "function", "function": {key: tool[key] for key in ("name", "description", "parameters")}}


def _for_mcp(tool: dict[str, Any]) -> dict[str, Any]:
    hints = {"readOnlyHint": tool["risk"] == "READ", "destructiveHint": tool["risk"] not in ("READ", "WRITE_LOW")}
    return {
        "name": tool["name"],
        "description": tool["description"],
        "inputSchema": tool["parameters"],
        "annotations": hints,
    }
