"""Sendblue's REST API."""

import re
from collections.abc import AsyncGenerator, Mapping
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from agent.api import Api, ApiFault
from agent.channel import Rejected, RetryLater
from memory.events import File
from memory.faults import Fault

Message = Mapping[str, Any]
PAGE = 100
QUOTA_SECONDS = 600  # between tries, once the line's hourly or daily quota is used up
FAILED = ("ERROR", "DECLINED")


class Sendblue:
    def __init__(self, url: str, key: str, secret: str) -> None:
        headers = {"sb-api-key-id": key, "sb-api-secret-key": secret}
        self._api = Api("Sendblue", url, headers, "SENDBLUE_API_KEY and SENDBLUE_API_SECRET")
        self._media = Api("The file's host")  # another host, which must not see the keys

    async def received(self, line: str, since: float) -> AsyncGenerator[Message]:
        """Oldest first, so that a message that arrives meanwhile shifts no page."""
        query = {
            "is_outbound": "false",
            "sendblue_number": line,
            "created_at_gte": datetime.fromtimestamp(since, UTC).isoformat(timespec="milliseconds")[:-6] + "Z",
            "order_by": "createdAt",
            "order_direction": "asc",
        }
        offset = 0
        while True:
            page = await self._api.json("GET", "/api/v2/messages", params={**query, "limit": PAGE, "offset": offset})
            for message in page["data"]:
                yield message
            if not (page["data"] and page["pagination"]["hasMore"]):
                return
            offset += len(page["data"])

    async def download(self, url: str) -> File:
        try:
            response = await self._media.request("GET", url, follow_redirects=True)
        except ApiFault as fault:
            cause = f"Its host answered {fault.status}." if fault.status else fault
            raise Fault(f"I could not download your file. {cause} Send it again, or a smaller one.") from None
        name = PurePosixPath(unquote(urlsplit(url).path)).name
        return File(name, response.headers.get("content-type", ""), response.content)

    async def upload(self, file: File) -> str:
        """An upload reaches nobody, so even one whose outcome is unknown can be tried again."""
        part = (re.sub(r"[^A-Za-z0-9.-]+", "_", file.name), file.content, file.media_type)
        try:
            return str((await self._api.json("POST", "/api/upload-file", files={"file": part}))["media_url"])
        except ApiFault as fault:
            raise _known_outcome(fault) or RetryLater(str(fault)) from None

    async def send(self, fields: Mapping[str, str]) -> str:
        """Returns the message's handle. Raises as a channel's `send` does."""
        path = "/api/send-group-message" if "group_id" in fields else "/api/send-message"
        try:
            answer = await self._api.json("POST", path, json=fields)
        except ApiFault as fault:
            raise _known_outcome(fault) or fault from None
        if answer.get("status") in FAILED:
            raise Rejected(f"Sendblue refused it ({reason(answer)})")
        return str(answer.get("message_handle") or "")

    async def status(self, handle: str) -> Message:
        """Empty if Sendblue does not know the message."""
        response = await self._api.request("GET", "/api/status", params={"handle": handle}, allow=(400, 404))
        return response.json() if response.is_success else {}

    async def close(self) -> None:
        await self._api.close()
        await self._media.close()


def reason(answer: Message) -> str:
    return str(answer.get("error_message") or answer.get("error_key") or answer.get("error_code") or "no reason given")


def _known_outcome(fault: ApiFault) -> Fault | None:
    if not fault.sent or fault.status == 401:  # the message keeps until the key is put right
        return RetryLater(str(fault))
    if not fault.response or not 400 <= fault.status < 500:
        return None
    if re.search(r"LINE_(HOURLY|DAILY)_LIMIT_REACHED", fault.response.text):
        return RetryLater("The Sendblue line has used up its quota.", QUOTA_SECONDS)
    if fault.status == 429:
        wait = fault.response.headers.get("retry-after", "")
        return RetryLater(str(fault), float(wait) if wait.isdecimal() else None)
    return Rejected(str(fault))
