"""What the rows say of a solution: its information, any separation, and the null model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.curvature import weighted_gram
from glmkit.engine.elimination import null_space
from glmkit.engine.jobs import Job, read
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.objective import Point, predictor
from glmkit.engine.positions import owners
from glmkit.engine.problem import Problem
from glmkit.engine.submodel import ConvergenceError, Guess, Submodel


@dataclass(frozen=True)
class Inspection:
    information: Floats  # expected, in the solver's coordinates
    pearson: float
    sandwich_ratio: float
    on_edge: bool
    undetermined: NDArray[np.bool_]


def inspect(model: Submodel, point: Point, *, penalised: bool, solved: bool) -> Job[Inspection]:
    """`model` has its extras held. Only a `solved`, unpenalised fit can show separation."""
    family = model.problem.family
    beta = point.beta[: model.size]
    known = point.hessian if family.observed_is_expected and not penalised else None
    scale = family.loss_scale
    negligible = 1e3 * scale * model.problem.accuracy(exact=True).negligible(point.deviance / scale)
    gram, pearson, scatter, settled, on_edge = yield from read(
        partial(_inspect, family, model.columns, beta, known is None, negligible)
    )
    lost = np.zeros(len(beta), dtype=bool)
    if family.can_separate and solved and not penalised and settled:
        lost = yield from _undetermined(model, beta, negligible)
    ratio = float(scatter[0] / scatter[1])
    return Inspection(gram if known is None else known, pearson, ratio, bool(on_edge), lost)


def _inspect(
    family: Likelihood, columns: Columns, beta: Floats, gram: bool, negligible: float, block: Block
) -> tuple[Floats | None, float, Floats, int, int]:
    """The information, Pearson's statistic, the scores' squares and what those should add up to,
    any rows at their limit, and any on an edge.
    """
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    local = family.local(eta, block)
    curvature = local.curvature if family.observed_is_expected else family.information(eta, block)
    information = weighted_gram(matrix, curvature) if gram else None
    pearson, settled = family.inspect(eta, local, curvature, block, negligible)
    on_edge = family.has_edge and family.at_edge(block.y[local.loss <= negligible]).any()
    scatter = np.zeros(2)
    if not family.several_equations:
        single = local.score if block.repeats is None else local.score / block.repeats
        scatter[:] = local.score @ single, np.broadcast_to(curvature, len(block)).sum()
    return information, pearson, scatter, int(settled), int(on_edge)


def _undetermined(model: Submodel, beta: Floats, negligible: float) -> Job[NDArray[np.bool_]]:
    """A flag for each coefficient whose estimate does not exist.

    Under separation some rows are fitted ever better as coefficients run off to infinity. At
    convergence those rows have no loss left. A coefficient exists if the other rows determine it.
    """
    family = model.problem.family
    (gram,) = yield from read(partial(_unsettled_gram, family, model.columns, beta, negligible))
    norms = model.problem.gram.norms[model.columns.numbers][owners(len(model.columns), family)]
    scale = np.sqrt(gram.diagonal())
    if model.columns.whitener is not None:
        # Rounding leaves a trace in a whitened column that is truly zero on these rows.
        scale = np.maximum(scale, 1e-4 * scale.max())
    absent = scale == 0  # from all the other rows, as a level with no events is
    scale[absent] = 1
    gram /= scale
    gram /= scale[:, None]
    gram[absent, absent] = 1
    free = model.unwhiten(null_space(gram, 1e-11) / scale[:, None]) * norms[:, None]
    return absent | (np.linalg.norm(np.linalg.qr(free)[0], axis=1) > 1e-7)


def _unsettled_gram(
    family: Likelihood, columns: Columns, beta: Floats, negligible: float, block: Block
) -> tuple[Floats]:
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    return (weighted_gram(matrix, family.unsettled(eta, block, negligible)),)


def null_model(problem: Problem, intercept: bool) -> Job[tuple[float, Floats]]:
    """The deviance and intercepts with the intercept alone or, as in R, with only the offset."""
    family = problem.family
    model = Submodel(problem, problem.rows.layout.choose(np.arange(int(intercept))), True)
    guess = np.full(problem.size, 0.0 if family.several_equations else problem.null_predictor)
    try:
        end = yield from model.solve(problem.accuracy(exact=False), [Guess(guess)])
    except ConvergenceError:
        return np.nan, np.full(model.size, np.nan)
    return end.point.value, end.point.beta + end.step
