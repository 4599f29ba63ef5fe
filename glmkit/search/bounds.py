"""Lower bounds on the deviance after a move, by duality.

Let row i have score a and curvature h at the current fit. Take any z for which the scores a - h z
satisfy the candidate model's score equations and stay within the family's range. Then

    deviance(candidate) >= deviance(current) + 2 r'b - cost(z)

where b are the coefficients that the move drops, r is what the scores leave in their equations,
and cost(z) is a little over the sum of h z². A linearised Newton step gives such a z. The
proofs page of the manual derives this.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.elimination import decompose
from glmkit.engine.jobs import Job, read
from glmkit.engine.likelihood import slack
from glmkit.engine.positions import coefficient_numbers
from glmkit.search.current_fit import CurrentFit, Derivatives, derivatives, try_steps
from glmkit.search.ranges import Ranges
from glmkit.search.space import Move

_ROUNDS = 3


def newton_steps(fit: CurrentFit, basis: Indices, moves: Sequence[Move]) -> Job[NewtonSteps]:
    deviance, gradient, gram, steepness = yield from read(partial(derivatives, fit))
    return NewtonSteps(
        fit, basis, moves, Derivatives(deviance, gradient, gram, float(steepness.value))
    )


class NewtonSteps:
    """The Newton step of each of some moves, from one Gram matrix. Steps are columns here.

    A move has a direction for each coefficient that it adds or drops, which changes that
    coefficient and leaves the other score equations as they are. A move's directions are
    orthonormal under the Gram matrix, so a few products do the arithmetic of every move.
    """

    def __init__(
        self, fit: CurrentFit, basis: Indices, moves: Sequence[Move], sums: Derivatives
    ) -> None:
        self.fit, self._sums = fit, sums
        family, numbers, gram = fit.family, fit.columns.numbers, sums.gram
        sizes = np.array([len(move.columns) for move in moves]) * family.per_column
        self._signs = np.array([1 if move.adds else -1 for move in moves])
        self._firsts = sizes.cumsum() - sizes
        self._owners = np.arange(len(moves)).repeat(sizes)
        changed = np.concatenate([move.columns for move in moves])
        self._changed = changed = coefficient_numbers(numbers.searchsorted(changed), family)
        self._active = active = coefficient_numbers(numbers.searchsorted(basis), family)
        self._scale = np.sqrt(gram.diagonal())

        own = gram.take(active, axis=0).take(active, axis=1)
        # Separation leaves the matrix singular, though its equations can still be met.
        own.flat[:: len(own) + 1] *= 1 + 1e-13
        self._own = decompose(own)
        signs = self._signs.repeat(sizes)
        added, each = signs > 0, np.arange(len(changed))
        # A probe measures a step's change to an add's score equation, or a drop's coefficient.
        probes = (gram.take(changed, axis=0) * added[:, None]).T
        probes[changed, each] += ~added
        directions = self._solve(probes * -signs)
        directions[changed, each] += added
        # It costs nothing to drop a coefficient that only separated rows depend on.
        targets = fit.beta[changed] * (self._scale[changed] > 0)
        targets = self._orthonormalise(directions, probes, targets, sizes, added)

        self._rest = self._solve(sums.gradient)  # what the current fit left undone
        pulls = signs * (_of(sums.gradient, self._owners) * self._directions).sum(axis=0) - targets
        self._steps = np.add.reduceat(self._directions * pulls, self._firsts, axis=1)
        # The score statistic of an add, and the Wald statistic of a drop.
        self.statistics = np.add.reduceat(pulls * pulls, self._firsts)
        if fit.separating is not None:
            self.statistics += fit.deviance - sums.deviance

    def step(self, move: int) -> Floats:
        return self._rest[:, 0] + self._steps[:, move]

    def free_bounds(self, ranges: Ranges | None, lengths: Floats) -> Floats:
        """Bounds that need no pass. A drop may take just a share of its step: its `length`."""
        steps = self._rest + self._steps * lengths
        moved = self._sums.gram @ steps
        cost = np.einsum("ij,ij->j", steps, moved)
        if ranges is not None:
            fit, steepness = self.fit, self._sums.steepness
            cost *= slack(
                ranges.strain(fit.family, steepness, fit.columns.numbers, fit.beta, steps)
            )
        return self._bounds(np.arange(len(lengths)), steps, moved, cost)

    def tight_bounds(self, moves: Indices, lengths: Floats) -> Job[Floats]:
        """Bounds from the rows. Steps that leave the range are clipped, and then corrected."""
        bounds = np.full(len(moves), -np.inf)
        open_ = np.arange(len(moves))
        steps = _of(self._rest, moves) + self._steps[:, moves] * lengths
        earlier, clipped = None, 0.0
        # Where rows are left out, a correction seldom succeeds.
        for retries in reversed(range(_ROUNDS if self.fit.separating is None else 1)):
            before = None if earlier is None else earlier.T
            cost, sums = yield from read(partial(try_steps, self.fit, before, steps.T, retries > 0))
            moved = clipped + self._sums.gram @ steps
            bounds[open_] = self._bounds(moves[open_], steps, moved, cost)
            again = np.isnan(cost)
            if not (retries and again.any()):
                break
            earlier = (steps if earlier is None else earlier + steps)[:, again]
            open_, clipped = open_[again], sums[again].T
            steps = self._corrections(
                moves[open_], _of(self._sums.gradient, moves[open_]) - clipped
            )
        return bounds

    def _solve(self, right: Floats) -> Floats:
        """The step in the current model's coefficients that meets its equations."""
        step = np.zeros(right.shape, order="F")
        step[self._active] = self._own.solve(right[self._active])
        return step

    def _orthonormalise(
        self,
        directions: Floats,
        probes: Floats,
        targets: Floats,
        sizes: Indices,
        added: NDArray[np.bool_],
    ) -> Floats:
        """Keep the directions, and return the coefficients to drop in their units."""
        lengths = np.sqrt(np.einsum("ij,ij->j", probes, directions))
        self._directions, turned = directions / lengths, targets / lengths
        leaves_rows_out = self.fit.separating is not None
        for first, size in zip(self._firsts.tolist(), sizes.tolist(), strict=True):
            if size == 1 and not leaves_rows_out:
                continue
            span = slice(first, first + size)
            own = directions[:, span]
            products = probes[:, span].T @ own
            if leaves_rows_out:
                turn = _turn_within_rank(products, self._scale[self._changed[span]])
            else:
                turn = linalg.triangular_inverse(linalg.cholesky(products))
            self._directions[:, span], turned[span] = own @ turn, targets[span] @ turn
        # Rounding swamps a column that is nearly a combination of the others, or leaves no length.
        sound = self._scale @ np.abs(self._directions) < np.where(added, 1e5, np.inf)
        if not leaves_rows_out:
            sound &= lengths > 0
        self.trusted: NDArray[np.bool_] = np.logical_and.reduceat(sound, self._firsts)
        if not sound.all():
            doubtful = ~self.trusted[self._owners]
            self._directions[:, doubtful] = turned[doubtful] = 0
        return turned

    def _corrections(self, moves: Indices, residuals: Floats) -> Floats:
        """The steps that meet each move's equations again, where these residuals are left."""
        pulls = (self._directions.T @ residuals) * (self._owners[:, None] == moves)
        return self._solve(residuals) + self._directions @ (pulls * self._signs[moves])

    def _bounds(self, moves: Indices, steps: Floats, moved: Floats, cost: Floats) -> Floats:
        beta, deviance = self.fit.beta, _of(self._sums.deviance, moves)
        # 1 for a coefficient that the move adds, -1 for one that it drops.
        roles = np.zeros(steps.shape)
        roles[self._changed] = (self._owners[:, None] == moves) * self._signs[moves]
        residuals = _of(self._sums.gradient, moves) - moved
        bounds = deviance - 2 * beta @ (residuals * roles) - cost

        # The bound needs the score equations to hold, so they may be off by rounding alone.
        roles[self._active] += 1
        unmet = 1 / (self._scale + 1e-300) @ np.abs(residuals * roles)
        size = self._scale @ (np.abs(steps) + np.abs(self._steps[:, moves]))
        reach = size + deviance**0.5
        bounds -= (
            size * (10 * unmet + 1e-11 * size)
            + 1e-13 * (self._scale @ np.abs(beta) + reach) * reach
        )
        bounds -= 1e-4 * self.fit.family.can_separate  # for rows that are all but separated
        proven = self.trusted[moves] & (unmet <= 1e-10 * reach) & (bounds == bounds)
        return np.where(proven, bounds, -np.inf)


def _of(values: Floats, moves: Indices) -> Floats:
    """The columns of some moves, where the moves do not all share one."""
    return values if values.shape[-1] == 1 else values[..., moves]


def _turn_within_rank(products: Floats, scale: Floats) -> Floats:
    """T with T' products T = I, but with zeros for directions that no row is left to resist."""
    units = 1 / np.where(scale > 0, scale, np.inf)
    values, vectors = np.linalg.eigh(products * np.outer(units, units))
    return units[:, None] * vectors / np.sqrt(np.where(values > 1e-9, values, np.inf))
