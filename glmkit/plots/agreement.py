"""Outcomes against their predictions: row by row, and in groups."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit

from glmkit.data.cells import Cells
from glmkit.design.roles import column_name
from glmkit.engine.arrays import Floats, Indices
from glmkit.errors import GlmkitError
from glmkit.evaluation.calibration import smooth_curve
from glmkit.evaluation.metrics import Moments
from glmkit.evaluation.scoring import are_predictions, dataset_for, score, summarise
from glmkit.evaluation.uncertainty import NORMAL_QUANTILE, wilson
from glmkit.fitting.record import Record
from glmkit.inference.means import classes_of
from glmkit.labels import Level
from glmkit.messages import say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import (
    column_title,
    event_title,
    finish_scored,
    mean_title,
)
from glmkit.plots.classification import rankings_of
from glmkit.tables.rounding import number


def observed_vs_predicted(
    model: HasRecord, data: Any = None, *, labels: Labels = None, ax: Axes | None = None
) -> Axes:
    """Each row's outcome against its prediction, with the line on which they are equal.

    Args:
        model: A model that predicts one number for each row.
        data: Rows with their outcomes. By default, the training rows.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record, purpose = canvas.record_of(model, labels, data), "observed_vs_predicted()"
    if record.family.for_classes:
        raise GlmkitError(
            "With several classes a prediction is no one number.",
            say("Use {confusion_matrix()} or {calibration()}."),
        )
    shown_rows.in_memory(dataset_for(record, data, purpose).frame, purpose)
    scored, coverage = summarise(record, data, purpose, lambda scored: scored)
    y, mean = scored.arrays.y, scored.mean
    chosen, thinning = shown_rows.thinned(len(y))
    ax = canvas.axes(ax, canvas.SQUARE)
    canvas.dots(ax, mean[chosen], y[chosen])
    canvas.diagonal(ax)
    name = event_title(record)
    predicted = f"probability of {name}" if record.family.has_classes else name
    ax.set(xlabel=f"Predicted {predicted}", ylabel=f"Observed {name}")
    moments = Moments.of(y, mean, scored.arrays.weights)
    figures = {"RMSE": moments.rmse, "correlation": moments.correlation}
    said = ", ".join(f"{k} {number(x, digits=3).text}" for k, x in figures.items() if x == x)
    return finish_scored(ax, record, coverage, f"{said}.", thinning)


def calibration(
    model: HasRecord,
    data: Any = None,
    *,
    by: str | None = None,
    bins: int = 10,
    label: str | None = None,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """Observed against expected outcomes, in groups. Probabilities get a smooth curve too.

    Args:
        model: A model of any family.
        data: Rows with their outcomes. By default, the training rows.
        by: Any column to group the rows by, in place of their predictions.
        bins: The number of groups, which are of about equal weight or exposure.
        label: The model's name in the legend, where several share the axes.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record = canvas.record_of(model, labels, data)
    canvas.check_bins(bins, 100)
    if by is not None or not record.family.has_classes:
        return _observed_and_expected(record, data, by, bins, label, ax)
    rankings, coverage = rankings_of(record, data, "calibration()")
    ax = canvas.axes(ax, canvas.SQUARE)
    with_bars, smoothed = _counts_trials(record), False
    entries = []
    for name, ranking in rankings.items():
        codes, chances = _equal_groups(ranking.sizes, bins), expit(ranking.scores) * ranking.sizes
        sizes = np.bincount(codes, ranking.sizes).astype(float)
        predicted, seen = (np.bincount(codes, each) / sizes for each in (chances, ranking.events))
        style = canvas.stroke(canvas.drawn_before(ax, "calibration"))
        points = canvas.marks(ax, predicted, seen, "calibration", ms=5, clip_on=False)
        if with_bars:
            ax.vlines(predicted, *wilson(seen, sizes), color=style["color"], alpha=0.35)
        if (curve := smooth_curve(ranking)) is not None:
            ax.plot(*curve, gid="smooth", **style)
            smoothed = True
        entries.append((points, canvas.entry(label, name) or "Model"))
    top = min(1.0, 1.1 * max(ax.dataLim.x1, ax.dataLim.y1))
    subject = "each class" if record.family.for_classes else event_title(record)
    ax.set(xlabel=f"Predicted probability of {subject}", ylabel="Observed share")
    perfect = canvas.diagonal(ax, np.multiply(canvas.UNIT, top))
    canvas.legend(ax, [(perfect, "Perfect calibration"), *entries])
    groups = f"Points are groups of about equal size{', with 95% Wilson intervals' * with_bars}."
    spline = "The curve is a spline of the log odds, fitted to the rows." * smoothed
    return finish_scored(ax, record, coverage, groups, spline)


def _counts_trials(record: Record) -> bool:
    """Whether a group's weight is a number of independent trials, as an interval needs."""
    recipe, response, family = record.recipe, record.recipe.response, record.family
    counted = family.for_events and bool(response.classes or response.successes or recipe.trials)
    independent = recipe.cluster is None and not family.is_quasi
    return counted and independent and recipe.weight_type in (None, "frequency")


def _observed_and_expected(
    record: Record, data: Any, by: str | None, bins: int, label: str | None, ax: Axes | None
) -> Axes:
    """The calibration plot, but for that of probabilities against themselves."""
    family, seen = record.family, shown_rows.observed(record, data, "calibration()")
    canvas.check_classes(record.recipe.response.name, family.classes)
    by = None if by is None else column_name(by, "by")
    usable = are_predictions(family, score(record, seen.arrays).mean)
    usable &= seen.cells.complete([] if by is None else [by])
    if not usable.any():
        raise GlmkitError("No row has both a prediction and a group, so there is nothing to draw.")
    cells, scored = seen.cells.where(usable), score(record, seen.arrays[np.flatnonzero(usable)])
    weights, exposure = scored.arrays.row_weights, np.ones(len(cells))
    name = mean_title(record)
    if record.recipe.exposure is not None:
        exposure = cells.numbers(record.recipe.exposure)
    elif family.for_counts and family.link == "log" and scored.arrays.offset is not None:
        exposure, name = np.exp(scored.arrays.offset), f"{name} per unit of exposure"
    sizes = weights * exposure
    if by is None:
        (codes, places), levels = _groups(scored.mean / exposure, sizes, bins), list[Level]()
    else:
        codes, places, levels = _by_column(cells, by, sizes, bins)
    totals = np.bincount(codes, sizes)

    ax = canvas.axes(ax, canvas.SQUARE) if by is None else canvas.axes(ax)
    entries: list[tuple[Any, str]] = []
    with_bars = not record.recipe.design_based
    for outcome, (y, mean) in zip(classes_of(record) or [""], scored.by_class(), strict=True):
        spread = mean * (1 - mean) if family.for_classes else family.variance(mean)
        sums = np.array([np.bincount(codes, weights * x) for x in (y, mean, spread)])
        observed, expected, variance = sums / totals
        style = canvas.stroke(canvas.drawn_before(ax, "calibration"))
        points = canvas.marks(ax, places, observed, "calibration", ms=5)
        whose = canvas.entry(label, outcome)
        entries.append((points, canvas.entry(whose, "Observed")))
        if with_bars:
            reach = NORMAL_QUANTILE * np.sqrt(record.dispersion * variance / totals)
            ends = np.clip([observed - reach, observed + reach], *family.mean_range)
            ax.vlines(places, *ends, color=style["color"], alpha=0.35)
        if by is not None:
            style |= {"linestyle": "none", "marker": "_", "ms": 18, "mew": 1.8} if levels else {}
            (line,) = ax.plot(places, expected, gid="expected", **style)
            entries.append((line, canvas.entry(whose, "Expected")))
    if by is None:
        ax.set(xlabel=f"Predicted {name}", ylabel=f"Observed {name}")
        entries.insert(0, (canvas.diagonal(ax), "Perfect calibration"))
    else:
        is_date = cells.column(by).storage == "date"
        canvas.name_axis(ax.xaxis, column_title(by, record.origin.labels), levels, is_date)
        ax.set_ylabel(name)
        if levels:
            ax.set_xlim(-0.5, len(levels) - 0.5)
    canvas.legend(ax, entries, loc="beside" if family.for_classes else "best")
    equal = "exposure" if (exposure != 1).any() else "size"
    grouped = f", in groups of about equal {equal}" * (not levels)
    notes = [
        f"{len(cells):,} {'training ' * (data is None)}rows{grouped}.",
        "Bars are 95% intervals from the model's variance." * with_bars,
        seen.note,
        f"{(~usable).sum():,} rows have no prediction or no group." * (not usable.all()),
    ]
    return canvas.finish(ax, record.origin.simulated, notes)


def _by_column(
    cells: Cells, by: str, sizes: Floats, bins: int
) -> tuple[Indices, Floats, list[Level]]:
    """Each row's group, the groups' places on the axis, and their names if they are levels."""
    if shown_rows.is_numeric(cells, by):
        values = shown_rows.numbers(cells, by)
        is_few = len(np.unique(values)) <= min(bins, canvas.MOST_CLASSES)
        if cells.column(by).storage == "date" or not is_few:
            return *_groups(values, sizes, bins), []
    codes, levels = shown_rows.classes(cells, by)
    return codes, np.arange(len(levels), dtype=np.float64), levels


def _groups(values: Floats, sizes: Floats, bins: int) -> tuple[Indices, Floats]:
    """Each row's group, and each group's mean value. Rows that tie stay together."""
    # Equal rates can differ in their last digits, and that must not part them.
    ranks = np.unique((values / (np.abs(values).max() or 1)).round(12), return_inverse=True)[1]
    codes = _equal_groups(np.bincount(ranks, sizes), bins)[ranks]
    return codes, np.bincount(codes, sizes * values) / np.bincount(codes, sizes)


def _equal_groups(sizes: np.ndarray, bins: int) -> Indices:
    """For items in order, their groups of about equal total size, numbered with no gaps."""
    places = ((sizes.cumsum() - sizes / 2) / sizes.sum() * bins).astype(np.intp)
    return np.unique(places, return_inverse=True)[1]
