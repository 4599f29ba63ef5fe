"""Columns that name or number the rows, and whether one shows them to come in clusters."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit.data.cells import Cells
from glmkit.notes import Note

_NAMED_AS_ID = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)\W*$|^id[\W_])"
    r"|[^\W_A-Z](?:ID|Id)$|^ID[a-z]{2}|^[Ii]d[A-Z]"
)
# These may be ordinary columns too, so their cells decide.
_NAMED_AS_NUMBERING = re.compile(
    r"(?:patient|subject|participant|respondent|mrn)|(?:(?:patient|subject|participant|respondent"
    r"|case|record|customer|account|sample|serial|order|invoice|policy|member|student|employee)"
    r"[\W_]*)(?:no\.?|nr\.?|num|number|#)",
    re.IGNORECASE,
)
_NAMED_AS_INDEX = re.compile(r"unnamed: 0|row[._ ]?names?", re.IGNORECASE)
# A series or an experiment often has one row for each of these, from 0 or 1.
_NAMED_AS_QUANTITY = re.compile(
    r"^[tx]$|(?:^|(?<=[\W_])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:(?:time|trend|period|year|yr|quarter|month|week|day|hour|minute|second|age|dose|dosage"
    r"|conc|concentration|rank|ranking|size|distance|depth)s?)(?![a-z])"
)
_ROWS_SAMPLED = 10_000
_VALUES_KEPT = 2_000
_FEWEST_CLUSTERS = 10  # with fewer, clustered errors are no remedy
_LEAST_SHARE_REPEATED = 0.2


def is_named_as_identifier(name: str) -> bool:
    return bool(_NAMED_AS_ID.search(name.strip()) or _NAMED_AS_NUMBERING.fullmatch(name.strip()))


def is_identifier(name: str, serials: Serials | None) -> bool:
    if _NAMED_AS_ID.search(name.strip()) or _NAMED_AS_INDEX.fullmatch(name.strip()):
        return True
    if serials is None:
        return False
    is_counter = serials.count_the_rows and not _NAMED_AS_QUANTITY.search(name)
    return is_counter or is_named_as_identifier(name)


@dataclass(frozen=True)
class Serials:
    """Sums over whole numbers that seem not to repeat. Some may keep step with the index."""

    count: int
    total: float
    squares: float
    in_step: int

    @classmethod
    def of(cls, values: NDArray[Any], index: pd.Index) -> Serials | None:
        if not float(values[0]).is_integer() or len(set(head := values[:32].tolist())) < len(head):
            return None
        numbers = values.astype(np.float64)
        if numbers.min() < 0 or numbers.max() > 2**53 or (numbers != np.rint(numbers)).any():
            return None
        # Rows that were sampled or filtered keep their index, which gives a counter away.
        comparable = index.dtype.kind in "iu" and index.name is None and len(index) == len(numbers)
        lags = numbers - index.to_numpy() if comparable else None
        in_step = lags is not None and bool(-100 < lags[0] <= 1 and (lags == lags[0]).all())
        return cls(len(numbers), numbers.sum(), np.square(numbers).sum(), in_step * len(numbers))

    @property
    def count_the_rows(self) -> bool:
        """Whether they run from 0 or 1 with no gap, in any order, or follow the index."""
        is_run = any(
            math.isclose(self.total, last * (last + 1) / 2, rel_tol=1e-12)
            and math.isclose(self.squares, last * (last + 1) * (2 * last + 1) / 6, rel_tol=1e-12)
            for last in (self.count - 1, self.count)
        )
        return self.count >= 3 and (is_run or self.in_step == self.count)


@dataclass(frozen=True, slots=True)
class Recurrence:
    """How often each value occurs in a sample of the rows.

    Only the values with the smallest hashes are kept, so that partitions keep the same ones.
    """

    hashes: NDArray[np.uint64]
    counts: NDArray[np.float64]
    sampled: int
    rows: int

    @classmethod
    def of(cls, cells: Cells, name: str) -> Recurrence | None:
        values = cells.stored(name, _ROWS_SAMPLED)
        sampled, values = len(values), np.asarray(values[~pd.isna(values)])
        if values.dtype.kind == "f":
            if not (np.isfinite(values) & (values == np.rint(values))).all():
                return None  # a measurement, such as an inner diameter
        elif values.dtype.kind not in "iu":
            values = np.array(list(map(str, values)), dtype=object)
        hashes = pd.util.hash_array(values, categorize=False)
        return cls._tallied(hashes, np.ones(len(hashes)), sampled, len(cells))

    @classmethod
    def _tallied(
        cls, hashes: NDArray[np.uint64], counts: NDArray[np.float64], sampled: int, rows: int
    ) -> Recurrence:
        distinct, places = np.unique(hashes, return_inverse=True)
        totals = np.bincount(places, counts).astype(np.float64)
        return cls(distinct[:_VALUES_KEPT], totals[:_VALUES_KEPT], sampled, rows)

    def merge(self, other: Recurrence) -> Recurrence:
        hashes, counts = np.r_[self.hashes, other.hashes], np.r_[self.counts, other.counts]
        return self._tallied(hashes, counts, self.sampled + other.sampled, self.rows + other.rows)

    @property
    def is_clustered(self) -> bool:
        # A value's other rows are in the sample only as often as any row is.
        least = _LEAST_SHARE_REPEATED * self.sampled / self.rows
        return len(self.counts) >= _FEWEST_CLUSTERS and bool((self.counts > 1).mean() >= least)


def cluster_notes(recurrences: dict[str, Recurrence | None]) -> list[Note]:
    """A note of the repeated identifier with most values, which is the likeliest to be the unit."""
    sizes = {name: len(r.counts) for name, r in recurrences.items() if r and r.is_clustered}
    largest = sorted(sizes, key=lambda name: -sizes[name])[:1]
    return [Note.of("repeated identifier", column=name) for name in largest]
