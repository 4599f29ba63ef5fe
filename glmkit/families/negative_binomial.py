"""The negative binomial likelihood, as an objective whose last coefficient is log(theta)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import Job, read
from glmkit.engine.objective import Point, predictor
from glmkit.families import NegativeBinomial

# Below this count a plain sum replaces the gamma function, which loses all digits as theta grows.
_MOST_SUMMED = 4_096


@dataclass(frozen=True)
class JointLikelihood:
    """-2 log-likelihood, less Poisson's constant, so that it tends to Poisson's deviance."""

    family: NegativeBinomial
    columns: Columns

    def __call__(self, beta: Floats, hessian: bool) -> Job[Point]:
        family = replace(self.family, theta=float(np.exp(beta[-1])))
        loss, gradient, gram, (extra, slope, bend) = yield from read(
            partial(_measure, family, self.columns, beta[:-1], hessian)
        )
        if hessian:
            # The mean and theta are orthogonal. Where the likelihood bends the wrong way in
            # log(theta), move by one.
            of_means, gram = gram, np.zeros((len(beta), len(beta)))
            gram[:-1, :-1], gram[-1, -1] = of_means, max(bend, abs(slope))
        value = 2 * (loss + extra) if np.isfinite(loss + extra) else np.inf
        return Point(beta, value, np.append(gradient, slope), gram, 2 * loss)


def _measure(
    family: NegativeBinomial, columns: Columns, beta: Floats, hessian: bool, block: Block
) -> tuple[float, Floats, Floats | None, Floats]:
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    local = family.local(eta, block)
    theta, mu = family.theta, family.mean(eta)
    share = mu / (theta + mu)
    slope = (block.y + theta) * share - theta * np.log1p(mu / theta)
    bend = share * (block.y * (2 - share) - theta * share) - slope
    in_theta = _count_terms(theta, *block.tally)
    in_theta[1:] += weighted_sum(slope, block.weights), weighted_sum(bend, block.weights)
    gram = matrix.gram(local.curvature) if hessian else None
    return float(local.loss.sum()), matrix.transposed_times(local.slope), gram, in_theta


def _count_terms(theta: float, counts: Floats, weights: Floats) -> Any:
    """The loss, slope and curvature in log(theta) of the terms that hold no mean."""
    small = counts[counts <= _MOST_SUMMED].astype(np.intp)
    steps = np.arange(small.max(initial=0))
    share = steps / (theta + steps)
    terms = np.zeros((3, len(steps) + 1))
    terms[:, 1:] = -np.log1p(steps / theta), -share, share * (share - 1)
    each = terms.cumsum(axis=1)[:, small]
    if len(large := counts[len(small) :]):
        digammas = theta * (special.digamma(large + theta) - special.digamma(theta))
        closed = [
            special.gammaln(theta) - special.gammaln(large + theta) + large * np.log(theta),
            digammas - large,
            theta**2 * (special.zeta(2, theta) - special.zeta(2, large + theta)) - digammas,
        ]
        each = np.hstack([each, closed])
    each[0] += (counts + theta) * np.log1p(counts / theta) - counts
    return each @ weights
