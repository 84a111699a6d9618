"""The newsletter's sources, and Discord and X with their limits."""

import base64
import hashlib
import hmac
import json
import re
import time
from collections import defaultdict
from datetime import UTC, datetime
from email.utils import formatdate
from html import escape
from itertools import count
from urllib.parse import quote, unquote

from aiohttp import web

from tests.kit.standin import StandIn
from tests.kit.telegram import units

WEBHOOK = "/api/webhooks/77/discord-test-token-0123456789"
X_KEYS = {
    "TWITTER_API_KEY": "x-consumer-key-0123",
    "TWITTER_API_SECRET": "x-consumer-secret-0123",
    "TWITTER_ACCESS_TOKEN": "x-access-token-0123",
    "TWITTER_ACCESS_SECRET": "x-access-secret-0123",
}
PATHS = {
    "/api/query": "arxiv",
    "/api/daily_papers": "papers",
    "/api/models": "models",
    "/api/datasets": "datasets",
    "/r/MachineLearning+LocalLLaMA/top/.rss": "reddit",
    "/category/artificial-intelligence/feed/": "techcrunch",
    "/feed.xml": "feed",
    WEBHOOK: "discord",
    "/2/tweets": "x",
}


def copywriter(request):
    """A step for the `fast` model, which writes an issue as it is asked to."""
    items = json.loads(request["messages"][-1]["content"])
    stories = [{"n": item["n"], "headline": f"Now: {item['title']}", "takeaway": "It matters."} for item in items]
    return json.dumps({"hook": "Much has happened.", "stories": stories})


class News(StandIn):
    """`await app.start(**news.variables)`, `news.stock()`, and `model["fast"].default = copywriter`."""

    def __init__(self):
        self.items = defaultdict(list)  # by source
        self.faults = defaultdict(list)  # by source or destination, for its next requests: a Response, or an async step
        self.discord, self.x, self.asked = [], [], []
        self._numbers = count(10001)

    @property
    def variables(self):
        """Every source, and Discord."""
        names = ("ARXIV_API_URL", "HUGGINGFACE_API_URL", "REDDIT_URL", "TECHCRUNCH_URL", "TWITTER_API_URL")
        return dict.fromkeys(names, self.url) | {"DISCORD_WEBHOOK_URL": self.url + WEBHOOK}

    @property
    def with_x(self):
        return self.variables | X_KEYS | {"NEWSLETTER_X": "true"}

    def add(self, source, title, summary="", link="", hours=1, votes=0):
        """`link` is an arXiv id for a paper, and what a Reddit post points to. A summary in a feed is HTML."""
        number = next(self._numbers)
        link = link or (f"2701.{number}" if source in ("arxiv", "papers") else f"https://news.example/{number}")
        item = {"title": title, "summary": summary, "link": link, "time": time.time() - hours * 3600, "votes": votes}
        self.items[source].insert(0, item | {"number": number})
        return link

    def stock(self):
        """Four pieces of news that no issue has carried, one from each source."""
        for source in ("arxiv", "papers", "reddit", "techcrunch"):
            names = " ".join(f"{word}{next(self._numbers)}" for word in ("Alpha", "Beta", "Gamma"))
            self.add(source, f"{names} model", "A language model that reasons.")

    async def handle(self, request):
        if not (name := PATHS.get(request.path)):
            return web.Response(status=404)
        self.asked.append(name)
        fault = self.faults[name].pop(0) if self.faults[name] else None
        if isinstance(fault, web.Response):
            return fault
        response = await getattr(self, f"_{name}")(request, self.items[name])
        if fault:  # the work is done, and the answer not yet sent
            await fault(request)
        return response

    async def _arxiv(self, request, items):
        assert request.query["search_query"].startswith("cat:") and request.query["sortBy"] == "submittedDate"
        return _atom(
            f"<id>http://arxiv.org/abs/{each['link']}v1</id><title>{escape(each['title'])}</title>"
            f"<published>{_iso(each)}</published><summary>  {escape(each['summary'])}\n</summary>"
            f'<link href="https://arxiv.org/abs/{each["link"]}v1" rel="alternate" type="text/html"/>'
            f'<link title="pdf" href="https://arxiv.org/pdf/{each["link"]}v1" rel="related" type="application/pdf"/>'
            for each in items[: int(request.query["max_results"])]
        )

    async def _papers(self, request, items):
        return web.json_response(
            [
                {
                    "title": each["title"],
                    "publishedAt": _iso(each),
                    "paper": {"id": each["link"], "summary": each["summary"], "upvotes": each["votes"]},
                }
                for each in items[: int(request.query["limit"])]
            ]
        )

    async def _models(self, request, items):
        rows = [
            {"id": each["title"], "likes": each["votes"], "downloads": 9, "createdAt": _iso(each)} for each in items
        ]
        return web.json_response(rows[: int(request.query["limit"])])

    _datasets = _models

    async def _reddit(self, request, items):
        def entry(each):
            page = f"https://www.reddit.com/r/LocalLLaMA/comments/{each['number']}/post/"
            body = (
                f'<div>{each["summary"]}</div> submitted by <a href="/u/1">/u/1</a> <a href="{each["link"]}">[link]</a>'
            )
            return (
                f'<content type="html">{escape(body)}</content><id>t3_{each["number"]}</id><link href="{page}"/>'
                f"<updated>{_iso(each)}</updated><title>{escape(each['title'])}</title>"
            )

        return _atom(map(entry, items[:25]))

    async def _techcrunch(self, request, items):
        entries = "".join(
            f"<item><title>{escape(each['title'])}</title><link>{escape(each['link'])}</link>"
            f"<pubDate>{formatdate(each['time'])}</pubDate><description><![CDATA[{each['summary']}]]></description></item>"
            for each in items[:20]
        )
        text = f'<?xml version="1.0" encoding="UTF-8"?><rss version="2.0"><channel>{entries}</channel></rss>'
        return web.Response(text=text, content_type="application/rss+xml")

    _feed = _techcrunch

    async def _discord(self, request, _):
        message = await request.json()
        if request.query.get("wait") != "true" or not fits_discord(message):
            return web.json_response({"message": "Invalid Form Body", "code": 50035}, status=400)
        self.discord.append(message)
        return web.json_response({"id": str(next(self._numbers))})

    async def _x(self, request, _):
        text = (await request.json())["text"]
        if not _signed(request):
            return web.json_response({"title": "Unauthorized"}, status=401)
        if x_length(text) > 280 or text in self.x:
            return web.json_response({"title": "Forbidden"}, status=403)
        self.x.append(text)
        return web.json_response({"data": {"id": str(next(self._numbers)), "text": text}}, status=201)


def fits_discord(message):
    embeds = message["embeds"]
    texts = [(each["title"], each.get("description", ""), each["footer"]["text"]) for each in embeds]
    within = all(units(title) <= 256 and units(description) <= 4096 for title, description, _ in texts)
    whole = sum(units("".join(each)) for each in texts)
    return within and whole <= 6000 and len(embeds) <= 10 and units(message["content"]) <= 2000


def x_length(text):
    text = re.sub(r"https?://\S+", "u" * 23, text)
    return len(text) + len(re.findall("[^\0-\u10ff\u2000-\u200d\u2010-\u201f\u2032-\u2037]", text))


def _signed(request):
    """RFC 5849, worked out apart from the library that signs."""
    fields = dict(re.findall(r'(\w+)="([^"]*)"', request.headers.get("Authorization", "")))
    signature = unquote(fields.pop("oauth_signature", ""))
    parameters = "&".join(f"{name}={value}" for name, value in sorted(fields.items()))
    base = "&".join(quote(part, safe="") for part in ("POST", str(request.url), parameters))
    key = f"{X_KEYS['TWITTER_API_SECRET']}&{X_KEYS['TWITTER_ACCESS_SECRET']}"
    expected = base64.b64encode(hmac.digest(key.encode(), base.encode(), hashlib.sha1)).decode()
    return signature == expected and fields["oauth_token"] == X_KEYS["TWITTER_ACCESS_TOKEN"]


def _iso(item):
    return f"{datetime.fromtimestamp(item['time'], UTC):%Y-%m-%dT%H:%M:%SZ}"


def _atom(entries):
    body = "".join(f"<entry>{entry}</entry>" for entry in entries)
    text = f'<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom">{body}</feed>'
    return web.Response(text=text, content_type="application/atom+xml")
