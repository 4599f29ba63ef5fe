"""Where the solver starts when it has no earlier fit to go by."""

from __future__ import annotations

from functools import partial

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.elimination import decompose
from glmkit.engine.jobs import Job, read
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.problem import Problem


def one_step(problem: Problem, columns: Columns, share: float) -> Job[Floats]:
    """A scoring step from means that lie `share` of the way from the average to the responses.

    At a share of 0 there is no step: the predictors are as near the average's as they can be.
    """
    family = problem.family
    if family.several_equations:
        beta = np.zeros(family.coefficient_count(len(columns)))
        if len(columns):
            unit = 1.0 if columns.whitener is None else columns.whitener[0, 0]
            beta[: family.predictors] = unit * family.first_intercepts()
        return beta
    if family.quadratic and columns.whitener is None:
        known = problem.gram.products(np.append(columns.numbers, -1))  # The response is last.
        gram, products = known[:-1, :-1], known[:-1, -1]
    else:
        sums = partial(_sums, family, columns, share, problem.typical_mean)
        gram, products = yield from read(sums)
    return decompose(gram).solve(products)


def _sums(
    family: Likelihood, columns: Columns, share: float, average: float, block: Block
) -> tuple[Floats, Floats]:
    matrix = columns.of(block)
    mean = average + share * (block.y - average)
    if not family.convex:
        # A Gaussian response may have a sign that its link allows no mean to have.
        mean = average * np.maximum(mean / average, (1 - share) / 10)
    eta = family.predictor(mean)
    weights = family.information(eta, block)
    target = weights * (eta if block.offset is None else eta - block.offset)
    if share:
        target += family.local(eta, block).score
    return matrix.gram(weights), matrix.transposed_times(target)
