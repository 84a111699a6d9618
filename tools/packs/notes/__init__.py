"""A to-do list."""

from agent.assistant import Assistant
from agent.command import command
from agent.pack import Pack
from agent.policy import Who
from memory.events import Kind
from memory.notes import Notes
from tools import Context, Fault, Result, Risk, tool


def build(assistant: Assistant) -> Pack:
    notes = Notes(assistant.database, assistant.log)

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, reach=Who.MEMBER)
    async def add_note(context: Context, text: str) -> str:
        """Add a note to the to-do list."""
        if not text.strip():
            raise Fault("A note needs some text.")
        number = await notes.add(context.thread.event(Kind.NOTE, text, untrusted=context.tainted, key=context.key))
        return f"Added note {number}."

    @tool(risk=Risk.READ, trusted=True, reach=Who.MEMBER)
    async def list_notes(context: Context, done: bool = False) -> Result:
        """List the open notes, or the completed ones."""
        found = await notes.list(context.thread.audience, done=done)
        text = "\n".join(f"- {note.number}: {note.event.text}" for note in found) or "No notes."
        return Result(text, untrusted=any(note.event.untrusted for note in found))

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, reach=Who.MEMBER)
    async def complete_note(context: Context, number: int) -> str:
        """Tick a note off, by its number."""
        if not 0 < number < 2**63 or not await notes.complete(number, context.thread.audience):
            raise Fault(f"There is no note {number}.")
        return f"Completed note {number}."

    @command("notes", "Work", usage="[add TEXT | done [NUMBER]]", reach=Who.MEMBER, everyday=True)
    async def notes_command(context: Context, argument: str) -> Result:
        """List, add or complete notes."""
        run = assistant.executor.run
        verb, rest = [*argument.split(maxsplit=1), "", ""][:2]
        match verb.lower(), rest.lstrip("#").isdecimal() and len(rest) < 20:
            case "done" | "complete", True:
                return await run("complete_note", {"number": int(rest.lstrip("#"))}, context)
            case "" | "list" | "done", _ if not rest:
                return await run("list_notes", {"done": verb.lower() == "done"}, context)
            case "add", _:
                return await run("add_note", {"text": rest}, context)
            case _:
                return await run("add_note", {"text": argument}, context)

    return Pack("notes", "to-do list", tools=[add_note, list_notes, complete_note], commands=[notes_command])
