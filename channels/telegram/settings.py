import re
from typing import Annotated

from pydantic import AfterValidator, PositiveInt, ValidationInfo

from agent.settings import Url
from memory.section import CommaList, Section


def _token(token: str) -> str:
    if token and not re.fullmatch(r"[0-9]+:[\w-]+", token):
        raise ValueError("it should be the whole token from @BotFather: digits, a colon, then letters")
    return token


def _secret(secret: str, others: ValidationInfo) -> str:
    if (secret or others.data.get("webhook_url")) and not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret):
        raise ValueError("a webhook needs TELEGRAM_WEBHOOK_SECRET, of up to 256 letters, digits, _ and -")
    return secret


class Settings(Section):
    bot_token: Annotated[str, AfterValidator(_token)]
    owner_id: CommaList[PositiveInt]
    allowed_chat_ids: CommaList[int]
    api_url: Url
    webhook_url: Url
    webhook_secret: Annotated[str, AfterValidator(_secret)]
