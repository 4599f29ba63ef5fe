"""How much optimism does each method of `Model.validate` leave? A seeded simulation.

Each simulated data set has 200 rows, a binary outcome and 30 independent normal candidates. The
truth is the selected model's AUC on 20,000 new rows. Run it as `python benchmarks/optimism.py`.
"""

import numpy as np
import pandas as pd

import glmkit

ROWS, CANDIDATES, DATA_SETS, RESAMPLES = 200, 30, 100, 25
SETS_WITH_GAPS = 80
EFFECTS = {"pure noise": 0.0, "five effects of 0.5": 0.5}


def simulate(rng: np.random.Generator, rows: int, effect: float) -> pd.DataFrame:
    x = rng.normal(size=(rows, CANDIDATES))
    y = rng.logistic(size=rows) < effect * x[:, :5].sum(axis=1)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def trial(effect: float, seed: int) -> dict[str, float]:
    rng = np.random.default_rng([2024, seed])
    selection = glmkit.stepwise(simulate(rng, ROWS, effect), "y")
    truth = selection.evaluate(simulate(rng, 20_000, effect)).auc
    booted = selection.validate(RESAMPLES, seed=seed, method="bootstrap", n_jobs=1)
    crossed = selection.validate(1, seed=seed, n_jobs=1)
    useless = booted.stability.drop(index=[f"x{i}" for i in range(5 if effect else 0)])
    return {
        "true AUC": truth,
        "apparent AUC": booted.performance.loc["auc", "apparent"],
        "bootstrap AUC": booted.performance.loc["auc", "corrected"],
        "cross-validated AUC": crossed.performance.loc["auc", "corrected"],
        "inclusion of noise": useless["inclusion"].mean(),
        "inclusion of chosen noise": useless.loc[useless["chosen"], "inclusion"].mean(),
    }


def trial_with_gaps(seed: int) -> pd.Series:
    """Pure noise with gaps in three of five candidates. Half of the searches must keep one."""
    rng = np.random.default_rng([77, seed])
    data = pd.DataFrame(rng.normal(size=(ROWS, 5)), columns=list("abcde"))
    data["y"] = 1 * (rng.random(ROWS) < 0.5)
    for name, share in zip("abc", (0.4, 0.3, 0.2), strict=True):
        data.loc[rng.random(ROWS) < share, name] = np.nan
    selection = glmkit.stepwise(data, "y", missing=glmkit.Impute(5), keep=["a"] * (seed % 2))
    return selection.validate(1, folds=5, repeats=1, n_jobs=1).performance.loc["auc"]


def main() -> None:
    gappy = pd.DataFrame([trial_with_gaps(seed) for seed in range(SETS_WITH_GAPS)])
    print(f"AUC on {SETS_WITH_GAPS} simulated data sets: pure noise with gaps")
    print(gappy.agg(["mean", "sem"]).round(3).to_string())
    for name, effect in EFFECTS.items():
        trials = pd.DataFrame([trial(effect, seed) for seed in range(DATA_SETS)])
        errors = trials.filter(like="AUC").sub(trials["true AUC"], axis="index")
        summary = {
            "mean": trials.mean(),
            "standard error": trials.sem(),
            "bias": errors.mean(),
            "RMS error": (errors**2).mean() ** 0.5,
        }
        print(f"\n{DATA_SETS} simulated data sets: {name}")
        print(pd.DataFrame(summary, index=trials.columns).round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
