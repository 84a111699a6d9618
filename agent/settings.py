"""The settings of this floor. config.yaml explains each one."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from agent.policy import Autonomy, Risk
from memory.recall import RecallSettings
from memory.section import CommaList, Section

Role = Literal["agent", "fast", "memory", "coding"]
Dollars = Annotated[float, BeforeValidator(lambda value: str(value).strip().lstrip("$")), Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


def _zone(name: Any) -> Any:
    try:
        return ZoneInfo(str(name).strip())
    except (KeyError, ValueError, OSError):
        wanted = str(name).strip().replace(" ", "_").lower()
        for known in available_timezones():
            if known.lower() == wanted:
                return ZoneInfo(known)
        raise ValueError("it should be a time zone such as Europe/Lisbon") from None


def _url(url: str) -> str:
    if url and not re.match(r"https?://[^/\s]+", url):
        raise ValueError("it should be a URL that starts with http:// or https://")
    return url.rstrip("/")


def _email(text: str) -> str:
    """A wrong address would silently make the owner's own mail a stranger's."""
    match = re.fullmatch(r"(?:[^<>@]*<)?([^\s@<>,;]+@[^\s@<>,;]+)>?", text)
    if text and not match:
        raise ValueError("it should be one address, such as name@example.org")
    return match[1].lower() if match else ""


def _timeouts(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    pairs = (pair.partition("=") for pair in value.split(",") if pair.strip())
    return {risk.strip().upper(): seconds for risk, _, seconds in pairs}


Url = Annotated[str, AfterValidator(_url)]


class Owner(Section):
    name: str
    email: Annotated[str, AfterValidator(_email)]
    phone: str
    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)]
    preferred_channel: Annotated[str, AfterValidator(str.lower)]


class Persona(Section):
    name: str
    description: str
    verbose: Annotated[Literal["off", "light", "deep"], BeforeValidator(lambda level: str(level).strip().lower())]


class Limits(Section):
    steps: PositiveInt
    result_chars: PositiveInt
    window_chars: Annotated[int, Field(ge=2000)]
    tool_seconds: PositiveFloat
    stop_seconds: NonNegativeFloat


class Permissions(Section):
    autonomy: Autonomy
    approval_timeouts: Annotated[Mapping[Risk, PositiveFloat], BeforeValidator(_timeouts)]
    taint_minutes: PositiveFloat


class Spending(Section):
    max_daily_cost: Dollars
    background_share: Share
    stranger_share: Share
    require_approval: bool
    auto_approve_limit: Dollars


class RoleSettings(Section):
    model: CommaList[str]
    max_tokens: PositiveInt


class Provider(Section):
    api_key: str = Field("", repr=False)
    base_url: Url = ""
    model: CommaList[str] = ()
    fast_model: CommaList[str] = ()


class ModelSettings(Section):
    provider: Annotated[str, AfterValidator(str.lower)]
    roles: Mapping[Role, RoleSettings]
    providers: Mapping[str, Provider]
    compatible: CommaList[str]
    transcription: str
    first_token_seconds: PositiveFloat
    idle_seconds: PositiveFloat
    attempts: PositiveInt
    dump_requests: bool


class Settings(Section):
    owner: Owner
    agent: Persona
    limits: Limits
    permissions: Permissions
    spending: Spending
    models: ModelSettings
    recall: RecallSettings
    child_environment: Mapping[str, str]  # all that a child process may inherit; it holds no secret
