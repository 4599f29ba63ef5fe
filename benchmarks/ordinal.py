"""How often does `check()` report unequal slopes, where they are equal and where they are not?

A seeded simulation. Run it as `python -m benchmarks.ordinal`.
"""

import warnings

import numpy as np
import pandas as pd
from scipy import special

import glmkit

DATA_SETS, FIRST_SEED = 400, 10_000


def _alarm(
    seed: int, rows: int, classes: int, change: float = 0, link: str = "logit", size: int = 1
) -> bool:
    """The slope of x runs from 0.5 - `change` to 0.5 + `change`. Clusters of `size` share noise."""
    random, cluster = np.random.default_rng(seed), np.arange(rows) // size
    frame = pd.DataFrame({"x": random.uniform(-1, 1, rows)[cluster], "cluster": cluster})
    frame["skewed"] = random.lognormal(size=rows)
    frame["g"] = random.choice(list("abcd"), rows, p=[0.5, 0.3, 0.15, 0.05])
    inverse = {"logit": special.logit, "probit": special.ndtri}[link]
    cuts = inverse(np.arange(1, classes) / classes)
    cuts = cuts - np.outer(frame["x"], 0.5 + change * np.linspace(-1, 1, classes - 1))
    noise = (random.normal(size=rows)[cluster] + random.normal(size=rows)) / 2**0.5
    latent = 0.2 * frame["skewed"] + 0.5 * (frame["g"] == "b") + inverse(special.ndtr(noise))
    frame["y"] = (latent.to_numpy()[:, None] > cuts).sum(axis=1)
    options = {"family": "ordinal", "link": link, "cluster": "cluster" if size > 1 else None}
    findings = glmkit.glm("y ~ x + skewed + g", frame, **options).check()
    return any(found.kind == "unequal slopes" for found in findings)


def slopes() -> None:
    warnings.simplefilter("ignore", glmkit.GlmkitWarning)
    cases = {
        "Equal slopes, 100 rows, 3 classes": (100, 3),
        "Equal slopes, 500 rows, 4 classes": (500, 4),
        "Equal slopes, 500 rows, 7 classes, probit": (500, 7, 0, "probit"),
        "Equal slopes, 1,000 rows in 100 clusters": (1_000, 4, 0, "logit", 10),
        "Slope from 0 to 1, 200 rows": (200, 4, 0.5),
        "Slope from 0 to 1, 500 rows": (500, 4, 0.5),
        "Slope from 0.25 to 0.75, 2,000 rows": (2_000, 4, 0.25),
    }
    for name, case in cases.items():
        alarms = [_alarm(FIRST_SEED + seed, *case) for seed in range(DATA_SETS)]
        print(f"| {name} | {np.mean(alarms):.1%} |", flush=True)


if __name__ == "__main__":
    slopes()
