"""Link functions. None clips its result, since separation is found from means near their limits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats


@dataclass(frozen=True)
class Link:
    predictor: Callable[[Floats], Floats]  # from the mean
    mean: Callable[[Floats], Floats]  # from the linear predictor
    derivative: Callable[[Floats], Floats]  # of the mean, against the linear predictor
    in_statsmodels: str


def normal_density(eta: Floats) -> Floats:
    return np.exp(-0.5 * eta * eta) / np.sqrt(2 * np.pi)


def _logistic(eta: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(eta, -700)))


LINKS = {
    "identity": Link(lambda mu: mu, lambda eta: eta, np.ones_like, "Identity"),
    "log": Link(np.log, np.exp, np.exp, "Log"),
    "inverse": Link(
        lambda mu: 1 / mu, lambda eta: 1 / eta, lambda eta: -1 / eta**2, "InversePower"
    ),
    "sqrt": Link(
        np.sqrt, lambda eta: np.where(eta < 0, np.nan, eta**2), lambda eta: 2 * eta, "Sqrt"
    ),
    "logit": Link(special.logit, _logistic, lambda eta: _logistic(eta) * _logistic(-eta), "Logit"),
    "probit": Link(special.ndtri, special.ndtr, normal_density, "Probit"),
    "cloglog": Link(
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: -np.expm1(-np.exp(np.minimum(eta, 100))),
        lambda eta: np.exp(eta - np.exp(np.minimum(eta, 100))),
        "CLogLog",
    ),
}
