"""Link functions. None clips its result, since separation is found from means near their limits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats

# exp() of less than this is as good as zero, and going on to denormal numbers is very slow.
LOWEST_ETA = -100.0


@dataclass(frozen=True)
class Link:
    in_statsmodels: str
    predictor: Callable[[Floats], Floats]  # from the mean
    mean: Callable[[Floats], Floats]  # from the linear predictor
    derivative: Callable[[Floats], Floats]  # of the mean, against the linear predictor
    second_derivative: Callable[[Floats], Floats]


def quick_exp(values: Floats, highest: float = np.inf) -> Floats:
    # NumPy clips several times faster than it takes the maximum with a number.
    clipped = values.clip(LOWEST_ETA, highest)
    return np.exp(clipped, out=clipped)


def normal_density(eta: Floats) -> Floats:
    return np.exp(-0.5 * eta * eta) / np.sqrt(2 * np.pi)


def _logistic(eta: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(eta, -700)))


def _logistic_density(eta: Floats) -> Floats:
    return _logistic(eta) * _logistic(-eta)


def _hazard(eta: Floats) -> Floats:
    return np.exp(np.minimum(eta, 100))


LINKS = {
    "identity": Link("Identity", lambda mu: mu, lambda eta: eta, np.ones_like, np.zeros_like),
    "log": Link("Log", np.log, np.exp, np.exp, np.exp),
    "inverse": Link(
        "InversePower",
        lambda mu: 1 / mu,
        lambda eta: 1 / eta,
        lambda eta: -1 / eta**2,
        lambda eta: 2 / eta / eta**2,
    ),
    "sqrt": Link(
        "Sqrt",
        np.sqrt,
        lambda eta: np.where(eta < 0, np.nan, eta**2),
        lambda eta: 2 * eta,
        lambda eta: np.full_like(eta, 2),
    ),
    "logit": Link(
        "Logit",
        special.logit,
        _logistic,
        _logistic_density,
        lambda eta: -np.tanh(eta / 2) * _logistic_density(eta),
    ),
    "probit": Link(
        "Probit",
        special.ndtri,
        special.ndtr,
        normal_density,
        lambda eta: -eta * normal_density(eta),
    ),
    "cloglog": Link(
        "CLogLog",
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: -np.expm1(-_hazard(eta)),
        lambda eta: np.exp(eta - _hazard(eta)),
        lambda eta: np.exp(eta - _hazard(eta)) * (1 - _hazard(eta)),
    ),
}
