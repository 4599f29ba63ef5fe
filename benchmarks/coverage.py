"""Do 95% intervals after a search hold their targets? A seeded simulation.

Run it as `python -m benchmarks.coverage [SETS [STUDY ...]]`, where a study is a number from 0. It
prints the table in docs/inference.md. Studies that need R's data sets are skipped without R.
"""

import sys
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

import glmkit
from benchmarks.case import UnavailableError
from benchmarks.selection_studies import STUDIES, Study

SETS, SEED = 500, 2027
# A search of noise selects few terms, so it needs more data sets for the same precision.
MORE_FOR_NOISE = 6


class Figures(NamedTuple):
    """Over every coefficient that has an interval, but for the intercepts."""

    sets: int
    intervals: int
    ordinary: float  # the coverage of Wald intervals
    coverage: float
    significant: float  # the share with p < 0.05
    median_width: float  # as a multiple of the Wald interval's
    largest_width: float
    strong: int  # the estimates that are over 6 errors from zero
    strong_lost: int  # those of them that are not significant


def trial(study: Study, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each interval that one simulated data set gives."""
    with warnings.catch_warnings(action="ignore", category=glmkit.GlmkitWarning):
        model, targets = study.run(rng)
    ours, wald = model.tidy(**study.options), model.tidy(interval="wald", **study.options)
    truth = pd.Series(targets.ravel())
    rows = {
        "ordinary": truth.between(wald["conf_low"], wald["conf_high"]),
        "covered": truth.between(ours["conf_low"], ours["conf_high"]),
        "significant": ours["p_value"] < 0.05,
        "width": (ours["conf_high"] - ours["conf_low"]) / (wald["conf_high"] - wald["conf_low"]),
        "strong": wald["statistic"].abs() > 6,
    }
    return pd.DataFrame(rows)[wald["std_error"].notna() & (wald["term"] != "Intercept")]


def measure(study: Study, sets: int, seed: int = SEED) -> Figures:
    """The figures of a study, over so many data sets."""
    rows = pd.concat([trial(study, np.random.default_rng([seed, n])) for n in range(sets)])
    shares = rows[["ordinary", "covered", "significant"]].mean()
    widths, strong = rows["width"], rows.loc[rows["strong"], "significant"]
    return Figures(
        sets, len(rows), *shares, widths.median(), widths.max(), len(strong), (~strong).sum()
    )


def main(sets: int = SETS, *chosen: int) -> None:
    print("| Study | Sets | Intervals | Ordinary | Selective | p < 0.05 | Median width | Largest |")
    print("| --- |" + " ---: |" * 7)
    strong = lost = 0
    for number, (name, study) in enumerate(STUDIES.items()):
        if chosen and number not in chosen:
            continue
        try:
            found = measure(study, sets * (1 if study.effects else MORE_FOR_NOISE), SEED + number)
        except UnavailableError as error:
            print(f"{name}: skipped, {error}", file=sys.stderr)
            continue
        noise = "" if study.effects else f"{found.significant:.1%}"
        print(
            f"| {name} | {found.sets:,} | {found.intervals:,} | {found.ordinary:.0%} "
            f"| {found.coverage:.1%} | {noise} | {found.median_width:.2f} "
            f"| {found.largest_width:.2f} |",
            flush=True,
        )
        strong, lost = strong + found.strong, lost + found.strong_lost
    print(f"\nOf {strong:,} estimates with |z| over 6, {lost:,} were not significant.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
