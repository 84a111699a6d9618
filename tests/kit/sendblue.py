"""Sendblue's API with its limits, and the phones at its far end."""

import re
import time
from datetime import UTC, datetime
from itertools import count

from aiohttp import web

from tests.kit.standin import StandIn, eventually

LINE, OWNER, SECRET = "+12025550100", "+12025550111", "webhook-secret-0123456789"
KEYS = {"sb-api-key-id": "sendblue-id-0123456789", "sb-api-secret-key": "sendblue-secret-0123456789"}
GAP = 0.02  # stands for the line's one text a second


def error(status, **fields):
    return web.json_response({"status": "ERROR", **fields}, status=status)


class Sendblue(StandIn):
    """`answers` holds responses for the next sends; one of 500 takes the text all the same."""

    name, other, answers_strangers = "sms", "+12025550122", False

    def __init__(self):
        self.inbound, self.sent, self.answers, self.files, self.statuses = [], [], [], {}, {}
        self.polls, self.too_fast, self.downloads = 0, 0, []
        self._refusing, self._last_send, self._handles = False, 0, count(1)

    @property
    def variables(self):
        return {
            "SENDBLUE_API_URL": self.url,
            "SENDBLUE_API_KEY": KEYS["sb-api-key-id"],
            "SENDBLUE_API_SECRET": KEYS["sb-api-secret-key"],
            "SENDBLUE_PHONE_NUMBER": "+1 202 555 0100",
            "OWNER_PHONE": "(202) 555-0111",
            "SMS_POLL_INTERVAL": "0.03",
            "SMS_SEND_INTERVAL": str(GAP),
        }

    def message(self, text, sender=None, **more):
        sender = sender or OWNER
        return {
            "message_handle": f"in-{next(self._handles)}",
            "content": text,
            "from_number": sender,
            "number": sender,
            "to_number": LINE,
            "sendblue_number": LINE,
            "is_outbound": False,
            "status": "RECEIVED",
            "service": "SMS",
            "media_url": "",
            "group_id": None,
            "date_sent": datetime.now(UTC).isoformat().replace("+00:00", "Z"),
            **more,
        }

    def publish(self, name, content, media_type="application/octet-stream"):
        self.files[f"/media/{name}"] = content, media_type
        return f"{self.url}/media/{name}"

    async def listening(self):
        """Returns once a whole poll has come and gone."""
        before = self.polls
        await eventually(lambda: self.polls > before + 1)

    async def write(self, text, sender=None, **more):
        self.inbound.append(message := self.message(text, sender, **more))
        return message

    async def redeliver(self, written):
        self.inbound.append(written)

    def received(self, address=None):
        ours = [sent for sent in self.sent if (sent.get("number") or sent["group_id"]) == (address or OWNER)]
        return [sent.get("content", "") for sent in ours]

    def refuse(self, refusing):
        self._refusing = refusing

    async def handle(self, request):
        if request.path.startswith("/media/"):
            self.downloads.append(request.headers)
            if request.path not in self.files:
                return web.Response(status=404)
            content, media_type = self.files[request.path]
            return web.Response(body=content, content_type=media_type)
        if self._refusing or any(request.headers.get(name) != value for name, value in KEYS.items()):
            return error(401, message="Invalid credentials")
        match request.method, request.path:
            case "GET", "/api/v2/messages":
                return self._list(request.query)
            case "GET", "/api/status":
                status = self.statuses.get(request.query["handle"], {"status": "DELIVERED"})
                return error(status) if isinstance(status, int) else web.json_response(status)
            case "POST", "/api/upload-file":
                part = (await request.post())["file"]
                with part.file:
                    url = self.publish(part.filename, part.file.read(), part.content_type)
                return web.json_response({"status": "OK", "media_url": url}, status=201)
            case "POST", "/api/send-message" | "/api/send-group-message":
                return self._send(await request.json(), "group" in request.path)
        return error(404)

    def _list(self, query):
        since, limit, offset = (
            datetime.fromisoformat(query["created_at_gte"]),
            int(query["limit"]),
            int(query["offset"]),
        )
        if limit > 100:
            return error(400)
        self.polls += not offset
        found = [
            message
            for message in self.inbound
            if message["sendblue_number"] == query["sendblue_number"]
            and datetime.fromisoformat(message["date_sent"]) >= since
        ]
        found = found if query.get("order_direction") == "asc" else found[::-1]
        more = {"hasMore": offset + limit < len(found), "limit": limit, "offset": offset, "total": len(found)}
        return web.json_response({"status": "OK", "data": found[offset : offset + limit], "pagination": more})

    def _send(self, body, to_group):
        content, media = body.get("content", ""), body.get("media_url", "")
        addressed = body.get("group_id") and content if to_group else re.fullmatch(r"\+\d{8,15}", body["number"])
        if not addressed or body["from_number"] != LINE or not (content or media) or len(content) > 18_996:
            return error(400, error_message="Invalid request")
        if media and media.removeprefix(self.url) not in self.files:
            return error(400, error_message="Invalid media URL")
        if time.monotonic() - self._last_send < GAP * 0.9:
            self.too_fast += 1
            return error(429)
        self._last_send = time.monotonic()
        answer = self.answers.pop(0) if self.answers else None
        if answer is None or answer.status == 500:
            self.sent.append(body)
        accepted = {"message_handle": f"out-{len(self.sent)}", "status": "QUEUED"}
        return web.json_response(accepted) if answer is None else answer
