"""Keeps the core blocks in step with those of a Letta agent. The local copy is what the prompt uses."""

import hashlib
from collections.abc import Collection
from typing import Any
from urllib.parse import quote

from pydantic import PositiveFloat

from agent.api import Api
from agent.assistant import Assistant
from agent.bus import Update
from memory.blocks import BLOCK_CHARS, LABELS, Author, Blocks, Line, extended
from memory.derived import CHANGED
from memory.faults import Fault
from memory.section import Section


class LettaSettings(Section):
    enabled: bool
    base_url: str
    api_key: str
    agent_id: str
    interval: PositiveFloat


class Letta:
    def __init__(self, assistant: Assistant, settings: LettaSettings) -> None:
        self._assistant, self._settings = assistant, settings
        self._blocks = Blocks(assistant.database)
        self._path = f"/v1/agents/{quote(settings.agent_id, safe='')}/core-memory/blocks"
        headers = {"Authorization": f"Bearer {settings.api_key}"} if settings.api_key else {}
        self.api = Api("Letta", settings.base_url, headers, "LETTA_API_KEY")

    async def run(self) -> None:
        with self._assistant.bus.subscribe(CHANGED) as changes:
            while True:
                remote = await self._remote()
                for label in LABELS:
                    await self._sync(label, remote.get(label))
                await changes.wait(self._settings.interval)

    async def check(self) -> str:
        return f"Letta holds {len((await self._remote()).keys() & set(LABELS))} of the blocks"

    async def _remote(self) -> dict[str, dict[str, Any]]:
        if not self._settings.agent_id:
            raise Fault("Letta is on, but no agent is named; set LETTA_AGENT_ID.")
        listed = await self.api.json("GET", self._path, params={"limit": 200})
        try:
            return {block.get("label"): {**block, "value": block["value"].strip()} for block in listed}
        except (AttributeError, KeyError, TypeError):
            raise Fault("Letta did not answer with a list of blocks; check LETTA_BASE_URL.") from None

    async def _sync(self, label: str, block: dict[str, Any] | None) -> None:
        """A merge by line. What both sides last shared is kept as hashes, since forgetting would miss a copy."""
        assistant, key = self._assistant, f"letta:{self._settings.agent_id}:{label}"
        shared: list[str] = await assistant.state.get(key, []) if block else []
        theirs: list[str] = assistant.log.clean(block["value"]).splitlines() if block else []
        added = [line for line in theirs if line.strip() and _hash(line) not in shared]
        removed = set(shared) - set(map(_hash, theirs))
        if (added or removed) and await self._blocks.change(
            label, Author.LETTA, lambda lines: _merged(lines, added, removed)
        ):
            assistant.bus.publish(Update(CHANGED, "automatic"))

        version = (await self._blocks.current()).get(label)
        ours = [line.text for line in version.lines] if version else []
        value = "\n".join([*ours, *(line for line in added if line not in ours)])  # what does not fit here stays there
        if block and block.get("read_only"):
            ours = [line for line in theirs if line in ours or _hash(line) in shared]
        elif block and value != "\n".join(theirs):
            await self.api.request("PATCH", f"{self._path}/{label}", json={"value": value})
        elif value and not block:
            made = await self.api.json(
                "POST", "/v1/blocks/", json={"label": label, "value": value, "limit": BLOCK_CHARS}
            )
            await self.api.request("PATCH", f"{self._path}/attach/{quote(made['id'], safe='')}")
        if (hashes := sorted(map(_hash, ours))) != shared:
            await assistant.state.set(key, hashes)


def _merged(lines: list[Line], added: list[str], removed: Collection[str]) -> list[Line]:
    kept = [line for line in lines if _hash(line.text) not in removed]
    return extended(kept, [Line(text, Author.LETTA) for text in added])


def _hash(line: str) -> str:
    return hashlib.sha256(line.strip().encode()).hexdigest()[:16]
