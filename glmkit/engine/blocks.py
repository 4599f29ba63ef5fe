"""Blocks of rows, and choices of their columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtrsm

from glmkit.engine.arrays import Arrays, Floats, Indicators, Indices, Part, width_of
from glmkit.engine.matrix import Levels, Matrix


def _worth_coding(widths: list[int], row_count: int) -> set[int]:
    """The parts whose products are quicker by counting than by dense arithmetic."""
    factors = sorted((n for n, width in enumerate(widths) if width > 1), key=lambda n: -widths[n])
    if not factors:
        return set()
    coded = np.arange(len(factors) + 1)
    dense = sum(widths) - np.cumsum([0, *(widths[number] for number in factors)])
    # Measured nanoseconds a row, for a count and for reading a dense column, in or out of cache.
    count, read = 1.7 + 4_000 / max(row_count, 1), 0.5 if row_count * dense[0] < 4e6 else 1.5
    costs = dense * (read + 0.015 * dense) + count * coded * (dense + 0.75 * coded + 2)
    return set(factors[: costs.argmin()])


@dataclass(frozen=True)
class Layout:
    """Which design columns every block holds as dense numbers, and which as factor codes."""

    width: int
    parts: Indices  # the part that each column comes from
    dense_columns: Indices
    dense_sources: tuple[tuple[int, int], ...]  # (part, code), with code 0 for a plain part
    coded: tuple[tuple[int, range], ...]  # (part, its design columns)

    @classmethod
    def of(cls, parts: Sequence[Part], row_count: int) -> Layout:
        sources: list[tuple[int, int]] = []
        dense: list[int] = []
        coded = []
        start, widths = 0, [width_of(part) for part in parts]
        counted = _worth_coding(widths, row_count)
        for number, (part, width) in enumerate(zip(parts, widths, strict=True)):
            if number in counted:
                coded.append((number, range(start, start + width)))
            else:
                codes = range(1, width + 1) if isinstance(part, Indicators) else (0,)
                sources += [(number, code) for code in codes]
                dense += range(start, start + width)
            start += width
        owners = np.arange(len(widths)).repeat(widths)
        return cls(start, owners, np.array(dense, dtype=np.intp), tuple(sources), tuple(coded))

    def choose(self, columns: Indices) -> Columns:
        """Plan products with these design columns, which must be in ascending order."""
        if not self.coded:
            rows = None if len(columns) == self.width else columns
            return Columns(columns, rows, slice(None), ())
        position = np.full(self.width, -1)
        position[columns] = np.arange(len(columns))
        rows = np.flatnonzero(position[self.dense_columns] >= 0)
        factors = []
        for part, span in self.coded:
            at = position[span.start : span.stop]
            if (used := np.flatnonzero(at >= 0)).size:
                factors.append(Levels(part, used + 1, at[used]))
        every_row = len(rows) == len(self.dense_columns)
        dense_at = position[self.dense_columns[rows]]
        return Columns(columns, None if every_row else rows, dense_at, tuple(factors))


class Block:
    """A few thousand rows. Packing them costs a copy, and repays it over many passes."""

    def __init__(self, arrays: Arrays, layout: Layout, *, packed: bool) -> None:
        self.y = arrays.y
        self.weights = arrays.weights
        self.offset = arrays.offset
        self.trials = arrays.trials
        self.repeats = arrays.repeats
        self._parts = arrays.parts
        self._layout = layout
        self._packed = self._gather(layout.dense_sources) if packed else None
        self._factors = {part: self._widen(part) for part, _ in layout.coded} if packed else {}
        if packed:
            self._parts = ()  # so that a partition's own arrays can be freed

    def __len__(self) -> int:
        return len(self.y)

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def single_weights(self) -> Floats:
        """The weight of each one of the observations that a row stands for."""
        return self.row_weights if self.repeats is None else self.row_weights / self.repeats

    def weighted(self, values: Any) -> Any:
        """Each row's values times its weight."""
        return values if self.weights is None else values * self.weights

    @cached_property
    def log_y(self) -> Floats:
        """The response's logarithm, or 0 where it is 0."""
        return np.log(self.y + (self.y == 0))

    @cached_property
    def against(self) -> Floats:
        """For outcomes of 0 and 1: the sign of a predictor that speaks against them."""
        return 1 - 2 * self.y

    @cached_property
    def is_binary(self) -> bool:
        """For proportions: whether all are 0 or 1."""
        return not self.y @ (1 - self.y)

    @cached_property
    def log_rest(self) -> Floats:
        """For proportions: log(1 - y), or 0 where y is 1."""
        return np.log1p(-self.y * (self.y < 1))

    @cached_property
    def largest_count(self) -> float:
        """The largest product of a response and its weight."""
        return float(self.weighted(self.y).max(initial=0))

    @cached_property
    def tally(self) -> tuple[Floats, Floats]:
        """The response's distinct values in ascending order, and the weight of each."""
        values, which = np.unique(self.y, return_inverse=True)
        return values, np.bincount(which, self.weights).astype(np.float64)

    def dense(self, rows: Indices | None) -> Floats:
        """Dense columns, each laid out as a row, so that a choice of them is a quick copy."""
        if self._packed is not None:
            return self._packed if rows is None else self._packed.take(rows, axis=0)
        sources = self._layout.dense_sources
        return self._gather(sources if rows is None else [sources[row] for row in rows])

    def factor(self, part: int) -> Indicators:
        return self._factors.get(part) or self._widen(part)

    def _widen(self, part: int) -> Indicators:
        factor = self._parts[part]
        assert isinstance(factor, Indicators)
        return replace(factor, codes=factor.codes.astype(np.intp, copy=False))

    def _gather(self, sources: Sequence[tuple[int, int]]) -> Floats:
        columns = [_column(self._parts[part], code) for part, code in sources]
        if not columns:
            return np.empty((0, len(self)))
        return np.concatenate(columns, dtype=np.float64).reshape(len(columns), len(self))


def _column(part: Part, code: int) -> NDArray[Any]:
    if not isinstance(part, Indicators):
        return part
    return part.codes == code if part.values is None else (part.codes == code) * part.values


@dataclass(frozen=True)
class Columns:
    """Some design columns. With a triangular `whitener` R, they stand for X R⁻¹ instead of X."""

    numbers: Indices
    dense_rows: Indices | None
    dense_at: Indices | slice
    factors: tuple[Levels, ...]
    whitener: Floats | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    def of(self, block: Block) -> Matrix:
        factors = [(block.factor(levels.part), levels) for levels in self.factors]
        matrix = Matrix(len(self), block.dense(self.dense_rows), self.dense_at, factors)
        if self.whitener is None:
            return matrix
        # The first column is usually the intercept, so subtracting it first centres the rest.
        columns, rest = matrix.transposed(), self.whitener.copy()
        rest[0, 1:] = 0
        centred = columns - np.outer((self.whitener[0] - rest[0]) / rest[0, 0], columns[0])
        white = dtrsm(1.0, rest, centred.T, side=1, overwrite_b=True).T
        return Matrix(len(self), white, slice(None), [])
