"""Choosing a penalty's strength by cross-validation along its path."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block
from glmkit.engine.fit import fit_columns
from glmkit.engine.group_norms import GroupNorms
from glmkit.engine.penalty_path import FoldedLoss, MovingFit, settle_all
from glmkit.engine.positions import coefficient_numbers
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows
from glmkit.engine.sampler import Sampler
from glmkit.engine.submodel import ConvergenceError, Guess
from glmkit.errors import GlmkitError
from glmkit.messages import Remedy, say

STRENGTHS = 100
# With every group in, a path ends when a step adds less than this share to the deviance explained.
_LEAST_GAIN = 1e-5
_FEWEST_ROWS_A_COLUMN = 10


class Curve(NamedTuple):
    """The held-out deviance of an observation at each strength, from the strongest down."""

    means: Floats
    errors: Floats

    @property
    def best(self) -> int:
        return int(self.means.argmin())

    @property
    def simplest(self) -> int:
        """The first strength within one standard error of the best."""
        return int((self.means <= (self.means + self.errors)[self.best]).argmax())


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    """The fits of a problem under multiples of `norms`, in the coordinates of its `loss`."""

    loss: FoldedLoss
    norms: GroupNorms
    start: Floats  # the fit under an endless penalty
    score: Floats  # there
    curvature: float  # of an observation there, on average
    scale: float  # of a score

    @classmethod
    def of(
        cls, problem: Problem, transform: Any, norms: GroupNorms, free: Indices, intercept: bool
    ) -> PenaltyPath:
        """The first coordinates span the `free` columns, which have no penalty."""
        if problem.family.has_edge:
            raise GlmkitError(
                f"This penalty cannot keep means in range under the {problem.family.link} link.",
                say("Leave out {link=}."),
            )
        if problem.family.surplus:
            raise GlmkitError(
                "The lasso and a cross-validated ridge are not offered for ordered classes.",
                say("Give {family='multinomial'}, or use {stepwise()} or {penalty=Ridge(1.0)}."),
            )
        fit = fit_columns(problem, free, intercept=intercept)
        if fit.separated:
            raise GlmkitError(
                "The terms that have no penalty separate the outcomes, so no estimates exist.",
                say("Merge their rare levels, or take them out of {keep=}."),
            )
        # As a later fit will read them, which is short of the very end of their range.
        extras = problem.family.extras_for_solver(
            _extras(problem, intercept) or fit.extras, problem.totals
        )
        family = problem.family.with_solved_extras(extras)
        start = np.zeros(len(norms.groups))
        loss = FoldedLoss(replace(problem, family=family), transform)
        unpenalised = np.flatnonzero(~norms.has_corner[norms.groups] & (norms.l2 == 0))
        spanning = transform[coefficient_numbers(free, family)] @ np.eye(
            len(start), len(unpenalised)
        )
        start[unpenalised] = np.linalg.lstsq(spanning, fit.coefficients, rcond=0)[0]
        (measure,) = loss.measure([0], [start])
        some = np.arange(len(start))[:8]
        curvature = float(loss.hessian(0, start, some).diagonal().mean())
        return cls(
            loss, norms, start, measure.score, curvature, np.sqrt(2 * measure.loss * curvature)
        )

    def folded(self, folds: int, seed: int) -> PenaltyPath:
        shares = _shares(self.loss.problem, folds, seed)
        return replace(self, loss=replace(self.loss, shares=shares))

    @property
    def folds(self) -> int:
        """Fewer than were asked for, where the clusters are."""
        return len(self.loss.weights) - 1

    def follow(
        self, strengths: Floats, tick: Callable[[], object] = lambda: None
    ) -> tuple[list[MovingFit], Curve | None]:
        """The fit to all the rows at each strength, and with any folds, how well they predict."""
        loss = self.loss
        numbers = list(range(len(loss.weights)))
        measures = loss.measure(numbers, [self.start] * len(numbers))
        fits = [MovingFit(loss, n, self.start, measures[n]) for n in numbers]
        whole, found, held_out = fits[0], [], []
        for strength in strengths:
            before = whole.measure.loss
            settle_all(fits, self.norms.times(strength), self.scale, exact=False)
            found.append(MovingFit(self.loss, 0, whole.theta, whole.measure))
            held_out.append([fit.measure.held_out for fit in fits[1:]])
            tick()
            now = whole.measure.loss
            least = _LEAST_GAIN * min(measures[0].loss - now, now)
            if 0 < before - now < least and whole.theta.all():
                break
        if not self.folds:
            return found, None
        sizes = loss.weights[0] - loss.weights[1:]
        means = np.average(held_out, axis=1, weights=sizes)
        spread = np.average((held_out - means[:, None]) ** 2, axis=1, weights=sizes)
        return found, Curve(means, np.sqrt(spread / (len(sizes) - 1)))

    def exact(self, near: MovingFit, strength: float) -> MovingFit:
        fit = replace(near)
        settle_all([fit], self.norms.times(strength), self.scale, exact=True)
        return fit

    def guess(self, fit: MovingFit) -> Guess:
        return Guess(self.loss.transform @ fit.theta, self.loss.problem.family.extras)


def _extras(problem: Problem, intercept: bool) -> tuple[float, ...]:
    """Those of the largest model, if the rows can bear it. Deviances compare only at one value."""
    if problem.family.extra_count and problem.totals.rows >= _FEWEST_ROWS_A_COLUMN * problem.size:
        with suppress(ConvergenceError):
            columns = np.arange(problem.rows.layout.width)
            return fit_columns(problem, columns, intercept=intercept).extras
    return ()


def _shares(problem: Problem, folds: int, seed: int) -> dict[Block, Floats]:
    """For each block, the share of each row that the whole fit and each fold's fit take."""
    rows = problem.rows
    if not isinstance(rows, LocalRows):
        raise GlmkitError(
            say("Cross-validation needs the rows in memory. {}, or give", Remedy.INTO_MEMORY),
            "the strength as a number.",
        )
    arrays, stratified = rows.arrays, cast(Any, problem.family).has_classes
    if arrays.units is None:
        sampler = Sampler.of(arrays.y, arrays.repeats, None, stratified, seed)
    else:
        units = np.unique(arrays.units, return_inverse=True)[1]
        sampler = Sampler.of(arrays.y, None, units, stratified, seed)
    if sampler.size < 3:
        raise GlmkitError(
            f"Cross-validation needs at least 3 rows or clusters, and there are {sampler.size}.",
            "Give the strength as a number.",
        )
    folds = min(folds, sampler.size)
    shares = np.ones((folds + 1, len(arrays)))
    for number in range(folds):
        shares[number + 1] -= sampler.fold(number, folds, 0) / sampler.frequencies
    ends = np.cumsum([len(block) for block in rows.blocks])
    return dict(zip(rows.blocks, np.split(shares, ends[:-1], axis=1), strict=True))
