"""Age and coronary heart disease: why a probability needs a curve, and when no best one exists."""

import numpy as np
import pandas as pd
from matplotlib import pyplot

import glmkit
from analyses.study import Study
from glmkit import plots

# What scikit-learn's LogisticRegression did by default before version 0.22.
OLD_RIDGE = glmkit.Ridge(1.0, standardize=False, penalize_intercept=True)


def run(study: Study) -> None:
    people = glmkit.datasets.load("chd")
    study.begin("at what age is heart disease more likely than not?", people)

    log_odds = np.linspace(-8, 8, 200)
    _, axes = pyplot.subplots(layout="constrained")
    axes.plot(log_odds, 1 / (1 + np.exp(-log_odds)))
    axes.set(title="The sigmoid, 1 / (1 + exp(−z))", xlabel="Log odds, z", ylabel="Probability")
    axes.spines[["top", "right"]].set_visible(False)
    study.figure("sigmoid", axes)

    line = glmkit.glm("chd ~ age", people, family="gaussian")
    curve = glmkit.glm("chd ~ age", people, family="binomial")
    ridge = glmkit.glm("chd ~ age", people, penalty=OLD_RIDGE)
    study.table("model", curve.summary())
    axes = plots.fitted_curve(line, label="Straight line")
    study.figure("line_and_curve", plots.fitted_curve(curve, label="Logistic curve", ax=axes))

    ages = pd.DataFrame({"age": [50, 60, 70, 80]})
    models = {"Straight line": line, "Logistic curve": curve, "Old ridge": ridge}
    chances = ages.assign(**{name: model.predict(ages) for name, model in models.items()})
    study.frame("probabilities", chances, "Predicted probability of disease", of=people)
    even_odds = {name: model.decision_boundary() for name, model in models.items()}
    study.say(
        f"The line reaches {line.predict().max():.2f}, which is no probability. The sigmoid keeps "
        "the curve between 0 and 1, and by maximum likelihood it passes 0.5 at age "
        f"{even_odds['Logistic curve']:.4f}. Old versions of scikit-learn say "
        f"{even_odds['Old ridge']:.3f}, because they penalised both coefficients by default."
    )

    study.say("Now the same table, edited so that age alone tells the ill from the healthy.")
    edited = glmkit.datasets.load("chd_separated")
    separated = glmkit.glm("chd ~ age", edited)
    shrunk = glmkit.glm("chd ~ age", edited, penalty=OLD_RIDGE)
    firth = glmkit.glm("chd ~ age", edited, penalty=glmkit.Firth())
    even_odds["Separable, old ridge"] = shrunk.decision_boundary()
    even_odds["Separable, Firth"] = firth.decision_boundary()
    axes = plots.fitted_curve(shrunk, label="Old ridge")
    study.figure("separable", plots.fitted_curve(firth, label="Firth", ax=axes))
    by_outcome = edited.groupby("chd")["age"]
    study.say(
        f"The oldest healthy person is {by_outcome.max()[0]} and the youngest ill one is "
        f"{by_outcome.min()[1]}. A steeper curve between them always fits better, so the "
        "likelihood has no maximum. A penalty gives an answer: even odds at "
        f"{even_odds['Separable, old ridge']:.3f} under the old ridge, which pulls the intercept "
        f"towards zero, and at {even_odds['Separable, Firth']:.3f} under Firth's."
    )

    train, test = glmkit.split(people, 0.7, seed=1, stratify="chd")
    refitted = {
        "Straight line": glmkit.glm("chd ~ age", train, family="gaussian"),
        "Logistic curve": glmkit.glm("chd ~ age", train, family="binomial"),
    }
    study.say(f"Last, the unedited table again, with both models refitted to {len(train)} rows.")
    study.held_out(refitted, test)
    study.metrics.update(
        even_odds=even_odds,
        probabilities=chances.to_dict("list"),
        separable_has_maximum=separated.converged,
    )
