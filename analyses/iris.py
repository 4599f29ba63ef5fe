"""Three species of iris: one model for each species, or one model for all."""

import glmkit
from analyses.study import Study
from glmkit import plots

FAMILIES = ("one-vs-rest", "multinomial")
RIDGE = glmkit.Ridge(1.0)


def run(study: Study) -> None:
    flowers = glmkit.datasets.load("iris")
    study.begin("three classes", flowers)
    train, test = glmkit.split(flowers, 0.7, seed=1, stratify="Species")

    study.say("The two sepal columns are enough to tell setosa from the others without error.")
    sepals = "Species ~ Sepal.Length + Sepal.Width"
    plain = glmkit.glm(sepals, train, family="multinomial")

    study.say(
        "So every model below has a ridge penalty. One-vs-rest fits a logistic regression for "
        "each species, and rescales the three probabilities to add up to 1. The multinomial "
        "model fits them together. SSE here is summed over the three probabilities."
    )
    models = {}
    for family in FAMILIES:
        model = glmkit.glm(sepals, train, family=family, penalty=RIDGE)
        axes = plots.decision_regions(model, flowers)
        axes.set_title(f"{family.capitalize()}, with ridge")
        study.figure(f"regions_{family}", axes)
        models[f"Sepals, {family}"] = model
    for family in FAMILIES:
        model = glmkit.glm("Species ~ .", train, family=family, penalty=RIDGE)
        study.table(family, model.summary(), show=False)
        models[f"All four, {family}"] = model
    study.held_out(models, test, also=["accuracy"])

    joint = models["All four, multinomial"]
    study.say("With all four columns, the multinomial model classes the test flowers like this.")
    study.table("confusion", joint.evaluate(test).confusion_table())
    study.figure("confusion", plots.confusion_matrix(joint, test))
    study.metrics["has_maximum"] = plain.converged
