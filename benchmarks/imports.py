"""Times `famulus import` and takes its peak memory: a large ChatGPT export, and a vault that has not changed.

Both are generated. One part in twenty of the export is conversation; the rest is tool output and metadata.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from products import ROOT

WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("al", "en", "ir", "os", "um") for c in "aeiouydkmnrt"]


def prose(words):
    return " ".join(random.choices(WORDS, k=words)) + "."


def conversation(number, tool_output):
    mapping, parent = {}, None
    for place, (role, text) in enumerate(
        turn for _ in range(6) for turn in (("user", prose(30)), ("tool", tool_output), ("assistant", prose(200)))
    ):
        content = {"content_type": "text", "parts": [text]}
        message = {"author": {"role": role}, "create_time": 1.7e9 + number * 100 + place, "content": content}
        key = f"{number}-{place}"
        mapping[key] = {"id": key, "parent": parent, "message": message}
        parent = key
    return {"id": str(number), "title": prose(3), "current_node": parent, "mapping": mapping}


def write_export(path, megabytes):
    tool_output, number = prose(4300), 0
    with path.open("w") as file:
        while file.tell() < megabytes * 10**6:
            file.write(("," if number else "[") + json.dumps(conversation(number := number + 1, tool_output)))
        file.write("]")


def write_vault(folder, notes):
    for number in range(notes):
        (path := folder / f"Area {number % 50}" / f"Note {number}.md").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\ntags: [a, b]\n---\n{prose(80)} [[Note {number // 2}]]\n\n# More\n\n{prose(80)}\n")


def run(home, kind, path, embedder):
    """The seconds, the peak megabytes and the report of the whole command, with no server running."""
    variables = {name: os.environ[name] for name in ("PATH", "HOME", "HF_HOME") if name in os.environ}
    variables |= {"FAMULUS_HOME": str(home), "FAMULUS_ENV_FILE": os.devnull}
    variables |= {} if embedder else {"EMBEDDING_MODEL": "off"}
    command, started = [sys.executable, ROOT / "main.py", "import", kind, path, "--json"], time.perf_counter()
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        report = json.loads(process.stdout.read())
        peak = os.wait4(process.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, peak / 10**6, report


def show(what, seconds, peak, report):
    counts = (f"{report[name]:,}" for name in ("imported", "skipped", "events"))
    print(f"| {what} | {seconds:.2f} | {peak:.0f} | {' | '.join(counts)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--embedder", action="store_true", help="embed everything too, which takes far longer")
    arguments = parser.parse_args()
    random.seed(1)
    print("| Import | Seconds | Peak MB | Imported | Skipped | Events |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_vault(folder / "vault", arguments.notes)
        first, *again = [run(folder / "notes", "obsidian", folder / "vault", arguments.embedder) for _ in range(4)]
        show(f"{arguments.notes:,} notes", *first)
        show("the same, unchanged (median of 3)", median(each[0] for each in again), *again[0][1:])
        for megabytes in (max(arguments.megabytes // 10, 1), arguments.megabytes):
            write_export(export := folder / "conversations.json", megabytes)
            show(f"{megabytes:,} MB export", *run(folder / str(megabytes), "chatgpt", export, arguments.embedder))


if __name__ == "__main__":
    main()
