"""The ordinal family, against R's clm, finite differences and simulated truths."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit.engine.arrays import Arrays
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows
from glmkit.engine.submodel import Submodel
from glmkit.report.r_call import r_call
from glmkit.sklearn import StepwiseClassifier

R = json.loads(Path(__file__).with_name("ordinal.json").read_text())
WINE = pd.DataFrame(R["wine"])
RANKS = ["Low", "Medium", "High"]
HOUSING = pd.read_csv(Path(__file__).parents[1] / "reference/data/housing.csv").astype(
    {
        "Sat": pd.CategoricalDtype(RANKS, ordered=True),
        "Infl": pd.CategoricalDtype(RANKS),
        "Type": pd.CategoricalDtype(["Tower", "Apartment", "Atrium", "Terrace"]),
        "Cont": pd.CategoricalDtype(["Low", "High"]),
    }
)
LINKS = ["logit", "probit", "cloglog"]


def housing(data=HOUSING, **options):
    return glmkit.glm("Sat ~ Infl + Type + Cont", data, weights="Freq", **options)


def wine(formula="rating ~ temp + contact", data=WINE, **options):
    return glmkit.glm(formula, data, family="ordinal", **options)


def simulated(seed, rows=400, change=0.0):
    """Four classes. The slope of x at the three thresholds is 0.5 and `change` to either side."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.uniform(-1.5, 1.5, rows), "z": random.normal(size=rows)})
    cuts = np.array([-1.2, 0, 1.2]) - np.outer(frame["x"], 0.5 + change * np.array([-1, 0, 1]))
    latent = 0.5 * frame["z"].to_numpy() + random.logistic(size=rows)
    return frame.assign(y=(latent[:, None] > cuts).sum(axis=1))


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize(("fit", "data"), [(housing, HOUSING), (wine, WINE)])
def test_fits_equal_clms(fit, data, link):
    model, expected = fit(link=link), R[f"{fit.__name__} {link}"]
    for name in ("params", "bse", "aic"):
        np.testing.assert_allclose(getattr(model, name), expected[name], rtol=1e-8)
    np.testing.assert_allclose(model.drop1()["statistic"], expected["drop1"], rtol=1e-7)
    bands = model.predict_interval(data.iloc[[0, 39]])
    np.testing.assert_allclose(bands["fitted"], expected["chances"], rtol=1e-7)
    np.testing.assert_allclose(bands["std_error"], expected["errors"], rtol=1e-6)
    # R reads its limits from a spline through a few points of the profile.
    limits = model.tidy(interval="profile")[["conf_low", "conf_high"]]
    np.testing.assert_allclose(limits[-len(expected["profile"]) :], expected["profile"], atol=1e-3)


def test_an_offset_and_robust_errors_equal_rs():
    np.testing.assert_allclose(wine("rating ~ temp", offset="shift").params, R["offset"], rtol=1e-8)
    # polr's Hessian is from finite differences.
    np.testing.assert_allclose(wine().tidy(errors="HC0")["std_error"], R["sandwich"], rtol=1e-4)
    np.testing.assert_allclose(wine(cluster="judge").bse, R["clustered"], rtol=1e-4)


def test_the_search_is_that_of_rs_step():
    found = glmkit.stepwise(HOUSING, "Sat ~ (Infl + Type + Cont)^2", weights="Freq", start="null")
    assert list(found.path["term"][1:]) == R["step"]["term"]
    assert found.aic == pytest.approx(R["step"]["aic"][-1], abs=1e-6)


@pytest.mark.parametrize("link", LINKS)
def test_the_derivatives_are_those_of_the_deviance(link):
    frame = simulated(0, 60)
    family = wine("y ~ x", frame, link=link).record.family
    parts = (np.full(60, -1.0), frame["x"].to_numpy(), frame["z"].to_numpy())
    rows = LocalRows(Arrays(parts, frame["y"].to_numpy(float), np.linspace(1, 2, 60)), packed=True)
    objective = Submodel.of(Problem.of(rows, family), np.arange(3)).objective()
    beta = np.array([-2, 0.1, 0.4, 1.5, -1])
    point = rows.run(objective(beta, True))
    for number, step in enumerate(1e-5 * np.eye(5)):
        below, above = (rows.run(objective(beta + d, False)) for d in (-step, step))
        assert point.gradient[number] == pytest.approx((below.value - above.value) / 4e-5, rel=1e-6)
        change = (below.gradient - above.gradient) / 2e-5
        np.testing.assert_allclose(point.hessian[number], change, rtol=1e-6, atol=1e-6)


def test_an_ordered_response_gets_it_by_default():
    model = housing()
    assert model.family == "ordinal"
    assert list(model.params.index[:3]) == ["Low|Medium", "Medium|High", "Infl[Medium]"]
    assert list(model.predict(scale="link")) == ["Low|Medium", "Medium|High"]
    assert "Low < Medium < High" in " ".join(model.summary().notes)
    assert "ordinal::clm" in r_call(model.record)
    lazy = housing(dd.from_pandas(HOUSING, npartitions=3), weight_type="frequency")
    np.testing.assert_allclose(lazy.params, model.params)
    assert housing(HOUSING.assign(Sat=HOUSING["Sat"].cat.as_unordered())).family == "multinomial"
    assert housing(HOUSING[HOUSING["Sat"] != "Medium"]).family == "binomial"


def test_words_need_an_order():
    words = HOUSING.astype({"Sat": str})
    for data in (words, words.astype({"Sat": "category"})):
        with pytest.raises(glmkit.GlmkitError, match="no order but the alphabet's"):
            housing(data, family="ordinal")
    model = wine(f"C(Sat, levels={RANKS}) ~ Infl + Type + Cont", words, weights="Freq")
    np.testing.assert_allclose(model.params, housing().params)


def test_two_classes_make_a_logistic_regression():
    frame = simulated(1).eval("y = y // 2")
    ordinal, binomial = wine("y ~ x + z", frame), glmkit.glm("y ~ x + z", frame)
    np.testing.assert_allclose(ordinal.params * [-1, 1, 1], binomial.params)
    np.testing.assert_allclose(ordinal.bse, binomial.bse)


def test_ill_conditioned_and_aliased_columns_change_no_slope():
    frame = simulated(2)
    plain = wine("y ~ x + z", frame)
    awkward = wine("y ~ x + z + twin", frame.assign(x=frame["x"] + 1e6, twin=2 * frame["z"] + 1))
    assert np.isnan(awkward.params["twin"])
    np.testing.assert_allclose(awkward.params[["x", "z"]], plain.params[3:], rtol=1e-7)
    np.testing.assert_allclose(awkward.bse[["x", "z"]], plain.bse[3:], rtol=1e-6)
    found, expected = (m.tidy(errors="HC0")["std_error"].iloc[4] for m in (awkward, plain))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("link", LINKS)
def test_a_level_that_is_always_in_the_top_class_has_no_estimate(link):
    frame = simulated(3)
    frame["top"] = (frame["y"] == 3) & (frame["z"] > 1)
    with pytest.warns(glmkit.GlmkitWarning, match="Separation"):
        model = wine("y ~ x + top", frame, link=link)
    rest = wine("y ~ x", frame[~frame["top"]], link=link)
    np.testing.assert_allclose(model.params, [*rest.params, np.nan], atol=1e-7)
    np.testing.assert_allclose(model.bse, [*rest.bse, np.nan], rtol=1e-6)


def test_marginal_effects_are_changes_in_the_predictions():
    frame = simulated(4)
    model = wine("y ~ x + z", frame, link="probit")
    below, above = (model.predict(frame.assign(x=frame["x"] + d)).mean() for d in (-1e-5, 1e-5))
    effects = model.marginal_effects().query("term == 'x'")
    np.testing.assert_allclose(effects["estimate"], (above - below) / 2e-5, atol=1e-7)


def test_a_contrast_is_the_one_odds_ratio():
    model = housing()
    found, expected = model.contrast("Infl"), model.tidy(exponentiate=True)[2:4]
    for name in ("estimate", "conf_low", "p_value"):
        np.testing.assert_allclose(found[name], expected[name])


def test_penalties_shrink_the_slopes_and_leave_the_thresholds_free():
    plain = wine()
    shares = WINE["rating"].value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(wine(penalty=glmkit.Ridge(1e9)).predict().iloc[0], shares, atol=1e-7)
    np.testing.assert_allclose(plain.shrink(factor=0.5).params[4:], plain.params[4:] / 2)
    np.testing.assert_allclose(plain.shrink(factor=0).predict().iloc[0], shares)


def test_a_resample_that_loses_a_middle_class_is_set_aside():
    frame = simulated(5, 120)
    frame = frame.drop(frame.index[frame["y"] == 1][2:])
    with pytest.warns(glmkit.GlmkitWarning, match="gave no model"):
        found = wine("y ~ x + z", frame).validate(20, folds=2, repeats=1)
    assert found.performance.notna().all(axis=None)


def test_unequal_slopes_are_found_and_equal_ones_are_not():
    def messages(seed, change):
        findings = wine("y ~ x + z", simulated(seed, change=change)).check()
        return [found.message for found in findings if found.kind == "unequal slopes"]

    assert sum(bool(messages(seed, 0.0)) for seed in range(40)) <= 4
    assert all("'x'" in messages(seed, 0.6)[0] for seed in range(5))


def test_scikit_learn_keeps_the_order_of_the_classes():
    frame = simulated(6)
    y = pd.Series(pd.Categorical.from_codes(frame.pop("y"), ["no", "low", "mid", "high"], True))
    found = StepwiseClassifier().fit(frame, y)
    expected = glmkit.glm("y ~ x + z", frame.assign(y=y)).predict()[found.classes_]
    np.testing.assert_allclose(found.predict_proba(frame), expected)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ 0 + x", {}, "thresholds .* are its intercepts"),
        ("y ~ x", {"penalty": glmkit.Firth()}, "does not suit"),
        ("y ~ x", {"penalty": glmkit.Ridge("cv")}, "not offered for ordered"),
        ("many ~ x", {}, "limit of 200"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(glmkit.GlmkitError, match=message):
        wine(formula, simulated(7, 603).assign(many=np.arange(603) % 201), **options)


@pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
def test_a_columns_origin_changes_no_error_beside_a_separated_term():
    random = np.random.default_rng(2)
    data = pd.DataFrame(random.normal(size=(200, 3)), columns=list("abc"))
    latent = data["a"] + data["b"] + random.logistic(size=200)
    data["y"] = pd.cut(latent, [-99, -1, 1, 99], labels=list("lmh"))
    data["sure"] = 1.0 * ((data["y"] == "h") & (data.index % 7 == 0))
    near, far = (glmkit.glm(f"y ~ I(b + {origin}) + a + sure + c", data) for origin in (0, 10**6))
    assert far.bse["a"] == pytest.approx(near.bse["a"], rel=1e-8)
