"""How well a model predicts some rows, as users see it."""

from __future__ import annotations

import math
from typing import Any

from glmkit.errors import GlmkitError
from glmkit.evaluation.assessment import SYNONYMS, Assessment
from glmkit.tables import Table
from glmkit.tables.evaluation_tables import METRIC_NAMES, confusion_table, evaluation_table
from glmkit.wording import nearest


def _metric(name: str, meaning: str) -> Any:
    def value(self: Assessment) -> float:
        return self.metrics.get(name, math.nan)

    return property(value, doc=meaning)


class Evaluation(Assessment):
    """What `Model.evaluate` found. Each metric is an attribute, and `intervals` has their limits.

    A metric that is undefined, or that does not suit the family, is NaN: see `why`.
    `confusion` is a frame with the observed classes down and the predicted across, or None.

    Example:
        >>> result = glmkit.glm("low ~ lwt + smoke", glmkit.datasets.load("birthwt")).evaluate()
        >>> result.intervals.loc["auc"].round(2).tolist()
        [0.64, 0.56, 0.72]
    """

    def __init__(self, assessment: Assessment) -> None:
        super().__init__(**vars(assessment))

    sse = _metric("sse", "The sum of squared errors.")
    baseline_sse = _metric("baseline_sse", "The SSE of the training mean, or the training rate.")
    correlation = _metric("correlation", "Pearson's correlation of outcomes and predictions.")
    rmse = _metric("rmse", "The root of the mean squared error.")
    mae = _metric("mae", "The mean absolute error.")
    r2 = _metric("r2", "One less the SSE over the sum of squares about these rows' own mean.")
    deviance = _metric("deviance", "The family's deviance on these rows.")
    baseline_deviance = _metric("baseline_deviance", "The deviance of the training mean, or rate.")
    accuracy = _metric("accuracy", "The share of outcomes that are classed rightly.")
    sensitivity = _metric("sensitivity", "The share of events that are predicted.")
    specificity = _metric("specificity", "The share of other outcomes that are classed rightly.")
    positive_predictive_value = _metric(
        "positive_predictive_value", "The share of predicted events that are events."
    )
    negative_predictive_value = _metric(
        "negative_predictive_value", "The share of predicted non-events that are non-events."
    )
    precision = _metric("precision", "Another name for the positive predictive value.")
    recall = _metric("recall", "Another name for the sensitivity.")
    f1 = _metric("f1", "The harmonic mean of precision and recall.")
    auc = _metric("auc", "The area under the ROC curve.")
    log_loss = _metric("log_loss", "The mean of minus the log of the outcome's probability.")
    brier = _metric("brier", "The mean squared error of the probabilities.")
    calibration_slope = _metric(
        "calibration_slope", "The slope of outcomes on predictions. Below 1, they are too extreme."
    )
    calibration_intercept = _metric(
        "calibration_intercept", "The shift that the predictions need. Above 0, they are too low."
    )
    observed_over_expected = _metric(
        "observed_over_expected", "The total of the outcomes over that of the predictions."
    )

    @property
    def nobs(self) -> int:
        """The rows that were scored, each counted by any frequency weight."""
        return self.coverage.observations

    @property
    def unscored(self) -> int:
        """The rows that could not be scored. `causes` says why."""
        return self.coverage.given - self.coverage.scored

    @property
    def causes(self) -> dict[str, int]:
        """How many rows each cause left unscored. One row may have several."""
        return dict(self.coverage.causes)

    def why(self, metric: str) -> str | None:
        """Explain a metric that is NaN.

        Args:
            metric: Its name as an attribute, such as "auc".

        Returns:
            The reason, or None if the metric has a value.
        """
        if metric not in (names := [*METRIC_NAMES, *SYNONYMS]):
            raise GlmkitError(f"There is no metric {metric!r}. {nearest(str(metric), names)}")
        if metric not in self.metrics:
            return f"it does not suit a {self.family} model"
        return self.reasons.get(metric)

    def table(self, *, digits: int = 4) -> Table:
        """The metrics and their intervals.

        Args:
            digits: Decimal places.

        Returns:
            A `Table`, to print or save.
        """
        return evaluation_table(self, digits=digits)

    def confusion_table(self) -> Table:
        """The confusion matrix.

        Returns:
            A `Table`, to print or save.
        """
        return confusion_table(self)

    def to_dict(self) -> dict[str, Any]:
        """Everything here, as plain data that strict JSON can hold.

        Returns:
            Each metric, or None where it is not finite, with `intervals`, `reasons` and `notes`.
        """
        finite = {name: x if math.isfinite(x) else None for name, x in self.metrics.items()}
        infinite = {name: "it is infinite" for name, x in self.metrics.items() if math.isinf(x)}
        found = {"nobs": self.nobs, "unscored": self.unscored, "causes": self.causes, **finite}
        if self.confusion is not None:
            classes, counts = self.confusion.index.tolist(), self.confusion.to_numpy().tolist()
            found["confusion"] = {"classes": classes, "counts": counts}
        limits = self.intervals[["conf_low", "conf_high"]]
        return found | {
            "intervals": limits[limits.abs().lt(math.inf).all(axis=1)].to_dict("index"),
            "reasons": self.reasons | infinite,
            "training": self.training,
            "overlap": self.overlap,
            "simulated": self.simulated,
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return "\n\n".join(repr(table) for table in self._tables())

    def _repr_html_(self) -> str:
        return "\n".join(table._repr_html_() for table in self._tables())

    def _tables(self) -> list[Table]:
        return [self.table()] if self.confusion is None else [self.table(), self.confusion_table()]
