"""An upload on disk: blocks that are encrypted one by one, so that a zip can be read in any order."""

import io
import os
from pathlib import Path
from typing import IO, Any

from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from memory.faults import Fault

BLOCK = 1 << 16
SEAL = SecretBox.NONCE_SIZE + SecretBox.MACBYTES
STORED = BLOCK + SEAL


class SealedFile:
    def __init__(self, path: Path, key: bytes) -> None:
        self.path, self._box = path, SecretBox(key)

    def size(self) -> int:
        return _plain_size(self.path.stat().st_size) if self.path.exists() else 0

    def write(self, offset: int, chunk: bytes) -> None:
        """Whatever lay from `offset` on is replaced, so a chunk can be sent again."""
        whole, rest = divmod(offset, BLOCK)
        try:
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
            self.path.touch(mode=0o600)
            with self.open() as before:
                before.seek(offset - rest)
                plain = before.read(rest) + chunk
            with self.path.open("ab") as file:
                file.truncate(whole * STORED)
                file.writelines(self._box.encrypt(plain[at : at + BLOCK]) for at in range(0, len(plain), BLOCK))
        except OSError as error:
            raise Fault(f"Cannot store the upload: {error.strerror}.") from None

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Unsealing(self.path.open("rb"), self._box), BLOCK)


class _Unsealing(io.RawIOBase):
    def __init__(self, file: IO[bytes], box: SecretBox) -> None:
        self._file, self._box, self._place = file, box, 0
        self._size = _plain_size(file.seek(0, os.SEEK_END))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = max(0, offset + (0, self._place, self._size)[whence])
        return self._place

    def readinto(self, buffer: Any) -> int:
        if self._place >= self._size:
            return 0
        number, skipped = divmod(self._place, BLOCK)
        self._file.seek(number * STORED)
        try:
            plain = self._box.decrypt(self._file.read(STORED))[skipped : skipped + len(buffer)]
        except CryptoError:
            raise Fault("The upload is damaged; send it again from its start.") from None
        buffer[: len(plain)] = plain
        self._place += len(plain)
        return len(plain)

    def close(self) -> None:
        self._file.close()
        super().close()


def _plain_size(stored: int) -> int:
    whole, rest = divmod(stored, STORED)
    return whole * BLOCK + max(0, rest - SEAL)
