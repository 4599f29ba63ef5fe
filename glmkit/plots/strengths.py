"""The course of a lasso, as its penalty weakens."""

from __future__ import annotations

from typing import Any

import numpy as np

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord, Labels, Panels
from glmkit.plots.captions import term_title

_MOST_NAMED = len(canvas.COLOURS)


def lasso_path(selection: HasRecord, *, labels: Labels = None, ax: Any = None) -> Panels:
    """Each term's size at each strength, above the curve of any cross-validation.

    Args:
        selection: The result of `lasso`.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: Two Axes to draw on, or one if the strength was given. By default, a new figure's.

    Returns:
        An array of the Axes.
    """
    record = canvas.record_of(selection, labels)
    trace = record.search_history.trace if record.search_history else None
    if trace is None:
        raise GlmkitError(say("Only the result of {lasso()} has a path of strengths to draw."))
    strengths, curve = trace.strengths, trace.curve
    axes = canvas.panels(ax, 1 + (curve is not None), size=(7.2, 3.2))
    largest_first = np.lexsort((-trace.sizes[-1], -trace.sizes[trace.chosen]))
    axes[0].plot(strengths, trace.sizes[:, largest_first[_MOST_NAMED:]], color="#C8C8C8", lw=0.8)
    titles = [term_title(term, record.origin.labels) for term in trace.terms]
    entries = [
        (axes[0].plot(strengths, trace.sizes[:, k], **canvas.stroke(n))[0], titles[k])
        for n, k in enumerate(largest_first[:_MOST_NAMED])
    ]
    canvas.legend(axes[0], entries, loc="beside")
    axes[0].set_ylabel("Size of the term")
    notes = [
        "A term's size is the standard deviation of what it adds to the linear predictor.",
        f"The dashed line marks the model's strength, {strengths[trace.chosen]:.3g}.",
    ]
    if curve is not None:
        low, high = curve.means - curve.errors, curve.means + curve.errors
        axes[1].fill_between(strengths, low, high, color=canvas.BLUE, alpha=0.2, linewidth=0)
        axes[1].plot(strengths, curve.means, **canvas.stroke(0))
        axes[1].set_ylabel("Mean held-out deviance")
        notes.append("The band is one standard error each way.")
    for each in axes:
        each.axvline(strengths[trace.chosen], color=canvas.INK, linestyle="--", linewidth=1)
        each.set(xscale="log", xlim=(strengths[0] * 1.2, strengths[-1] / 1.2))
        each.set_xlabel("Strength of the penalty")
    return canvas.finish(axes, simulated=record.origin.simulated, notes=notes)
