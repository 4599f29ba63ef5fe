"""Table 1 beside the PyPI package tableone, on simulated rows.

Run it as `python -m benchmarks.describe`, on a quiet machine with tableone installed.
"""

from functools import partial
from timeit import repeat

import numpy as np
import pandas as pd
from tableone import TableOne

import glmkit


def simulated(rows: int) -> pd.DataFrame:
    """Ten numbers with gaps, ten factors and two groups."""
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.gamma(4, size=(rows, 10))).add_prefix("number")
    factors = pd.DataFrame(random.choice(list("abcd"), (rows, 10))).add_prefix("factor")
    frame = numbers.mask(random.random((rows, 10)) < 0.05).join(factors)
    return frame.assign(arm=random.choice(["control", "treated"], rows))


def main() -> None:
    for rows in (1_000, 100_000):
        frame = simulated(rows)
        factors = list(frame.filter(like="factor"))
        options = {"categorical": factors, "include_null": False, "groupby": "arm", "smd": True}
        calls = partial(glmkit.describe, frame, by="arm"), partial(TableOne, frame, **options)
        ours, theirs = (np.median(repeat(call, number=1, repeat=3)) for call in calls)
        print(f"{rows:,} rows: glmkit {ours:.3f} s, tableone {theirs:.3f} s")


if __name__ == "__main__":
    main()
