"""Low birth weight by mini-batch gradient descent, beside the exact fit."""

import pandas as pd

import glmkit
from analyses.study import Study
from glmkit import plots

# BWT is left out, since it defines LOW.
PREDICTORS = ("AGE", "LWT", "RACE", "SMOKE", "PTL", "HT", "UI")


def run(study: Study) -> None:
    births = study.load("birthweight")
    study.begin("mini-batch descent beside the exact fit", births)
    train, test = glmkit.split(births, 0.8, seed=1, stratify="LOW")

    formula = "LOW ~ " + " + ".join(f"minmax({name})" for name in PREDICTORS)
    solver = glmkit.GradientDescent(rate=0.01, steps=1_500, batch_size=25, seed=1)
    study.say(
        f"minmax() puts each column between 0 and 1. It learns the ranges from the {len(train)} "
        f"training rows alone, and applies them unchanged to the {len(test)} test rows. The "
        f"descent takes {solver.steps:,} steps at a rate of {solver.rate}, each on "
        f"{solver.batch_size} rows."
    )
    descent = glmkit.glm(formula, train, solver=solver)
    exact = glmkit.glm(formula, train)
    study.figure("loss", plots.learning_curves(descent, test, metric="cost"))
    study.figure("accuracy", plots.learning_curves(descent, test, metric="accuracy"))

    models = {"Descent": descent, "Exact": exact}
    coefficients = pd.DataFrame({name: model.params for name, model in models.items()})
    study.frame("coefficients", coefficients.reset_index(names="Term"), "Log odds", of=train)
    training = {name: model.evaluate() for name, model in models.items()}
    study.say(
        f"The loss falls from {descent.history['cost'].iloc[0]:.4f} to "
        f"{training['Descent'].log_loss:.4f}, and its minimum is {training['Exact'].log_loss:.4f}. "
        "A descent that stops short of the minimum gets no standard errors. Its training "
        f"accuracy is {training['Descent'].accuracy:.1%}, against {training['Exact'].accuracy:.1%} "
        f"for the exact fit and {1 - train['LOW'].mean():.1%} for calling no birth low."
    )
    study.held_out(models, test, also=["accuracy", "auc"])

    # The exact solver needs no scaling, so the odds ratios can be in the columns' own units.
    final = glmkit.glm("LOW ~ " + " + ".join(PREDICTORS), births)
    study.say(f"On all {len(births)} births, the exact fit has deviance {final.deviance:.6f}.")
    study.table("model", final.summary())
    study.figure("odds_ratios", plots.coefficient_forest(final))
    study.metrics.update(
        deviance=final.deviance,
        training={name: score.to_dict() for name, score in training.items()},
    )
