"""A square root of X'WX, which knows the rank and conditioning of every choice of columns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.linalg.lapack import dpotrf

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block, Columns, Layout
from glmkit.engine.jobs import Job, Triangle, read
from glmkit.engine.matrix import Matrix
from glmkit.errors import GlmkitError


@dataclass(frozen=True)
class GramFactor:
    """A short matrix F with F'F = X'WX for the prior weights, to the accuracy of a QR factor."""

    factor: Floats
    plain: bool  # of full rank and well conditioned, as every choice of its columns then is
    _gram: Floats | None = None  # kept for least squares, whose every Hessian is a part of it

    @cached_property
    def norms(self) -> Floats:
        return linalg.column_norms(self.factor)

    def products(self, columns: Indices) -> Floats:
        """The Gram matrix of some columns."""
        if self._gram is not None:
            return self._gram.take(columns, axis=0).take(columns, axis=1)
        chosen = self.factor.take(columns, axis=1)
        return chosen.T @ chosen

    def basis(self, columns: Indices) -> Indices:
        """Those of the columns that are not aliased with earlier ones."""
        if self.plain:
            return columns
        return columns[linalg.independent(self.factor[:, columns], self.norms[columns])]

    def choose(self, layout: Layout, basis: Indices) -> Columns:
        """The columns to solve with: whitened, if their Gram matrix would lose digits."""
        columns = layout.choose(basis)
        if self.plain or linalg.well_conditioned(linalg.cholesky(self.products(basis))):
            return columns
        return replace(columns, whitener=linalg.triangle(self.factor[:, basis]))

    def partners(self, basis: Indices, columns: Indices) -> list[dict[int, float]]:
        """For each aliased column, the multiples of the basis's columns that make it up."""
        factor = linalg.triangle(self.factor[:, np.concatenate([basis, columns])])[: len(basis)]
        weights = linalg.back_solve(factor[:, : len(basis)], factor[:, len(basis) :])
        shares = np.abs(weights) * self.norms[basis, None] > 1e-9 * self.norms[columns]
        return [
            dict(zip(basis[share].tolist(), its[share].tolist(), strict=True))
            for share, its in zip(shares.T, weights.T, strict=True)
        ]


def factor_gram(layout: Layout, row_count: int, *, with_response: bool = False) -> Job[GramFactor]:
    """Use the Gram matrix where it is accurate enough, and a QR decomposition otherwise.

    `with_response` puts the response, less its offset, in a last column.
    """
    columns = layout.choose(np.arange(layout.width))
    view = partial(_augmented, columns, with_response)
    if layout.width + with_response <= row_count:
        (gram,) = yield from read(partial(_gram, columns, with_response))
        _check_range(gram.diagonal())
        factor, failed = dpotrf(gram) if len(gram) else (gram, False)
        if not failed and linalg.well_conditioned(factor):
            return GramFactor(factor, plain=True, _gram=gram if with_response else None)
        if (found := (yield from _factor_with_aliases(view, gram))) is not None:
            return found
    (stacked,) = yield from read(partial(_triangle, view))
    found = GramFactor(stacked.factor, plain=False)
    _check_range(found.norms**2)
    return found


def _check_range(squares: Floats) -> None:
    if not ((squares == 0) | ((squares > 1e-280) & (squares < 1e280))).all():
        raise GlmkitError(
            "A column's values are beyond 1e140, or all below 1e-140, so their squares cannot be "
            "computed. Rescale that column."
        )


def _factor_with_aliases(view: partial[Matrix], gram: Floats) -> Job[GramFactor | None]:
    """The factor, if the only trouble is exact aliasing: far cheaper than QR for factors.

    A Gram matrix cannot tell an exact alias from a near one, so a pass measures what is left of
    each suspect column once the sound ones are taken out.
    """
    factor = np.zeros_like(gram)
    for column, row in enumerate(gram):
        above = factor[:column, column:]
        left = row[column:] - above[:, 0] @ above
        if left[0] * linalg.MOST_INFLATION > row[column]:
            factor[column, column:] = left / np.sqrt(left[0])
    is_sound = factor.diagonal() > 0
    sound = np.flatnonzero(is_sound)
    suspects = np.flatnonzero(~is_sound & (gram.diagonal() > 0))
    factor = factor[sound]
    square = factor[:, sound]
    if not linalg.well_conditioned(square):
        return None
    if suspects.size:
        weights = linalg.solve(square, gram[np.ix_(sound, suspects)])
        combinations = np.zeros((len(suspects), len(gram)))
        combinations[:, sound] = -weights.T
        combinations[np.arange(len(suspects)), suspects] = 1
        squares, products = yield from read(partial(_leftovers, view, combinations))
        correction = linalg.back_solve(square, products[:, sound].T, transposed=True)
        left = squares - linalg.column_norms(correction) ** 2
        if (left > (linalg.RANK_TOLERANCE / 100) ** 2 * gram.diagonal()[suspects]).any():
            return None
        factor[:, suspects] = square @ weights + correction
    return GramFactor(factor, plain=False)


def _augmented(columns: Columns, with_response: bool, block: Block) -> Matrix:
    matrix = columns.of(block)
    if not with_response:
        return matrix
    at = np.append(matrix.dense_at, matrix.width) if matrix.factors else slice(None)  # type: ignore[arg-type]
    return Matrix(matrix.width + 1, np.vstack([matrix.dense, _response(block)]), at, matrix.factors)


def _gram(columns: Columns, with_response: bool, block: Block) -> tuple[Floats]:
    """Bordered by the response, since joining it to the columns would copy them all."""
    matrix = columns.of(block)
    gram = matrix.gram(block.weights)
    if with_response:
        response = _response(block)
        weighted = block.weighted(response)
        border = np.append(matrix.transposed_times(weighted), response @ weighted)
        gram = np.vstack([np.column_stack([gram, border[:-1]]), border])
    return (gram,)


def _response(block: Block) -> Floats:
    return block.y if block.offset is None else block.y - block.offset


def _triangle(view: partial[Matrix], block: Block) -> tuple[Triangle]:
    columns = view(block).transposed()
    return (Triangle.of((columns if block.weights is None else columns * block.weights**0.5).T),)


def _leftovers(view: partial[Matrix], combinations: Floats, block: Block) -> tuple[Floats, Floats]:
    matrix = view(block)
    left = matrix.times(combinations)
    weighted = block.weighted(left)
    return np.einsum("ij,ij->i", left, weighted), matrix.transposed_times(weighted)
