"""The price of a Bordeaux vintage from its weather, after Ashenfelter, Ashmore and Lalonde."""

import pandas as pd

import glmkit
from analyses.study import Study
from glmkit import plots

# Each column's name in the original, and in the stand-in.
COLUMNS = {
    "Price": "価格",
    "Year": "年",
    "AGST": "成長期平均気温",
    "HarvestRain": "収穫期降水量",
    "WinterRain": "冬季降水量",
    "Age": "熟成年数",
    "FrancePop": "フランス人口",
}


def run(study: Study) -> None:
    train, test = study.load("wine"), study.load("wine_test")
    names = COLUMNS.keys() if study.originals else COLUMNS.values()
    price, year, warmth, harvest_rain, winter_rain, age, population = names
    study.begin("what sets the price of a vintage?", train)
    study.say(
        f"The models learn the log price, {price}, from {len(train)} vintages, and are tested on "
        f"{len(test)} later ones. {warmth} is the mean temperature of the growing season."
    )
    (axes,) = plots.scatter_panels(train, price, [year])
    axes.plot(train[year], train[price], linewidth=0.8, alpha=0.5)
    study.figure("price_over_time", axes)
    study.figure("panels", plots.scatter_panels(train, price))

    formulas = {
        "Temperature": f"{price} ~ {warmth}",
        "+ harvest rain": f"{price} ~ {warmth} + {harvest_rain}",
        "+ winter rain, age": f"{price} ~ {warmth} + {harvest_rain} + {winter_rain} + {age}",
    }
    models = {name: glmkit.glm(text, train, family="gaussian") for name, text in formulas.items()}
    study.table("models", glmkit.compare(*models.values(), names=list(models)))

    # The year and the age say the same thing, so offer only one of them.
    selection = glmkit.stepwise(train, price, exclude=[year], family="gaussian")
    models["Stepwise"] = selection
    study.table("path", selection.path_table())
    study.table("model", selection.summary(), show=False)
    if population in selection.terms:
        study.say(
            f"The search takes the population of France, {population}, which stands in for age: "
            f"their correlation is {train[population].corr(train[age]):.3f}. A search finds what "
            "predicts, and cannot tell a cause from its companion."
        )

    fits = pd.DataFrame(
        [(name, model.evaluate().sse, model.aic) for name, model in models.items()],
        columns=["Model", "SSE", "AIC"],
    )
    study.frame("training", fits, "Fit to the training rows", of=train)
    study.held_out(models, test)
    best = min(models, key=lambda name: models[name].evaluate(test).sse)
    study.say(
        "A new term never raises the training SSE, so only AIC and the held-out rows can say "
        f"whether it helps. The lowest held-out SSE is that of {models[best].formula}."
    )
    if len(test) == 2:
        study.say("Two rows are a weak test: their correlation can only be 1 or -1.")
    study.figure("observed_vs_predicted", plots.observed_vs_predicted(selection, test))
    selection.report(study.folder / "report.html", data=test)
    training_sse = dict(zip(fits["Model"], fits["SSE"], strict=True))
    study.metrics.update(training_sse=training_sse, terms=selection.terms, aic=selection.aic)
