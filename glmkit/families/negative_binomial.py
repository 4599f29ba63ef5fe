"""The negative binomial family, whose theta is estimated with the coefficients."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.blocks import Block
from glmkit.engine.likelihood import ExtraTerms, Local, Totals
from glmkit.engine.links import LINKS, LOWEST_ETA
from glmkit.errors import GlmkitError
from glmkit.families.counts import stirling_errors
from glmkit.families.family import Family, RCall
from glmkit.families.poisson import Poisson
from glmkit.messages import say

# Theta's own share of -2 log-likelihood, below which counts are nearly Poisson.
_NEAR_POISSON = 50


class NegativeBinomial(Poisson):
    """Its constant is Poisson's, so that its -2 log-likelihood tends to Poisson's deviance."""

    distribution = "negative-binomial"
    aliases = ("negbin",)
    extra_names = ("theta",)
    extra_count = 1
    wider_families = ()
    remarks = ("The shape parameter θ was estimated with the coefficients.",)

    @property
    def theta(self) -> float:
        return self.extras[0] if self.extras else 1.0

    @property
    def title(self) -> str:
        return "Negative binomial regression" + f" ({self.link} link)" * (self.link != "log")

    def shown_extras(self) -> dict[str, float | str]:
        return {"theta": self.theta if self.theta < 1e8 else "unbounded, so this is Poisson's fit"}

    def form(self, link: str) -> type[Family]:
        return NegativeBinomial

    def like(self, theirs: Any) -> Family:
        if theirs.alpha != 1:
            raise GlmkitError(
                f"The negative binomial's alpha is estimated, so alpha={theirs.alpha} cannot be "
                "kept.",
                say("Give {family='negative-binomial'}."),
            )
        return self

    def contains(self, other: Family) -> bool:
        return other.link == self.link and other.name in (self.name, Poisson.distribution)

    def counts(self, mean: Floats, trials: Floats) -> Any:
        from scipy.stats import nbinom

        if self.theta >= 1e8:
            return super().counts(mean, trials)
        return nbinom(self.theta, self.theta / (self.theta + mean))

    def in_r(self) -> RCall:
        return RCall("MASS::glm.nb", (f"link = {self.link}",), needs_start=self.link != "log")

    def in_statsmodels(self) -> Any:
        if self.theta == np.inf:
            return super().in_statsmodels()
        return self._statsmodels("NegativeBinomial", alpha=1 / self.theta)

    def variance(self, mu: Floats) -> Floats:
        return mu + mu * mu / self.theta

    @property
    def convex(self) -> bool:
        return self.link == "log"

    def in_mean(self, mu: Floats, block: Block) -> Local:
        y, theta = block.y, self.theta
        share = theta / (mu + theta)
        score = (y / mu - 1) * share
        return Local(self._loss(mu, y), score, y / mu**2 * share + score / (mu + theta))

    def _loss(self, mu: Floats, y: Floats) -> Floats:
        """In this form, no term is much larger than the score."""
        theta = self.theta
        total, gap = mu + theta, y - mu
        own = _log_ratio(gap * theta, y * total + (y == 0), mu * (y + theta))
        return y * own - theta * _log_ratio(gap, y + theta, total)

    def unweighted(self, eta: Floats, block: Block) -> Local:
        if self.link != "log":
            return super().unweighted(eta, block)
        capped = eta.clip(LOWEST_ETA, -LOWEST_ETA)
        mu = np.exp(capped)
        share = self.theta / (self.theta + mu)
        score = (block.y - mu) * share
        # Past the caps, the loss is a straight line.
        loss = self._loss(mu, block.y) - score * (eta - capped)
        return Local(loss, score, mu * share * share * (1 + block.y / self.theta))

    def expected_curvature(self, eta: Floats) -> Floats:
        capped = eta.clip(LOWEST_ETA, -LOWEST_ETA) if self.link == "log" else eta
        return super().expected_curvature(capped)

    def extras_for_solver(self, extras: tuple[float, ...], totals: Totals) -> Floats:
        return np.log([min(extras[0] if extras else 1.0, _highest_start(totals))])

    def with_solved_extras(self, values: Floats) -> Self:
        return replace(self, extras=(float(np.exp(values[0])),))

    def extra_terms(self, eta: Floats, block: Block) -> ExtraTerms:
        y, theta, log_link = block.y, self.theta, self.link == "log"
        capped = eta.clip(LOWEST_ETA, -LOWEST_ETA) if log_link else eta
        mu = self.mean(capped)
        total, gap = mu + theta, y - mu
        pull = theta * gap / total
        score = theta * (_log_ratio(gap, y + theta, total) - np.maximum(eta - capped, 0)) - pull
        curvature = -score - pull * pull / (y + theta)
        cross = -pull / total * (mu if log_link else LINKS[self.link].derivative(eta))
        sums = _count_terms(theta, *block.tally)
        sums[1:] += weighted_sum(score, block.weights), weighted_sum(curvature, block.weights)
        return ExtraTerms(sums[0], sums[1:2], sums[2:, None], block.weighted(cross)[None])

    def second_start(self, extra_loss: float, totals: Totals) -> tuple[float, ...]:
        """Near Poisson there may be one maximum at a finite theta and another at infinity."""
        if extra_loss >= _NEAR_POISSON:
            return ()
        highest = _highest_start(totals)
        return (highest if self.theta < highest * (1 - 1e-12) else 1.0,)


def _highest_start(totals: Totals) -> float:
    """The likelihood is flat where theta is huge, so a start there would never move."""
    return 100 * max(totals.squares / max(totals.response, 1e-300), 1)


def _log_ratio(difference: Floats, top: Floats, bottom: Floats) -> Floats:
    """log(top / bottom), accurate near 1 as well as far from it, given top - bottom."""
    return np.copysign(np.log1p(np.abs(difference) / np.minimum(top, bottom)), difference)


def _count_terms(theta: float, counts: Floats, weights: Floats) -> Floats:
    """The loss, score and curvature in log(theta) of the terms that hold no mean."""
    shifted, share = np.append(theta, theta + counts), counts / (theta + counts)
    errors = stirling_errors(shifted)
    value, first, second = errors[:, :1] - errors[:, 1:]
    loss = np.log1p(counts / theta) / 2 + value
    curvature = share * (1 - share) / 2 + theta * (first + theta * second)
    return np.array([loss, share / 2 - theta * first, curvature]) @ weights
