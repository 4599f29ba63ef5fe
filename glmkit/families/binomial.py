"""The binomial families. Each link has its own formulas, which stay accurate far into the tails."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block
from glmkit.engine.likelihood import Local
from glmkit.engine.links import LOWEST_ETA, quick_exp
from glmkit.families.counts import count_loss, saturated_loss
from glmkit.families.family import ODDS_RATIO, Family, Ratio, Rule
from glmkit.families.poisson import growth_cost
from glmkit.messages import say

_RATIOS = {
    "logit": ODDS_RATIO,
    "log": Ratio("Risk ratio", "risk ratios", "risk"),
    "cloglog": Ratio("Hazard ratio", "hazard ratios", "hazard", usual=False),
}


class Binomial(Family):
    distribution = r_family = "binomial"
    links = ("logit", "probit", "cloglog", "log")
    mean_range = (0, 1)
    for_events = True
    observed_is_expected = False

    @property
    def title(self) -> str:
        name = None if self.is_quasi else {"logit": "Logistic", "probit": "Probit"}.get(self.link)
        return f"{name} regression" if name else super().title

    @property
    def wider_families(self) -> tuple[str, ...]:
        return () if self.is_quasi else ("quasi-binomial",)

    @property
    def ratio(self) -> Ratio | None:
        return _RATIOS.get(self.link)

    def form(self, link: str) -> type[Family]:
        return {"logit": Logit, "probit": Probit, "cloglog": CLogLog, "log": LogBinomial}[link]

    def rules(self, y: Floats, trials: Floats | None, successes: bool) -> Iterator[Rule]:
        whole = "{} must be whole numbers. Correct it, or use quasi-binomial."
        if successes and trials is not None:
            advice = "Successes must be from 0 to the number of trials. Correct it."
            yield Rule((y >= 0) & (y <= trials), advice)
            if not self.is_quasi:
                yield Rule(_is_whole(y), whole.format("Successes"))
        else:
            advice = say(
                "A binomial response is two values, a proportion from 0 to 1, or whole numbers "
                "of successes with {trials=}. Correct it, or choose another family."
            )
            yield Rule((y >= 0) & (y <= 1), advice)
        if trials is not None and not self.is_quasi:
            yield Rule(_is_whole(trials), whole.format("Trials"), of_trials=True)

    def counts(self, mean: Floats, trials: Floats) -> Any:
        from scipy.stats import binom

        return binom(trials.round(), mean)

    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def at_limit(self, y: Floats) -> NDArray[np.bool_]:
        return (y == 0) | ((y == 1) & (not self.has_edge))

    def constant(self, block: Block) -> float:
        if block.is_binary:
            return 0.0
        # As in R, the weights of a proportion are its trials unless those are given too.
        trials = block.single_weights if block.trials is None else block.trials
        events, others = saturated_loss(trials * block.y), saturated_loss(trials * (1 - block.y))
        return 2 * float(block.row_weights @ ((events + others - saturated_loss(trials)) / trials))


class Logit(Binomial):
    regression = "logistic"
    bounded = observed_is_expected = True
    steepness = 1.0

    def unweighted(self, eta: Floats, block: Block) -> Local:
        if block.is_binary:
            return yes_or_no(eta, block.against)
        # A proportion is so many events and so many others.
        events, others, y = yes_or_no(eta, -1.0), yes_or_no(eta, 1.0), block.y
        loss = _loss(-events.loss, -others.loss, block)
        return Local(loss, y * events.score + (1 - y) * others.score, events.curvature)

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        odds = _odds(eta)
        rest = 1 / (1 + odds)
        return odds * rest, rest

    def dual_cost(self, moves: Floats, eta: Floats, block: Block) -> Floats:
        mu, rest = self.rates(eta, block)
        weights = block.weighted(2.0)
        events, others = moves * rest, moves * -mu
        events += 1
        others += 1
        return growth_cost(events, weights * mu) + growth_cost(others, weights * rest)


def yes_or_no(eta: Floats, against: Any) -> Local:
    """From the odds against each outcome, which keep their digits where y - mu would not."""
    surprise = eta * against
    odds = _odds(surprise)
    rest = odds + 1
    # The loss is the surprise itself where the odds were capped.
    loss = np.maximum(np.log1p(odds), surprise, out=surprise)
    odds /= rest
    curvature = np.divide(odds, rest, out=rest)
    odds *= against
    return Local(loss, np.negative(odds, out=odds), curvature)


def _odds(eta: Floats) -> Floats:
    return quick_exp(eta, -LOWEST_ETA)


class Probit(Binomial):
    bounded = True

    def unweighted(self, eta: Floats, block: Block) -> Local:
        size, log_tail, tail_ratio, body_ratio = _normal_tails(eta)
        unlikely = np.where(eta < 0, block.y, 1 - block.y)
        likely = 1 - unlikely
        log_body = np.log1p(-quick_exp(log_tail))
        logs = np.where(eta < 0, log_tail, log_body), np.where(eta < 0, log_body, log_tail)
        unlikely *= tail_ratio
        likely *= body_ratio
        score = np.where(eta < 0, unlikely - likely, likely - unlikely)
        curvature = unlikely * (tail_ratio - size) + likely * (body_ratio + size)
        return Local(_loss(*logs, block), score, np.abs(curvature))

    def expected_curvature(self, eta: Floats) -> Floats:
        _, _, tail_ratio, body_ratio = _normal_tails(eta)
        return tail_ratio * body_ratio

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        # With the inverse Mills ratio r as score, curvature rises with r and curvature / r falls.
        size, _, tail_ratio, body_ratio = _normal_tails(eta)
        inward, outward = tail_ratio - size, body_ratio + size
        up, down = np.where(eta < 0, inward, outward), np.where(eta < 0, outward, inward)
        return up * (block.y > 0), down * (block.y < 1)


def _normal_tails(eta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """|eta|, the log of the smaller tail, and the density over the smaller and the larger tail."""
    size = np.abs(eta)
    scaled = erfcx(size * 0.5**0.5)
    log_tail = np.log(scaled / 2) - size * size / 2
    tail, tail_ratio = quick_exp(log_tail), (2 / np.pi) ** 0.5 / scaled
    return size, log_tail, tail_ratio, tail_ratio * tail / (1 - tail)


class CLogLog(Binomial):
    bounded = True

    def unweighted(self, eta: Floats, block: Block) -> Local:
        hazard, mu, pull = _hazards(eta)
        events, others = block.y, (1 - block.y) * hazard
        loss = _loss(np.minimum(np.log(mu), eta), -hazard, block)
        curvature = events * pull * _event_rate(hazard, pull) + others
        return Local(loss, events * pull - others, curvature)

    def expected_curvature(self, eta: Floats) -> Floats:
        hazard, _, pull = _hazards(eta)
        return np.minimum(hazard, -LOWEST_ETA) * pull

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        hazard, _, pull = _hazards(eta)
        return _event_rate(hazard, pull) * (block.y > 0), 1.0


def _hazards(eta: Floats) -> tuple[Floats, Floats, Floats]:
    """exp(eta), the mean, and an event's score."""
    hazard = quick_exp(eta, 600)
    capped = np.minimum(hazard, -LOWEST_ETA)
    mu = -np.expm1(-capped)
    return hazard, mu, capped * np.exp(-capped) / mu


def _event_rate(hazard: Floats, pull: Floats) -> Floats:
    # hazard + pull - 1 cancels for a small hazard, where it tends to hazard / 2.
    return np.where(hazard < 1e-6, hazard / 2, np.minimum(hazard, -LOWEST_ETA) + pull - 1)


class LogBinomial(Binomial):
    has_edge = True

    def unweighted(self, eta: Floats, block: Block) -> Local:
        rest = -np.expm1(eta)
        others = (1 - block.y) * quick_exp(eta) / rest
        return Local(_loss(eta, np.log(rest), block), block.y - others, others / rest)

    def expected_curvature(self, eta: Floats) -> Floats:
        return quick_exp(eta) / -np.expm1(eta)

    def at_edge(self, y: Floats) -> NDArray[np.bool_]:
        return y == 1


def _loss(log_chance: Floats, log_rest: Floats, block: Block) -> Floats:
    """From the log probabilities of an event and of none. It is that of two Poisson counts."""
    y = block.y
    if block.is_binary:
        return (y - 1) * log_rest - y * log_chance
    return count_loss(y, block.log_y, log_chance) + count_loss(1 - y, block.log_rest, log_rest)


def _is_whole(values: Floats) -> NDArray[np.bool_]:
    return np.abs(values - np.rint(values)) <= 1e-9 * np.maximum(values, 1)
