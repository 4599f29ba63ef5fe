"""How often each candidate is selected in resamples."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import term_title
from glmkit.resampling.scheme import ValidationRecord

_MOST_UNCHOSEN = 40


def stability(
    selection: HasRecord | ValidationRecord, *, labels: Labels = None, ax: Axes | None = None
) -> Axes:
    """Each candidate's inclusion in resamples, against what pure noise would get.

    Args:
        selection: The result of a search's `validate`, or a selection that has been validated.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    found = getattr(selection, "validation", selection)
    if not (isinstance(found, ValidationRecord) and found.searched):
        raise GlmkitError(
            "This plot takes a validated search.",
            say("Call {validate()} on the result of {stepwise()} or {best_subset()}."),
        )
    frame = found.leading_terms(_MOST_UNCHOSEN)
    if frame.empty:
        raise GlmkitError("This search had no candidates, so there is nothing to draw.")
    places = np.arange(len(frame))
    ax = canvas.axes(ax, (6.4, min(max(2.8, 1.4 + 0.21 * len(frame)), 60)))
    entries: list[tuple[Any, str]] = []
    for label, colour, rows in (
        ("Chosen", canvas.BLUE, frame["chosen"]),
        ("Not chosen", "#BDBDBD", ~frame["chosen"]),
    ):
        if rows.any():
            bars = ax.barh(places[rows], frame.loc[rows, "inclusion"], height=0.65, color=colour)
            entries.append((bars, label))
    (marks,) = ax.plot(frame["noise"], places, "D", color=canvas.RED, mec="white", ms=6)
    canvas.legend(ax, [*entries, (marks, "Pure noise")], loc="beside")
    titles = labels or {}
    if not isinstance(selection, ValidationRecord):
        titles = canvas.record_of(selection, labels).origin.labels
    canvas.name_ticks(ax.yaxis, [term_title(term, titles) for term in frame.index])
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#EBEBEB")
    ax.set(xlim=(0, 1), ylim=(len(frame) - 0.4, -0.6), ylabel="Term", axisbelow=True)
    ax.set_xlabel(f"Inclusion in {found.models['count'].sum():,} bootstrap resamples")
    notes = ["Noise is what a useless term would get: more, if it was chosen."]
    if hidden := len(found.stability) - len(frame):
        notes.append(f"{hidden:,} rarer terms that were not chosen are not drawn.")
    if lost := found.scheme.resamples - found.models["count"].sum():
        notes.append(f"{lost:,} more resamples gave no model.")
    return canvas.finish(ax, simulated=found.simulated, notes=notes)
