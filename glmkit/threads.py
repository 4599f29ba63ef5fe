"""Sharing work among this process's threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")

# Beyond this, threads only queue for the interpreter lock.
_MOST_THREADS = 8

# Until it has seen so large a block freed, glibc gives the work's temporaries back to the
# system and faults them in again, block after block: see M_MMAP_THRESHOLD in mallopt(3).
np.empty(31 << 20, np.uint8)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="glmkit")


def thread_count() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(
        1, min(cores or 1, _MOST_THREADS, int(asked) if asked.isdecimal() else _MOST_THREADS)
    )


def spread(function: Callable[[T], R], items: Sequence[T], threads: int | None = None) -> list[R]:
    """Map in order. Threads take items as they come free, so a busy core holds nobody up."""
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def work() -> None:
        for number in waiting:
            results[number] = function(items[number])

    pool = _pool(os.getpid())
    helpers = [pool.submit(work) for _ in range(min(threads or thread_count(), len(items)) - 1)]
    try:
        work()
    finally:
        # After an error or Ctrl-C, leave the other threads nothing more to start.
        for _ in waiting:
            pass
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results
