"""Spam by logistic regression: one predictor first, then a search among 57."""

import numpy as np

import glmkit
from analyses.study import Study
from glmkit import plots


def run(study: Study) -> None:
    lengths = glmkit.datasets.load("spam_simulated")
    emails = glmkit.datasets.load("spambase")
    lengths.attrs["labels"] = {"numwords": "Words"}
    study.begin("which emails are spam?", lengths, emails)

    # One predictor, so that the whole model can be drawn.
    study.figure("histograms", plots.class_histograms(lengths, "numwords", "spam"))
    train, test = glmkit.split(lengths, 0.7, seed=1, stratify="spam")
    curve = glmkit.glm("spam ~ numwords", train)
    study.table("curve", curve.summary(digits=3))
    study.figure("curve", plots.fitted_curve(curve))
    boundary = curve.decision_boundary()
    study.say(
        "In the simulated messages, ten more words multiply the odds of spam by "
        f"{np.exp(10 * curve.params['numwords']):.2f}. The odds are even at {boundary:.0f} words."
    )
    study.held_out({"spam ~ numwords": curve}, test, also=["accuracy"], name="curve_held_out")

    # Real emails, with too many predictors to choose by eye.
    train, test = glmkit.split(emails, 0.7, seed=1, stratify="type")
    study.say(
        f"Now the real emails. Stepwise selection by AIC sees {len(train):,} of them, and chooses "
        f"among {emails.shape[1] - 1} measures of their words, characters and capitals."
    )
    selection = glmkit.stepwise(train, "type")
    study.say(
        f"The word cs is in {(train['cs'] > 0).sum()} training emails, and none of them is spam. "
        "Maximum likelihood would let that one word clear any email. Firth's estimates give it a "
        "large weight, but a finite one."
    )
    study.say(
        f"The search takes {len(selection.path) - 1} steps and keeps {len(selection.terms)} terms, "
        f"with an AIC of {selection.aic:,.1f}. First in are "
        f"{', '.join(selection.path['term'][1:5])}."
    )
    study.table("path", selection.path_table(), show=False)
    study.table("model", selection.summary(), show=False)
    study.figure("path", plots.selection_path(selection))

    study.held_out({"Stepwise": selection}, test, also=["accuracy", "auc"])
    score = selection.evaluate(test)
    study.table("confusion", score.confusion_table())
    study.say(
        f"The filter catches {score.recall:.1%} of the spam, and wrongly stops "
        f"{1 - score.specificity:.1%} of the good mail. The ROC curve shows what other "
        "thresholds would trade."
    )
    study.figure("roc", plots.roc(selection, test))
    study.figure("confusion", plots.confusion_matrix(selection, test))
    selection.report(study.folder / "report.html", data=test)
    study.metrics.update(boundary=boundary, terms=selection.terms, aic=selection.aic)
