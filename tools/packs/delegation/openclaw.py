"""One turn of an OpenClaw agent, through its command line."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt

from agent.policy import Who
from agent.programs import Finished, run_program
from agent.tool import Tool
from memory.section import Section
from tools import Context, Fault, Result, Risk, tool

GRACE = 1.1  # its own limit should strike first, since it can then say what happened


class OpenClawSettings(Section):
    program: str
    agent: str
    local: bool
    seconds: PositiveInt


class OpenClaw:
    def __init__(self, program: str, settings: OpenClawSettings, environment: Mapping[str, str]) -> None:
        self._program, self._settings, self._environment = Path(program).expanduser(), settings, environment

    def tool(self) -> Tool:
        settings, seconds = self._settings, self._settings.seconds * GRACE

        @tool(risk=Risk.EXECUTE, reach=Who.OWNER, seconds=seconds + 5)
        async def ask_openclaw(
            context: Context, task: Annotated[str, Field(min_length=1, max_length=20_000)]
        ) -> Result:
            """Hand a task to OpenClaw, another agent on this computer, and wait for its answer."""
            session = f"famulus-{hashlib.sha256(context.thread.id.encode()).hexdigest()[:16]}"
            flags = [f"--message={task}", f"--session-id={session}", f"--timeout={settings.seconds}", "--json"]
            flags += [f"--agent={settings.agent}"] if settings.agent else []
            flags += ["--local"] if settings.local else []
            command: list[str | Path] = [self._program, "agent", *flags]
            return _answer(await run_program(command, self._environment, seconds=seconds, output_bytes=4_000_000))

        return ask_openclaw

    async def check(self) -> str:
        finished = await run_program([self._program, "--version"], self._environment, seconds=20)
        if finished.status != 0:
            raise Fault(f"OpenClaw does not start ({str(finished)[-200:]}); check OPENCLAW_CLI_PATH.")
        return f"OpenClaw {finished.output.strip()[:60]}"


def _answer(finished: Finished) -> Result:
    if finished.status is None:
        notice = "OpenClaw did not answer in time. It may still finish the task, so check before you repeat it."
        return Result(notice, untrusted=False, failed=True)
    try:
        reply = json.loads(finished.output)
        if finished.status or reply.get("ok") is False:
            return Result(f"OpenClaw failed: {reply['error']['message']}", failed=True)
        payloads = (reply.get("result") or reply)["payloads"]  # the Gateway nests the run
        parts = [each[field] for each in payloads for field in ("text", "mediaUrl") if each.get(field)]
    except (ValueError, LookupError, TypeError, AttributeError):
        return Result(f"OpenClaw's answer was not in its usual form:\n{str(finished)[-3000:]}", failed=True)
    return Result("\n\n".join(parts) or "OpenClaw finished, and said nothing.")
