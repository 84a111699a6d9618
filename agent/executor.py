"""The only place where a tool runs: validate, decide, record the intent, run, record the result."""

import asyncio
import logging
from dataclasses import replace
from json import JSONDecodeError
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json
from sqlalchemy import Connection

from agent.api import ApiFault
from agent.context import Context, Result
from agent.journal import Journal, Replaced
from agent.ledger import Account, Usage
from agent.policy import Decision, Risk, Stakes, Verdict, decide
from agent.registry import ALWAYS, usable
from agent.supervisor import describe
from agent.tool import Arguments, Tool
from agent.window import result_key
from memory.events import Event, Kind
from memory.faults import Fault
from memory.log import find

if TYPE_CHECKING:
    from agent.assistant import Assistant

logger = logging.getLogger(__name__)
STORED_CHARS = 1_000_000
PLAN_TOOL = "propose_plan"
MISREAD = (LookupError, TypeError, AttributeError, JSONDecodeError)  # from reading an answer of another shape


class Executor:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant

    async def run(
        self, name: str, arguments: Any, context: Context, journal: Journal | None = None, *, approved: bool = False
    ) -> Result:
        """Runs a call once per `context.key`, and returns the same result if asked again. A failure is a result."""
        assistant = self._assistant
        journal = journal or Journal(assistant, context.thread, fenced=False)
        begun, ended = await assistant.database.read(
            lambda connection: (find(connection, f"intent:{context.key}"), find(connection, result_key(context.key)))
        )
        if ended:
            return await self._stored(ended)
        try:
            tool = await self._find(name, context)
            if not isinstance(arguments, dict):
                raise Fault(f"The arguments for {name} are not a valid JSON object.")
            valid = tool.validate(arguments)
            if begun and not tool.idempotent:
                return await self._record(journal, name, context, _unknown(name, "Famulus stopped while it ran"))
            stakes = await tool.stakes(valid, context)
            decision = await self._decide(tool, stakes, context)
            if decision.verdict is Verdict.REFUSE:
                raise Fault(f"{name} was refused: {decision.reason}.")
            if decision.verdict is Verdict.ASK and not approved:
                return await self._ask(journal, name, arguments, stakes, decision, context)
            account = Account.of(context.thread, context.profile.budget, "tool")
            if stakes.cost:  # counted first, since a crash or a stop must not make it free
                async with assistant.ledger.reserve(account, stakes.cost, stakes.cost):
                    assistant.ledger.record(account, name, "tool", Usage(cost=stakes.cost))
            if not begun and (stakes.risk is not Risk.READ or stakes.cost):
                await journal.add(self._event(Kind.INTENT, name, context, key=f"intent:{context.key}"))
            result = await self._invoke(tool, valid, stakes, replace(context, approved=approved))
            if result.cost not in (None, stakes.cost):
                assistant.ledger.record(account, name, "tool", Usage(cost=(result.cost or 0) - stakes.cost))
        except Fault as fault:
            result = _unknown(name, str(fault)) if begun else Result(str(fault), untrusted=False, failed=True)
        return await self._record(journal, name, context, result)

    async def _find(self, name: str, context: Context) -> Tool:
        if not (found := await self._assistant.registry.find(name)):
            raise Fault(f"There is no tool named {name[:64]!r}; load_tools shows what there is.")
        if not usable(*found, context.thread, context.profile):
            raise Fault(f"{name} was refused: it is not available in this conversation.")
        return found[1]

    async def _decide(self, tool: Tool, stakes: Stakes, context: Context) -> Decision:
        assistant, profile = self._assistant, context.profile
        if profile.planning and context.turn and stakes.risk is not Risk.READ and tool.name != PLAN_TOOL:
            return Decision(Verdict.REFUSE, f"plan mode is on, so call {PLAN_TOOL} first")
        spending = assistant.settings.spending
        # A blanket rule must not cut the model off from the means to load tools and read its own history.
        plumbing = tool in assistant.registry.packs[ALWAYS].tools and stakes.risk is Risk.READ

        def verdict(granted: bool) -> Decision:
            return decide(
                stakes,
                context.thread.who,
                profile.autonomy,
                tainted=context.tainted,
                rule=None if plumbing else assistant.rules.of(tool.name),
                granted=granted,
                cost_needs_approval=spending.require_approval and stakes.cost > spending.auto_approve_limit,
            )

        decision = verdict(granted=(tool.name, stakes.scope) in profile.grants)
        if decision.grantable and stakes.scope and await assistant.approvals.granted(tool.name, stakes.scope):
            return verdict(granted=True)
        return decision

    async def _invoke(self, tool: Tool, arguments: Arguments, stakes: Stakes, context: Context) -> Result:
        seconds = tool.seconds or self._assistant.settings.limits.tool_seconds
        try:
            async with asyncio.timeout(seconds):
                value = await tool.run(arguments, context)
        except TimeoutError:
            if stakes.risk is not Risk.READ:
                return _unknown(tool.name, "it did not finish in time")
            value = Result(f"{tool.name} did not finish in time.", untrusted=False, failed=True)
        except Replaced:
            raise
        except Exception as error:
            if isinstance(error, ApiFault) and error.sent and not error.status and stakes.risk is not Risk.READ:
                return _unknown(tool.name, str(error))
            if not isinstance(error, Fault):
                logger.exception("The tool %s failed", tool.name)
            told = describe(error)
            if isinstance(error, MISREAD):
                caution = "" if stakes.risk is Risk.READ else " It may have taken effect; check before you repeat it."
                told = f"{tool.name} got data in a form that Famulus does not know ({told[:200]}).{caution}"
            value = Result(told, failed=True, cost=0 if isinstance(error, ApiFault) and error.refused else None)
        if not isinstance(value, Result):
            value = Result(value if isinstance(value, str) else to_json(value, fallback=str).decode())
        untrusted = not tool.trusted if value.untrusted is None else value.untrusted
        return replace(value, untrusted=untrusted, outside=value.outside or not (tool.trusted or value.failed))

    async def _ask(
        self, journal: Journal, name: str, arguments: Arguments, stakes: Stakes, decision: Decision, context: Context
    ) -> Result:
        def store(connection: Connection) -> Result:
            number = self._assistant.approvals.stage(connection, name, arguments, stakes, decision, context)
            text = f"Not run yet: it awaits the owner's `/approve {number}`, not a yes. You will be told the outcome."
            return self._store(connection, name, context, Result(text, untrusted=False, approval=number))

        result = await journal.write(store)
        self._assistant.approvals.wake()
        return result

    async def _record(self, journal: Journal, name: str, context: Context, result: Result) -> Result:
        return await journal.write(lambda connection: self._store(connection, name, context, result))

    def _store(self, connection: Connection, name: str, context: Context, result: Result) -> Result:
        data = {
            "tool": name[:64],
            "failed": result.failed,
            "receipt": result.receipt,
            "approval": result.approval,
            "files": len(result.files),
            "outside": result.outside,
            "opened": result.opened,
            "echo": context.tainted and not result.untrusted,
        }
        event = self._event(Kind.RESULT, result.text[:STORED_CHARS], context, key=result_key(context.key))
        event.untrusted = context.tainted or bool(result.untrusted)
        event.data = {field: value for field, value in data.items() if value}
        event = self._assistant.log.add(connection, event, result.files)
        return replace(result, text=event.text, untrusted=event.untrusted, echo=bool(data["echo"]))

    async def _stored(self, event: Event) -> Result:
        data = event.data
        files = await self._assistant.log.files(event.id) if data.get("files") else []
        kept = {name: data[name] for name in ("failed", "receipt", "approval", "outside", "echo") if name in data}
        return Result(event.text, event.untrusted, files=files, **kept)

    def _event(self, kind: Kind, text: str, context: Context, key: str) -> Event:
        return context.thread.event(kind, text, turn=context.turn, key=key)


def _unknown(name: str, why: str) -> Result:
    notice = f"Outcome unknown: {name} may or may not have taken effect ({why.rstrip('.')}). It was not run again."
    return Result(f"{notice} Check before you repeat it.", untrusted=False, failed=True, receipt=notice)
