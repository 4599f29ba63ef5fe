"""The Gaussian family."""

from __future__ import annotations

from typing import Any

import numpy as np

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.blocks import Block
from glmkit.engine.likelihood import Local, Totals
from glmkit.families.family import Family


class Gaussian(Family):
    distribution = r_family = "gaussian"
    aliases = ("normal",)
    links = ("identity", "log", "inverse")
    mean_range = (-np.inf, np.inf)
    has_scale = normal_errors = True
    observed_is_expected = False

    def form(self, link: str) -> type[Family]:
        return LeastSquares if link == "identity" else Gaussian

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    @property
    def convex(self) -> bool:
        return self.quadratic

    @property
    def can_separate(self) -> bool:
        """Under a log or inverse link, a group that averages zero or less has no estimate."""
        return not self.quadratic

    def unsettled(self, eta: Floats, block: Block, negligible: float) -> Floats:
        size = np.abs(self.mean(eta))
        change = size * (size + 2 * np.abs(block.y))  # in the deviance, if the mean were zero
        return 1.0 - (block.weighted(change) <= negligible)

    def inspect(
        self, eta: Floats, local: Local, information: Any, block: Block, negligible: float
    ) -> tuple[float, bool]:
        settled = self.can_separate and not self.unsettled(eta, block, negligible).all()
        return 2 * float(local.loss.sum()), settled

    def in_mean(self, mu: Floats, block: Block) -> Local:
        residual = block.y - mu
        return Local(0.5 * residual * residual, residual, np.ones(len(mu)))

    def constant(self, block: Block) -> float:
        if block.weights is None:
            return 0.0
        return -weighted_sum(np.log(block.single_weights), block.repeats)

    def minus_two_loglik(self, deviance: Any, totals: Totals) -> Any:
        return totals.rows * (np.log(2 * np.pi / totals.rows * deviance) + 1) + totals.constant

    def resolution(self, totals: Totals) -> float:
        return 1e-29 * totals.squares


class LeastSquares(Gaussian):
    """The identity link, under which the loss is exactly quadratic."""

    quadratic = bounded = observed_is_expected = True
    steepness = 0.0
    regression = "linear"
    title = "Linear regression"
    estimator = "least squares"

    def unweighted(self, eta: Floats, block: Block) -> Local:
        return self.in_mean(eta, block)

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        return 0.0, 0.0
