"""The state of memory, its audit and rebuilding, and leave to extract from imports."""

from dataclasses import replace

from sqlalchemy import Connection, func, select

from agent.assistant import Assistant
from agent.bus import Update
from agent.command import Command, command
from agent.policy import Stakes, Who
from agent.tool import Arguments, Tool
from memory import audit, bookmarks
from memory.derived import CHANGED
from memory.extraction import approve_imports, restart, tally
from memory.extraction.sources import APPROVED, Backlog, Stream, backlog
from memory.tables.log import events
from tools import Context, Fault, Result, Risk, tool
from tools.packs.graph.worker import Worker

REBUILD_SECONDS = 3600
COUNTED = 50_000  # how far the status counts what waits


def upkeep(assistant: Assistant, worker: Worker) -> tuple[list[Tool], list[Command]]:
    database, settings = assistant.database, worker.settings

    @tool(risk=Risk.READ, trusted=True)
    async def memory_status() -> str:
        """What memory holds, and what extraction has yet to read."""
        lines = [
            ", ".join(f"{name}: {count:,}" for name, count in (await database.read(audit.counts)).items()).capitalize()
        ]
        live, approved = await database.read(lambda c: _unread(c, resume=True, most=COUNTED))
        if not settings.background_extraction:
            lines.append("Extraction is off; BACKGROUND_EXTRACTION=true turns it on.")
        else:
            lines.append(f"Extraction is on. Waiting: {_many(live)} new items and {_many(approved)} imported ones.")
            if worker.trouble:
                lines.append(f"It is held up: {worker.trouble}")
        if (unapproved := await database.read(lambda c: _unapproved(c, COUNTED))).events:
            outside = f"{_many(unapproved)} imported items are searchable but not in the graph"
            lines.append(f"{outside}; /extract_imports states the cost.")
        return "\n".join(f"- {line}" for line in lines)

    @tool(risk=Risk.READ, trusted=True)
    async def memory_audit() -> str:
        """Check that the graph, the learnings and core memory agree with their sources."""
        found, read = await database.read(audit.problems), await database.read(tally)
        lines = [f"{name.capitalize()}: {count:,}" for name, count in found.items()]
        lines.append(f"Batches read: {read['batches']:,}; unusable answers: {read['junk']:,}")
        lines.append(f"Claims kept: {read['kept']:,}; dropped as unsupported: {read['offered'] - read['kept']:,}")
        lines += [f"Last error: {worker.trouble}"] if worker.trouble else []
        verdict = (
            "Memory has problems; /rebuild_memory makes the graph anew." if any(found.values()) else "Memory is sound."
        )
        return "\n".join([verdict, *(f"- {line}" for line in lines)])

    async def cost_of_rebuilding(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        live, approved = await database.read(lambda c: _unread(c, resume=False))
        again = Backlog(live.events + approved.events, live.chars + approved.chars)
        cost = (
            await worker.estimate(again) if settings.background_extraction else "extraction is off, so it stays empty"
        )
        return replace(stakes, question=f"the graph is discarded and extracted again ({cost})")

    @tool(
        risk=Risk.DESTRUCTIVE,
        trusted=True,
        reach=Who.OWNER,
        idempotent=True,
        assess=cost_of_rebuilding,
        seconds=REBUILD_SECONDS,
    )
    async def rebuild_memory() -> str:
        """Make the search indexes, the graph and the summaries anew from the log. Nothing that was said is lost."""
        await database.write(restart)
        assistant.bus.publish(Update(CHANGED, "automatic"))
        await assistant.recall.rebuild()
        return "Search is rebuilt. The graph and the summaries fill again in the background; see /memory_status."

    async def cost_of_imports(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        if not settings.background_extraction:
            raise Fault("Extraction is off; set BACKGROUND_EXTRACTION=true first.")
        if not (waiting := await database.read(_unapproved)).events:
            raise Fault("No imported item is waiting for extraction.")
        return replace(stakes, question=await worker.estimate(waiting))

    @tool(risk=Risk.WRITE_HIGH, trusted=True, reach=Who.OWNER, idempotent=True, assess=cost_of_imports)
    async def extract_imports(context: Context) -> str:
        """Add imported notes and chats to the graph. The owner is told the cost and asked first."""
        # What has been imported since the question was not in the estimate.
        asked = select(func.max(events.c.id)).where(
            events.c.thread == context.thread.id,
            events.c.data["tool"].as_string() == "extract_imports",
            events.c.data["approval"].as_string().is_not(None),
        )
        await database.write(lambda connection: approve_imports(connection, connection.scalar(asked) or 0))
        worker.wake()
        return "Extraction runs in the background, within the daily budget; see /memory_status."

    def plainly(of: Tool, summary: str) -> Command:
        async def run(context: Context, argument: str) -> Result:
            return await assistant.executor.run(of.name, {}, context)

        return Command(of.name, summary, run, "Memory")

    @command("rebuild_memory", "Memory", usage="[confirm]")
    async def rebuild_command(context: Context, argument: str) -> Result:
        """Make the indexes, graph and summaries anew."""
        return await assistant.executor.run("rebuild_memory", {}, context, approved=argument.lower() == "confirm")

    commands = [
        plainly(memory_status, "Show what memory holds"),
        plainly(memory_audit, "Check memory against its sources"),
        plainly(extract_imports, "Add imports to the graph, after stating the cost"),
        rebuild_command,
    ]
    return [memory_status, memory_audit, rebuild_memory, extract_imports], commands


def _unread(connection: Connection, *, resume: bool, most: int | None = None) -> tuple[Backlog, Backlog]:
    """The live text and the approved imports, from their bookmarks or from the start."""
    live, imported = (bookmarks.position(connection, name) if resume else 0 for name in (Stream.LIVE, Stream.IMPORTED))
    approved = bookmarks.position(connection, APPROVED)
    return backlog(connection, Stream.LIVE, live, None, most), backlog(
        connection, Stream.IMPORTED, imported, approved, most
    )


def _unapproved(connection: Connection, most: int | None = None) -> Backlog:
    return backlog(connection, Stream.IMPORTED, bookmarks.position(connection, APPROVED), None, most)


def _many(waiting: Backlog) -> str:
    return f"{waiting.events:,}{'+' * (waiting.events == COUNTED)}"
