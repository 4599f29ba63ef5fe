"""Looking further where a likelihood that is not convex may have several maxima.

They differ in how they treat an outlying row: one gives up on it, and another bends to fit it.
So each row that a maximum has given up on is pulled to its response, and then let go.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.edge import InRange
from glmkit.engine.jobs import Job, read
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.newton import Accuracy, Iterate
from glmkit.engine.objective import Objective, Pulled, predictor

_MOST_OUTLIERS = 3
# With less leverage than this, bending to one row costs the other rows too much.
_LEAST_LEVERAGE = 0.01


class _Outlier(NamedTuple):
    influence: float
    columns: Floats
    miss: float  # the predictor, less the one that would fit the row exactly


def lowest(ends: Sequence[Iterate], accuracy: Accuracy) -> Iterate:
    """The lowest of those that converged. Within rounding, it is the earliest."""
    best = ends[0]
    for end in ends[1:]:
        margin = best.gain + 10 * accuracy.negligible(best.point.value)
        if end.converged and (not best.converged or end.point.value < best.point.value - margin):
            best = end
    return best


def bend_to_outliers(
    solver: InRange, objective: Objective, start: Floats, end: Iterate
) -> Job[Iterate]:
    """The best maximum that pulling rows leads to from `end`. `start` is well within range."""
    problem, columns, size = solver.problem, solver.columns, len(solver.columns)
    root = np.eye(size)
    if columns.whitener is None:
        root = linalg.triangular_inverse(linalg.triangle(problem.gram.factor[:, columns.numbers]))
    while end.converged and end.point.value > problem.perfect_fit:
        beta, ends, family = end.point.beta, [end], problem.family
        family = family.with_solved_extras(beta[size:]) if len(beta) > size else family
        rough = replace(solver, accuracy=Accuracy(1e-4 * end.point.value, exact=False))
        (found,) = yield from read(partial(_outliers, family, columns, beta[:size], root))
        for row in sorted(found, key=lambda row: -row.influence)[:_MOST_OUTLIERS]:
            along = np.pad(row.columns, (0, len(beta) - size)) / row.miss
            pulled = Pulled(objective, along, along @ beta - 1, 10 * end.point.value)
            bent = yield from rough.minimise(pulled, (yield from pulled(start, True)))
            released = yield from objective(bent.point.beta, True)
            ends.append((yield from solver.minimise(objective, released, nearby=True)))
        if (best := lowest(ends, solver.accuracy)) is end:
            break
        end = best
    return end


def _outliers(
    family: Likelihood, columns: Columns, beta: Floats, root: Floats, block: Block
) -> tuple[list[_Outlier]]:
    """The most influential of the rows that lie where their loss is concave."""
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    local, miss = family.local(eta, block), eta - family.predictor(block.y)
    leverage = block.weighted((matrix.times(root.T) ** 2).sum(axis=0))
    influence = local.loss * leverage
    concave = (local.curvature < 0) & (np.abs(miss) > 1e-6 * np.abs(eta).mean())
    rows = np.flatnonzero(concave & (leverage > _LEAST_LEVERAGE))
    rows = rows[np.argsort(-influence[rows], kind="stable")[:_MOST_OUTLIERS]]
    return ([_Outlier(influence[i], matrix.transposed()[:, i].copy(), miss[i]) for i in rows],)
