"""Families in which each class has its own coefficients."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block
from glmkit.engine.curvature import ClassCurvature
from glmkit.engine.likelihood import Local
from glmkit.engine.links import quick_exp
from glmkit.families.binomial import yes_or_no
from glmkit.families.family import ODDS_RATIO, Family, RCall
from glmkit.limits import LimitError
from glmkit.messages import say

# Memory grows with the square of the count, and time with its square or cube.
_MOST_COEFFICIENTS = 3_000


class Classes(Family):
    links = ("logit",)
    mean_range = (0, 1)
    several_equations = for_classes = True
    ratio = ODDS_RATIO

    def inspect(
        self, eta: Floats, local: Local, information: Any, block: Block, negligible: float
    ) -> tuple[float, bool]:
        return np.nan, min(information.diagonal.min(), self.mean(eta).min()) <= negligible

    def check_size(self, columns: int) -> None:
        if (count := columns * self.predictors) > _MOST_COEFFICIENTS:
            raise LimitError(
                f"The response's {self.classes:,} classes and the {columns:,} columns make "
                f"{count:,} coefficients, past the limit of {_MOST_COEFFICIENTS:,}. Merge rare "
                "classes, or use fewer terms.",
                say("If the response is a measurement, give {family='gaussian'}."),
            )

    def constant(self, block: Block) -> float:
        return 0.0

    def members(self, block: Block) -> Floats:
        """1 where a row belongs to a class, with a row for each class."""
        return (block.y == np.arange(self.classes)[:, None]).astype(np.float64)


class Multinomial(Classes):
    """Log odds of each class against the first."""

    # A probability's relative change is a difference of two of the predictors' moves.
    steepness = 2.0
    distribution = "multinomial"
    title = "Multinomial logistic regression"
    takes_offset = False

    def compared_with(self, labels: list[str]) -> str:
        return labels[0]

    def in_r(self) -> RCall:
        return RCall("nnet::multinom", ())

    @property
    def coefficient_metric(self) -> Floats:
        """Each class is measured from the mean of all, so that the first is not special."""
        return np.eye(self.predictors) - 1 / self.classes

    def jacobian(self, eta: Floats) -> Floats:
        mean = self.mean(eta)
        return mean[:, None] * (np.eye(len(mean))[:, 1:, None] - mean[1:])

    @cached_property
    def predictors(self) -> int:
        return self.classes - 1

    def mean(self, eta: Floats) -> Floats:
        return self._softmax(eta)[0]

    def unweighted(self, eta: Floats, block: Block) -> Local:
        mu, log_total = self._softmax(eta)
        members = self.members(block)[1:]
        loss = log_total - np.einsum("kn,kn->n", members, eta)
        rest = self._others(mu)
        return Local(loss, np.where(members, rest, -mu[1:]), ClassCurvature(mu[1:] * rest, mu[1:]))

    def unsettled(self, eta: Floats, block: Block, negligible: float) -> Any:
        possible = (block.weighted(self.mean(eta)) > negligible) | (self.members(block) > 0)
        even = possible / possible.sum(axis=0)
        return ClassCurvature(even[1:] * self._others(even), even[1:])

    def _softmax(self, eta: Floats) -> tuple[Floats, Floats]:
        top = eta.max(axis=0, initial=0)
        odds = quick_exp(np.vstack([-top, eta - top]))
        total = odds.sum(axis=0)
        return odds / total, top + np.log(total)

    def _others(self, mu: Floats) -> Floats:
        """1 - mu for all classes but the first, as a sum that keeps its digits when mu nears 1."""
        likeliest = mu > 0.5
        return np.where(likeliest[1:], mu.sum(axis=0, where=~likeliest), 1 - mu[1:])


class OneVsRest(Classes):
    """A logistic regression for each class. Its probabilities are scaled to add up to one."""

    steepness = 1.0
    distribution = "one-vs-rest"
    aliases = ("ovr",)
    title = "One-vs-rest logistic regression"
    is_joint = False

    def compared_with(self, labels: list[str]) -> str:
        return "all the others"

    def jacobian(self, eta: Floats) -> Floats:
        mean, each = self.mean(eta), super().mean(eta)
        return mean[:, None] * (np.eye(len(mean))[..., None] - mean) * (1 - each)

    @cached_property
    def predictors(self) -> int:
        return self.classes

    def mean(self, eta: Floats) -> Floats:
        each = super().mean(eta)
        return each / each.sum(axis=0)

    def unweighted(self, eta: Floats, block: Block) -> Local:
        loss, score, curvature = yes_or_no(eta, 1 - 2 * self.members(block))
        return Local(loss.sum(axis=0), score, ClassCurvature(curvature))

    def unsettled(self, eta: Floats, block: Block, negligible: float) -> Any:
        loss = yes_or_no(eta, 1 - 2 * self.members(block)).loss
        return ClassCurvature((block.weighted(loss) > negligible).astype(np.float64))
