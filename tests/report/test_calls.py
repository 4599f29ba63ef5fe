import json

import numpy as np
import pytest

import glmkit
from glmkit.report.python_call import python_call
from glmkit.report.r_call import r_call
from glmkit.report.r_formula import NotInRError
from tests.report import r_cases
from tests.saved_models.cases import CASES, simulated

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")  # the separated case

DATA = r_cases.table()
IN_R = json.loads(r_cases.PINNED.read_text(encoding="utf-8"))
EVERY = CASES | {f"r_{name}": fit for name, fit in r_cases.CASES.items() if fit != CASES.get(name)}


@pytest.mark.parametrize("name", EVERY)
def test_the_python_call_makes_the_same_model(name):
    model = EVERY[name](DATA)
    scope = {"data": DATA.astype({"tries": "category"}) if name == "r_categories" else DATA}
    exec(python_call(model.record), scope)
    assert scope["model"].params.equals(model.params)
    assert scope["model"].record.origin == model.record.origin


def test_a_split_that_was_changed_afterwards_is_not_claimed():
    train, _ = glmkit.split(DATA, 100, seed=4)
    assert "split(data, 100, seed=4)" in python_call(glmkit.glm("y ~ x", train).record)
    assert "split" not in python_call(glmkit.glm("y ~ x", train[train["x"] > 0]).record)


@pytest.mark.parametrize("name", r_cases.CASES)
def test_the_r_call_gave_the_same_model_in_r(name):
    model, answer = r_cases.CASES[name](DATA), IN_R[name]
    assert r_call(model.record) == answer["code"]
    assert model.deviance == pytest.approx(answer["deviance"], rel=1e-6, abs=1e-5)
    if "step(" in answer["code"]:
        assert model.deviance == pytest.approx(answer["searched"], rel=1e-6)
    if model.converged and not name.startswith("no_"):  # without margins, R codes them otherwise
        # Sorted, since R puts interactions last. R's solvers stop at about four figures.
        theirs = np.sort(np.array(answer["coefficients"], dtype=float))
        np.testing.assert_allclose(np.sort(model.params, axis=None), theirs, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "cause"), [("splines", "cr"), ("one_vs_rest", "no one call"), ("descent", "ridge")]
)
def test_no_r_call_is_made_up(name, cause):
    with pytest.raises(NotInRError, match=cause):
        r_call(CASES[name](simulated()).record)
