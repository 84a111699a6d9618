"""Encrypts a stream with libsodium's secretstream, under a key that Argon2id derives from a passphrase."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from nacl import bindings as sodium
from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id

from memory.faults import Fault

MAGIC = b"famulus sealed 1\n"
PASSES, MEMORY = 3, 64 << 20
CHUNK = 1 << 16
OVERHEAD = sodium.crypto_secretstream_xchacha20poly1305_ABYTES
HEADER = sodium.crypto_secretstream_xchacha20poly1305_HEADERBYTES
FINAL = sodium.crypto_secretstream_xchacha20poly1305_TAG_FINAL
State = sodium.crypto_secretstream_xchacha20poly1305_state
push, pull = sodium.crypto_secretstream_xchacha20poly1305_push, sodium.crypto_secretstream_xchacha20poly1305_pull


class _Sealer(io.RawIOBase):
    def __init__(self, file: IO[bytes], passphrase: str) -> None:
        self._file, self._state, self._waiting = file, State(), bytearray()
        salt = os.urandom(argon2id.SALTBYTES)
        header = sodium.crypto_secretstream_xchacha20poly1305_init_push(self._state, _key(passphrase, salt))
        file.write(MAGIC + salt + header + push(self._state, b""))  # the empty message tells a wrong key from damage

    def write(self, data: Any) -> int:
        self._waiting += data
        while len(self._waiting) >= CHUNK:
            self._file.write(push(self._state, bytes(self._waiting[:CHUNK])))
            del self._waiting[:CHUNK]
        return len(data)

    def finish(self) -> None:
        self._file.write(push(self._state, bytes(self._waiting), tag=FINAL))


class _Opener(io.RawIOBase):
    def __init__(self, file: IO[bytes], passphrase: str) -> None:
        self._file, self._state, self._chunk, self._ended = file, State(), io.BytesIO(), False
        _, salt, header, proof = map(file.read, (len(MAGIC), argon2id.SALTBYTES, HEADER, OVERHEAD))
        if len(proof) < OVERHEAD:
            raise EOFError
        sodium.crypto_secretstream_xchacha20poly1305_init_pull(self._state, header, _key(passphrase, salt))
        try:
            pull(self._state, proof)
        except CryptoError:
            raise Fault(
                "The archive is encrypted; set DB_ENCRYPTION_KEY or BACKUP_ENCRYPTION_KEY to the key that it was given."
            ) from None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._chunk.readinto(buffer)) and not self._ended:
            data, tag = pull(self._state, self._file.read(CHUNK + OVERHEAD))
            self._chunk, self._ended = io.BytesIO(data), tag == FINAL
        return count


@contextmanager
def sealed(file: IO[bytes], passphrase: str) -> Iterator[Any]:
    sealer = _Sealer(file, passphrase)
    yield sealer
    sealer.finish()


def opened(file: IO[bytes], passphrase: str) -> IO[bytes]:
    """Reading raises CryptoError where the stream was changed or cut short."""
    return io.BufferedReader(_Opener(file, passphrase))


def _key(passphrase: str, salt: bytes) -> bytes:
    return argon2id.kdf(32, os.fsencode(passphrase), salt, opslimit=PASSES, memlimit=MEMORY)
