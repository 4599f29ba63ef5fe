"""Does the first printout of a selection take longer than its search?

Run it as `python -m benchmarks.selective_cost`, on a quiet machine. It takes about ten seconds.
"""

from time import perf_counter

import numpy as np

import glmkit
from benchmarks import data

CASES = {"Spambase": data.spambase, "Simulated, 20,000 × 40": data.Simulated(20_000, 40)}
RUNS = 7


def main() -> None:
    for name, load in CASES.items():
        frame, seconds = load(False), []
        for _ in range(RUNS):
            start = perf_counter()
            selection = glmkit.stepwise(frame, "y")
            searched = perf_counter()
            str(selection)
            seconds.append((searched - start, perf_counter() - searched))
        search, printout = np.median(seconds, axis=0)
        print(f"{name}: search {search:.3f} s, first printout {printout:.3f} s")


if __name__ == "__main__":
    main()
