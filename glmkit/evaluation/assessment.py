"""How well a model predicts some rows. Every figure comes from sums that partitions can merge."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.engine.fit import fit_rows
from glmkit.evaluation import metrics
from glmkit.evaluation.metrics import Moments
from glmkit.evaluation.ranking import MOST_BINS, Ranking
from glmkit.evaluation.scoring import Coverage, Scored, dataset_for, summarise
from glmkit.fitting.classes import check_threshold, class_labels
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record
from glmkit.wording import listed

_CONSTANT = "the outcome does not vary in these rows"
_OUT_OF_RANGE = "a prediction is outside the family's range"
_ONE_CLASS = "these rows hold only one class"
_WHY_UNDEFINED = {
    "baseline_sse": "the model with no terms is not known, or has no prediction for some row",
    "correlation": "the outcome or the prediction does not vary in these rows",
    "r2": _CONSTANT,
    "deviance": _OUT_OF_RANGE,
    "precision": "a class is never predicted",
    "recall": "these rows hold no event",
    "specificity": _ONE_CLASS,
    "f1": "no event is observed or predicted",
    "auc": _ONE_CLASS,
    "log_loss": _OUT_OF_RANGE,
    "calibration_slope": "the predictions for the classes do not overlap, or do not vary",
}


@dataclass(frozen=True, eq=False)
class Assessment:
    """`metrics` are those that suit the family. Each one that is NaN has an entry in `reasons`."""

    response: str
    family: str
    metrics: dict[str, float]
    reasons: dict[str, str]
    confusion: pd.DataFrame | None
    coverage: Coverage
    training: bool  # whether these are the rows that the model was fitted on
    simulated: bool
    notes: tuple[str, ...]


def evaluate(record: Record, data: Any = None, *, threshold: float = 0.5) -> Assessment:
    check_threshold(record, threshold)
    binned = not dataset_for(record, data, "evaluate()").in_memory
    gather = partial(_sums, record.without_rows(), _null_intercepts(record), threshold, binned)
    sums, coverage = summarise(record, data, "evaluate()", gather)
    values, notes = _error_metrics(record, sums), _notes(record, threshold)
    confusion = None
    if record.family.has_classes:
        values |= _class_metrics(record, sums)
        notes += _class_notes(record, sums)
        confusion = confusion_frame(record, sums["confusion"])
    why = _WHY_UNDEFINED
    if confusion is not None and np.count_nonzero(confusion.sum(axis=1)) < 2:
        why = why | {"calibration_slope": _ONE_CLASS}
    return Assessment(
        record.recipe.response.name,
        record.family.name,
        values,
        {name: why.get(name, "a sum overflowed") for name in values if math.isnan(values[name])},
        confusion,
        coverage,
        data is None,
        is_simulated(record, data),
        tuple(notes),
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


def _null_intercepts(record: Record) -> Floats:
    """Those of the model with no terms, or NaN where it cannot be had."""
    design = record.design
    if record.recipe.intercept:
        return record.fit.null_intercepts
    if design is None or not (record.family.for_classes or _has_offset(record)):
        return np.full(record.family.predictors, np.nan)
    recipe, arrays = replace(record.recipe, terms=(), intercept=True), design.arrays
    if arrays is not None:
        arrays = replace(arrays, parts=(np.broadcast_to(1.0, len(arrays)),))
    rows = rows_of(replace(design, recipe=recipe, arrays=arrays), many_passes=False)
    return fit_rows(rows, record.family, intercept=True).coefficients


def _has_offset(record: Record) -> bool:
    return bool(record.recipe.all_offsets) or record.recipe.exposure is not None


def _baseline(record: Record, intercepts: Floats, offset: Floats | None) -> Floats:
    """The prediction without any term: a row for each class, and a column for each offset."""
    if offset is None and not record.family.for_classes:
        return np.array([[record.fit.totals.response / record.fit.totals.weight]])
    with np.errstate(all="ignore"):
        return record.family.mean(intercepts[:, None] + (0 if offset is None else offset))


def _sums(
    record: Record, intercepts: Floats, threshold: float, binned: bool, scored: Scored
) -> dict[str, Any]:
    y, weights, pairs = scored.arrays.y, scored.arrays.weights, scored.by_class()
    baselines = zip(pairs, _baseline(record, intercepts, scored.arrays.offset), strict=True)
    sums: dict[str, Any] = {
        "moments": tuple(Moments.of(*pair, weights) for pair in pairs),
        "baseline_sse": sum(
            weighted_sum((seen - mean) ** 2, weights) for (seen, _), mean in baselines
        ),
        "deviance": 2 * float(scored.losses.sum()),
    }
    if not record.family.has_classes:
        return sums
    sums["confusion"] = metrics.confusion(y, scored.mean, weights, threshold)
    sums["rankings"] = scored.rankings(record, binned=binned)
    if record.family.for_classes:
        chances = scored.mean[y.astype(np.intp), np.arange(len(y))]
        return sums | {"log_loss": -weighted_sum(np.log(chances), weights)}
    # Trials that share a row differ from its proportion, which the sums above do not see.
    mixed = (y > 0) & (y < 1)
    shares, sizes = y[mixed], None if weights is None else weights[mixed]
    sums["log_loss"] = sums["deviance"] / 2 + weighted_sum(entr(shares) + entr(1 - shares), sizes)
    return sums | {"within_rows": weighted_sum(shares * (1 - shares), sizes)}


def _error_metrics(record: Record, sums: dict[str, Any]) -> dict[str, float]:
    moments: tuple[Moments, ...] = sums["moments"]
    sse, variation = sum(m.sse for m in moments), sum(m.variation for m in moments)
    values = {"sse": sse, "baseline_sse": sums["baseline_sse"]}
    if record.family.for_classes:
        values["correlation"] = _average([moments[k].correlation for k in _present(sums)])
    else:
        (only,) = moments
        values |= {"correlation": only.correlation, "rmse": only.rmse, "mae": only.mae}
    return values | {"r2": 1 - metrics.ratio(sse, variation), "deviance": sums["deviance"]}


def _class_metrics(record: Record, sums: dict[str, Any]) -> dict[str, float]:
    counts, weight = sums["confusion"], sums["moments"][0].weight
    rankings: list[Ranking] = list(sums["rankings"])
    if record.family.for_classes:
        rankings = [rankings[k] for k in _present(sums)]
    rates = [
        metrics.class_rates(counts, k)
        for k in (_present(sums) if record.family.for_classes else [1])
    ]
    squares = sum(m.sse for m in sums["moments"]) + sums.get("within_rows", 0.0)
    return {
        "accuracy": float(counts.trace() / counts.sum()),
        **{name: _average([each[name] for each in rates]) for name in rates[0]},
        "auc": _average([ranking.auc for ranking in rankings]),
        "log_loss": sums["log_loss"] / weight,
        "brier": squares / weight,
        "calibration_slope": _average([ranking.calibration_slope for ranking in rankings]),
    }


def _present(sums: dict[str, Any]) -> list[int]:
    """The classes that occur among the outcomes."""
    return np.flatnonzero(sums["confusion"].sum(axis=1)).tolist()


def _average(values: list[float]) -> float:
    return sum(values) / len(values)


def _notes(record: Record, threshold: float) -> list[str]:
    recipe, notes = record.recipe, []
    if record.family.for_classes:
        notes.append(
            "The likeliest class is predicted. Errors are summed over the classes' probabilities; "
            "rates, AUC, slope and correlation are plain averages of each class against the rest."
        )
    if recipe.exposure is not None and not recipe.all_offsets:
        notes.append("The baseline predicts the training rate times each row's exposure.")
    elif _has_offset(record):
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
    if recipe.weights is not None:
        notes.append(f"Every metric is weighted by {recipe.weights!r}.")
    return notes


def _class_notes(record: Record, sums: dict[str, Any]) -> list[str]:
    notes, present = [], _present(sums)
    absent = [label for k, label in enumerate(class_labels(record)) if k not in present]
    if record.family.for_classes and absent:
        notes.append(f"The averages leave out {listed(absent)}, which these rows do not hold.")
    errors = [ranking.auc_error for ranking in sums["rankings"] if ranking.auc_error > 0]
    if errors:
        notes.append(
            f"AUC and the calibration slope come from at most {MOST_BINS:,} bins of the "
            f"predictions. AUC is within {max(errors):.1e} of its exact value."
        )
    return notes
