"""The partitions of a Dask frame as a source of blocks. Only sums leave a partition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.utils import parse_bytes

from glmkit.engine.arrays import Arrays
from glmkit.engine.blas import serial_blas
from glmkit.engine.blocks import Block, Layout
from glmkit.engine.jobs import Pass, Sums, merge, sum_over
from glmkit.engine.rows import Rows, cut
from glmkit.errors import GlmkitError
from glmkit.partitions import require_same_rows
from glmkit.partitions.graph import Pieces

_LOCAL_BUDGET = 512 * 2**20
# Workers start to spill at 60% of their memory, and need room for the partitions being read.
_SHARE_OF_WORKERS = 0.4
# Blocks in this process are dealt into at most so many tasks, however they were partitioned.
_MOST_RUNS = 8
_FEWEST_RUN_ROWS = 50_000

Encoded = tuple[Arrays, int]  # with the checksum of the rows
Encode = Callable[[pd.DataFrame], Encoded]


@dataclass(frozen=True)
class _Piece:
    """Some blocks, with the checksum of the rows that they came from."""

    blocks: list[Block]
    checksum: int
    size: int = 0

    def __sizeof__(self) -> int:
        """Tells a cluster to send tasks to the blocks, and not blocks to the tasks."""
        return self.size


@dataclass(eq=False)
class HeldRows(Rows):
    """Packed blocks that stay where they were made, until this object is dropped."""

    layout: Layout
    count: int
    pieces: Pieces
    checksum: int | None

    def __post_init__(self) -> None:
        if self.pieces.in_this_process:
            self.pieces = self.pieces.holding(_dealt(self.pieces.values(), self.count))

    def sum(self, passes: Sequence[Pass]) -> Sums:
        return _checked_total(self.pieces.map(partial(_sum_piece, passes)), self.checksum)


class PartitionedRows(Rows):
    """Rows that are read once and held if they fit the budget, and else read in every pass."""

    def __init__(
        self, frame: Any, encode: Encode, count: int, checksum: int | None, *, many_passes: bool
    ) -> None:
        self.count = count
        self.layout = Layout.of(encode(frame._meta)[0].parts, count)
        self._checksum = checksum
        self._encode = encode
        self._source = Pieces.of(frame)
        self._room = _budget(self._source) // _row_bytes(self.layout)
        self.rereads = count > self._room
        # Partitions that stay in memory anyway need no copy for a few passes.
        self._copies = many_passes or not self._source.cells_in_memory
        self._held: HeldRows | None = None

    def sum(self, passes: Sequence[Pass]) -> Sums:
        if self._awaits_holding:
            self._hold(self._encoded())
        if self._held is not None:
            return self._held.sum(passes)
        read = partial(_sum_frame, self._encode, self.layout, passes)
        return _checked_total(self._source.map(read), self._checksum)

    def sample(self, size: int) -> Rows | None:
        if self.count < 8 * size or size > self._room:
            return None
        encoded = self._encoded()
        thinned = encoded.map(partial(_thinned, self.layout, size / self.count))
        (pieces,) = self._hold(encoded, thinned) if self._awaits_holding else thinned.persisted()
        return HeldRows(self.layout, size, pieces, self._checksum)

    @property
    def _awaits_holding(self) -> bool:
        return self._held is None and not self.rereads

    def _encoded(self) -> Pieces:
        return self._source.map(self._encode)

    def _hold(self, encoded: Pieces, *others: Pieces) -> list[Pieces]:
        """Hold all the rows, and any other pieces that the same reading gives."""
        blocks = partial(_packed if self._copies else _unpacked, self.layout)
        packed, *rest = encoded.map(blocks).persisted(*others)
        self._held = HeldRows(self.layout, self.count, packed, self._checksum)
        return rest


def _budget(source: Pieces) -> int:
    """The bytes that held blocks may take in all."""
    if source.client is None and not source.in_this_process:
        return 0  # A pool of processes keeps nothing between passes.
    if (asked := dask.config.get("glmkit.memory", None)) is not None:
        try:
            return parse_bytes(asked)
        except (ValueError, AttributeError):
            raise GlmkitError(
                f"Dask's setting glmkit.memory is {asked!r}. Give a size such as '8GB'."
            ) from None
    if source.client is not None:
        workers = source.client.scheduler_info(n_workers=-1)["workers"].values()
        limits = [worker["memory_limit"] for worker in workers]
        return sum(int(_SHARE_OF_WORKERS * limit) or _LOCAL_BUDGET for limit in limits)
    # A frame that is in memory already may have the packed copy that a pandas frame gets.
    return max(_LOCAL_BUDGET, 3 * 8 * source.cells_in_memory)


def _row_bytes(layout: Layout) -> int:
    """At most: a factor may carry values, and a row its response, weights and their like."""
    return 8 * (len(layout.dense_columns) + 2 * len(layout.coded) + 6)


def _checked_total(results: Pieces, checksum: int | None) -> Sums:
    sums, found = results.merged(_add)
    require_same_rows(found, checksum)
    return sums


def _add(first: tuple[Sums, int], second: tuple[Sums, int]) -> tuple[Sums, int]:
    with serial_blas(), np.errstate(all="ignore"):
        return merge([first[0], second[0]]), first[1] + second[1]


def _sum_piece(passes: Sequence[Pass], piece: _Piece) -> tuple[Sums, int]:
    with serial_blas():
        return sum_over(piece.blocks, passes), piece.checksum


def _sum_frame(
    encode: Encode, layout: Layout, passes: Sequence[Pass], frame: pd.DataFrame
) -> tuple[Sums, int]:
    return _sum_piece(passes, _unpacked(layout, encode(frame)))


def _unpacked(layout: Layout, encoded: Encoded) -> _Piece:
    arrays, checksum = encoded
    return _Piece(cut(arrays, layout, packed=False) if len(arrays) else [], checksum)


def _packed(layout: Layout, encoded: Encoded) -> _Piece:
    """Blocks that share no memory with their partition, so that it can be freed."""
    arrays, checksum = encoded
    if not len(arrays):
        return _Piece([], checksum)
    beside = (arrays.weights, arrays.offset, arrays.trials, arrays.repeats)
    copies: list[Any] = [None if values is None else values.copy() for values in beside]
    blocks = cut(Arrays(arrays.parts, arrays.y.copy(), *copies), layout, packed=True)
    return _Piece(blocks, checksum, len(arrays) * _row_bytes(layout))


def _thinned(layout: Layout, share: float, encoded: Encoded) -> _Piece:
    arrays, checksum = encoded
    if count := len(arrays):
        chosen = np.random.default_rng(0).choice(count, ceil(share * count), replace=False)
        arrays = arrays.standing_for_all(np.sort(chosen))
    return _packed(layout, (arrays, checksum))


def _dealt(pieces: Sequence[_Piece], count: int) -> list[_Piece]:
    """The same blocks, in a few runs of about equal length."""
    runs: list[list[Block]] = [[] for _ in range(min(_MOST_RUNS, 1 + count // _FEWEST_RUN_ROWS))]
    for number, block in enumerate(block for piece in pieces for block in piece.blocks):
        runs[number % len(runs)].append(block)
    checksum = sum(piece.checksum for piece in pieces)
    return [_Piece(run, 0 if number else checksum) for number, run in enumerate(runs)]
