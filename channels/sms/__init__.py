"""SMS and iMessage, through Sendblue."""

from agent.assistant import Assistant
from agent.pack import Pack
from channels.sms.channel import Sms
from channels.sms.settings import Settings

__all__ = ["Settings", "build"]


def build(assistant: Assistant, settings: Settings) -> Pack:
    needed = ("api_key", "api_secret", "phone_number")
    if unset := [f"SENDBLUE_{name.upper()}" for name in needed if not getattr(settings, name)]:
        return Pack("sms", missing=f"set {', '.join(unset)}")
    sms = Sms(assistant, settings)
    webhooks = {"sendblue": sms.webhook} if settings.webhook_secret else {}
    return Pack("sms", channel=sms, webhooks=webhooks, check=sms.check, close=sms.close)
