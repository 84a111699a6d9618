"""Reads files that anyone may have written. Each is opened in a process of its own, with limits on time and memory."""

import base64
import json
import sys
from collections.abc import Mapping
from pathlib import Path, PurePath

from agent.programs import run_program
from memory.events import File
from memory.faults import Fault

FILE_BYTES = 20_000_000
SECONDS = 30
UNREADABLE = "I could not read"


class Unreadable(Fault):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{UNREADABLE} {name or 'the file'}: {reason.rstrip('.')}.")


def check_size(name: str, size: int) -> None:
    """A channel that is told a file's size calls this before it downloads the file."""
    if size > FILE_BYTES:
        raise Unreadable(name, f"it is larger than {FILE_BYTES // 1_000_000} MB; send a smaller file, or a part of it")


async def read_document(file: File, environment: Mapping[str, str]) -> str:
    """PDF, Word, spreadsheets, slides and HTML as Markdown, and text as it is. `environment` is the child's."""
    return await _convert("documents_worker.py", file, environment)


async def fit_image(file: File, environment: Mapping[str, str]) -> File:
    """The picture upright and without its metadata, in a format and size that every vision model takes."""
    kind, _, encoded = (await _convert("pictures_worker.py", file, environment)).partition(":")
    return File(f"{PurePath(file.name).stem or 'image'}.{kind}", f"image/{kind}", base64.b64decode(encoded))


async def _convert(worker: str, file: File, environment: Mapping[str, str]) -> str:
    check_size(file.name, len(file.content))
    if not file.content:
        raise Unreadable(file.name, "it is empty")
    request = json.dumps({"name": file.name, "media_type": file.media_type}).encode()
    ended = await run_program(
        [sys.executable, "-P", Path(__file__).with_name(worker)],
        environment,
        seconds=SECONDS,
        input=request + b"\n" + file.content,
        output_bytes=FILE_BYTES,
    )
    if ended.status is None:
        raise Unreadable(file.name, f"it takes more than {SECONDS} seconds to open; send a part of it")
    if ended.status:
        raise Unreadable(file.name, "it is damaged, or needs too much memory to open; save it again, or send a part")
    answer = json.loads(ended.output.rstrip().rpartition("\n")[2])
    if "refused" in answer:
        raise Unreadable(file.name, answer["refused"])
    return str(answer["result"])
