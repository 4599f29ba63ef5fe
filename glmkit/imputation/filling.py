"""Filling the gaps of new rows, which have no outcome."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blas import serial_blas
from glmkit.engine.linalg import cholesky, inverse
from glmkit.imputation.field import Field
from glmkit.imputation.normal import batches, parts, shrunk, standardized


@dataclass(frozen=True)
class Filler:
    """The moments of some fields, with a column for each number and for each common level.

    For each column, `owners` has the position of its field, `codes` has its level or -1 for a
    number, and `lows` and `highs` have the range seen. `count` is the number of observations.
    """

    owners: Indices
    codes: Indices
    lows: Floats
    highs: Floats
    means: Floats
    scales: Floats
    correlations: Floats
    count: float

    @classmethod
    def of(
        cls,
        fields: Sequence[Field],
        donors: Sequence[Indices | None],
        repeats: Floats | None = None,
    ) -> Filler:
        """The moments of the copies that `donors` complete. `fields` leaves out the outcome."""
        size = len(fields[0].values) if fields else 1
        counts = np.ones(size) if repeats is None else repeats
        columns: list[tuple[float, ...]] = []
        for owner, field in enumerate(fields):
            if field.levels:
                columns += [(owner, code, 0, 1, 0, 1) for code in field.common_levels(counts)]
            else:
                limits = np.nanmin(field.values), np.nanmax(field.values)
                columns.append((owner, -1, *limits, *field.centre_and_scale()))
        table = np.array(columns, float).reshape(-1, 6).T
        (owners, codes), (lows, highs, centres, scales) = table[:2].astype(np.intp), table[2:]
        copies = max((len(rows) for rows in donors if rows is not None), default=1)
        shares = counts / counts.sum() / copies
        means, products = np.zeros(len(owners)), np.zeros((len(owners), len(owners)))
        with serial_blas():
            for copy in range(copies):
                completed = [field.values.copy() for field in fields]
                for values, field, rows in zip(completed, fields, donors, strict=True):
                    if rows is not None:
                        values[field.is_gap] = values[rows[copy]]
                for part in parts(np.arange(size), len(owners)):
                    block = (_encoded(completed, part, owners, codes) - centres) / scales
                    means += shares[part] @ block
                    products += (block.T * shares[part]) @ block
        spreads, correlations = standardized(products, means)
        means, scales = centres + means * scales, scales * spreads
        return cls(owners, codes, lows, highs, means, scales, correlations, float(counts.sum()))

    def narrowed(self, positions: Sequence[int]) -> Filler:
        """A filler for these fields alone, in this order."""
        owners, kept = np.nonzero(np.equal.outer(positions, self.owners))
        lows, highs, means, scales = (
            array[kept] for array in (self.lows, self.highs, self.means, self.scales)
        )
        correlations = self.correlations[np.ix_(kept, kept)]
        return Filler(
            owners, self.codes[kept], lows, highs, means, scales, correlations, self.count
        )

    def fill(self, fields: Sequence[Field]) -> list[NDArray[Any]]:
        """Each gap gets its expected number, kept within the range seen, or its likeliest level."""
        filled = [field.values.copy() for field in fields]
        is_gap = np.array([field.is_gap for field in fields]).T
        if not is_gap.any():
            return filled
        with serial_blas():
            precision = inverse(cholesky(shrunk(self.correlations, self.count)))
            for batch in batches(is_gap, self.owners):
                known = _encoded(filled, batch.rows, self.owners, self.codes)
                scores = batch.completed((known - self.means) / self.scales, precision)
                expected = self.means + scores * self.scales
                lacking = is_gap[batch.rows]
                for owner in np.flatnonzero(lacking.any(axis=0)).tolist():
                    gaps, own = lacking[:, owner], self.owners == owner
                    found = expected[np.ix_(gaps, own)]
                    filled[owner][batch.rows[gaps]] = (
                        self.codes[own][found.argmax(axis=1)]
                        if fields[owner].levels
                        else found[:, 0].clip(self.lows[own], self.highs[own])
                    )
        return filled


def _encoded(
    values: Sequence[NDArray[Any]], rows: Indices, owners: Indices, codes: Indices
) -> Floats:
    columns = np.reshape([field[rows] for field in values], (len(values), len(rows)))[owners].T
    return np.where(codes < 0, columns, columns == codes)
