"""Encoded rows, as the engine receives them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
RowChoice: TypeAlias = slice | NDArray[Any]


@dataclass(frozen=True)
class Indicators:
    """`width` neighbouring columns of which a row uses at most one, as a factor's are.

    Code 0 uses none of them and code j the j-th. The entry is 1, or the row's `values` where a
    factor interacts with a number. Codes may have any integer type.
    """

    codes: NDArray[np.integer[Any]]
    width: int
    values: Floats | None = None

    def __getitem__(self, rows: RowChoice) -> Indicators:
        return Indicators(self.codes[rows], self.width, _take(self.values, rows))


# A plain part is one column, of any real or boolean type. It may be a view of the user's data, or
# a broadcast constant, and is never written to.
Part: TypeAlias = NDArray[Any] | Indicators


@dataclass(frozen=True)
class Arrays:
    """Complete, finite rows: the design's columns from left to right, and what goes with them.

    `y` is a proportion for binomial families, and a class number from 0 for several classes.
    `weights` are positive prior weights, already multiplied by `trials`. `offset` includes the
    logarithm of an exposure. `repeats` is how many observations each row stands for, and is a
    factor of `weights` too. Rows with the same number in `units` are held out together.
    """

    parts: tuple[Part, ...]
    y: Floats
    weights: Floats | None = None
    offset: Floats | None = None
    trials: Floats | None = None
    repeats: Floats | None = None
    units: Indices | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: RowChoice) -> Arrays:
        return Arrays(
            tuple(part[rows] for part in self.parts),
            self.y[rows],
            _take(self.weights, rows),
            _take(self.offset, rows),
            _take(self.trials, rows),
            _take(self.repeats, rows),
            None if self.units is None else self.units[rows],
        )

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def repeated(self, counts: NDArray[Any]) -> Arrays:
        """As if each row were written out so many times."""
        repeats = counts * (1.0 if self.repeats is None else self.repeats)
        return replace(self, weights=self.row_weights * counts, repeats=repeats)

    def standing_for_all(self, chosen: Indices) -> Arrays:
        """Some of the rows, repeated so that their sums estimate those of all."""
        return self[chosen].repeated(np.full(len(chosen), len(self) / len(chosen)))


def width_of(part: Part) -> int:
    return part.width if isinstance(part, Indicators) else 1


def weighted_sum(values: Floats, weights: Floats | None) -> float:
    return float(values.sum() if weights is None else values @ weights)


def _take(values: Floats | None, rows: RowChoice) -> Floats | None:
    return None if values is None else values[rows]
