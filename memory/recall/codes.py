"""The signs of every vector, in memory: a million of 384 dimensions take 60 MB, and are scanned in milliseconds."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from memory.events import OWNER
from memory.recall.query import Scope
from memory.tables.search import PLACE_BITS, passages

# A larger scratch array would be mapped afresh by the allocator each time, which takes longer than the sums on it.
BLOCK = 32768
PAGE = 2000
RESCORED = 16  # for each passage that is wanted
Entry = tuple[int, str, bool, bytes]  # a passage's id, audience, whether it is untrusted, and its vector
_STORED = (
    select(*passages.c["id", "audience", "untrusted", "vector", "serial"])
    .where(passages.c.serial > bindparam("after"), passages.c.vector.is_not(None))
    .order_by(passages.c.serial)
    .limit(PAGE)
)


def quantise(vectors: Sequence[Sequence[float]]) -> list[bytes]:
    matrix = np.nan_to_num(np.array(vectors, np.float32))
    matrix *= 127 / (np.abs(matrix).max(axis=1, keepdims=True) + 1e-9)
    return [row.tobytes() for row in matrix.round().astype(np.int8)]


def cosines(asked: bytes, vectors: Sequence[bytes | None]) -> list[float | None]:
    """None for a passage that has no vector of this model yet."""
    held = [vector for vector in vectors if vector and len(vector) == len(asked)]
    matrix = np.frombuffer(b"".join([asked, *held]), np.int8).reshape(-1, len(asked)).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix)) + 1e-9
    found = dict(zip(held, (np.einsum("ij,j", matrix, matrix[0]) / lengths / lengths[0]).tolist()[1:], strict=True))
    return [found.get(vector or b"") for vector in vectors]


def _signs(vectors: Sequence[bytes]) -> NDArray[np.uint64]:
    matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)
    bits = np.zeros((len(vectors), -(-matrix.shape[1] // 64) * 64), bool)
    bits[:, : matrix.shape[1]] = matrix > 0
    return np.packbits(bits, axis=1).view(np.uint64)


def _closest(distances: NDArray[Any], wanted: int, farthest: int) -> NDArray[np.intp]:
    """Their places. Distances are small whole numbers, so bisecting for the cut is quicker than partitioning."""
    within = partial(np.less_equal, distances, out=np.empty(len(distances), bool))
    cut = bisect_left(range(farthest), wanted, key=lambda limit: int(np.count_nonzero(within(limit))))
    near = np.flatnonzero(within(cut))
    return near[np.argsort(distances[near], kind="stable")[:wanted]]


class Block:
    """It never moves and `size` grows last, so other threads may search it while it fills."""

    def __init__(self, words: int) -> None:
        self.signs = np.zeros((words, BLOCK), np.uint64)
        self.ids = np.zeros(BLOCK, np.int64)
        self.scopes = np.zeros(BLOCK, np.int32)  # twice the audience's number, plus 1 if untrusted; 0 once dropped
        self.size = 0


class Index:
    cosines = staticmethod(cosines)

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._audiences: dict[str, int] = {}
        self._serial = 0  # how far this copy has got

    def count(self) -> int:
        return sum(int(np.count_nonzero(block.scopes)) for block in self._blocks)

    def follow(self, connection: Connection, gone: Collection[int]) -> bool:
        """Returns whether there is more. Drops come first, because a rewritten event's passages keep their ids."""
        self._drop(gone)
        rows: Sequence[Any] = connection.execute(_STORED, {"after": self._serial}).all()
        if rows:
            self._add(rows)
            self._serial = rows[-1].serial
        return len(rows) == PAGE

    def _add(self, entries: Sequence[Entry]) -> None:
        numbers = self._audiences
        while entries:
            if not self._blocks or self._blocks[-1].size == BLOCK:
                self._blocks.append(Block(_signs([entries[0][3]]).shape[1]))
            block = self._blocks[-1]
            now, entries = entries[: BLOCK - block.size], entries[BLOCK - block.size :]
            room = slice(block.size, block.size + len(now))
            block.signs[:, room] = _signs([entry[3] for entry in now]).T
            block.ids[room] = [entry[0] for entry in now]
            block.scopes[room] = [2 * numbers.setdefault(entry[1], len(numbers) + 1) + entry[2] for entry in now]
            block.size = room.stop

    def _drop(self, ids: Collection[int]) -> None:
        for block in self._blocks if ids else ():
            gone = np.flatnonzero(np.isin(block.ids[: block.size], list(ids)))
            block.scopes[gone] = block.ids[gone] = block.signs[:, gone] = 0

    def nearest(self, connection: Connection, vector: bytes, scope: Scope, limit: int) -> list[int]:
        """Counts differing signs, then scores the closest again with the query's full precision."""
        asked = _signs([vector])[0]
        blocks = [(block, block.size) for block in self._blocks if len(block.signs) == len(asked)]
        if not blocks:
            return []
        distances = np.concatenate([self._distances(block, size, asked, scope) for block, size in blocks])
        wanted = limit * RESCORED * (1 + len(blocks) // 8) + len(scope.known)
        close = _closest(distances, wanted, len(vector))
        picks = [(block, close[close // BLOCK == number] % BLOCK) for number, (block, _) in enumerate(blocks)]
        ids = np.concatenate([block.ids[places] for block, places in picks])
        signs = np.concatenate([block.signs[:, places].T for block, places in picks])
        bits = np.unpackbits(np.ascontiguousarray(signs).view(np.uint8), axis=1, count=len(vector))
        scores = np.einsum("ij,j->i", bits, np.frombuffer(vector, np.int8).astype(np.float32))
        best = ids[np.argsort(-scores)[: limit + len(scope.known)]].tolist()
        return [passage for passage in best if passage >> PLACE_BITS not in scope.known][:limit]

    def _distances(self, block: Block, size: int, asked: NDArray[np.uint64], scope: Scope) -> NDArray[Any]:
        distances = np.zeros(size, np.uint16)
        for signs, word in zip(block.signs, asked, strict=True):
            distances += np.bitwise_count(signs[:size] ^ word)
        scopes = block.scopes[:size]
        barred = scopes == 0 if scope.audience == OWNER else scopes >> 1 != self._audiences.get(scope.audience, -1)
        distances[barred if scope.untrusted else barred | (scopes & 1 == 1)] = np.iinfo(np.uint16).max
        return distances
