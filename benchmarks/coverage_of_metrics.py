"""How often do the intervals of `evaluate` hold the truth? A seeded simulation.

One model is scored on many simulated test sets. The truth is its score on 400,000 rows. Run it as
`python benchmarks/coverage_of_metrics.py`.
"""

import numpy as np
import pandas as pd

import glmkit

TEST_SETS, ROWS, CLUSTER_SIZE = 500, 200, 5
CASES = {
    "Two classes": ("event ~ x + z", None),
    "Two classes, in clusters": ("event ~ x + z", "site"),
    "Numbers": ("y ~ x + z", None),
}


def simulate(rng: np.random.Generator, rows: int, clustered: bool) -> pd.DataFrame:
    site = np.arange(rows) // (CLUSTER_SIZE if clustered else 1)
    x, shared = rng.normal(size=(2, rows))[:, site]
    z = rng.normal(size=rows)
    eta = x + 0.5 * z + shared - 1
    outcomes = {"event": rng.logistic(size=rows) < eta, "y": eta + rng.normal(size=rows)}
    return pd.DataFrame({"x": x, "z": z, "site": site, **outcomes})


def coverage(formula: str, cluster: str | None) -> pd.Series:
    rng, clustered = np.random.default_rng(2026), cluster is not None
    model = glmkit.glm(formula, simulate(rng, ROWS, clustered), cluster=cluster)
    truth = pd.Series(model.evaluate(simulate(rng, 400_000, clustered)).metrics)
    held = []
    for _ in range(TEST_SETS):
        found = model.evaluate(simulate(rng, ROWS, clustered)).intervals
        held.append(truth[found.index].between(found["conf_low"], found["conf_high"]))
    return pd.DataFrame(held).mean()


def main() -> None:
    print(f"Coverage of 95% intervals, over {TEST_SETS} simulated test sets of {ROWS} rows")
    shares = pd.DataFrame({name: coverage(*case) for name, case in CASES.items()})
    print(shares.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
