"""Admission from two exam scores: how batch size, stopping rule and scale shape a descent."""

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes

import glmkit
from analyses.study import Study, reference_line
from glmkit import GradientDescent, plots

RAW = "admitted ~ exam1 + exam2"
SCALED = "admitted ~ scale(exam1) + scale(exam2)"
BATCH_SIZES = {"Batch": None, "Stochastic": 1, "Mini-batch of 16": 16}
STOPPING_RULES = {
    "5,000 steps": GradientDescent(rate=0.5, steps=5_000),
    "Cost changes by under 1e-6": GradientDescent(rate=0.5, steps=5_000, cost_change=1e-6),
    "Gradient norm under 0.01": GradientDescent(rate=0.5, steps=5_000, gradient_norm=0.01),
}


def by_batch_size(rate: float) -> dict[str, GradientDescent]:
    return {
        name: GradientDescent(rate=rate, steps=5_000, batch_size=size, seed=1)
        for name, size in BATCH_SIZES.items()
    }


def race(
    study: Study,
    name: str,
    title: str,
    formula: str,
    data: pd.DataFrame,
    solvers: dict[str, GradientDescent],
) -> dict[str, glmkit.Model]:
    """Fit with each solver, and print where each ended."""
    models = {label: glmkit.glm(formula, data, solver=each) for label, each in solvers.items()}
    ends = {label: model.history.to_dict("records")[-1] for label, model in models.items()}
    table = pd.DataFrame(
        [(label, *end.values()) for label, end in ends.items()],
        columns=["Descent", "Steps", "Cost", "Gradient norm"],
    )
    table["Accuracy (%)"] = [round(100 * model.evaluate().accuracy) for model in models.values()]
    study.frame(name, table, title, of=data, digits=7)
    study.metrics[name] = ends
    return models


def side_by_side(models: dict[str, glmkit.Model], lowest: float) -> np.ndarray:
    """A column of panels for each descent, since on one plot their curves coincide."""
    _, panels = pyplot.subplots(
        2, len(models), figsize=(11, 6), sharex=True, sharey="row", layout="constrained"
    )
    for (above, below), (label, model) in zip(panels.T, models.items(), strict=True):
        plots.learning_curves(model, ax=above).set_title(label, loc="left")
        reference_line(above, lowest, "Lowest cost")
        plots.learning_curves(model, metric="gradient_norm", ax=below).set_title("", loc="right")
    for axes in panels.flat:
        axes.get_legend().remove()
        axes.label_outer()
    panels[0, 0].set_ylim(bottom=lowest - 0.06)
    return panels


def stops(models: dict[str, glmkit.Model]) -> Axes:
    """The rules stop one and the same descent, so draw it once and mark where each does."""
    longest = max(models.values(), key=lambda model: len(model.history))
    axes = plots.learning_curves(longest, metric="gradient_norm")
    for (label, model), marker in zip(models.items(), "osD", strict=True):
        step, cost, norm = model.history.iloc[-1]
        axes.plot(step, norm, marker, color="black", label=f"{label}: cost {cost:.4f}")
    axes.legend(title="Stopping rule", frameon=False, alignment="left")
    return axes


def run(study: Study) -> None:
    applicants = study.load("exam")
    study.begin("three kinds of gradient descent", applicants)
    exact = glmkit.glm(RAW, applicants)
    best = exact.evaluate()
    study.say(
        f"The cost is the mean log loss. The exact fit has the lowest there is, {best.log_loss:.7f}"
        f", and classes {best.accuracy:.0%} of the applicants rightly. Each descent starts from "
        "zero, and takes each step on all the rows (batch), on one (stochastic) or on 16."
    )
    study.figure("boundary", plots.decision_regions(exact))

    raw = race(study, "raw", "Raw scores, rate 1e-6", RAW, applicants, by_batch_size(1e-6))
    study.figure("raw", side_by_side(raw, best.log_loss))
    study.say(
        "Raw scores are large and far from zero. The rate must be tiny for their sake, and the "
        "intercept then hardly moves. A rate of 0.1 does not help:"
    )
    try:
        glmkit.glm(RAW, applicants, solver=GradientDescent(rate=0.1))
    except glmkit.GlmkitError as refusal:
        study.say(f"glmkit refuses. {refusal}")

    scaled = race(
        study, "scaled", "Scaled scores, rate 0.1", SCALED, applicants, by_batch_size(0.1)
    )
    study.figure("scaled", side_by_side(scaled, best.log_loss))
    study.say(
        "With scaled scores that same rate brings all three near the minimum. The gradient shows "
        "what the cost hides: the smaller the batch, the more the descent jitters about it. A "
        "looser stopping rule saves steps, and ends further from the minimum."
    )
    ended = race(study, "stopping", "Stopping rules, rate 0.5", SCALED, applicants, STOPPING_RULES)
    study.figure("stopping", stops(ended))

    train, test = glmkit.split(applicants, 0.7, seed=1, stratify="admitted")
    study.say(f"Last, the batch descents and the exact fit again, on {len(train)} training rows.")
    models = {
        "Descent, raw": glmkit.glm(RAW, train, solver=by_batch_size(1e-6)["Batch"]),
        "Descent, scaled": glmkit.glm(SCALED, train, solver=by_batch_size(0.1)["Batch"]),
        "Exact": glmkit.glm(RAW, train),
    }
    study.held_out(models, test, also=["accuracy"])
    study.metrics["exact"] = {"cost": best.log_loss, "accuracy": best.accuracy}
