import asyncio
import signal
import sys
import termios
import threading
import tty
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any
from urllib.parse import quote

from prompt_toolkit import PromptSession
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console
from rich.text import Text

from memory.faults import Fault
from server.client import Client, connect
from server.config import Config
from server.terminal import inert
from server.terminal.view import TurnView, markdown

GREETING = "Enter sends, Alt-Enter starts a new line, /help lists commands, Ctrl-D leaves."
RECONNECT_SECONDS = 1
ANSWERS = {"y": "/approve {}", "yes": "/approve {}", "n": "/deny {}", "no": "/deny {}", "always": "/approve {} always"}


async def chat(config: Config, thread: str, address: str | None) -> None:
    async with connect(config, address) as client:
        with _keeping_keys() if sys.stdin.isatty() else nullcontext():
            await Chat(client, thread, config.tree("agent")["name"]).run()


class Chat:
    def __init__(self, client: Client, thread: str, name: str) -> None:
        self._client = client
        self._thread = thread
        self._name = name
        self._console = Console()
        self._shown: set[int] = set()
        self._asked: list[int] = []  # the approvals of the last reply, which a plain yes or no answers
        self._quiet = asyncio.Lock()  # held during a turn, which draws its own reply

    async def run(self) -> None:
        listener = asyncio.create_task(self._listen())
        try:
            async for line in self._typed() if sys.stdin.isatty() else _piped():
                if (text := line.strip()).lower() in ("/exit", "/quit", "exit", "quit"):
                    return
                if self._asked and text.lower() in ANSWERS:
                    text = ANSWERS[text.lower()].format(" ".join(map(str, self._asked)))
                if text:
                    await self._say(text)
        finally:
            listener.cancel()
            await asyncio.wait([listener])

    async def _typed(self) -> AsyncIterator[str]:
        keys = KeyBindings()

        @keys.add("escape", "enter")
        @keys.add("c-j")
        def new_line(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("\n")

        # History comes from the log, so that no second copy of the conversation lies in a plain file.
        said = [line["content"] for line in (await self._transcript(500))["messages"] if line["role"] == "user"]
        session: PromptSession[str] = PromptSession(history=InMemoryHistory(said), key_bindings=keys)
        self._console.print(Text.assemble((self._name, "bold"), "\n", (GREETING, "dim")))
        while True:
            try:
                with patch_stdout(raw=True):
                    line = await session.prompt_async(lambda: "Approve? [yes/no/always] " if self._asked else "› ")
            except KeyboardInterrupt:
                self._console.print(Text("Ctrl-D leaves.", "dim"))
                continue
            except EOFError:
                return
            yield line

    async def _say(self, text: str) -> None:
        self._asked = []
        stops: list[asyncio.Task[Any]] = []
        if sys.stdin.isatty():
            body = {"content": "/stop", "thread_id": self._thread, "source": "terminal"}
            stop = lambda: stops.append(asyncio.create_task(self._client.request("POST", "/message", json=body)))  # noqa: E731
            asyncio.get_running_loop().add_signal_handler(signal.SIGINT, stop)
        try:
            async with self._quiet:
                view = TurnView(self._console, (await self._transcript(1))["verbose"])
                with view.live if self._console.is_terminal else nullcontext():
                    async for kind, update in self._client.say(text, self._thread):
                        view.show(kind, update)
                self._show(update)
                await asyncio.gather(*stops)
        except Fault as fault:
            self._console.print(Text(inert(str(fault)), "red"))

    async def _listen(self) -> None:
        """Shows what arrives unasked: reminders, results of jobs and approved calls, and a download's progress."""
        while True:
            with suppress(Fault):
                async for kind, update in self._client.events("GET", "/events"):
                    if kind == "progress":
                        self._console.print(Text(inert(update["text"]), "dim"))
                    elif kind == "reply" and update["thread_id"] == self._thread:
                        async with self._quiet:
                            self._show(update)
            await asyncio.sleep(RECONNECT_SECONDS)  # the server that this chat joined may be restarting

    def _show(self, reply: Mapping[str, Any]) -> None:
        if reply["id"] not in self._shown:
            self._shown.add(reply["id"])
            self._asked = reply.get("approvals") or self._asked
            text = inert(reply["text"])
            if self._console.is_terminal:
                self._console.print(Text(text, "red") if reply.get("failed") else markdown(text))
                self._console.line()
            else:
                print(text, flush=True)

    async def _transcript(self, limit: int) -> Any:
        return await self._client.request("GET", f"/threads/{quote(self._thread)}", params={"limit": limit})


@contextmanager
def _keeping_keys() -> Iterator[None]:
    """What is pasted during a turn waits for the prompt. Left to itself, a terminal cuts a long line short."""
    before, during = termios.tcgetattr(0), termios.tcgetattr(0)
    during[tty.LFLAG] &= ~(termios.ICANON | termios.ECHO)
    termios.tcsetattr(0, termios.TCSANOW, during)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal may have been closed
            termios.tcsetattr(0, termios.TCSANOW, before)


async def _piped() -> AsyncIterator[str]:
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str]()

    def read() -> None:  # in a daemon thread, because a read that is blocked cannot be cancelled
        with open(0, encoding="utf-8-sig", errors="replace", closefd=False) as source, suppress(RuntimeError):
            for line in source:
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, "")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line
