"""Opens the database that the settings name."""

from memory.database import Database
from memory.discovery import load, submodules
from memory.sqlite import open_sqlite
from server.config import Config
from server.settings import server_settings

DATABASE = "famulus.db"


async def open_database(config: Config) -> Database:
    submodules("agent.tables")
    if url := server_settings(config).database_url:
        database: Database = await (await load("memory.postgres")).open_postgres(url)
        return database
    return await open_sqlite(config.home / DATABASE)
