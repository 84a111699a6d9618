"""Famulus with a clean environment and a scratch home: in this process, or in one of its own."""

import asyncio
import os
import re
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import httpx

from server import lock
from server.config import Config
from server.http import public_socket, serving
from server.runtime import open_runtime
from tests.kit.standin import eventually

ROOT = Path(__file__).parents[2]
TOKEN = "test-token-0123456789abcdef"
MODEL_KEY = "sk-test-0123456789abcdef"
INHERITED = re.compile(r"PATH|HOME|LANG|HF_HOME|HF_HUB_\w+|SSL_CERT_\w+|(REQUESTS|CURL)_CA_BUNDLE")


class Famulus:
    """What the two have in common. `variables` is the whole environment, and `start` adds to it."""

    def __init__(self, folder, model, database_url=""):
        folder.mkdir(exist_ok=True)
        self.folder, self.home, self.model = folder, folder / "home", model
        self.http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60, verify=False, trust_env=False
        )
        self.variables = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)} | {
            "FAMULUS_HOME": str(self.home),
            "FAMULUS_ENV_FILE": os.devnull,
            "FAMULUS_API_TOKEN": TOKEN,
            "FAMULUS_DATABASE_URL": database_url,
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "OPENAI_API_KEY": MODEL_KEY,
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "AGENT_MODEL": "openai/agent",
            "FAST_MODEL": "openai/fast",
            "MEMORY_MODEL": "openai/memory",
            "CODING_MODEL": "openai/coding",
            "EMBEDDING_MODEL": "off",
            "IMPORT_USUAL_PLACES": str(folder / "nowhere"),  # or an import would read the real ~/.claude
            "MAX_DAILY_COST": "1000",
            "OWNER_NAME": "Owner",
            "OWNER_TIMEZONE": "UTC",
        }

    def write(self, name, text):
        """Puts a file into the home."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    async def get(self, path, **query):
        return (await self.http.get(path, params=query)).raise_for_status().json()

    async def post(self, path, **body):
        return (await self.http.post(path, json=body)).raise_for_status().json()

    async def say(self, content, thread="main", **more):
        return (await self.post("/message", content=content, thread_id=thread, **more))["response"]

    async def replies(self, thread="main", at_least=0):
        """What the assistant has said in a thread, once it has said that many things."""

        async def said():
            lines = [
                m["content"] for m in (await self.get(f"/threads/{thread}"))["messages"] if m["role"] == "assistant"
            ]
            return len(lines) >= at_least and [lines]

        return (await eventually(said))[0]

    async def found(self, query):
        return [result["text"] for result in (await self.get("/memory/search", q=query))["results"]]

    async def decide(self, **choice):
        """Answers the first approval that waits. What follows from that is still under way."""
        (first, *_) = await eventually(lambda: self.get("/approvals"))
        return await self.post(f"/approvals/{first['id']}", **{"approve": True, **choice})

    def files_holding(self, text):
        return [p for p in self.folder.rglob("*") if p.is_file() and text.lower().encode() in p.read_bytes().lower()]

    async def run(self, *arguments, input=b""):
        """Runs a command, and returns its exit status, output and errors."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await self._spawn(*arguments, **pipes)
        output, errors = await process.communicate(input)
        return process.returncode, output.decode(), errors.decode()

    async def _spawn(self, *arguments, **pipes):
        command = (sys.executable, ROOT / "main.py", *map(str, arguments))
        return await asyncio.create_subprocess_exec(*command, env=self.variables, cwd=self.folder, **pipes)


class InProcess(Famulus):
    """Quick, and its `assistant` is at hand."""

    _stack = None

    async def start(self, **variables):
        self.variables |= variables
        self._stack = stack = AsyncExitStack()
        self.runtime = await stack.enter_async_context(open_runtime(Config(self.variables)))
        self.assistant = self.runtime.assistant
        listener, self.url = stack.enter_context(public_socket("127.0.0.1", 0))
        self.http.base_url = self.url
        await stack.enter_async_context(serving(self.runtime, listener))
        lock.publish_address(self.home, self.url)
        await self.assistant.serve()
        return self

    async def approve(self, **choice):
        """Waits for the call and the turn after it too, which would otherwise take the model's next scripted step."""
        decided = await self.decide(**choice)
        await self.assistant.settle()
        return decided

    async def stop(self):
        """Cuts every turn short at once, as a crash would."""
        if stack := self._stack:
            self._stack = None
            if hasattr(self, "assistant"):
                await self.assistant.stop(0)
            await stack.aclose()

    async def restart(self, **variables):
        await self.stop()
        return await self.start(**variables)


class OwnProcess(Famulus):
    """For signals, start-up and the command line."""

    process = None

    async def start(self, **variables):
        self.variables |= variables
        (self.home / "address").unlink(missing_ok=True)
        with (self.folder / "output.log").open("ab") as log:
            self.process = await self._spawn("serve", 0, stdin=asyncio.subprocess.DEVNULL, stdout=log, stderr=log)
        self.url = await eventually(lambda: self.process.returncode is not None or lock.holder_address(self.home), 60)
        assert self.process.returncode is None, self.output
        self.http.base_url = self.url
        return self

    @property
    def output(self):
        return (self.folder / "output.log").read_text()

    async def stop(self):
        """`kill -9`."""
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    async def restart(self, **variables):
        await self.stop()
        return await self.start(**variables)
