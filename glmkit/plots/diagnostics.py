"""Four views of a fit's residuals."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr, ndtri

from glmkit.engine.arrays import Floats, Indices
from glmkit.errors import GlmkitError
from glmkit.fitting.classes import is_two_class
from glmkit.fitting.prediction import means
from glmkit.inference.influence import influence
from glmkit.messages import say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import HasRecord, Labels, Panels
from glmkit.plots.captions import response_of
from glmkit.plots.lettering import name_of

_EXTREMES = 100
_NAMED = 3
_STANDARDISED = "Standardised deviance residual"


def residual_diagnostics(model: HasRecord, *, labels: Labels = None, ax: Any = None) -> Panels:
    """Residuals against the fit, normal quantiles, spread and leverage.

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
    design = record.rows_for("residual_diagnostics()", in_memory=True)
    found, fitted = influence(record), means(record, design.held)
    standardised, size = found.standardised, np.abs(found.standardised)
    known = np.isfinite(standardised)
    repeats = np.ones(len(fitted)) if design.held.repeats is None else design.held.repeats
    if not known.any():
        raise GlmkitError("The model fits every row exactly, so it has no residuals to draw.")
    chosen, thinning = shown_rows.thinned(len(fitted))
    for figure in (size, found.leverage, found.cooks_distance):
        chosen = np.union1d(chosen, _largest(figure, _EXTREMES))
    panels = canvas.panels(ax, 4, across=2, size=(4.2, 3.6))
    first, normal, spread, leverage = panels

    against = f"Fitted {response_of(record, None)}"
    canvas.dots(first, fitted[chosen], found.deviance_residual[chosen])
    first.set(xlabel=against, ylabel="Deviance residual")
    # In other families they are off centre even under the true model, and a trend would mislead.
    if record.family.normal_errors:
        _trend(first, fitted, found.deviance_residual, repeats)
    _against_normal(normal, standardised[known], repeats[known])
    canvas.dots(spread, fitted[chosen], np.sqrt(size[chosen]))
    spread.set(xlabel=against, ylabel="√|standardised residual|")
    _trend(spread, fitted[known], np.sqrt(size[known]), repeats[known])
    canvas.dots(leverage, found.leverage[chosen], standardised[chosen])
    leverage.set(xlabel="Leverage", ylabel=_STANDARDISED)
    leverage.margins(x=0.08)
    for row in _largest(found.cooks_distance, _NAMED):
        name = name_of(design.index[row])
        place = found.leverage[row], standardised[row]
        leverage.annotate(name, place, (4, 3), textcoords="offset points", fontsize=8)
    for panel in (first, leverage):
        panel.axhline(0, color=canvas.GREY, linestyle="--", linewidth=1, zorder=1)

    notes = ["Solid lines join the means of groups. Labels mark the largest Cook's distances."]
    if thinning:
        notes += [thinning, "The most extreme are added, and quantiles are evenly spaced."]
    if not known.all():
        notes.append(
            f"Rows of leverage 1 ({np.count_nonzero(~known):,}) are in the first panel only."
        )
    if is_two_class(record) and design.held.trials is None:
        notes.append("Residuals of two classes lie on two curves and are not normal.")
    return canvas.finish(panels, simulated=record.origin.simulated, notes=notes)


def _largest(values: Floats, count: int) -> Indices:
    known = np.flatnonzero(np.isfinite(values))
    return known if len(known) <= count else known[np.argpartition(values[known], -count)[-count:]]


def _trend(ax: Axes, x: Floats, y: Floats, repeats: Floats) -> None:
    count = int(np.clip(np.sqrt(len(x)) / 2, 2, 25))
    groups = np.searchsorted(np.quantile(x, np.arange(1, count) / count), x)
    sizes, across, up = (np.bincount(groups, values * repeats) for values in (1, x, y))
    held = sizes > 0
    ax.plot(across[held] / sizes[held], up[held] / sizes[held], color=canvas.RED, linewidth=1.5)


def _against_normal(ax: Axes, values: Floats, repeats: Floats) -> None:
    order, count = np.argsort(values), round(repeats.sum())
    ranks = np.arange(min(count, shown_rows.MOST_POINTS))
    if count > shown_rows.MOST_POINTS:
        # Even steps along the axis keep every row of the tails.
        steps = ndtr(np.linspace(-1, 1, shown_rows.MOST_POINTS) * ndtri(0.5 / count))
        ranks = np.unique((steps * count).astype(np.intp))
    rows = order[np.searchsorted(repeats[order].cumsum(), ranks, side="right")]
    canvas.dots(ax, ndtri((ranks + 0.5) / count), values[rows])
    ax.axline((0, 0), slope=1, color=canvas.GREY, linestyle="--", linewidth=1, zorder=1)
    ax.set(xlabel="Normal quantile", ylabel=_STANDARDISED)
