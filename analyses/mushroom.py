"""Edible or poisonous: factors, missing cells, a constant column and perfect separation."""

import pandas as pd

import glmkit
from analyses.study import Study
from glmkit import plots


def run(study: Study) -> None:
    mushrooms = glmkit.datasets.load("mushroom")
    study.begin("22 factors that separate perfectly", mushrooms)
    factors = mushrooms.drop(columns="class")
    counts = pd.DataFrame({"Levels": factors.nunique(), "Missing": factors.isna().sum()})
    awkward = counts.query("Levels == 1 or Missing > 0").reset_index(names="Factor")
    study.frame("awkward", awkward, "Factors that need care", of=mushrooms)
    train, test = glmkit.split(mushrooms, 0.8, seed=1, stratify="class")

    study.say(f"First, every factor at once, on {len(train):,} training rows (80%).")
    everything = glmkit.glm("class ~ .", train)
    study.say(
        f"That fit has only {everything.nobs:,} rows, since glm leaves out any row with a gap. A "
        "search would impute the gaps. This one makes a gap a level of its own, which is quicker "
        "and serves for prediction. It sets the constant factor aside."
    )
    selection = glmkit.stepwise(train, "class", missing="indicator")
    study.table("path", selection.path_table())
    study.figure("path", plots.selection_path(selection))
    excluded = selection.excluded.rename(columns=str.capitalize).head(5)
    study.frame("excluded", excluded, "Why factors are out: the first five", of=train)

    study.say(
        f"Just {len(selection.terms)} factors class every training row rightly, so the likelihood "
        "has no maximum, and the selected model has Firth's estimates. A ridge penalty on the same "
        "terms also gives finite ones. The model with every factor cannot score a row with a gap."
    )
    ridge = glmkit.glm(selection.formula, train, penalty=glmkit.Ridge(1.0))
    study.table("ridge", ridge.summary(), show=False)
    models = {"Every factor": everything, "Stepwise": selection, "Stepwise terms, ridge": ridge}
    study.held_out(models, test, also=["accuracy"])
    study.figure("confusion", plots.confusion_matrix(selection, test))
    study.metrics.update(
        factors=len(counts),
        missing_cells=int(counts["Missing"].sum()),
        terms=selection.terms,
        has_maximum=everything.converged,
    )
