"""Low birth weight by mini-batch gradient descent, beside the exact fit."""

import pandas as pd
from matplotlib import pyplot

import glmkit
from analyses.study import Study, reference_line
from glmkit import plots

# BWT is left out, since it defines LOW.
PREDICTORS = {
    "AGE": "Age, per 10 years",
    "LWT": "Weight, per 10 lb",
    "RACE": "Race other than white",
    "SMOKE": "Smoking",
    "PTL": "Earlier premature labour",
    "HT": "Hypertension",
    "UI": "Uterine irritability",
}
SOLVERS = {
    f"Rate {rate}": glmkit.GradientDescent(rate=rate, steps=1_500, batch_size=25, seed=1)
    for rate in (0.01, 0.2)
}


def run(study: Study) -> None:
    births = study.load("birthweight")
    study.begin("mini-batch descent beside the exact fit", births)
    train, test = glmkit.split(births, 0.8, seed=1, stratify="LOW")

    formula = "LOW ~ " + " + ".join(f"minmax({name})" for name in PREDICTORS)
    study.say(
        f"minmax() puts each column between 0 and 1. It learns the ranges from the {len(train)} "
        f"training rows alone, and applies them unchanged to the {len(test)} test rows. Two "
        "descents take 1,500 steps, each on 25 rows, and differ only in their rate."
    )
    descents = {name: glmkit.glm(formula, train, solver=each) for name, each in SOLVERS.items()}
    models = descents | {"Exact": glmkit.glm(formula, train)}
    coefficients = pd.DataFrame({name: model.params for name, model in models.items()})
    study.frame("coefficients", coefficients.reset_index(names="Term"), "Log odds", of=train)

    training = {name: model.evaluate() for name, model in models.items()}
    slow, fast, exact = training.values()
    study.say(
        f"The cost is the mean log loss, and its minimum is {exact.log_loss:.4f}. The slow descent "
        f"stops at {slow.log_loss:.4f}, and the fast one at {fast.log_loss:.4f}. A descent that "
        "stops short of the minimum gets no standard errors."
    )
    _, panels = pyplot.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
    for axes, (name, model) in zip(panels, descents.items(), strict=True):
        plots.learning_curves(model, test, ax=axes).set_title(name, loc="left")
        reference_line(axes, exact.log_loss, "Lowest training cost")
    panels[1].get_legend().remove()
    panels[0].set_ylim(bottom=exact.log_loss - 0.02)
    study.figure("loss", panels)

    none_low = 1 - train["LOW"].mean()
    study.say(
        f"Accuracy hides most of that progress. Calling no birth low is right for {none_low:.1%} "
        "of the training rows, and accuracy stays there until some birth's risk passes a half. "
        f"The slow descent ends at {slow.accuracy:.1%}, the fast one at {fast.accuracy:.1%}, and "
        f"the exact fit has {exact.accuracy:.1%}."
    )
    _, axes = pyplot.subplots(layout="constrained")
    for name, model in descents.items():
        plots.learning_curves(model, metric="accuracy", label=name, ax=axes)
    reference_line(axes, none_low, "Calling no birth low")
    # At step 0 every risk is a half, and that one point would flatten the rest.
    highest = axes.dataLim.ymax
    axes.set(ylim=(none_low - 0.03, highest + 0.01), ylabel="Accuracy on the training rows")
    study.figure("accuracy", axes)
    study.held_out(models, test, also=["accuracy", "auc"])
    study.say(
        "A lower training cost need not predict better, and these rows can hardly tell: one of "
        f"{len(test)} births is {1 / len(test):.1%} of the accuracy."
    )

    # The exact solver needs no scaling, so the units can be those that suit a reader.
    births = births.assign(AGE=births["AGE"] / 10, LWT=births["LWT"] / 10)
    births.attrs["labels"] = PREDICTORS | {"LOW": "low birth weight"}
    final = glmkit.glm("LOW ~ " + " + ".join(PREDICTORS), births)
    study.say(f"On all {len(births)} births, the exact fit has deviance {final.deviance:.6f}.")
    study.table("model", final.summary())
    study.figure("odds_ratios", plots.coefficient_forest(final))
    study.metrics.update(
        deviance=final.deviance,
        training={name: score.to_dict() for name, score in training.items()},
    )
