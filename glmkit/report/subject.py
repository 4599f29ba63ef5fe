"""What a report is about: a record, and the results that several of its parts draw on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from glmkit.diagnostics.checks import Findings, check
from glmkit.evaluation.assessment import Assessment, evaluate
from glmkit.evaluation.overlap import Overlap
from glmkit.fitting.record import Record
from glmkit.resampling.scheme import ValidationRecord
from glmkit.tables import Table
from glmkit.tables.summary_table import summary_table


@dataclass(eq=False)
class Subject:
    """Plots take this as their model. `scored` says what the rows of the `evaluation` are."""

    record: Record
    data: Any
    validation: ValidationRecord | None
    table: Table
    findings: Findings
    evaluation: Assessment | None
    scored: Overlap

    @classmethod
    def of(
        cls, record: Record, data: Any, validation: ValidationRecord | None, threshold: float
    ) -> Subject:
        has_rows = record.design is not None or data is not None
        evaluation = evaluate(record, data, threshold=threshold) if has_rows else None
        inclusion = None if validation is None else validation.inclusion.to_dict() or None
        table = summary_table(record, inclusion=inclusion)
        scored: Overlap = "training" if evaluation is None else evaluation.overlap
        return cls(record, data, validation, table, check(record), evaluation, scored)
