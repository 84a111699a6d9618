from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from memory.faults import Fault
from memory.section import CommaList, Maybe, Section
from tools.fetching import destination

FEWEST = 3  # good items that make an issue


def _web_address(url: str) -> str:
    try:
        destination(url)
    except Fault:
        raise ValueError("it should be an http or https address") from None
    return url


Address = Annotated[str, AfterValidator(_web_address)]
Base = Annotated[Address, AfterValidator(lambda url: url.rstrip("/"))]
Builtin = Annotated[
    Literal["arxiv", "huggingface", "reddit", "techcrunch", "none"],
    BeforeValidator(lambda name: str(name).lower().replace(" ", "")),
]
Subreddit = Annotated[str, Field(pattern=r"^\w+$"), BeforeValidator(lambda name: str(name).strip("/").split("/")[-1])]


class Sources(Section):
    builtin: CommaList[Builtin]
    feeds: Annotated[CommaList[Address], Field(max_length=50)]
    allowed_hosts: CommaList[str]
    arxiv_categories: CommaList[str]
    subreddits: CommaList[Subreddit]
    arxiv_url: Base
    huggingface_url: Base
    reddit_url: Base
    techcrunch_url: Base


class XSettings(Section):
    post: bool
    links: bool
    daily_budget: Annotated[float, Field(ge=0)]
    price: Annotated[float, Field(gt=0)]
    price_with_link: Annotated[float, Field(gt=0)]
    api_key: str
    api_secret: str
    access_token: str
    access_secret: str
    url: Base

    @property
    def keys(self) -> tuple[str, str, str, str]:
        return self.api_key, self.api_secret, self.access_token, self.access_secret


class Settings(Section):
    title: Annotated[str, Field(min_length=1, max_length=80)]
    when: str
    stories: Annotated[int, Field(ge=FEWEST, le=10)]
    topics: CommaList[str]
    sources: Sources
    folder: Path
    telegram_chat: str
    discord_webhook_url: Maybe[Address]
    x: XSettings
