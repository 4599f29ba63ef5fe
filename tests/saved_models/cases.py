"""Models of simulated data that between them use every field of the saved format.

`python -m tests.saved_models.cases` writes the files of a new format version. Those of a released
version are never written again.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import glmkit
from glmkit.saving import VERSION

FOLDER = Path(__file__).parent


def simulated(rows=160, seed=0):
    random = np.random.default_rng(seed)
    x, z, noise = random.normal(size=(3, rows)).round(3)
    group = random.choice(["north", "south", "west"], rows)
    years = random.uniform(0.5, 3, rows).round(2)
    eta = 0.8 * x - 0.4 * z + 0.7 * (group == "west")
    chance, tries = 1 / (1 + np.exp(-eta)), random.integers(1, 9, rows)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 700, rows), unit="D")
    frame = pd.DataFrame(
        {
            "x": x,
            "z": z,
            "noise": noise,
            "twice": 2 * x,
            "group": group,
            "grade": random.integers(1, 4, rows),
            "flag": random.random(rows) < 0.4,
            "day": days.strftime("%Y-%m-%d"),
            "体重（kg）": (60 + 5 * z + random.normal(size=rows)).round(1),
            "地域": random.choice(["東京", "大阪"], rows),
            "years": years,
            "w": random.integers(0, 4, rows),
            "tries": tries,
            "wins": random.binomial(tries, chance),
            "y": (eta + random.normal(size=rows)).round(3),
            "ill": np.where(random.random(rows) < chance, "yes", "no"),
            "above": (x > 0).astype(int),
            "claims": random.poisson(years * np.exp(eta / 2) * random.gamma(2, 0.5, rows)),
            "cost": random.gamma(5, np.exp(eta / 4)).round(3),
            "kind": np.array(["a", "b", "c"])[np.digitize(eta + random.normal(size=rows), [0, 1])],
        }
    )
    frame.loc[[3, 8], "z"] = np.nan
    frame.attrs = {"source": "Simulated for glmkit's tests", "simulated": True}
    return frame


def _glm(formula, **options):
    return lambda data: glmkit.glm(formula, data, **options)


_TERMS = ["x", "z", "noise", "group"]
CASES = {
    "factors": _glm("ill ~ x * group + C(grade, ref=2) + flag + I(z > 0)", event="no"),
    "splines": _glm("y ~ bs(x, df=4) + ns(z, df=3) + cr(years, df=3, constraints='center')"),
    "scaling": _glm("y ~ scale(x) + center(z) + minmax(years) + poly(noise, 2)", weights="w"),
    "exposure": _glm("claims ~ x + group", exposure="years"),
    "negative_binomial": _glm("claims ~ x + offset(log(years))", family="negative-binomial"),
    "quasi": _glm("claims ~ x", family="quasi-poisson", offset="noise"),
    "gamma": _glm("cost ~ 0 + group + x", family="gamma", link="log"),
    "trials": _glm("wins ~ x + z", trials="tries", link="probit"),
    "multinomial": _glm("kind ~ x + group"),
    "one_vs_rest": _glm("kind ~ x + z", family="one-vs-rest"),
    "japanese_and_dates": _glm("y ~ `体重（kg）` + 地域 + day"),
    "aliased": _glm("y ~ x + twice + z"),
    "separated": _glm("above ~ x + z"),
    "firth": _glm("above ~ x + z", penalty=glmkit.Firth()),
    "descent": _glm(
        "ill ~ x + z", penalty=glmkit.Ridge(2.0), solver=glmkit.GradientDescent(steps=20)
    ),
    "imputed": _glm("ill ~ x + z + group", missing=glmkit.Impute(copies=3)),
    "flagged": _glm("y ~ z + group", missing="indicator"),
    "frequencies": _glm("ill ~ x", weights="w"),
    "sampled": _glm("ill ~ x", weights="years", cluster="tries"),
    "stepwise": lambda data: glmkit.stepwise(
        glmkit.split(data, 0.8, seed=3, stratify="ill")[0], "ill", candidates=_TERMS, keep="z"
    ),
    "tweedie": _glm("I(claims * cost) ~ x", family="tweedie"),
    "shrunk": lambda data: glmkit.glm("ill ~ x + z", data).shrink(factor=0.9),
    "lasso": lambda data: glmkit.lasso(data, "ill", candidates=_TERMS, folds=3),
    "average": lambda data: glmkit.average(data, "ill", candidates=_TERMS, within=8),
    "p_values": lambda data: glmkit.stepwise(
        data, "y", candidates=_TERMS, criterion=glmkit.PValues(0.01, 0.2)
    ),
    "best_subset": lambda data: glmkit.best_subset(
        data, "y", candidates=_TERMS, criterion="bic", top=3
    ),
}


def write_permanent_files():
    folder = FOLDER / f"version{VERSION}"
    folder.mkdir(exist_ok=True)
    simulated(10, seed=1).to_csv(folder / "simulated_rows.csv", index=False)
    rows, expected = pd.read_csv(folder / "simulated_rows.csv"), []
    for name, fit in CASES.items():
        model = fit(simulated())
        model.save(folder / f"{name}.json")
        # From the model as fitted, so that these owe nothing to the code that loads.
        values = model.predict(rows).dropna().to_numpy().tolist()
        expected.append(f'"{name}": {json.dumps({"predictions": values, "bse": _errors(model)})}')
    (folder / "expected.json").write_text("{\n" + ",\n".join(expected) + "\n}\n")


def _errors(model):
    return np.nan_to_num(model.bse.to_numpy(), nan=-1).tolist()


if __name__ == "__main__":
    write_permanent_files()
