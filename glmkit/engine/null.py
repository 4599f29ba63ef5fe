"""The model with no predictors, against which a fit is judged."""

from __future__ import annotations

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.jobs import Job
from glmkit.engine.newton import minimise
from glmkit.engine.objective import Deviance
from glmkit.engine.problem import Problem


def null_model(problem: Problem, intercept: bool) -> Job[tuple[float, Floats]]:
    """The deviance and intercepts with the intercept alone or, as in R, with only the offset."""
    family, totals = problem.family, problem.totals
    objective = Deviance(family, problem.rows.layout.choose(np.arange(int(intercept))))
    beta = np.zeros(intercept * family.predictors)
    if intercept and not family.several_equations:
        beta += family.predictor(totals.response / totals.weight)
    point = yield from objective(beta, True)
    if not np.isfinite(point.value):
        return np.nan, beta * np.nan
    end = yield from minimise(objective, point, problem.accuracy(exact=False))
    return end.point.value, end.point.beta + end.step
