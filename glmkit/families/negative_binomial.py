"""The negative binomial family, whose theta is estimated with the coefficients."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.blocks import Block
from glmkit.engine.likelihood import ExtraTerms, Local, Totals, quick_exp
from glmkit.errors import GlmkitError
from glmkit.families.family import Family, RCall
from glmkit.families.poisson import Poisson

# Below this count a plain sum replaces the gamma function, which loses all digits as theta grows.
_MOST_SUMMED = 4_096
# Theta's own share of -2 log-likelihood, below which counts are nearly Poisson.
_NEAR_POISSON = 50


class NegativeBinomial(Poisson):
    """Its constant is Poisson's, so that its -2 log-likelihood tends to Poisson's deviance."""

    distribution = "negative-binomial"
    aliases = ("negbin",)
    extra_names = ("theta",)
    extra_count = 1
    observed_is_expected = suits_firth = False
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
                "kept. Give family='negative-binomial'."
            )
        return self

    def contains(self, other: Family) -> bool:
        return other.link == self.link and other.name in (self.name, Poisson.distribution)

    def in_r(self) -> RCall:
        return RCall("MASS::glm.nb", (f"link = {self.link}",), needs_start=self.link != "log")

    def in_statsmodels(self) -> Any:
        if self.theta == np.inf:
            return super().in_statsmodels()
        return self._statsmodels("NegativeBinomial", alpha=1 / self.theta)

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

    def extras_for_solver(self, extras: tuple[float, ...], totals: Totals) -> Floats:
        return np.log([min(extras[0] if extras else 1.0, _highest_start(totals))])

    def with_solved_extras(self, values: Floats) -> Self:
        return replace(self, extras=(float(np.exp(values[0])),))

    def extra_terms(self, eta: Floats, block: Block) -> ExtraTerms:
        theta, mu = self.theta, self.mean(eta)
        share = mu / (theta + mu)
        score = (block.y + theta) * share - theta * np.log1p(mu / theta)
        curvature = share * (block.y * (2 - share) - theta * share) - score
        sums = _count_terms(theta, *block.tally)
        sums[1:] += weighted_sum(score, block.weights), weighted_sum(curvature, block.weights)
        return ExtraTerms(sums[0], sums[1:2], sums[2:, None], None)

    def second_start(self, extra_loss: float, totals: Totals) -> tuple[float, ...]:
        """Near Poisson there may be one maximum at a finite theta and another at infinity."""
        if extra_loss >= _NEAR_POISSON:
            return ()
        highest = _highest_start(totals)
        return (highest if self.theta < highest * (1 - 1e-12) else 1.0,)


def _highest_start(totals: Totals) -> float:
    """The likelihood is flat where theta is huge, so a start there would never move."""
    return 100 * max(totals.squares / max(totals.response, 1e-300), 1)


def _count_terms(theta: float, counts: Floats, weights: Floats) -> Any:
    """The loss, score and curvature in log(theta) of the terms that hold no mean."""
    small = counts[counts <= _MOST_SUMMED].astype(np.intp)
    steps = np.arange(small.max(initial=0))
    share = steps / (theta + steps)
    terms = np.zeros((3, len(steps) + 1))
    terms[:, 1:] = -np.log1p(steps / theta), -share, share * (share - 1)
    each = terms.cumsum(axis=1)[:, small]
    if len(large := counts[len(small) :]):
        digammas = theta * (special.digamma(large + theta) - special.digamma(theta))
        closed = [
            special.gammaln(theta) - special.gammaln(large + theta) + large * np.log(theta),
            digammas - large,
            theta**2 * (special.zeta(2, theta) - special.zeta(2, large + theta)) - digammas,
        ]
        each = np.hstack([each, closed])
    each[0] += (counts + theta) * np.log1p(counts / theta) - counts
    return each @ weights
