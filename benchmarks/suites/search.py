"""Stepwise selection beside R's `step` and the quickest searches that others offer."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import glmkit
from benchmarks import data
from benchmarks.case import Answer, Case, Data, Python, R, threads
from benchmarks.data import Simulated, from_r

FAMILIES = {"binomial": "binomial", "poisson": "Poisson", "gaussian": "Gaussian"}


def chosen(selection: glmkit.Selection) -> Answer:
    signs = {"add": "+", "drop": "-"}
    path = [
        f"{signs[step.action]} {':'.join(sorted(step.term.split(':')))}"
        for step in selection.path.iloc[1:].itertuples()
    ]
    return {"path": path, "terms": sorted(selection.terms), "AIC": selection.aic}


def stepwise(family: str, interactions: bool = False, **options: Any) -> Python:
    def run(frame: pd.DataFrame) -> glmkit.Selection:
        scope = f"y ~ ({' + '.join(data.predictors(frame))})**2" if interactions else "y"
        exposure = "exposure" if "exposure" in frame else None
        return glmkit.stepwise(frame, scope, family=family, exposure=exposure, **options)

    return Python(run=run, answer=chosen)


def step(family: str, target: Any = None, **options: Any) -> R:
    names = {
        "gaussian": "R step on lm",
        "multinomial": "R stepAIC on multinom",
        "ordinal": "R step on clm",
        "negative-binomial": "R stepAIC on glm.nb",
    }
    name = names.get(family, "R step")
    return R(name=name, script="step.R", options={"family": family, **options}, target=target)


def fastglm(family: str, start: str = "null") -> R:
    return R(
        name="fastglm loop",
        script="fastglm.R",
        options={"family": family, "start": start},
        needs=("fastglm",),
        variable="GLMKIT_FASTGLM_RSCRIPT",
        target=10,
    )


def leaps(method: str, target: float | None = None, *, ready: bool = False) -> R:
    return R(
        name=f"leaps, {method}" + ", on a ready matrix" * ready,
        script="leaps.R",
        options={"method": method, "ready": ready},
        needs=("leaps",),
        probed=False,
        target=target,
    )


def abess(family: str) -> Python:
    def run(arrays: tuple[pd.DataFrame, np.ndarray, np.ndarray]) -> tuple[pd.DataFrame, Any]:
        from abess import LogisticRegression, PoissonRegression

        frame, x, y = arrays
        kind = LogisticRegression if family == "binomial" else PoissonRegression
        return frame, kind(ic_type="aic", thread=threads()).fit(x, y).coef_

    def answer(result: tuple[pd.DataFrame, Any]) -> Answer:
        # It has no path, so its terms are judged by the AIC of an exact fit.
        frame, coefficients = result
        terms = frame.columns[np.flatnonzero(coefficients)]
        return {"AIC": glmkit.glm(f"y ~ {' + '.join(terms)}", frame, family=family).aic}

    return Python(
        name="abess (inexact)",
        prepare=lambda frame: (frame, frame.iloc[:, :-1].to_numpy(float), frame["y"].to_numpy()),
        run=run,
        answer=answer,
        needs=("abess",),
        target=2,
    )


def simulated(family: str, start: str) -> Case:
    peers: tuple[Python | R, ...] = (step(family, 80, start=start),)
    if family != "gaussian":
        peers = (step(family, 200, start=start), fastglm(family, start), abess(family))
    return Case(
        f"search/{family}-{start}",
        f"Simulated 20,000 × 40, {FAMILIES[family]}, {start} start",
        Simulated(20_000, 40, family),
        stepwise(family, start=start),
        peers,
    )


def by_length(seconds: float) -> float | None:
    """The longer that R takes, the less that glmkit's fixed costs can excuse."""
    return 100 if seconds >= 10 else 30 if seconds >= 1 else None


def with_factors(name: str, title: str, rows: Data, family: str, target: Any = by_length) -> Case:
    return Case(f"search/{name}", title, rows, stepwise(family), (step(family, target),))


def all_numeric(name: str, title: str, rows: Data, target: float = 100) -> Case:
    peers = (step("binomial", target), fastglm("binomial"), abess("binomial"))
    return Case(f"search/{name}", title, rows, stepwise("binomial"), peers)


def leavers(name: str, size: str, response: str) -> Case:
    return with_factors(
        name, f"{name}, {size}", from_r("modeldata", name, response), "binomial", 100
    )


AMES = with_factors(
    "ames",
    "ames, 2,930 × 73, log price",
    from_r("modeldata", "ames", "log(Sale_Price)"),
    "gaussian",
    250,
)
SPAMBASE = all_numeric("spambase", "spambase, 4,601 × 57", data.spambase, 250)
MOTOR_CLAIMS = replace(
    with_factors("freMTPL2freq", "freMTPL2freq, 678,013 × 9", data.motor_claims, "poisson"),
    memory_limit=lambda frame: ("3 × the dense design", 3 * data.dense_bytes(frame)),
)

CASES = [
    *(simulated(family, "null") for family in FAMILIES),
    *(simulated(family, "full") for family in ("binomial", "gaussian")),
    Case(
        "search/gaussian-backward",
        "Simulated 20,000 × 40, Gaussian, backward",
        Simulated(20_000, 40, "gaussian"),
        stepwise("gaussian", direction="backward"),
        (leaps("backward", target=2), leaps("backward", ready=True)),
    ),
    SPAMBASE,
    all_numeric(
        "satellite",
        "Satellite, 6,435 × 36, damp grey soil",
        from_r("mlbench", "Satellite", 'classes == "damp grey soil"'),
    ),
    all_numeric(
        "shuttle",
        "Shuttle, 58,000 × 9, radiator flow",
        from_r("mlbench", "Shuttle", 'Class == "Rad.Flow"'),
    ),
    MOTOR_CLAIMS,
    with_factors("bike_hour", "bike_hour, 17,379 × 11", data.bike_hour, "poisson"),
    with_factors(
        "income",
        "income, 6,876 × 13 factors, top four bands",
        from_r("kernlab", "income", "as.integer(INCOME) >= 6"),
        "binomial",
    ),
    with_factors(
        "caravan-whole",
        "ticdata, 9,822 × 85, with rare levels",
        from_r("kernlab", "ticdata", 'CARAVAN == "insurance"'),
        "binomial",
        250,
    ),
    AMES,
    leavers("attrition", "1,470 × 30, fictional", 'Attrition == "Yes"'),
    leavers("mlc_churn", "5,000 × 19, artificial", 'churn == "yes"'),
    leavers("wa_churn", "7,032 × 19", 'churn == "Yes"'),
    with_factors("mushroom", "mushroom, 8,124 × 21, separable", data.mushroom, "binomial"),
    with_factors(
        "fertility",
        "Fertility, 254,654 × 7",
        from_r("AER", "Fertility", 'morekids == "yes"'),
        "binomial",
    ),
    with_factors(
        "lending",
        "lending_club, 9,857 × 22",
        from_r("modeldata", "lending_club", 'Class == "bad"'),
        "binomial",
    ),
    Case(
        "search/quality",
        "quality, 131 × 12",
        data.quality,
        stepwise("binomial"),
        (replace(step("binomial", 3), probed=False),),
    ),
]
