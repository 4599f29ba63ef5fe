"""Pieces of count likelihoods, in forms that keep their digits however large the counts are."""

from __future__ import annotations

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats
from glmkit.engine.links import quick_exp

# Stirling's series has these multiples of 1/x, 1/x³, ... From here on it is exact to rounding.
_SERIES = np.array([1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360_360])
_POWERS = np.arange(1, 12, 2)
_DERIVATIVES = _SERIES * [np.ones(6), -_POWERS, _POWERS * (_POWERS + 1)]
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
        error = np.polyval(_SERIES[::-1], 1 / y / y) / y
        return np.where(large, np.log(2 * np.pi * y) / 2 + error, loss)
    return loss


def stirling_errors(x: Floats) -> Floats:
    """log Γ(x) less Stirling's formula for it, and its two derivatives, along a new first axis."""
    inverse = 1 / np.maximum(x, _SERIES_FROM)
    value, first, second = np.inner(_DERIVATIVES, inverse[..., None] ** _POWERS)
    log_x = np.log(x)
    direct = (
        special.gammaln(x) - (x - 0.5) * log_x + x - np.log(2 * np.pi) / 2,
        special.digamma(x) - log_x + 0.5 / x,
        special.zeta(2, x) - (1 + 0.5 / x) / x,
    )
    return np.where(x < _SERIES_FROM, direct, (value, first * inverse, second * inverse**2))
