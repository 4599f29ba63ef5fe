"""How often do the intervals of means and contrasts cover? A seeded simulation.

Run it as `python -m benchmarks.contrasts`.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

import glmkit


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
    coverage()
