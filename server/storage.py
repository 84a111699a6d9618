"""Opens the database that the settings name, encrypting or upgrading it first if that is due."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

from pydantic import Field

from memory.database import Database
from memory.discovery import load, submodules
from memory.faults import Fault
from memory.migrations import Outdated
from memory.section import Section
from memory.sqlite import open_sqlite
from server.config import Config
from server.settings import agent_settings, server_settings

DATABASE = "famulus.db"


class Keys(Section):
    database_key: Annotated[str, Field(repr=False)]
    backup_key: Annotated[str, Field(repr=False)]

    @property
    def archives(self) -> str:
        return self.backup_key or self.database_key


def encryption_keys(config: Config) -> Keys:
    keys = config.section(Keys, "encryption")
    if keys.database_key and server_settings(config).database_url:
        raise Fault(
            "DB_ENCRYPTION_KEY encrypts only SQLite, and FAMULUS_DATABASE_URL is set; unset the key and encrypt "
            "PostgreSQL's disk (BACKUP_ENCRYPTION_KEY still encrypts and opens archives)."
        )
    if keys.database_key and agent_settings(config).models.dump_requests:
        raise Fault("FAMULUS_DUMP_REQUESTS would write conversations as plain text; unset it in an encrypted home.")
    return keys


async def open_database(config: Config) -> Database:
    """The caller holds the home's lock."""
    submodules("agent.tables")
    keys = encryption_keys(config)
    opening: Callable[[], Awaitable[Database]]
    if url := server_settings(config).database_url:
        opening = partial((await load("memory.postgres")).open_postgres, url)
    elif keys.database_key:
        encrypting = await load("server.backup.encrypting")
        opening = partial(open_sqlite, await asyncio.to_thread(encrypting.encrypt_home, config.home, keys))
    else:
        opening = partial(open_sqlite, config.home / DATABASE)
    try:
        return await opening()
    except Outdated:
        await asyncio.to_thread((await load("server.backup.saving")).upgrade, config)
        return await opening()
