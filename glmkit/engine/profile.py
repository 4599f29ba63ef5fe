"""Profile likelihood: the least deviance with one coefficient held, and where it reaches a height.

The search is Newton's method on the square root of the rise, which is nearly a straight line.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats
from glmkit.engine.jobs import Job
from glmkit.engine.newton import Accuracy, Iterate, minimise
from glmkit.engine.objective import Objective, Point, Pulled

_MOST_ROUNDS = 60
# Within this many standard errors of a limit, one more step leaves about the square of that.
_NEAR = 1e-4
_NO_GAIN = 1e-8
_FLAT = 1e-6


class ProfilePoint(NamedTuple):
    """A point of a profile. `path` is the move of all coefficients for one unit of the held one."""

    held: float
    beta: Floats
    rise: float
    slope: float
    path: Floats
    hessian: Floats


@dataclass(frozen=True)
class Profile:
    """Of the coefficient `contrast @ beta`. Rises are from `top`, in units of the dispersion.

    Where `borrows`, the Hessian of a nearby point stands in for as long as it does well.
    """

    objective: Objective
    top: Point
    inverse: Floats  # of the Hessian at the top
    contrast: Floats
    dispersion: float
    borrows: bool

    def limit(self, side: int, height: float) -> Job[float]:
        """Where the rise is `height`², below (-1) or above (1) the estimate. NaN if not found."""
        start, error = self._at_estimate(), self._error
        return self._cross(start, start.held + side * height * error, side, height, error)

    def open_limits(self, cold: Floats, height: float, unit: float) -> Job[tuple[float, float]]:
        """For an estimate that does not exist. Its profile only falls, only rises, or is flat."""
        hessian = self._at_estimate().hessian
        # Other terms may predict the separated rows so well that the rise begins beyond zero.
        for held in (0.0, -3 * unit, 3 * unit):
            here = yield from self._solve(held, cold, hessian, height, borrow=False)
            if here is None and not held:
                return np.nan, np.nan
            if here is not None and here.rise >= _FLAT:
                break
        else:
            return -np.inf, np.inf
        side = 1 if here.slope > 0 else -1
        found = yield from self._cross(here, here.held, side, height, unit)
        return (-np.inf, found) if side > 0 else (found, np.inf)

    def rise_at_zero(self) -> Job[float]:
        """The likelihood-ratio statistic."""
        here, goal = self._at_estimate(), 0.0
        for _ in range(_MOST_ROUNDS):
            found = yield from self._move(here, goal, None)
            if found is None:
                goal = (goal + here.held) / 2
            elif found.held and not self._is_stuck(here, found, goal):
                here, goal = found, 0.0
            else:
                # Where the range ends short of zero, the tangent gives a lower limit.
                return max(found.rise - found.slope * found.held, 0.0)
        return np.nan

    @property
    def _error(self) -> float:
        return float(np.sqrt(self.dispersion * self.contrast @ self.inverse @ self.contrast))

    def _at_estimate(self) -> ProfilePoint:
        top, pull = self.top, self.inverse @ self.contrast
        assert top.hessian is not None
        path = pull / (self.contrast @ pull)
        return ProfilePoint(float(self.contrast @ top.beta), top.beta, 0.0, 0.0, path, top.hessian)

    def _cross(
        self, here: ProfilePoint, goal: float, side: int, height: float, unit: float
    ) -> Job[float]:
        # Positions are multiplied by `side`, so that the profile always rises with them.
        origin, goal = side * here.held, side * goal
        inside, outside = -np.inf if here.rise else origin, np.inf
        for _ in range(_MOST_ROUNDS):
            found = yield from self._move(here, side * goal, height)
            if found is None:
                goal = (goal + side * here.held) / 2
                continue
            if self._is_stuck(here, found, side * goal):
                return found.held
            here, goal, root = found, side * found.held, np.sqrt(max(found.rise, 0.0))
            inside, outside = (goal, outside) if root < height else (inside, goal)
            slope = side * here.slope
            usable = slope > 0 and root > 0
            step = (height - root) * 2 * root / slope if usable else (height - root) * np.inf
            if usable and abs(root - height) < _NEAR:
                return side * (goal + step)
            reach = 2 * max(abs(goal - origin), unit)
            goal += np.clip(step, -reach, reach)
            if not inside < goal < outside:
                goal = (inside + outside) / 2
        return np.nan

    def _move(
        self, here: ProfilePoint, held: float, height: float | None
    ) -> Job[ProfilePoint | None]:
        """The profile at `held`, or as near to it as the link's range allows."""
        start = here.beta + (held - here.held) * here.path
        found = yield from self._solve(held, start, here.hessian, height, borrow=self.borrows)
        if found is not None or held == here.held:
            return found
        # The straight path may have left the range. A pull on the coefficient never does.
        pulled = Pulled(self.objective, self.contrast, held, 1e3 * self.dispersion / self._error**2)
        point = yield from pulled(here.beta, True)
        end = yield from minimise(pulled, point, Accuracy(_NO_GAIN * self.dispersion, exact=False))
        start, held = end.point.beta, float(self.contrast @ end.point.beta)
        if not end.converged:
            return None
        return (yield from self._solve(held, start, here.hessian, height, borrow=False))

    def _is_stuck(self, here: ProfilePoint, found: ProfilePoint, goal: float) -> bool:
        """Whether the coefficient is at the end of the values that keep every mean in range."""
        return found.held != goal and abs(found.held - here.held) < 1e-6 * abs(goal - here.held)

    def _solve(
        self, held: float, start: Floats, hessian: Floats, height: float | None, *, borrow: bool
    ) -> Job[ProfilePoint | None]:
        def settled(end: Iterate) -> bool:
            rise, gain = self._rise(end.point.value), end.gain / self.dispersion
            # Far from the height, a rough minimum is enough to aim the next step.
            miss = abs(rise - gain - height**2) if height and self.borrows else 0.0
            slack = miss * min(miss, 0.02)
            return gain <= max(slack, _NO_GAIN) or (rise < _FLAT and not self.borrows)

        def settled_or_slow(end: Iterate) -> bool:
            return settled(end) or end.gain > self.dispersion * 10.0 ** (1 - end.number)

        accuracy = Accuracy(_NO_GAIN * self.dispersion, exact=False)
        for stand_in in (True, False) if borrow else (False,):
            slice_ = _Held(self.objective, self.contrast, held, hessian, stand_in)
            point = yield from slice_(start[slice_.free], True)
            if not (np.isfinite(point.value) and np.isfinite(point.gradient).all()):
                return None
            enough = settled_or_slow if stand_in else settled
            end = yield from minimise(slice_, point, accuracy, enough=enough)
            if settled(end) or (end.converged and not stand_in):
                beta, slope, path, hessian = slice_.around(end)
                rise = self._rise(end.point.value - end.gain)
                return ProfilePoint(held, beta, rise, slope / self.dispersion, path, hessian)
            start = slice_.whole(end.point.beta)
        return None

    def _rise(self, value: float) -> float:
        return (value - self.top.value) / self.dispersion


class _Held:
    """An objective over all coefficients but one, which follows from `contrast @ beta == held`."""

    def __init__(
        self, objective: Objective, contrast: Floats, held: float, hessian: Floats, stand_in: bool
    ) -> None:
        self._objective, self._held, self._hessian = objective, held, hessian
        self._pivot = int(np.abs(contrast).argmax())
        self.free = np.delete(np.arange(len(contrast)), self._pivot)
        self._scale = contrast[self._pivot]
        self._tie = contrast[self.free] / self._scale
        self._stand_in = self._reduced(hessian) if stand_in else None
        self._edges: dict[bytes, tuple[Floats, Floats]] = {}

    def __call__(self, free: Floats, hessian: bool) -> Job[Point]:
        point = yield from self._objective(self.whole(free), self._stand_in is None)
        reduced = self._stand_in
        if reduced is None:
            assert point.hessian is not None
            self._hessian, reduced = point.hessian, self._reduced(point.hessian)
        # The solver may end on any point that it has seen.
        self._edges[free.tobytes()] = point.gradient, self._hessian[self._pivot].copy()
        gradient = self._along(point.gradient)
        return Point(free, point.value, gradient, reduced, point.deviance)

    def whole(self, free: Floats, held: float | None = None) -> Floats:
        held = self._held if held is None else held
        return np.insert(free, self._pivot, held / self._scale - self._tie @ free)

    def around(self, end: Iterate) -> tuple[Floats, float, Floats, Floats]:
        """The coefficients at the minimum, and the profile's slope, path and Hessian there."""
        gradient, row = self._edges[end.point.beta.tobytes()]
        assert end.point.hessian is not None
        push = self._along(row) / self._scale
        path = self.whole(-linalg.solve(linalg.cholesky(end.point.hessian), push), 1.0)
        return self.whole(end.point.beta), float(-2 * gradient @ path), path, self._hessian

    def _along(self, values: Floats) -> Floats:
        free = values[self.free]
        return free - np.multiply.outer(self._tie, values[self._pivot]) if self._tie.any() else free

    def _reduced(self, hessian: Floats) -> Floats:
        return self._along(self._along(hessian).T)
