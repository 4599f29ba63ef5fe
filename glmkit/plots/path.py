"""The course of a search."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import term_title
from glmkit.tables.rounding import number

_MOST_NAMED = 80
_ACTIONS = {
    "start": ("", canvas.INK, "s"),
    "add": ("+ ", canvas.BLUE, "o"),
    "drop": ("− ", canvas.RED, "v"),
}


def selection_path(selection: HasRecord, *, labels: Labels = None, ax: Axes | None = None) -> Axes:
    """The criterion after each step, from the top down. A search by p-values shows the deviance.

    Args:
        selection: The result of a search.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record = canvas.record_of(selection, labels)
    history = record.search_history
    if history is None:
        raise GlmkitError(
            say("Only the result of {stepwise()} or {best_subset()} has a path to draw.")
        )
    # P-values and strengths do not score a model.
    path, by_tests = history.path, history.selector.by_tests or history.trace is not None
    values = np.array([step.deviance if by_tests else step.criterion for step in path])
    named = len(path) <= _MOST_NAMED
    ax = canvas.axes(ax, (6.4, max(2.8, 1.2 + 0.21 * len(path)) if named else 5.0))
    ax.plot(values, range(len(path)), color=canvas.GREY, linewidth=1)
    entries = []
    for action, (_, colour, shape) in _ACTIONS.items():
        if places := [i for i, step in enumerate(path) if step.action == action]:
            (points,) = ax.plot(values[places], places, shape, color=colour, ms=5.5 if named else 2)
            entries.append((points, action.capitalize()))
    if named:
        steps = [
            _ACTIONS[step.action][0] + term_title(step.term or "", record.origin.labels)
            for step in path[1:]
        ]
        canvas.name_ticks(ax.yaxis, ["Start", *steps])
        ax.tick_params(axis="y", length=0, labelsize="small" if len(path) > 15 else None)
        ax.grid(axis="y", color="#EBEBEB")
    ax.set(ylim=(len(path) - 0.4, -0.6), ylabel="Step")
    ax.set_xlabel("Deviance" if by_tests else history.criterion)
    if len(entries) > 2 or not named:
        canvas.legend(ax, entries, loc="lower right")
    ending = (
        f"It ends at {ax.get_xlabel().replace('Deviance', 'deviance')} {number(values[-1]).text}."
    )
    return canvas.finish(ax, simulated=record.origin.simulated, notes=[ending])
