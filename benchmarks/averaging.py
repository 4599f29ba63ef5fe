"""Model averaging beside R's MuMIn, and how often its intervals cover, on simulated data.

python -m benchmarks.averaging timing|coverage
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import glmkit
from benchmarks.rscript import evaluate_in_r


def simulated(random, rows, slopes, family):
    x = random.normal(size=(rows, len(slopes))) + 0.5 * random.normal(size=(rows, 1))
    y = x @ slopes + random.logistic(size=rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y if family == "gaussian" else 1 * (y > 0))


def timing():
    print("| 12 terms, 1,000 rows | Models | MuMIn | glmkit | Ratio |\n" + "| --- " * 5 + "|")
    for family, real in (("binomial", 4), ("binomial", 0), ("gaussian", 4)):
        frame = simulated(np.random.default_rng(18), 1_000, 0.6 * (np.arange(12) < real), family)
        glmkit.average(frame[["x0", "y"]], "y")  # loads the modules
        start = time.perf_counter()
        models = len(glmkit.average(frame, "y").models)
        ours = time.perf_counter() - start
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := Path(folder, "rows.csv"), index=False)
            code = f"""d <- read.csv("{path.as_posix()}")
                full <- glm(y ~ ., {family}, d, na.action = na.fail)
                cat(system.time(MuMIn::model.avg(MuMIn::dredge(full, rank = "AIC")))[[3]])"""
            theirs = float(evaluate_in_r(code, ("MuMIn",)))
        times = f"{theirs:.1f} s | {ours:.2f} s | {theirs / ours:.0f}×"
        print(f"| {family}, {real} real effects | {models:,} | {times} |", flush=True)


def coverage(sets=400):
    slopes, covered, weights = np.array([0.8, 0.4, 0.2, 0, 0]), [], []
    for number in range(sets):
        found = glmkit.average(
            simulated(np.random.default_rng([2027, number]), 300, slopes, "binomial"), "y"
        )
        names = [f"x{j}" for j in range(len(slopes))]
        tables = (found.tidy(interval=way).set_index("term").loc[names] for way in (None, "wald"))
        covered.append([(t["conf_low"] < slopes) & (slopes < t["conf_high"]) for t in tables])
        weights.append(found.importance[names])
    usual, wald = np.mean(covered, axis=0)
    figures = {"slope": slopes, "coverage": usual, "wald": wald, "weight": np.mean(weights, 0)}
    print(pd.DataFrame(figures).round(3))


if __name__ == "__main__":
    {"timing": timing, "coverage": coverage}[sys.argv[1]]()
