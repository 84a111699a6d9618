"""A scripted model behind OpenAI's API."""

import asyncio
import inspect
import json
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web

from tests.kit.standin import StandIn

HANG = "hang until the caller gives up"


class Call:
    def __init__(self, name, /, **arguments):
        self.name, self.arguments = name, json.dumps(arguments)

    def raw(self, arguments):
        self.arguments = arguments
        return self


@dataclass
class Status:
    code: int
    message: str = "scripted"
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})


@dataclass
class Deltas:
    """Raw stream deltas, and then a clean end, a hang or a cut."""

    deltas: list
    then: str = "end"


class Script:
    """A step is a text, a Call or a list of them, a Status, Deltas, HANG, or a function of the request."""

    def __init__(self):
        self.steps, self.default, self.requests = [], "ok", []

    def script(self, *steps):
        self.steps.extend(steps)

    def prompt(self, index=-1):
        return json.dumps(self.requests[index], ensure_ascii=False)

    def results(self, index=-1):
        """What the tools gave, as the model last saw it."""
        return [message["content"] for message in self.requests[index]["messages"] if message["role"] == "tool"]


class Model(StandIn, Script):
    """It is itself the script of the model `agent`; `model["fast"]` is another's."""

    def __init__(self):
        super().__init__()
        self.others, self.malformed, self.cost = defaultdict(Script), [], None
        self._ids = count(1)

    def __getitem__(self, name):
        return self if name == "agent" else self.others[name]

    async def handle(self, request):
        if request.path.endswith("/models"):
            return web.json_response({"data": [{"id": "text-embedder"}, {"id": "agent"}]})
        body = await request.json()
        self.headers = request.headers
        if not well_formed(body["messages"]):
            self.malformed.append(body)
        script = self[body["model"]]
        script.requests.append(body)
        step = script.steps.pop(0) if script.steps else script.default
        if callable(step):
            step = await made if inspect.isawaitable(made := step(body)) else made
        if isinstance(step, Status):
            return web.json_response({"error": {"message": step.message}}, status=step.code, headers=step.headers)
        return await self._stream(request, step if isinstance(step, Deltas) else self._deltas(step), body["model"])

    def _deltas(self, step):
        if step == HANG:
            return Deltas([], "hang")
        if isinstance(step, str):
            return Deltas([{"role": "assistant", "content": step[:2]}, {"content": step[2:]}])
        deltas = []
        for index, call in enumerate(step if isinstance(step, list) else [step]):
            opening = {
                "id": f"call_{next(self._ids)}",
                "function": {"name": call.name, "arguments": call.arguments[:3]},
            }
            rest = {"function": {"arguments": call.arguments[3:]}}
            deltas += [{"tool_calls": [{"index": index, **part}]} for part in (opening, rest)]
        return Deltas(deltas)

    async def _stream(self, request, step, name):
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in step.deltas]
        if step.then == "end":
            usage = {"prompt_tokens": request.content_length // 4, "completion_tokens": 5}
            usage |= {"cost": self.cost} if self.cost is not None else {}
            chunks += [
                {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
                {"choices": [], "usage": usage},
            ]
        text = "".join(f"data: {json.dumps({'id': 'c', 'model': name, **chunk})}\n\n" for chunk in chunks)
        if step.then == "end":
            return web.Response(text=f"{text}data: [DONE]\n\n", content_type="text/event-stream")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(text.encode())
        if step.then == "hang":
            await asyncio.Event().wait()
        return response


def well_formed(messages):
    """Providers refuse a call that lacks its result, arguments that are not JSON, and a history that ends with them."""
    expected = []
    for message in messages:
        if message["role"] == "tool":
            if not expected or expected.pop(0) != message["tool_call_id"]:
                return False
        elif expected:
            return False
        else:
            calls = message.get("tool_calls", [])
            expected = [call["id"] for call in calls if isinstance(json.loads(call["function"]["arguments"]), dict)]
    return not expected and messages[-1]["role"] != "assistant"
