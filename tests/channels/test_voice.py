"""There is no sound card in a test, so a queue stands in for the microphone and a script for the synthesiser."""

import asyncio
import io
import os
import subprocess
import sys
import wave
from types import SimpleNamespace

import pytest

from channels.voice.channel import SPEAKER
from channels.voice.utterances import FRAME_SAMPLES, Segmenter, after_wake_word
from tests.kit.files import Transcriber, tone
from tests.kit.standin import eventually

SPEECH, PAUSE = tone(0.6), tone(1.2, 0)


def frames(sound):
    return [sound[start : start + 2 * FRAME_SAMPLES] for start in range(0, len(sound), 2 * FRAME_SAMPLES)]


def lengths(sound):
    files = filter(None, map(Segmenter(1, 300).feed, frames(sound)))
    return [round(wave.open(io.BytesIO(file)).getnframes() / 16_000, 1) for file in files]


def test_a_pause_ends_an_utterance_and_a_breath_does_not():
    assert lengths(PAUSE + SPEECH + tone(0.3, 0) + SPEECH + PAUSE + PAUSE + SPEECH + PAUSE) == [2.8, 1.9]


def test_a_click_and_a_steady_hum_are_not_speech():
    hum = tone(3, 1000)
    assert lengths(PAUSE + tone(0.06) + PAUSE) == [] and lengths(hum * 2) == []
    assert len(lengths(hum + SPEECH + hum)) == 1


def test_endless_talk_is_cut():
    assert lengths((tone(0.3, 0) + SPEECH) * 35) == [30.3]


@pytest.mark.parametrize(
    ("heard", "rest"),
    [
        ("Hey assistant, what time is it?", "what time is it?"),
        ("Um, hey, Assistant! Lights.", "Lights."),
        ("Hay assistant a question", "a question"),
        ("Hey assistant.", ""),
        ("She is my assistant", None),
        ("I told him to say hey assistant", None),
        ("Hey, sister, come here", None),
        ("", None),
    ],
)
def test_the_wake_word_opens_a_request(heard, rest):
    assert after_wake_word(heard, "hey assistant") == rest


@pytest.fixture
async def room(app, tmp_path, monkeypatch):
    sound, spoken, hold = asyncio.Queue(), tmp_path / "spoken", tmp_path / "hold"

    async def microphone(device):
        while True:
            yield await sound.get()

    def say(*texts):
        provider.texts += texts
        for frame in frames(PAUSE + SPEECH + PAUSE):
            sound.put_nowait(frame)

    monkeypatch.setitem(sys.modules, "channels.voice.microphone", SimpleNamespace(frames=microphone, __spec__=None))
    spoken.touch()
    (script := tmp_path / SPEAKER).write_text(f"#!/bin/sh\ncat >> {spoken}\nwhile [ -e {hold} ]; do sleep 0.02; done\n")
    script.chmod(0o700)
    async with Transcriber() as provider:
        path = f"{tmp_path}:{os.environ['PATH']}"
        await app.start(**provider.variables, VOICE_ENABLED="true", VOICE_WAKE_MODEL="kilo/small", PATH=path)
        yield SimpleNamespace(say=say, spoken=spoken.read_text, models=provider.models, hold=hold, quiet=sound.empty)


async def test_it_is_off_by_default(app):
    await app.start()
    assert "voice" not in (await app.get("/health"))["channels"]


async def test_only_what_follows_the_wake_word_is_kept_and_answered_aloud(app, model, room):
    model.script("It is **noon**: https://example.org/clock")
    room.say("Some gossip about the neighbours.")
    room.say("Hey assistant.")
    room.say("what dime is it", "What time is it?")
    assert await eventually(room.spoken) == "It is noon: a link"
    assert room.models == ["small", "small", "small", "large"] and "What time is it?" in model.prompt()
    assert len(model.requests) == 1 and not app.files_holding("gossip")


async def test_it_does_not_hear_itself(app, model, room):
    room.hold.touch()
    room.say("Hey assistant, hello", "Hey assistant, hello")
    await eventually(room.spoken)
    room.say("Hey assistant, this is the loudspeaker")
    await eventually(room.quiet)
    room.hold.unlink()
    await app.assistant.settle()
    assert len(room.models) == 2 and len(model.requests) == 1


async def test_a_voice_cannot_approve(app, model, room):
    assert (await app.assistant.outbox.owner_thread()).id == "main"
    room.say("Hey assistant, /approve 1", "Hey assistant, /approve 1")
    assert "owner" in await eventually(room.spoken) and not model.requests


def test_start_up_needs_nothing_of_the_extra():
    code = "import sys, memory.discovery as d; d.submodules('channels'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "channels.voice" in loaded and not {"av", "faster_whisper", "sounddevice", "kreuzberg"} & set(loaded)
