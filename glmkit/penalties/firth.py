"""Firth's penalty."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.curvature import ClassCurvature, weighted_gram
from glmkit.engine.elimination import decompose
from glmkit.engine.jobs import Job, Largest, read
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.matrix import Matrix
from glmkit.engine.newton import Iterate
from glmkit.engine.objective import Objective, Point, predictor
from glmkit.engine.penalty import Penalty
from glmkit.engine.submodel import Guess, Submodel
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.messages import say

_NUDGE = 2.0**-15
# How far one coefficient's step may move a predictor.
_LONGEST_STEP = 20.0


@dataclass(frozen=True)
class Firth(Penalty):
    """Firth's (1993) bias reduction, which gives finite estimates under separation.

    It takes no arguments. It suits counts with the log link, and classes with any other link.
    """

    kind = "firth"
    shrinks = False

    @property
    def label(self) -> str:
        return "Firth's penalised likelihood"

    def estimator(self, plain: str, intercept: bool) -> str:
        return self.label

    def in_r(self, family: Family) -> tuple[str, ...] | None:
        if family.is_quasi or family.extra_count or family.several_equations:
            return None
        kind = "AS_mean" if family.observed_is_expected else "MPL_Jeffreys"
        return "method = brglm2::brglmFit", f'type = "{kind}"', "epsilon = 1e-10", "maxit = 1000"

    def check(self, family: Family, *, descent: bool) -> None:
        if not family.suits_firth:
            raise GlmkitError(
                f"Firth's penalty does not suit the {family.name} family with the {family.link} "
                "link. It is for counts with the log link, and for classes with any other link.",
                say("Use {penalty=Ridge(1.0)}."),
            )
        if descent:
            raise GlmkitError(say("Firth's penalty needs the exact solver. Leave out {solver=}."))

    def objective(self, model: Submodel, intercept: bool) -> Objective:
        """The deviance less log det(information), which is Jeffreys' prior."""
        return partial(_penalised, model)

    def solve(self, model: Submodel, intercept: bool, guesses: Sequence[Guess]) -> Job[Iterate]:
        accuracy = replace(model.problem.accuracy(exact=True), rough_hessian=True)
        return model.solve(accuracy, guesses, objective=self.objective(model, intercept))

    def degrees_of_freedom(
        self, model: Submodel, intercept: bool, point: Point, information: Floats
    ) -> float:
        return model.size


def _penalised(model: Submodel, beta: Floats, hessian: bool) -> Job[Point]:
    size, held = model.size, len(beta) == model.size
    point = yield from replace(model, holds_extras=held).objective()(beta, True)
    if not np.isfinite(point.value):
        return point
    assert point.hessian is not None
    family = model.problem.family if held else model.holding_extras(beta).problem.family
    information = point.hessian
    if not family.observed_is_expected:
        (information,) = yield from read(partial(_information, family, model.columns, beta[:size]))
    decomposed = decompose(information)
    inverse = decomposed.inverse_parts()
    pull, bend, sizes = yield from read(
        partial(_derivatives, family, model.columns, beta, *inverse)
    )
    gradient = point.gradient + pull
    # Far out, the penalty is a straight line. A floor on the curvature keeps steps from leaping.
    floor = np.abs(gradient[:size]) * sizes.value.repeat(family.predictors) / _LONGEST_STEP
    bend.flat[:: size + 1] += (floor - point.hessian.diagonal()[:size]).clip(0)
    point.hessian[:size, :size] += bend
    return point._replace(
        value=point.value - decomposed.log_determinant(),
        gradient=gradient,
    )


def _information(family: Likelihood, columns: Columns, beta: Floats, block: Block) -> tuple[Floats]:
    matrix = columns.of(block)
    return (
        weighted_gram(matrix, family.information(predictor(family, matrix, beta, block), block)),
    )


def _derivatives(
    family: Likelihood, columns: Columns, beta: Floats, root: Floats, diagonal: Floats, block: Block
) -> tuple[Floats, Floats, Largest]:
    """Half the log determinant's gradient, the main part of its curvature, and the columns' sizes.

    A row's part in the gradient is half the derivative of tr(VW), where W is its information and
    V is the variance of its predictors, held fixed. Differences give it for any family.
    """
    matrix, size, count = columns.of(block), len(root), family.predictors
    eta = predictor(family, matrix, beta[:size], block)

    def information(family: Likelihood, eta: Floats) -> ClassCurvature:
        found = family.information(eta, block)
        return found if family.several_equations else ClassCurvature(found[None])

    here = information(family, eta)
    variances, coupled = _variances(
        matrix, root.reshape(matrix.width, count, root.shape[1]), here.coupling
    )
    if diagonal.any():
        variances += matrix.squared().times(diagonal.reshape(matrix.width, count).T)

    def slope(below: ClassCurvature, above: ClassCurvature) -> Floats:
        change = variances * (above.diagonal - below.diagonal)
        if below.coupling is not None and above.coupling is not None:
            change -= 2 * coupled * (above.coupling - below.coupling)
        return change.sum(axis=0) / (4 * _NUDGE)

    pulls, concavity = np.empty((2, count, len(block)))
    for k, nudge in enumerate(np.eye(count) * _NUDGE):
        shift = nudge[:, None] if family.several_equations else nudge
        below, above = information(family, eta - shift), information(family, eta + shift)
        pulls[k], own = slope(below, above), here.diagonal[k]
        concavity[k] = 1 - (below.diagonal[k] / own) * (above.diagonal[k] / own)
    extras = [
        slope(
            *(information(family.with_solved_extras(beta[size:] + d), eta) for d in (-n, n))
        ).sum()
        for n in np.eye(len(beta) - size) * _NUDGE
    ]
    gradient = np.append(matrix.transposed_times(pulls).T, extras)
    # The penalty acts like extra observations on each row, in proportion to its leverage.
    leverage = (variances * here.diagonal).sum(axis=0)
    if here.coupling is not None:
        leverage -= (coupled * here.coupling).sum(axis=0)
    bend = (concavity / (2 * _NUDGE**2)).clip(0, 5).sum(axis=0) / here.diagonal.sum(axis=0)
    curvature = weighted_gram(matrix, here * (leverage.clip(0) * bend))
    return gradient, curvature, Largest(matrix.extremes().max(axis=0))


def _variances(matrix: Matrix, root: Floats, coupling: Floats | None) -> tuple[Floats, Floats]:
    """The diagonal of each row's V, and the rest of V times the row's `coupling`."""
    count, rows = root.shape[1], matrix.dense.shape[1]
    variances, coupled = np.zeros((2, count, rows))
    for part in np.array_split(root.T, min(count**2, len(root.T)) or 1):
        white = matrix.times(part.reshape(len(part) * count, matrix.width))
        white = white.reshape(-1, count, rows)
        variances += np.einsum("rkn,rkn->kn", white, white)
        if coupling is not None:
            coupled += np.einsum("rkn,rn->kn", white, np.einsum("rkn,kn->rn", white, coupling))
    return variances, coupled if coupling is None else coupled - variances * coupling
