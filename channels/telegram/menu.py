"""Telegram's command menu, from the one registry."""

import logging
import re

from agent.assistant import Assistant
from agent.policy import Who
from channels.telegram.chats import Chats
from channels.telegram.wire import Wire
from memory.faults import Fault

logger = logging.getLogger(__name__)
MOST = 100


class Menu:
    def __init__(self, assistant: Assistant, wire: Wire, chats: Chats) -> None:
        self._registry = assistant.registry
        self._wire = wire
        self._chats = chats

    async def publish(self) -> None:
        """Everyone sees a member's commands, and the owner sees all."""
        try:
            await self._wire.call("set_my_commands", commands=self._commands(Who.MEMBER))
            if owner := await self._chats.owner():
                scope = {"type": "chat", "chat_id": owner}
                await self._wire.call("set_my_commands", commands=self._commands(Who.OWNER), scope=scope)
        except Fault as fault:  # as before the owner has first written to the bot
            logger.debug("The command menu was not set: %s", fault)

    def _commands(self, who: Who) -> list[dict[str, str]]:
        usable = [
            command
            for name, command in self._registry.commands.items()
            if name == command.name and who.reaches(command.reach) and re.fullmatch(r"[a-z0-9_]{1,32}", name)
        ]
        usable.sort(key=lambda command: (not command.everyday, command.name))
        return [{"command": each.name, "description": each.summary[:256] or each.name} for each in usable[:MOST]]
