"""The price of a Bordeaux vintage from its weather, after Ashenfelter, Ashmore and Lalonde."""

import pandas as pd
from matplotlib import pyplot

import glmkit
from analyses.study import Study
from glmkit import plots

# Each column's label, and its names in the original and in the stand-in.
COLUMNS = {
    "log price": ("Price", "価格"),
    "Vintage": ("Year", "年"),
    "Growing season (°C)": ("AGST", "成長期平均気温"),
    "Harvest rain (mm)": ("HarvestRain", "収穫期降水量"),
    "Winter rain (mm)": ("WinterRain", "冬季降水量"),
    "Age (years)": ("Age", "熟成年数"),
    "French population (1,000s)": ("FrancePop", "フランス人口"),
}


def run(study: Study) -> None:
    train, test = study.load("wine"), study.load("wine_test")
    labels = {names[0 if study.originals else 1]: label for label, names in COLUMNS.items()}
    train.attrs["labels"] = labels
    price, year, warmth, harvest_rain, winter_rain, age, population = labels
    study.begin("what sets the price of a vintage?", train)
    study.say(
        f"The models learn the log price from {len(train)} vintages, and are tested on "
        f"{len(test)} later ones. Formulas use the columns' names, and figures their labels."
    )
    key = pd.DataFrame(labels.items(), columns=["Column", "Label"])
    study.frame("columns", key, "Columns", of=train)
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

    vintages = pd.concat([train, test], ignore_index=True)
    vintages.attrs = train.attrs
    _, axes = pyplot.subplots(layout="constrained")
    plots.scatter_panels(vintages, price, [year], ax=[axes])
    axes.lines[0].set_label("Observed")
    for rows, style, label in ((train, "-", "Fitted"), (test, "x--", "Predicted, held out")):
        axes.plot(rows[year], selection.predict(rows), style, color="0.25", lw=1, label=label)
    axes.legend(frameon=False)
    study.figure("price_over_time", axes)
    selection.report(study.folder / "report.html", data=test)
    training_sse = dict(zip(fits["Model"], fits["SSE"], strict=True))
    study.metrics.update(training_sse=training_sse, terms=selection.terms, aic=selection.aic)
