"""What ends a turn that would not end by itself."""

from collections import Counter

from agent.window import Window
from memory.faults import Fault

RECOVERIES = 3
REPEATS = 3
FAILING_STEPS = 5


def check_recoveries(window: Window) -> None:
    if window.thread.recoveries > RECOVERIES:
        raise Fault(f"I gave up on this after {RECOVERIES} restarts without progress; send it again to retry.")


def reason_to_stop(window: Window, most_steps: int) -> str:
    steps = window.steps
    outcomes = Counter(
        outcome
        for step in steps
        if step.said
        for outcome in {
            (call["name"], call["arguments"], result.text)
            for call, result in zip(step.said.data["calls"], step.results, strict=True)
            if result
        }
    )
    if any(times >= REPEATS for times in outcomes.values()):
        return f"I stopped, because I made the same tool call {REPEATS} times and got the same result."
    failing = [all(result and result.data.get("failed") for result in step.results) for step in steps]
    if failing[-FAILING_STEPS:] == [True] * FAILING_STEPS:
        return f"I stopped, because my last {FAILING_STEPS} tool calls all failed."
    if len(steps) >= most_steps:
        return f'I stopped at the limit of {most_steps} steps. Say "continue" and I will go on.'
    return ""
