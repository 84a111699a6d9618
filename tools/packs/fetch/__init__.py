"""Reading a page of the public web."""

import re
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urljoin

from agent.assistant import Assistant
from agent.documents import read_document
from agent.jobs.job import OBJECTIVE
from agent.pack import Pack
from agent.policy import Stakes, Who
from agent.taint import given_urls
from agent.threads import BACKGROUND
from agent.tool import Arguments
from memory.events import File, Kind
from memory.section import CommaList, Section
from tools import Context, Risk, tool
from tools.fetching import Page, destination, fetch

_RELATIVE_LINK = re.compile(r"(?<=\]\()(?![a-z]+:|#)[^\s()]{1,2000}(?=[\s)])")

# Packs and tools that show a job nothing of the owner's.
_PUBLIC = {"fetch", "fetch_url", "web_search", "weather", "remember", "recall", "notify", "permissions", "use_skill"}


class Settings(Section):
    allowed_hosts: CommaList[str]
    tainted_limit: int


def build(assistant: Assistant, settings: Settings) -> Pack:
    async def weigh(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        """A link that was given word for word carries nothing of the model's, except in the choice of it."""
        url = _complete(arguments["url"])
        steps = (event for event in context.seen if event.kind == Kind.STEP and event.untrusted)
        followed = sum("fetch_url" in call["name"] + call["arguments"] for step in steps for call in step.data["calls"])
        may_follow = context.tainted and followed <= settings.tainted_limit
        given = may_follow and _plain(url) in map(_plain, given_urls(context.seen))
        return replace(stakes, outward=not (given or _nothing_to_leak(context)), scope=destination(url)[0])

    @tool(risk=Risk.READ, core=True, reach=Who.MEMBER, assess=weigh)
    async def fetch_url(context: Context, url: str) -> str:
        """Read a web page or an online document."""
        page = await fetch(_complete(url), settings.allowed_hosts if context.thread.private else ())
        if not page.body.strip():
            return "(The page is empty.)"
        text = await read_document(
            File(page.url[:200], page.media_type, _as_utf8(page)), assistant.settings.child_environment
        )
        return _RELATIVE_LINK.sub(lambda link: _absolute(page.url, link[0]), text)

    return Pack("fetch", tools=[fetch_url])


def _nothing_to_leak(context: Context) -> bool:
    """An objective's task was written in a private conversation, whatever memory it runs with."""
    thread, only = context.thread, context.profile.only
    apart = thread.channel == BACKGROUND and not thread.private and thread.options.get("source") != OBJECTIVE
    return apart and only is not None and only <= _PUBLIC


def _complete(url: str) -> str:
    return url.strip() if "://" in url else f"https://{url.strip()}"


def _plain(url: str) -> str:
    """Models add and drop these two, which can carry no text."""
    return re.sub(r"^(\w+://)www\.", r"\1", _complete(url)).removesuffix("/")


def _absolute(base: str, link: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link)
    return link


def _as_utf8(page: Page) -> bytes:
    """The server's word on the encoding is better than a guess."""
    with suppress(LookupError, ValueError):
        if page.charset and page.media_type.startswith("text/"):
            return page.body.decode(page.charset).removeprefix("\ufeff").encode("utf-8-sig")
    return page.body
