"""Which untrusted text a prompt holds, and what a reply written under it may carry."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from agent.threads import BACKGROUND, Thread
from agent.window import Exchange
from memory.events import Event, Kind

URL = re.compile(r"""(?:[a-z][a-z0-9+.-]{1,15}://|\bwww\.)(?:[^\s<>"'`\]]|'(?=\w)|\](?!\())+""", re.IGNORECASE)
_PAGE = re.compile(r"(?:[^()\]#|“”»。，、）]|\([^()]*\))*")  # a link without its fragment, or the prose after it
_SITE = re.compile(r"(?<![\w.@/:-])[\w-]{1,63}\.[a-z]{2,24}\b", re.IGNORECASE)  # as people name one
# A name with a path or a subdomain can carry text. Two labels alone cannot, and are more often a file's name.
_BARE_HOST = re.compile(
    r"""(?<![\w@-])(?<![\w-]\.)(?<![^/]/)(?:(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}[/?][^\s<>"'`]+"""
    r"""|(?<!`)(?:[\w-]{1,63}\.){2,8}[a-z]{2,24}\b(?!\())""",
    re.IGNORECASE,
)
_ANY_LINK = re.compile(f"{URL.pattern}|{_BARE_HOST.pattern}", re.IGNORECASE)  # a host within a URL is left to that URL
_CODE_BLOCK = re.compile(r"(^```[\w+#-]*\n(?:(?!.*(?:```|\r)).*\n)*+```$)", re.MULTILINE)
_DOUBTFUL = re.compile(r"```|~~~|^[\s>*+\d.)-]{0,40}<|\r", re.MULTILINE)
_TRAILING = ".,;:!?)]}*_/>|'\"`”»。"
_LINK_END = re.compile(rf"[{re.escape(_TRAILING)}]{{0,9}}(?:\s|$|<|\]\()")  # or a client reads on, past a quote


@dataclass(frozen=True, slots=True)
class Sight:
    """What the model can read of a window. The rest is stubs, which it can open."""

    visible: list[Event]
    stubbed: set[int]
    tainted: bool

    def causes(self) -> list[str]:
        """For the owner: where the untrusted text came from."""
        read = (event for event in self.visible if event.kind not in (Kind.STEP, Kind.REPLY))
        sources = (event for event in read if event.untrusted and not event.data.get("echo"))
        named = (event.data.get("label") or event.data.get("tool") or f"a {event.kind}" for event in sources)
        return list(dict.fromkeys(named)) or (["an earlier reply"] if self.tainted else [])


def sight(thread: Thread, exchanges: Sequence[Exchange], quiet_seconds: float) -> Sight:
    """Untrusted text is set aside once the owner has been silent for a while. A job's starts out so."""
    events = [event for exchange in exchanges for event in exchange.events]
    if not any(event.untrusted for event in events):
        return Sight(events, set(), tainted=False)
    stubbed: set[int] = set()
    if thread.private and thread.channel != BACKGROUND:
        untrusted: list[int] = []
        last_word, turn = None, None
        for exchange in exchanges:
            words = [event.time for event in exchange.heard if event.kind == Kind.MESSAGE]
            if words and last_word is not None and words[0] - last_word >= quiet_seconds and exchange.turn != turn:
                stubbed.update(untrusted)
                untrusted.clear()
            last_word, turn = (words[-1] if words else last_word), (exchange.turn if exchange.events else turn)
            for event in exchange.events:
                if event.untrusted and event.kind == Kind.REPLY and event.turn is None:
                    stubbed.add(event.id)
                elif event.untrusted:
                    untrusted.append(event.id)
    visible = [event for event in events if event.id not in stubbed]
    return Sight(visible, stubbed, any(event.untrusted for event in visible))


def spoken(event: Event) -> bool:
    """A person's words, or a clean task. A job's untrusted task is the work of a tainted model."""
    return event.kind == Kind.MESSAGE and not (event.untrusted and event.source == BACKGROUND)


def gives_links(event: Event) -> bool:
    """Not a note or a memory read back in a tainted turn: the model may have put its own link there, at any time."""
    return (
        spoken(event)
        or event.kind in (Kind.COMMAND, Kind.ATTACHMENT, Kind.DOCUMENT)
        or not event.untrusted
        or bool(event.data.get("outside"))
    )


def _unescaped(arguments: str) -> str:
    return re.sub(
        r"(?<!\\)\\+(?:u([0-9a-fA-F]{4})|/)", lambda match: chr(int(match[1], 16)) if match[1] else "/", arguments
    )


def given_urls(seen: Iterable[Event]) -> set[str]:
    """The links that a person or a source gave word for word, and that a tainted model had not written before."""
    given: set[str] = set()
    written = ""
    for event in seen:
        if event.kind == Kind.STEP and event.untrusted:
            written += "".join(_unescaped(call["arguments"]) for call in event.data["calls"])
        elif gives_links(event):
            found = {*URL.findall(event.text), *_BARE_HOST.findall(event.text)}
            found |= {*_SITE.findall(event.text)} if event.kind == Kind.MESSAGE else set()
            found |= {page[0].rstrip(".,;:!?") for url in found if (page := _PAGE.match(url))}
            found |= {host for url in found for host in re.findall(r"(?<=://)[^\W_][\w.:-]*", url)}
            forms = {form for url in found for form in (url, url.rstrip(_TRAILING), re.split(r"[)\]]", url)[0])}
            given |= {url for url in forms if event.kind == Kind.MESSAGE or url.rstrip(_TRAILING) not in written}
    return given


def defuse(text: str, given: Iterable[str] = ()) -> str:
    """Leaves nothing that a client would load by itself: no image, no HTML, and no live link but those in `given`."""
    allowed = set(given)
    return _in_prose(text, lambda prose: _defuse_prose(prose, allowed))


def without_images(text: str) -> str:
    """For what a command shows, such as a note that a tainted model left. Its links stay, and need a click."""
    return _in_prose(text, _without_images)


def _in_prose(text: str, change: Callable[[str], str]) -> str:
    parts = _CODE_BLOCK.split(text)
    # A client loads nothing from a code block, provided that no parser could doubt where the blocks are.
    if _DOUBTFUL.search("".join(parts[::2])):
        parts = [text]
    return "".join(part if index % 2 else change(part) for index, part in enumerate(parts))


def _without_images(text: str) -> str:
    text = re.sub(r"(?<!!)!++(?=\[)", "", text)
    return re.sub(r"<(?=[A-Za-z][\w+.-]{0,40}(?::|[\s/][^<>]{0,2000}=)|(?i:style|script|svg|div)\b)", "‹", text)


def _defuse_prose(text: str, allowed: set[str]) -> str:
    def link(match: re.Match[str]) -> str:
        url = match[0]
        if (url in allowed or url.rstrip(_TRAILING) in allowed) and _LINK_END.match(match.string, match.end()):
            return url
        # The new brackets must not make a link or an image of what stands beside them.
        return _without_images(url.replace("://", "[://]").replace(".", "[.]")).replace("](", "] (")

    def target(match: re.Match[str]) -> str:
        """Escapes and entities can hide a link from any pattern, so every other Markdown target is broken up."""
        return match[0] if match[1] in allowed else f"] {match[0][1:]}"

    text = re.sub(r"\][(:](?=\s{0,9}([^\s)]{0,2000}))", target, _without_images(text))
    return _ANY_LINK.sub(link, URL.sub(link, text))
