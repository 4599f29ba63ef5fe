"""Threads go on blocks of rows, and BLAS gets none.

NumPy and SciPy each bring a pool of BLAS threads. On a busy machine those pools fight, and small
products become many times slower.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# Beyond this, threads only queue for the interpreter lock.
_MOST_THREADS = 8

_lock = threading.Lock()
_users = 0
_limit: Any = None


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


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


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The last user to leave restores the caller's setting."""
    global _users, _limit
    with _lock:
        if not _users:
            _limit = _blas().limit(limits=1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.restore_original_limits()


def spread(function: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """Map in order. Threads take items as they come free, so a busy core holds nobody up."""
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def work() -> None:
        for number in waiting:
            results[number] = function(items[number])

    pool = _pool(os.getpid())
    helpers = [pool.submit(work) for _ in range(min(threads, len(items)) - 1)]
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
