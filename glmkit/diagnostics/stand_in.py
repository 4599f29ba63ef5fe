"""The one fit whose residuals speak for a model that is made of several."""

from __future__ import annotations

from dataclasses import replace

from glmkit.fitting.estimation import fit_design
from glmkit.fitting.record import Record
from glmkit.inference.concluding import concluded


def stand_in(record: Record) -> tuple[Record, list[str]]:
    """With sentences that say what it is. Any other model, and a saved one, stands for itself."""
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
