"""Many independent tasks, in other processes if the work repays starting them."""

from __future__ import annotations

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from glmkit.engine.blas import serial_blas

T = TypeVar("T")
R = TypeVar("R")

# A new process spends a second or so on imports.
_SECONDS_WORTH_SHARING = 3.0
_SECONDS_A_BATCH = 0.25


def each(function: Callable[[T], R], tasks: Sequence[T], n_jobs: int) -> Iterator[R]:
    """The results in order. The first tasks run here, and show how long the rest would take."""
    started = time.perf_counter()
    with serial_blas():
        for done, task in enumerate(tasks, start=1):
            yield function(task)
            spent, left = time.perf_counter() - started, len(tasks) - done
            judged = n_jobs != 1 and left > 1 and spent > _SECONDS_WORTH_SHARING / 20
            if judged and spent / done * left > _SECONDS_WORTH_SHARING:
                break
        else:
            return
    from joblib import Parallel, delayed

    size = 1 + int(_SECONDS_A_BATCH * done / spent)
    batches = (tasks[first : first + size] for first in range(done, len(tasks), size))
    # The function holds the rows. As one array it is shared once, not piped with every batch.
    packed = np.frombuffer(pickle.dumps(function), dtype=np.uint8)
    parallel = Parallel(n_jobs, return_as="generator", batch_size=1, max_nbytes="32K")
    yield from chain.from_iterable(parallel(delayed(_batch)(packed, some) for some in batches))


def _batch(packed: Any, tasks: Sequence[Any]) -> list[Any]:
    function = pickle.loads(packed)
    with serial_blas():
        return [function(task) for task in tasks]
