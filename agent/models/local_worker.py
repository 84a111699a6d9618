"""The built-in model's own process. It reads requests and writes chunks, as JSON lines, until its input closes."""

import json
import os
import queue
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import psutil
from huggingface_hub import HfApi, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError
from huggingface_hub.utils.tqdm import tqdm

from agent.models.local_format import answer
from memory.faults import Fault

FILES = ["*.json", "*.safetensors", "*.jinja"]
MEMORY_PER_BYTE = 1.6  # at the peak of loading, for each byte of weights
GB = 1e9
SHORTEST_ANSWER, LONGEST_ANSWER, TOKENS_AROUND_A_MESSAGE = 300, 1024, 6


def check_room(name: str, size: int) -> None:
    needed, free = size * MEMORY_PER_BYTE, psutil.virtual_memory().available
    limit = Path("/sys/fs/cgroup/memory.max")
    if limit.exists() and (allowed := limit.read_text().strip()).isdigit():
        free = min(free, int(allowed))
    if needed > free:
        raise Fault(f"{name} needs {needed / GB:.1f} GB of memory and {free / GB:.1f} GB is free; set a provider's key")


class Worker:
    def __init__(self, name: str, output: TextIO) -> None:
        self._name = name
        self._output = output

    def say(self, **line: Any) -> None:
        print(json.dumps(line), file=self._output, flush=True)

    def fetch(self) -> str:
        try:
            folder = snapshot_download(self._name, allow_patterns=FILES, local_files_only=True)
            if size := sum(path.stat().st_size for path in Path(folder).glob("*.safetensors")):
                check_room(self._name, size)
                return folder
        except LocalEntryNotFoundError:
            pass
        files = HfApi().list_repo_tree(self._name)
        size = sum(getattr(file, "size", 0) for file in files if file.path.endswith(".safetensors"))
        check_room(self._name, size)
        self.say(progress=f"Downloading {self._name} ({size / GB:.1f} GB) from huggingface.co, once.")
        return snapshot_download(self._name, allow_patterns=FILES, tqdm_class=self._meter(size))

    def _meter(self, size: int) -> Any:
        worker, tenths = self, [0]

        class Meter(tqdm):
            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]
                self.counts_bytes, self.done = options.get("unit") == "B", 0.0

            def update(self, n: float | None = 1) -> None:
                self.done += n or 0
                if self.counts_bytes and tenths[0] < (tenth := min(int(self.done * 10 / size), 10)):
                    tenths[0] = tenth
                    worker.say(progress=f"Downloaded {tenth * 10}%.")

        return Meter

    def serve(self, requests: "queue.Queue[dict[str, Any]]") -> None:
        try:
            import mistralrs  # noqa: PLC0415
        except ImportError:
            raise Fault("the built-in model does not run on this platform; set a provider's key") from None
        folder = self.fetch()
        context = json.loads(Path(folder, "config.json").read_text())["max_position_embeddings"]
        self.say(progress=f"Loading {self._name}; this takes up to a minute.")
        which: Any = mistralrs.Which.Plain(model_id=folder)
        runner = mistralrs.Runner(which=which, in_situ_quant="Q4K", max_seqs=1, prefix_cache_n=3, token_source="none")
        self.say(ready=True)
        while True:
            self._answer(runner, context, requests.get(), requests)

    def _answer(self, runner: Any, context: int, body: dict[str, Any], later: "queue.Queue[dict[str, Any]]") -> None:
        usage = {"prompt_tokens": 0, "completion_tokens": 0}

        def generate(messages: list[dict[str, str]], grammar: tuple[str, str] | None) -> Iterator[str]:
            text = "\n".join(message["content"] for message in messages)
            room = context - len(runner.tokenize_text(text, False, False)) - TOKENS_AROUND_A_MESSAGE * len(messages)
            if room < SHORTEST_ANSWER:
                raise OverflowError
            request = sys.modules["mistralrs"].ChatCompletionRequest(
                model="default",
                messages=messages,
                max_tokens=min(body["max_tokens"], room, LONGEST_ANSWER),
                temperature=0.1,
                stream=True,
                enable_thinking=False,
                **dict(zip(("grammar_type", "grammar"), grammar or (), strict=False)),
            )
            for chunk in runner.send_chat_completion_request(request):
                if not later.empty():  # the asker has given up on this one
                    return
                for name in usage if chunk.usage else ():
                    usage[name] += getattr(chunk.usage, name)
                yield chunk.choices[0].delta.content or ""

        try:
            for delta in answer(body, generate):
                self.say(choices=[{"delta": delta}])
        except OverflowError:
            self.say(overflow=True)
        else:
            self.say(usage=usage, done=True)


def main() -> None:
    worker = Worker(sys.argv[1], os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)  # the runtime prints to standard output
    requests: queue.Queue[dict[str, Any]] = queue.Queue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(json.loads(line))
        os._exit(0)  # the server is gone, however it ended

    threading.Thread(target=listen, daemon=True).start()
    try:
        worker.serve(requests)
    except Exception as error:
        said = str(error).strip().partition("\n")[0][:150].rstrip(".")
        cause = f"it could not be downloaded or run ({type(error).__name__}: {said})"
        worker.say(fault=str(error) if isinstance(error, Fault) else cause)
        os._exit(1)


if __name__ == "__main__":
    main()
