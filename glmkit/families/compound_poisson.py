"""The density of a Poisson number of gamma amounts, by the series of Dunn and Smyth (2005).

It is needed only where the mean equals the value y. There y times the density depends on just the
mean number of amounts and their shape. Stirling's error keeps its digits however many there are.
"""

from __future__ import annotations

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.families.counts import stirling_errors

# With a larger log rate, the normal limit is right to eight digits.
_NORMAL_FROM = 18.0


def log_density(log_rate: Floats, shape: float) -> tuple[Floats, Floats, Floats]:
    """log(y × density), with its gradient and Hessian in the log rate and the log shape."""
    capped = np.minimum(log_rate, _NORMAL_FROM)
    rate = np.exp(capped)
    counts, strides, which = _counts(rate, shape)
    shapes = shape * counts
    errors, first, second = stirling_errors(shapes)
    errors += stirling_errors(counts)[0] - np.log(strides)
    first, second = shapes * first, shapes**2 * second
    counts, errors, first, second = (x.take(which, axis=1) for x in (counts, errors, first, second))

    excess = counts - rate
    surprise = counts * np.log1p(excess / rate) - excess
    terms = -(1 + shape) * surprise - errors
    top = terms.max(axis=0)
    shares = np.exp((terms - top).clip(-60))
    shares /= (total := shares.sum(axis=0))
    value = top + np.log(total * shape**0.5 / (2 * np.pi)) + (log_rate - capped) / 2

    # The derivatives are moments of each term's own, over the number of amounts.
    slopes = np.array([(1 + shape) * excess, 0.5 - shape * surprise - first])
    gradient = np.einsum("ajn,jn->an", slopes, shares)
    slopes -= gradient[:, None]
    mixed = gradient[0] * shape / (1 + shape)
    in_shape = gradient[1] - 0.5 - np.einsum("jn,jn->n", second, shares)
    own = np.array([[-(1 + shape) * rate, mixed], [mixed, in_shape]])
    return value, gradient, own + np.einsum("ajn,bjn->abn", slopes * shares, slopes)


def _counts(rate: Floats, shape: float) -> tuple[Floats, Floats, np.ndarray]:
    """The numbers of amounts that matter, in a column for each group of like rates.

    The terms make a bell around the rate. Where it is wide, every so many terms give the same sum.
    """
    roots, which = np.unique(np.rint(4 * np.sqrt(rate * (1 + shape))) / 4, return_inverse=True)
    centres, widths = roots**2 / (1 + shape), roots / (1 + shape)
    strides = np.maximum(widths // 2, 1)
    lowest = np.maximum(np.floor(centres - 9 * widths), 1)
    needed = (centres + 9 * widths + 10 / (1 + shape) - lowest) / strides
    return lowest + strides * np.arange(needed.max(initial=0) + 3)[:, None], strides, which
