"""An evaluation as tables: its metrics, and its confusion matrix."""

from __future__ import annotations

from glmkit.errors import GlmkitError
from glmkit.evaluation.assessment import Assessment
from glmkit.evaluation.uncertainty import LEVEL
from glmkit.labels import spelling
from glmkit.messages import say
from glmkit.tables.grid import Column, Row
from glmkit.tables.rounding import Cell, absent, count, estimate, number
from glmkit.tables.table import Table

METRIC_NAMES = {
    "sse": "SSE",
    "baseline_sse": "SSE of the baseline",
    "correlation": "Correlation",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "deviance": "Deviance",
    "baseline_deviance": "Deviance of the baseline",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity (recall)",
    "specificity": "Specificity",
    "positive_predictive_value": "Positive predictive value (precision)",
    "negative_predictive_value": "Negative predictive value",
    "f1": "F1",
    "auc": "AUC",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "observed_over_expected": "Observed / expected",
}
_CAUTIONS = {
    "training": "The model was fitted on these rows, so it is likely to do worse on others.",
    "overlapping": "These include training rows, so the model is likely to do worse on others.",
}


def evaluation_table(evaluation: Assessment, *, digits: int = 4, caution: bool = True) -> Table:
    metrics = {name: x for name, x in evaluation.metrics.items() if name in METRIC_NAMES}
    reasons = {name: why for name, why in evaluation.reasons.items() if name in metrics}
    limits = evaluation.intervals.dropna()
    rows = []
    for name, value in metrics.items():
        # A training fit's calibration intercept is 0, but for rounding that should not show.
        value = round(value, 8) if name == "calibration_intercept" else value
        cells: list[Cell] = [
            absent("undefined") if name in reasons else number(value, digits=digits)
        ]
        if name in limits.index:
            cells = [*estimate(value, *limits.loc[name].iloc[1:], digits=digits)]
        rows.append(Row([METRIC_NAMES[name], *cells], rule=name == "accuracy"))
    notes = [evaluation.coverage.explanation]
    notes += [f"{METRIC_NAMES[name]} is undefined: {reason}." for name, reason in reasons.items()]
    notes += [_CAUTIONS.get(evaluation.overlap, "") * caution, *evaluation.notes]
    headers = ["Metric", "Value", *[f"{LEVEL:.0%} CI"] * (not limits.empty)]
    event = "" if evaluation.event is None else f" = {spelling(evaluation.event)}"
    title = f"Predictions of {evaluation.response}{event} {_rows(evaluation)}"
    return Table(list(map(Column, headers)), rows, title, list(filter(None, notes)))


def confusion_table(evaluation: Assessment) -> Table:
    counts = evaluation.confusion
    if counts is None:
        raise GlmkitError(
            say("A {} model has no classes to confuse. Use {table()}.", evaluation.family)
        )
    labels = [spelling(label) for label in counts.index.tolist()]
    event = "" if evaluation.event is None else f" (event: {spelling(evaluation.event)})"
    return Table(
        [Column("Observed"), *(Column(label, "Predicted") for label in labels)],
        [Row([x, *map(count, row)]) for x, row in zip(labels, counts.to_numpy(), strict=True)],
        f"Classes of {evaluation.response}{event} {_rows(evaluation)}",
    )


def _rows(evaluation: Assessment) -> str:
    return f"on {evaluation.coverage.rows(simulated=evaluation.simulated)}"
