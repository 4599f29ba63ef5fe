"""The sex of an insect from its mass: from a regression line to a classifier."""

import numpy as np
import pandas as pd

import glmkit
from analyses.study import Study
from glmkit import plots

THRESHOLDS = (0.1, 0.5, 0.9)


def two_blobs() -> pd.DataFrame:
    random = np.random.RandomState(1)
    group = np.repeat([0, 1], 100)
    x1, x2 = random.normal(4.0 * group, 1.0, (2, len(group)))
    blobs = pd.DataFrame({"x1": x1, "x2": x2, "group": group})
    blobs.attrs.update(
        simulated=True, source="Simulated here: normal blobs about (0, 0) and (4, 4)"
    )
    return blobs


def run(study: Study) -> None:
    insects, blobs = glmkit.datasets.load("insect"), two_blobs()
    study.begin("from a line to a classifier", insects, blobs)

    line = glmkit.glm("sex ~ mass", insects, family="gaussian")
    curve = glmkit.glm("sex ~ mass", insects, family="binomial")
    boundary = curve.decision_boundary()
    study.say(
        f"On all {len(insects)} insects, a straight line has slope {line.params['mass']:.8f} and "
        f"intercept {line.params['Intercept']:.8f}, and crosses 0.5 at a mass of "
        f"{line.decision_boundary():.6f}. The logistic curve does so at {boundary:.6f}: this is "
        "its decision boundary, and any heavier insect is classed as sex = 1."
    )
    study.table("model", curve.summary())
    study.figure("line", plots.fitted_curve(line))
    study.figure("curve", plots.fitted_curve(curve))

    train, test = glmkit.split(insects, 0.7, seed=1, stratify="sex")
    study.say(
        f"A stratified split deals out each sex in proportion: {train['sex'].sum()} of the "
        f"{len(train)} training rows have sex = 1, and {test['sex'].sum()} of the {len(test)} test "
        "rows. Precision is the share of predicted 1s that are right, and recall the share of "
        "true 1s that are found."
    )
    classifier = glmkit.glm("sex ~ mass", train)
    study.held_out({"Logistic": classifier}, test, also=["accuracy", "precision", "recall", "auc"])
    study.table("confusion", classifier.evaluate(test).confusion_table())

    # Any curve that rises with mass ranks the insects alike, so training rows cannot flatter it.
    auc = curve.evaluate().intervals.loc["auc"]
    study.say(
        f"The test rows are too few for an ROC curve, so it is drawn from all {len(insects)}. "
        "That flatters nothing here: the curve depends only on the order of the masses, which no "
        f"fit changes. Its area is {auc['estimate']:.2f} (95% interval {auc['conf_low']:.2f} to "
        f"{auc['conf_high']:.2f}). A lower threshold finds more of the 1s, and mistakes more 0s."
    )
    axes = plots.roc(curve)
    for threshold in THRESHOLDS:
        score = curve.evaluate(threshold=threshold)
        point = 1 - score.specificity, score.sensitivity
        text = f"p ≥ {threshold}, or mass ≥ {curve.decision_boundary(threshold=threshold):.2f}"
        axes.plot(*point, "o", color="black")
        axes.annotate(text, point, xytext=(6, -12), textcoords="offset points", fontsize="small")
    study.figure("roc", axes)

    train, test = glmkit.split(blobs, 0.7, seed=1, stratify="group")
    ridge = glmkit.glm("group ~ x1 + x2", train, penalty=glmkit.Ridge(1.0))
    edge = ridge.decision_boundary()
    assert isinstance(edge, glmkit.Line)
    study.say(
        "With two predictors the boundary is a line. Two simulated blobs lie so far apart that "
        "many lines would part them, and a ridge penalty settles on one. "
        f"On the plane of x1 and x2, its slope is {edge.slope:.2f} and its intercept "
        f"{edge.intercept:.2f}."
    )
    study.held_out({"Ridge": ridge}, test, also=["accuracy"], name="blobs_held_out")
    study.figure("regions", plots.decision_regions(ridge, blobs))
    study.metrics.update(line=line.params.to_dict(), boundary=boundary, auc=auc["estimate"])
