from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """By default, few enough for one statement's IN list."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
