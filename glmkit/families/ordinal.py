"""Ordered classes, by a cumulative link: P(class k or lower) = F(threshold k - predictor)."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.blocks import Block, Layout
from glmkit.engine.curvature import SharedCurvature
from glmkit.engine.likelihood import Local
from glmkit.engine.links import LINKS
from glmkit.families.binomial import Logit, yes_or_no
from glmkit.families.family import Family, Ratio, RCall
from glmkit.limits import LimitError
from glmkit.messages import say

# Every row holds a few numbers for each class, and its leverage needs one for each pair.
_MOST_CLASSES = 200


class Ordinal(Family):
    """Each linear predictor is the slopes' sum less one threshold."""

    distribution = "ordinal"
    aliases = ("proportional-odds",)
    links = ("logit", "probit", "cloglog")
    mean_range = (0, 1)
    # Errors come from the observed curvature, as those of R's clm and polr do.
    several_equations = shares_slopes = for_classes = is_ordered = observed_is_expected = True
    suits_firth = False
    intercept_column = -1.0

    @property
    def title(self) -> str:
        return f"Ordinal regression ({self.link} link)"

    @cached_property
    def predictors(self) -> int:
        return self.classes - 1

    def form(self, link: str) -> type[Family]:
        return ProportionalOdds if link == "logit" else Ordinal

    def thresholds(self, labels: list[str]) -> list[str]:
        return [f"{lower}|{upper}" for lower, upper in pairwise(labels)]

    def check_size(self, columns: int) -> None:
        if self.classes > _MOST_CLASSES:
            raise LimitError(
                f"The response has {self.classes:,} ordered classes, past the limit of "
                f"{_MOST_CLASSES}. Merge neighbouring classes.",
                say("If it is a measurement, give {family='gaussian'}."),
            )

    def in_r(self) -> RCall:
        return RCall("ordinal::clm", (f'link = "{self.link}"',))

    def first_intercepts(self) -> Floats:
        return self.predictor(np.arange(1, self.classes) / self.classes)

    def constant(self, block: Block) -> float:
        return 0.0

    def mean(self, eta: Floats) -> Floats:
        """With S = 1 - F, as F(a) S(b) - F(b) S(a), which keeps its digits in both tails."""
        below, above = (np.exp(-self._side(-eta, below).loss) for below in (True, False))
        between = (below[1:] * above[:-1] - below[:-1] * above[1:]).clip(0)
        return np.concatenate([below[:1], between, above[-1:]])

    def jacobian(self, eta: Floats) -> Floats:
        signs = np.diff(np.eye(self.classes), axis=1)
        return signs[..., None] * LINKS[self.link].derivative(-eta)

    def unweighted(self, eta: Floats, block: Block) -> Local:
        """A class between cuts b and a has the chance F(a) S(b) (1 - exp(-gap in log odds))."""
        y, size, last = block.y.astype(np.intp), len(block), self.predictors
        # Positions in `eta`. The first class has no lower cut and the last no upper one.
        rows, has_upper, has_lower = np.arange(size), y < last, y > 0
        uppers, lowers = (y - ~has_upper) * size + rows, (y - has_lower) * size + rows
        a, b = -eta.take(uppers), -eta.take(lowers)
        top, bottom = self._side(a, True), self._side(b, False)
        (high, high_rise, high_bend), (low, low_rise, low_bend) = map(self._log_odds, (a, b))
        inner = has_upper & has_lower
        chance = -np.expm1((low - high) * inner - ~inner)
        pull = (1 / chance - 1) * inner
        stiffness = pull * (1 + pull)
        loss = top.loss * has_upper + bottom.loss * has_lower - np.log(chance) * inner
        if size and (np.diff(eta[:, 0]) >= 0).any():  # The thresholds are out of order.
            loss[:] = np.nan

        score, diagonal, beside = np.zeros((3, last, size))
        flat, curvature = score.reshape(-1), diagonal.reshape(-1)
        flat[uppers] = -top.score * has_upper - pull * high_rise
        flat[lowers] -= bottom.score * has_lower - pull * low_rise
        curvature[uppers] = top.curvature * has_upper + stiffness * high_rise**2 - pull * high_bend
        curvature[lowers] += (
            bottom.curvature * has_lower + stiffness * low_rise**2 + pull * low_bend
        )
        beside.reshape(-1)[lowers] = -stiffness * high_rise * low_rise
        return Local(loss, score, SharedCurvature(diagonal, beside[:-1]))

    def unsettled(self, eta: Floats, block: Block, negligible: float) -> Any:
        pulls = np.abs(self.local(eta, block).score) > negligible
        return SharedCurvature(pulls.astype(np.float64), np.zeros_like(eta[1:]))

    def inspect(
        self, eta: Floats, local: Local, information: Any, block: Block, negligible: float
    ) -> tuple[float, bool]:
        cuts = np.count_nonzero(block.y) + np.count_nonzero(block.y < self.predictors)
        return np.nan, bool(np.count_nonzero(np.abs(local.score) > negligible) < cuts)

    def _side(self, cut: Floats, below: bool) -> Local:
        """The loss of falling below a cut, or above it, which is that of a binomial row."""
        outcomes = Arrays((), np.full(cut.size, float(below)))
        block = Block(outcomes, Layout.of((), cut.size), packed=False)
        found = Logit("logit").with_link(self.link).unweighted(cut.ravel(), block)
        return Local(*(each.reshape(cut.shape) for each in found))

    def _log_odds(self, cut: Floats) -> tuple[Any, Any, Any]:
        """Of falling below a cut, with its first two derivatives."""
        below, above = self._side(cut, True), self._side(cut, False)
        return above.loss - below.loss, below.score - above.score, above.curvature - below.curvature


class ProportionalOdds(Ordinal):
    """A row's loss is two logistic losses and one of the gap between its thresholds."""

    title = "Proportional-odds logistic regression"
    ratio = Ratio("Odds ratio", "odds ratios", "odds of being below it")
    steepness = 1.0

    def own_strain(self, beta: Floats, steps: Floats) -> Any:
        gaps, moves = np.diff(beta[: self.predictors]), np.diff(steps[: self.predictors], axis=0)
        return (np.abs(moves) / np.tanh(gaps / 2)[:, None]).max(axis=0, initial=0)

    def _side(self, cut: Floats, below: bool) -> Local:
        return yes_or_no(cut, -1.0 if below else 1.0)

    def _log_odds(self, cut: Floats) -> tuple[Any, Any, Any]:
        return cut, 1.0, 0.0
