"""Where the news comes from."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from memory.discovery import load
from memory.faults import Fault
from tools.fetching import destination, fetch
from tools.packs.newsletter.items import Item
from tools.packs.newsletter.settings import Sources
from tools.packs.newsletter.text import plain

logger = logging.getLogger(__name__)
AT_ONCE = 8


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    url: str
    kind: str = "feed"  # or one of Hugging Face's lists: paper, model, dataset


def sources_of(settings: Sources) -> list[Source]:
    """The first to carry a piece of news gives it its link, so those that only discuss news come last."""
    categories = " OR ".join(f"cat:{name}" for name in settings.arxiv_categories)
    query = {"search_query": categories, "sortBy": "submittedDate", "sortOrder": "descending", "max_results": 50}
    hub, trending = f"{settings.huggingface_url}/api", "sort=trendingScore&limit=20"
    builtin = {
        "arxiv": [Source("arXiv", f"{settings.arxiv_url}/api/query?{urlencode(query)}")],
        "huggingface": [
            Source("Hugging Face", f"{hub}/daily_papers?limit=50", "paper"),
            Source("Hugging Face", f"{hub}/models?{trending}", "model"),
            Source("Hugging Face", f"{hub}/datasets?{trending}", "dataset"),
        ],
        "techcrunch": [Source("TechCrunch", f"{settings.techcrunch_url}/category/artificial-intelligence/feed/")],
        # Reddit allows about one request a minute, so one asks for every subreddit.
        "reddit": [Source("Reddit", f"{settings.reddit_url}/r/{'+'.join(settings.subreddits)}/top/.rss?t=day")],
    }
    own = [Source(plain(destination(url)[0].removeprefix("www."), 60), url) for url in settings.feeds]
    chosen = [source for name, listed in builtin.items() if name in settings.builtin for source in listed]
    return sorted([*chosen, *own], key=lambda source: source.name == "Reddit")


async def gather(sources: list[Source], allowed_hosts: Sequence[str]) -> tuple[list[Item], dict[str, str]]:
    """The items, and why each source that failed did."""
    parsing, turns = await load("tools.packs.newsletter.parsing"), asyncio.Semaphore(AT_ONCE)
    failures: dict[str, str] = {}

    async def read(source: Source) -> list[Item]:
        host, port = destination(source.url)
        chosen = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"  # by the owner, so it may be private
        try:
            async with turns:
                page = await fetch(source.url, [chosen, *allowed_hosts])
                return list(await asyncio.to_thread(parsing.parse, source.kind, source.name, page))
        except Fault as fault:
            failures[source.name] = plain(str(fault), 120).rstrip(".")
        except Exception as error:  # whatever a feed does to the parser, the other sources stand
            logger.warning("Could not read %s: %s", source.name, type(error).__name__)
            failures[source.name] = "it could not be read"
        return []

    return [item for items in await asyncio.gather(*map(read, sources)) for item in items], failures
