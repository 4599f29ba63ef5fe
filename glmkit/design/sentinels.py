"""Numbers such as -999, which stand for a gap and would be fitted as measurements."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.data.dataset import merge
from glmkit.labels import spelling
from glmkit.notes import Note
from glmkit.wording import counted, some

_RUNS = [
    *(float(digit * length) for digit in "789" for length in range(2, 11)),
    *(float("9" * length + end) for length in range(1, 8) for end in ("7", "8", ".9", ".99")),
]
_USUAL = frozenset(
    [*_RUNS, *(-run for run in _RUNS), -1, -7, -8, -9, -200, -500, -1000, -10_000, -999.25, -32768]
) - {77, 88, 9.9, 9.99}
# Below numbers that are never negative, a smaller gap may be the next step of a scale.
_LEAST_GAP = 5
# A value in one row could be a long tail's, so it must lie this many ranges beyond the others.
_RANGES_IF_ALONE = 3


@dataclass(frozen=True, slots=True)
class Extremes:
    """The rows of each usual sentinel at either end of some values, and the range of the rest."""

    suspects: dict[float, int]
    low: float
    high: float

    @classmethod
    def of(cls, values: NDArray[Any]) -> Extremes:
        suspects: dict[float, int] = {}
        while len(values):
            low, high = values.min(), values.max()
            # Rounding finds -99.9 in single precision too.
            ends = [end for end in (low, high) if round(float(end), 3) in _USUAL]
            if not ends:
                return cls(suspects, float(low), float(high))
            rest = values[values != ends[0]]
            suspects[round(float(ends[0]), 3)], values = len(values) - len(rest), rest
        return cls(suspects, math.inf, -math.inf)

    def merge(self, other: Extremes) -> Extremes:
        suspects = merge(self.suspects, other.suspects)
        return Extremes(suspects, min(self.low, other.low), max(self.high, other.high))

    def sentinels(self) -> list[float]:
        """The suspects that lie far from the rest. Each that does not joins the rest."""
        low, high, found = self.low, self.high, []
        if low >= high or not self.suspects:
            return []
        for value in sorted(self.suspects, key=lambda x: (max(self.low - x, x - self.high), x)):
            rows, gap = self.suspects[value], max(low - value, value - high)
            far = gap > (high - low) * (1 if rows > 1 else _RANGES_IF_ALONE)
            # -200, 0 and 200 are a scale, and -200 among lengths or counts is not.
            wrong_sign = value < 0 <= low and high != -value
            if gap >= _LEAST_GAP and (far or wrong_sign):
                found.append(value)
            else:
                low, high = min(low, value), max(high, value)
        return found


def count_sentinels(values: NDArray[Any], sentinels: list[float]) -> dict[float, int]:
    rounded = values.astype(np.float64).round(3)
    return {value: int(np.count_nonzero(rounded == value)) for value in sentinels}


def sentinel_notes(counts: dict[str, dict[float, int]]) -> list[Note]:
    """A note for each value, naming the columns that hold it."""
    holders: dict[float, list[str]] = {}
    for name, rows in counts.items():
        for value in filter(rows.get, rows):
            holders.setdefault(value, []).append(f"{name!r} ({counted(rows[value], 'row')})")
    return [
        Note.of("sentinel", value=spelling(value), columns=some(columns, 20))
        for value, columns in sorted(holders.items())
    ]
