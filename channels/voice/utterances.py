"""Cuts a stream of sound into utterances, and finds the wake word in their text."""

import io
import math
import re
import wave
from array import array
from collections import deque
from difflib import SequenceMatcher

RATE = 16_000
FRAME_SECONDS = 0.03
FRAME_SAMPLES = int(RATE * FRAME_SECONDS)
LEAD_SECONDS = 0.3  # kept from before the first loud frame, which comes after a soft first sound
SHORTEST_SECONDS = 0.15  # anything briefer is a click or a knock
LONGEST_SECONDS = 30
NOISE_SECONDS, OVER_NOISE = 3, 2.5  # speech is this many times louder than the quietest recent frame
LIKENESS = 0.85


class Segmenter:
    """Takes frames of 16-bit mono sound."""

    def __init__(self, silence_seconds: float, loudness: float) -> None:
        self._pause, self._loudness = _frames(silence_seconds), loudness
        self._levels: deque[float] = deque(maxlen=_frames(NOISE_SECONDS))
        self._lead: deque[bytes] = deque(maxlen=_frames(LEAD_SECONDS))
        self._heard: list[bytes] = []
        self._loud = self._quiet = 0

    def feed(self, frame: bytes) -> bytes | None:
        """Returns a WAV file when this frame ends an utterance."""
        samples = array("h", frame)
        self._levels.append(level := math.hypot(*samples) / math.sqrt(len(samples)))
        loud = level > max(self._loudness, OVER_NOISE * min(self._levels))
        if not (loud or self._heard):
            self._lead.append(frame)
            return None
        self._heard.append(frame)
        self._loud, self._quiet = self._loud + loud, 0 if loud else self._quiet + 1
        if self._quiet < self._pause and len(self._heard) < _frames(LONGEST_SECONDS):
            return None
        sound = b"".join([*self._lead, *self._heard]) if self._loud >= _frames(SHORTEST_SECONDS) else None
        self.reset()
        return _wav(sound) if sound else None

    def reset(self) -> None:
        self._lead.clear()
        self._heard, self._loud, self._quiet = [], 0, 0


def after_wake_word(text: str, wake_word: str) -> str | None:
    """What follows the wake word, which may be slightly misheard and have one word before it. None if it is absent."""
    wanted, words = re.findall(r"\w+", wake_word.casefold()), list(re.finditer(r"\w+", text))
    spans = [words[start:end] for start in (0, 1) for end in range(start + 1, start + len(wanted) + 2)]
    likeness = [
        (SequenceMatcher(None, "".join(word[0] for word in span).casefold(), "".join(wanted)).ratio(), -span[-1].end())
        for span in spans
        if span
    ]
    best, end = max(likeness, default=(0, 0))
    return text[-end:].lstrip(" ,.!?:;-—…，。") if best >= LIKENESS else None


def _frames(seconds: float) -> int:
    return max(1, round(seconds / FRAME_SECONDS))


def _wav(sound: bytes) -> bytes:
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(sound)
    return buffer.getvalue()
