"""Columns that are named as identifiers, and whether one shows the rows to come in clusters."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit.data.cells import Cells
from glmkit.notes import Note

NAMED_AS_ID = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)\W*$|^id[\W_])"
    r"|[^\W_A-Z](?:ID|Id)$|^ID[a-z]{2}|^[Ii]d[A-Z]"
)
# These may be ordinary columns too, so their cells decide.
NAMED_AS_NUMBERING = re.compile(
    r"(?:patient|subject|participant|respondent|mrn)|(?:(?:patient|subject|participant|respondent"
    r"|case|record|customer|account|sample|serial|order|invoice|policy|member|student|employee)"
    r"[\W_]*)(?:no\.?|nr\.?|num|number|#)",
    re.IGNORECASE,
)
_ROWS_SAMPLED = 10_000
_VALUES_KEPT = 2_000
_FEWEST_CLUSTERS = 10  # with fewer, clustered errors are no remedy
_LEAST_SHARE_REPEATED = 0.2


def named_as_identifiers(names: Iterable[str]) -> list[str]:
    return [
        name
        for name in names
        if NAMED_AS_ID.search(name.strip()) or NAMED_AS_NUMBERING.fullmatch(name.strip())
    ]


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
