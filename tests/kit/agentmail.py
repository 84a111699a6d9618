"""AgentMail's API, with its limits: short pages, 6 MB a request, 50 recipients, idempotency keys and signed links."""

import base64
import json
import re
from datetime import UTC, datetime
from itertools import count
from urllib.parse import unquote

from aiohttp import web
from standardwebhooks import Webhook

from tests.kit.standin import StandIn

KEY = "am_test_0123456789abcdef"
WEBHOOK_SECRET = "whsec_" + base64.b64encode(b"a secret for the webhook").decode()
INBOX = "assistant@hosted.example"
PAGE = 4
BODY_FIELDS = ("text", "html", "authentication_results")


def failure(status, code, **headers):
    body = {"name": "Error", "message": code.replace("_", " "), "code": code}
    return web.json_response(body, status=status, headers=headers)


class AgentMail(StandIn):
    def __init__(self):
        self.mails, self.files, self.sent = {}, {}, []
        self.clients = {}  # the inbox that each client id made
        self.polls, self.refusing = 0, False
        self.read_only = False  # as with a key that may not change labels
        self.faults = []  # a status in place of one send; 500 comes after the mail has gone out
        self._replies, self._numbers = {}, count(1)

    @property
    def variables(self):
        return {"AGENTMAIL_API_KEY": KEY, "AGENTMAIL_API_URL": self.url, "EMAIL_POLL_INTERVAL": "0.05"}

    def deliver(self, sender, text=None, *, dmarc="pass", files=(), **fields):
        number, now = next(self._numbers), datetime.now(UTC).isoformat()
        parts = []
        for file in files:
            self.files[name := f"file{next(self._numbers)}"] = file.content
            part = {"filename": file.name, "content_type": file.media_type, "size": len(file.content)}
            parts.append({"attachment_id": name, **part})
        verdict = {"dmarc": dmarc, "dmarc_domain": sender.rpartition("@")[2].strip(">")}
        mail = {
            "inbox_id": INBOX,
            "message_id": f"<a/b?{number}#c@sender.example>",
            "thread_id": f"thread{number}",
            "labels": ["received", "unread"],
            "from": sender,
            "to": [INBOX],
            "subject": "",
            "text": text,
            "attachments": parts,
            "size": 1000,
            **dict.fromkeys(("timestamp", "created_at", "updated_at"), now),
            **({"authentication_results": verdict} if dmarc else {}),
            **fields,
        }
        self.mails[mail["message_id"]] = mail
        return mail

    def call(self, mail, secret=WEBHOOK_SECRET):
        """The body and the headers of a webhook call, which lacks the mail's body and verdict."""
        body = json.dumps({"type": "event", "event_type": "message.received", "message": _listed(mail)})
        now = datetime.now(UTC)
        signature = Webhook(secret).sign("event1", now, body)
        headers = {"svix-id": "event1", "svix-timestamp": str(int(now.timestamp())), "svix-signature": signature}
        return {"content": body, "headers": headers}

    async def handle(self, request):
        path = [unquote(part) for part in request.raw_path.partition("?")[0].split("/")[1:]]
        if path[0] == "download":
            found = "Authorization" not in request.headers and self.files.get(path[1])
            return web.Response(body=found) if found else web.Response(status=403)
        if self.refusing or request.headers.get("Authorization") != f"Bearer {KEY}":
            return failure(401, "unknown_api_key")
        if len(raw := await request.read()) > 6_000_000:
            return failure(413, "request_too_large")
        body = json.loads(raw or "{}")
        if (request.method, path) == ("POST", ["v0", "inboxes"]):
            return self._create(body)
        if path[:4] != ["v0", "inboxes", INBOX, "messages"]:
            return failure(404, "not_found")
        mail = self.mails.get(path[4]) if path[4:] else None
        match request.method, path[4:]:
            case "GET", []:
                return self._list(request.query)
            case "POST", ["send"]:
                return self._send(request, body, None)
            case "POST", [_, "reply"] if mail:
                return self._send(request, body, mail)
            case "GET", [_] if mail:
                return web.json_response(mail)
            case "GET", [_, "attachments", name] if mail:
                return web.json_response({"attachment_id": name, "download_url": f"{self.url}/download/{name}"})
            case "PATCH", _ if self.read_only:
                return failure(403, "missing_permission")
            case "PATCH", [name] if mail:
                mail["labels"] = [label for label in mail["labels"] if label not in body.get("remove_labels", ())]
                return web.json_response({"message_id": name, "labels": mail["labels"]})
        return failure(404, "not_found")

    def _create(self, body):
        if "@" in (client := body.get("client_id") or str(next(self._numbers))):
            return failure(400, "validation_error")
        if client not in self.clients and len(self.clients) == 3:
            return failure(403, "limit_exceeded")
        inbox = self.clients.setdefault(client, f"other{len(self.clients)}@hosted.example" if self.clients else INBOX)
        return web.json_response({"inbox_id": inbox, "email": inbox})

    def _list(self, query):
        self.polls += "after" in query
        labels, subject, sender = (json.loads(query.get(name, "[]")) for name in ("labels", "subject", "from"))
        hidden = {kind for kind in ("spam", "blocked", "unauthenticated") if query.get(f"include_{kind}") != "true"}
        after = datetime.fromisoformat(query.get("after", "1970-01-01T00:00:00Z"))
        found = [
            mail
            for mail in reversed(self.mails.values())
            if set(labels) <= set(mail["labels"])
            and hidden.isdisjoint(mail["labels"])
            and datetime.fromisoformat(mail["timestamp"]) > after
            and all(word in mail["subject"] for word in subject)
            and all(word in mail["from"] for word in sender)
        ]
        start = int(query.get("page_token", 0))
        end = start + min(int(query.get("limit", PAGE)), PAGE)
        more = {"next_page_token": str(end)} if found[end:] else {}
        return web.json_response(
            {"count": len(found[start:end]), "messages": [*map(_listed, found[start:end])], **more}
        )

    def _send(self, request, body, original):
        key = request.headers.get("Idempotency-Key")
        to = body.get("to") or (original and (original.get("reply_to") or [original["from"]]))
        if (key is not None and not re.fullmatch(r"[\w.~-]{1,256}", key, re.ASCII)) or not to or len(to) > 50:
            return failure(400, "validation_error")
        if key in self._replies:
            asked, reply = self._replies[key]
            return web.json_response(reply) if asked == (request.path, body) else failure(409, "conflict")
        if (status := self.faults.pop(0) if self.faults else 200) in (403, 429):
            return failure(
                status, "message_rejected" if status == 403 else "rate_limit_exceeded", **{"Retry-After": "0"}
            )
        number = next(self._numbers)
        reply = {
            "message_id": f"<{number}@hosted.example>",
            "thread_id": (original or {}).get("thread_id", f"t{number}"),
        }
        self.sent.append({**body, **reply, "to": to, "in_reply_to": original and original["message_id"]})
        if key:
            self._replies[key] = (request.path, body), reply
        return web.json_response(reply) if status == 200 else failure(status, "internal_error")


def _listed(mail):
    return {name: value for name, value in mail.items() if name not in BODY_FIELDS}
