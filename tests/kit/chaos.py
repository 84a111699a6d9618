"""Kills the server at random, under traffic on all four channels, while the model and the services fail at random."""

import asyncio
import random
import re
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from itertools import count

import httpx
from aiohttp import web

from tests.kit.agentmail import AgentMail
from tests.kit.model import Call, Deltas, Status
from tests.kit.sendblue import Sendblue
from tests.kit.standin import eventually
from tests.kit.telegram import Refusal, Telegram

OWNER = "me@owner.example"
CHANNELS = ("http", "telegram", "email", "sms")
TOOL = '''
import time
from tools import Risk, tool

@tool(risk=Risk.WRITE_LOW, trusted=True)
def pay(number: int) -> None:
    """A side effect that must not happen twice."""
    with open({path!r}, "a") as ledger:
        ledger.write(f"{{number}}\\n")
    time.sleep(0.15)
'''


class Chaos:
    def __init__(self, app, model, seed):
        self.app, self.model, self.chance = app, model, random.Random(seed)
        self.accepted, self.payments, self.faulty = [], app.folder / "payments", True

    async def run(self, kills, lifetime):
        """Returns what happened, counted. `lifetime` is the range of seconds before a kill."""
        app = self.app
        app.write("tools/pay.py", TOOL.format(path=str(self.payments)))
        self.payments.touch()
        self.model.default = self._answer
        async with Telegram() as self.telegram, AgentMail() as self.mail, Sendblue() as self.sms:
            services = self.telegram.variables | self.mail.variables | self.sms.variables
            await app.start(**services, OWNER_EMAIL=OWNER, MAX_DAILY_COST="100000")
            await asyncio.gather(
                self.telegram.listening(), self.sms.listening(), eventually(lambda: self.mail.polls > 1, 90)
            )
            traffic = asyncio.create_task(self._talk())
            for _ in range(kills):
                if self.chance.random() < 0.4:  # Telegram starts last; other kills hit the start itself
                    await self.telegram.listening()
                await asyncio.sleep(self.chance.uniform(*lifetime))
                await app.stop()
                self.telegram.calls.clear()
                await app.start()
            self.faulty = False
            await traffic
            await eventually(self._drained, 60 + kills)
            await app.stop()
        return self._tally()

    async def _talk(self):
        posts = []
        for number in count():
            if not self.faulty:
                return await asyncio.gather(*posts)
            text, channel = f"ping-{number}", CHANNELS[number % 4]
            self.accepted.append(number)
            if channel == "http":
                posts.append(asyncio.create_task(self._post(text)))
            elif channel == "email":
                self.mail.deliver(OWNER, text)
            else:
                await getattr(self, channel).write(text)
            if self.chance.random() < 0.1:
                self._break_a_service()
            await asyncio.sleep(self.chance.uniform(0.05, 0.5))

    async def _post(self, text):
        body = {"content": text, "thread_id": f"t{self.chance.randrange(3)}", "async_mode": True}
        while True:
            with suppress(httpx.HTTPError):
                return (
                    await self.app.http.post("/message", json=body, headers={"Idempotency-Key": text})
                ).raise_for_status()
            await asyncio.sleep(0.3)

    def _break_a_service(self):
        refusals = [Refusal(429, "Too Many Requests", retry_after=1), Refusal(502, "Bad Gateway")]
        queue, fault = self.chance.choice(
            [
                *(
                    (self.telegram.faults[method], each)
                    for method in ("sendMessage", "getUpdates")
                    for each in refusals
                ),
                *((self.mail.faults, status) for status in (429, 500)),
                *((self.sms.answers, web.json_response({"status": "ERROR"}, status=status)) for status in (429, 500)),
            ]
        )
        if not queue:
            queue.append(fault)

    async def _answer(self, request):
        self.model.requests.clear()
        await asyncio.sleep(self.chance.uniform(0, 0.2))
        if self.faulty and self.chance.random() < 0.1:
            return self.chance.choice([Status(429), Status(500), Deltas([{"content": "Half"}], "cut")])
        messages = request["messages"]
        begun = max(
            (n for n, m in enumerate(messages) if m["role"] == "assistant" and not m.get("tool_calls")), default=0
        )
        turn = messages[begun + 1 :]
        heard = [
            int(n) for m in turn if m["role"] == "user" for n in re.findall(r"^ping-(\d+)$", m["content"], re.MULTILINE)
        ]
        paid = {
            int(n)
            for m in turn
            for call in m.get("tool_calls", ())
            for n in re.findall(r"\d+", call["function"]["arguments"])
        }
        return [Call("pay", number=n) for n in heard if n not in paid] or " ".join(f"pong-{n}" for n in heard)

    def _rows(self, query):
        with closing(sqlite3.connect(self.app.home / "famulus.db")) as connection:
            return connection.execute(query).fetchall()

    async def _drained(self):
        await asyncio.sleep(0.3)
        stored = self._rows("SELECT count(*) FROM events WHERE kind = 'message'")[0][0]
        return stored >= len(self.accepted) and not any((await self.app.get("/health"))["queues"].values())

    def _tally(self):
        def numbers(word, texts):
            return Counter(int(n) for text in texts for n in re.findall(rf"\b{word}-(\d+)", text))

        answers = (
            "SELECT message.text, reply.text, reply.id FROM events reply, json_each(reply.data, '$.answers') answered"
        )
        answered = self._rows(
            f"{answers} JOIN events message ON message.id = answered.value WHERE reply.kind = 'reply'"
        )
        replies = numbers("ping", (message for message, _, _ in answered))
        payments = Counter(map(int, self.payments.read_text().split()))
        letters = [*self.telegram.received(), *(mail["text"] for mail in self.mail.sent), *self.sms.received()]
        arrived = numbers(
            "pong", (text for text in letters if not text.startswith("My "))
        )  # a notice quotes its message
        doubtful = {event for (event,) in self._rows("SELECT event FROM outbox WHERE state IN ('unknown', 'failed')")}
        told = {int(key[12:]) for (key,) in self._rows("SELECT key FROM events WHERE key LIKE 'undelivered:%'")}
        silent = unpaid = 0
        for message, reply, event in answered:
            if f"pong-{(number := int(message[5:]))}" in reply:
                silent += CHANNELS[number % 4] != "http" and not arrived[number] and event not in told
                unpaid += not payments[number] and "Outcome unknown" not in reply
        return {
            "messages": len(self.accepted),
            "answered with a failure": sum("pong-" not in reply for _, reply, _ in answered),
            "of those, given up after restarts": sum("restarts without progress" in reply for _, reply, _ in answered),
            "tool calls reported as unknown": len(
                self._rows("SELECT 1 FROM events WHERE kind = 'result' AND text LIKE 'Outcome unknown%'")
            ),
            "deliveries reported as unknown": len(doubtful & told),
            "wrong": {
                "lost": sum(not replies[number] for number in self.accepted),
                "answered twice": sum(times > 1 for times in replies.values()),
                "side effects doubled": sum(times > 1 for times in payments.values()),
                "delivered twice": sum(times > 1 for times in arrived.values()),
                "not delivered and not reported": silent,
                "not done and not reported": unpaid,
            },
        }
