"""Ranks and searches on simulated designs with aliased, or all but aliased, columns."""

import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit.engine.gram_factor import GramFactor
from glmkit.search.aliasing import Aliasing
from glmkit.search.neighbours import Neighbours
from tests.plain import Reference

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.mark.parametrize("seed", range(12))
def test_any_choice_of_columns_has_the_rank_that_singular_values_give(seed):
    random = np.random.default_rng(seed)
    sound = random.normal(size=(6 if seed % 3 == 0 else 30, 10))
    sums = sound @ (random.normal(size=(10, 4)) * (random.random((10, 4)) < 0.2))
    x = random.permutation(np.hstack([sound, sums]), axis=1)
    aliasing = Aliasing.of(GramFactor(x * 10 ** random.uniform(-6, 6, 14), plain=False))

    def rank(columns):
        return np.linalg.matrix_rank(x[:, columns]) if len(columns) else 0

    for _ in range(10):
        columns, others = np.split(random.permutation(14), [random.integers(14)])
        basis = aliasing.basis(columns)
        assert basis.tolist() == [
            column for n, column in enumerate(columns) if rank(columns[: n + 1]) > rank(columns[:n])
        ]
        (entering,) = aliasing.entering(basis, [others[:4]])
        assert len(basis) + len(entering) == rank([*basis, *entering])
        assert rank([*basis, *entering]) == rank([*basis, *others[:4]])


def overlapping(seed):
    """Two factors that share a level, a sum of columns, and a column far from zero."""
    random, rows = np.random.default_rng(seed), 300
    frame = pd.DataFrame(random.normal(size=(rows, 3))).add_prefix("x")
    none = random.random(rows) < 0.2
    for name in "fg":
        frame[name] = np.where(none, random.choice(["a", "z"]), random.choice(list("bcd"), rows))
    eta = frame["x0"] + 0.3 * frame["x2"] + none + (frame["f"] == "c") - (frame["g"] == "d")
    frame["total"] = frame["x0"] + frame["x1"]
    frame["x2"] += 10 ** random.uniform(2, 5.5)
    y = eta + random.logistic(size=rows)
    if seed % 2:
        return frame.assign(y=y), list(frame), {"family": "gaussian", "link": "identity"}
    return frame.assign(y=1 * (y > 0)), list(frame), {"family": "binomial", "link": "logit"}


@pytest.mark.parametrize("seed", range(12))
def test_the_path_is_that_of_refitting_everything(seed):
    frame, scope, options = overlapping(seed)
    start = scope if seed % 3 == 0 else []
    found = glmkit.stepwise(frame, "y", candidates=scope, start=start, **options)
    reference, path = Reference(frame, **options), found.path[1:]
    assert list(zip(path["action"], path["term"], strict=True)) == reference.stepwise(scope, start)
    assert found.deviance == pytest.approx(reference.fit(found.terms)[0], rel=1e-9)


def test_a_drop_that_frees_an_aliased_column_still_has_a_bound():
    frame, _, options = overlapping(1)
    frame[["f", "g"]] = frame[["f", "g"]].replace("a", "z")
    found = glmkit.stepwise(frame, "y", candidates=["f", "g"], **options)
    plan = found.record.search_history.plan
    fitter = plan.on(plan.own_rows()).fitter
    run, reference = fitter.problem.rows.run, Reference(frame, **options)
    both = run(fitter.fit((0, 1)))
    seen = run(Neighbours.of(fitter, both, fitter.moves(both, adds=False, drops=True)))
    seen.bound_freely(np.ones(2))
    assert seen.changes.tolist() == [-2, -2]
    for bound, left in zip(seen.bounds, "gf", strict=True):
        assert both.misfit + 5 < bound <= reference.fit([left])[0]
