"""The one module that imports aiogram. Its failures leave here as the outbox's kinds."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from aiogram import Bot as Client
from aiogram import exceptions as errors
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.methods import GetUpdates, Response
from aiogram.types import BufferedInputFile, Message, Update, User
from aiohttp import ClientConnectorError, ClientError
from pydantic import ValidationError

from agent.channel import Rejected, RetryLater
from channels.telegram.faults import Malformed, Moved
from memory.events import File
from memory.faults import Fault

logger = logging.getLogger(__name__)
POLL_SECONDS = 25
ENVELOPE = ("message_id", "date", "chat", "from", "message_thread_id", "is_topic_message")


class RawUpdates(GetUpdates):
    """Parsed as a batch, one update of a newer shape would fail all the others, for ever."""

    __returning__ = list[dict[str, Any]]


class Bot:
    """Making one takes a while, so do it off the event loop."""

    def __init__(self, token: str, api_url: str) -> None:
        self._session = AiohttpSession(api=TelegramAPIServer.from_base(api_url))
        self._client = Client(token, self._session)
        self._not_before: dict[int, float] = {}
        self._me: User | None = None
        self._responses = Response[Message]  # aiogram would build this large schema during the first send

    async def me(self) -> User:
        self._me = self._me or await self.call("get_me")
        return self._me

    async def call(self, method: str, **fields: Any) -> Any:
        """Calls a method of aiogram's. After a 429, nothing goes to that chat until the wait is over."""
        chat = fields.get("chat_id", 0)
        if chat and (wait := self._not_before.get(chat, 0) - time.monotonic()) > 0:
            raise RetryLater("Telegram asked for a pause.", wait)
        fields = {k: BufferedInputFile(v.content, v.name) if isinstance(v, File) else v for k, v in fields.items()}
        try:
            with _translated():
                return await getattr(self._client, method)(**fields)
        except RetryLater as later:
            self._not_before[chat] = time.monotonic() + (later.seconds or 0)
            raise

    async def updates(self, offset: int | None, kinds: Sequence[str]) -> list[dict[str, Any]]:
        asked = RawUpdates(offset=offset, timeout=POLL_SECONDS, allowed_updates=list(kinds))
        with _translated():
            found: list[Any] = await self._client(asked, request_timeout=POLL_SECONDS + 10)
        return found

    async def download(self, file_id: str) -> bytes:
        found = await self.call("get_file", file_id=file_id)
        try:
            content = await self._client.download_file(found.file_path, timeout=120)
        except (ClientError, TimeoutError) as error:  # its text holds the URL, and so the token
            raise Fault(f"Telegram did not hand it over ({type(error).__name__}).") from None
        return content.read() if content else b""

    def parse(self, raw: Mapping[str, Any]) -> Update | None:
        """Of a message in an unknown shape it keeps the envelope, so that the sender can be told."""
        bare = {"update_id": raw.get("update_id")}
        if isinstance(message := raw.get("message"), dict):
            bare["message"] = {name: message[name] for name in ENVELOPE if name in message}
        for form in (raw, bare):
            try:
                return Update.model_validate(form)
            except ValidationError:
                logger.warning("A Telegram update has a shape that aiogram does not know.")
        return None

    async def close(self) -> None:
        await (await self._session.create_session()).close()  # aiogram's own close sleeps for a quarter of a second


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except errors.TelegramRetryAfter as error:
        raise RetryLater("Telegram asked for a pause.", error.retry_after) from None
    except errors.TelegramMigrateToChat as error:
        raise Moved(error.migrate_to_chat_id) from None
    except errors.TelegramUnauthorizedError:
        raise RetryLater("Telegram refuses the token (401); check TELEGRAM_BOT_TOKEN with @BotFather.") from None
    except errors.TelegramConflictError:
        raise Fault("Another program takes this bot's updates (409); stop it, or make a bot for each.") from None
    except errors.TelegramBadRequest as error:
        raise Malformed(f"Telegram says: {error.message}") from None
    except (errors.TelegramForbiddenError, errors.TelegramNotFound, errors.TelegramEntityTooLarge) as error:
        raise Rejected(f"Telegram says: {error.message}") from None
    except errors.TelegramNetworkError as error:
        if isinstance(error.__cause__, ClientConnectorError):
            raise RetryLater("Telegram could not be reached; check the network and TELEGRAM_API_URL.") from None
        raise Fault(f"Telegram did not answer ({type(error.__cause__).__name__}).") from None
    except errors.TelegramAPIError as error:
        raise Fault(f"Telegram failed ({error.message}).") from None
    except errors.ClientDecodeError:  # its text holds the whole answer, which may be a conversation's
        raise Fault("Telegram's answer could not be read; check TELEGRAM_API_URL.") from None
