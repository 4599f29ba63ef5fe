"""Every case, a file to a suite. A case's name starts with its suite's."""

from benchmarks.case import Case
from benchmarks.suites import (
    busy,
    cli,
    corners,
    dask,
    features,
    fit,
    formats,
    model,
    read,
    search,
    selection,
    shapes,
    sklearn,
)

SUITES: dict[str, list[Case]] = {
    "Stepwise search": search.CASES,
    "Hard corners": corners.CASES,
    "One fit": fit.CASES,
    "Validation and best subsets": selection.CASES,
    "Using a model": model.CASES,
    "Other selectors, families and tools": features.CASES,
    "The same, through each interface": features.INTERFACES,
    "Reading CSV files": read.CASES,
    "Reading other formats": formats.CASES,
    "The command line": cli.CASES,
    "scikit-learn": sklearn.CASES,
    "Other shapes": shapes.CASES,
    "With one core kept busy": busy.CASES,
    "Dask": dask.CASES,
}
CASES = {case.name: case for cases in SUITES.values() for case in cases}
