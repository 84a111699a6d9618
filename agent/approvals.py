"""An approval is a row, bound to one call's exact arguments. It is used once, or it expires."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Connection, func, select

from agent.briefing import profile_of
from agent.bus import Update
from agent.context import Context, Result
from agent.dispatcher import Workers
from agent.inbox import enqueue
from agent.policy import Decision, Risk, Stakes, Who
from agent.questions import Buttons, buttons_for, question
from agent.tables.approvals import approvals, grants
from agent.taint import without_images
from agent.threads import BACKGROUND, Thread
from agent.window import result_key
from memory.events import Event, Kind
from memory.faults import Fault
from memory.log import find

if TYPE_CHECKING:
    from agent.assistant import Assistant

TOPIC = "@approvals"
USUAL_TIMEOUTS = {Risk.EXECUTE: 3600, Risk.DESTRUCTIVE: 600}  # for a risk that the setting leaves out; else a day


class State(StrEnum):
    WAITING = "waiting"
    APPROVED = "approved"  # these four have an outcome that is still to be told
    DENIED = "denied"
    EXPIRED = "expired"
    STOPPED = "stopped"  # after it was approved
    CLOSED = "closed"


_DECIDED = approvals.c.state.in_((State.APPROVED, State.DENIED, State.EXPIRED, State.STOPPED))


class AlreadyDecided(Fault):
    pass


class NoSuchApproval(Fault):
    pass


@dataclass(frozen=True, slots=True)
class Approval:
    id: int
    thread: str
    tool: str
    arguments: Mapping[str, Any]
    scope: str  # what "always" would grant; empty if the call will ask again whatever the answer
    reason: str
    tainted: bool
    by_model: bool
    expires: float
    state: str


class Approvals:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self._database = assistant.database
        self.outcomes: Workers[int] = Workers(self._conclude)

    def stage(
        self, connection: Connection, tool: str, arguments: Any, stakes: Stakes, decision: Decision, context: Context
    ) -> int:
        timeouts = {**USUAL_TIMEOUTS, **self._assistant.settings.permissions.approval_timeouts}
        row = {
            "thread": context.thread.id,
            "tool": tool,
            "arguments": self._assistant.log.clean(arguments),
            "scope": self._assistant.log.clean(stakes.scope) if decision.grantable else "",
            "reason": decision.reason,
            "tainted": context.tainted,
            "by_model": context.turn is not None,
            "expires": time.time() + timeouts.get(max(stakes.risk, Risk.WRITE_HIGH, key=lambda r: r.rank), 86400),
            "state": State.WAITING,
        }
        # A model that is told "yes" in plain words calls again, and two questions would do the thing twice.
        alike = [approvals.c[name] == row[name] for name in ("thread", "tool", "by_model", "state")]
        for earlier in connection.execute(select(approvals).where(*alike, approvals.c.expires > time.time())).all():
            if earlier.by_model and earlier.arguments == row["arguments"]:
                row["tainted"] |= earlier.tainted
                connection.execute(approvals.update().where(approvals.c.id == earlier.id).values(row))
                return int(earlier.id)
        return int(connection.execute(approvals.insert().values(row).returning(approvals.c.id)).scalar_one())

    def wake(self) -> None:
        self._assistant.bus.publish(Update(TOPIC))

    async def ask(self, thread: Thread, numbers: Sequence[int]) -> tuple[str, Buttons]:
        """Words the question. If the owner cannot answer in this thread, it goes where they can."""
        if not (asked := await self._select(approvals.c.id.in_(numbers) & (approvals.c.state == State.WAITING))):
            return "", []
        text = question(asked, self._assistant.settings.owner.timezone)
        if thread.who is Who.OWNER and thread.channel != BACKGROUND:
            return text, buttons_for(asked)
        outbox = self._assistant.outbox
        await outbox.post(
            await outbox.owner_thread(proven=True),
            f"{'A background job' if thread.channel == BACKGROUND else 'A text from your number'} asks:\n\n{text}",
            key=f"question:{','.join(map(str, numbers))}",
            kind=Kind.RECEIPT,
            approvals=numbers,
            buttons=buttons_for(asked),
        )
        return "That needs approval, which cannot be given here; I have asked where it can.", []

    async def waiting(self, thread_id: str | None = None) -> list[Approval]:
        found = await self._select((approvals.c.state == State.WAITING) & (approvals.c.expires > time.time()))
        return [approval for approval in found if thread_id in (None, approval.thread)]

    async def decide(self, number: int, *, approve: bool, always: bool = False) -> Approval:
        def store(connection: Connection) -> Approval:
            if not (row := connection.execute(select(approvals).where(approvals.c.id == number)).first()):
                raise NoSuchApproval(f"There is no approval {number}; /pending lists those that wait.")
            approval = Approval(*row)
            is_open = (approvals.c.id == number) & (approvals.c.expires > time.time())
            if not _move(connection, is_open, State.WAITING, State.APPROVED if approve else State.DENIED):
                raise AlreadyDecided(f"Approval {number} has already been decided, or has expired.")
            if always and approval.scope:
                connection.execute(grants.delete().where(_grant(approval.tool, approval.scope)))
                connection.execute(grants.insert().values(tool=approval.tool, scope=approval.scope))
            return approval

        approval = await self._database.write(store)
        await self._follow_up()
        return approval

    async def stop(self, thread_id: str) -> int:
        """Ends a thread's approved calls, which run beside its turns."""
        ours = approvals.c.thread == thread_id
        if stopped := await self._database.write(
            lambda connection: _move(connection, ours, State.APPROVED, State.STOPPED)
        ):
            await self._follow_up()
        return stopped

    async def withdraw(self, thread_id: str) -> int:
        of_thread = approvals.c.thread == thread_id
        return await self._database.write(lambda connection: _move(connection, of_thread, State.WAITING, State.CLOSED))

    async def granted(self, tool: str, scope: str) -> bool:
        return bool(await self._database.rows(select(grants).where(_grant(tool, scope))))

    async def grants(self) -> list[tuple[str, str]]:
        return sorted((tool, scope) for _, tool, scope in await self._database.rows(select(grants)))

    async def revoke(self, tool: str) -> int:
        return await self._database.execute(grants.delete().where(grants.c.tool == tool))

    async def run(self) -> None:
        """Expires what nobody answered, and finishes what a crash interrupted."""
        soonest = select(func.min(approvals.c.expires)).where(approvals.c.state == State.WAITING)
        with self._assistant.bus.subscribe(TOPIC) as news:
            while True:
                if (expires := await self._database.value(soonest)) and expires <= time.time():
                    late = approvals.c.expires <= time.time()
                    await self._database.write(lambda connection: _move(connection, late, State.WAITING, State.EXPIRED))  # noqa: B023
                    continue
                await self._conclude_all()
                await news.wait(min(expires - time.time(), 60) if expires else None)

    async def _follow_up(self) -> None:
        if self._assistant.bus.relay:  # of several machines, only the one that runs the service may run a call
            self.wake()
        else:
            await self._conclude_all()

    async def _conclude_all(self) -> None:
        for approval in await self._select(_DECIDED):
            if approval.state == State.STOPPED:
                await self.outcomes.interrupt(approval.id)
            self.outcomes.wake(approval.id)

    async def _conclude(self, number: int) -> None:
        assistant = self._assistant
        decided = await self._select((approvals.c.id == number) & _DECIDED)
        if not decided or not (thread := await assistant.threads.get((approval := decided[0]).thread)):
            return
        if approval.state == State.APPROVED:
            context = Context(thread, await profile_of(assistant, thread), f"approval:{number}", approval.tainted)
            result = await assistant.executor.run(approval.tool, approval.arguments, context, approved=True)
            shown = await self._cut(result, context)
            told = f"The owner approved {approval.tool} (approval {number}). Its result:\n{shown}"
            if result.approval:  # it called another tool, which has a question of its own
                result = replace(result, receipt=(await self.ask(thread, [result.approval]))[0])
        elif approval.state == State.STOPPED:
            told = f"Approval {number} was stopped, so {approval.tool} may or may not have taken effect."
            result = Result(told, untrusted=False)
        else:
            verb = "was denied" if approval.state == State.DENIED else "expired unanswered"
            result = Result(told := f"Approval {number} {verb}, so {approval.tool} did not run.", untrusted=False)
        # An expiry or a stop in a chat is not worth a model call, but a job has to hear of it to go on.
        answered = approval.state in (State.APPROVED, State.DENIED)
        to_model = approval.by_model and (answered or thread.channel == BACKGROUND)
        untrusted = bool(result.untrusted)

        def store(connection: Connection) -> Event | None:
            if not _move(connection, approvals.c.id == number, State(approval.state), State.CLOSED):
                return None
            if to_model:
                data = {
                    "tool": approval.tool,
                    "approved": approval.state == State.APPROVED,
                    "ran": approval.state == State.APPROVED and not (result.failed or result.approval),
                    "echo": result.echo,
                    "outside": result.outside,
                }
                notice = thread.event(Kind.NOTICE, told, untrusted=untrusted, data=data)
                enqueue(connection, assistant.log.add(connection, notice))
            if to_model and not (result.receipt or result.files):
                return None
            text = result.receipt or ("" if to_model else result.text)
            text = without_images(text) if untrusted and not result.approval else text
            kind = Kind.REPLY if approval.by_model and not to_model else Kind.RECEIPT
            event = thread.event(
                kind, text, untrusted=untrusted, speaker=assistant.outbox.speaker, data={"settles": number}
            )
            return assistant.outbox.stage(connection, thread, event, result.files)

        async def commit() -> None:
            await assistant.outbox.commit(store)
            assistant.dispatcher.wake((thread.id, False))

        await asyncio.shield(commit())  # a stop must not come between the commit and the wake-up

    async def _cut(self, result: Result, context: Context) -> str:
        text, limit = result.text, self._assistant.settings.limits.result_chars
        if len(text) <= limit:
            return text
        whole = await self._database.read(lambda connection: find(connection, result_key(context.key)))
        more = f": read_stored(id={whole.id}, offset={limit})" if whole else ""
        return f"{text[:limit]}\n[Cut from {len(text)} characters{more}.]"

    async def _select(self, where: ColumnElement[bool]) -> list[Approval]:
        return [
            Approval(*row) for row in await self._database.rows(select(approvals).where(where).order_by(approvals.c.id))
        ]


def _move(connection: Connection, where: ColumnElement[bool], old: State, new: State) -> int:
    return connection.execute(approvals.update().where(where, approvals.c.state == old).values(state=new)).rowcount


def _grant(tool: str, scope: str) -> ColumnElement[bool]:
    return (grants.c.tool == tool) & (grants.c.scope == scope)
