"""Sources of row blocks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Arrays, Indices
from glmkit.engine.blas import serial_blas
from glmkit.engine.blocks import Block, Layout
from glmkit.engine.jobs import Job, Pass, Sums, merge, sum_over
from glmkit.engine.matrix import Matrix
from glmkit.threads import spread, thread_count

T = TypeVar("T")

_BLOCK_CELLS = 2**19
_BLOCK_ROWS = (2_560, 32_768)
# Blocks are added up in this many fixed runs, so that no sum depends on the number of threads.
_RUNS = 16
_FEWEST_THREADED_ROWS, _FEWEST_THREADED_CELLS = 16_000, 700_000


class Rows(ABC):
    """All the rows of a problem, wherever they are."""

    layout: Layout
    count: int
    # Whether every pass reads files again, which costs far more than its arithmetic.
    rereads = False

    @abstractmethod
    def sum(self, passes: Sequence[Pass]) -> Sums:
        """Apply each pass to every block, and merge the results."""

    def sample(self, size: int) -> Rows | None:
        """About `size` rows that stand for all, if they are much cheaper to read than all."""
        return None

    def run(self, job: Job[T]) -> T:
        results: Any = None
        with serial_blas(), np.errstate(all="ignore"):
            while True:
                try:
                    passes = job.send(results)
                except StopIteration as finished:
                    return finished.value
                results = self.sum(passes)


class LocalRows(Rows):
    """Rows in memory. Unless they are `packed` for many passes, they are never copied whole."""

    def __init__(self, arrays: Arrays, *, packed: bool, layout: Layout | None = None) -> None:
        self.count = len(arrays)
        self.layout = layout or Layout.of(arrays.parts, self.count)
        self.arrays = arrays
        cells = self.count * len(self.layout.dense_columns)
        is_large = self.count >= _FEWEST_THREADED_ROWS or cells >= _FEWEST_THREADED_CELLS
        self._threads = thread_count() if is_large else 1
        self.blocks = cut(arrays, self.layout, packed=packed, threads=self._threads)
        self._runs = [self.blocks[run] for run in _slices(len(self.blocks), _RUNS)]

    def sum(self, passes: Sequence[Pass]) -> Sums:
        if len(self.blocks) == 1:
            return [function(self.blocks[0]) for function in passes]
        return merge(spread(partial(sum_over, passes=passes), self._runs, self._threads))

    def sample(self, size: int) -> Rows | None:
        if self.count < 8 * size:
            return None
        # Short stretches from all over the table: quick to copy, and fair to sorted data.
        stretch = 16
        starts = np.linspace(0, self.count - stretch, size // stretch).astype(np.intp)
        chosen = (starts[:, None] + np.arange(stretch)).ravel()
        return self.standing_for_all(chosen)

    def standing_for_all(self, chosen: Indices) -> LocalRows:
        some = self.arrays.standing_for_all(chosen)
        return LocalRows(some, packed=True, layout=self.layout)


def for_each_row(arrays: Arrays, function: Callable[[Matrix, Block], NDArray[Any]]) -> NDArray[Any]:
    """Apply a function to each block with all its columns. Its results' last axis is the rows."""
    layout = Layout.of(arrays.parts, len(arrays))
    columns = layout.choose(np.arange(layout.width))
    blocks = cut(arrays, layout, packed=False)

    def apply(block: Block) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            return function(columns.of(block), block)

    if len(blocks) == 1:
        return apply(blocks[0])
    with serial_blas():
        return np.concatenate(spread(apply, blocks, thread_count()), axis=-1)


def cut(arrays: Arrays, layout: Layout, *, packed: bool, threads: int = 1) -> list[Block]:
    """Cut rows into blocks that suit the processor's cache."""
    fewest, most = _BLOCK_ROWS
    size = min(max(_BLOCK_CELLS // max(len(layout.dense_columns), 1), fewest), most)
    count = -(-len(arrays) // size)
    pieces = _slices(len(arrays), count + count % 2 * (count > 1))  # Two threads end together.
    if len(pieces) <= 1:
        return [Block(arrays, layout, packed=packed)]
    return spread(lambda rows: Block(arrays[rows], layout, packed=packed), pieces, threads)


def _slices(length: int, count: int) -> list[slice]:
    count = min(count, length)
    edges = [length * piece // max(count, 1) for piece in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]
