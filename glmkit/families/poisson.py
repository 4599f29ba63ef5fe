"""The Poisson and quasi-Poisson families."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import gammaln

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block
from glmkit.engine.likelihood import Local, quick_exp
from glmkit.families.family import Family, Ratio, RCall, Rule


class Poisson(Family):
    distribution = "poisson"
    links = ("log", "identity", "sqrt")
    for_counts = True

    @property
    def title(self) -> str:
        return f"{self.name.title()} regression" + f" ({self.link} link)" * (self.link != "log")

    @property
    def wider_families(self) -> tuple[str, ...]:
        return () if self.is_quasi else ("negative-binomial", "quasi-poisson")

    @property
    def suits_firth(self) -> bool:
        return self.link == "log" and not self.is_quasi

    @property
    def ratio(self) -> Ratio | None:
        return Ratio("Rate ratio", "rate ratios", "rate") if self.link == "log" else None

    def form(self, link: str) -> type[Family]:
        return PoissonLog if link == "log" else Poisson

    def rules(self, y: Floats, trials: Floats | None, successes: bool) -> Iterator[Rule]:
        advice = f"The {self.name} family takes no negative count. Correct it, or use gaussian."
        yield Rule(y >= 0, advice)

    def in_r(self) -> RCall:
        return self._r_glm("poisson", needs_start=self.link != "log")

    def in_statsmodels(self) -> Any:
        return self._statsmodels("Poisson")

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
        score = block.y - mu
        loss = block.log_y - eta
        loss *= block.y
        loss -= score
        return Local(loss, score, mu)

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
