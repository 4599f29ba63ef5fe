"""Work in which one column or one call could cost a hundred times the rest."""

from dataclasses import replace

import numpy as np
import pandas as pd

import glmkit
from benchmarks import data
from benchmarks.case import Case, Contender, Data, Python, in_r, in_release, threads
from benchmarks.data import Simulated
from benchmarks.stopwatch import order
from benchmarks.suites.fit import fit
from benchmarks.suites.model import draw, summarise
from benchmarks.suites.search import AMES, chosen, stepwise


def corner(name: str, title: str, rows: Data, ours: Python, *peers: Contender) -> Case:
    return Case(f"corner/{name}", title, rows, ours, peers, threads=(2,))


def sooner(name: str, title: str, rows: Data, ours: Python, times: float) -> Case:
    return corner(name, title, rows, ours, in_release(ours, times))


def naming_all(frame: pd.DataFrame) -> glmkit.Selection:
    return glmkit.stepwise(frame, "y", candidates=data.predictors(frame))


def summary_after(verb: str, making: Python) -> Case:
    ours = Python(prepare=making.run, run=summarise, fresh=True)
    return corner(
        f"summary-{verb}",
        f"summary after a {verb}, simulated 50,000 × 9 and a 500-level factor",
        FIVE_HUNDRED_LEVELS,
        ours,
        Python(name=f"itself, the {verb} alone", run=making.run, target=1 / 5),
        in_release(ours),
    )


def most_policies(smoke: bool) -> pd.DataFrame:
    return data.motor_claims(smoke).sample(frac=0.8, random_state=0, ignore_index=True)


def three_outputs(model: glmkit.Model) -> None:
    summarise(model).save("model.json")
    draw(glmkit.plots.coefficient_forest, model)


def validate(selection: glmkit.Selection) -> glmkit.Selection:
    selection.validate(2 if order()["smoke"] else 200, n_jobs=threads())
    return selection


def many_classes(smoke: bool) -> pd.DataFrame:
    """Three of ten columns matter, and have a slope for each class."""
    rows, classes = (1_000, 5) if smoke else (5_000, 100)
    rng = np.random.default_rng(100)
    x = rng.normal(size=(rows, 10))
    codes = rng.gumbel(x[:, :3] @ rng.normal(0, 0.5, (3, classes))).argmax(axis=1)
    y = pd.Categorical.from_codes(codes, [f"c{code:02}" for code in range(classes)])
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


FIVE_HUNDRED_LEVELS = Simulated(50_000, 9, levels=500)
OUTPUTS = Python(prepare=lambda frame: fit(frame, "poisson"), run=three_outputs, fresh=True)
CLASSES = stepwise("multinomial")
MICE_ALONE = in_r(
    "mice, imputing alone",
    setup="library(mice)",
    run="mice(frame, m = 20, printFlag = FALSE)",
    answer="list(copies = result$m)",
    target=5,
)

CASES = [
    sooner(
        "levels",
        "Search, simulated 10,000 × 9 and a named factor of about 2,900 levels",
        Simulated(10_000, 9, levels=2_995),  # about 100 levels get no row
        Python(run=naming_all, answer=chosen),
        20,
    ),
    summary_after("search", stepwise("binomial")),
    summary_after("fit", Python(run=fit)),
    corner(
        "outputs",
        "summary, save and the forest plot, 542,410 rows of freMTPL2freq",
        most_policies,
        OUTPUTS,
        replace(OUTPUTS, name="itself, the summary alone", run=summarise),
        in_release(OUTPUTS),
    ),
    replace(
        AMES,
        name="corner/validate-ames",
        title="validate with 200 resamples, ames (R searches once)",
        ours=Python(prepare=AMES.ours.run, run=validate, answer=chosen, fresh=True),
        peers=tuple(replace(peer, target=1) for peer in AMES.peers),
        threads=(2,),
    ),
    sooner("classes-search", "Search, simulated 5,000 × 10, 100 classes", many_classes, CLASSES, 5),
    sooner(
        "classes-check",
        "check, simulated 5,000 × 10, 100 classes (it now skips influential rows)",
        many_classes,
        Python(prepare=CLASSES.run, run=lambda selection: selection.check(), fresh=True),
        5,
    ),
    *(
        corner(
            f"impute-{family}",
            f"A search over 20 imputations, simulated 5,000 × 15, 8% gaps, {family}",
            Simulated(5_000, 14, family, levels=4, gaps=0.08),
            stepwise(family),
            MICE_ALONE,
        )
        for family in ("binomial", "gaussian")
    ),
    corner(
        "impute-large",
        "A search over 20 imputations, simulated 200,000 × 30, 8% gaps",
        Simulated(200_000, 29, levels=4, gaps=0.08),
        stepwise("binomial"),
    ),
]
