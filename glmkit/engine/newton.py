"""The one solver: Newton's method with a line search, for any objective."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.elimination import Decomposition, decompose
from glmkit.engine.jobs import Job
from glmkit.engine.objective import Objective, Point

# A move, and the fall in the score that it gave.
_Secant: TypeAlias = tuple[Floats, Floats]
_MOST_SECANTS = 4


@dataclass(frozen=True)
class Accuracy:
    """How small the predicted gain of a further step must be."""

    resolution: float  # a gain too small to matter, even near a perfect fit
    exact: bool  # go on until the coefficients are right too, and not only the deviance
    rough_hessian: bool = False  # whether the objective's own is only an approximation
    most_iterations: int = 300
    most_trials: int = 40  # of one line search

    def negligible(self, value: float) -> float:
        return 1e-13 * abs(value) + self.resolution

    def goal(self, value: float) -> float:
        return 1e-17 * abs(value) if self.exact else self.negligible(value)


class Iterate(NamedTuple):
    """A point with its own Hessian, the Newton step from it, and that step's predicted gain."""

    point: Point
    step: Floats
    gain: float
    number: int
    converged: bool = True


def minimise(
    objective: Objective,
    point: Point,
    accuracy: Accuracy,
    *,
    enough: Callable[[Iterate], bool] | None = None,
    borrowed: Floats | None = None,
) -> Job[Iterate]:
    """Descend from `point` until converged, or until the caller has seen `enough`.

    A `borrowed` Hessian, from a nearby problem, stands in for the costly true one while it gives
    quick progress. Only the true one can end the descent.
    """
    hessian = borrowed if point.hessian is None else point.hessian
    assert hessian is not None
    decomposed, previous, length = decompose(hessian), np.inf, 1.0
    secants: list[_Secant] = []
    # Gains that shrink more slowly than this show separation, or that only rounding is left.
    stall = 0.99 if accuracy.rough_hessian else 0.25
    for number in range(accuracy.most_iterations):
        step = _step(decomposed, secants, point.gradient)
        gain = float(point.gradient @ step)
        iterate = Iterate(point, step, gain, number)
        rate = gain / previous if previous else 1.0
        negligible, goal = accuracy.negligible(point.value), accuracy.goal(point.value)
        own = point.hessian is not None
        finished = gain <= goal or (gain <= negligible and rate > stall)
        if own and (finished or (enough is not None and enough(iterate))):
            return iterate
        # Under separation each step leaves exp(-length) of the gain, so take longer steps.
        on_tail = own and gain > negligible and 0.8 < rate * np.exp(length) < 1.25
        length = min(2.5 * length, 8.0) if on_tail else 1.0
        refresh = borrowed is None or rate > 0.1 or gain * max(rate, 1e-4) <= goal
        trial = yield from _line_search(objective, point, length * step, refresh, accuracy)
        if trial is None:
            if own:
                return iterate._replace(converged=gain <= 1e4 * negligible)
            trial = yield from objective(point.beta, True)
        if trial.hessian is not None:
            decomposed = decompose(trial.hessian)
        # A rough Hessian errs in a steady way only within a standard error of the minimum.
        rough = trial.hessian is None or (accuracy.rough_hessian and gain < 1)
        secants = _remembered(secants, point, trial) if rough else []
        point, previous = trial, gain
    return iterate._replace(converged=own and gain <= max(goal, 1e-3 * negligible))


def _line_search(
    objective: Objective, point: Point, step: Floats, hessian: bool, accuracy: Accuracy
) -> Job[Point | None]:
    negligible = accuracy.negligible(point.value)
    for _ in range(accuracy.most_trials):
        slope = float(point.gradient @ step)
        trial = yield from objective(point.beta + step, hessian)
        rise = trial.value - point.value
        if np.isfinite(rise) and np.isfinite(trial.gradient).all():
            # Near the minimum, rounding hides a fall in value but not a fall in slope.
            flatter = -slope / 2 <= trial.gradient @ step < slope
            if rise <= -1e-3 * slope or (flatter and rise <= 1e4 * negligible):
                return trial
            share = max(slope / (rise + 2 * slope), 0.1)  # to the bottom of a parabola
        else:
            share = 0.3
        step = step * min(share, 0.5)
        if not slope * share > 1e-3 * negligible:
            break
    return None


def _remembered(secants: list[_Secant], before: Point, after: Point) -> list[_Secant]:
    """With the latest move. All are forgotten if its curvature was far from that expected."""
    move, fall = after.beta - before.beta, before.gradient - after.gradient
    expected = before.gradient @ move
    if 0.1 * expected < fall @ move < 10 * expected:
        return [*secants, (move, fall)][-_MOST_SECANTS:]
    return []


def _step(hessian: Decomposition, secants: list[_Secant], gradient: Floats) -> Floats:
    """Newton's step, with the Hessian corrected by the BFGS formula for each secant."""
    if not secants:
        return hessian.solve(gradient)
    move, fall = secants[-1]
    share = move @ gradient / (move @ fall)
    step = _step(hessian, secants[:-1], gradient - share * fall)
    return step + move * (share - fall @ step / (move @ fall))
