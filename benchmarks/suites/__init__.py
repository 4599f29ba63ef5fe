"""Every case, a file to a suite. A case's name starts with its suite's."""

from benchmarks.suites import fit, search, shapes

SUITES = {
    "Stepwise search": search.CASES,
    "One fit": fit.CASES,
    "Other shapes": shapes.CASES,
}
CASES = {case.name: case for cases in SUITES.values() for case in cases}
