"""Poor care for diabetes patients: what a search costs, and two other ways to choose a model."""

import pandas as pd
from matplotlib import pyplot

import glmkit
from analyses.study import Study
from glmkit import plots

INTERVALS = {"Ordinary": "wald", "Selective": "selective"}


def rivals(patients: pd.DataFrame) -> dict[str, glmkit.Selection]:
    return {
        "Lasso": glmkit.lasso(patients, "PoorCare"),
        # Leaving out the far models saves most of the time.
        "Average": glmkit.average(patients, "PoorCare", within=7),
    }


def both_intervals(study: Study, selection: glmkit.Selection, patients: pd.DataFrame) -> None:
    """Print and draw each odds ratio's interval without the search allowed for, and with it."""
    frames = [
        selection.tidy(interval=interval, exponentiate=True).assign(interval=name)
        for name, interval in INTERVALS.items()
    ]
    found = pd.concat(frames).query("term != 'Intercept'").sort_index(kind="stable")
    significant = (found["p_value"] < 0.05).groupby(found["interval"]).sum()
    study.say(
        "Ordinary intervals take the terms as given, although these were chosen for looking good "
        f"on these rows. They make {significant['Ordinary']} of the {len(selection.terms)} terms "
        "significant at 5%. The selective intervals, which glmkit prints after a search, allow for "
        f"that choice, and leave {significant['Selective'] or 'none'}. That does not show the "
        "others to be useless, only that so few patients cannot both find a term and confirm it."
    )
    headings = {
        "term": "Term",
        "interval": "Interval",
        "estimate": "Odds ratio",
        "conf_low": "Lower",
        "conf_high": "Upper",
        "p_value": "p-value",
    }
    table = found[list(headings)].rename(columns=headings)
    study.frame("intervals", table, "95% intervals, two ways", of=patients, digits=3)
    study.metrics["intervals"] = found[list(headings)].to_dict("records")

    # The terms' units differ, so each gets an axis of its own.
    terms = found.groupby("term", sort=False)
    _, panels = pyplot.subplots(len(terms), figsize=(6.4, 1.4 * len(terms)), layout="constrained")
    for axes, (term, rows) in zip(panels, terms, strict=True):
        colours = ["0.55", "#0072B2"]
        axes.hlines(rows["interval"], rows["conf_low"], rows["conf_high"], colours, linewidth=2)
        axes.scatter(rows["estimate"], rows["interval"], color=colours)
        axes.axvline(1, color="0.35", linestyle="--", linewidth=1)
        axes.set(xscale="log" if rows["conf_high"].max() > 10 else "linear", ylim=(1.6, -0.6))
        axes.set_title(str(term), loc="left", fontsize="medium")
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel("Odds ratio, with 95% interval")
    if patients.attrs["simulated"]:
        panels[0].set_title("Simulated data", loc="right", fontsize="small", style="italic")
    study.figure("intervals", panels)


def run(study: Study) -> None:
    patients = study.load("quality")
    study.begin("which patients get poor care?", patients)
    measures = list(patients.columns.drop(["MemberID", "PoorCare"]))
    study.figure("panels", plots.scatter_panels(patients, "PoorCare", measures))
    train, test = glmkit.split(patients, 66, seed=1)

    study.say(
        f"The textbook searches {len(train)} of the {len(patients)} patients, with no intercept "
        "and only the ten columns from InpatientDays to ClaimLines."
    )
    candidates = list(patients.loc[:, "InpatientDays":"ClaimLines"])
    textbook = glmkit.stepwise(train, "PoorCare", candidates=candidates, intercept=False)
    study.table("textbook_path", textbook.path_table())

    study.say(
        "Without an intercept, a patient with zero in every column must have even odds. By "
        "default glmkit keeps the intercept, and tries every column but the identifier."
    )
    default = glmkit.stepwise(train, "PoorCare")
    study.table("default_path", default.path_table())

    models = {"Textbook": textbook, "Default": default}
    study.table("models", glmkit.compare(*models.values(), names=list(models)))
    study.say(
        "Two other methods learn from the same rows. The lasso shrinks the coefficients, some to "
        "zero. The average weighs every model within 7 of the best AIC."
    )
    study.held_out(models | rivals(train), test, also=["auc"])
    axes = plots.roc(textbook, test, label="Textbook")
    study.figure("roc", plots.roc(default, test, label="Default", ax=axes))
    default.report(study.folder / "report.html", data=test)

    study.say("One split of so few patients is noisy. Better to use all, and resample the search.")
    final = glmkit.stepwise(patients, "PoorCare")
    validation = final.validate(resamples=100, seed=0, n_jobs=1, progress=False)
    auc = validation.performance.loc["auc"]
    study.say(
        f"On all the patients the default run picks {', '.join(final.terms)}, with an AIC of "
        f"{final.aic:.2f}. That very model comes back in {validation.recurrence:.0%} of bootstrap "
        f"resamples. Its AUC of {auc['apparent']:.2f} becomes {auc['corrected']:.2f} once the "
        "whole search is cross-validated."
    )
    study.table("final", final.summary())
    study.figure("stability", plots.stability(final))
    both_intervals(study, final, patients)

    others = rivals(patients)
    lasso, average = others.values()
    study.say(
        f"The lasso keeps {len(lasso.terms)} terms and shrinks them, so it has no intervals. The "
        f"average chooses no one model: the best of its {len(average.models)} has only "
        f"{average.models['weight'].iloc[0]:.0%} of the weight."
    )
    study.table("methods", glmkit.compare(final, lasso, average, names=["Stepwise", *others]))
    study.figure("lasso_path", plots.lasso_path(lasso))
    study.metrics.update(lasso=lasso.params.to_dict(), importance=average.importance.to_dict())
    for name, model in {"textbook": textbook, "default": default, "final": final}.items():
        study.metrics[name] = {"terms": model.terms, "aic": model.aic}
    study.metrics["final"].update(auc=auc.to_dict(), recurrence=validation.recurrence)
