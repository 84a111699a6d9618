from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from agent.mail import Account
from agent.settings import Url
from memory.section import Section

Importance = Literal["low", "medium", "high"]


class AgentMailSettings(Section):
    api_key: Annotated[str, Field(repr=False)]
    inbox_id: str
    base_url: Url
    webhook_secret: Annotated[str, Field(repr=False)]


class ExternalPolicy(Section):
    respond_to_unknown: bool
    consult_owner_threshold: Annotated[Importance, BeforeValidator(lambda level: str(level).strip().lower())]
    replies_per_sender: NonNegativeInt
    replies_in_all: NonNegativeInt


class Settings(Section):
    poll_interval: PositiveFloat
    agentmail: AgentMailSettings
    account: Account
    replies_per_thread: PositiveInt
    external_policy: ExternalPolicy
