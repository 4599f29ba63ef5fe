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
from glmkit.imputation.field import Field, ridge

# Rows are taken a few at a time, so that no temporary has many more cells than this.
_CELLS = 1 << 20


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
        """Learn the moments from completed copies.

        Args:
            fields: The columns, without the outcome.
            donors: What `impute` gave for each of them.
            repeats: How many observations each row stands for.

        Returns:
            A filler for the same fields in the same order.
        """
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
                for part in _parts(np.arange(size), len(owners)):
                    block = (_encoded(completed, part, owners, codes) - centres) / scales
                    means += shares[part] @ block
                    products += (block.T * shares[part]) @ block
        covariance = products - np.outer(means, means)
        spreads = np.sqrt(np.where(covariance.diagonal() > 1e-12, covariance.diagonal(), 1))
        moments = (
            centres + means * scales,
            scales * spreads,
            covariance / np.outer(spreads, spreads),
        )
        return cls(owners, codes, lows, highs, *moments, float(counts.sum()))

    def narrowed(self, positions: Sequence[int]) -> Filler:
        """Keep some of the fields.

        Args:
            positions: Those to keep, in their new order.

        Returns:
            A filler for those fields alone.
        """
        owners, kept = np.nonzero(np.equal.outer(positions, self.owners))
        lows, highs, means, scales = (
            array[kept] for array in (self.lows, self.highs, self.means, self.scales)
        )
        correlations = self.correlations[np.ix_(kept, kept)]
        return Filler(
            owners, self.codes[kept], lows, highs, means, scales, correlations, self.count
        )

    def fill(self, fields: Sequence[Field]) -> list[NDArray[Any]]:
        """Fill each gap by linear regression on what its row has.

        Args:
            fields: New rows of this filler's fields.

        Returns:
            Each field's values, where a gap has the expected number, kept within the range seen,
            or the likeliest level.
        """
        filled = [field.values.copy() for field in fields]
        is_gap = np.array([field.is_gap for field in fields]).T
        if not is_gap.any():
            return filled
        width = len(self.owners)
        unknowns = is_gap @ np.bincount(self.owners).astype(np.int32)
        with serial_blas():
            penalty = ridge(width, self.count) / self.count
            precision = inverse(cholesky(self.correlations + penalty * np.eye(width)))
            # Rows that lack equally many columns are solved together, whichever those are.
            for size in np.unique(unknowns[unknowns > 0]):
                for rows in _parts(np.flatnonzero(unknowns == size), width + size**2):
                    known = _encoded(filled, rows, self.owners, self.codes)
                    expected = self._expected(known, is_gap[rows], precision)
                    for owner in np.flatnonzero(is_gap[rows].any(axis=0)).tolist():
                        gaps, own = is_gap[rows, owner], self.owners == owner
                        found, codes = expected[np.ix_(gaps, own)], self.codes[own]
                        filled[owner][rows[gaps]] = (
                            codes[found.argmax(axis=1)]
                            if fields[owner].levels
                            else found[:, 0].clip(self.lows[own], self.highs[own])
                        )
        return filled

    def _expected(self, known: Floats, is_gap: NDArray[np.bool_], precision: Floats) -> Floats:
        """The rows with conditional means in their gaps, which span equally many columns."""
        is_unknown = is_gap[:, self.owners]
        scores = np.where(is_unknown, 0, (known - self.means) / self.scales)
        pulls = (scores @ precision)[is_unknown].reshape(len(known), -1, 1)
        packed = np.ascontiguousarray(np.packbits(is_gap, axis=1))
        patterns = packed.view(f"V{packed.shape[1]}").ravel()
        _, first, pattern = np.unique(patterns, return_index=True, return_inverse=True)
        columns = np.nonzero(is_unknown[first])[1].reshape(len(first), -1)
        inverses = np.linalg.inv(precision[columns[:, :, None], columns[:, None, :]])
        scores[is_unknown] = -(inverses[pattern] @ pulls).ravel()
        return self.means + scores * self.scales


def _encoded(
    values: Sequence[NDArray[Any]], rows: Indices, owners: Indices, codes: Indices
) -> Floats:
    columns = np.reshape([field[rows] for field in values], (len(values), len(rows)))[owners].T
    return np.where(codes < 0, columns, columns == codes)


def _parts(rows: Indices, width: int) -> list[Indices]:
    return np.array_split(rows, min(len(rows), 1 + len(rows) * int(width) // _CELLS))
