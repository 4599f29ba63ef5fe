"""Randomised quantile residuals (Dunn and Smyth, 1996), which are normal under the true model."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from glmkit.engine.arrays import Floats, Indices
from glmkit.fitting.record import Record

# Not a usual seed: data simulated from the same one would move with these draws.
_SEED = 741_963_852


def quantile_residuals(record: Record, means: Floats, rows: Indices) -> Floats | None:
    """Each count's place in its fitted distribution, as a normal deviate. The draws are seeded.

    A row that `rows` repeats gets a new draw each time. None if there is no such distribution.
    """
    arrays, family = record.rows_for("Residuals", in_memory=True).held, record.family
    if not record.recipe.response.has_likelihood or family.is_quasi:
        return None
    trials = np.ones(len(rows)) if arrays.trials is None else arrays.trials[rows]
    counts = arrays.y[rows] * trials
    if record.recipe.weight_type == "precision" or np.abs(counts - counts.round()).max() > 1e-6:
        return None
    distribution = family.counts(means[rows], trials)
    if distribution is None:
        return None
    counts = counts.round()
    share = np.random.default_rng(_SEED).random(len(rows)) * distribution.pmf(counts)
    # Each tail is found for itself, so that a count far out in it keeps its digits.
    below = distribution.cdf(counts) - share
    above = distribution.sf(counts) + share
    return np.sign(above - below) * ndtri(np.minimum(below, above).clip(1e-300))
