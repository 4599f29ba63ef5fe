"""Poor care for diabetes patients: a textbook's stepwise run, and glmkit's default beside it."""

import glmkit
from analyses.study import Study
from glmkit import plots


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
    study.held_out(models, test, also=["auc"])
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
    for name, model in {"textbook": textbook, "default": default, "final": final}.items():
        study.metrics[name] = {"terms": model.terms, "aic": model.aic}
    study.metrics["final"].update(auc=auc.to_dict(), recurrence=validation.recurrence)
