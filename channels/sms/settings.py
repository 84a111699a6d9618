from pydantic import Field, NonNegativeFloat, PositiveFloat

from agent.settings import Url
from memory.section import Section


class Settings(Section):
    api_key: str = Field(repr=False)
    api_secret: str = Field(repr=False)
    phone_number: str
    webhook_secret: str = Field(repr=False)
    api_url: Url
    stranger_reply: str
    poll_interval: PositiveFloat
    send_interval: NonNegativeFloat
