"""The process behind local transcription: a recording comes in, and its words go out."""

import io
import sys

import av
import numpy as np
from faster_whisper import WhisperModel  # type: ignore[import-untyped]

RATE = 16_000
LONGEST_MINUTES = 20


def decode(content: bytes) -> "np.ndarray":
    """Stops at the limit, since a small file can hold hours."""
    resampler, parts, samples = av.AudioResampler("flt", "mono", RATE), [], 0
    # With no protocol allowed, a playlist that poses as a recording cannot name another file or a URL.
    with av.open(io.BytesIO(content), "r", options={"protocol_whitelist": "none"}) as recording:
        for frame in recording.decode(audio=0):
            for part in resampler.resample(frame):
                parts.append(part.to_ndarray()[0])
                samples += part.samples
            if samples > LONGEST_MINUTES * 60 * RATE:
                sys.exit(f"it is longer than {LONGEST_MINUTES} minutes; send a shorter one")
    return np.concatenate(parts)


def open_model(name: str) -> WhisperModel:
    try:
        return WhisperModel(name, "cpu", compute_type="int8", local_files_only=True)  # the hub hears of no later use
    except OSError:
        return WhisperModel(name, "cpu", compute_type="int8")


def main(name: str) -> None:
    try:
        audio = decode(sys.stdin.buffer.read())
    except (av.FFmpegError, IndexError, ValueError):
        sys.exit("the recording is damaged or holds no sound; send it again")
    try:
        model = open_model(name)
    except Exception as error:
        sys.exit(
            f"the Whisper model {name} could not be loaded ({type(error).__name__}); check its name and the network"
        )
    segments, _ = model.transcribe(audio, vad_filter=True)  # Whisper invents words for silence
    sys.stdout.buffer.write("".join(segment.text for segment in segments).encode())


if __name__ == "__main__":
    main(sys.argv[1])
