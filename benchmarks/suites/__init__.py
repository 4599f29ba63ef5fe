"""Every case, a file to a suite. A case's name starts with its suite's."""

from collections.abc import Sequence

from benchmarks.case import Case
from benchmarks.rows import Study
from benchmarks.suites import busy, cli, dask, fit, model, read, search, selection, shapes, sklearn

SUITES: dict[str, Sequence[Case | Study]] = {
    "Stepwise search": search.CASES,
    "One fit": fit.CASES,
    "Validation and best subsets": selection.CASES,
    "Using a model": model.CASES,
    "Reading files": read.CASES,
    "The command line": cli.CASES,
    "scikit-learn": sklearn.CASES,
    "Other shapes": shapes.CASES,
    "With one core kept busy": busy.CASES,
    "Dask": dask.CASES,
}
CASES = {case.name: case for cases in SUITES.values() for case in cases}
