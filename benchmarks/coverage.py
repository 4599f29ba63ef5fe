"""Do 95% intervals after a search hold their targets? A seeded simulation.

Run it as `python -m benchmarks.coverage [SETS [STUDY ...]]`, where a study is a number from 0. It
prints the table in docs/inference.md. Studies that need R's data sets are skipped without R.
"""

import sys
import warnings
from typing import NamedTuple

import numpy as np

import glmkit
from benchmarks.case import UnavailableError
from benchmarks.selection_studies import STUDIES, Study

SETS, SEED = 500, 5150
# A search of noise selects few terms, so it needs more data sets for the same precision.
MORE_FOR_NOISE = 4
_FIGURES = ("statistic", "p_value", "conf_low", "conf_high")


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


def trial(study: Study, rng: np.random.Generator) -> np.ndarray:
    """For each slope of one simulated data set: the two hits, significance, width and strength."""
    with warnings.catch_warnings(action="ignore", category=glmkit.GlmkitWarning):
        model, targets = study.run(rng)
    truth = targets.ravel()

    def figures(interval: str | None) -> tuple[np.ndarray, ...]:
        table = model.tidy(interval=interval, **study.options)
        z, p, low, high = (table[name].to_numpy() for name in _FIGURES)
        return z, p, (low <= truth) & (truth <= high), high - low

    (z, _, ordinary, usual), (_, p, covered, width) = figures("wald"), figures(None)
    rows = np.column_stack([ordinary, covered, p < 0.05, width / usual, np.abs(z) > 6])
    return rows[np.isfinite(z) & (np.arange(len(z)) >= targets.shape[1])]


def measure(study: Study, sets: int, seed: int = SEED) -> Figures:
    """The figures of a study, over so many data sets."""
    rows = np.vstack([trial(study, np.random.default_rng([seed, n])) for n in range(sets)])
    significant, widths, strong = rows[:, 2:].T
    lost = strong @ (1 - significant)
    shares = rows[:, :3].mean(axis=0)
    return Figures(
        sets, len(rows), *shares, np.median(widths), widths.max(), int(strong.sum()), int(lost)
    )


def main(sets: int = SETS, *chosen: int) -> None:
    print("| Study | Sets | Intervals | Ordinary | Selective | p < 0.05 | Median width | Largest |")
    print("| --- |" + " ---: |" * 7)
    strong = lost = 0
    for number in chosen or range(len(STUDIES)):
        name, study = list(STUDIES.items())[number]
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
