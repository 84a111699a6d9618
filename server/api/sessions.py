"""Sign-in links for the web console, and the sessions that they become."""

import hmac
import secrets
import time

from sqlalchemy import Connection, select

from agent.bus import Update
from agent.tables.state import state
from server.runtime import Runtime

LINK_SECONDS = 600
SESSION_SECONDS = 30 * 86_400
CODE, SESSION = "code.", "session."  # how each secret starts, so that one never passes for the other
STORED = "console:"
ENDED = "@sessions"  # the topic that has open streams check their sessions


class Sessions:
    """Only a digest of each secret is stored. The API token keys it, so rotating the token ends them all."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._database = runtime.assistant.database

    async def link(self, address: str = "") -> str:
        """The code is in the fragment, which a browser sends to no server and puts in no Referer."""
        return f"{address}/#{await self._issue(CODE, LINK_SECONDS)}"

    async def redeem(self, code: str) -> str | None:
        if await self._holds(CODE, code) and await self.end(code):  # of two who race, one deletes the row
            return await self._issue(SESSION, SESSION_SECONDS)
        return None

    async def admits(self, session: str) -> bool:
        return await self._holds(SESSION, session)

    async def end(self, secret: str) -> bool:
        ended = await self._database.execute(state.delete().where(state.c.key == self._key(secret)))
        self._runtime.assistant.bus.publish(Update(ENDED))
        return bool(ended)

    async def _holds(self, kind: str, secret: str) -> bool:
        return secret.startswith(kind) and await self._runtime.assistant.state.get(self._key(secret), 0) > time.time()

    async def _issue(self, kind: str, seconds: int) -> str:
        secret, now = kind + secrets.token_urlsafe(24), time.time()
        key = self._key(secret)

        def store(connection: Connection) -> None:
            held = connection.execute(select(state).where(state.c.key.startswith(STORED))).all()
            connection.execute(state.delete().where(state.c.key.in_([old for old, expires in held if expires < now])))
            connection.execute(state.insert().values(key=key, value=now + seconds))

        await self._database.write(store)
        return secret

    def _key(self, secret: str) -> str:
        return STORED + hmac.new(self._runtime.token.encode(), secret.encode(), "sha256").hexdigest()
