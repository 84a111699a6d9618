"""Remembering and recalling."""

import re

from agent.assistant import Assistant
from agent.command import command
from agent.pack import Pack
from agent.policy import Who
from agent.prompt import memory_line
from memory.events import Kind
from memory.notes import Facts
from tools import Context, Fault, Result, Risk, tool

RECALL_CHARS = 4000
LISTED_FACTS = 100
# "default_repo /srv/app", "wifi = hunter2" and "wifi: hunter2" name their fact, and so do any two words.
_NAMED = re.compile(
    r"(?:([\w.-]+)\s*(?:=|:\s)|(?!\d)(\w{1,64}[_.][\w.]{0,64}\w)\s|([\w-]+)\s(?=\S+$))\s*(\S.*)", re.DOTALL
)


def build(assistant: Assistant) -> Pack:
    facts = Facts(assistant.database, assistant.log)

    @tool(risk=Risk.WRITE_LOW, trusted=True, core=True, idempotent=True, reach=Who.MEMBER)
    async def remember(context: Context, text: str, name: str = "") -> str:
        """Keep a fact that you were asked to remember. It replaces an older one of the same name."""
        if not text.strip():
            raise Fault("There is nothing to remember; give some text.")
        fact = f"{name}: {text}" if name else text
        data = {"name": name.lower()} if name else {}
        event = context.thread.event(Kind.FACT, fact, untrusted=context.tainted, key=context.key, data=data)
        return "Remembered, in place of the earlier fact of that name." if await facts.add(event) else "Remembered."

    @tool(risk=Risk.READ, trusted=True, core=True, reach=Who.MEMBER)
    async def recall(context: Context, query: str, untrusted: bool = False) -> Result:
        """Search all past conversations, notes and imports. `untrusted` adds what outsiders wrote."""
        thread, zone = context.thread, assistant.settings.owner.timezone
        known = {event.id for event in context.seen}
        untrusted = untrusted or not thread.who.reaches(Who.CALLER)
        found = await assistant.recall.search(query, thread.audience, RECALL_CHARS, untrusted=untrusted, known=known)
        lines = [memory_line(hit, zone) for hit in found.hits] or ["Nothing found."]
        if found.withheld:
            lines.append(f"({found.withheld} more from untrusted sources.)")
        return Result("\n".join(lines), untrusted=any(hit.event.untrusted for hit in found.hits))

    @command("remember", "Memory", usage="TEXT | KEY VALUE", reach=Who.MEMBER, everyday=True)
    async def remember_command(context: Context, text: str) -> Result:
        """Keep a fact."""
        named = _NAMED.fullmatch(text)
        arguments = {"name": named[1] or named[2] or named[3], "text": named[4]} if named else {"text": text}
        return await assistant.executor.run("remember", arguments, context)

    @command("recall", "Memory", usage="[WORDS]", reach=Who.MEMBER, everyday=True)
    async def recall_command(context: Context, query: str) -> Result | str:
        """Search memory; alone, list what you had me remember."""
        stored = await facts.list(context.thread.audience)
        if query and not (stored := [fact for fact in stored if fact.data.get("name") == query.lower()]):
            return await assistant.executor.run("recall", {"query": query, "untrusted": True}, context)
        lines = [f"- {fact.text}" for fact in stored[-LISTED_FACTS:]] or ["Nothing yet; /remember keeps a fact."]
        if len(stored) > LISTED_FACTS:
            lines.append(f"({len(stored) - LISTED_FACTS} older ones; `/recall WORDS` finds them.)")
        return Result("\n".join(lines), untrusted=any(fact.untrusted for fact in stored))

    async def status() -> str:
        indexer = assistant.recall.indexer
        if indexer.trouble:
            return f"Search: by words alone for now. {indexer.trouble}"
        if indexer.vectors:
            return f"Search: by words and meaning ({indexer.model})"
        return f"Search: by words alone{f' while {indexer.model} loads' if indexer.model else ''}"

    return Pack("memory", tools=[remember, recall], commands=[remember_command, recall_command], status=status)
