"""Validation of a whole search, the best subset, and the reasons for each exclusion."""

import pandas as pd

import glmkit
from benchmarks import data
from benchmarks.case import Answer, Case, Data, Python, R, threads
from benchmarks.data import Simulated
from benchmarks.stopwatch import order
from benchmarks.suites.search import chosen, leaps, stepwise

RESAMPLES = 200


def validate(name: str, title: str, rows: Data, in_r: int, target: float) -> Case:
    def run(selection: glmkit.Selection) -> glmkit.Selection:
        selection.validate(order()["repeats"], n_jobs=threads())
        return selection

    ours = Python(prepare=stepwise("binomial").run, run=run, answer=chosen, repeats=RESAMPLES)
    peer = R(
        name="R step loop",
        script="resample.R",
        options={"family": "binomial"},
        repeats=in_r,
        target=target,
    )
    return Case(f"selection/{name}", f"validate, each resample: {title}", rows, ours, (peer,))


def best_subset(family: str) -> Python:
    def answer(selection: glmkit.Selection) -> Answer:
        if not selection.proven:
            raise RuntimeError("The search ended without a proof.")
        return {"terms": sorted(selection.terms), "AIC": selection.aic}

    def run(frame: pd.DataFrame) -> glmkit.Selection:
        return glmkit.best_subset(frame, "y", family=family)

    return Python(run=run, answer=answer)


def all_subsets(target: float) -> R:
    name = "R glm.fit, all subsets of 12"
    return R(name=name, script="all_subsets.R", options={"columns": 12}, target=target)


CASES = [
    validate("validate-birthwt", "birthwt", data.birthwt, 50, 10),
    validate("validate-5000", "simulated 5,000 × 30", Simulated(5_000, 30), 3, 100),
    Case(
        "selection/best-of-12",
        "best_subset, simulated 2,000 × 12, binomial",
        Simulated(2_000, 12),
        best_subset("binomial"),
        (all_subsets(100),),
    ),
    Case(
        "selection/best-of-25",
        "best_subset, simulated 2,000 × 25, binomial",
        Simulated(2_000, 25),
        best_subset("binomial"),
        threads=(2,),
    ),
    *(
        Case(
            f"selection/best-gaussian-{columns}",
            f"best_subset, simulated 2,000 × {columns}, Gaussian",
            Simulated(2_000, columns, "gaussian"),
            best_subset("gaussian"),
            (leaps("exhaustive"),),
        )
        for columns in (25, 40)
    ),
    Case(
        "selection/excluded-20000",
        "First use of excluded: simulated 20,000 × 40",
        Simulated(20_000, 40),
        Python(prepare=stepwise("binomial").run, run=lambda found: found.excluded, fresh=True),
        threads=(2,),
    ),
]
