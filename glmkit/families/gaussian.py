"""The Gaussian and Gamma families."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import gammaln

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.blocks import Block
from glmkit.engine.loss import Family, Local, Totals


class Gaussian(Family):
    estimates_dispersion = True

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def loss(self, mu: Floats, block: Block) -> Floats:
        return 0.5 * (block.y - mu) ** 2

    def constant(self, block: Block) -> float:
        return 0.0 if block.weights is None else -float(np.log(block.weights).sum())

    def minus_two_loglik(self, deviance: Any, totals: Totals) -> Any:
        return totals.rows * (np.log(2 * np.pi / totals.rows * deviance) + 1) + totals.constant

    def resolution(self, totals: Totals) -> float:
        return 1e-29 * totals.squares


class LeastSquares(Gaussian):
    """The identity link, under which the loss is exactly quadratic."""

    bounded = True
    steepness = 0.0

    def unweighted(self, eta: Floats, block: Block) -> Local:
        residual = block.y - eta
        return Local(0.5 * residual * residual, residual, np.ones(len(eta)))

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        return 0.0, 0.0


class Gamma(Family):
    estimates_dispersion = True

    def variance(self, mu: Floats) -> Floats:
        return mu * mu

    def loss(self, mu: Floats, block: Block) -> Floats:
        ratio = block.y / mu
        return ratio - 1 - np.log(ratio)

    def constant(self, block: Block) -> float:
        return 2 * weighted_sum(block.log_y, block.weights)

    def minus_two_loglik(self, deviance: Any, totals: Totals) -> Any:
        shape = np.divide(totals.weight, deviance)
        # Stirling's series takes over where the difference of large terms would be noise.
        exact = shape * np.log(shape) - shape - gammaln(shape)
        series = np.log(shape / (2 * np.pi)) / 2 - 1 / (12 * shape) + 1 / (360 * shape**3)
        return totals.weight * (1 - 2 * np.where(shape < 300, exact, series)) + totals.constant

    def resolution(self, totals: Totals) -> float:
        return 1e-18 * totals.weight


class GammaInverse(Gamma):
    bounded = True

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        return 2 / eta, 0.0


class GammaLog(Gamma):
    observed_is_expected = False
    bounded = True
    steepness = 1.0

    def unweighted(self, eta: Floats, block: Block) -> Local:
        log_ratio = block.log_y - eta
        excess = np.expm1(log_ratio)
        return Local(excess - log_ratio, excess, np.exp(log_ratio))

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        return 1.0, 0.0
