"""The cross-validated lasso against cv.glmnet and adelie, with 10 folds and 100 strengths.

Run it as `python -m benchmarks.lasso`. adelie needs NumPy 1, so GLMKIT_ADELIE_PYTHON names a Python
that has it. Each time is the least of three, and a peer starts from a matrix where glmkit starts
from a frame. The gap is how far a program's objective is above a tightly converged glmnet's, at
the strength that the program chose.
"""

import json
import os
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import glmkit
from benchmarks.data import Simulated, spambase
from benchmarks.rscript import evaluate_in_r

CASES = {
    "Simulated logistic, 20,000 × 40": ("binomial", Simulated(20_000, 40)),
    "Spambase, 4,601 × 57": ("binomial", spambase),
    "Simulated linear, 500 × 2,000": (
        "gaussian",
        Simulated(500, 2_000, "gaussian", most_active=20),
    ),
}
_READ = """
    suppressMessages(library(glmnet))
    all <- matrix(readBin("{path}", "double", {rows} * {width}), {rows}, byrow = TRUE)
    x <- all[, -{width}]; y <- all[, {width}]; set.seed(0)
"""
_GLMNET = """
    times <- sapply(1:3, \\(i) system.time(fit <<- cv.glmnet(x, y, family = "{family}"))[[3]])
    cat(jsonlite::toJSON(c(min(times), fit$lambda.min, coef(fit, "lambda.min")[, 1]), digits = NA))
"""
_TIGHT = """
    fit <- glmnet(x, y, "{family}", lambda = {strength} * 1.5^(8:0), thresh = 1e-14, maxit = 1e8)
    cat(jsonlite::toJSON(coef(fit)[, 9], digits = NA))
"""
_ADELIE = """
import time, adelie, numpy as np
table = np.fromfile("{path}").reshape({rows}, {width})
x, y, times = table[:, :-1], table[:, -1].copy(), []
scaled = np.asfortranarray((x - x.mean(0)) / x.std(0))
options = dict(min_ratio=1e-4 if {rows} > {width} else 1e-2, progress_bar=False)
for _ in range(3):
    start, glm = time.perf_counter(), adelie.glm.{family}(y)
    found = adelie.cv_grpnet(scaled, glm, n_folds=10, seed=0, **options)
    fit = found.fit(scaled, glm, progress_bar=False)
    times.append(time.perf_counter() - start)
slopes = fit.betas[-1].toarray()[0] / x.std(0)
intercept = fit.intercepts[-1] - slopes @ x.mean(0)
print([float(value) for value in (min(times), fit.lmdas[-1], intercept, *slopes)])
"""


def own(frame: pd.DataFrame, family: str) -> list[float]:
    """The seconds, the strength and the coefficients, as each program gives them."""
    model = glmkit.lasso(frame, "y", family=family)
    times = timeit.repeat(lambda: glmkit.lasso(frame, "y", family=family), number=1, repeat=3)
    params = model.params.reindex(["Intercept", *frame.columns[:-1]], fill_value=0)
    return [min(times), model.record.penalty.strength, *params]


def objective(table: np.ndarray, family: str, strength: float, params: list[float]) -> float:
    x, y = table[:, :-1], table[:, -1]
    eta = params[0] + x @ params[1:]
    loss = np.logaddexp(0, eta) - y * eta if family == "binomial" else (y - eta) ** 2 / 2
    return loss.mean() + strength * np.abs(params[1:]) @ x.std(axis=0)


def main(path: Path) -> None:
    print("| Data | Program | Seconds | Terms | Gap |\n| --- | --- | --- | --- | --- |")
    for name, (family, load) in CASES.items():
        frame = load(False)
        table = frame.to_numpy(float)
        table.tofile(path)
        facts = {"path": path, "rows": len(table), "width": table.shape[1], "family": family}
        found = {"glmkit": own(frame, family)}
        found["cv.glmnet"] = json.loads(evaluate_in_r((_READ + _GLMNET).format(**facts)))
        if python := os.environ.get("GLMKIT_ADELIE_PYTHON"):
            printed = subprocess.check_output([python, "-c", _ADELIE.format(**facts)])
            found["adelie"] = json.loads(printed)
        for program, (seconds, strength, *params) in found.items():
            tight = json.loads(evaluate_in_r((_READ + _TIGHT).format(**facts, strength=strength)))
            value, least = (objective(table, family, strength, each) for each in (params, tight))
            terms = np.count_nonzero(params[1:])
            print(f"| {name} | {program} | {seconds:.2f} | {terms} | {value - least:.0e} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "table.bin"))
