"""Shapes and families away from the main targets, at sizes that R can finish or with no peer."""

from math import log
from typing import Any

from benchmarks.case import Case
from benchmarks.data import Simulated
from benchmarks.suites.fit import TOLERANCE, glm, glum
from benchmarks.suites.search import step, stepwise

WIDE = Simulated(500, 2_000, effect=1.5, most_active=3)
TALL = Simulated(5_000_000, 10)
MANY_LEVELS = Simulated(200_000, 10, "poisson", levels=500)


def beside_r(name: str, title: str, rows: Simulated, **options: Any) -> Case:
    ours, peer = stepwise(rows.family, **options), step(rows.family, **options)
    return Case(f"shapes/{name}", f"Simulated {title}", rows, ours, (peer,))


def alone(name: str, title: str, rows: Simulated, **options: Any) -> Case:
    return Case(f"shapes/{name}", f"Simulated {title}", rows, stepwise(rows.family, **options))


CASES = [
    # R has no extended BIC, so both sides take a fixed penalty of about its size.
    beside_r("wide", "500 × 2,000, k = log n + 2 log p", WIDE, criterion=log(500 * 2_000**2)),
    alone("tall", "5,000,000 × 10", TALL),
    beside_r(
        "levels-gaussian",
        "5,000 × 3 and a 500-level factor, Gaussian",
        Simulated(5_000, 3, "gaussian", levels=500),
    ),
    alone("levels-poisson", "200,000 × 10 and a 500-level factor, Poisson", MANY_LEVELS),
    Case(
        "shapes/levels-fit",
        "Simulated 200,000 × 10 and a 500-level factor, one Poisson fit",
        MANY_LEVELS,
        glm("poisson"),
        (glum("poisson"),),
        tolerance=TOLERANCE,
    ),
    beside_r(
        "interactions",
        "5,000 × 15 and all two-way interactions",
        Simulated(5_000, 15, interactions=True),
        interactions=True,
    ),
    beside_r("rare-events", "20,000 × 20, 1% events", Simulated(20_000, 20, intercept=-4.8)),
    beside_r("heavy-tails", "10,000 × 20, t(2) columns", Simulated(10_000, 20, heavy_tails=True)),
    beside_r("probit", "10,000 × 20, probit link", Simulated(10_000, 20), link="probit"),
    beside_r("multinomial", "5,000 × 15, four classes", Simulated(5_000, 15, "multinomial")),
    beside_r(
        "negative-binomial",
        "5,000 × 15, negative binomial",
        Simulated(5_000, 15, "negative-binomial"),
    ),
]
