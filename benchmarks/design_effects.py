"""How often AIC takes a useless column, with sampling weights or clusters, in simulated data.

python -m benchmarks.design_effects [SETS]
"""

import sys
import warnings

import numpy as np
import pandas as pd

import glmkit

NOISE = [f"noise{number}" for number in range(6)]


def weighted(random, *, gaussian=False, spread=1.0, rows=1_000):
    """Log-normal weights. Half of the noise columns vary more where the weights are large."""
    frame = pd.DataFrame(random.normal(size=(rows, 7)), columns=["x", *NOISE])
    frame["w"] = 1_000 * random.lognormal(sigma=spread, size=rows)
    frame[NOISE[:3]] = frame[NOISE[:3]].mul(frame["w"] ** 0.25, axis=0)
    y = frame["x"] + random.logistic(size=rows)
    return frame.assign(y=y if gaussian else y > 1), {"weights": "w", "weight_type": "sampling"}


def clustered(random, *, clusters, gaussian=False, size=20):
    """Clusters have random effects. Half of the noise columns are constant within them."""
    group = np.arange(clusters).repeat(size)
    frame = pd.DataFrame(random.normal(size=(len(group), 7)), columns=["x", *NOISE])
    frame[NOISE[:3]] = random.normal(size=(clusters, 3))[group]
    y = frame["x"] + random.normal(size=clusters)[group] + random.logistic(size=len(group))
    return frame.assign(y=y if gaussian else y > 0, group=group), {"cluster": "group"}


STUDIES = {
    "Sampling weights, logistic": weighted,
    "Sampling weights, Gaussian": lambda random: weighted(random, gaussian=True),
    "Milder weights, 300 rows": lambda random: weighted(random, spread=0.5, rows=300),
    "100 clusters, logistic": lambda random: clustered(random, clusters=100),
    "30 clusters, logistic": lambda random: clustered(random, clusters=30),
    "30 clusters, Gaussian": lambda random: clustered(random, clusters=30, gaussian=True),
    "12 clusters, logistic": lambda random: clustered(random, clusters=12),
}


def shares_taken(study, sets, seed, *, respected=True):
    """Of the first three noise columns, and of the other three."""
    taken = np.zeros(len(NOISE))
    for number in range(sets):
        frame, options = STUDIES[study](np.random.default_rng([seed, number]))
        if not respected:
            options = {"weights": "w", "weight_type": "precision"} if "w" in frame else {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", glmkit.GlmkitWarning)
            taken += np.isin(
                NOISE, glmkit.stepwise(frame, "y", candidates=["x", *NOISE], **options).terms
            )
    return taken.reshape(2, -1).mean(axis=1) / sets


if __name__ == "__main__":
    sets = int(sys.argv[1]) if sys.argv[1:] else 500
    print(
        "| Simulated data | Tied to the design | Other columns | Tied, if ignored |\n"
        + "| --- " * 4
        + "|"
    )
    for name in STUDIES:
        shares = [
            *shares_taken(name, sets, 4027),
            shares_taken(name, sets // 3, 4027, respected=False)[0],
        ]
        print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)
