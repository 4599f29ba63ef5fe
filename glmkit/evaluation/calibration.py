"""Regressions of outcomes on their predictions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import expit

from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.fit import fit_rows
from glmkit.engine.rows import LocalRows
from glmkit.engine.submodel import ConvergenceError
from glmkit.evaluation.ranking import Ranking
from glmkit.families import Family, family_named

# Harrell's quantiles for the knots of a restricted cubic spline. Few events bear only three.
_THREE_KNOTS, _FOUR_KNOTS = (0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95)
_EVENTS_FOR_FOUR_KNOTS = 50
_POINTS = 200


def regression(family: Family, arrays: Arrays) -> Floats:
    """An intercept, and a slope for each column of `arrays`. All NaN unless all exist."""
    parts = (np.broadcast_to(1.0, len(arrays)), *arrays.parts)
    rows = LocalRows(replace(arrays, parts=parts), packed=False)
    try:
        fit = fit_rows(rows, family, intercept=True)
    except ConvergenceError:
        return np.full(rows.layout.width, np.nan)
    return fit.coefficients * (np.nan if fit.separated or fit.aliases else 1)


def smooth_curve(ranking: Ranking) -> tuple[Floats, Floats] | None:
    """Predicted and observed probabilities, from a logistic regression on a spline of the scores.

    It spans all but the outer 1% of the rows at each end. There is none for too few scores, or
    where they separate the classes.
    """
    from scipy.interpolate import CubicSpline

    ranking = ranking.binned()
    sizes, rarer = ranking.sizes, min(ranking.events.sum(), ranking.others.sum())
    shares = _FOUR_KNOTS if rarer >= _EVENTS_FOR_FOUR_KNOTS else _THREE_KNOTS
    places = np.searchsorted(np.cumsum(sizes) / sizes.sum(), [0.01, *shares, 0.99])
    low, *inner, high = ranking.scores[places]
    if len(knots := np.unique(inner)) < 3:
        return None
    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")

    def basis(scores: Floats) -> Floats:
        """Straight beyond the outer knots."""
        inside = scores.clip(knots[0], knots[-1])
        return spline(inside) + spline(inside, 1) * (scores - inside)[:, None]

    arrays = Arrays(tuple(basis(ranking.scores).T), ranking.events / sizes, sizes)
    beta, grid = regression(family_named("binomial"), arrays), np.linspace(low, high, _POINTS)
    return None if np.isnan(beta[0]) else (expit(grid), expit(beta[0] + basis(grid) @ beta[1:]))
