"""Lists the files in a folder or a zip, and opens them for reading only."""

import io
import json
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from memory.faults import Fault
from memory.imports.items import NOT_UTF8, LeftOut, Source, Unreadable, printable

LARGEST_NOTE = 20_000_000
DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError)  # the last: a zip with a password
IGNORED = re.compile(r"\..*|__MACOSX|node_modules|__pycache__")


@dataclass(slots=True)
class Entry:
    name: str  # from the source's root, with forward slashes
    origin: str  # the whole path
    size: int
    modified: float
    version: int  # differs if the content does
    open: Callable[[], IO[bytes]]

    @property
    def basename(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.basename.rpartition(".")[0] or self.basename

    @property
    def suffix(self) -> str:
        return self.basename[len(self.stem) :].lower()

    @property
    def stamp(self) -> str:
        return f"{self.size}:{self.version}"

    def text(self) -> str:
        if self.size > LARGEST_NOTE:
            raise Unreadable(f"it is larger than {LARGEST_NOTE // 10**6} MB; split it")
        with self.open() as file:
            content = file.read(LARGEST_NOTE)
        try:
            return content.decode(encoding_of(content))
        except UnicodeDecodeError:
            raise Unreadable(NOT_UTF8) from None


def encoding_of(start: bytes) -> str:
    return json.detect_encoding(start[:4])


def decoded(file: IO[bytes]) -> io.TextIOWrapper:
    """Bytes that are not text become surrogates, so that they spoil only the record that holds them."""
    encoding = encoding_of(file.read(4))
    file.seek(0)
    return io.TextIOWrapper(file, encoding, errors="surrogateescape")


def damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"it cannot be read ({error.strerror})"
    return "the zip is damaged or has a password; download it again, or unpack it"


class Listing:
    """Hidden files are left out, and so is the folder `private`. Links are never followed."""

    def __init__(self, source: Source, private: Path, stack: ExitStack) -> None:
        self.entries: list[Entry] = []
        self.left_out: list[LeftOut] = []
        self.single = False  # the owner named this very file
        self.vault = False  # it holds Obsidian's settings folder
        self._private, self._stack = str(private), stack
        path, name = source.path, source.upload or source.path.name
        try:
            if path.is_dir():
                self.vault = (path / ".obsidian").is_dir()
                self._walk(str(path), "")
                return
            if not path.is_file():
                raise Fault(f"There is no file or folder at {source.origin}; check the path, and that it is mounted.")
            entry = _on_disk(name, source.origin, str(path), path.stat())
            entry.open = source.unseal or entry.open
            with entry.open() as file:
                self.single = file.read(2) != b"PK" or not (entry.suffix == ".zip" or zipfile.is_zipfile(file))
                entry.size = file.seek(0, os.SEEK_END)
            self.entries = [entry] if self.single else list(self._unzip(entry, ""))
        except DAMAGE as error:
            raise Fault(f"Cannot import {source.origin}: {damage(error)}.") from None

    def open_zips(self) -> None:
        """A large export comes in parts, which lie in a folder or in an outer zip."""
        for part in [] if self.single else [entry for entry in self.entries if entry.suffix == ".zip"]:
            self.entries.remove(part)
            try:
                self.entries += self._unzip(part, f"{part.name}/")
            except DAMAGE as error:
                self.left_out.append(LeftOut(damage(error), part.name, failed=True))

    def _walk(self, folder: str, prefix: str) -> None:
        with os.scandir(folder) as scan:
            children = sorted(scan, key=lambda child: child.name)
        for child in children:
            name = prefix + child.name
            if IGNORED.fullmatch(child.name) or child.path == self._private:
                continue
            try:
                if child.is_symlink():
                    self.left_out.append(LeftOut("a symbolic link; import its target by itself", _tidy(name)))
                elif child.is_dir():
                    self._walk(child.path, f"{name}/")
                elif child.is_file():
                    self.entries.append(_on_disk(name, child.path, child.path, child.stat()))
            except OSError as error:
                self.left_out.append(LeftOut(damage(error), _tidy(name), failed=True))

    def _unzip(self, entry: Entry, prefix: str) -> Iterator[Entry]:
        archive = self._stack.enter_context(zipfile.ZipFile(self._stack.enter_context(entry.open())))
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            name = _tidy(member.filename.replace("\\", "/")).removeprefix("./")
            self.vault |= ".obsidian" in name.split("/")[:2]
            if not name.endswith("/") and not any(IGNORED.fullmatch(part) for part in name.split("/")):
                try:
                    modified = datetime(*member.date_time).timestamp()  # noqa: DTZ001  (a zip has no time zones)
                except ValueError:
                    modified = entry.modified
                opener = partial(archive.open, member)
                yield Entry(prefix + name, f"{entry.origin}/{name}", member.file_size, modified, member.CRC, opener)


def _on_disk(name: str, origin: str, path: str, status: os.stat_result) -> Entry:
    return Entry(_tidy(name), _tidy(origin), status.st_size, status.st_mtime, status.st_mtime_ns, partial(_read, path))


def _read(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", printable(name))
