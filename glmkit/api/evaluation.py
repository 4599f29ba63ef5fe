"""How well a model predicts some rows, as users see it."""

from __future__ import annotations

import math
from typing import Any

from glmkit.errors import GlmkitError
from glmkit.evaluation.assessment import Assessment
from glmkit.tables import Table
from glmkit.tables.evaluation_tables import METRIC_NAMES, confusion_table, evaluation_table
from glmkit.wording import nearest


def _metric(name: str, meaning: str) -> Any:
    return property(lambda self: self.metrics.get(name, math.nan), doc=meaning)


class Evaluation(Assessment):
    """Metrics as attributes. One that is undefined or does not suit the family is NaN: see `why`.

    `confusion` is a frame with the observed classes down and the predicted across, or None.
    """

    def __init__(self, assessment: Assessment) -> None:
        super().__init__(**vars(assessment))

    sse = _metric("sse", "The sum of squared errors.")
    baseline_sse = _metric("baseline_sse", "The SSE of the training mean, or the training rate.")
    correlation = _metric("correlation", "Pearson's, of the outcomes and the predictions.")
    rmse = _metric("rmse", "The root of the mean squared error.")
    mae = _metric("mae", "The mean absolute error.")
    r2 = _metric("r2", "One less the SSE over the sum of squares about these rows' own mean.")
    deviance = _metric("deviance", "The family's deviance on these rows.")
    accuracy = _metric("accuracy", "The share of outcomes that are classed rightly.")
    precision = _metric("precision", "The share of predicted events that are events.")
    recall = _metric("recall", "The share of events that are predicted; the sensitivity.")
    specificity = _metric("specificity", "The share of other outcomes that are classed rightly.")
    f1 = _metric("f1", "The harmonic mean of precision and recall.")
    auc = _metric("auc", "The area under the ROC curve.")
    log_loss = _metric("log_loss", "The mean of minus the log of the outcome's probability.")
    brier = _metric("brier", "The mean squared error of the probabilities.")
    calibration_slope = _metric("calibration_slope", "Below 1 where predictions are too sure.")

    @property
    def nobs(self) -> int:
        """The rows that were scored."""
        return self.coverage.scored

    @property
    def unscored(self) -> int:
        """The rows that could not be scored. `causes` says why."""
        return self.coverage.given - self.coverage.scored

    @property
    def causes(self) -> dict[str, int]:
        """The rows lost to each cause. One row may have several."""
        return dict(self.coverage.causes)

    def why(self, metric: str) -> str | None:
        """Why a metric is NaN, or None if it is not."""
        if metric not in METRIC_NAMES:
            raise GlmkitError(
                f"There is no metric {metric!r}. {nearest(str(metric), METRIC_NAMES)}"
            )
        if metric not in self.metrics:
            return f"it does not suit a {self.family} model"
        return self.reasons.get(metric)

    def table(self, *, digits: int = 4) -> Table:
        """The metrics, to print or to save."""
        return evaluation_table(self, digits=digits)

    def confusion_table(self) -> Table:
        """The confusion matrix, to print or to save."""
        return confusion_table(self)

    def to_dict(self) -> dict[str, Any]:
        """Plain data that strict JSON can hold. A metric that is not finite is None."""
        finite = {name: x if math.isfinite(x) else None for name, x in self.metrics.items()}
        infinite = {name: "it is infinite" for name, x in self.metrics.items() if math.isinf(x)}
        found = {"nobs": self.nobs, "unscored": self.unscored, "causes": self.causes, **finite}
        if self.confusion is not None:
            classes, counts = self.confusion.index.tolist(), self.confusion.to_numpy().tolist()
            found["confusion"] = {"classes": classes, "counts": counts}
        about = {"training": self.training, "simulated": self.simulated, "notes": list(self.notes)}
        return found | {"reasons": self.reasons | infinite} | about

    def __repr__(self) -> str:
        return "\n\n".join(repr(table) for table in self._tables())

    def _repr_html_(self) -> str:
        return "\n".join(table._repr_html_() for table in self._tables())

    def _tables(self) -> list[Table]:
        return [self.table()] if self.confusion is None else [self.table(), self.confusion_table()]
