"""The calls that one run of a created tool makes to other tools."""

from dataclasses import dataclass, replace
from typing import Any

from agent.assistant import Assistant
from agent.policy import Rule
from tools import Context, Fault, Result

CALLS = 50


@dataclass
class Waiting(Exception):
    """A call needs the owner's approval. The code cannot catch this, and cannot pause, so its run ends."""

    tool: str
    approval: int


class Relay:
    def __init__(self, assistant: Assistant, context: Context) -> None:
        self._assistant = assistant
        self._context = context
        self._results: list[Result] = []

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        if len(self._results) >= CALLS:
            raise Fault(f"A tool may make at most {CALLS} calls in one run.")
        outer = self._context
        context = replace(outer, key=f"{outer.key}:{len(self._results)}", tainted=outer.tainted or self._read_outsiders)
        covered = await self._covered(name, arguments, context)
        result = await self._assistant.executor.run(name, arguments, context, approved=covered)
        self._results.append(result)
        if result.approval:
            raise Waiting(name, result.approval)
        if result.failed:
            raise Fault(result.text)
        return result.text

    def finish(self, result: Result) -> Result:
        """The run's result, with the taint, receipts and files of its calls."""
        return replace(
            result,
            untrusted=self._read_outsiders,
            receipt="\n".join(each.receipt for each in self._results if each.receipt),
            files=[file for each in self._results for file in each.files],
        )

    @property
    def _read_outsiders(self) -> bool:
        return any(result.untrusted and not result.echo for result in self._results)

    async def _covered(self, name: str, arguments: dict[str, Any], context: Context) -> bool:
        """Whether approving the run approved this call. It answered for the tool's risk, and for nothing else."""
        assistant = self._assistant
        if not context.approved or self._read_outsiders or assistant.rules.of(name) is Rule.REQUIRE_APPROVAL:
            return False
        if not (found := await assistant.registry.find(name)):
            return False
        tool = found[1]
        stakes = await tool.stakes(tool.validate(arguments), context)
        return stakes.risk.rank <= tool.risk.rank and not (stakes.question or stakes.lasting or stakes.cost)
