"""Finds a model that is already on this machine, without the hub's client, which is slow to import."""

from collections.abc import Mapping
from pathlib import Path

WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"


def on_disk(name: str, environment: Mapping[str, str]) -> tuple[str, str] | None:
    """The paths of the weights and the tokenizer, in the folder of that name or in the hub's cache."""
    caches = environment.get("XDG_CACHE_HOME", "~/.cache")
    hub = environment.get("HF_HUB_CACHE", environment.get("HF_HOME", f"{caches}/huggingface") + "/hub")
    snapshots = Path(hub, f"models--{name.replace('/', '--')}", "snapshots").expanduser()
    for folder in (Path(name).expanduser(), *sorted(snapshots.glob("*"), key=lambda path: path.stat().st_mtime)):
        for weights in WEIGHTS:
            if (folder / weights).is_file() and (folder / TOKENIZER).is_file():
                return str(folder / weights), str(folder / TOKENIZER)
    return None
