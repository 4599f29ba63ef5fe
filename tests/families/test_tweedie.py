"""The Tweedie family, against R, the plain series and simulated truths."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn.linear_model import TweedieRegressor

import glmkit
from glmkit.engine.arrays import Arrays
from glmkit.engine.fit import fit_rows
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows
from glmkit.engine.submodel import Submodel
from glmkit.families import family_named
from glmkit.families.compound_poisson import log_density
from glmkit.report.python_call import python_call
from glmkit.report.r_call import r_call
from tests.simulated import tweedie_amounts

R = json.loads(Path(__file__).with_name("tweedie.json").read_text())
CLAIMS = pd.DataFrame(R.pop("claims"))


def fit(family="tweedie", data=CLAIMS, formula="y ~ x + z + g", **options):
    return glmkit.glm(formula, data, family=family, exposure="years", **options)


def extras(model):
    return model.glance().iloc[0]


@pytest.mark.parametrize("case", R)
def test_fits_equal_rs(case):
    expected, fixed = R[case], case[0] == "1"
    weights = (
        {"weights": "times", "weight_type": case} if case in ("precision", "frequency") else {}
    )
    model = fit(glmkit.Tweedie(float(case)) if fixed else "tweedie", **weights)
    for name in ("params", "bse", "deviance", "dispersion"):
        np.testing.assert_allclose(getattr(model, name), expected[name], rtol=1e-6)
    assert model.aic == pytest.approx(expected["aic"], abs=1e-6)
    assert extras(model)["scale"] == pytest.approx(expected["scale"], rel=1e-6)
    if fixed:
        np.testing.assert_allclose(
            model.drop1(test="LR")["statistic"], expected["drop1"], rtol=1e-6
        )
    else:
        assert extras(model)["power"] == pytest.approx(expected["power"], abs=1e-6)


@pytest.mark.parametrize("power", [1.001, 1.01, 1.2, 1.5, 1.8, 1.99, 1.999])
def test_the_density_is_the_whole_series(power):
    shape, rates = (2 - power) / (power - 1), np.geomspace(1e-6, 3e3, 60)
    counts = np.arange(1, 5_000)[:, None]
    amounts = stats.gamma.logpdf(1, counts * shape, scale=1 / (rates * shape))
    expected = special.logsumexp(stats.poisson.logpmf(counts, rates) + amounts, axis=0)
    found = [log_density(np.log([rate]), shape)[0][0] for rate in rates]
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=2e-11 * (1 + shape))
    huge = np.array([17.0, 19.0, 40.0])
    normal = (huge + np.log((2 - power) / (2 * np.pi))) / 2
    np.testing.assert_allclose(log_density(huge, shape)[0], normal, rtol=1e-5)


def test_the_joint_derivatives_are_those_of_the_likelihood():
    y, x, weights = (CLAIMS[name].to_numpy(float) for name in ("y", "x", "years"))
    rows = LocalRows(Arrays((np.ones(len(y)), x), y, weights), packed=True)
    objective = Submodel.of(Problem.of(rows, family_named("tweedie")), np.arange(2)).objective()
    beta = np.array([5.5, 0.3, 0.4, 0.7])
    point = rows.run(objective(beta, True))
    for number, step in enumerate(1e-4 * np.eye(4)):
        below, above = (rows.run(objective(beta + d, False)) for d in (-step, step))
        assert point.gradient[number] == pytest.approx((below.value - above.value) / 4e-4, rel=1e-6)
        change = (below.gradient - above.gradient) / 2e-4
        np.testing.assert_allclose(point.hessian[number], change, rtol=1e-4)


@pytest.mark.parametrize("unit", [1e-12, 1e9])
def test_the_unit_of_the_response_moves_only_the_intercept(unit):
    plain, scaled = fit(), fit(data=CLAIMS.assign(y=CLAIMS["y"] * unit))
    np.testing.assert_allclose(scaled.params[1:], plain.params[1:], rtol=1e-7)
    np.testing.assert_allclose(scaled.bse, plain.bse, rtol=1e-7)
    assert scaled.aic == pytest.approx(plain.aic + 2 * np.log(unit) * (CLAIMS["y"] > 0).sum())


def test_sampling_weights_do_not_make_a_row_more_precise():
    sampled = fit(weights="times", weight_type="sampling")
    assert extras(sampled)["power"] == pytest.approx(R["frequency"]["power"], abs=1e-6)


@pytest.mark.parametrize("family", ["tweedie", "tweedie(1.5)"])
def test_term_tests_keep_their_level_with_mostly_zeros(family):
    random = np.random.default_rng(11)
    frame = pd.DataFrame(random.normal(size=(3_000, 30))).add_prefix("x")
    frame["y"] = tweedie_amounts(random, np.ones(len(frame)), 20, 1.5)
    model = glmkit.glm("y ~ .", frame, family=family)
    tests = model.drop1()
    # Divided by the mean deviance, as in R's F test, these would average over 2.
    assert 0.5 < tests["statistic"].mean() < 1.7
    smaller = glmkit.glm("y ~ . - x0", frame, family=family)
    nested = glmkit.likelihood_ratio_test(smaller, model)
    assert nested["p_value"][1] == pytest.approx(tests["p_value"][0], rel=1e-5)


@pytest.mark.parametrize("family", ["tweedie", "tweedie(1.5)"])
def test_a_ridge_is_scikit_learns(family):
    ridge = glmkit.Ridge(2_000, standardize=False)
    model = glmkit.glm("y ~ x + z", CLAIMS, family=family, penalty=ridge)
    theirs = TweedieRegressor(
        power=extras(model).get("power", 1.5), alpha=10, solver="newton-cholesky", tol=1e-12
    ).fit(CLAIMS[["x", "z"]], CLAIMS["y"])
    np.testing.assert_allclose(model.params, [theirs.intercept_, *theirs.coef_], rtol=1e-7)


def test_a_level_of_zeros_has_no_estimate():
    with pytest.warns(glmkit.GlmkitWarning, match="no estimate|not exist|separat"):
        model = fit(data=CLAIMS.assign(y=CLAIMS["y"] * (CLAIMS["g"] != "c")))
    assert model.params.isna().tolist() == [False] * 4 + [True]


def test_a_perfect_fit_ends_and_is_reported():
    with pytest.warns(glmkit.GlmkitWarning, match="exactly"):
        model = fit(data=CLAIMS.assign(y=CLAIMS["years"] * np.exp(CLAIMS["x"])))
    assert model.params["x"] == pytest.approx(1)


def test_a_power_at_its_limit_is_said_to_be():
    amounts = np.random.default_rng(3).lognormal(size=len(CLAIMS))
    notes = fit(data=CLAIMS.assign(y=amounts)).summary().notes
    assert "power 1.99, at the end of its range" in " ".join(notes)


def test_every_way_to_give_a_power_and_to_get_it_back(tmp_path):
    model = fit(glmkit.Tweedie(1.5))
    assert fit(sm.families.Tweedie(var_power=1.5)).aic == fit(model.family).aic == model.aic
    model.save(tmp_path / "model.json")
    assert glmkit.load(tmp_path / "model.json").glance().equals(model.glance())
    assert model.statsmodels.family.var_power == 1.5
    assert 'family="tweedie(1.5)"' in python_call(model.record)
    assert "statmod::tweedie(var.power = 1.5, link.power = 0)" in r_call(model.record)


def test_its_aic_is_not_set_against_a_familys_of_another_kind():
    assert "No AIC" not in str(glmkit.compare(fit(), fit("tweedie(1.5)")))
    gaussian = glmkit.glm("y ~ x", CLAIMS)
    assert "No AIC" in str(glmkit.compare(fit(), gaussian))


@pytest.mark.parametrize(
    ("family", "data", "message"),
    [
        ("tweedie(2)", CLAIMS, "between 1 and 2"),
        ("poisson(1.5)", CLAIMS, "takes no number"),
        ("tweedie", CLAIMS.assign(y=CLAIMS["y"] - 1), "no negative value"),
    ],
)
def test_refusals(family, data, message):
    with pytest.raises(glmkit.GlmkitError, match=message):
        fit(family, data)


def test_a_sample_of_the_rows_has_about_their_scale():
    random = np.random.default_rng(0)
    y = random.gamma(random.poisson(1.0, 16_000))
    rows = LocalRows(Arrays((np.ones(len(y)),), y), packed=True)
    whole, sample = (
        fit_rows(each, family_named("tweedie(1.5)"), intercept=True).extras[0]
        for each in (rows, rows.sample(2_000))
    )
    assert sample == pytest.approx(whole, rel=0.1)
