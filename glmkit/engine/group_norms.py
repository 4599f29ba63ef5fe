"""A penalty on the sizes of groups of coefficients, and its minimum beside a quadratic."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices

_TINY = 1e-300
_MOST_STEPS, _MOST_HALVINGS = 200, 30
# A rise of this share of an objective may be rounding.
ROUNDING = 1e-14


class Descent(NamedTuple):
    """The steepest way down from a point, which is zero at the minimum."""

    direction: Floats
    outward: Floats  # in each group, the unit vector along which its size grows
    sizes: Floats


@dataclass(frozen=True, eq=False)
class GroupNorms:
    """The sum of l1 × the length of each group, and of l2 × half the square of each coordinate."""

    groups: Indices  # of each coordinate
    l1: Floats  # for each group
    l2: Floats  # for each coordinate

    def times(self, strength: float) -> GroupNorms:
        return GroupNorms(self.groups, strength * self.l1, strength * self.l2)

    def within(self, coordinates: Indices) -> GroupNorms:
        return GroupNorms(self.groups[coordinates], self.l1, self.l2[coordinates])

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.groups, values, len(self.l1))  # type: ignore[return-value]

    def sizes(self, theta: Floats) -> Floats:
        return np.sqrt(self.sums(theta * theta))

    def value(self, theta: Floats) -> float:
        return float(self.l1 @ self.sizes(theta) + (self.l2 * theta) @ theta / 2)

    @cached_property
    def has_corner(self) -> NDArray[np.bool_]:
        """The groups that can rest at exactly zero."""
        return self.l1 > 0

    def descent(self, theta: Floats, score: Floats) -> Descent:
        """`score` is minus the gradient of the loss at `theta`."""
        pull, sizes = score - self.l2 * theta, self.sizes(theta)
        lead = np.where(sizes[self.groups], theta, pull)
        lengths = self.sizes(lead)
        outward = lead / (lengths + _TINY)[self.groups]
        # At zero, the penalty cancels any pull up to its own strength.
        moving = ((sizes > 0) | (lengths > self.l1))[self.groups]
        return Descent((pull - self.l1[self.groups] * outward) * moving, outward, sizes)

    def minimum(self, theta: Floats, score: Floats, hessian: Floats, tolerance: float) -> Floats:
        """Of the penalty plus a quadratic loss, by Newton's method on the groups that are not zero.

        Where every group is one coordinate, a step that changes no sign is exact.
        """
        value = self.value(theta)
        for _ in range(_MOST_STEPS):
            descent = self.descent(theta, score)
            if np.abs(descent.direction).max() <= tolerance:
                break
            step, growth = self._newton_step(descent, hessian)
            # The share of the step at which each group would shrink to nothing.
            reach = np.where(self.has_corner & (growth < 0), descent.sizes / -growth, np.inf)
            share = 1.0
            for _ in range(_MOST_HALVINGS):
                trial = (theta + share * step) * (reach > share)[self.groups]
                move, new = trial - theta, self.value(trial)
                change = hessian @ move
                if move @ (change / 2 - score) + new - value <= ROUNDING * value:
                    break
                first = reach.min()
                share = max(share / 4, first) if first < share else share / 2
            else:
                break
            theta, score, value = trial, score - change, new
        return theta

    def curvature(self, at: Indices, descent: Descent, most: float = np.inf) -> Floats:
        """The penalty's Hessian in some coordinates. A length bends only across its own line."""
        groups, outward = self.groups[at], descent.outward[at]
        bend = np.minimum(self.l1 / (descent.sizes + _TINY), most)[groups]
        across = np.eye(len(at)) - (groups[:, None] == groups) * np.outer(outward, outward)
        return bend[:, None] * across + np.diag(self.l2[at])

    def _newton_step(self, descent: Descent, hessian: Floats) -> tuple[Floats, Floats]:
        """The step, and how fast it changes each group's size."""
        resting = self.has_corner & (descent.sizes == 0)
        moving = ~resting | (self.sizes(descent.direction) > 0)
        typical = hessian.trace() / len(hessian)
        while True:
            at = moving[self.groups].nonzero()[0]
            matrix = hessian.take(at, 0).take(at, 1)
            if len(at) > np.count_nonzero(moving) and self._has_wide_corner:
                matrix += self.curvature(at, descent, 1e6 * typical)
            else:
                matrix.flat[:: len(at) + 1] += self.l2[at]
            # Columns may be aliased, or outnumber the rows.
            matrix.flat[:: len(at) + 1] += 1e-11 * typical
            step = np.zeros(len(hessian))
            step[at] = linalg.solve(linalg.cholesky(matrix.T), descent.direction[at])
            growth = self.sums(descent.outward * step)
            backward = resting & moving & (growth <= 0)
            if not backward.any():
                return step, growth
            moving &= ~backward

    @cached_property
    def _has_wide_corner(self) -> bool:
        return bool((np.bincount(self.groups, minlength=len(self.l1))[self.has_corner] > 1).any())
