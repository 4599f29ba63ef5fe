"""What a report is about: a record, and the results that several of its parts draw on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from glmkit.design import as_frame, is_dask
from glmkit.diagnostics.checks import Findings, check
from glmkit.evaluation.assessment import Assessment, evaluate
from glmkit.fitting.record import Record
from glmkit.resampling.scheme import ValidationRecord
from glmkit.tables import Table
from glmkit.tables.summary_table import summary_table

RowKind = Literal["training", "overlapping", "held-out"]


@dataclass(eq=False)
class Subject:
    """Plots take this as their model. `scored` says what the rows of the `evaluation` are."""

    record: Record
    data: Any
    validation: ValidationRecord | None
    table: Table
    findings: Findings
    evaluation: Assessment | None
    scored: RowKind

    @classmethod
    def of(
        cls, record: Record, data: Any, validation: ValidationRecord | None, threshold: float
    ) -> Subject:
        has_rows = record.design is not None or data is not None
        evaluation = evaluate(record, data, threshold=threshold) if has_rows else None
        inclusion = None if validation is None else validation.inclusion.to_dict()
        scored: RowKind = "training"
        if data is not None:
            scored = "overlapping" if _overlaps(record, data) else "held-out"
        return cls(
            record,
            data,
            validation,
            summary_table(record, inclusion=inclusion),
            check(record),
            evaluation,
            scored,
        )


def row_hashes(frame: pd.DataFrame, columns: list[str], *, index: bool) -> pd.Series:
    chosen = frame.set_axis([str(label) for label in frame.columns], axis=1)[columns]
    # pandas cannot hash extended floats, which a model reads as float64 anyway.
    extended = {name: float for name, dtype in chosen.dtypes.items() if dtype == np.longdouble}
    return pd.util.hash_pandas_object(chosen.astype(extended), index=index)


def _overlaps(record: Record, data: Any) -> bool:
    """Whether one set of rows lies within the other. A few could match by chance, but not all."""
    frame = as_frame(data)
    if record.design is None or record.design.arrays is None or is_dask(frame):
        return False
    columns = list(record.recipe.inputs)
    training, given = (row_hashes(x, columns, index=True) for x in (record.design.frame, frame))
    return bool(training.isin(given).all() or given.isin(training).all())
