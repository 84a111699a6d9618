"""Keeps the home's editable files the same on every machine. Edit them on any; the database carries the change."""

import asyncio
import hashlib
import json
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from sqlalchemy import Connection, select

from agent.bus import Bus, Update
from agent.home import Home, write_atomically
from agent.tables.cluster import shared_files
from memory.database import Database
from server.variables import SHARED_ENV_FILE

logger = logging.getLogger(__name__)
TOPIC = "@files"
SETTINGS = ("config.yaml", SHARED_ENV_FILE)
FILES = (*SETTINGS, "approvals.yaml", "token")
FOLDERS = ("context", "skills", "skills-review", "agents", "personalities", "tools")
FILE_BYTES = 5_000_000
TOO_LARGE = "too large"  # in place of a digest: such a file is neither sent nor replaced
AGREED = "shared.json"  # each file's digest when this machine and the database last agreed


class SharedHome(Home):
    def __init__(self, folder: Path, database: Database) -> None:
        super().__init__(folder)
        self._database = database
        self._digests: dict[Path, tuple[tuple[int, int], str]] = {}
        self._syncing = asyncio.Lock()
        self._settings_changed = False
        self.bus = Bus()

    async def write(self, name: str, text: str) -> None:
        await self.sync()
        await super().write(name, text)
        await self.sync()

    async def delete(self, name: str) -> None:
        await super().delete(name)
        await self.sync()

    async def keep_in_step(self, reload_settings: Callable[[], Awaitable[None]]) -> None:
        with self.bus.subscribe(TOPIC) as news:
            while True:
                await self.sync()
                if self._settings_changed:
                    self._settings_changed = False
                    await reload_settings()
                await news.wait()

    async def sync(self) -> None:
        async with self._syncing:
            before = json.loads(self.read(AGREED) or "{}")
            agreed, here = dict(before), await asyncio.to_thread(self._scan)
            there = {
                row[0]: row[1] for row in await self._database.rows(select(shared_files.c.name, shared_files.c.digest))
            }
            for name in sorted({*here, *there}):
                mine, theirs = here.get(name, ""), there.get(name)
                if mine == theirs:
                    agreed[name] = mine
                elif mine != TOO_LARGE:
                    self._settings_changed |= name in SETTINGS
                    ours_is_newer = theirs is None or theirs == agreed.get(name, "")
                    sent = await self._upload(name, gone=not mine, over=theirs) if ours_is_newer else None
                    if sent is None:
                        sent = await self._download(name, keep_mine=mine not in ("", agreed.get(name)))
                    agreed[name] = sent
            if agreed != before:
                await asyncio.to_thread(write_atomically, self.folder / AGREED, json.dumps(agreed))

    def _scan(self) -> dict[str, str]:
        paths = [
            *(self.folder / name for name in FILES),
            *(path for name in FOLDERS for path in (self.folder / name).rglob("*")),
        ]
        found = {}
        for path in paths:
            name = path.relative_to(self.folder).as_posix()
            if path.is_file() and not _private(name):
                stamp = ((status := path.stat()).st_mtime_ns, status.st_size)
                if self._digests.get(path, (None,))[0] != stamp:
                    self._digests[path] = stamp, TOO_LARGE if stamp[1] > FILE_BYTES else _digest(path.read_bytes())
                found[name] = self._digests[path][1]
        return found

    async def _upload(self, name: str, *, gone: bool, over: str | None) -> str | None:
        """Returns the digest, or None if another machine has replaced `over` meanwhile."""
        content = b"" if gone else await asyncio.to_thread(self._path(name).read_bytes)
        digest, this = "" if gone else _digest(content), shared_files.c.name == name

        def store(connection: Connection) -> str | None:
            if connection.scalar(select(shared_files.c.digest).where(this)) not in (over, digest):
                return None
            connection.execute(shared_files.delete().where(this))
            connection.execute(shared_files.insert().values(name=name, digest=digest, content=content))
            return digest

        stored = await self._database.write(store)
        self.bus.publish(Update(TOPIC))
        return stored

    async def _download(self, name: str, *, keep_mine: bool) -> str:
        ((_, digest, content),) = await self._database.rows(select(shared_files).where(shared_files.c.name == name))
        path = self._path(name)
        if keep_mine:
            logger.warning("%s was changed here and on another machine; this copy is now %s.conflict.", name, name)
            await asyncio.to_thread(path.replace, f"{path}.conflict")
        if digest:
            await asyncio.to_thread(write_atomically, path, content)
        else:
            await asyncio.to_thread(path.unlink, missing_ok=True)
        return str(digest)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _private(name: str) -> bool:
    return "/." in name or "__pycache__" in name or name.endswith((".conflict", "~"))
