"""What an import did, in numbers and in words."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from memory.imports.items import FORGOTTEN, NAME_TAKEN, UNCHANGED, LeftOut

EXAMPLES = 3


@dataclass
class Report:
    imported: int = 0
    events: int = 0
    removed: int = 0  # files that were deleted at the source
    summarised: int = 0
    skills: int = 0
    skips: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)  # the first names for each reason
    imports: list[int] = field(default_factory=list)
    percent: int = 0  # of the source that is being read
    stopped: str = ""  # "limit" or "cancelled"
    dry_run: bool = False

    def leave_out(self, item: LeftOut) -> None:
        (self.failures if item.failed else self.skips)[item.reason] += 1
        if item.name and len(names := self.examples.setdefault(item.reason, [])) < EXAMPLES:
            names.append(item.name)

    @property
    def usable(self) -> int:
        return self.imported + self.removed + sum(self.skips[each] for each in (UNCHANGED, FORGOTTEN, NAME_TAKEN))

    @property
    def counts(self) -> dict[str, int]:
        return {"imported": self.imported, "skipped": self.skips.total(), "failed": self.failures.total()}

    @property
    def progress(self) -> str:
        return f"{self.percent}%: {count_words(self.counts)}"

    def reasons(self) -> list[dict[str, Any]]:
        return [
            {"outcome": outcome, "reason": reason, "count": count, "examples": self.examples.get(reason, [])}
            for outcome, counted in (("failed", self.failures), ("skipped", self.skips))
            for reason, count in counted.most_common()
        ]

    def as_json(self) -> dict[str, Any]:
        names = ("events", "removed", "summarised", "skills", "imports", "stopped", "dry_run")
        return {**self.counts, **{name: getattr(self, name) for name in names}, "reasons": self.reasons()}

    def __str__(self) -> str:
        lines = [f"{'Dry run, so nothing was changed: ' if self.dry_run else ''}{count_words(self.counts)}."]
        for each in self.reasons():
            more = "; …" if each["count"] > len(each["examples"]) else ""
            names = f" ({'; '.join(each['examples'])}{more})" if each["examples"] else ""
            lines.append(f"- {each['count']:,} {each['outcome']}: {each['reason']}{names}")
        notes = {
            f"Deleted at the source, so removed from memory: {self.removed:,}.": self.removed,
            f"Long files with a summary in the home's import-summaries/: {self.summarised:,}.": self.summarised,
            f"Skills, disabled until you move them from skills-review/ to skills/: {self.skills:,}.": self.skills,
            "It stopped at the limit; run it again for the next ones.": self.stopped == "limit",
            "It was cancelled; run it again to go on from there.": self.stopped == "cancelled",
        }
        return "\n".join([*lines, *(note for note, applies in notes.items() if applies)])


def count_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{counts.get(name, 0):,} {name}" for name in ("imported", "skipped", "failed"))
