"""Admission from two exam scores: how batch size, stopping rule and scale shape a descent."""

import pandas as pd

import glmkit
from analyses.study import Study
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
) -> None:
    """Fit with each solver, and draw the cost curves together, each with a dot where it ended."""
    axes, ends, rows = None, {}, []
    for label, solver in solvers.items():
        model = glmkit.glm(formula, data, solver=solver)
        axes = plots.learning_curves(model, label=label, ax=axes)
        end = ends[label] = model.history.to_dict("records")[-1]
        axes.plot(end["step"], end["cost"], "o", color=axes.lines[-1].get_color())
        axes.set_title(title, loc="left")
        rows.append((label, *end.values(), f"{model.evaluate().accuracy:.0%}"))
    study.figure(name, axes)
    table = pd.DataFrame(rows, columns=["Descent", "Steps", "Cost", "Gradient norm", "Accuracy"])
    study.frame(name, table, title, of=data, digits=7)
    study.metrics[name] = ends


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

    race(study, "raw", "Raw scores, rate 1e-6", RAW, applicants, by_batch_size(1e-6))
    study.say(
        "Raw scores are large and far from zero. The rate must be tiny for their sake, and the "
        "intercept then hardly moves. A rate of 0.1 does not help:"
    )
    try:
        glmkit.glm(RAW, applicants, solver=GradientDescent(rate=0.1))
    except glmkit.GlmkitError as refusal:
        study.say(f"glmkit refuses. {refusal}")

    race(study, "scaled", "Scaled scores, rate 0.1", SCALED, applicants, by_batch_size(0.1))
    study.say(
        "With scaled scores that same rate brings all three near the minimum. A looser stopping "
        "rule saves steps, and ends further from it."
    )
    race(study, "stopping", "Stopping rules, rate 0.5", SCALED, applicants, STOPPING_RULES)

    train, test = glmkit.split(applicants, 0.7, seed=1, stratify="admitted")
    study.say(f"Last, the batch descents and the exact fit again, on {len(train)} training rows.")
    models = {
        "Descent, raw": glmkit.glm(RAW, train, solver=by_batch_size(1e-6)["Batch"]),
        "Descent, scaled": glmkit.glm(SCALED, train, solver=by_batch_size(0.1)["Batch"]),
        "Exact": glmkit.glm(RAW, train),
    }
    study.held_out(models, test, also=["accuracy"])
    study.metrics["exact"] = {"cost": best.log_loss, "accuracy": best.accuracy}
