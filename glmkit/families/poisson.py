"""The Poisson and quasi-Poisson families."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.blocks import Block
from glmkit.engine.likelihood import Local
from glmkit.engine.links import quick_exp
from glmkit.families.counts import count_loss, saturated_loss
from glmkit.families.family import Family, Ratio, Rule

# Below this, the quicker form of the loss is accurate to about 1e-12.
_LARGE_COUNT = 1_000


class Poisson(Family):
    distribution = r_family = "poisson"
    links = ("log", "identity", "sqrt")
    for_counts = True
    observed_is_expected = False

    @property
    def title(self) -> str:
        return f"{self.name.title()} regression" + f" ({self.link} link)" * (self.link != "log")

    @property
    def wider_families(self) -> tuple[str, ...]:
        return () if self.is_quasi else ("negative-binomial", "quasi-poisson")

    @property
    def ratio(self) -> Ratio | None:
        return Ratio("Rate ratio", "rate ratios", "rate") if self.link == "log" else None

    def form(self, link: str) -> type[Family]:
        return PoissonLog if link == "log" else Poisson

    def rules(self, y: Floats, trials: Floats | None, successes: bool) -> Iterator[Rule]:
        advice = f"The {self.name} family takes no negative count. Correct it, or use gaussian."
        yield Rule(y >= 0, advice)

    def counts(self, mean: Floats, trials: Floats) -> Any:
        from scipy.stats import poisson

        return poisson(mean)

    def variance(self, mu: Floats) -> Floats:
        return mu

    @property
    def has_edge(self) -> bool:
        return self.link != "log"

    def in_mean(self, mu: Floats, block: Block) -> Local:
        ratio = block.y / mu
        return Local(count_loss(block.y, block.log_y, np.log(mu)), ratio - 1, ratio / mu)

    def constant(self, block: Block) -> float:
        rows = np.flatnonzero(block.y)
        weights = None if block.weights is None else block.weights[rows]
        return 2 * weighted_sum(saturated_loss(block.y[rows]), weights)


class PoissonLog(Poisson):
    bounded = observed_is_expected = True
    steepness = 1.0

    def unweighted(self, eta: Floats, block: Block) -> Local:
        mu = quick_exp(eta)
        score = block.y - mu
        if block.largest_count > _LARGE_COUNT:
            return Local(count_loss(block.y, block.log_y, eta), score, mu)
        loss = block.log_y - eta
        loss *= block.y
        loss -= score
        return Local(loss, score, mu)

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        return 0.0, 1.0

    def dual_cost(self, moves: Floats, eta: Floats, block: Block) -> Floats:
        weights = block.weighted(quick_exp(eta))
        return 2 * (growth_cost(moves + 1, weights) - moves @ weights)


def growth_cost(ratio: Floats, weights: Floats) -> Floats:
    """The weighted sum of ratio × log(ratio), with room for rounding. It overwrites `ratio`."""
    ratio *= np.log(ratio)
    return ratio @ weights + 1e-15 * weights.sum()
