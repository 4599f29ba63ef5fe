"""The Poisson and negative binomial families."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block
from glmkit.engine.loss import Family, Local, quick_exp


class Poisson(Family):
    def variance(self, mu: Floats) -> Floats:
        return mu

    def loss(self, mu: Floats, block: Block) -> Floats:
        return block.y * (block.log_y - np.log(mu)) - (block.y - mu)

    @property
    def inward(self) -> int:
        return int(self.link != "log")

    def constant(self, block: Block) -> float:
        rows = np.flatnonzero(block.y)
        y = block.y[rows]
        terms = gammaln(y + 1) + y - y * block.log_y[rows]
        return 2 * float(terms.sum() if block.weights is None else terms @ block.weights[rows])


class PoissonLog(Poisson):
    bounded = True
    steepness = 1.0

    def unweighted(self, eta: Floats, block: Block) -> Local:
        mu = quick_exp(eta)
        slope = block.y - mu
        loss = block.log_y - eta
        loss *= block.y
        loss -= slope
        return Local(loss, slope, mu)

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        return 0.0, 1.0

    def dual_cost(self, moves: Floats, eta: Floats, block: Block) -> Floats:
        mu = quick_exp(eta)
        weights = mu if block.weights is None else mu * block.weights
        return 2 * (growth_cost(moves + 1) @ weights - moves @ weights)


def growth_cost(ratio: Floats) -> Floats:
    """ratio × log(ratio), in place."""
    ratio *= np.log(ratio)
    return ratio


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """At a given `theta`. Its constant is Poisson's; see `theta.py` for the part that varies."""

    theta: float = 1.0

    observed_is_expected = False

    def variance(self, mu: Floats) -> Floats:
        return mu + mu * mu / self.theta

    def loss(self, mu: Floats, block: Block) -> Floats:
        y = block.y
        shortfall = (y + self.theta) * np.log1p((y - mu) / (mu + self.theta))
        return y * (block.log_y - np.log(mu)) - shortfall

    def unweighted(self, eta: Floats, block: Block) -> Local:
        if self.link != "log":
            return super().unweighted(eta, block)
        mu = quick_exp(eta)
        share = self.theta / (self.theta + mu)
        curvature = mu * share * share * (1 + block.y / self.theta)
        return Local(self.loss(mu, block), (block.y - mu) * share, curvature)
