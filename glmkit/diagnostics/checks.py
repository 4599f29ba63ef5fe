"""The checks that an expert would make of a fit."""

from __future__ import annotations

from collections.abc import Iterator

from glmkit.diagnostics.collinearity import collinearity
from glmkit.diagnostics.counts import excess_zeros
from glmkit.diagnostics.findings import cheap_findings
from glmkit.diagnostics.influential import influential_rows, is_quick
from glmkit.diagnostics.misfit import misfits
from glmkit.diagnostics.results import Finding, Findings
from glmkit.diagnostics.slopes import unequal_slopes
from glmkit.diagnostics.stand_in import stand_in
from glmkit.fitting.record import Record
from glmkit.messages import Remedy, say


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
