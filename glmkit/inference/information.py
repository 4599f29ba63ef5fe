"""A record back on its rows, in the solver's coordinates, and roots of its covariance.

A root L has LL' for the covariance. Variances made from it keep their digits where those made
from the covariance itself would cancel, as for a timestamp or a high power.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import read
from glmkit.engine.matrix import Matrix
from glmkit.engine.objective import coefficient_numbers, predictor, weighted_gram
from glmkit.engine.problem import Problem
from glmkit.engine.submodel import Guess, Submodel
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record

_ROOT_COLUMNS_AT_ONCE = 64
_BOUNDLESS = 1e12
# Separated rows keep this much, or rounding in the unbounded variances would swamp all others.
_LEAST_CURVATURE = 1e-10


@dataclass(frozen=True, eq=False)
class Solved:
    """`beta` leaves out aliased columns and theta. `numbers` are its places in the record."""

    record: Record
    model: Submodel
    beta: Floats
    numbers: Indices

    @classmethod
    def of(cls, record: Record, purpose: str, *, many_passes: bool = False) -> Solved:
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


def unit_root(record: Record, purpose: str) -> Floats:
    """The root at unit dispersion. It is huge in directions where no estimate exists."""
    fit = record.fit
    known = np.flatnonzero(~(record.aliased | fit.undetermined))
    covariance = fit.covariance[np.ix_(known, known)]
    factor = linalg.cholesky(covariance) if np.isfinite(covariance).all() else None
    if record.design is not None:
        if factor is None or fit.separated or not linalg.well_conditioned(factor):
            solved = Solved.of(record, purpose)
            return solved.in_design(solved.root)
    elif factor is None or not linalg.well_conditioned(factor, 1e11):
        raise GlmkitError(
            f"{purpose} needs the training rows for columns as nearly collinear as these. "
            "Fit the model again, or centre its columns before it is saved."
        )
    root = np.zeros((len(fit.coefficients), len(known)))
    root[known] = factor.T
    return np.hstack([root, _BOUNDLESS * np.eye(len(root))[:, fit.undetermined]])


def predictor_covariances(matrix: Matrix, root: Floats, predictors: int) -> Floats:
    """For each row, the covariance of its linear predictors: (predictors, predictors, rows)."""
    by_predictor = root.reshape(matrix.width, predictors, root.shape[1]).transpose(1, 2, 0)
    total = np.zeros((predictors, predictors, matrix.dense.shape[1]))
    for start in range(0, root.shape[1], _ROOT_COLUMNS_AT_ONCE):
        parts = by_predictor[:, start : start + _ROOT_COLUMNS_AT_ONCE]
        white = np.array([matrix.times(np.ascontiguousarray(part)) for part in parts])
        total += np.einsum("jrn,krn->jkn", white, white)
    return total


def _information(
    family: Family, columns: Columns, beta: Floats, floor: float, block: Block
) -> tuple[Floats]:
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    gram = weighted_gram(matrix, family.information(eta, block))
    if floor:
        gram += floor * np.kron(matrix.gram(block.weights), np.eye(family.predictors))
    return (gram,)
