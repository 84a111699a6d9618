"""Listens for the wake word, and reads replies aloud."""

import asyncio
import re
import shutil
import sys
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from agent.assistant import Assistant
from agent.channel import Incoming, Outgoing, Piece, Rejected
from agent.policy import Who
from agent.programs import run_program
from agent.supervisor import cancel
from agent.threads import Thread
from channels.transcription import INSTALL, chosen_model, words_in
from channels.voice.settings import Settings
from channels.voice.utterances import Segmenter, after_wake_word
from memory.discovery import load
from memory.events import File, Kind
from memory.faults import Fault

ROOM = Thread("@voice:room", "voice", "room", Who.CALLER)  # anyone within earshot can speak
SPEAKER = "say" if sys.platform == "darwin" else "espeak-ng"
ATTENTION_SECONDS = 15  # from the wake word alone to the end of the request
ECHO_SECONDS = 0.3
STALE_SECONDS = 600
SPOKEN_CHARS = 1500
BACKLOG = 5  # utterances that wait for Whisper


class Voice:
    name = "voice"
    proves_owner = False
    idempotent_seconds = 0.0

    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self._assistant, self._settings = assistant, settings
        self._deaf_until = self._attentive_until = 0.0

    async def listen(self) -> None:
        utterances = asyncio.Queue[tuple[float, bytes]](BACKLOG)
        tasks = [asyncio.create_task(work(utterances)) for work in (self._record, self._understand)]
        try:
            await asyncio.gather(*tasks)
        finally:
            await cancel(*tasks)

    async def _record(self, utterances: asyncio.Queue[tuple[float, bytes]]) -> None:
        segmenter = Segmenter(self._settings.silence_seconds, self._settings.loudness)
        async with aclosing(await self._microphone()) as frames:
            async for frame in frames:
                if (now := time.monotonic()) < self._deaf_until:  # a reply must not be able to give orders
                    segmenter.reset()
                elif sound := segmenter.feed(frame):
                    if utterances.full():
                        utterances.get_nowait()
                    utterances.put_nowait((now, sound))

    async def _understand(self, utterances: asyncio.Queue[tuple[float, bytes]]) -> None:
        """What is not meant for the assistant reaches only the wake model, and is never stored."""
        assistant, wake_word, wake_model = self._assistant, self._settings.wake_word, self._settings.wake_model
        while True:
            ended, sound = await utterances.get()
            file = File("what was said", "audio/wav", sound)
            heard = await words_in(assistant, file, wake_model)
            request = after_wake_word(heard, wake_word)
            if request == "":
                self._attentive_until = ended + ATTENTION_SECONDS
            elif request or (heard and ended < self._attentive_until):
                self._attentive_until = 0
                await self._take(file, request or heard)

    async def _take(self, file: File, rough: str) -> None:
        assistant, better = self._assistant, ""
        if (model := chosen_model(assistant)) != self._settings.wake_model:
            try:
                better = await words_in(assistant, file, model)
            except Fault as fault:
                await assistant.outbox.post(ROOM, str(fault), kind=Kind.RECEIPT)
                return
        await assistant.inbox.receive(
            Incoming(ROOM, after_wake_word(better, self._settings.wake_word) or better or rough)
        )

    async def _microphone(self) -> AsyncGenerator[bytes]:
        try:
            microphone = await load("channels.voice.microphone")
        except ImportError:
            raise Fault(f"The microphone needs more libraries; {INSTALL}.") from None
        except OSError:
            raise Fault("The microphone needs PortAudio; on Debian, install libportaudio2.") from None
        frames: AsyncGenerator[bytes] = microphone.frames(self._settings.device)
        return frames

    async def conversation(self, to: str) -> Thread | None:
        """The owner's notices are never read out to whoever happens to be there."""
        if to not in ("owner", ROOM.address):
            raise Fault(f"The voice channel has one address, {ROOM.address!r}.")
        return None if to == "owner" else ROOM

    async def split(self, message: Outgoing) -> Sequence[Piece]:
        plain = await load("agent.plain")
        text = re.sub(r"https?\[?://\S+", "a link", await asyncio.to_thread(plain.flatten, message.event.text))
        first, *rest = plain.cut(re.sub(r"\[+", "[", text), SPOKEN_CHARS) or [""]  # [[ starts a synthesiser's command
        return [{"text": f"{first} The rest is in the written history." if rest else first}]

    def pause(self, address: str) -> float:
        return 0

    async def send(self, message: Outgoing, piece: Piece, key: str) -> None:
        if not self._settings.speak:
            return
        if time.time() - message.event.time > STALE_SECONDS:
            raise Rejected("it was too late to say it aloud")
        self._deaf_until = float("inf")
        try:
            environment, text = self._assistant.settings.child_environment, piece["text"].encode()
            ended = await run_program([self._speaker()], environment, seconds=300, input=text)
        except Fault as fault:
            raise Rejected(str(fault)) from None
        finally:
            self._deaf_until = time.monotonic() + ECHO_SECONDS
        if ended.status != 0:
            raise Rejected(f"{SPEAKER} could not speak ({' '.join(str(ended).split())[-200:]})")

    def _speaker(self) -> str:
        if program := shutil.which(SPEAKER, path=self._assistant.settings.child_environment.get("PATH")):
            return program
        raise Fault(f"Spoken replies need {SPEAKER}; install it, or set VOICE_SPEAK=false.")

    async def check(self) -> str:
        async with aclosing(await self._microphone()) as frames:
            await anext(frames)
        speaking = f", and {self._speaker()} speaks" if self._settings.speak else ""
        return f"the microphone listens for “{self._settings.wake_word}”{speaking}"
