"""Large files that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PREFIX = ".draft-"


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Gives an empty file with mode 600, which takes the place of `path` once the block has ended well."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=PREFIX) as folder:
        (draft := Path(folder, "draft")).touch(mode=0o600)
        yield draft
        flush(draft)
        draft.replace(path)
    flush(path.parent)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
