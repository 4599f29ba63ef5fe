"""The Gamma family."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.blocks import Block
from glmkit.engine.likelihood import Local, Totals
from glmkit.families.counts import saturated_loss
from glmkit.families.family import Family, Rule


class Gamma(Family):
    distribution = "gamma"
    r_family = "Gamma"
    exact_step_in_r = False
    links = ("inverse", "log", "identity")
    has_scale = True
    observed_is_expected = False

    def form(self, link: str) -> type[Family]:
        return {"inverse": GammaInverse, "log": GammaLog}.get(link, Gamma)

    def rules(self, y: Floats, trials: Floats | None, successes: bool) -> Iterator[Rule]:
        advice = "The gamma family takes only positive values. Try quasi-poisson or gaussian."
        yield Rule(y > 0, advice)

    def variance(self, mu: Floats) -> Floats:
        return mu * mu

    @property
    def convex(self) -> bool:
        return self.link != "identity"

    @property
    def one_sided(self) -> bool:
        return self.link != "log"

    def in_mean(self, mu: Floats, block: Block) -> Local:
        ratio = block.y / mu
        return Local(ratio - 1 - np.log(ratio), (ratio - 1) / mu, (2 * ratio - 1) / mu / mu)

    def constant(self, block: Block) -> float:
        return 2 * weighted_sum(block.log_y, block.weights)

    def minus_two_loglik(self, deviance: Any, totals: Totals) -> Any:
        shape = np.divide(totals.weight, deviance)
        return totals.weight * (1 + 2 * saturated_loss(shape) - 2 * np.log(shape)) + totals.constant

    def resolution(self, totals: Totals) -> float:
        return 1e-18 * totals.weight


class GammaInverse(Gamma):
    bounded = observed_is_expected = True

    def unweighted(self, eta: Floats, block: Block) -> Local:
        ratio, mu = block.y * eta, 1 / eta
        return Local(ratio - 1 - np.log(ratio), mu - block.y, mu * mu)

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        return 2 / eta, 0.0


class GammaLog(Gamma):
    bounded = True
    steepness = 1.0

    def unweighted(self, eta: Floats, block: Block) -> Local:
        log_ratio = block.log_y - eta
        excess = np.expm1(log_ratio)
        return Local(excess - log_ratio, excess, np.exp(log_ratio))

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        return 1.0, 0.0
