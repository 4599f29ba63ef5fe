"""Profile-likelihood intervals for every coefficient of a record."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats
from glmkit.engine.batches import SharedDeviance
from glmkit.engine.edge import fenced
from glmkit.engine.jobs import Job
from glmkit.engine.positions import owners
from glmkit.engine.profile import Profile
from glmkit.fitting.record import Record
from glmkit.inference.information import Solved


def profile(record: Record, level: float) -> tuple[Floats, Floats, Floats]:
    """The lower and upper limits, and the likelihood-ratio statistics of the same profiles.

    As in R, the cut is the normal quantile, and a dispersion or theta stays at its estimate.
    """
    solved = Solved.of(record, "A profile interval", many_passes=True)
    model, size, height = solved.model, len(solved.beta), float(special.ndtri((1 + level) / 2))
    problem, lost = model.problem, record.fit.undetermined[solved.numbers]
    shared = SharedDeviance(problem.family, model.columns)
    objective = (
        record.penalty.objective(model, record.recipe.intercept) if record.penalty else shared
    )
    objective = fenced(problem, model.columns, objective, record.dispersion)
    top = problem.rows.run(objective(solved.beta, True))
    assert top.hessian is not None
    inverse = linalg.inverse(linalg.cholesky(top.hessian))
    # Under separation, or near an edge, a Hessian changes by orders of magnitude between points.
    borrows = record.penalty is None and not (lost.any() or problem.family.has_edge)
    profiles = [
        Profile(objective, top, inverse, contrast, record.dispersion, borrows)
        for contrast in model.unwhiten(np.eye(size))
    ]

    def run(jobs: list[Job[Any]]) -> list[Any]:
        return [answer for batch in shared.in_batches(jobs) for answer in problem.rows.run(batch)]

    limits = np.full((len(record.fit.coefficients), 2), np.nan)
    sides = [profiles[j].limit(side, height) for j in np.flatnonzero(~lost) for side in (-1, 1)]
    limits[solved.numbers[~lost]] = np.reshape(run(sides), (-1, 2))
    if lost.any():
        cold = problem.rows.run(model.cold_start(model.objective())).beta[:size]
        norms = problem.gram.norms[model.columns.numbers][owners(len(model.columns), record.family)]
        units = np.sqrt(problem.totals.weight) / norms
        limits[solved.numbers[lost]] = run(
            [profiles[j].open_limits(cold, height, units[j]) for j in np.flatnonzero(lost)]
        )
    rises = np.full(len(limits), np.nan)
    rises[solved.numbers] = run([each.rise_at_zero() for each in profiles])
    return limits[:, 0], limits[:, 1], rises
