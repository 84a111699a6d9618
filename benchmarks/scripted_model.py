"""A model that answers at once, in OpenAI's shape and in Anthropic's. GET /first gives the first request with tools."""

import sys

import orjson
import uvloop
from aiohttp import web

ANSWER = "Noted, and thank you."
HEAD = {"id": "c", "created": 1, "model": "scripted"}
USAGE = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
CHUNKS = [
    {"choices": [{"index": 0, "delta": {"role": "assistant", "content": ANSWER}}]},
    {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
    {"choices": [], "usage": USAGE},
]
OPENAI = b"".join(b"data: %s\n\n" % orjson.dumps({**HEAD, "object": "chat.completion.chunk", **c}) for c in CHUNKS)
EVENTS = [
    {"type": "message_start", "message": {**HEAD, "role": "assistant", "usage": {"input_tokens": 100}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": ANSWER}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5}},
    {"type": "message_stop"},
]
ANTHROPIC = b"".join(b"event: %s\ndata: %s\n\n" % (e["type"].encode(), orjson.dumps(e)) for e in EVENTS)


def application():
    first = []

    async def answer(request):
        if request.path == "/first":
            return web.json_response(first.pop() if first else None)
        if request.method != "POST" or not request.path.endswith(("/completions", "/messages")):
            raise web.HTTPNotFound
        body = orjson.loads(await request.read())
        if not first and body.get("tools"):
            first.append(body)
        if request.path.endswith("/messages"):
            return web.Response(body=ANTHROPIC, content_type="text/event-stream")
        if body.get("stream"):
            return web.Response(body=OPENAI + b"data: [DONE]\n\n", content_type="text/event-stream")
        choice = {"index": 0, "message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}
        return web.json_response({**HEAD, "object": "chat.completion", "choices": [choice], "usage": USAGE})

    app = web.Application(client_max_size=2**26)
    app.router.add_route("*", "/{path:.*}", answer)
    return app


if __name__ == "__main__":
    web.run_app(application(), host="127.0.0.1", port=int(sys.argv[1]), print=None, loop=uvloop.new_event_loop())
