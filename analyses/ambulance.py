"""Daily ambulance dispatches: Poisson regression, and what to do when counts vary too much."""

import pandas as pd

import glmkit
from analyses.study import Study
from glmkit import plots


def tokyo(days: pd.DataFrame) -> pd.DataFrame:
    """Tokyo's dispatches for heatstroke, under the stand-in's column names."""
    days = days[days["Prefecture"] == "Tokyo"]
    weekday = (days["Date"].dt.day_of_week < 5).astype(int)
    days = days.assign(no=days["HSAD"], temp=days["Tempmax"], wkday=weekday)
    return days[["no", "temp", "wkday"]]


def run(study: Study) -> None:
    days = study.load("heatstroke", stand_in="ambulance_simulated")
    cool, hot = 15, 25
    if study.originals:
        days, cool, hot = tokyo(days), 25, 33  # these are summer days only
    study.begin("how many ambulances will a day need?", days)
    described = days.describe().T.reset_index(names="Column").astype({"count": int})
    study.frame("columns", described, "Dispatches, °C and weekday", of=days, digits=2)
    study.figure("histogram", plots.histogram(days, "no"))
    study.figure("panels", plots.scatter_panels(days, "no"))

    # A Poisson count's variance equals its mean. The quasi family measures their ratio.
    dispersion = glmkit.glm("no ~ temp + wkday", days, family="quasi-poisson").dispersion
    family = "negative-binomial" if dispersion > 2 else "poisson"
    verdict = (
        f"On all {len(days)} days, the Poisson model no ~ temp + wkday has a dispersion of "
        f"{dispersion:.2f}, where the family assumes 1. "
    )
    if family == "poisson":
        verdict += "That is near enough, so the search keeps the Poisson family."
    else:
        verdict += (
            f"Its standard errors are {dispersion**0.5:.1f} times too small and its AIC would "
            "admit noise, so the search uses the negative binomial family."
        )

    flags = {f"le{cool}": days["temp"] <= cool, f"ge{hot}": days["temp"] >= hot}
    days = days.assign(**{name: flag.astype(int) for name, flag in flags.items()})
    train, test = glmkit.split(days, 0.5, seed=1)
    study.say(
        f"The first model marks cool days (le{cool}: {cool} °C or less) and hot ones (ge{hot}: "
        f"{hot} °C or more). It learns from a random half of the days, of which "
        f"{train[f'le{cool}'].sum()} are cool and {train[f'ge{hot}'].sum()} hot."
    )
    thresholds = glmkit.glm(f"no ~ wkday + le{cool} + ge{hot}", train, family="poisson")
    study.table("thresholds", thresholds.summary())

    study.say(verdict)
    selection = glmkit.stepwise(train, "no", family=family)
    study.table("path", selection.path_table())
    study.table("model", selection.summary())

    models = {"Thresholds": thresholds, "Stepwise": selection}
    study.held_out(models, test)
    study.figure("observed_vs_predicted", plots.observed_vs_predicted(selection, test))
    selection.report(study.folder / "report.html", data=test, notes=[verdict])
    study.metrics.update(
        dispersion=dispersion,
        thresholds=thresholds.params.to_dict(),
        family=selection.family,
        theta=selection.theta,
        terms=selection.terms,
        aic=selection.aic,
    )
