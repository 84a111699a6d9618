from typing import Annotated

from pydantic import Field, PositiveFloat

from memory.section import Section


class Settings(Section):
    wake_word: Annotated[str, Field(min_length=3)]
    wake_model: str
    device: str
    silence_seconds: PositiveFloat
    loudness: PositiveFloat
    speak: bool
