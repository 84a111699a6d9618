import re
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Annotated, Any
from urllib.parse import quote

import orjson
from fastapi import APIRouter, Header, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import ValidationError

from agent.assistant import Assistant
from agent.bus import Update
from agent.channel import Attachment, Incoming
from agent.inbox import MESSAGE_BYTES, TooLarge
from agent.ledger import Account, Spender
from agent.models.request import ModelFault
from agent.prompts import prompt
from agent.taint import defuse
from agent.threads import Thread
from channels.attachments import read_attachment
from memory.faults import Fault
from server.api.completions.conversations import key_of, new_thread, thread_of
from server.api.completions.shapes import Answer, ChatMessage, ChatRequest, data_line, error_body
from server.api.routes.messages import Message
from server.api.shared import STREAMS, assistant_of, event_stream

ASSISTANT, PLAIN = "famulus", "famulus-plain"
EARLIER_CHARS = 20_000
# How front ends ask for a title, tags or suggestions.
CHORE = re.compile(
    r"### Task:\s*(Generate|Suggest|Analyze the chat history|You are an autocompletion)"
    r"|(Please )?(generate|provide|create|write) a (concise|short|brief)\b"
    r".{0,60}\btitle\b.{0,40}\b(conversation|chat)\b",
    re.IGNORECASE,
)


class WithTheirErrors(APIRoute):
    """Adds OpenAI's form to an error, and asks for no retry: the message is stored, and would be said twice."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                return await handle(request)
            except (Fault, RequestValidationError, HTTPException) as error:
                kind = next(kind for kind in type(error).__mro__ if kind in request.app.exception_handlers)
                usual = await request.app.exception_handlers[kind](request, error)
                body = error_body(usual.status_code, orjson.loads(usual.body)["detail"])
                return JSONResponse(body, usual.status_code, {"X-Should-Retry": "false"})

        return answer


router = APIRouter(prefix="/v1", tags=["OpenAI's API"], route_class=WithTheirErrors)


@router.get("/models")
async def list_models() -> dict[str, Any]:
    """`famulus` is the assistant. `famulus-plain` is its fast model alone: no memory, no tools, and nothing stored."""
    models = [{"id": name, "object": "model", "created": 0, "owned_by": "famulus"} for name in (ASSISTANT, PLAIN)]
    return {"object": "list", "data": models}


@router.post("/chat/completions", response_model=None, responses=STREAMS)
async def complete_chat(request: Request, chat: ChatRequest, x_thread_id: Annotated[str, Header()] = "") -> Response:
    """Says the last message as the owner. The earlier ones serve to find its thread."""
    assistant, answer = assistant_of(request), Answer(chat.model)
    if chat.model not in (ASSISTANT, PLAIN):
        raise HTTPException(404, f"There is no such model; ask for {ASSISTANT}.")
    history = [message for message in chat.messages if message.role in ("user", "assistant")]
    if chat.model == PLAIN or CHORE.match((history or chat.messages)[-1].text.lstrip()):
        updates, headers = _plain(assistant, chat.messages), {}
    else:
        incoming = await _incoming(assistant, history, x_thread_id or chat.user)
        updates, headers = assistant.inbox.converse(incoming), {"X-Thread-Id": quote(incoming.thread.id)}
    await anext(updates)  # a refusal comes before the stream begins
    if chat.stream:
        response: Response = event_stream(_chunks(answer, updates))
    else:
        *_, reply = [update async for update in updates]
        if reply.data.get("failed"):
            raise HTTPException(502, reply.text)
        response = JSONResponse(answer.whole(reply.text))
    response.headers.update(headers)
    return response


async def _incoming(assistant: Assistant, history: list[ChatMessage], named: str | None) -> Incoming:
    if not history or history[-1].role != "user":
        raise Fault("The last message should have the role `user`.")
    attachments = [await read_attachment(assistant, file) for file in history[-1].files]
    thread = named or await thread_of(assistant, history) or new_thread()
    text = history[-1].text.strip() or ("See the attachment." if attachments else "")
    try:
        Message(content=text, thread_id=thread)
    except ValidationError as error:
        raise RequestValidationError([{**each, "loc": ("body", *each["loc"])} for each in error.errors()]) from None
    if history[:-1] and not await assistant.threads.get(thread):  # it was begun with some other model
        attachments.append(Attachment("the conversation so far", _transcript(history[:-1])[-EARLIER_CHARS:]))
    return Incoming(Thread(thread), text, key_of(history), source="http", attachments=attachments)


async def _plain(assistant: Assistant, messages: list[ChatMessage]) -> AsyncIterator[Update]:
    if len(text := _transcript(messages)) > MESSAGE_BYTES:
        raise TooLarge("The messages can be at most 1 MB together; send fewer.")
    yield Update("", "accepted")
    try:
        written = await assistant.models.write("fast", prompt("plain"), text, Account("front end", Spender.CHAT))
        yield Update("", "reply", defuse(written))  # the history may hold anyone's words
    except ModelFault as fault:
        yield Update("", "reply", str(fault), {"failed": True})


def _transcript(messages: list[ChatMessage]) -> str:
    return "\n\n".join(f"{message.role}: {message.text}" for message in messages)


async def _chunks(answer: Answer, updates: AsyncIterator[Update]) -> AsyncIterator[bytes]:
    yield answer.chunk(role="assistant", content="")
    try:
        async for text in _texts(updates):
            yield answer.chunk(content=text)
    except Fault as fault:
        yield data_line(error_body(502, str(fault)))
    else:
        yield answer.chunk("stop") + b"data: [DONE]\n\n"


async def _texts(updates: AsyncIterator[Update]) -> AsyncIterator[str]:
    """What was sent cannot be taken back. So a dropped draft is closed with a blank line, and a tainted one is
    never sent: these clients load images, and only the reply has been defused."""
    draft = ""
    async for update in updates:
        if update.kind == "text" and not update.data.get("untrusted"):
            draft += update.text
            yield update.text
        elif update.kind == "thinking" and draft:
            draft = ""
            yield "\n\n"
        elif update.kind == "reply":
            if update.data.get("failed"):
                raise Fault(update.text)
            reply, sent = update.text.strip(), draft.strip()
            if rest := reply.removeprefix(sent) if reply.startswith(sent) else f"\n\n{reply}":
                yield rest
