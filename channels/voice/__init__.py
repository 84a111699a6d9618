"""The microphone and the loudspeaker."""

from agent.assistant import Assistant
from agent.pack import Pack
from channels.voice.channel import Voice
from channels.voice.settings import Settings

__all__ = ["Settings", "build"]


def build(assistant: Assistant, settings: Settings) -> Pack:
    voice = Voice(assistant, settings)
    return Pack("voice", channel=voice, check=voice.check)
