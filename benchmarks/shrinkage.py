"""Is a shrunk model calibrated on new rows? A seeded simulation.

Each simulated data set has a binary outcome with about 5 events for each candidate. Candidates are
normal, neighbours correlate at 0.3, and some have a log odds ratio of `effect`. Run it as
`python benchmarks/shrinkage.py`.
"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

import glmkit

DATA_SETS, FIRST_SEED, EVENTS_A_CANDIDATE = 100, 1_000, 5


class Case(NamedTuple):
    searched: bool
    candidates: int
    real: int
    effect: float
    intercept: float


CASES = {
    "Stepwise, 10 candidates": Case(True, 10, 4, 0.4, -1.0),
    "Stepwise, 20 candidates": Case(True, 20, 5, 0.4, -1.5),
    "Stepwise, 20 candidates, weak effects": Case(True, 20, 10, 0.15, -1.5),
    "All of 10 predictors": Case(False, 10, 4, 0.4, -1.0),
}


def simulate(rng: np.random.Generator, rows: int, case: Case) -> pd.DataFrame:
    places = np.arange(case.candidates)
    root = np.linalg.cholesky(0.3 ** np.abs(places - places[:, None]))
    x = rng.normal(size=(rows, case.candidates)) @ root.T
    y = rng.logistic(size=rows) < case.intercept + case.effect * x[:, : case.real].sum(axis=1)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def trial(case: Case, seed: int, new_rows: int = 20_000) -> dict[str, float]:
    rng = np.random.default_rng([2025, seed])
    new = simulate(rng, new_rows, case)
    data = simulate(rng, round(EVENTS_A_CANDIDATE * case.candidates / new["y"].mean()), case)
    model = glmkit.stepwise(data, "y") if case.searched else glmkit.glm("y ~ .", data)
    plain, shrunk = model.evaluate(new), model.shrink().evaluate(new)
    return {
        "plain": plain.calibration_slope,
        # Slopes shrunk to nothing are as far too small as they can be.
        "shrunk": np.nan_to_num(shrunk.calibration_slope, nan=np.inf),
        "gain": plain.log_loss - shrunk.log_loss,
    }


def main() -> None:
    warnings.simplefilter("ignore", glmkit.GlmkitWarning)
    print(f"Calibration slopes on new rows, over {DATA_SETS} simulated data sets")
    for name, case in CASES.items():
        trials = pd.DataFrame([trial(case, FIRST_SEED + seed) for seed in range(DATA_SETS)])
        low, median, high = trials["shrunk"].quantile([0.25, 0.5, 0.75], interpolation="nearest")
        print(
            f"{name}: median {trials['plain'].median():.2f} unshrunk, {median:.2f} shrunk "
            f"(quartiles {low:.2f}, {high:.2f}); "
            f"lower log loss in {(trials['gain'] > 0).mean():.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
