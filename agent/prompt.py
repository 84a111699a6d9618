"""Turns a window into a model request, ordered from stable to volatile so that providers can cache its front."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from agent.profile import Profile
from agent.settings import Settings
from agent.taint import Sight
from agent.threads import Thread
from agent.window import Exchange
from memory.events import Event, File, Kind
from memory.recall import Hit

Message = dict[str, Any]
SHORTEST_CLIP = 200
UNFINISHED = "The turn was stopped during this call; its outcome is unknown."


def quote_untrusted(text: str, label: str) -> str:
    text = re.sub(r"<(?=[\s/]*(untrusted|memories))", "‹", text, flags=re.IGNORECASE)
    label = re.sub(r"[^\w .@-]", "", label)[:80]
    return f'<untrusted from="{label}">\n{text}\n</untrusted>'


def memory_line(hit: Hit, zone: ZoneInfo) -> str:
    event = hit.event
    day = datetime.fromtimestamp(event.time, zone).date()
    cut = "" if (hit.start, hit.end) == (0, len(event.text)) else f" (part of #{event.id})"
    return f"- {day} {event.speaker or 'note'} via {event.source}{cut}: {hit.text}"


def exchange_size(exchange: Exchange, result_chars: int) -> int:
    size = 40
    for hit in exchange.recalled:
        size += hit.end - hit.start + 50
    for event in exchange.events:
        size += min(len(event.text), result_chars) if event.kind == Kind.RESULT else len(event.text)
        if event.kind == Kind.STEP:
            size += sum(len(call["arguments"]) + 100 for call in event.data["calls"])
    return size


def system_prompt(profile: Profile, summary: Event | None) -> str:
    parts = [*profile.instructions, "\n".join(profile.index), *profile.memory]
    if summary:
        parts.append(f"Earlier in this conversation:\n{summary.text}")
    return "\n\n".join(part for part in parts if part)


def clip_to_fit(lengths: list[int], room: int) -> int:
    """The most that any one text may keep, so that all of them fit and only the longest are cut."""
    for index, length in enumerate(sorted(lengths) if sum(lengths) > room else ()):
        if length * (left := len(lengths) - index) > room:
            return max(room // left, SHORTEST_CLIP)
        room -= length
    return max(lengths, default=0)


@dataclass
class History:
    """Renders exchanges. The same exchange always renders the same, until it is cut or set aside."""

    settings: Settings
    thread: Thread
    sight: Sight
    room: int
    turn: int | None = None
    images: Mapping[int, Sequence[File]] = field(default_factory=dict)  # by event, for the turn under way only
    _clip: int = 0
    _call_ids: set[str] = field(default_factory=set)

    def messages(self, exchanges: Sequence[Exchange], hints: Sequence[str] = ()) -> list[Message]:
        result_chars = self.settings.limits.result_chars
        lengths = [min(len(e.text), result_chars) if e.kind == Kind.RESULT else len(e.text) for e in self.sight.visible]
        self._clip = clip_to_fit(lengths, self.room)
        newest = next((exchange for exchange in reversed(exchanges) if exchange.heard), None)
        messages = []
        for exchange in exchanges:
            if exchange.heard:
                messages.append(self._heard(exchange, hints if exchange is newest else ()))
            if exchange.said:
                messages += self._said(exchange, exchange.said)
        return messages

    def _heard(self, exchange: Exchange, hints: Sequence[str]) -> Message:
        zone = self.settings.owner.timezone
        parts = [f"[{datetime.fromtimestamp(exchange.heard[-1].time, zone):%a %Y-%m-%d %H:%M %Z}]", *hints]
        if exchange.recalled or exchange.withheld:
            lines = [memory_line(hit, zone) for hit in exchange.recalled]
            if exchange.withheld:
                lines.append(f"({exchange.withheld} more from untrusted sources; `recall` can fetch them)")
            parts.append("\n".join(["<memories>", *lines, "</memories>"]))
        for event in exchange.heard:
            named = event.kind == Kind.MESSAGE and not self.thread.private
            parts.append(f"{event.speaker}: {self._text(event)}" if named else self._text(event))
        text = "\n".join(parts)
        shown = [file for event in exchange.heard for file in self.images.get(event.id, ())] if self.images else []
        return {"role": "user", "content": [*map(_image, shown), {"type": "text", "text": text}] if shown else text}

    def _said(self, exchange: Exchange, said: Event) -> list[Message]:
        if said.kind == Kind.REPLY:
            return [{"role": "assistant", "content": self._text(said)}]
        if said.id in self.sight.stubbed:
            stubs = [self._text(result) for result in exchange.results if result and result.id in self.sight.stubbed]
            return [{"role": "assistant", "content": "\n".join([self._text(said), *stubs])}]
        calls = [self._call(call, f"call_{said.id}_{index}") for index, call in enumerate(said.data["calls"])]
        step: Message = {"role": "assistant", "content": said.text or None, "tool_calls": calls}
        if said.turn == self.turn:  # some providers refuse a tool loop that lacks their own reasoning
            step |= said.data.get("reasoning", {})
        results = (self._text(result) if result else UNFINISHED for result in exchange.results)
        pairs = zip(calls, results, strict=True)
        return [step, *({"role": "tool", "tool_call_id": call["id"], "content": text} for call, text in pairs)]

    def _call(self, call: Mapping[str, Any], spare_id: str) -> Message:
        """Some models number each step's calls from `call_0`, and some providers refuse an id that comes twice."""
        call_id, arguments = spare_id if call["id"] in self._call_ids else call["id"], call["arguments"]
        self._call_ids.add(call_id)
        if call.get("broken") or len(arguments) > self.room // 4:  # providers refuse history that is not JSON
            arguments = "{}"
        return {"id": call_id, "type": "function", "function": {"name": call["name"], "arguments": arguments}}

    def _text(self, event: Event) -> str:
        if event.id in self.sight.stubbed:
            return f"[Untrusted text #{event.id} is set aside; read_stored opens it.]"
        text = event.text
        limit = min(self._clip, self.settings.limits.result_chars) if event.kind == Kind.RESULT else self._clip
        rest = ""
        if len(text) > limit:
            text, rest = (
                text[:limit],
                f"\n[Cut from {len(text)} characters: read_stored(id={event.id}, offset={limit}).]",
            )
        if event.data.get("image") and event.id not in self.images:
            rest += f"\n[Out of view: read_stored(id={event.id}) shows it here again.]"
        if event.untrusted and event.kind not in (Kind.STEP, Kind.REPLY):
            outsider = event.kind != Kind.MESSAGE or self.thread.private
            if outsider and not event.data.get("echo"):
                text = quote_untrusted(text, event.data.get("label") or event.data.get("tool") or event.source)
        return text + rest or "(empty)"


def _image(file: File) -> Message:
    url = f"data:{file.media_type};base64,{base64.b64encode(file.content).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
