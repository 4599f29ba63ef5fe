"""From a design to the record of its fit."""

from __future__ import annotations

from typing import Any

from glmkit.design import Design
from glmkit.design.row_rule import FILL_GAPS
from glmkit.engine.blas import serial_blas
from glmkit.engine.descent import GradientDescent
from glmkit.engine.fit import Fit, fit_rows
from glmkit.engine.penalty import Penalty
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Origin, Record
from glmkit.messages import say
from glmkit.penalties import Firth


@serial_blas()
def fit_design(design: Design, origin: Origin, penalty: Any = None, solver: Any = None) -> Record:
    _check(design, penalty, solver)
    rows = rows_of(design, many_passes=solver is not None)
    family, intercept = design.recipe.response.family, design.recipe.intercept
    penalty = penalty and penalty.tuned(rows, family, intercept)
    fit = fit_rows(rows, family, intercept=intercept, penalty=penalty, solver=solver)
    return Record(
        design.recipe, fit, design.counts, design.notes, origin, penalty, solver, design=design
    )


def rescue_for(fit: Fit, family: Family) -> Penalty | None:
    """The penalty with which to refit a selected model, if it separates and one suits it.

    A search favours terms that separate, and their certainty would not hold on new rows.
    """
    return Firth() if fit.separated and family.suits_firth else None


def _check(design: Design, penalty: Any, solver: Any) -> None:
    response, columns, rows = design.recipe.response, len(design.recipe.labels), design.counts.used
    if not isinstance(penalty, Penalty | None):
        raise GlmkitError(f"penalty is {penalty!r}. Give glmkit.Ridge(1.0) or glmkit.Firth().")
    if not isinstance(solver, GradientDescent | None):
        raise GlmkitError(f"solver is {solver!r}. Give glmkit.GradientDescent(), or leave it out.")
    if penalty:
        penalty.check(response.family, descent=solver is not None)
    if columns > rows and not (penalty and penalty.shrinks):
        remedy: str = say("Use fewer terms, {penalty=Ridge(1.0)}, or {stepwise(criterion='ebic')}.")
        if design.counts.given >= columns:
            remedy = f"Of {design.counts.given:,} rows, {design.counts.losses}. {FILL_GAPS}"
        raise GlmkitError(
            f"The model has more columns ({columns:,}) than rows ({rows:,}), so it would fit any "
            "data perfectly.",
            remedy,
        )
