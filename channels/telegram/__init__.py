"""Telegram. Only `bot` and `markup` import heavy libraries, and they are loaded when the channel is first used."""

from agent.assistant import Assistant
from agent.pack import Pack
from channels.telegram.channel import Telegram
from channels.telegram.chats import NAME
from channels.telegram.settings import Settings


def build(assistant: Assistant, settings: Settings) -> Pack:
    if not settings.bot_token:
        return Pack(NAME, missing="Set TELEGRAM_BOT_TOKEN to the token that @BotFather gives you.")
    telegram = Telegram(assistant, settings)
    return Pack(
        NAME,
        channel=telegram,
        webhooks={NAME: telegram.webhook} if settings.webhook_secret else {},
        services={"telegram drafts": telegram.drafts.run, "telegram pairing": telegram.chats.await_owner},
        status=telegram.status,
        check=telegram.check,
        close=telegram.close,
    )
