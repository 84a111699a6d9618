"""What the owner is told of issues, and the metrics."""

import time
from collections import Counter
from collections.abc import Sequence

from agent.assistant import Assistant
from tools.packs.newsletter.archive import Archive
from tools.packs.newsletter.issue import DAY, Fate, Issue
from tools.packs.newsletter.outlets import TOOLS
from tools.packs.newsletter.text import plain

SOURCE = "newsletter"  # in the ledger


def published(issue: Issue) -> str:
    return "\n".join([f"Issue {issue.number}, with {len(issue.stories)} stories:", *map(_line, issue.fates.items())])


def trouble(issue: Issue, earlier: Sequence[Issue]) -> str:
    """Every doubt, and each failure that is not a repeat of the last issue's."""
    failing = {name for last in earlier[-1:] for name, (fate, _) in last.fates.items() if fate == Fate.FAILED}
    lines = [
        _line((name, told))
        for name, told in issue.fates.items()
        if told[0] == Fate.UNKNOWN or (told[0] == Fate.FAILED and name not in failing)
    ]
    return "\n".join([f"Issue {issue.number} had trouble:", *lines]) if lines else ""


async def status(archive: Archive) -> str:
    if not (cycles := await archive.cycles()):
        return ""
    last = (await archive.issues())[-1:]
    parts = [f"last issue {issue.number}" for issue in last]
    parts += [
        f"{name} {fate}"
        for issue in last
        for name, (fate, _) in issue.fates.items()
        if fate not in (Fate.SENT, Fate.QUEUED)
    ]
    return ", ".join([*parts, *(f"{name} is down" for name in cycles[-1]["failures"])])


async def stats(assistant: Assistant, archive: Archive) -> str:
    since = time.time() - DAY
    cycles = [cycle for cycle in await archive.cycles() if cycle["time"] >= since]
    issues = [issue for issue in await archive.issues() if issue.time >= since]
    spending = await assistant.ledger.report(since, "source", "model")
    calls = [row for row in spending if row["source"] == SOURCE]
    tokens = sum(row["input_tokens"] + row["output_tokens"] for row in calls)
    lines = [
        f"cycles: {len(cycles)}, of which {sum(cycle['skipped'] for cycle in cycles)} skipped",
        f"issues: {len(issues)}, with {sum(len(issue.stories) for issue in issues)} stories",
        f"items read: {sum(cycle['items'] for cycle in cycles):,}",
        f"model: {tokens:,} tokens, ${sum(row['cost'] for row in calls):.4f}",
        *(f"cost of X: ${row['cost']:.3f}" for row in spending if row["model"] == TOOLS["x"]),
    ]
    for name in TOOLS:
        if fates := Counter(issue.fates[name][0] for issue in issues if name in issue.fates):
            lines.append(f"{name}: {', '.join(f'{count} {fate}' for fate, count in fates.items())}")
    failures = Counter(name for cycle in cycles for name in cycle["failures"])
    lines += [f"{name}: failed in {count} of {len(cycles)} cycles" for name, count in failures.items()]
    return "\n- ".join(["In the last 24 hours:", *lines])


def _line(entry: tuple[str, list[str]]) -> str:
    name, (fate, detail) = entry
    if name == "markdown" and fate == Fate.SENT:
        return f"- markdown: `{detail}`"
    return f"- {name}: {fate}" + (f". {plain(detail, 400)}" if detail else "")  # it may quote a service
