"""Observed and expected means in groups of rows, for any family and any grouping."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from glmkit.data.cells import Cells
from glmkit.design.roles import column_name
from glmkit.engine.arrays import Floats, Indices
from glmkit.errors import GlmkitError
from glmkit.evaluation.assessment import is_simulated
from glmkit.evaluation.scoring import are_predictions, score
from glmkit.evaluation.uncertainty import NORMAL_QUANTILE
from glmkit.fitting.record import Record
from glmkit.inference.means import classes_of
from glmkit.labels import Level
from glmkit.plots import canvas, shown_rows
from glmkit.plots.captions import column_title, mean_name
from glmkit.plots.lettering import name_of


def observed_and_expected(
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
    name = mean_name(record, data)
    if record.recipe.exposure is not None:
        exposure = cells.numbers(record.recipe.exposure)
    elif family.for_counts and family.link == "log" and scored.arrays.offset is not None:
        exposure, name = np.exp(scored.arrays.offset), f"{name} per unit of exposure"
    sizes = weights * exposure
    if by is None:
        (codes, places), levels = _groups(scored.mean / exposure, sizes, bins), None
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
        k = canvas.next_style(ax, "calibration")
        style, whose = canvas.stroke(k), canvas.joined(label, name_of(outcome))
        (points,) = ax.plot(places, observed, canvas.marker(k), color=style["color"], ms=5)
        points.set_gid("calibration")
        entries.append((points, canvas.joined(whose, "Observed")))
        if with_bars:
            reach = NORMAL_QUANTILE * np.sqrt(record.dispersion * variance / totals)
            ends = np.clip([observed - reach, observed + reach], *family.mean_range)
            ax.vlines(places, *ends, color=style["color"], alpha=0.35)
        if by is not None:
            style |= {"linestyle": "none", "marker": "_", "ms": 18, "mew": 1.8} if levels else {}
            (line,) = ax.plot(places, expected, gid="expected", **style)
            entries.append((line, canvas.joined(whose, "Expected")))
    if by is None:
        low, high = min(*ax.get_xlim(), *ax.get_ylim()), max(*ax.get_xlim(), *ax.get_ylim())
        ax.set(xlim=(low, high), ylim=(low, high), aspect="equal")
        ax.set(xlabel=f"Predicted {name}", ylabel=f"Observed {name}")
        entries.insert(0, (canvas.diagonal(ax), "Perfect calibration"))
    else:
        ax.set(xlabel=column_title(by, record, data), ylabel=name)
        if levels:
            canvas.name_ticks(ax.xaxis, levels)
            ax.set_xlim(-0.5, len(levels) - 0.5)
        elif cells.column(by).storage == "date":
            canvas.date_ticks(ax.xaxis)
    canvas.legend(ax, entries, loc="beside" if family.for_classes else "best")
    equal = "exposure" if (exposure != 1).any() else "size"
    notes = [
        f"{len(cells):,} {'training ' * (data is None)}rows"
        + f", in groups of about equal {equal}" * (not levels)
        + ".",
        "Bars are 95% intervals from the model's variance." * with_bars,
        seen.note,
        f"{(~usable).sum():,} rows have no prediction or no group." * (not usable.all()),
    ]
    return canvas.finish(ax, simulated=is_simulated(record, data), notes=notes)


def _by_column(
    cells: Cells, by: str, sizes: Floats, bins: int
) -> tuple[Indices, Floats, list[Level] | None]:
    """Each row's group, the groups' places on the axis, and their names if they are levels."""
    if shown_rows.is_numeric(cells, by):
        values = shown_rows.numbers(cells, by)
        if cells.column(by).storage == "date" or len(np.unique(values)) > min(
            bins, canvas.MOST_CLASSES
        ):
            return *_groups(values, sizes, bins), None
    codes, levels = shown_rows.classes(cells, by)
    return codes, np.arange(len(levels), dtype=np.float64), levels


def _groups(values: Floats, sizes: Floats, bins: int) -> tuple[Indices, Floats]:
    """Each row's group, and each group's mean value. Rows that tie stay together."""
    # Equal rates can differ in their last digits, and that must not part them.
    ranks = np.unique((values / (np.abs(values).max() or 1)).round(12), return_inverse=True)[1]
    tied = np.bincount(ranks, sizes)
    places = ((tied.cumsum() - tied / 2) / tied.sum() * bins).astype(np.intp)
    codes = np.unique(places, return_inverse=True)[1][ranks]
    return codes, np.bincount(codes, sizes * values) / np.bincount(codes, sizes)
