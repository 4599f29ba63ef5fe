"""Lower bounds on the deviance after a move, by duality.

Let row i have slope a and curvature h at the current fit. Take any z for which the slopes a - h z
satisfy the candidate model's score equations and stay within the family's range. Then

    deviance(candidate) >= deviance(current) + 2 r'b - cost(z)

where b are the coefficients that the move drops, r is what the slopes leave in their equations,
and cost(z) is a little over the sum of h z². A linearised Newton step gives such a z. The
architecture page of the manual has the proof.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.families import Family
from glmkit.engine.families.base import Local, slack
from glmkit.engine.jobs import Job, Largest, read
from glmkit.engine.objective import coefficient_numbers, predictor, weighted_gram
from glmkit.search.space import Move

# Rows with less than this share of the average curvature have little room, and are moved less.
_DAMPING = 0.02
# A move that is out of range is pulled in to this share of its room.
_CLIP = 0.75
_ROUNDS = 3


@dataclass(frozen=True)
class Extent:
    """The middle and half the range of each column, which limit any step's effect on any row."""

    middle: Floats
    radius: Floats

    def reach(self, columns: Indices, steps: Floats) -> Floats:
        """A limit on the change in any predictor, for each column of `steps`."""
        by_column = (
            steps.reshape(len(columns), -1) if len(columns) else steps.reshape(0, steps.shape[1])
        )
        limits = np.abs(self.middle[columns] @ by_column) + self.radius[columns] @ np.abs(by_column)
        return limits.reshape(-1, steps.shape[1]).max(axis=0)


def measure_extent(columns: Columns) -> Job[Extent]:
    (limits,) = yield from read(partial(_extremes, columns))
    high, negated_low = limits.value
    return Extent((high - negated_low) / 2, (high + negated_low) / 2)


def _extremes(columns: Columns, block: Block) -> tuple[Largest]:
    return (Largest(columns.of(block).extremes()),)


@dataclass(frozen=True)
class Site:
    """The current fit, on its own columns and those that some moves would add."""

    family: Family
    columns: Columns
    beta: Floats
    negligible: float

    def rows(self, block: Block) -> tuple[Any, Floats, Local, Any]:
        """The matrix, the predictor, the slopes, and the share of a step that each row takes."""
        family, matrix = self.family, self.columns.of(block)
        eta = predictor(family, matrix, self.beta, block)
        local = family.local(eta, block)
        if not (family.bounded and family.can_separate):
            return matrix, eta, local, 1.0
        share = local.curvature / (local.curvature + _DAMPING / len(block) * local.curvature.sum())
        if local.loss.min() <= self.negligible:
            # Separated rows have no room at all. Leaving rows out only lowers the bound.
            kept = 1.0 - (family.at_limit(block.y) & (local.loss <= self.negligible))
            local, share = (
                Local(local.loss * kept, local.slope * kept, local.curvature),
                share * kept,
            )
        return matrix, eta, local, share


def _survey(site: Site, block: Block) -> tuple[float, Floats, Floats, Largest]:
    matrix, eta, local, share = site.rows(block)
    family = site.family
    steepness = family.steepness
    if family.bounded and steepness == np.inf:
        steepness = np.max(np.maximum(*family.rates(eta, block)) * share)
    gram = weighted_gram(matrix, local.curvature * share if np.ndim(share) else local.curvature)
    gradient = matrix.transposed_times(local.slope).T.ravel()
    return 2 * float(local.loss.sum()), gradient, gram, Largest(steepness)


def _try_steps(
    site: Site, earlier: Floats | None, steps: Floats, block: Block
) -> tuple[Floats, Floats]:
    """The cost of the earlier steps, clipped, and then the new; and the sums for clipping both."""
    matrix, eta, local, share = site.rows(block)
    up, down = site.family.rates(eta, block)
    low, high = np.divide(-_CLIP, down), np.divide(_CLIP, up)
    moves = whole = matrix.times(steps) * share
    if earlier is not None:
        before = matrix.times(earlier) * share
        whole = before + moves
        moves += _clip(before, low, high)
    cost = site.family.dual_cost(moves, eta, block)
    whole = _clip(whole, low, high)
    whole *= local.curvature
    return cost, matrix.transposed_times(whole)


def _clip(values: Floats, low: Any, high: Any) -> Floats:
    return np.minimum(np.maximum(values, low, out=values), high, out=values)


def survey(site: Site, basis: Indices, moves: Sequence[Move]) -> Job[Survey]:
    deviance, gradient, gram, steepness = yield from read(partial(_survey, site))
    return Survey(site, basis, moves, deviance, gradient, gram, float(steepness.value))


class Survey:
    """The Newton step of each of some moves, from one Gram matrix. Steps are columns here.

    A move has a *lever* for each coefficient that it adds or drops: the direction that changes it
    and leaves the other score equations as they are. A move's levers are orthonormal under the
    Gram matrix, so that all its arithmetic is a few products shared by every move.
    """

    def __init__(
        self,
        site: Site,
        basis: Indices,
        moves: Sequence[Move],
        deviance: float,
        gradient: Floats,
        gram: Floats,
        steepness: float,
    ) -> None:
        self.site, self.gram = site, gram
        self._deviance, self._gradient, self._steepness = deviance, gradient, steepness
        family, numbers = site.family, site.columns.numbers
        self._scale = np.sqrt(gram.diagonal())
        sizes = np.array([abs(move.change) for move in moves]) * family.predictors
        self._firsts = np.cumsum(sizes) - sizes
        self._owners = np.repeat(np.arange(len(moves)), sizes)
        self._adds = np.array([move.adds for move in moves])
        changed = np.concatenate([move.columns for move in moves])
        self._changed = changed = coefficient_numbers(numbers.searchsorted(changed), family)
        active = coefficient_numbers(numbers.searchsorted(basis), family)

        within = np.ix_(active, active)
        own = gram[within]
        # Separation leaves the matrix singular, though its equations can still be met.
        own.flat[:: len(own) + 1] *= 1 + 1e-13
        self._inverse = np.zeros_like(gram)
        self._inverse[within] = linalg.inverse(linalg.cholesky(own))
        added = self._adds[self._owners]
        levers = np.where(added, -self._inverse @ gram[:, changed], self._inverse[:, changed])
        levers[changed[added], np.flatnonzero(added)] = 1
        self._orthonormalise(levers, np.where(added, 0, site.beta[changed]), sizes)

        self._rest = self._inverse @ gradient  # what the current fit left undone
        self._pulls = np.where(added, 1, -1) * (gradient @ self._levers) - self._targets
        self._steps = np.add.reduceat(self._levers * self._pulls, self._firsts, axis=1)
        # The score statistic of an add, and the Wald statistic of a drop.
        self.statistics = np.add.reduceat(self._pulls**2, self._firsts)

    def _orthonormalise(self, levers: Floats, targets: Floats, sizes: Indices) -> None:
        added, changed = self._adds[self._owners], self._changed
        products = np.where(added, self.gram @ levers, levers)[changed]
        squares = products.diagonal().copy()
        lengths = np.sqrt(np.abs(squares))
        self._levers, self._targets = levers / lengths, targets / lengths
        for first, size in zip(self._firsts[sizes > 1], sizes[sizes > 1], strict=True):
            span = slice(first, first + size)
            factor = linalg.cholesky(products[span, span])
            turn = linalg.triangular_inverse(factor)
            self._levers[:, span], self._targets[span] = (
                levers[:, span] @ turn,
                targets[span] @ turn,
            )
            squares[span] = 1 / linalg.column_norms(turn.T) ** 2
        # Rounding swamps a column that is nearly a combination of the others.
        sound = squares > np.where(added, 1e-10 * self._scale[changed] ** 2, 0)
        self.trusted: NDArray[np.bool_] = np.logical_and.reduceat(sound, self._firsts)
        doubtful = ~self.trusted[self._owners]
        self._levers[:, doubtful] = self._targets[doubtful] = 0

    def step(self, move: int) -> Floats:
        return self._rest + self._steps[:, move]

    def free_bounds(self, extent: Extent | None, lengths: Floats) -> Floats:
        """Bounds that need no pass. A drop may take just a share of its step: its `length`."""
        steps = self._rest[:, None] + self._steps * lengths
        moved = self.gram @ steps
        cost = np.einsum("ij,ij->j", steps, moved)
        if extent is not None:
            cost *= slack(self._steepness * extent.reach(self.site.columns.numbers, steps))
        return self._bounds(np.arange(len(lengths)), steps, moved, cost)

    def tight_bounds(self, moves: Indices, lengths: Floats) -> Job[Floats]:
        """Bounds from the rows. Steps that leave the range are clipped, and then corrected."""
        bounds = np.full(len(moves), -np.inf)
        open_ = np.arange(len(moves))
        steps = self._rest[:, None] + self._steps[:, moves] * lengths
        earlier, clipped = None, 0.0
        for _ in range(_ROUNDS):
            trial = partial(_try_steps, self.site, None if earlier is None else earlier.T, steps.T)
            cost, sums = yield from read(trial)
            bounds[open_] = self._bounds(moves[open_], steps, clipped + self.gram @ steps, cost)
            again = np.isnan(cost)
            if not again.any():
                break
            earlier = (steps if earlier is None else earlier + steps)[:, again]
            open_, clipped = open_[again], sums[again].T
            steps = self._corrections(moves[open_], self._gradient[:, None] - clipped)
        return bounds

    def _levers_of(self, moves: Indices) -> NDArray[np.bool_]:
        """Which levers (rows) belong to which of the moves (columns)."""
        return self._owners[:, None] == moves

    def _corrections(self, moves: Indices, residuals: Floats) -> Floats:
        """The steps that meet each move's equations again, where these residuals are left."""
        pulls = (self._levers.T @ residuals) * self._levers_of(moves)
        return self._inverse @ residuals + self._levers @ (
            pulls * np.where(self._adds[moves], 1, -1)
        )

    def _bounds(self, moves: Indices, steps: Floats, moved: Floats, cost: Floats) -> Floats:
        beta = self.site.beta
        residuals = (self._gradient[:, None] - moved)[self._changed] * self._levers_of(moves)
        # An added coefficient is zero now, so only drops contribute.
        bounds = self._deviance + 2 * beta[self._changed] @ residuals - cost
        # The equations hold only to rounding, which grows with cancellation among the columns.
        size = self._scale @ (np.abs(steps) + np.abs(self._steps[:, moves]))
        own_size = self._scale @ np.abs(beta)
        bounds -= 1e-11 * size * size + 1e-13 * own_size * (size + self._deviance**0.5)
        bounds -= 1e-4 * self.site.family.can_separate
        return np.where(self.trusted[moves] & (bounds == bounds), bounds, -np.inf)
