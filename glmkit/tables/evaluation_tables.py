"""An evaluation as tables: its metrics, and its confusion matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING

from glmkit.errors import GlmkitError
from glmkit.labels import spelling
from glmkit.tables.grid import Column, Row
from glmkit.tables.rounding import absent, count, number
from glmkit.tables.table import Table
from glmkit.wording import counted

if TYPE_CHECKING:
    from glmkit.evaluation.assessment import Assessment

METRIC_NAMES = {
    "sse": "SSE",
    "baseline_sse": "SSE of the baseline",
    "correlation": "Correlation",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "deviance": "Deviance",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "f1": "F1",
    "auc": "AUC",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
}


def evaluation_table(evaluation: Assessment, *, digits: int = 4, caution: bool = True) -> Table:
    reasons, coverage = evaluation.reasons, evaluation.coverage
    rows = [
        Row(
            [
                METRIC_NAMES[name],
                absent("undefined") if name in reasons else number(value, digits=digits),
            ],
            rule=name == "accuracy",
        )
        for name, value in evaluation.metrics.items()
    ]
    notes = [coverage.explanation] if coverage.explanation else []
    notes += [f"{METRIC_NAMES[name]} is undefined: {reason}." for name, reason in reasons.items()]
    if evaluation.training and caution:
        notes.append("The model was fitted on these rows, so it is likely to do worse on others.")
    return Table(
        [Column("Metric"), Column("Value")],
        rows,
        f"Predictions of {evaluation.response} {_rows(evaluation)}",
        [*notes, *evaluation.notes],
    )


def confusion_table(evaluation: Assessment) -> Table:
    counts = evaluation.confusion
    if counts is None:
        raise GlmkitError(f"A {evaluation.family} model has no classes to confuse. Use table().")
    labels = [spelling(label) for label in counts.index.tolist()]
    return Table(
        [Column("Observed"), *(Column(label, "Predicted") for label in labels)],
        [Row([x, *map(count, row)]) for x, row in zip(labels, counts.to_numpy(), strict=True)],
        f"Classes of {evaluation.response} {_rows(evaluation)}",
    )


def _rows(evaluation: Assessment) -> str:
    kind = "simulated " * evaluation.simulated + "training " * evaluation.training
    return f"on {counted(evaluation.coverage.scored, f'{kind}row')}"
