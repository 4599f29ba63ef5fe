"""Daily ambulance dispatches: Poisson regression, and what to do when counts vary too much."""

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes

import glmkit
from analyses.study import Study
from glmkit import plots

LABELS = {"no": "dispatches", "temp": "Temperature (°C)", "wkday": "Weekday"}
# The log rate from which data/simulate.py draws the stand-in.
TRUTH = pd.Series({"Intercept": 0.55, "wkday": -0.55, "le15": 0.6, "ge25": 0.75})


def tokyo(days: pd.DataFrame) -> pd.DataFrame:
    """Tokyo's dispatches for heatstroke, under the stand-in's column names."""
    days = days[days["Prefecture"] == "Tokyo"]
    weekday = (days["Date"].dt.day_of_week < 5).astype(int)
    days = days.assign(no=days["HSAD"], temp=days["Tempmax"], wkday=weekday)
    return days[["no", "temp", "wkday"]]


def with_thresholds(days: pd.DataFrame, cool: int, hot: int) -> pd.DataFrame:
    flags = {f"le{cool}": days["temp"] <= cool, f"ge{hot}": days["temp"] >= hot}
    days = days.assign(**{name: flag.astype(int) for name, flag in flags.items()})
    texts = f"{cool} °C or less", f"{hot} °C or more"
    days.attrs["labels"] = LABELS | dict(zip(flags, texts, strict=True))
    return days


def beside_the_truth(study: Study, model: glmkit.Model, train: pd.DataFrame) -> None:
    found = model.tidy(interval="profile", exponentiate=True).set_index("term")
    table = pd.DataFrame(
        {
            "Truth": np.exp(TRUTH),
            "Estimate": found["estimate"],
            "Lower limit": found["conf_low"],
            "Upper limit": found["conf_high"],
        }
    )
    held = table["Truth"].between(found["conf_low"], found["conf_high"]).sum()
    study.say(
        f"These days are simulated, so the true rate ratios are known. The 95% intervals hold "
        f"{held} of the {len(table)}."
    )
    table = table.rename(index=train.attrs["labels"]).reset_index(names="Term")
    study.frame("truth", table, "Rate ratios beside the truth", of=train, digits=2)


def by_temperature(models: dict[str, glmkit.Model], test: pd.DataFrame) -> Axes:
    """Each model's predictions for the held-out weekdays, over what happened on them."""
    weekdays = test[test["wkday"] == 1].sort_values("temp")
    _, axes = pyplot.subplots(layout="constrained")
    plots.scatter_panels(weekdays, "no", ["temp"], ax=[axes])
    axes.lines[0].set(color="0.7", label="One day")
    means = weekdays.groupby(pd.qcut(weekdays["temp"], 15), observed=True).mean()
    axes.plot(means["temp"], means["no"], "o", color="black", label="Mean of like days", zorder=3)
    for (name, model), style in zip(models.items(), ("-", "--"), strict=True):
        axes.plot(weekdays["temp"], model.predict(weekdays), style, linewidth=2, label=name)
    axes.set_title("Held-out weekdays", loc="left")
    axes.legend(frameon=False, loc="upper left")
    return axes


def run(study: Study) -> None:
    days = study.load("heatstroke", stand_in="ambulance_simulated")
    cool, hot = 15, 25
    if study.originals:
        days, cool, hot = tokyo(days), 25, 33  # these are summer days only
    days.attrs["labels"] = LABELS
    study.begin("how many ambulances will a day need?", days)
    described = days.describe().T.reset_index(names="Column").astype({"count": int})
    study.frame("columns", described, "Dispatches, °C and weekday", of=days, digits=2)
    study.figure("histogram", plots.histogram(days, "no"))
    study.figure("panels", plots.scatter_panels(days, "no"))

    # A Poisson count's variance equals its mean. The quasi family measures their ratio.
    dispersion = glmkit.glm("no ~ temp + wkday", days, family="quasi-poisson").dispersion
    family = "negative-binomial" if dispersion > 2 else "poisson"
    verdict = (
        f"On all {len(days):,} days, the Poisson model no ~ temp + wkday has a dispersion of "
        f"{dispersion:.2f}, where the family assumes 1. "
    )
    if family == "poisson":
        verdict += "That is near enough, so the search keeps the Poisson family."
    else:
        verdict += (
            f"Its standard errors are {dispersion**0.5:.1f} times too small and its AIC would "
            "admit noise, so the search uses the negative binomial family."
        )

    train, test = glmkit.split(with_thresholds(days, cool, hot), 0.5, seed=1)
    study.say(
        f"The first model marks cool days (le{cool}: {cool} °C or less) and hot ones (ge{hot}: "
        f"{hot} °C or more). It learns from a random half of the days, of which "
        f"{train[f'le{cool}'].sum()} are cool and {train[f'ge{hot}'].sum()} hot."
    )
    thresholds = glmkit.glm(f"no ~ wkday + le{cool} + ge{hot}", train, family="poisson")
    study.table("thresholds", thresholds.summary())
    if not study.originals:
        beside_the_truth(study, thresholds, train)

    study.say(verdict)
    selection = glmkit.stepwise(train, "no", family=family)
    study.table("path", selection.path_table())
    study.table("model", selection.summary())
    if set(selection.terms) == set(thresholds.terms):
        study.say(
            "The search finds the first model's terms and no other, so the two predict alike."
        )

    models = {"Thresholds": thresholds, "Stepwise": selection}
    study.held_out(models, test)
    study.figure("by_temperature", by_temperature(models, test))
    selection.report(study.folder / "report.html", data=test, notes=[verdict])
    study.metrics.update(
        dispersion=dispersion,
        thresholds=thresholds.params.to_dict(),
        family=selection.family,
        theta=selection.theta,
        terms=selection.terms,
        aic=selection.aic,
    )
