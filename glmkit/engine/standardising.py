"""Coordinates whose length is the spread of what they add to the linear predictor."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.problem import Problem

_NEGLIGIBLE = 1e-8


def standardised(
    problem: Problem, groups: Iterable[tuple[Indices, Indices]]
) -> tuple[sparse.csr_array, Indices]:
    """Make each group of columns orthonormal, after taking out those on which it builds.

    A group's length then depends on neither its units nor its coding. The result is the matrix
    from coordinates to coefficients, and the rank of each group.
    """
    gram, unit = problem.gram, np.sqrt(problem.totals.weight)
    rows, columns, values, ranks = [], [], [], []
    done = 0
    for own, under in groups:
        basis = gram.basis(np.concatenate([under, own]))
        rank = len(basis) - len(gram.basis(under))
        inverse = linalg.triangular_inverse(linalg.triangle(gram.factor[:, basis]))
        inverse = inverse * np.sign(inverse.diagonal()) * unit
        rows.append(basis.repeat(rank))
        columns.append(np.tile(np.arange(done, done + rank), len(basis)))
        values.append(inverse[:, len(basis) - rank :].ravel())
        ranks.append(rank)
        done += rank
    entries = np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))
    by_column = sparse.csr_array(entries, shape=(problem.rows.layout.width, done))
    return sparse.kron(by_column, _class_root(problem), format="csr"), np.array(ranks)


def principal_axes(problem: Problem, weights: Floats) -> tuple[Floats, Floats]:
    """Orthonormal coordinates in which a weighted sum of squared coefficients stays diagonal.

    They never outnumber the rows. Only the first column may have no weight, and it stays first.
    The result is the matrix from coordinates to coefficients, and each weighted axis's spread.
    """
    free, factor = int((weights == 0).sum()), problem.gram.factor[:, : len(weights)]
    means = factor[:, :free].T @ factor[:, free:] / problem.totals.weight
    roots, unit = np.sqrt(weights[free:]), np.sqrt(problem.totals.weight)
    centred = (factor[:, free:] - factor[:, :free] @ means) / roots
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    spreads = spreads[spreads > _NEGLIGIBLE * spreads.max(initial=0)]
    slopes = axes[: len(spreads)].T / roots[:, None] * unit / spreads
    by_column = np.block([[np.eye(free), -means @ slopes], [np.zeros((len(roots), free)), slopes]])
    return np.kron(by_column, _class_root(problem)).astype(np.float64), spreads


def _class_root(problem: Problem) -> Floats:
    """From a column's coordinates to its coefficients, so that no class is special."""
    return linalg.triangular_inverse(linalg.cholesky(problem.family.coefficient_metric))
