"""Takes a secret out of everything that was stored before it was known to be one."""

from typing import TYPE_CHECKING

from sqlalchemy import JSON, Connection, Text, cast, or_, select

from memory.secrets import MASK, SHORTEST, spellings
from memory.tables import metadata

if TYPE_CHECKING:
    from agent.assistant import Assistant


async def redact(assistant: "Assistant", secret: str, mask: str = MASK) -> None:
    if len(secret) < SHORTEST:
        return
    assistant.secrets.learn([secret], mask)

    def rewrite(connection: Connection) -> None:
        for table in metadata.sorted_tables:
            columns = [c for c in table.c if isinstance(c.type, Text | JSON) and not c.primary_key]
            holds = [cast(c, Text).contains(form, autoescape=True) for c in columns for form in spellings(secret)]
            for row in connection.execute(select(table).where(or_(*holds))).mappings().all() if holds else ():
                same = [column == row[column] for column in table.primary_key]
                connection.execute(
                    table.update().where(*same).values({c: assistant.log.clean(row[c]) for c in columns})
                )

    await assistant.database.write(rewrite)
    await assistant.database.scrub()
