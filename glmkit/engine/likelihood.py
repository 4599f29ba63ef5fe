"""What the solver and the search need to know of a family."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block
from glmkit.engine.links import LINKS
from glmkit.engine.positions import Equations


class Local(NamedTuple):
    """Each row's loss (half its deviance), and how that changes with the linear predictor."""

    loss: Floats
    score: Floats  # minus the first derivative
    curvature: Any  # the second, as observed; with several predictors, a `ClassCurvature`


class ExtraTerms(NamedTuple):
    """A block's part in the likelihood of the extra parameters, in the solver's coordinates."""

    loss: float  # beyond the rows' own
    score: Floats
    curvature: Floats
    cross: Floats  # with each row's linear predictor


class Totals(NamedTuple):
    """Sums over the rows that no model changes."""

    rows: float  # the observations, with each row counted by its repeats
    weight: float
    response: float
    squares: float
    constant: float  # the family's own part of -2 log-likelihood


@dataclass(frozen=True)
class Likelihood(Equations):
    """A distribution with a link. Subclasses replace the general formulas where it pays."""

    link: str
    # Parameters that are not slopes, such as theta. Empty until they are known.
    extras: tuple[float, ...] = field(default=(), kw_only=True)
    # The sign that all predictors must keep, if the family is `one_sided` and has seen its rows.
    side: int = field(default=0, kw_only=True)

    # Whether the likelihood has a dispersion of its own, which AIC counts.
    has_scale: ClassVar[bool] = False
    # Whether the loss is a sum of squares, so that a Gram matrix can replace the rows.
    quadratic: ClassVar[bool] = False
    # Whether the observed curvature is the expected one, as under a canonical link.
    observed_is_expected: ClassVar[bool] = True
    # Whether `rates` is known, so that a search can discard candidates without fitting them.
    bounded: ClassVar[bool] = False
    # A limit on all `rates`, where there is one.
    steepness: ClassVar[float] = np.inf

    @property
    def extra_count(self) -> int:
        """The number of `extras` that are estimated with the coefficients."""
        return 0

    @property
    def loss_scale(self) -> float:
        """What the likelihood divides the rows' losses by, where that is one of the extras."""
        return 1.0

    @property
    def scale_rates(self) -> Floats:
        """How the logarithm of that scale changes with each of the solver's extras."""
        return np.zeros(self.extra_count)

    def given(self, totals: Totals) -> Self:
        """The family as it is to be fitted to rows with these totals."""
        return self

    def extras_for_solver(self, extras: tuple[float, ...], totals: Totals) -> Floats:
        """A start, in coordinates without bounds. Empty `extras` ask for the usual start."""
        return np.zeros(0)

    def with_solved_extras(self, values: Floats) -> Self:
        """The family at these values of the solver's."""
        return self

    def extra_terms(self, eta: Floats, block: Block) -> ExtraTerms:
        raise NotImplementedError

    def second_start(self, extra_loss: float, totals: Totals) -> tuple[float, ...]:
        """Extras to start again from, where the likelihood may have a better maximum than here."""
        return ()

    @property
    def rugged(self) -> bool:
        """Whether the likelihood may have many maxima near these extras."""
        return False

    @property
    def can_separate(self) -> bool:
        """Whether a row's loss can fall for ever as its predictor runs off to infinity."""
        return not self.has_scale and self.link not in ("identity", "sqrt")

    @property
    def convex(self) -> bool:
        """Whether the loss is convex in the predictor, so that any start leads to the same fit."""
        return True

    @property
    def one_sided(self) -> bool:
        """Whether predictors must not cross zero, where the range ends or the link has a pole."""
        return self.has_edge or self.link == "inverse"

    @property
    def has_edge(self) -> bool:
        """Whether a maximum can put a predictor at zero, with its mean at the end of the range."""
        return False

    def mean(self, eta: Floats) -> Floats:
        return LINKS[self.link].mean(eta)

    def predictor(self, mu: Any) -> Floats:
        """The link function."""
        return LINKS[self.link].predictor(np.asarray(mu))

    def variance(self, mu: Floats) -> Floats:
        raise NotImplementedError

    def in_mean(self, mu: Floats, block: Block) -> Local:
        """The loss at unit weight, with its derivatives in the mean and not in the predictor."""
        raise NotImplementedError

    def unweighted(self, eta: Floats, block: Block) -> Local:
        link = LINKS[self.link]
        loss, score, curvature = self.in_mean(link.mean(eta), block)
        rise = link.derivative(eta)
        curvature = curvature * rise * rise - score * link.second_derivative(eta)
        return Local(loss, score * rise, curvature)

    def local(self, eta: Floats, block: Block) -> Local:
        local, weights = self.unweighted(eta, block), block.weights
        if self.side:
            local.loss[self.side * eta <= 0] = np.nan
        if weights is None:
            return local
        return Local(local.loss * weights, local.score * weights, local.curvature * weights)

    def information(self, eta: Floats, block: Block) -> Any:
        """The expected curvature, from which standard errors come."""
        if self.observed_is_expected:
            return self.local(eta, block).curvature
        return block.weighted(self.expected_curvature(eta))

    def expected_curvature(self, eta: Floats) -> Floats:
        link = LINKS[self.link]
        return link.derivative(eta) ** 2 / self.variance(link.mean(eta))

    def at_limit(self, y: Floats) -> NDArray[np.bool_]:
        """The responses that no finite predictor fits exactly."""
        return y == 0

    def unsettled(self, eta: Floats, block: Block, negligible: float) -> Any:
        """Curvature 0 for rows that are fitted as well as at infinity, and 1 for the rest."""
        return 1.0 - (self.at_limit(block.y) & (self.local(eta, block).loss <= negligible))

    def inspect(
        self, eta: Floats, local: Local, information: Any, block: Block, negligible: float
    ) -> tuple[float, bool]:
        """Pearson's statistic, and whether any row is fitted as well as at infinity."""
        pearson = float(local.score @ (local.score / information))
        return pearson, bool(self.at_limit(block.y[local.loss <= negligible]).any())

    def at_edge(self, y: Floats) -> NDArray[np.bool_]:
        """The responses that a predictor of zero fits exactly, if the family `has_edge`."""
        return y == 0

    def constant(self, block: Block) -> float:
        """The part of -2 log-likelihood that no model changes."""
        raise NotImplementedError

    def minus_two_loglik(self, deviance: Any, totals: Totals) -> Any:
        """Rises with the deviance, which the search relies on."""
        return deviance + totals.constant

    def resolution(self, totals: Totals) -> float:
        """A change in deviance too small to matter, even when the deviance is near zero."""
        return 1e-10 * min(1.0, totals.weight / totals.rows)

    def rates(self, eta: Floats, block: Block) -> tuple[Any, Any]:
        """How fast a row's curvature can fall, for an upward and for a downward move.

        Where the score has changed by -z times the present curvature, the curvature is still at
        least (1 - rate |z|) times the present one.
        """
        raise NotImplementedError

    def own_strain(self, beta: Floats, steps: Floats) -> Any:
        """For each column of `steps`, the largest rate |z| of a loss that no row's data enters."""
        return 0.0

    def dual_cost(self, moves: Floats, eta: Floats, block: Block) -> Floats:
        """The deviance given up by each row of `moves` of the scores. NaN if one goes too far."""
        up, down = self.rates(eta, block)
        reach = np.maximum(moves * up, moves * -down)
        return (moves * moves * slack(reach)) @ self.local(eta, block).curvature


def slack(reach: Any) -> Any:
    """How far the cost of a move can exceed its quadratic part, when it uses `reach` of its room.

    The exact factor is 1 + t/3 + t²/6 + t³/10 + ..., which sums to 2 at t = 1.
    """
    factor = 1 + reach * (1 + 2 * reach) / 3
    if np.ndim(reach):
        factor[reach > 1] = np.nan
    return factor
