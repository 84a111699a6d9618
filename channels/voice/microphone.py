"""The sound card, through PortAudio."""

import asyncio
from collections.abc import AsyncGenerator

import sounddevice  # type: ignore[import-untyped]

from channels.voice.utterances import FRAME_SAMPLES, RATE
from memory.faults import Fault

BACKLOG_FRAMES = 1000  # half a minute
STALL_SECONDS = 5


async def frames(device: str) -> AsyncGenerator[bytes]:
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[bytes](BACKLOG_FRAMES)

    def keep(frame: bytes) -> None:
        if not queue.full():
            queue.put_nowait(frame)

    def heard(data: memoryview, *_: object) -> None:
        loop.call_soon_threadsafe(keep, bytes(data))

    try:
        options = {"device": device or None, "channels": 1, "dtype": "int16", "callback": heard}
        stream = await asyncio.to_thread(sounddevice.RawInputStream, RATE, FRAME_SAMPLES, **options)
        try:
            await asyncio.to_thread(stream.start)
            while True:
                async with asyncio.timeout(STALL_SECONDS):
                    frame = await queue.get()
                yield frame
        finally:
            await asyncio.to_thread(stream.close)
    except (sounddevice.PortAudioError, ValueError) as error:
        raise Fault(f"The microphone cannot be opened ({error}); plug one in, or name it in VOICE_DEVICE.") from None
    except TimeoutError:
        raise Fault("The microphone has stopped sending sound; check that it is plugged in.") from None
