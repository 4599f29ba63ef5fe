"""Simulated rows, and awkward ways to partition them."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

ROWS = 1_500
# The first partition and one in the middle are empty, and the last has three rows.
CUTS = [0, 400, 900, 900, ROWS - 3]
CANDIDATES = ["x", "z", "noise", "group", "flag", "x:group"]
SEARCHES = {
    "gaussian": ("size", {"weights": "weight"}),
    "binomial": ("won", {}),
    "poisson": ("claims", {"exposure": "years"}),
}


def simulated(rows=ROWS, seed=0):
    random = np.random.default_rng(seed)
    x, z, noise = random.normal(size=(3, rows))
    group, years = random.choice(list("abcdef"), rows), random.uniform(0.5, 2, rows)
    eta = 0.6 * x - 0.4 * z + 0.7 * (group == "b") - 0.6 * x * (group == "c")
    frame = pd.DataFrame({"x": x, "z": z, "noise": noise, "group": group, "years": years})
    frame["flag"] = random.random(rows) < 0.3
    frame["weight"] = random.integers(0, 9, rows) / 4
    frame["size"] = eta + random.normal(size=rows)
    frame["won"] = np.where(random.logistic(size=rows) < eta, "yes", "no")
    frame["claims"] = random.poisson(years * np.exp(eta))
    frame["spread"] = random.poisson(random.gamma(2, np.exp(eta) / 2))
    frame["cost"] = random.gamma(3, np.exp(eta))
    frame["kind"] = np.array(["p", "q", "r"])[np.digitize(frame["size"], [-0.5, 0.5])]
    for name in ("z", "group", "size"):
        frame.loc[random.choice(rows, rows // 50), name] = None
    return frame


def awkward(response):
    """Sorted by the outcome, but for three last rows that alone have the reference level."""
    frame = simulated().sort_values(response, ignore_index=True, na_position="first")
    last = {"group": "0th", "z": 0.5, "weight": 1.0, "won": ["no", "yes", "no"]}
    return pd.concat([frame[:-3], frame[-3:].assign(**last, x=[-1.0, 0.0, 1.0])])


def partitioned(frame, cuts=CUTS):
    pieces = (frame[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True))
    return dd.from_delayed(list(map(dask.delayed, pieces)), meta=frame[:0])


def counted(frame, reads):
    """One partition, which notes each time that it is read."""

    def read():
        reads.append(1)
        return frame

    return dd.from_delayed([dask.delayed(read)()], meta=frame[:0])
