"""The course of a gradient descent."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.evaluation import metrics
from glmkit.evaluation.scoring import Scored, score, summarise
from glmkit.fitting.record import Record
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord
from glmkit.plots.lettering import name_of
from glmkit.wording import printable, shown

_AXES = {"cost": "Cost", "accuracy": "Accuracy", "gradient_norm": "Norm of the gradient"}
# Each point scores every row, so a large table gets fewer of them.
_ROWS_SCORED = 20_000_000
_POINTS = (20, 300)


def learning_curves(
    model: HasRecord,
    data: Any = None,
    *,
    metric: str = "cost",
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The course of a gradient descent, on the training rows and on others.

    Args:
        model: A model fitted with `solver=GradientDescent()`.
        data: Test rows with their outcomes, for a second curve.
        metric: "cost", "accuracy" or "gradient_norm".
        label: The model's name in the legend, where several share the axes.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record = canvas.record_of(model, None, data)
    history = record.fit.history
    if history is None:
        raise GlmkitError(
            say("Only a fit with {solver=glmkit.GradientDescent()} has learning curves.")
        )
    _check(record, data, metric)
    curves = {}
    notes: list[str] = []
    if metric != "accuracy":
        kept = history.costs if metric == "cost" else history.gradient_norms
        curves["Training"] = history.steps, kept
    elif record.design is not None or data is None:
        curves["Training"] = _replay(record, None, metric, notes)
    if data is not None:
        curves["Test"] = _replay(record, data, metric, notes)
    if metric == "cost" and record.penalty is not None:
        notes.append("The training cost includes the penalty.")
    ax = canvas.axes(ax)
    entries = []
    for name, (steps, values) in curves.items():
        line = canvas.curve(ax, steps, values, "learning", linewidth=1.4)
        if label is not None:
            name = name_of(label) + f", {name.lower()}" * (data is not None)
        entries.append((line, name))
    ax.set(xlabel="Step", ylabel=_AXES[metric])
    if metric == "gradient_norm" and history.gradient_norms.any():
        ax.set_yscale("log")
    canvas.legend(ax, entries, loc="lower right" if metric == "accuracy" else "upper right")
    return canvas.finish(ax, record.origin.simulated, dict.fromkeys(notes))


def _check(record: Record, data: Any, metric: str) -> None:
    if metric not in list(_AXES):
        raise GlmkitError(
            say("{metric} is {}. Give 'cost', 'accuracy' or 'gradient_norm'.", shown(metric))
        )
    if metric == "accuracy" and not record.family.has_classes:
        raise GlmkitError(
            f"A {record.family.name} model has no classes, so no accuracy.",
            say("Use {metric='cost'}."),
        )
    if metric == "gradient_norm" and data is not None:
        raise GlmkitError(say("The gradient is that of the training rows. Leave out {data=}."))


def _replay(record: Record, data: Any, metric: str, notes: list[str]) -> tuple[Any, Floats]:
    """The metric under the coefficients of evenly spaced checks."""
    history = record.fit.history
    assert history is not None
    checks = len(history.steps)
    wanted = int(np.clip(_ROWS_SCORED // record.counts.used, *_POINTS))
    chosen = np.linspace(0, checks - 1, min(checks, wanted)).round().astype(np.intp)
    measure = partial(_sums, record.without_rows(), history.betas[chosen], metric)
    sums, coverage = summarise(record, data, "learning_curves()", measure)
    if len(chosen) < checks:
        subject = "Accuracy" if metric == "accuracy" else "The test cost"
        notes.append(f"{subject} is taken at {len(chosen)} evenly spaced steps.")
    notes.append(printable(coverage.explanation))
    return history.steps[chosen], sums[:, 0] / sums[:, 1]


def _sums(record: Record, betas: Floats, metric: str, scored: Scored) -> Floats:
    """The metric's numerator and denominator, for each row of `betas`."""
    arrays, found = scored.arrays, []
    for beta in betas:
        then = score(replace(record, fit=replace(record.fit, coefficients=beta)), arrays)
        if metric == "cost":
            rows = len(arrays) if arrays.repeats is None else arrays.repeats.sum()
            found.append((then.losses.sum(), rows))
        else:
            counts = metrics.confusion(arrays.y, then.mean, arrays.weights, 0.5)
            found.append((counts.trace(), counts.sum()))
    return np.array(found)
