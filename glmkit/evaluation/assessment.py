"""How well a model predicts some rows."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from glmkit.engine.arrays import Floats
from glmkit.evaluation.metrics import against_the_rest, rate_parts, ratio
from glmkit.evaluation.overlap import Overlap
from glmkit.evaluation.ranking import MOST_BINS
from glmkit.evaluation.scoring import Coverage, dataset_for, summarise
from glmkit.evaluation.sums import Sums, baseline_of, has_offset
from glmkit.evaluation.uncertainty import interval_note, limits_of, rows_with_clusters
from glmkit.fitting.classes import check_threshold, class_labels
from glmkit.fitting.record import Record
from glmkit.labels import Level
from glmkit.wording import listed

# Machine learning's names for two of the rates.
SYNONYMS = {"precision": "positive_predictive_value", "recall": "sensitivity"}

_NO_BASELINE = "the model with no terms is not known, or has no prediction for some row"
_ONE_CLASS = "these rows hold only one class"
_WHY_UNDEFINED = {
    "baseline_sse": _NO_BASELINE,
    "baseline_deviance": _NO_BASELINE,
    "correlation": "the outcome or the prediction does not vary in these rows",
    "r2": "the outcome does not vary in these rows",
    "observed_over_expected": "every prediction is 0",
    "sensitivity": "these rows hold no event",
    "specificity": _ONE_CLASS,
    "positive_predictive_value": "a class is never predicted",
    "negative_predictive_value": "the same class is always predicted",
    "f1": "no event is observed or predicted",
    "auc": _ONE_CLASS,
    "calibration_intercept": _ONE_CLASS,
    "calibration_slope": "the predictions for the classes do not overlap, or do not vary",
}


@dataclass(frozen=True, eq=False)
class Assessment:
    """`metrics` are those that suit the family. Each one that is NaN has an entry in `reasons`."""

    response: str
    event: Level | None
    family: str
    metrics: dict[str, float]
    reasons: dict[str, str]
    confusion: pd.DataFrame | None
    coverage: Coverage
    simulated: bool
    notes: tuple[str, ...]
    # It reads the rows again, so it waits until someone asks.
    find_limits: Callable[[], dict[str, tuple[float, float]]]

    @property
    def overlap(self) -> Overlap:
        """What the rows are to the model: "training", "overlapping", "held-out" or "unknown"."""
        return self.coverage.overlap

    @property
    def training(self) -> bool:
        """Whether these are the rows that the model was fitted on."""
        return self.overlap == "training"

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """The `estimate`, `conf_low` and `conf_high` of each metric that has a 95% interval."""
        limits = self.find_limits()
        rows = {
            name: (value, *limits[own])
            for name, value in self.metrics.items()
            if (own := SYNONYMS.get(name, name)) in limits
        }
        columns = ["estimate", "conf_low", "conf_high"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("metric")


def evaluate(record: Record, data: Any = None, *, threshold: float = 0.5) -> Assessment:
    check_threshold(record, threshold)
    binned, light = not dataset_for(record, data, "evaluate()").in_memory, record.without_rows()
    gather = partial(Sums.of, light, baseline_of(record), threshold, binned)
    sums, coverage = summarise(record, data, "evaluate()", gather)
    values, notes = _error_metrics(record, sums, coverage), _notes(record, threshold)
    why, confusion = _WHY_UNDEFINED, None
    if sums.confusion is not None:
        values |= _class_metrics(record, sums, sums.confusion)
        values |= {name: values[own] for name, own in SYNONYMS.items()}
        notes += _class_notes(record, sums)
        confusion = confusion_frame(record, sums.confusion)
        if len(sums.present) < 2:
            why = why | {"calibration_slope": _ONE_CLASS}
    if not record.family.for_classes and record.family.mean_range[0] == 0:
        values["observed_over_expected"] = ratio(*sums.moments[0].centres)
    undefined = [name for name, value in values.items() if math.isnan(value)]
    dataset = rows_with_clusters(record, data)
    return Assessment(
        response=record.recipe.response.name,
        event=record.recipe.response.event,
        family=record.family.name,
        metrics=values,
        reasons={name: why.get(SYNONYMS.get(name, name), "a sum overflowed") for name in undefined},
        confusion=confusion,
        coverage=coverage,
        simulated=is_simulated(record, data),
        notes=(interval_note(record, dataset), *notes),
        find_limits=partial(limits_of, light, dataset, sums, values, threshold),
    )


def is_simulated(record: Record, data: Any) -> bool:
    return record.origin.simulated or bool(getattr(data, "attrs", {}).get("simulated"))


def confusion_frame(record: Record, counts: Floats) -> pd.DataFrame:
    """Whole numbers, unless weights make them fractions."""
    labels, whole = class_labels(record), np.rint(counts)
    exact = np.allclose(counts, whole, rtol=1e-12, atol=0) and whole.max() < 2**53
    return pd.DataFrame(
        whole.astype(np.int64) if exact else counts,
        index=pd.Index(labels, name="observed"),
        columns=pd.Index(labels, name="predicted"),
    )


def _error_metrics(record: Record, sums: Sums, coverage: Coverage) -> dict[str, float]:
    moments = sums.moments
    values = {"sse": sums.sse, "baseline_sse": sums.baseline_sse}
    if record.family.for_classes:
        values["correlation"] = fmean(moments[k].correlation for k in sums.present)
    else:
        (only,) = moments
        values |= {"correlation": only.correlation, "rmse": only.rmse, "mae": only.mae}
    return values | {
        "r2": 1 - ratio(sums.sse, sum(each.variation for each in moments)),
        "deviance": float(coverage.deviance),
        "baseline_deviance": sums.baseline_deviance,
    }


def _class_metrics(record: Record, sums: Sums, counts: Floats) -> dict[str, float]:
    rankings = [sums.rankings[row] for row, _ in sums.averaged]
    rates = [rate_parts(*against_the_rest(counts, k)) for _, k in sums.averaged]
    values = {
        "accuracy": float(counts.trace() / counts.sum()),
        **{name: fmean(ratio(*each[name]) for each in rates) for name in rates[0]},
        "auc": fmean(ranking.auc for ranking in rankings),
        "log_loss": sums.log_loss / sums.weight,
        "brier": (sums.sse + sums.within_rows) / sums.weight,
        "calibration_slope": fmean(ranking.calibration_slope for ranking in rankings),
    }
    # Over several classes, what one is given too much another is given too little.
    if not record.family.for_classes:
        values["calibration_intercept"] = rankings[0].calibration_intercept
    return values


def _notes(record: Record, threshold: float) -> list[str]:
    recipe, notes = record.recipe, []
    if record.family.for_classes:
        notes.append(
            "The likeliest class is predicted. Errors are summed over the classes' probabilities; "
            "rates, AUC, slope and correlation are plain averages of each class against the rest."
        )
    if recipe.exposure is not None and not recipe.all_offsets:
        notes.append("The baseline predicts the training rate times each row's exposure.")
    elif has_offset(record):
        notes.append("The baseline is the model with only an intercept and the offset.")
    elif record.family.for_classes:
        notes.append("The baseline predicts each class's share of the training rows.")
    else:
        notes.append("The baseline predicts the training mean for every row.")
    if record.family.has_classes and not record.family.for_classes:
        event = recipe.response.event
        subject = "An event" if event is None else f"The event, {event!r},"
        notes.append(f"{subject} is predicted at a probability of {threshold:g} or more.")
    if recipe.trials is not None or recipe.response.expression.calls("cbind"):
        notes.append(
            "Errors are of proportions, weighted by their trials. Class metrics count each trial."
        )
    if recipe.weight_type == "frequency":
        notes.append(f"Each row counts as many times as {recipe.weights!r} says.")
    elif recipe.weights is not None:
        notes.append(f"Every metric is weighted by {recipe.weights!r}.")
    return notes


def _class_notes(record: Record, sums: Sums) -> list[str]:
    notes, present = [], sums.present
    absent = [label for k, label in enumerate(class_labels(record)) if k not in present]
    if record.family.for_classes and absent:
        notes.append(f"The averages leave out {listed(absent)}, which these rows do not hold.")
    errors = [ranking.auc_error for ranking in sums.rankings if ranking.auc_error > 0]
    if errors:
        notes.append(
            f"AUC and calibration come from at most {MOST_BINS:,} bins of the "
            f"predictions. AUC is within {max(errors):.1e} of its exact value."
        )
    return notes
