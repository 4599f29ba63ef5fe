"""The last steps of a fit: finite estimates, errors that suit the design, and Rubin's rules."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.blas import serial_blas
from glmkit.fitting.estimation import fit_design
from glmkit.fitting.record import Record
from glmkit.fitting.robust import RobustCovariance
from glmkit.inference.averaging import averaged
from glmkit.inference.choices import why_no_errors
from glmkit.inference.estimates import Estimates
from glmkit.inference.sandwich import with_default_errors
from glmkit.notes import Note
from glmkit.penalties import Firth
from glmkit.wording import listed


@serial_blas()
def concluded(record: Record) -> Record:
    """A new fit, as users get it. Under imputation, `record` is the fit to the stacked copies."""
    if record.mixture is not None:
        return averaged(concluded(replace(record, mixture=None)), record.mixture)
    design = record.design
    assert design is not None
    fits = [record]
    if design.copies is not None and record.shrunk:
        # There are no errors to pool, and the penalty was tuned and solved on the stacked copies.
        notes = tuple(
            replace(n, kind="stacked") if n.kind == "imputed" else n for n in record.notes
        )
        return replace(record, notes=notes, copies=design.copies.options.copies)
    if design.copies is not None:
        refit = partial(
            fit_design, origin=record.origin, penalty=record.penalty, solver=record.solver
        )
        # Where the model's columns have no gaps, the copies are alike, and two show that.
        differ = design.copies.gaps_in(record.recipe.predictors)
        fits = list(map(refit, islice(design.imputed(), None if differ else 2)))
        record = _with_fit(
            record,
            undetermined=np.any([each.fit.undetermined for each in fits], axis=0),
            on_edge=any(each.fit.on_edge for each in fits),
        )
    if record.search_history and record.fit.separated and record.family.suits_firth:
        # A search favours terms that separate, and their certainty would not hold on new rows.
        terms = listed(term.name for term in record.separated_terms) or "the intercept"
        fits = [fit_design(each.rows_for("A fit"), each.origin, Firth()) for each in fits]
        notes = (*record.notes, Note.of("penalised", terms=terms))
        record = replace(record, penalty=Firth(), notes=notes)
        record = _with_fit(record, undetermined=fits[0].fit.undetermined)
    fits = [with_default_errors(each) for each in fits]
    if fits[0].fit is not record.fit:
        record = _with_fit(
            record,
            coefficients=np.mean([each.fit.coefficients for each in fits], axis=0),
            covariance=np.mean([each.fit.covariance for each in fits], axis=0),
        )
    if design.copies is None:
        return replace(record, robust=fits[0].robust)
    record = replace(record, copies=design.copies.options.copies)
    return record if why_no_errors(record) else replace(record, robust=_pooled(fits))


def _with_fit(record: Record, **changes: Any) -> Record:
    return replace(record, fit=replace(record.fit, **changes))


def _pooled(fits: list[Record]) -> RobustCovariance:
    """Rubin's covariance, with the degrees of freedom of Barnard and Rubin (1999)."""
    count, each = len(fits), [Estimates.of(fit) for fit in fits]
    values = np.array([estimates.values for estimates in each])
    known = np.isfinite(values).all(axis=0)
    between = np.where(known, values - values.mean(axis=0), 0).T * np.sqrt(
        (1 + 1 / count) / (count - 1)
    )
    within = np.hstack([estimates.root for estimates in each]) / np.sqrt(count) * known[:, None]
    root = linalg.triangle(np.hstack([within, between]).T).T
    with np.errstate(all="ignore"):
        share = np.nan_to_num((between**2).sum(axis=1) / (root**2).sum(axis=1))
    whole = min(float(np.min(each[0].df)), fits[0].df_resid)
    observed = (whole + 1) / (whole + 3) * whole * (1 - share)
    df = 1 / (share**2 / (count - 1) + 1 / observed)
    first = fits[0].robust
    return RobustCovariance(root, df) if first is None else replace(first, root=root, df=df)
