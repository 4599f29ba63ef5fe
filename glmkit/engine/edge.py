"""Links whose predictors must keep one sign: getting into that range, and nearing its edge.

Both measure a predictor in a `unit` that has the right sign and a typical size.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import Job, together
from glmkit.engine.likelihood import Likelihood, Local
from glmkit.engine.links import quick_exp
from glmkit.engine.newton import Accuracy, Iterate, minimise
from glmkit.engine.objective import Deviance, Objective, Point
from glmkit.engine.problem import Problem

# The barrier's strength is divided by this at each stage.
_SHRINK = 50
_MOST_STAGES = 12


@dataclass(frozen=True)
class _Shortfall(Likelihood):
    """Least squares for the rows that are less than one unit inside the range."""

    unit: float

    def unweighted(self, eta: Floats, block: Block) -> Local:
        short = np.maximum(1 - eta / self.unit, 0)
        return Local(short * short / 2, short / self.unit, ((short > 0) + 1e-6) / self.unit**2)


@dataclass(frozen=True)
class _Barrier(Likelihood):
    """Like -log(eta) at the edge. It dies away inside, so that it drives no row to infinity."""

    unit: float

    def unweighted(self, eta: Floats, block: Block) -> Local:
        depth = eta / self.unit
        odds = quick_exp(-depth) / -np.expm1(-depth)
        return Local(np.log1p(odds), odds / self.unit, odds * (1 + odds) / self.unit**2)


def into_range(problem: Problem, columns: Columns, beta: Floats, margin: float) -> Job[Floats]:
    """The coefficients that come nearest to putting every row `margin` units inside the range."""
    shortfall = Deviance(_Shortfall("identity", margin * problem.null_predictor), columns)
    point = yield from shortfall(beta, True)
    end = yield from minimise(shortfall, point, Accuracy(1e-6, exact=False))
    return end.point.beta


@dataclass(frozen=True)
class InRange:
    """Newton's method for one model, behind a barrier if its steps jam on the edge of the range."""

    problem: Problem
    columns: Columns
    accuracy: Accuracy

    @property
    def plain(self) -> Accuracy:
        """For steps with no barrier, which should give up soon where they can jam."""
        if not self.problem.family.has_edge:
            return self.accuracy
        return replace(self.accuracy, most_iterations=25, most_trials=2)

    def minimise(
        self,
        objective: Objective,
        start: Point,
        *,
        enough: Callable[[Iterate], bool] | None = None,
        nearby: bool = False,
    ) -> Job[Iterate]:
        """For a minimum `nearby`, the barrier begins too weak to push the fit far from `start`."""
        end = yield from minimise(objective, start, self.plain, enough=enough)
        if end.converged or not self.problem.family.has_edge:
            return end
        strength = (1e-4 if nearby else 0.05) * start.value / self.problem.totals.weight
        end = yield from self._behind_barrier(objective, start, strength)
        # If the minimum is inside the range after all, plain steps now reach it exactly.
        inside = yield from minimise(objective, end.point, self.plain)
        return inside if inside.converged else end

    def _behind_barrier(self, objective: Objective, point: Point, strength: float) -> Job[Iterate]:
        """An interior-point method. Its gap to the minimum shrinks with the barrier's strength."""
        problem, accuracy, usual = self.problem, self.accuracy, self.problem.accuracy(exact=False)
        barrier = Deviance(_Barrier("identity", problem.null_predictor), self.columns)
        row_weight = problem.totals.weight / problem.totals.rows
        hessian, gap, steps = None, np.inf, 0
        for stage in range(_MOST_STAGES):
            total, near = _Fenced(objective, barrier, strength), 0.01 * strength * row_weight
            first = yield from total(point.beta, hessian is None)
            # With the last stage's Hessian, the first step lands close to the new minimum.
            first = first if hessian is None else first._replace(hessian=hessian)
            end = yield from minimise(total, first, accuracy, enough=partial(_is_centred, near))
            reached = yield from objective(end.point.beta, True)
            if not end.converged:
                point = min(point, reached, key=lambda each: each.value)
                break
            before, hessian, steps = point.value, end.point.hessian, steps + end.number
            point = reached
            gap = max(abs(before - point.value) / _SHRINK, near / 10)
            if stage and gap <= accuracy.negligible(point.value):
                break
            strength /= _SHRINK
            if gap <= 1e6 * usual.negligible(point.value):
                # A stage now takes a few steps, unless rounding hides how far the edge is.
                accuracy = replace(accuracy, most_iterations=15)
        converged = gap <= max(1e6 * usual.negligible(point.value), accuracy.resolution)
        return Iterate(point, np.zeros_like(point.beta), 0.0, steps, converged)


def fenced(
    problem: Problem, columns: Columns, objective: Objective, dispersion: float
) -> Objective:
    """With a barrier too faint to move a profile, along which one that meets the edge can go on."""
    if not problem.family.has_edge:
        return objective
    barrier = Deviance(_Barrier("identity", problem.null_predictor), columns)
    return _Fenced(
        objective, barrier, 1e-6 * dispersion * problem.totals.rows / problem.totals.weight
    )


def _is_centred(near: float, end: Iterate) -> bool:
    return end.number > 0 and end.gain < near


@dataclass(frozen=True)
class _Fenced:
    objective: Objective
    barrier: Deviance
    strength: float

    def __call__(self, beta: Floats, hessian: bool) -> Job[Point]:
        size = len(self.barrier.columns)  # The family's extras come after these.
        jobs = [self.objective(beta, hessian), self.barrier(beta[:size], hessian)]
        point, fence = yield from together(jobs)
        point.gradient[:size] += self.strength * fence.gradient
        if point.hessian is not None and fence.hessian is not None:
            point.hessian[:size, :size] += self.strength * fence.hessian
        return point._replace(value=point.value + self.strength * fence.value)
