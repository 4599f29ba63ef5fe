"""The model with no predictors, against which a fit is judged."""

from __future__ import annotations

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.jobs import Job
from glmkit.engine.problem import Problem
from glmkit.engine.submodel import ConvergenceError, Guess, Submodel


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
