"""Decomposing a symmetric matrix, which is quick where most of it is diagonal.

No row has two levels of one factor, so a factor's block of any Gram matrix is diagonal.
Eliminating that block first leaves a small matrix to decompose.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices

# Elimination saves no time in a smaller matrix, or with a smaller share of its columns.
_SMALLEST_MATRIX, _LEAST_SHARE = 250, 2 / 3


@dataclass(slots=True)
class Decomposition:
    """Of a symmetric matrix, made positive definite as by `linalg.cholesky`."""

    factor: Floats

    def solve(self, right: Floats) -> Floats:
        return linalg.solve(self.factor, right)

    def log_determinant(self) -> float:
        return 2 * float(np.log(self.factor.diagonal()).sum())

    def inverse_parts(self) -> tuple[Floats, Floats]:
        """A root U and a diagonal d, such that the inverse is UU' + diag(d)."""
        return linalg.triangular_inverse(self.factor), np.zeros(len(self.factor))

    def inverse(self) -> Floats:
        root, diagonal = self.inverse_parts()
        inverse = root @ root.T
        inverse.flat[:: len(inverse) + 1] += diagonal
        return inverse


@dataclass(slots=True)
class _Eliminated(Decomposition):
    """The `factor` is that of what the `block` leaves of the `rest` of the columns."""

    block: Indices
    rest: Indices
    pivots: Floats
    multiples: Floats

    def solve(self, right: Floats) -> Floats:
        found, own = np.empty(right.shape), right[self.block]
        found[self.rest] = linalg.solve(self.factor, right[self.rest] - self.multiples.T @ own)
        found[self.block] = (own.T / self.pivots).T - self.multiples @ found[self.rest]
        return found

    def log_determinant(self) -> float:
        return Decomposition(self.factor).log_determinant() + float(np.log(self.pivots).sum())

    def inverse_parts(self) -> tuple[Floats, Floats]:
        root = _extended(linalg.triangular_inverse(self.factor), self.block, self.multiples)
        diagonal = np.zeros(len(root))
        diagonal[self.block] = 1 / self.pivots
        return root, diagonal


def decompose(gram: Floats) -> Decomposition:
    if (block := _diagonal_block(gram)) is None:
        return Decomposition(linalg.cholesky(gram))
    rest, pivots, multiples, left = _eliminate(gram, block)
    return _Eliminated(linalg.cholesky(left, gram.diagonal()[rest]), block, rest, pivots, multiples)


def null_space(gram: Floats, tolerance: float) -> Floats:
    """Columns that span it, for a matrix that is scaled to a diagonal of 1."""
    if (block := _diagonal_block(gram)) is None:
        return _flat_axes(gram, tolerance)
    _, _, multiples, left = _eliminate(gram, block)
    return _extended(_flat_axes(left, tolerance), block, multiples)


def _flat_axes(gram: Floats, tolerance: float) -> Floats:
    values, vectors = np.linalg.eigh(gram)
    return vectors[:, values < tolerance]


def _eliminate(gram: Floats, block: Indices) -> tuple[Indices, Floats, Floats, Floats]:
    """The other columns, the block's diagonal, their regression on it, and what that leaves."""
    rest, pivots = np.delete(np.arange(len(gram)), block), np.abs(gram.diagonal()[block])
    pivots[pivots == 0] = 1
    rows = gram[rest]
    multiples = (rows[:, block] / pivots).T
    return rest, pivots, multiples, rows[:, rest] - rows[:, block] @ multiples


def _extended(directions: Floats, block: Indices, multiples: Floats) -> Floats:
    """From directions in the other columns to those that leave the block's equations alone."""
    return np.insert(directions, block - np.arange(len(block)), -multiples @ directions, axis=0)


def _diagonal_block(gram: Floats) -> Indices | None:
    """Columns whose products with each other are all zero, if enough can be found."""
    size = len(gram)
    if size < _SMALLEST_MATRIX:
        return None
    coupled, fewest = gram != 0, _LEAST_SHARE * size
    if np.count_nonzero(coupled) > size**2 - fewest * (fewest - 1):
        return None
    # Of two columns that are coupled, the one with more couplings stays out.
    first, second = np.divmod(np.flatnonzero(coupled), size)
    rank = np.bincount(first, minlength=size) * size + np.arange(size)
    block = np.delete(np.arange(size), first[rank[first] > rank[second]])
    return block if len(block) >= fewest else None
