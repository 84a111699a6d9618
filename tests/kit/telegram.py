"""Telegram's Bot API, with its limits."""

import asyncio
import json
import math
import re
import time
from collections import defaultdict
from contextlib import suppress
from itertools import count

import pytest
from aiohttp import web

from tests.kit.standin import StandIn, eventually

TOKEN = "4242:telegram-test-token-0123456789abcdef"
OWNER, OTHER, GROUP = 11, 22, -33
ME = {"id": 4242, "is_bot": True, "first_name": "Famulus", "username": "test_bot"}
NESTED = ("entities", "reply_markup", "reply_parameters", "link_preview_options", "commands", "scope")


class Refusal(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description, "parameters": parameters}


def units(text):
    return len(text.encode("utf-16-le")) // 2


def user(number):
    return {"id": number, "is_bot": False, "first_name": f"User {number}", "username": f"user{number}"}


def chat_of(number):
    if number < 0:
        return {"id": number, "type": "supergroup", "title": "The group"}
    return {"id": number, "type": "private", "first_name": f"User {number}", "username": f"user{number}"}


class Telegram(StandIn):
    """It is also the contract's `Line`."""

    name, other, answers_strangers = "telegram", str(OTHER), False

    def __init__(self):
        self.updates, self.sent, self.files, self.moved = [], [], {}, {}
        self.calls = defaultdict(list)  # the fields of each call, by method
        self.faults = defaultdict(list)  # by method, for the next calls: None, a Refusal, or something to await
        self.webhook, self.token, self.not_before = "", TOKEN, {}
        self.page = 100  # updates in one poll
        self._numbers, self._news = count(100), asyncio.Event()

    @property
    def variables(self):
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_OWNER_ID": str(OWNER), "TELEGRAM_API_URL": self.url}

    async def listening(self):
        await eventually(lambda: self.calls["getUpdates"], 90)

    async def serve(self, app, **variables):
        """Starts Famulus against this stand-in. A variable set to "" is left out."""
        self.app = await app.start(**{name: value for name, value in (self.variables | variables).items() if value})

    async def say(self, text=None, sender=None, **more):
        """Writes, and returns the next message that the bot sends to that chat."""
        before = len(self.to(chat := more.get("chat", sender)))
        await self.write(text, sender, **more)
        return (await eventually(lambda: self.to(chat)[before:], 90))[0]

    async def quiet(self):
        """Waits until every update has been acknowledged, and all that it set off has ended."""
        await eventually(lambda: not self.updates, 90)
        await self.app.assistant.settle()

    def refuse(self, refusing):
        self.token = "revoked" if refusing else TOKEN
        self._news.set()

    def update(self, **content):
        return {"update_id": next(self._numbers), **content}

    def message(self, text=None, sender=None, chat=None, topic=None, **more):
        sender = int(sender or OWNER)
        message = {"message_id": next(self._numbers), "date": int(time.time()), "from": user(sender), "text": text}
        in_topic = {"message_thread_id": topic, "is_topic_message": True} if topic else {}
        return {**message, "chat": chat_of(chat or sender), **in_topic, **more}

    def push(self, **content):
        self.updates.append(update := content if "update_id" in content else self.update(**content))
        self.updates.sort(key=lambda each: each["update_id"])
        self._news.set()
        return update

    async def write(self, text=None, sender=None, **more):
        return self.push(message=self.message(text, sender, **more))

    async def redeliver(self, update):
        if update not in self.updates:
            self.push(**update)

    def upload(self, content, **more):
        self.files[name := f"file{next(self._numbers)}"] = content
        return {"file_id": name, "file_unique_id": name, "file_size": len(content), **more}

    def press(self, message, data, sender=OWNER):
        query = {"id": str(next(self._numbers)), "from": user(sender), "chat_instance": "1"}
        return self.push(callback_query={**query, "message": message, "data": data})

    def to(self, chat=None):
        return [message for message in self.sent if message["chat"]["id"] == int(chat or OWNER)]

    def received(self, address=None):
        return [message["text"] for message in self.to(address) if "text" in message]

    async def handle(self, request):
        *_, method = request.path.split("/")
        if request.path.startswith(f"/file/bot{self.token}/"):
            return web.Response(body=self.files[method])
        fields = {name: self._field(name, value) for name, value in (await request.post()).items()}
        try:
            if request.path != f"/bot{self.token}/{method}":
                raise Refusal(401, "Unauthorized")
            self.calls[method].append(fields)
            self._check_chat(chat := fields.get("chat_id"))
            if self.faults[method] and (fault := self.faults[method].pop(0)):
                if not isinstance(fault, Refusal):
                    await fault(request)
                else:
                    self.not_before[chat] = time.monotonic() + fault.body["parameters"].get("retry_after", 0)
                    raise fault
            return web.json_response({"ok": True, "result": await self._answer(method, fields)})
        except Refusal as refusal:
            return web.json_response(refusal.body, status=refusal.body["error_code"])

    def _field(self, name, value):
        if isinstance(value, web.FileField):
            with value.file as file:
                return value.filename, file.read()
        return json.loads(value) if name in (*NESTED, "chat_id", "message_thread_id", "offset") else value

    def _check_chat(self, chat):
        if chat in self.moved:
            raise Refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=self.moved[chat])
        if (wait := self.not_before.get(chat, 0) - time.monotonic()) > 0.01:
            raise Refusal(429, "Too Many Requests", retry_after=math.ceil(wait))

    async def _answer(self, method, fields):
        match method:
            case "getMe":
                return ME
            case "getUpdates":
                return await self._poll(fields)
            case "setWebhook" | "deleteWebhook":
                self.webhook = fields.get("url", "")
            case "getWebhookInfo":
                return {"url": self.webhook, "has_custom_certificate": False, "pending_update_count": 0}
            case "getFile":
                require(len(self.files[name := fields["file_id"]]) <= 20 * 2**20, "file is too big")
                return {"file_id": name, "file_unique_id": name, "file_path": f"files/{name}"}
            case "setMyCommands":
                require(len(fields["commands"]) <= 100, "BOT_COMMANDS_TOO_MUCH")
                for each in fields["commands"]:
                    require(re.fullmatch(r"[a-z0-9_]{1,32}", each["command"]), "BOT_COMMAND_INVALID")
                    require(0 < len(each["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
            case "sendMessageDraft":
                require(fields["chat_id"] > 0 and int(fields["draft_id"]), "TEXTDRAFT_PEER_INVALID")
                check_text(fields)
            case "sendMessage":
                require(fields.get("text", "").strip(), "message text is empty")
                check_text(fields)
                return self._deliver(fields, text=fields["text"])
            case "sendDocument" | "sendPhoto":
                name, content = fields[fields[method.removeprefix("send").lower()].removeprefix("attach://")]
                require(0 < len(content) <= (10 if method == "sendPhoto" else 50) * 2**20, "wrong file size")
                self.files[name] = content
                return self._deliver(fields)
            case _:
                known = ("sendChatAction", "answerCallbackQuery", "editMessageReplyMarkup")
                if method not in known:
                    raise Refusal(404, "Not Found")
        return True

    async def _poll(self, fields):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        offset = fields.get("offset", 0)
        self.updates = [update for update in self.updates if update["update_id"] >= offset]
        if not self.updates:
            self._news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), min(int(fields.get("timeout", 0)), 50))
        wanted = json.loads(fields["allowed_updates"])
        return [update for update in self.updates if update.keys() & wanted][: self.page]

    def _deliver(self, fields, **content):
        for row in fields.get("reply_markup", {}).get("inline_keyboard", ()):
            require(all(0 < len(button["callback_data"].encode()) <= 64 for button in row), "BUTTON_DATA_INVALID")
        kept = {name: fields[name] for name in ("entities", "reply_markup") if name in fields}
        message = self.message(chat=fields["chat_id"], topic=fields.get("message_thread_id"), **kept) | {"from": ME}
        self.sent.append(message := {name: value for name, value in (message | content).items() if value})
        return message


def require(condition, problem):
    if not condition:
        raise Refusal(400, f"Bad Request: {problem}")


def check_text(fields):
    length, entities = units(fields.get("text", "")), fields.get("entities", [])
    require(length <= 4096, "message is too long")
    require(len(entities) <= 100, "ENTITIES_TOO_LONG")
    for entity in entities:
        require(entity["length"] > 0 and 0 <= entity["offset"] <= length - entity["length"], "can't parse entities")
        require(re.match(r"https?://|mailto:", entity.get("url", "https://")), "wrong HTTP URL")


SETTINGS = {  # no pause is waited out, and no hour ends during a test
    "wire.HEAD_START_SECONDS": 0,
    "sender.BURST": 1000,
    "channel.SLOW_SECONDS": 0.05,
    "receiver.GATHER_SECONDS": 0.01,
    "drafts.FIRST_SECONDS": 0.02,
    "drafts.FRAME_SECONDS": 0.02,
    "door.HINT_SECONDS": 10**10,
}


@pytest.fixture
async def telegram(monkeypatch):
    for name, value in SETTINGS.items():
        monkeypatch.setattr(f"channels.telegram.{name}", value)
    async with Telegram() as service:
        yield service
