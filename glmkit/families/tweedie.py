"""The Tweedie family, for amounts that are either zero or continuous."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.blocks import Block
from glmkit.engine.likelihood import ExtraTerms, Local, Totals
from glmkit.engine.links import quick_exp
from glmkit.errors import GlmkitError
from glmkit.families.compound_poisson import log_density
from glmkit.families.family import Family, RCall, Rule
from glmkit.messages import say

# An estimated power lies from 1.1 to 1.99. Below that the likelihood has many peaks, and at 2 the
# distribution changes its kind.
_MIDDLE, _REACH = 1.545, 0.445
# A loss that every row is given, so that the scale of a perfect fit stops short of zero.
_LEAST_LOSS = 1e-16
# Added to the loss of each positive row, since a search needs misfits that are never negative.
_LIFT = 25.0
_NUDGE = 2.0**-16


@dataclass(frozen=True)
class Tweedie:
    """The compound Poisson-gamma family, whose variance is φ times a power of the mean.

    Args:
        power: Between 1 and 2. To estimate it, give `family="tweedie"`.

    Example:
        >>> import glmkit
        >>> claims = glmkit.datasets.load("insurance")
        >>> glmkit.glm("Claims ~ Age", claims, family=glmkit.Tweedie(1.5)).family
        'tweedie(1.5)'
    """

    power: float

    def __post_init__(self) -> None:
        if not (isinstance(self.power, Real) and 1 < self.power < 2):
            raise GlmkitError(
                f"The Tweedie power is {self.power!r}, and must lie between 1 and 2.",
                say("To estimate it, give {family='tweedie'}. For a power of 1 give"),
                say("{family='quasi-poisson'}, and for 2 give {family='gamma'}."),
            )

    @property
    def family_name(self) -> str:
        """The same family as text, as the command line takes it."""
        return f"tweedie({float(self.power)})"


@dataclass(frozen=True)
class CompoundPoisson(Family):
    """Its extras are the scale φ, and the power unless that is given."""

    power: float | None = None
    # The average response. In this unit the scale and the power are nearly independent.
    _unit: float = field(default=1.0, kw_only=True, repr=False)

    distribution = "tweedie"
    links = ("log",)
    observed_is_expected = suits_firth = deviance_shows_dispersion = False
    estimates_dispersion = True
    support = "zero and positive"

    @property
    def name(self) -> str:
        return "tweedie" if self.power is None else Tweedie(self.power).family_name

    @property
    def title(self) -> str:
        return "Tweedie regression"

    @property
    def extra_names(self) -> tuple[str, ...]:
        return ("scale", "power")[: self.extra_count]

    @property
    def extra_count(self) -> int:
        return 1 + (self.power is None)

    @property
    def loss_scale(self) -> float:
        """φ by maximum likelihood. Tests use Pearson's estimate, which needs only the variance."""
        return self.extras[0] if self.extras else self._unit ** (2 - self._p)

    @property
    def scale_rates(self) -> Floats:
        return np.array([1, -np.log(self._unit) * self._power_rate])[: self.extra_count]

    @property
    def _power_rate(self) -> float:
        """How the power changes with its place on the solver's scale."""
        return (_REACH - (self._p - _MIDDLE) ** 2 / _REACH) / 2

    @property
    def _p(self) -> float:
        return self.power or (self.extras[1] if self.extras else 1.5)

    @property
    def rugged(self) -> bool:
        """Near a power of 1, the density has a peak for each number of amounts."""
        return self._p < 1.1

    @property
    def remarks(self) -> tuple[str, ...]:
        how = "fixed at" if self.power else "estimated with the coefficients, as"
        return f"The variance's power of the mean was {how} {self._p:.3g}.", *super().remarks

    def shown_extras(self) -> dict[str, float | str]:
        at_limit = self.power is None and abs(self._p - _MIDDLE) > _REACH - 1e-6
        return {"power": f"{self._p:.4g}" + ", at the end of its range" * at_limit}

    def allows(self, extras: tuple[float, ...]) -> bool:
        return extras[0] > 0 and all(1 < power < 2 for power in extras[1:])

    def with_setting(self, value: float) -> Family:
        return replace(self, power=Tweedie(value).power)

    def like(self, theirs: Any) -> Family:
        return self.with_setting(theirs.var_power)

    def deviance_rise(self, rise: float, loss: float) -> float:
        """Deviances at different powers cannot be compared, but likelihoods can."""
        return rise if self.power else loss * self.loss_scale

    def rules(self, y: Floats, trials: Floats | None, successes: bool) -> Iterator[Rule]:
        yield Rule(
            y >= 0, "The Tweedie family takes no negative value. Correct it, or use gaussian."
        )

    def in_r(self) -> RCall:
        family = f"family = statmod::tweedie(var.power = {self._p:.10g}, link.power = 0)"
        return RCall("glm", (family,))

    def in_statsmodels(self) -> Any:
        return self._statsmodels("Tweedie", var_power=self._p)

    def variance(self, mu: Floats) -> Floats:
        return mu**self._p

    def expected_curvature(self, eta: Floats) -> Floats:
        return quick_exp((2 - self._p) * eta)

    def unweighted(self, eta: Floats, block: Block) -> Local:
        p, size, positive = self._p, self.expected_curvature(eta), block.y > 0
        log_ratio = (block.log_y - eta) * positive
        excess = np.where(positive, np.expm1(log_ratio), -1)
        loss = _loss(p, eta, block)
        return Local(loss, size * excess, size * (1 + (p - 1) * excess))

    def constant(self, block: Block) -> float:
        return 2 * weighted_sum(block.log_y - _LIFT * (block.y > 0), self._repeats(block))

    def given(self, totals: Totals) -> Self:
        return replace(self, _unit=totals.response / totals.weight or 1.0)

    def extras_for_solver(self, extras: tuple[float, ...], totals: Totals) -> Floats:
        """The log of the scale in the response's own unit, and the power on a logistic scale."""
        p = self.power or (extras[1] if extras else 1.5)
        spread = (totals.squares / self._unit**2 - totals.weight) / totals.rows
        scale = extras[0] / self._unit ** (2 - p) if extras else max(spread, 1e-6)
        # The likelihood is flat at the ends of the range, so a start there would never move.
        place = 2 * np.arctanh(np.clip((p - _MIDDLE) / _REACH, -0.98, 0.98))
        return np.array([np.log(scale), place])[: self.extra_count]

    def with_solved_extras(self, values: Floats) -> Self:
        p = self.power or _MIDDLE + _REACH * float(np.tanh(values[1] / 2))
        scale = float(np.exp(values[0].clip(-300, 300)) * self._unit ** (2 - p))
        return replace(self, extras=(scale, p)[: self.extra_count])

    def extra_terms(self, eta: Floats, block: Block) -> ExtraTerms:
        p, unit, count = self._p, self._unit, self.extra_count
        loss, gradient, hessian = self._saturated(block)
        weights = block.row_weights / self.loss_scale
        least = _LEAST_LOSS * unit ** (2 - p) * weights.sum()
        # The rows' own loss is smooth in the power, so differences give its derivatives.
        below, here, above = (
            _loss(p + step, eta, block) @ weights * unit**step for step in (-_NUDGE, 0, _NUDGE)
        )
        rise, bend = (above - below) / (2 * _NUDGE), (above - 2 * here + below) / _NUDGE**2
        gradient += [-here - least, rise]
        hessian += [[here + least, -rise], [-rise, bend]]
        # From the power to its place on the solver's scale.
        rates = np.array([1, self._power_rate])
        gradient, hessian = gradient * rates, hessian * np.outer(rates, rates)
        hessian[1, 1] -= (p - _MIDDLE) / _REACH * gradient[1]
        score = self.unweighted(eta, block).score * weights
        cross = np.array([score, score * (eta - np.log(unit)) * rates[1]])
        return ExtraTerms(loss + least, -gradient[:count], hessian[:count, :count], cross[:count])

    def _saturated(self, block: Block) -> tuple[float, Floats, Floats]:
        """The loss were each mean its own response, and derivatives in log scale and power."""
        rows, repeats = np.flatnonzero(block.y), self._repeats(block)
        weights = block.row_weights[rows]
        counts = np.ones(len(rows)) if repeats is None else repeats[rows]
        up, down, log_y = self._p - 1, 2 - self._p, block.log_y[rows]
        log_rate = down * log_y + np.log(weights / counts / self.loss_scale / down)
        value, gradient, hessian = log_density(log_rate, down / up)
        # How the log rate and the log shape move with each of the two.
        moves = np.zeros((2, 2, len(rows)))
        moves[0, 0], moves[1, 1] = -1, -1 / down - 1 / up
        moves[0, 1] = 1 / down - log_y + np.log(self._unit)
        bend = np.einsum("ain,ajn->ij", moves * counts, np.einsum("abn,bjn->ajn", hessian, moves))
        bend[1, 1] += [1 / down**2, 1 / up**2 - 1 / down**2] @ (gradient @ counts)
        loss = weighted_sum(_LIFT - value, counts)
        return loss, -np.einsum("ain,an->i", moves, gradient * counts), -bend

    def _repeats(self, block: Block) -> Floats | None:
        """How many times each row's density counts. The rest of its weight divides the scale."""
        return block.weights if self.sampled else block.repeats


def _loss(power: float, eta: Floats, block: Block) -> Floats:
    """Half the unit deviance, in a form whose rounding is in proportion to the score."""
    up, down, positive = power - 1, 2 - power, block.y > 0
    gap = (block.log_y - eta) * positive
    near = np.exp(down * gap) * np.expm1(up * gap) / up - np.expm1(down * gap) / down
    return quick_exp(down * eta) * np.where(positive, near, 1 / down)
