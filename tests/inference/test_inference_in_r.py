"""Inference against R, car, sandwich and MASS. tests/reference/inference.R made the figures."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glmkit
from tests.test_r_agreement import REFERENCE, read_data

CASES = json.loads((REFERENCE / "inference.json").read_bytes())
CLOSE = 1e-6


def log_p(values):
    """So that tiny p-values are compared too, down to where they underflow."""
    return np.log(np.maximum(values, 1e-300))


@pytest.fixture(scope="module", params=CASES, ids=lambda case: case["name"])
def case(request):
    return request.param


@pytest.fixture(scope="module")
def data(case):
    return read_data(case["data"])


@pytest.fixture(scope="module")
def model(case, data):
    return glmkit.glm(case["formula"], data, **case["options"])


def test_wald_p_values(case, model):
    assert_allclose(log_p(model.pvalues), log_p(case["p"]), rtol=1e-5)


@pytest.mark.parametrize(("source", "errors_off"), [("limits", 1e-6), ("confint", 5e-3)])
def test_profile_limits(case, model, source, errors_off):
    table = model.tidy(interval="profile")
    gaps = table[["conf_low", "conf_high"]].to_numpy() - case[source]
    assert np.abs(gaps / table[["std_error"]].to_numpy()).max() < errors_off


def test_each_term(case, model):
    for test, expected in case["drop1"].items():
        table = model.drop1(test=test)
        assert list(table["term"]) == list(np.atleast_1d(expected["term"]))
        assert_allclose(table["statistic"], expected["statistic"], rtol=CLOSE)
        assert_allclose(log_p(table["p_value"]), log_p(expected["p"]), rtol=1e-5)


def test_nested_models(case, data, model):
    small = glmkit.glm(case["smaller"], data, **case["options"])
    for test, expected in case["nested"].items():
        table = glmkit.likelihood_ratio_test(model, small, test=test)
        assert list(table["formula"]) == [small.formula, model.formula]
        assert_allclose(log_p(table["p_value"][1]), log_p(expected), rtol=1e-5)


def test_robust_errors(case, model):
    for kind, expected in case["robust"].items():
        assert_allclose(model.tidy(errors=kind)["std_error"], expected, rtol=CLOSE)


def test_clustered_errors(case, model):
    for kind, expected in [*case["clustered"].items(), (None, case["clustered"]["HC0"])]:
        found = model.tidy(errors=kind, cluster=case["cluster"])["std_error"]
        assert_allclose(found, expected, rtol=CLOSE)


def test_gvif(case, model):
    assert_allclose(model.gvif()["gvif"], case["gvif"], rtol=CLOSE)


def test_marginal_effects(case, model):
    found, expected = model.marginal_effects(), pd.DataFrame(case["effects"])
    assert list(found["term"]) == list(expected["term"])
    assert_allclose(found["estimate"], expected["estimate"], rtol=CLOSE)
    assert_allclose(found["std_error"], expected["error"], rtol=1e-5)


def test_figures_for_each_row(case, model):
    rows = model.augment().iloc[case["rows"]]
    for name, expected in case["augmented"].items():
        assert_allclose(rows[name], expected, rtol=CLOSE, err_msg=name)


def test_intervals_for_predictions(case, data, model):
    rows = data.iloc[case["rows"]]
    found = model.predict_interval(rows)
    assert found.index.equals(rows.index)
    assert_allclose(found["std_error"], case["mean_error"], rtol=CLOSE)
    assert_allclose(found[["low", "high"]], case["mean_limits"], rtol=CLOSE)
    if case["observation_limits"]:
        found = model.predict_interval(rows, kind="observation")
        assert_allclose(found[["low", "high"]], case["observation_limits"], rtol=CLOSE)


def test_statsmodels_agrees(case, data, model):
    result = model.statsmodels
    # patsy has its own names and order, so the coefficients are paired by their values.
    theirs, ours = np.argsort(result.params.to_numpy()), np.argsort(model.params.to_numpy())
    assert_allclose(result.params.iloc[theirs], model.params.iloc[ours], rtol=CLOSE)
    assert_allclose(result.bse.iloc[theirs], model.bse.iloc[ours], rtol=CLOSE)
    assert_allclose(log_p(result.pvalues.iloc[theirs]), log_p(np.take(case["p"], ours)), rtol=1e-5)
    # statsmodels works these out by itself.
    assert_allclose(result.deviance, model.deviance, rtol=CLOSE)
    information = -result.model.hessian(result.params, scale=result.scale, observed=False)
    assert_allclose(np.sqrt(np.linalg.inv(information).diagonal()), result.bse, rtol=CLOSE)
    assert_allclose(result.fittedvalues.iloc[case["rows"]], case["augmented"][".fitted"], CLOSE)
