"""The checks that an expert would make of a fit."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace

from glmkit.diagnostics.collinearity import collinearity
from glmkit.diagnostics.counts import excess_zeros
from glmkit.diagnostics.dropped import dropped_evidence
from glmkit.diagnostics.findings import cheap_findings
from glmkit.diagnostics.influential import influential_rows, is_quick
from glmkit.diagnostics.leaks import rounding_evidence
from glmkit.diagnostics.misfit import misfits
from glmkit.diagnostics.results import Finding, Findings
from glmkit.diagnostics.slopes import unequal_slopes
from glmkit.errors import GlmkitWarning
from glmkit.fitting.estimation import fit_design
from glmkit.fitting.record import Record
from glmkit.inference.concluding import concluded
from glmkit.messages import Remedy, say


def examined(record: Record) -> Record:
    """A new fit, with the figures from its rows that serious findings need as its `evidence`.

    One that is not what it seems warns, at the line that called the verb. The rows are read again
    only if some were dropped, or if the fit is nearly perfect.
    """
    design, history = record.design, record.search_history
    assert design is not None, "A new fit has its rows."
    evidence = rounding_evidence(record, design)
    if history is not None and history.plan is not None:
        design = history.plan.scope.design
        evidence["candidate columns"] = len(design.recipe.labels) - design.recipe.intercept
    record = replace(record, evidence=evidence | dropped_evidence(record, design))
    if grave := [found.text for found in cheap_findings(record) if found.warns]:
        warnings.warn(GlmkitWarning(*grave), stacklevel=3)
    return record


def check(record: Record) -> Findings:
    """Every finding, the serious ones first, and notes of what could not be looked at."""
    record, notes = stand_in(record)
    found = cheap_findings(record)

    if record.df_resid > 0 and not any(finding.leads for finding in found):
        found += [*_from_rows(record, notes), *collinearity(record)]
    else:
        notes.append("Not checked: the residuals, which in a perfect fit are only rounding.")
    found.sort(key=lambda finding: not finding.serious)
    return Findings(tuple(found), tuple(notes), record.origin.simulated)


def stand_in(record: Record) -> tuple[Record, list[str]]:
    """The one fit whose residuals speak for a model made of several, and notes that say so."""
    notes = []
    if record.mixture is not None and record.design is not None:
        notes.append("An average is checked by the largest of its models.")
        largest = concluded(fit_design(record.design, record.origin))
        record = replace(largest, evidence=record.evidence)
    if record.design is not None and record.design.copies is not None:
        # Gaps that were filled without the outcome would pass for misfit.
        notes.append("Residuals are those of the first imputed copy.")
        record = replace(record, design=next(record.design.imputed()), copies=0)
    return record, notes


def _from_rows(record: Record, notes: list[str]) -> Iterator[Finding]:
    if record.design is None or record.design.arrays is None:
        need = "the training rows" if record.design is None else "the rows in memory"
        zeros = "excess zeros, " * record.family.for_counts
        slopes = "unequal slopes, " * record.family.shares_slopes
        notes.append(
            f"Not checked: {zeros}{slopes}misfitted terms, calibration and influential rows, "
            f"which need {need}."
        )
        return
    design = record.rows_for(say("{check()}"))
    # The rows have just been found unchanged, so no check need read them for that again.
    record = replace(record, design=replace(design, dataset=replace(design.dataset, seals=None)))
    if not record.fit.at_optimum:
        return

    if any(note.is_serious for note in record.notes):
        # A spline would be the wrong remedy for a column that holds -999.
        notes.append("Not checked: misfitted terms and calibration, until the data is mended.")
    else:
        yield from misfits(record, design)
    yield from unequal_slopes(record, design, notes)
    yield from excess_zeros(record, design.held)
    if is_quick(record):
        yield from influential_rows(record, design)
    else:
        slow = "influential rows, which are slow to find with so many classes"
        notes.append(say("Not checked: {}; {}.", slow, Remedy.SEE_COOKS))
