"""What the solver and the search need to know of a family."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.blocks import Block
from glmkit.engine.links import LINKS

# exp() of less than this is as good as zero, and going on to denormal numbers is very slow.
LOWEST_ETA = -100.0


class Local(NamedTuple):
    """Each row's loss (half its deviance), and how that changes with the linear predictor."""

    loss: Floats
    score: Floats  # minus the first derivative
    curvature: Any  # the second, as observed; with several predictors, a `ClassCurvature`


@dataclass(frozen=True)
class ClassCurvature:
    """Each row's matrix of curvatures. Both arrays have a row for each linear predictor."""

    diagonal: Floats
    # Entry (j, k) off the diagonal is -coupling[j] * coupling[k]. None where those are all zero.
    coupling: Floats | None = None

    def __mul__(self, weights: Floats) -> ClassCurvature:
        coupling = None if self.coupling is None else self.coupling * np.sqrt(weights)
        return ClassCurvature(self.diagonal * weights, coupling)

    def items(self) -> Iterator[tuple[tuple[int, int], Floats]]:
        """The entries on and above the diagonal that are not zero, made one at a time."""
        for j, values in enumerate(self.diagonal):
            yield (j, j), values
            if self.coupling is not None:
                for k in range(j):
                    yield (k, j), -self.coupling[j] * self.coupling[k]


@dataclass(frozen=True)
class SharedCurvature:
    """The same, for predictors that share their slopes, where only neighbours are coupled."""

    diagonal: Floats
    beside: Floats

    def __mul__(self, weights: Floats) -> SharedCurvature:
        return SharedCurvature(self.diagonal * weights, self.beside * weights)

    def items(self) -> Iterator[tuple[tuple[int, int], Floats]]:
        yield from (((j, j), values) for j, values in enumerate(self.diagonal))
        yield from (((j, j + 1), values) for j, values in enumerate(self.beside))


class ExtraTerms(NamedTuple):
    """A block's part in the likelihood of the extra parameters, in the solver's coordinates."""

    loss: float  # beyond the rows' own
    score: Floats
    curvature: Floats
    cross: Floats | None  # with each row's linear predictor; None where they are orthogonal


class Totals(NamedTuple):
    """Sums over the rows that no model changes."""

    rows: float  # the observations, with each row counted by its repeats
    weight: float
    response: float
    squares: float
    constant: float  # the family's own part of -2 log-likelihood


@dataclass(frozen=True)
class Likelihood:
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
    # Whether there are several linear predictors, with a row for each.
    several_equations: ClassVar[bool] = False
    # Whether those differ only in their intercepts, which every model must then have.
    shares_slopes: ClassVar[bool] = False
    # What the intercept's column holds. Thresholds are subtracted, so theirs holds -1.
    intercept_column: ClassVar[float] = 1.0
    # Whether the observed curvature is the expected one, as under a canonical link.
    observed_is_expected: ClassVar[bool] = True
    # Whether `rates` is known, so that a search can discard candidates without fitting them.
    bounded: ClassVar[bool] = False
    # A limit on all `rates`, where there is one.
    steepness: ClassVar[float] = np.inf

    @cached_property
    def predictors(self) -> int:
        """The number of linear predictors."""
        return 1

    @cached_property
    def per_column(self) -> int:
        """The number of coefficients that a term's column has."""
        return 1 if self.shares_slopes else self.predictors

    @cached_property
    def surplus(self) -> int:
        """How many more than that the intercept has."""
        return self.predictors - self.per_column

    def coefficient_count(self, columns: Any) -> Any:
        """Of a model with so many columns."""
        return columns * self.per_column + self.surplus

    def first_intercepts(self) -> Floats:
        """Where the solver starts, with several equations."""
        return np.zeros(self.predictors)

    @property
    def coefficient_metric(self) -> Floats:
        """The matrix M for which b'Mb is the squared size of one column's coefficients."""
        return np.eye(self.per_column)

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
        expected = self.expected_curvature(eta)
        return expected if block.weights is None else expected * block.weights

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


def quick_exp(values: Floats, highest: float = np.inf) -> Floats:
    # NumPy clips several times faster than it takes the maximum with a number.
    clipped = values.clip(LOWEST_ETA, highest)
    return np.exp(clipped, out=clipped)


def slack(reach: Any) -> Any:
    """How far the cost of a move can exceed its quadratic part, when it uses `reach` of its room.

    The exact factor is 1 + t/3 + t²/6 + t³/10 + ..., which sums to 2 at t = 1.
    """
    factor = 1 + reach * (1 + 2 * reach) / 3
    if np.ndim(reach):
        factor[reach > 1] = np.nan
    return factor


def totals_of(family: Likelihood, block: Block) -> Totals:
    weight = len(block) if block.weights is None else block.weights.sum()
    response, squares = (
        weighted_sum(block.y, block.weights),
        weighted_sum(block.y**2, block.weights),
    )
    rows = len(block) if block.repeats is None else float(block.repeats.sum())
    return Totals(rows, float(weight), response, squares, family.constant(block))
