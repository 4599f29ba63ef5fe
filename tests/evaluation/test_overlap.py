import io

import pandas as pd
import pytest

import glmkit
from tests.evaluation.test_evaluation import simulated


def anew(rows):
    return rows.reset_index(drop=True)


@pytest.fixture(scope="module")
def parts():
    rows = simulated(0)
    return rows, *glmkit.split(rows, 0.6, seed=1)


@pytest.mark.parametrize("formula", ["number ~ x + g", "flag ~ poly(w, 2)", "flag ~ g"])
def test_training_rows_are_known_under_any_index(parts, formula):
    rows, train, test = parts
    model = glmkit.glm(formula, train)
    through_a_file = pd.read_csv(io.StringIO(train.to_csv(index=False)))
    for same in (
        train,
        anew(train),
        anew(train[::-1]),
        through_a_file,
        train.astype({"g": "category"}),
    ):
        assert model.evaluate(same).overlap == "training"
    assert "240 training rows" in repr(model.evaluate(anew(train)))
    assert model.evaluate(test).overlap == "held-out"
    for mixed in (rows, train[:20], pd.concat([test, train[:1]])):
        assert model.evaluate(mixed).overlap == "overlapping"
    assert "include training rows" in repr(model.evaluate(rows))


def test_without_an_index_only_distinctive_rows_are_called_held_out(parts):
    _, train, test = parts
    fine, coarse = (glmkit.glm(formula, anew(train)) for formula in ("number ~ x", "flag ~ g"))
    assert fine.evaluate(anew(test)).overlap == "held-out"
    assert fine.evaluate(anew(pd.concat([test, train[:60]]))).overlap == "overlapping"
    assert fine.evaluate(anew(pd.concat([test, train[:1]]))).overlap == "unknown"
    assert fine.evaluate(train.loc[[train.index.max()]]).overlap == "unknown"
    assert coarse.evaluate(anew(test)).overlap == "unknown"
    assert coarse.evaluate(anew(train[100:])).overlap == "unknown"


def test_the_halves_of_a_stratified_split_are_told_apart():
    train, test = glmkit.split(pd.DataFrame({"y": [0, 1] * 20}), 0.5, seed=0, stratify="y")
    model = glmkit.glm("y ~ 1", train.sort_values("y"))
    assert model.evaluate(test.sort_values("y")).overlap == "held-out"
    assert model.evaluate(train).training


def test_a_saved_model_and_dask_claim_no_held_out_rows(parts, tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    _, train, test = parts
    model = glmkit.glm("number ~ x + g", train)
    model.save(tmp_path / "model.json")
    loaded = glmkit.load(tmp_path / "model.json")
    for rows, expected in [(anew(train), "training"), (test, "unknown"), (train[5:], "unknown")]:
        assert loaded.evaluate(rows).overlap == expected
        assert model.evaluate(dd.from_pandas(rows, npartitions=2)).overlap == expected
