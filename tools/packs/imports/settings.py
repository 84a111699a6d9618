"""The pack's settings, and the sources that they name."""

from dataclasses import replace
from pathlib import Path

from pydantic import PositiveFloat

from memory.faults import Fault
from memory.imports.items import Source, SourceKind
from memory.imports.summaries import SummarySettings
from memory.section import CommaList, Maybe, Section, UserPath

KINDS: dict[str, SourceKind] = {
    "obsidian": "obsidian",
    "chatgpt": "chatgpt",
    "claude": "claude",
    "openclaw": "openclaw",
}
VARIABLES = {
    "obsidian": "OBSIDIAN_VAULT_PATH",
    "chatgpt": "CHATGPT_EXPORT_PATH",
    "claude": "CLAUDE_EXPORT_PATH",
    "openclaw": "OPENCLAW_EXPORT_PATH",
    "memories": "OPENCLAW_WORKSPACE_PATH, CLAUDE_PROJECTS_PATH or CODEX_PROJECTS_PATH",
}


class Settings(Section):
    paths: dict[str, Maybe[UserPath]]
    usual_places: CommaList[UserPath]
    upload_gigabytes: PositiveFloat
    summaries: SummarySettings

    def configured(self) -> list[Source]:
        return [
            Source(KINDS.get(name, "memories"), path.resolve(), summarise=name in self.summaries.sources)
            for name, path in self.paths.items()
            if path
        ]

    def sources(self, kind: SourceKind, path: str, home: Path, *, summarise: bool = False) -> list[Source]:
        """What a kind and a path mean; with no path, the configured ones. It looks at the disk."""
        if path:
            found = [Source(kind, _resolved(path))]
        else:
            found = [source for source in self.configured() if kind in (source.kind, "auto")]
        if not found and kind == "memories":
            found = [Source(kind, place.resolve()) for place in self.usual_places if place.is_dir()]
        if not found:
            fix = f", or set {VARIABLES[kind]}" if kind in VARIABLES else ""
            raise Fault(f"Name the file or folder to import{fix}.")
        for source in found:
            if source.path.is_relative_to(home.resolve()):
                raise Fault(f"{source.origin} is in Famulus's own home, which is never imported; move it elsewhere.")
        return [replace(source, summarise=source.summarise or summarise) for source in found]


def _resolved(path: str) -> Path:
    try:
        resolved = Path(path).expanduser().resolve()
        resolved.exists()
    except (OSError, RuntimeError, ValueError):
        raise Fault(f"Cannot reach {path[:200]!r}; check the path and its permissions.") from None
    return resolved
