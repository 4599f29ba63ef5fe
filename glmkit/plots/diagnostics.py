"""Four views of a fit's residuals."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr, ndtri

from glmkit.diagnostics.checks import stand_in
from glmkit.engine.arrays import Arrays, Floats, Indices
from glmkit.errors import GlmkitError
from glmkit.fitting.classes import is_two_class
from glmkit.fitting.prediction import means
from glmkit.inference.influence import influence
from glmkit.inference.quantile_residuals import quantile_residuals
from glmkit.messages import say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import HasRecord, Labels, Panels
from glmkit.plots.captions import (
    response_title,
)
from glmkit.plots.lettering import name_of

_EXTREMES = 100
_NAMED = 3
_MOST_WRITTEN_OUT = 1_000_000
_STANDARDISED = "Standardised deviance residual"


def residual_diagnostics(model: HasRecord, *, labels: Labels = None, ax: Any = None) -> Panels:
    """Residuals against the fit, normal quantiles, spread and leverage.

    Counts and 0/1 outcomes have quantile residuals in the first three panels.

    Args:
        model: A model that holds its rows in memory.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: Four Axes to draw on. By default, those of a new figure.

    Returns:
        An array of the four Axes.
    """
    record = canvas.record_of(model, labels)
    if record.family.for_classes:
        raise GlmkitError(
            "With several classes a row has no one residual to draw.",
            say("Use {calibration()}, or {augment()} for leverage and Cook's distance."),
        )
    record.rows_for("residual_diagnostics()", in_memory=True)
    record, whose = stand_in(record)
    design = record.rows_for("residual_diagnostics()")
    found, fitted = influence(record), means(record, design.held)
    if np.isnan(found.standardised).all():
        raise GlmkitError("The model fits every row exactly, so it has no residuals to draw.")
    rows = _observations(design.held)
    quantiles = quantile_residuals(record, fitted, rows)
    plain, scaled, fitted = found.deviance_residual[rows], found.standardised[rows], fitted[rows]
    names = "Deviance residual", _STANDARDISED, "√|standardised residual|"
    if quantiles is not None:
        plain = scaled = quantiles
        names = "Quantile residual", "Quantile residual", "√|quantile residual|"
    known, size = np.isfinite(scaled), np.sqrt(np.abs(scaled))
    chosen, thinning = shown_rows.thinned(len(rows))
    for figure in (size, found.leverage[rows], found.cooks_distance[rows]):
        chosen = np.union1d(chosen, _largest(figure, _EXTREMES))
    panels = canvas.panels(ax, 4, across=2, size=(4.2, 3.6))
    first, normal, spread, leverage = panels

    against = f"Fitted {response_title(record)}"
    canvas.dots(first, fitted[chosen], plain[chosen])
    first.set(xlabel=against, ylabel=names[0])
    # Other residuals are off centre even under the true model, and a trend would mislead.
    if record.family.normal_errors or quantiles is not None:
        _trend(first, fitted, plain)
    _against_normal(normal, scaled[known])
    normal.set(xlabel="Normal quantile", ylabel=names[1])
    canvas.dots(spread, fitted[chosen], size[chosen])
    spread.set(xlabel=against, ylabel=names[2])
    _trend(spread, fitted[known], size[known])
    named, standardised = _largest(found.cooks_distance, _NAMED), found.standardised
    chosen = np.union1d(rows[chosen], named)
    canvas.dots(leverage, found.leverage[chosen], standardised[chosen])
    leverage.set(xlabel="Leverage", ylabel=_STANDARDISED)
    leverage.margins(x=0.08)
    for row in named:
        name = name_of(design.index[row])
        place = found.leverage[row], standardised[row]
        leverage.annotate(name, place, (4, 3), textcoords="offset points", fontsize=8)
    for panel in (first, leverage):
        panel.axhline(0, **canvas.GUIDE)

    notes = ["Solid lines join the means of groups. Labels mark the largest Cook's distances."]
    if thinning:
        notes += [thinning, "The most extreme are added, and quantiles are evenly spaced."]
    if not known.all():
        notes.append(
            f"Rows of leverage 1 ({np.count_nonzero(~known):,}) are in the first panel only."
        )
    if quantiles is not None:
        notes.append("Quantile residuals use seeded draws, and are normal if the model is right.")
    elif is_two_class(record) and design.held.trials is None:
        notes.append("Residuals of two classes lie on two curves and are not normal.")
    return canvas.finish(panels, record.origin.simulated, notes + whose)


def _largest(values: Floats, count: int) -> Indices:
    known = np.flatnonzero(np.isfinite(values))
    return known if len(known) <= count else known[np.argpartition(values[known], -count)[-count:]]


def _observations(arrays: Arrays) -> Indices:
    """Each row as often as it was observed, or an even selection from a great many."""
    if arrays.repeats is None:
        return np.arange(len(arrays))
    ends = arrays.repeats.cumsum()
    count = min(round(ends[-1]), max(len(arrays), _MOST_WRITTEN_OUT))
    return np.searchsorted(ends, (np.arange(count) + 0.5) * (ends[-1] / count))


def _trend(ax: Axes, x: Floats, y: Floats) -> None:
    count = int(np.clip(np.sqrt(len(x)) / 2, 2, 25))
    groups = np.searchsorted(np.quantile(x, np.arange(1, count) / count), x)
    sizes, across, up = (np.bincount(groups, values) for values in (None, x, y))
    held = sizes > 0
    ax.plot(across[held] / sizes[held], up[held] / sizes[held], color=canvas.RED, linewidth=1.5)


def _against_normal(ax: Axes, values: Floats) -> None:
    count = len(values)
    ranks = np.arange(count)
    if count > shown_rows.MOST_POINTS:
        # Even steps along the axis keep every row of the tails.
        steps = ndtr(np.linspace(-1, 1, shown_rows.MOST_POINTS) * ndtri(0.5 / count))
        ranks = np.unique((steps * count).astype(np.intp))
    canvas.dots(ax, ndtri((ranks + 0.5) / count), np.sort(values)[ranks])
    ax.axline((0, 0), slope=1, **canvas.GUIDE)
