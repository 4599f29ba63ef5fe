"""What the rows say of a solution: its information, and whether it is all that it seems."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import Job, read
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.objective import Point, predictor, weighted_gram
from glmkit.engine.separation import undetermined
from glmkit.engine.submodel import Submodel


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
        lost = yield from undetermined(model, beta, negligible)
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
