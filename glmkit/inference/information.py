"""A record back on its rows, in the solver's coordinates, and roots of its covariance.

A root L has LL' for the covariance. Variances made from it keep their digits where those made
from the covariance itself would cancel, as for a timestamp or a high power.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Arrays, Floats, Indices
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.curvature import weighted_gram
from glmkit.engine.jobs import read
from glmkit.engine.matrix import Matrix
from glmkit.engine.objective import predictor
from glmkit.engine.positions import by_predictor, coefficient_numbers
from glmkit.engine.problem import Problem
from glmkit.engine.rows import for_each_row
from glmkit.engine.submodel import Guess, Submodel
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record
from glmkit.messages import say

_ROOT_COLUMNS_AT_ONCE = 64
_SLICE_CELLS = 2**20
_BOUNDLESS = 1e12
# Separated rows keep this much, or rounding in the unbounded variances would swamp all others.
_LEAST_CURVATURE = 1e-10


@dataclass(frozen=True, eq=False)
class Solved:
    """`beta` leaves out aliased columns and the extras. `numbers` are its places in the record."""

    record: Record
    model: Submodel
    beta: Floats
    numbers: Indices

    @classmethod
    def of(cls, record: Record, purpose: str, *, many_passes: bool = False) -> Solved:
        """A model on its rows again."""
        record.require_one_model(purpose)
        rows = rows_of(record.rows_for(purpose), many_passes=many_passes)
        problem = Problem.of(rows, record.family)
        basis = np.setdiff1d(np.arange(rows.layout.width), list(record.fit.aliases)).astype(np.intp)
        ridge = record.shrunk
        model = Submodel.of(problem, basis, whitened=not ridge)
        numbers = coefficient_numbers(basis, record.family)
        beta = model.beta_of(Guess(record.fit.coefficients, record.fit.extras))
        return cls(record, model, beta[: len(numbers)], numbers)

    @cached_property
    def root(self) -> Floats:
        """Of the inverse of the expected information, with any ridge penalty added to that."""
        record, model = self.record, self.model
        floor = _LEAST_CURVATURE * record.fit.separated
        job = read(partial(_information, record.family, model.columns, self.beta, floor))
        (information,) = model.problem.rows.run(job)
        if record.penalty:
            information = information + record.penalty.information(model, record.recipe.intercept)
        return linalg.triangular_inverse(linalg.cholesky(information))

    def in_design(self, root: Floats) -> Floats:
        """With a row for each of the record's coefficients: zeros for those that are aliased."""
        spread = np.zeros((len(self.record.fit.coefficients), root.shape[1]))
        spread[self.numbers] = self.model.unwhiten(root)
        return spread


def stored_root(record: Record) -> Floats:
    """The root at unit dispersion, without the rows. It is huge where no estimate exists."""
    fit, known = record.fit, _known(record)
    root = np.zeros((len(fit.coefficients), len(known)))
    root[known] = linalg.cholesky(fit.covariance[np.ix_(known, known)]).T
    return np.hstack([root, _BOUNDLESS * np.eye(len(root))[:, fit.undetermined]])


def unit_root(record: Record, purpose: str) -> Floats:
    """As `stored_root`, but from the rows where the stored covariance has too few digits."""
    root, known = stored_root(record), _known(record)
    factor = root[known, : len(known)].T
    finite = np.isfinite(factor).all()
    if record.design is not None:
        if not finite or record.fit.separated or not linalg.well_conditioned(factor):
            solved = Solved.of(record, purpose)
            return solved.in_design(solved.root)
    elif not finite or not linalg.well_conditioned(factor, 1e11):
        raise GlmkitError(
            say("{} needs the training rows for columns as nearly collinear as these.", purpose),
            "Fit the model again, or centre its columns before it is saved.",
        )
    return root


def _known(record: Record) -> Indices:
    return np.flatnonzero(~(record.aliased | record.fit.undetermined))


def in_slices(arrays: Arrays, cells: int) -> Iterator[Arrays]:
    """The rows, so few at a time that work which holds `cells` numbers for each stays small."""
    size = max(_SLICE_CELLS // max(cells, 1), 1)
    return (arrays[start : start + size] for start in range(0, max(len(arrays), 1), size))


def by_slices(arrays: Arrays, cells: int, function: Callable[[Matrix, Block], Floats]) -> Floats:
    """As `for_each_row`, for a function that holds `cells` numbers for each row."""
    return np.concatenate([for_each_row(part, function) for part in in_slices(arrays, cells)], -1)


def predictor_covariances(matrix: Matrix, root: Floats, family: Family) -> Floats:
    """For each row, the covariance of its linear predictors: (predictors, predictors, rows)."""
    roots, predictors = by_predictor(root, family).transpose(1, 2, 0), family.predictors
    total = np.zeros((predictors, predictors, matrix.dense.shape[1]))
    for start in range(0, root.shape[1], _ROOT_COLUMNS_AT_ONCE):
        parts = roots[:, start : start + _ROOT_COLUMNS_AT_ONCE]
        white = np.array([matrix.times(np.ascontiguousarray(part)) for part in parts])
        total += np.einsum("jrn,krn->jkn", white, white, optimize=predictors > 4)
    return total


def _information(
    family: Family, columns: Columns, beta: Floats, floor: float, block: Block
) -> tuple[Floats]:
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    gram = weighted_gram(matrix, family.information(eta, block))
    if floor and family.shares_slopes:
        gram += floor * weighted_gram(matrix, family.unsettled(eta, block, -np.inf))
    elif floor:
        gram += floor * np.kron(matrix.gram(block.weights), np.eye(family.predictors))
    return (gram,)
