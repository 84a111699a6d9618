from contextlib import suppress
from functools import cached_property
from pathlib import Path

from agent.home import Home
from memory.faults import Fault
from tools.parsing import slug

PLAIN = "plain"
ALIASES = {"default": PLAIN, "smith": "sardonic"}


class Personality:
    """A manner of speaking: `personalities/NAME.md` in the home, or one that is shipped."""

    def __init__(self, home: Home, name: str) -> None:
        self._home = home
        self.name = ALIASES.get(slug(name), slug(name))

    @cached_property
    def _shipped(self) -> dict[str, str]:
        folder = Path(__file__).with_name("personalities")
        return {path.stem: path.read_text(encoding="utf-8") for path in sorted(folder.iterdir())}

    def text(self) -> str:
        file = f"personalities/{self.name}.md"
        if (text := self._home.read(file) or self._shipped.get(self.name)) is None:
            raise Fault(f"Set AGENT_PROFILE to {' or '.join(self._shipped)}, or write {file} in the home.")
        return text.strip()

    def text_or_nothing(self) -> str:
        with suppress(Fault):  # `doctor` names it, and chat goes on
            return self.text()
        return ""
