"""Prints where a model's files are, fetching them first if need be.

It runs as a program of its own, so that the hub's client stays out of the server's memory and can be stopped.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"


def fetch(name: str) -> tuple[str, str]:
    """The paths of the weights and the tokenizer. Once they are in the cache, the hub is not asked again."""
    if (folder := Path(name).expanduser()).is_dir():
        for weights in WEIGHTS:
            if (folder / weights).is_file():
                return str(folder / weights), str(folder / TOKENIZER)
    else:
        for cached in (True, False):
            for weights in WEIGHTS:
                with suppress(LocalEntryNotFoundError if cached else RemoteEntryNotFoundError):
                    return (
                        hf_hub_download(name, weights, local_files_only=cached),
                        hf_hub_download(name, TOKENIZER, local_files_only=cached),
                    )
    raise FileNotFoundError(f"it has none of {', '.join(WEIGHTS)}")


if __name__ == "__main__":
    try:
        print(json.dumps({"files": fetch(sys.argv[1])}))
    except Exception as error:
        print(json.dumps({"fault": str(error).strip().partition("\n")[0][:200]}))
