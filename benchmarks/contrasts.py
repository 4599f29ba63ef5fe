"""Means and contrasts beside R's emmeans, and how often their intervals cover, on simulated data.

python -m benchmarks.contrasts timing|coverage
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import glmkit
from benchmarks.rscript import evaluate_in_r

FORMULA = "y ~ x * g + z"
# Each is the same table from both. A row's own z is one of emmeans' grid points.
TASKS = {
    "odds ratios by subgroup": (
        lambda model: model.contrast("x", by="g"),
        'contrast(emmeans(fit, ~ x | g), "trt.vs.ctrl", type = "response")',
    ),
    "standardised risks": (
        lambda model: model.means("x", by="g"),
        'emmeans(regrid(ref_grid(fit, at = list(z = d$z))), ~ x | g, weights = "equal")',
    ),
}


def timing():
    print("| Task | Rows | emmeans | glmkit | Ratio | Largest gap |\n" + "| --- " * 6 + "|")
    for name, rows in (
        ("odds ratios by subgroup", 300),
        ("odds ratios by subgroup", 200_000),
        ("standardised risks", 300),
    ):
        (ask, in_r), random = TASKS[name], np.random.default_rng(19)
        frame = pd.DataFrame({"x": random.integers(2, size=rows), "z": random.normal(size=rows)})
        frame["g"] = random.choice(list("abc"), rows)
        frame["y"] = 1 * (random.random(rows) < expit(frame["x"] + frame["z"] - 1))
        ask(glmkit.glm(FORMULA, frame))  # loads the modules
        model, start = glmkit.glm(FORMULA, frame), time.perf_counter()
        found = ask(model)
        ours = time.perf_counter() - start
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := Path(folder, "rows.csv"), index=False)
            code = f"""library(emmeans)
                d <- read.csv("{path.as_posix()}")
                fit <- glm({FORMULA}, binomial, d, control = list(epsilon = 1e-12))
                ask <- function() as.data.frame(summary({in_r}, infer = TRUE))
                found <- ask()
                cat(system.time(ask())[[3]], sprintf("%.15g", found[[3]]))"""
            theirs, *expected = map(float, evaluate_in_r(code, ("emmeans",)).split())
        gap = np.abs(found["estimate"] / expected - 1).max()
        times = f"{1e3 * theirs:,.0f} ms | {1e3 * ours:,.0f} ms | {theirs / ours:.1f}×"
        print(f"| {name} | {rows:,} | {times} | {gap:.0e} |", flush=True)


def fitted(case, random, rows=600):
    """A model of simulated rows, and their true risks without and with x."""
    clinic, z = np.arange(rows) % 40, random.normal(size=rows)
    x = 1 * (
        random.random(40)[clinic] < 0.5 if case == "clusters" else random.random(rows) < expit(z)
    )
    weights = np.exp(0.7 * random.normal(size=rows)) if case == "sampling weights" else None
    slope = 0.3 if case == "search" else 0.8
    noise = random.logistic(size=rows)
    if case == "clusters":  # Half of a clinic's rows share one draw.
        noise = np.where(random.random(rows) < 0.5, random.logistic(size=40)[clinic], noise)
    data = pd.DataFrame({"x": x, "z": z, "y": 1 * (noise < slope * x + 1.5 * z - 1.5)})
    risks = [np.average(expit(slope * k + 1.5 * z - 1.5), weights=weights) for k in (0, 1)]
    if case == "search":
        useless = pd.DataFrame(random.normal(size=(rows, 5))).add_prefix("u")
        return glmkit.stepwise(data.join(useless), "y"), risks
    if case == "imputation":
        data["z"] = data["z"].mask(random.random(rows) < 0.3 + 0.2 * data["y"])
    options = {
        "clusters": {"cluster": "clinic"},
        "sampling weights": {"weights": "w", "weight_type": "sampling"},
        "imputation": {"missing": "impute"},
    }
    return glmkit.glm(
        "y ~ x + z", data.assign(clinic=clinic, w=weights), **options.get(case, {})
    ), risks


def coverage(sets=1_000):
    warnings.simplefilter("ignore", glmkit.GlmkitWarning)
    print("| Case | Sets | Risk | Difference | Ratio |\n" + "| --- " * 5 + "|")
    for case in ("plain", "clusters", "sampling weights", "imputation", "search"):
        covered = []
        for number in range(sets // 2 if case == "imputation" else sets):
            model, (low, high) = fitted(case, np.random.default_rng([2027, number]))
            if "x" in model.terms:
                found = [model.means("x", values=0)]
                found += [model.contrast("x", measure=way) for way in ("difference", "ratio")]
                table, truths = pd.concat(found), [low, high - low, high / low]
                covered.append((table["conf_low"] < truths) & (table["conf_high"] > truths))
        shares = " | ".join(f"{share:.1%}" for share in np.mean(covered, axis=0))
        print(f"| {case} | {len(covered):,} | {shares} |", flush=True)


if __name__ == "__main__":
    {"timing": timing, "coverage": coverage}[sys.argv[1]]()
