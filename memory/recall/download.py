"""Fetches a model into the hub's cache: `python -m memory.recall.download NAME`. If it fails, it prints why.

It runs as a program of its own, so that the hub's client stays out of the server's memory and can be stopped.
"""

import sys
from contextlib import suppress
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import RemoteEntryNotFoundError

from memory.recall.model_files import TOKENIZER, WEIGHTS


def fetch(name: str) -> tuple[str, str]:
    """The paths of the weights and the tokenizer."""
    for weights in () if Path(name).expanduser().is_dir() else WEIGHTS:
        with suppress(RemoteEntryNotFoundError):
            return hf_hub_download(name, weights), hf_hub_download(name, TOKENIZER)
    raise FileNotFoundError(f"it needs {TOKENIZER} and one of {', '.join(WEIGHTS)}")


if __name__ == "__main__":
    try:
        fetch(sys.argv[1])
    except Exception as error:
        print(str(error).strip().partition("\n")[0][:200])
        sys.exit(1)
