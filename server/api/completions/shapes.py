"""OpenAI's request and answer, as far as they mean something here."""

import base64
import binascii
import re
import secrets
import time
from typing import Any

import orjson
from pydantic import BaseModel, Field

from memory.events import File
from memory.faults import Fault

_DATA_URL = re.compile(r"data:([^;,]*)[^,]*;base64,")


class Part(BaseModel):
    type: str
    text: str = ""
    image_url: dict[str, str] | str = ""
    file: dict[str, str] = {}
    input_audio: dict[str, str] = {}

    def as_file(self) -> File:
        if self.type == "input_audio":
            form = self.input_audio.get("format", "wav")
            return _decoded(f"speech.{form}", f"data:audio/{form};base64,{self.input_audio.get('data', '')}")
        if self.type == "image_url":
            return _decoded(
                "image", self.image_url if isinstance(self.image_url, str) else self.image_url.get("url", "")
            )
        if self.type == "file":
            return _decoded(self.file.get("filename", "file"), self.file.get("file_data", ""))
        raise Fault("A message's parts can be text, image_url, file or input_audio.")


class ChatMessage(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""

    @property
    def files(self) -> list[File]:
        return (
            [part.as_file() for part in self.content if part.type != "text"] if isinstance(self.content, list) else []
        )


class ChatRequest(BaseModel):
    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = False
    user: str | None = Field(None, description="Names the thread, as the header X-Thread-Id does.")


class Answer:
    def __init__(self, model: str) -> None:
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}

    def whole(self, text: str) -> dict[str, Any]:
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return {**self._head, "object": "chat.completion", "choices": [choice]}

    def chunk(self, finish_reason: str | None = None, **delta: str) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return data_line({**self._head, "object": "chat.completion.chunk", "choices": [choice]})


def data_line(data: Any) -> bytes:
    return b"data: %s\n\n" % orjson.dumps(data)


def error_body(status: int, message: str) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"detail": message, "error": {"message": message, "type": kind, "param": None, "code": None}}


def _decoded(name: str, url: str) -> File:
    if not (head := _DATA_URL.match(url)):
        raise Fault("Send a picture or a file inline, as a base64 data: URL; links are not fetched.")
    try:
        return File(name, head[1], base64.b64decode(url[head.end() :]))
    except (binascii.Error, ValueError):
        raise Fault("An attached file is not valid base64; attach it again.") from None
