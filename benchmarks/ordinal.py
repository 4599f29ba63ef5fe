"""The ordinal family on simulated data. Run it as `python benchmarks/ordinal.py speed` or `slopes`.

`speed` times a search against R's `step` on `ordinal::clm`, and compares their steps.
`slopes` counts how often `check()` reports unequal slopes, where they are equal and where not.
"""

import subprocess
import sys
import tempfile
import time
import warnings

import numpy as np
import pandas as pd
from scipy import special

import glmkit

_STEP = """
data <- read.csv(commandArgs(TRUE)); data$y <- ordered(data$y)
first <- ordinal::clm(y ~ 1, data = data); scope <- reformulate(setdiff(names(data), "y"))
seconds <- system.time(found <- step(first, scope, trace = 0))[["elapsed"]]
cat(seconds, sub("^. ", "", found$anova$Step[-1]))
"""
DATA_SETS, FIRST_SEED = 400, 10_000


def speed() -> None:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(20_000, 15))).add_prefix("x")
    latent = frame.to_numpy()[:, :5] @ np.linspace(0.5, 0.1, 5) + random.logistic(size=len(frame))
    frame["y"] = np.digitize(latent, [-1.5, -0.5, 0.5, 1.5])
    times = []
    for _ in range(7):
        start = time.perf_counter()
        found = glmkit.stepwise(frame, "y", family="ordinal", start="null")
        times.append(time.perf_counter() - start)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(f"{folder}/rows.csv", index=False)
        command = ["Rscript", "-e", _STEP, f"{folder}/rows.csv"]
        seconds, *steps = subprocess.check_output(command, text=True).split()
    ours, same = np.median(times), steps == list(found.path["term"][1:])
    print(f"glmkit {ours:.3f} s, R {seconds} s: {float(seconds) / ours:.0f} times as fast.")
    print(f"The {len(steps)} steps are {'the same' if same else 'DIFFERENT'}.")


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
    {"speed": speed, "slopes": slopes}[sys.argv[1]]()
