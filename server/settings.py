"""The settings that this floor keeps for itself, and those that it hands down."""

from typing import Annotated, Literal

import tzlocal
from pydantic import AfterValidator, BeforeValidator, Field

from agent.settings import Settings
from memory.section import Section
from server.config import Config

SHORTEST_TOKEN = 16


def _token(token: str) -> str:
    if token and (len(token) < SHORTEST_TOKEN or not token.isascii()):
        raise ValueError(f"it should be at least {SHORTEST_TOKEN} ASCII characters, or unset so that one is made")
    return token


def _postgres(url: str) -> str:
    scheme, _, rest = url.partition("://")
    if url and scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise ValueError("it should start with postgresql://, or be unset for SQLite")
    return url and f"postgresql://{rest}"


class ServerSettings(Section):
    host: str
    port: Annotated[int, Field(ge=0, le=65535)]
    api_token: Annotated[str, AfterValidator(_token), Field(repr=False)]
    database_url: Annotated[str, AfterValidator(_postgres), Field(repr=False)]
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
    ]


def server_settings(config: Config) -> ServerSettings:
    return config.section(ServerSettings, "server")


def agent_settings(config: Config) -> Settings:
    owner = config.tree("owner")
    owner["timezone"] = owner["timezone"] or _machine_zone()
    return config.section(Settings, owner=owner, child_environment=config.child_environment())


def _machine_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"
