"""The rank and conditioning of any choice of a design's columns.

Most columns are far from being a combination of the others, so they add rank to every model.
The rest are *entangled*. Only they need a decomposition, and there are seldom many.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.gram_factor import GramFactor

# Up to this variance inflation, a Gram matrix keeps enough digits for a proof.
_MOST_INFLATION = 1e10
_MOST_REMEMBERED = 1_000


@dataclass(frozen=True, eq=False)
class Aliasing:
    entangled: NDArray[np.bool_]
    # A factor of the entangled columns at unit length, less what the other columns explain.
    _core: Floats
    _bases: dict[bytes, Indices] = field(default_factory=dict)

    @classmethod
    def of(cls, gram: GramFactor) -> Aliasing:
        entangled = np.zeros(len(gram.norms), dtype=bool)
        if gram.plain:
            return cls(entangled, np.zeros((0, len(entangled))))
        columns = gram.factor / np.where(gram.norms > 0, gram.norms, 1)
        if 2 * len(columns) < len(entangled):  # Most are aliased, so few if any can be clear.
            return cls(~entangled, columns)
        factor, order = qr(columns, mode="r", pivoting=True, check_finite=False)
        rank = np.count_nonzero(abs(factor.diagonal()) > linalg.RANK_TOLERANCE)
        square = factor[:rank, :rank]
        roots = linalg.column_norms(linalg.triangular_inverse(square).T)  # of the inflations
        # How far from the rest the aliased columns would be without each of the sound ones.
        reliance = abs(linalg.back_solve(square, factor[:rank, rank:])).sum(axis=1) / roots
        is_free = (roots**2 <= _MOST_INFLATION) & (reliance <= linalg.RANK_TOLERANCE / 100)
        clear = order[:rank][is_free]
        entangled = ~np.isin(np.arange(len(order)), clear)
        left = linalg.triangle(np.hstack([columns[:, clear], columns[:, entangled]]))[len(clear) :]
        core = np.zeros((len(left), len(order)))
        core[:, entangled] = left[:, len(clear) :]
        return cls(entangled, core)

    @cached_property
    def is_clear(self) -> bool:
        """Whether no column is entangled."""
        return not self.entangled.any()

    def basis(self, columns: Indices) -> Indices:
        """Those of the columns that are not aliased with earlier ones."""
        if self.is_clear:
            return columns
        is_kept = ~self.entangled[columns]
        doubtful = np.flatnonzero(~is_kept)
        # Most steps of a search leave the entangled columns as they were.
        if (key := columns[doubtful].tobytes()) not in self._bases:
            if len(self._bases) >= _MOST_REMEMBERED:
                self._bases.clear()
            self._bases[key] = _independent(self._core[:, columns[doubtful]])
        is_kept[doubtful[self._bases[key]]] = True
        return columns[is_kept]

    def entering(self, basis: Indices, candidates: Sequence[Indices]) -> Sequence[Indices]:
        """Of each candidate's columns, those that would add rank to the basis."""
        if self.is_clear:
            return candidates
        span = np.linalg.qr(self._core[:, basis[self.entangled[basis]]])[0]
        left = self._core - span @ (span.T @ self._core)
        adds_alone = ~self.entangled | (linalg.column_norms(left) > linalg.RANK_TOLERANCE)
        found = []
        for columns in candidates:
            columns = columns[adds_alone[columns]]
            if len(doubtful := self.entangled[columns].nonzero()[0]) > 1:
                lost = np.delete(doubtful, _independent(left[:, columns[doubtful]]))
                columns = np.delete(columns, lost)
            found.append(columns)
        return found

    def is_conditioned(self, basis: Indices) -> bool:
        """Whether a Gram matrix of these columns is sure to keep enough digits for a proof."""
        if self.is_clear:
            return True
        factor = linalg.triangle(self._core[:, basis[self.entangled[basis]]])
        if len(factor) < np.count_nonzero(self.entangled[basis]):
            return False
        inflations = linalg.column_norms(linalg.triangular_inverse(factor).T) ** 2
        return bool(factor.diagonal().all() and (inflations <= _MOST_INFLATION).all())


def _independent(columns: Floats) -> Indices:
    return linalg.independent(columns, np.ones(columns.shape[1]))
