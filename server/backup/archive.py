"""The archive: a gzipped tar, written and read as a stream, and sealed if there is a key. ISA-L outruns zlib."""

import io
import os
import tarfile
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from gzip import BadGzipFile
from pathlib import Path
from typing import IO

from isal import isal_zlib
from isal.igzip import IGzipFile
from nacl.exceptions import CryptoError

from memory.drafts import drafting
from memory.faults import Fault
from server.backup import sealing

INNER_NAME, INNER_NAME_AT = "famulus.tar", 10  # in the gzip header, where it marks the file as ours
Member = tuple[tarfile.TarInfo, IO[bytes]]


class Writer:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar

    def add(self, name: str, content: bytes) -> None:
        self._add(name, io.BytesIO(content), len(content), 0o600, time.time())

    def add_file(self, name: str, file: IO[bytes]) -> None:
        status = os.fstat(file.fileno())
        self._add(name, file, status.st_size, status.st_mode & 0o700, status.st_mtime)

    def _add(self, name: str, content: IO[bytes], size: int, mode: int, changed: float) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = size, mode, int(changed)
        self._tar.addfile(member, content)


def is_plain(path: Path) -> bool:
    return _head(path).startswith(INNER_NAME.encode() + b"\0", INNER_NAME_AT)


def is_archive(path: Path) -> bool:
    return is_plain(path) or _head(path).startswith(sealing.MAGIC)


@contextmanager
def writing(path: Path, key: str) -> Iterator[Writer]:
    with (
        drafting(path) as draft,
        draft.open("wb") as file,
        sealing.sealed(file, key) if key else nullcontext(file) as target,
        IGzipFile(INNER_NAME, "wb", 1, target) as packed,  # type: ignore[no-untyped-call]
        tarfile.open(fileobj=packed, mode="w|", bufsize=sealing.CHUNK) as tar,
    ):
        yield Writer(tar)


def members(path: Path, key: str) -> Generator[Member, None, None]:
    """Reads to the very end, where the checksum is."""
    if not is_archive(path):
        raise Fault(f"{path} is not a Famulus archive; give a file that `famulus backup` wrote.")
    try:
        with (
            path.open("rb") as file,
            IGzipFile(fileobj=file if is_plain(path) else sealing.opened(file, key)) as packed,  # type: ignore[no-untyped-call]
            tarfile.open(fileobj=packed, mode="r|", bufsize=sealing.CHUNK) as tar,
        ):
            for member in tar:
                if not member.isfile() or not (content := tar.extractfile(member)):
                    raise damaged(path)
                yield member, content
            while packed.read(sealing.CHUNK):
                pass
    except (EOFError, BadGzipFile, isal_zlib.error, tarfile.TarError, CryptoError):  # type: ignore[misc]
        raise damaged(path) from None


def damaged(path: Path) -> Fault:
    return Fault(f"The archive {path} is damaged or cut short; copy it again, or use another.")


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(32)
