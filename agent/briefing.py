"""Gathers what one model call needs: the profile, the recalled memories and the rendered window."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from agent import window as windows
from agent.ledger import Account
from agent.models.request import Request
from agent.policy import Autonomy, Who
from agent.profile import Profile
from agent.prompt import History, system_prompt
from agent.prompts import prompt
from agent.taint import Sight, sight
from agent.threads import BACKGROUND, Thread
from agent.tool import Tool
from agent.window import Exchange, Window
from memory.events import Event, Kind

if TYPE_CHECKING:
    from agent.assistant import Assistant


@dataclass(frozen=True, slots=True)
class Briefing:
    request: Request
    sight: Sight
    record: dict[str, Any]  # kept with the model's answer, so that this request can be rendered again


async def profile_of(assistant: "Assistant", thread: Thread, words: str = "") -> Profile:
    """A thread's options may set `model`, `role`, `autonomy`, `steps`, `budget`, `packs`, `only` and `grants`."""
    settings, options = assistant.settings, thread.options
    manner = {Who.MEMBER: "member", Who.STRANGER: "stranger"}.get(thread.who, "owner")
    names = {"name": settings.agent.name, "description": settings.agent.description}
    profile = Profile(
        Autonomy(options.get("autonomy", settings.permissions.autonomy)),
        settings.recall.automatic_chars,
        options.get("steps", settings.limits.steps),
        options.get("role", "agent"),
        options.get("model", ""),
        options.get("budget"),
        instructions=[prompt(manner).format(owner=settings.owner.name or "your owner", **names)],
        packs=set(options.get("packs", ())),
        only=set(options["only"]) if "only" in options else None,
        grants={(tool, scope) for tool, scope in options.get("grants", ())},
    )
    if thread.channel == BACKGROUND:
        profile.instructions.append(prompt("job"))
    for pack in assistant.registry.packs.values():
        if pack.shape:
            await pack.shape(profile, thread, words)
    if not profile.remembers:
        profile.memory, profile.advice, profile.recall_chars = [], {}, 0
    packs = assistant.registry.packs
    profile.instructions += [packs[name].instructions for name in sorted(profile.packs) if name in packs]
    if listed := [pack for pack in assistant.registry.loadable(thread, profile) if pack.name not in profile.packs]:
        profile.index.insert(0, "Packs for load_tools: " + "; ".join(f"{p.name} ({p.summary})" for p in listed))
    return profile


def words_of(heard: Sequence[Event]) -> str:
    return "\n".join(event.text[:4000] for event in heard if event.kind == Kind.MESSAGE)


def sight_of(assistant: "Assistant", window: Window, *coming: Exchange) -> Sight:
    quiet_seconds = assistant.settings.permissions.taint_minutes * 60
    return sight(window.thread, [*window.past, *window.steps, *coming], quiet_seconds)


async def brief(assistant: "Assistant", window: Window, profile: Profile, room: int) -> Briefing:
    thread, exchanges = window.thread, [*window.past, *window.steps]
    coming = [await _recall_for(assistant, window, profile)] if window.fresh else []
    seen = sight_of(assistant, window, *coming)
    in_view = (*window.inputs, *_reopened(window))
    images = {event.id: await assistant.log.files(event.id) for event in in_view if event.data.get("image")}
    history = History(assistant.settings, thread, seen, room, window.turn if window.pending else None, images)
    system = {"role": "system", "content": assistant.secrets.mask(system_prompt(profile, window.summary))}
    offered = assistant.registry.offered(thread, profile)
    advice = [text for name, text in profile.advice.items() if _at_hand(name, offered, exchanges)]
    hints = [assistant.secrets.mask(hint) for hint in (*profile.hints, *advice)]
    request = Request(
        [system, *history.messages([*exchanges, *coming], hints)],
        Account.of(thread, profile.budget),
        profile.role,
        [tool.schema for tool in offered],
        profile.model,
    )
    record: dict[str, Any] = {}
    for new in coming:
        spans = [(hit.event.id, hit.start, hit.end) for hit in new.recalled]
        record = {"heard": [event.id for event in new.heard], "recalled": spans, "withheld": new.withheld}
    return Briefing(request, seen, {name: value for name, value in record.items() if value})


async def preview(assistant: "Assistant", thread: Thread, words: str) -> Briefing:
    """What the model would be sent if `words` were said now. Nothing is stored."""
    message = thread.event(Kind.MESSAGE, assistant.log.clean(words), speaker="you", time=time.time(), id=2**62)
    window = await assistant.database.read(
        lambda connection: windows.load(connection, thread, [message] if words else [])
    )
    profile = await profile_of(assistant, thread, words)
    return await brief(assistant, window, profile, assistant.settings.limits.window_chars)


def _reopened(window: Window) -> list[Event]:
    """Earlier inputs that this turn has read again, which brings a picture back into view."""
    read = {result.data.get("opened") for step in window.steps for result in step.results if result}
    return [event for exchange in window.past for event in exchange.heard if event.id in read] if read else []


def _at_hand(name: str, offered: Sequence[Tool], exchanges: Sequence[Exchange]) -> bool:
    """Whether a tool is offered, or has been loaded or called in this window."""
    results = ((result.data.get("tool"), result.text) for each in exchanges for result in each.results if result)
    return any(tool.name == name for tool in offered) or any(
        tool == name or (tool == "load_tools" and f'"{name}"' in text) for tool, text in results
    )


async def _recall_for(assistant: "Assistant", window: Window, profile: Profile) -> Exchange:
    exchange, thread = Exchange(window.fresh), window.thread
    if profile.recall_chars and (words := words_of(exchange.heard)):
        known = {event.id for event in window.pending}
        for earlier in (*window.past, *window.steps):
            known.update([event.id for event in earlier.events], [hit.event.id for hit in earlier.recalled])
        # Outside the owner's memory every row is untrusted, and so is the turn already.
        others = not thread.who.reaches(Who.CALLER)
        found = await assistant.recall.relevant(
            words, thread.audience, profile.recall_chars, untrusted=others, known=known
        )
        exchange.recalled, exchange.withheld = found.hits, found.withheld
    return exchange
