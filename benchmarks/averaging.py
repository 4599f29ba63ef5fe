"""How often do the intervals of an averaged model cover? A seeded simulation.

Run it as `python -m benchmarks.averaging`.
"""

import numpy as np
import pandas as pd

import glmkit


def simulated(random, rows, slopes):
    x = random.normal(size=(rows, len(slopes))) + 0.5 * random.normal(size=(rows, 1))
    y = x @ slopes + random.logistic(size=rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=1 * (y > 0))


def coverage(sets=400):
    slopes, covered, weights = np.array([0.8, 0.4, 0.2, 0, 0]), [], []
    for number in range(sets):
        found = glmkit.average(simulated(np.random.default_rng([2027, number]), 300, slopes), "y")
        names = [f"x{j}" for j in range(len(slopes))]
        tables = (found.tidy(interval=way).set_index("term").loc[names] for way in (None, "wald"))
        covered.append([(t["conf_low"] < slopes) & (slopes < t["conf_high"]) for t in tables])
        weights.append(found.importance[names])
    usual, wald = np.mean(covered, axis=0)
    figures = {"slope": slopes, "coverage": usual, "wald": wald, "weight": np.mean(weights, 0)}
    print(pd.DataFrame(figures).round(3))


if __name__ == "__main__":
    coverage()
