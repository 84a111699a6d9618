"""Fits the collector and the allocator to a process that runs for months."""

import ctypes
import gc
import os

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    """Call it before any thread starts."""
    gc.set_threshold(20_000)  # at Python's default, a long history is scanned many times while it is being read
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would keep a spinning thread for each core
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # glibc, which otherwise keeps each thread's peak
        mallopt(M_ARENA_MAX, 1)
        mallopt(M_MMAP_THRESHOLD, 2**19)
        mallopt(M_TRIM_THRESHOLD, 2**21)
