"""The last steps of a fit: finite estimates, errors that suit the design, and any pooling."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

import numpy as np

from glmkit.engine.blas import serial_blas
from glmkit.fitting.estimation import fit_design, rescue_for
from glmkit.fitting.record import Record
from glmkit.inference.averaging import averaged
from glmkit.inference.pooling import pooled
from glmkit.inference.sandwich import with_default_errors
from glmkit.notes import Note
from glmkit.wording import listed


@serial_blas()
def concluded(record: Record) -> Record:
    """A new fit, as users get it. Under imputation, `record` is the fit to the stacked copies."""
    if record.mixture is not None:
        return averaged(concluded(replace(record, mixture=None)), record.mixture)
    design = record.design
    assert design is not None
    if design.copies is None:
        record, (own,) = _rescued(record, [record])
        return replace(record, robust=with_default_errors(own).robust)
    record = replace(record, copies=design.copies.options.copies)
    if record.shrunk:
        # There are no errors to pool, and the penalty was tuned and solved on the stacked copies.
        notes = (replace(n, kind="stacked") if n.kind == "imputed" else n for n in record.notes)
        return replace(record, notes=tuple(notes))
    # Where the model's columns have no gaps, the copies are alike, and two show that.
    copies = islice(
        design.imputed(), None if design.copies.gaps_in(record.recipe.predictors) else 2
    )
    fits = [fit_design(each, record.origin, record.penalty, record.solver) for each in copies]
    record, fits = _rescued(_with_estimates(record, fits), fits)
    return pooled(record, [with_default_errors(each) for each in fits])


def _rescued(record: Record, fits: list[Record]) -> tuple[Record, list[Record]]:
    """The record of a search keeps its plain deviance, by which the model was chosen."""
    penalty = rescue_for(record.fit, record.family) if record.search_history else None
    if penalty is None:
        return record, fits
    terms = listed(term.name for term in record.separated_terms) or "the intercept"
    fits = [fit_design(each.rows_for("A fit"), each.origin, penalty) for each in fits]
    notes = (*record.notes, Note.of("penalised", terms=terms))
    return replace(_with_estimates(record, fits), penalty=penalty, notes=notes), fits


def _with_estimates(record: Record, fits: list[Record]) -> Record:
    """The mean of the fits' estimates. One that is lacking in any fit is lacking."""
    fit = replace(
        record.fit,
        coefficients=np.mean([each.fit.coefficients for each in fits], axis=0),
        covariance=np.mean([each.fit.covariance for each in fits], axis=0),
        undetermined=np.any([each.fit.undetermined for each in fits], axis=0),
        on_edge=any(each.fit.on_edge for each in fits),
    )
    return replace(record, fit=fit)
