"""Following a penalised fit as the penalty weakens, on all the rows and on each fold at once.

Each fit keeps a Hessian from one strength to the next and corrects it by secants, so a strength
usually costs one pass over the rows. All the fits share that pass.
"""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block
from glmkit.engine.curvature import weighted_gram
from glmkit.engine.group_norms import ROUNDING, GroupNorms
from glmkit.engine.objective import predictor
from glmkit.engine.positions import coefficient_numbers
from glmkit.engine.problem import Problem
from glmkit.engine.submodel import ConvergenceError

_MOST_STEPS, _MOST_HALVINGS = 300, 40
# A Hessian covers the groups in the model, and at least so many of those that are next to enter.
_FEWEST_WAITING = 64
# Shares of the scale of the score: the error allowed on the path and in a final fit, and the most
# that rounding may leave. On the path the error is also held to a share of the penalty's pull.
_ON_PATH, _EXACT, _ROUNDED, _OF_PULL = 1e-4, 1e-13, 1e-7, 2e-2


class Measure(NamedTuple):
    """Half the deviance, and minus its gradient, for each unit of the weight that is fitted."""

    loss: float
    score: Floats
    held_out: float  # the deviance of the other rows, for each unit of their weight


@dataclass(frozen=True, eq=False)
class FoldedLoss:
    """The loss in coordinates θ, where the coefficients are `transform` @ θ.

    Fit 0 has all the rows. `shares` has a row for each fit, with the share that it takes of each
    row of a block, and is empty where there are no folds.
    """

    problem: Problem
    transform: Any  # a dense or sparse matrix
    shares: Mapping[Block, Floats] = field(default_factory=dict)

    @cached_property
    def weights(self) -> Floats:
        """The total weight that each fit has."""
        each = [its @ block.row_weights for block, its in self.shares.items()]
        return np.sum(each, axis=0) if each else np.array([self.problem.totals.weight])

    def measure(self, fits: list[int], thetas: Sequence[Floats]) -> list[Measure]:
        betas = (self.transform @ np.transpose(thetas)).T
        ((losses, scores, others),) = self.problem.rows.sum([partial(self._measure, fits, betas)])
        own = self.weights[fits]
        scores = (self._transposed @ scores.T / own).T
        return list(map(Measure, losses / own, scores, 2 * others / (self.weights[0] - own)))

    def hessian(self, fit: int, theta: Floats, coordinates: Indices) -> Floats:
        family, part = self.problem.family, self._transposed[coordinates]
        columns = np.unique(part.nonzero()[1] // family.predictors)
        part = part[:, coefficient_numbers(columns, family)]
        read = partial(self._hessian, fit, self.transform @ theta, columns)
        return part @ (part @ self.problem.rows.sum([read])[0][0]).T / self.weights[fit]

    @cached_property
    def _transposed(self) -> Any:
        return self.transform.T

    def _measure(self, fits: list[int], betas: Floats, block: Block) -> tuple[Floats, ...]:
        family, layout = self.problem.family, self.problem.rows.layout
        matrix = layout.choose(np.arange(layout.width)).of(block)
        by_predictor = betas.reshape(len(fits), layout.width, -1).transpose(0, 2, 1)
        etas = matrix.times(by_predictor.reshape(-1, layout.width))
        if block.offset is not None:
            etas += block.offset
        each = etas.reshape(len(fits), -1, len(block)) if family.several_equations else etas
        losses, others = np.zeros((2, len(fits)))
        for number, (fit, eta) in enumerate(zip(fits, each, strict=True)):
            loss, score, _ = family.local(eta, block)
            share, whole = self.shares[block][fit] if fit else None, loss.sum()
            if share is not None and not np.isfinite(whole):  # Only a held-out row may be at fault.
                loss, score, whole = np.where(share, loss, 0), np.where(share, score, 0), np.inf
            losses[number] = whole if share is None else loss @ share
            others[number] = whole - losses[number]
            # The scores take the predictors' place, so that one product serves all the fits.
            np.multiply(score, 1 if share is None else share, out=eta)
        scores = matrix.transposed_times(etas).reshape(by_predictor.shape)
        return losses, scores.transpose(0, 2, 1).reshape(betas.shape), others

    def _hessian(self, fit: int, beta: Floats, columns: Indices, block: Block) -> tuple[Floats]:
        family = self.problem.family
        matrix = self.problem.rows.layout.choose(columns).of(block)
        eta = predictor(family, matrix, beta[coefficient_numbers(columns, family)], block)
        curvature = (
            family.local(eta, block).curvature if family.convex else family.information(eta, block)
        )
        if fit:
            share = self.shares[block][fit]
            curvature = curvature * share
            if not family.several_equations:  # A held-out row's may be infinite.
                curvature[share == 0] = 0
        return (weighted_gram(matrix, curvature),)


@dataclass(eq=False)
class MovingFit:
    """One fit on its way along the path. Its Hessian covers the `working` coordinates."""

    loss: FoldedLoss
    number: int
    theta: Floats
    measure: Measure
    working: Indices = field(default_factory=lambda: np.zeros(0, np.intp))
    hessian: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    drift: Floats | float = 0.0  # how far the score missed its forecast at the last strength

    def settle(
        self, norms: GroupNorms, scale: float, *, exact: bool
    ) -> Generator[Floats, Measure, None]:
        """Move to the minimum. It yields the points that it needs measured."""
        before, fresh = np.inf, False
        for steps in range(_MOST_STEPS):
            errors = np.abs(norms.descent(self.theta, self.measure.score).direction)
            loose = min(_ON_PATH * scale, _OF_PULL * np.abs(self.measure.score).max())
            tolerance = _EXACT * scale if exact else max(loose, _ROUNDED * scale)
            worst = errors.max()
            slow = worst > before / 3
            if worst <= tolerance or (slow and fresh and worst <= _ROUNDED * scale):
                return
            errors[self.working] = 0
            if fresh := (slow and steps > 1 and not fresh) or errors.max() > tolerance:
                self._refresh(norms)
            yield from self._step(norms, tolerance / 2, first=not (steps or exact))
            before = worst
        raise ConvergenceError(
            "The penalised fit did not converge. Look for extreme values, and centre any column "
            "whose mean is millions of times its spread."
        )

    def _refresh(self, norms: GroupNorms) -> None:
        entered = (norms.sizes(self.theta) > 0) | ~norms.has_corner
        urges = np.where(entered, np.inf, norms.sizes(self.measure.score) / norms.l1)
        count = int(entered.sum())
        first = np.argsort(-urges)[: count + max(_FEWEST_WAITING, count // 2)]
        self.working = np.flatnonzero(np.isin(norms.groups, first))
        self.drift = 0.0
        self.hessian = self.loss.hessian(self.number, self.theta, self.working)

    def _step(
        self, norms: GroupNorms, tolerance: float, *, first: bool
    ) -> Generator[Floats, Measure, None]:
        at, old = self.working, self.measure
        norms, start = norms.within(at), self.theta[at]
        end = norms.minimum(start, old.score[at] + first * self.drift, self.hessian, tolerance)
        ceiling = (old.loss + norms.value(start)) * (1 + 100 * ROUNDING)
        for _ in range(_MOST_HALVINGS):
            theta = self.theta.copy()
            theta[at] = end
            new = yield theta
            if new.loss + norms.value(end) <= ceiling:
                if not self.loss.problem.family.quadratic:
                    change = (old.score - new.score)[at]
                    if first:
                        self.drift = self.hessian @ (end - start) - change
                    self.hessian = _secant_update(self.hessian, end - start, change)
                self.theta, self.measure = theta, new
                return
            end = (start + end) / 2


def _secant_update(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """The BFGS formula, for a step and the fall in the score that it gave."""
    image = hessian @ step
    observed, assumed = change @ step, image @ step
    if not 0.1 * assumed < observed < 10 * assumed:
        return hessian
    return hessian + np.outer(change, change / observed) - np.outer(image, image / assumed)


def settle_all(fits: Sequence[MovingFit], norms: GroupNorms, scale: float, *, exact: bool) -> None:
    """Move every fit to its minimum. `scale` is that of a score, in the response's units."""
    runs = {fit.number: fit.settle(norms, scale, exact=exact) for fit in fits}
    wanted = {n: theta for n, run in runs.items() if (theta := next(run, None)) is not None}
    while wanted:
        measures = fits[0].loss.measure(list(wanted), list(wanted.values()))
        for number, measure in zip(list(wanted), measures, strict=True):
            try:
                wanted[number] = runs[number].send(measure)
            except StopIteration:
                del wanted[number]
