"""Pieces of count likelihoods, in forms that keep their digits however large the counts are."""

from __future__ import annotations

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats
from glmkit.engine.links import quick_exp

# Stirling's series has these multiples of 1/x, 1/x³, ... From here on it is exact to rounding.
_SERIES = np.array([1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360_360])
_POWERS = np.arange(1, 12, 2)
_SERIES_FROM = 15.0


def count_loss(y: Floats, log_y: Floats, log_mean: Floats) -> Floats:
    """y log(y / mean) - (y - mean). `log_y` may be anything finite where y is 0."""
    gap = log_mean - log_y
    return np.where(y > 0, y * (np.expm1(gap) - gap), quick_exp(log_mean))


def saturated_loss(y: Floats) -> Floats:
    """Minus the log-likelihood of each Poisson count, at a mean equal to that count."""
    loss = special.gammaln(y + 1) + y - y * np.log(y + (y == 0))
    if np.any(large := y > 100):
        y = np.maximum(y, 100)
        return np.where(large, np.log(2 * np.pi * y) / 2 + stirling_error(y), loss)
    return loss


def stirling_error(x: Floats, order: int = 0) -> Floats:
    """log Γ(x) less Stirling's formula for it, or the derivative of that `order`, up to 2."""
    multiples = _SERIES * [1, -_POWERS, _POWERS * (_POWERS + 1)][order]
    inverse = 1 / np.maximum(x, _SERIES_FROM)
    series = np.polyval(multiples[::-1], inverse * inverse) * inverse ** (order + 1)
    if order == 0:
        direct = special.gammaln(x) - (x - 0.5) * np.log(x) + x - np.log(2 * np.pi) / 2
    elif order == 1:
        direct = special.digamma(x) - np.log(x) + 0.5 / x
    else:
        direct = special.zeta(2, x) - (1 + 0.5 / x) / x
    return np.where(x < _SERIES_FROM, direct, series)
