"""The passes that bounds need: derivatives at the current fit, and the cost of steps from it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.curvature import weighted_gram
from glmkit.engine.jobs import Largest
from glmkit.engine.likelihood import Likelihood, Local
from glmkit.engine.objective import predictor
from glmkit.engine.positions import gathered

# Rows with less than this share of the average curvature have little room, and are moved less.
_DAMPING = 0.02
# A move that is out of range is pulled in to this share of its room.
_CLIP = 0.75
# A predictor that moves this far towards its outcome leaves the row next to no loss.
FAR = 6.0


@dataclass(frozen=True)
class CurrentFit:
    """The current fit, on its own columns and those that some moves would add.

    `separating` has a row for each move: how an earlier refit changed the coefficients. The rows
    that this all but separated are left out of the move's bound, and stay still in the others'.
    """

    family: Likelihood
    columns: Columns
    beta: Floats
    deviance: float
    negligible: float
    separating: Floats | None = None

    def rows(self, block: Block) -> tuple[Any, Floats, Local, Any]:
        """The matrix, the predictor, the scores, and the share of a step that each row takes.

        With `separating`, losses and scores have a row for each move.
        """
        family, matrix = self.family, self.columns.of(block)
        eta = predictor(family, matrix, self.beta, block)
        local = family.local(eta, block)
        if not family.convex:
            local = local._replace(curvature=family.information(eta, block))
        if not (family.bounded and family.can_separate):
            return matrix, eta, local, 1.0
        share = local.curvature / (local.curvature + _DAMPING / len(block) * local.curvature.sum())
        if local.loss.min() <= self.negligible:
            # Separated rows have no room at all. Leaving rows out only lowers the bound.
            kept = 1.0 - (family.at_limit(block.y) & (local.loss <= self.negligible))
            local, share = _keeping(local, kept), share * kept
        if self.separating is not None:
            stays = matrix.times(self.separating) * np.sign(local.score) < FAR
            local, share = _keeping(local, stays), share * stays.all(axis=0)
        return matrix, eta, local, share


def _keeping(local: Local, kept: NDArray[Any]) -> Local:
    return Local(local.loss * kept, local.score * kept, local.curvature)


class Derivatives(NamedTuple):
    """The deviance and the gradient have one column, or one for each move."""

    deviance: Floats
    gradient: Floats
    gram: Floats
    steepness: float


def derivatives(fit: CurrentFit, block: Block) -> tuple[Floats, Floats, Floats, Largest]:
    matrix, eta, local, share = fit.rows(block)
    family = fit.family
    steepness = family.steepness
    if family.bounded and steepness == np.inf:
        steepness = np.max(np.maximum(*family.rates(eta, block)) * share)
    gram = weighted_gram(matrix, local.curvature * share if np.ndim(share) else local.curvature)
    sums = matrix.transposed_times(local.score)
    gradient = gathered(sums.reshape(-1, family.predictors, matrix.width), family).T
    return 2 * local.loss.reshape(-1, len(block)).sum(axis=1), gradient, gram, Largest(steepness)


def try_steps(
    fit: CurrentFit, earlier: Floats | None, steps: Floats, may_retry: bool, block: Block
) -> tuple[Floats, Floats | None]:
    """The cost of taking the `earlier` steps, clipped to the range, and then these.

    A retry would clip the whole, so it needs what that does to the score equations.
    """
    matrix, eta, local, share = fit.rows(block)
    up, down = fit.family.rates(eta, block)
    low, high = np.divide(-_CLIP, down), np.divide(_CLIP, up)
    moves = whole = matrix.times(steps) * share
    if earlier is not None:
        before = matrix.times(earlier) * share
        whole = before + moves
        moves += _clip(before, low, high)
    cost = fit.family.dual_cost(moves, eta, block)
    if not may_retry:
        return cost, None
    whole = _clip(whole, low, high)
    whole *= local.curvature
    return cost, matrix.transposed_times(whole)


def _clip(values: Floats, low: Any, high: Any) -> Floats:
    return np.minimum(np.maximum(values, low, out=values), high, out=values)
