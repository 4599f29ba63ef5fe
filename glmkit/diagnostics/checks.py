"""The checks that an expert would make of a fit."""

from __future__ import annotations

from glmkit.diagnostics.collinearity import collinearity
from glmkit.diagnostics.counts import excess_zeros
from glmkit.diagnostics.findings import cheap_findings
from glmkit.diagnostics.influential import influential_rows, is_quick
from glmkit.diagnostics.misfit import misfits
from glmkit.diagnostics.results import Findings
from glmkit.fitting.record import Record
from glmkit.messages import Remedy, say


def check(record: Record) -> Findings:
    found, notes, design = cheap_findings(record), [], record.design
    # What a perfect fit leaves is rounding, from which nothing can be learnt.
    has_residuals = record.df_resid > 0 and not any(finding.leads for finding in found)
    if design is None or design.arrays is None:
        need = "the training rows" if design is None else "the rows in memory"
        zeros = "excess zeros, " * record.family.for_counts
        notes.append(
            f"Not checked: {zeros}misfitted terms, calibration and influential rows, "
            f"which need {need}."
        )
    elif record.fit.at_optimum and has_residuals:
        found += misfits(record, design)
        found += excess_zeros(record, design.arrays)
        if is_quick(record):
            found += influential_rows(record, design)
        else:
            slow = "Not checked: influential rows, which are slow to find with so many classes; {}."
            notes.append(say(slow, Remedy.SEE_COOKS))
    found += collinearity(record) if has_residuals else ()
    found.sort(key=lambda finding: not finding.serious)
    return Findings(tuple(found), tuple(notes), record.origin.simulated)
