"""The binomial family. Each link has its own formulas, which stay accurate far into the tails."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx, gammaln

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block
from glmkit.engine.families.base import LOWEST_ETA, Family, Local
from glmkit.engine.families.counts import growth_cost


class Binomial(Family):
    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def loss(self, mu: Floats, block: Block) -> Floats:
        return _less_entropy(-block.y * np.log(mu) - (1 - block.y) * np.log1p(-mu), block)

    def at_limit(self, y: Floats) -> NDArray[np.bool_]:
        return (y == 0) | ((y == 1) & (self.link != "log"))

    @property
    def inward(self) -> int:
        return -(self.link == "log")

    def constant(self, block: Block) -> float:
        if block.entropy is None:
            return 0.0
        weights = np.ones(len(block)) if block.weights is None else block.weights
        # As in R, the weights of a proportion are its trials unless those are given too.
        trials = weights if block.trials is None else block.trials
        successes = trials * block.y
        ways = gammaln(trials + 1) - gammaln(successes + 1) - gammaln(trials - successes + 1)
        return 2 * float(weights @ (block.entropy - ways / trials))


class Logit(Binomial):
    bounded = True
    steepness = 1.0

    def unweighted(self, eta: Floats, block: Block) -> Local:
        loss, slope, curvature = logistic_local(eta, block.y)
        return Local(_less_entropy(loss, block), slope, curvature)

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        odds = _odds(eta)
        rest = 1 / (1 + odds)
        return odds * rest, rest

    def dual_cost(self, moves: Floats, eta: Floats, block: Block) -> Floats:
        mu, rest = self.rates(eta, block)
        weights = 2.0 if block.weights is None else 2 * block.weights
        events, others = moves * rest, moves * -mu
        events += 1
        others += 1
        return growth_cost(events) @ (weights * mu) + growth_cost(others) @ (weights * rest)


def logistic_local(eta: Floats, y: Any) -> Local:
    odds = _odds(eta)
    rest = odds + 1
    loss = np.log(rest)
    np.maximum(loss, eta, out=loss)  # log(1 + exp(eta)) is eta itself where the odds were capped
    loss -= y * eta
    np.divide(1, rest, out=rest)
    odds *= rest
    # y - mu would be mere rounding near 1, and over a tiny curvature would give wild steps.
    slope = y * rest
    slope += (y - 1) * odds
    rest *= odds
    return Local(loss, slope, rest)


def _odds(eta: Floats) -> Floats:
    capped = np.maximum(eta, LOWEST_ETA)
    return np.exp(np.minimum(capped, -LOWEST_ETA, out=capped), out=capped)


class Probit(Binomial):
    observed_is_expected = False
    bounded = True

    def unweighted(self, eta: Floats, block: Block) -> Local:
        size, log_tail, tail_ratio, body_ratio = _normal_tails(eta)
        unlikely = np.where(eta < 0, block.y, 1 - block.y)
        likely = 1 - unlikely
        loss = -unlikely * log_tail - likely * np.log(1 - np.exp(np.maximum(log_tail, LOWEST_ETA)))
        unlikely *= tail_ratio
        likely *= body_ratio
        slope = np.where(eta < 0, unlikely - likely, likely - unlikely)
        curvature = unlikely * (tail_ratio - size) + likely * (body_ratio + size)
        return Local(_less_entropy(loss, block), slope, np.abs(curvature))

    def expected_curvature(self, eta: Floats) -> Floats:
        _, _, tail_ratio, body_ratio = _normal_tails(eta)
        return tail_ratio * body_ratio

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        # With the inverse Mills ratio r as slope, curvature rises with r and curvature / r falls.
        size, _, tail_ratio, body_ratio = _normal_tails(eta)
        inward, outward = tail_ratio - size, body_ratio + size
        up, down = np.where(eta < 0, inward, outward), np.where(eta < 0, outward, inward)
        return up * (block.y > 0), down * (block.y < 1)


def _normal_tails(eta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """|eta|, the log of the smaller tail, and the density over the smaller and the larger tail."""
    size = np.abs(eta)
    scaled = erfcx(size * 0.5**0.5)
    log_tail = np.log(scaled / 2) - size * size / 2
    tail, tail_ratio = np.exp(np.maximum(log_tail, LOWEST_ETA)), (2 / np.pi) ** 0.5 / scaled
    return size, log_tail, tail_ratio, tail_ratio * tail / (1 - tail)


class CLogLog(Binomial):
    observed_is_expected = False
    bounded = True

    def unweighted(self, eta: Floats, block: Block) -> Local:
        hazard, mu, pull = _hazards(eta)
        events, others = block.y, (1 - block.y) * hazard
        loss = events * np.maximum(-np.log(mu), -eta) + others
        curvature = events * pull * _event_rate(hazard, pull) + others
        return Local(_less_entropy(loss, block), events * pull - others, curvature)

    def expected_curvature(self, eta: Floats) -> Floats:
        hazard, _, pull = _hazards(eta)
        return hazard * pull

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        hazard, _, pull = _hazards(eta)
        return _event_rate(hazard, pull) * (block.y > 0), 1.0


def _hazards(eta: Floats) -> tuple[Floats, Floats, Floats]:
    """exp(eta), the mean, and an event's slope."""
    hazard = np.exp(eta.clip(LOWEST_ETA, 600))
    capped = np.minimum(hazard, -LOWEST_ETA)
    mu = -np.expm1(-capped)
    return hazard, mu, capped * np.exp(-capped) / mu


def _event_rate(hazard: Floats, pull: Floats) -> Floats:
    # hazard + pull - 1 cancels for a small hazard, where it tends to hazard / 2.
    return np.where(hazard < 1e-6, hazard / 2, np.minimum(hazard, -LOWEST_ETA) + pull - 1)


def _less_entropy(loss: Floats, block: Block) -> Floats:
    return loss if block.entropy is None else loss - block.entropy
