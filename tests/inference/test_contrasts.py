"""Standardised means and contrasts: against emmeans, against predictions, and at their edges."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import glmkit
from glmkit.inference.choices import USUAL
from glmkit.inference.estimates import Estimates
from glmkit.inference.term_tests import joint_tests

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")

REFERENCE = Path(__file__).parents[1] / "reference"
IN_R = json.loads((REFERENCE / "contrasts.json").read_text())
FIGURES = ["estimate", "std_error", "p_value", "conf_low", "conf_high"]


@pytest.fixture(scope="module")
def births():
    data = glmkit.datasets.load("birthwt")
    return data.assign(w=40.5 + 31 * (data["lwt"] % 7), clinic=np.arange(len(data)) % 23)


@pytest.fixture(scope="module")
def models(births):
    ships = pd.read_csv(REFERENCE / "data" / "ships.csv").query("service > 0")
    design = {"weights": "w", "weight_type": "sampling", "cluster": "clinic"}
    return {
        "logit": glmkit.glm("low ~ ns(lwt, 3) + race * smoke + ht", births),
        "line": glmkit.glm("bwt ~ lwt + race * smoke", births, family="gaussian"),
        "sampled": glmkit.glm("low ~ lwt + race + smoke", births, **design),
        "damage": glmkit.glm("incidents ~ type + year", ships, exposure="service"),
        "classes": glmkit.glm("race ~ smoke", births),
    }


BY = {"by": "smoke"}
CASES = {
    "risks": ("logit", "means", "race", BY, False),
    "risk differences": ("logit", "contrast", "race", BY | {"measure": "difference"}, False),
    "risk ratios": ("logit", "contrast", "race", BY | {"measure": "ratio"}, True),
    "odds ratios": ("logit", "contrast", "race", BY, True),
    "spline": ("logit", "contrast", "lwt", {}, True),
    "spline risks": ("logit", "means", "lwt", {}, False),
    "holm": ("logit", "contrast", "race", BY | {"pairs": True, "adjust": "holm"}, True),
    "tukey z": ("logit", "contrast", "race", BY | {"pairs": True, "adjust": "tukey"}, True),
    "tukey t": ("line", "contrast", "race", BY | {"pairs": True, "adjust": "tukey"}, False),
    "grams": ("line", "means", "race", BY, False),
    "sampled risks": ("sampled", "means", "race", {}, False),
    "sampled differences": ("sampled", "contrast", "race", {"measure": "difference"}, False),
    "rates": ("damage", "means", "type", {}, False),
    "rate ratios": ("damage", "contrast", "type", {}, True),
    "classes": ("classes", "means", "smoke", {}, False),
}


@pytest.mark.parametrize("case", CASES)
def test_figures_are_those_of_emmeans(models, case):
    model, method, column, options, is_ratio = CASES[case]
    found = getattr(models[model], method)(column, **options)
    for name, expected in IN_R[case].items():
        logged = is_ratio and name not in ("std_error", "p_value")
        assert_allclose(found[name], np.exp(expected) if logged else expected, rtol=1e-6)


def test_the_interaction_is_tested_on_the_scale_of_the_contrast(models):
    found = {
        "link": models["logit"].contrast("race", by="smoke", pairs=True),
        "difference": models["logit"].contrast("race", by="smoke", measure="difference"),
        "grams": models["line"].contrast("smoke", by="race"),
    }
    for name, frame in found.items():
        assert_allclose(frame["p_interaction"], IN_R["interactions"][name], rtol=1e-6)


def test_points_on_a_straight_line_test_its_one_interaction(births):
    model = glmkit.glm("low ~ lwt * age", births)
    found = model.contrast("lwt", by="age", values=[100, 120, 160])
    assert list(found.columns) == ["contrast", "age", *FIGURES, "p_interaction"]
    assert list(found["contrast"]) == ["120 vs 100", "160 vs 100"] * 3
    assert_allclose(found["p_interaction"], model.pvalues["lwt:age"])
    additive = glmkit.glm("low ~ lwt + age", births).contrast("lwt", by="age", measure="ratio")
    assert additive["p_interaction"].isna().all()


def test_the_interaction_allows_for_a_search():
    random = np.random.default_rng(3)
    data = pd.DataFrame(random.normal(size=(200, 3)), columns=["x", "z", "y"])
    data["y"] += data["x"] + data["z"] + 0.1 * data["x"] * data["z"]
    selection = glmkit.stepwise(data, "y ~ x * z")
    found = selection.contrast("x", by="z")["p_interaction"]
    assert_allclose(found, selection.pvalues["x:z"], rtol=1e-6)
    assert found[0] > 1.5 * selection.tidy(interval="wald")["p_value"].iloc[-1]


def test_after_a_search_the_interaction_of_many_groups_is_the_tables_test_of_that_term():
    random = np.random.default_rng(4)
    data = pd.DataFrame({"x": random.normal(size=300), "g": random.choice(list("abc"), 300)})
    data["y"] = data["x"] * (1 + 0.6 * (data["g"] == "b")) + (data["g"] == "c")
    selection = glmkit.stepwise(data.assign(y=data["y"] + random.normal(size=300)), "y ~ x * g")
    found = selection.contrast("x", by="g")["p_interaction"][0]
    tests = joint_tests(selection.record, Estimates.of(selection.record, USUAL), "selective")[0]
    assert found == pytest.approx(tests["x:g"], rel=1e-6)
    assert found > 1.5 * selection.contrast("x", by="g", interval="wald")["p_interaction"][0]


def test_differences_are_the_marginal_effects(models):
    effects = models["logit"].marginal_effects(errors="HC1").query("term == 'race'")
    found = models["logit"].contrast("race", measure="difference", errors="HC1")
    assert_allclose(found[FIGURES], effects[FIGURES])


def test_frequency_weights_are_the_rows_written_out(births):
    data = births.assign(times=1 + births["age"] % 3 * (births["lwt"] > 130))
    formula = "low ~ lwt * smoke + race"
    short = glmkit.glm(formula, data, weights="times", weight_type="frequency")
    long = glmkit.glm(formula, data.loc[data.index.repeat(data["times"])])
    assert_allclose(short.means("lwt", by="smoke"), long.means("lwt", by="smoke"), rtol=1e-6)


def test_a_search_and_imputation_carry_over_from_the_coefficients(births):
    gappy = births.assign(lwt=births["lwt"].mask(births.index % 4 == 0))
    for model in (
        glmkit.stepwise(births, "low", exclude=["bwt", "w", "clinic"]),
        glmkit.glm("low ~ lwt + race + smoke", gappy, missing="impute"),
    ):
        table = model.tidy(exponentiate=True).set_index("term")
        found = model.contrast("lwt", values=[120, 121])
        assert_allclose(found[FIGURES], table.loc[["lwt"], FIGURES], rtol=1e-6)


@pytest.mark.parametrize(
    "fit",
    [
        lambda data: glmkit.glm("low ~ lwt + smoke", data).shrink(factor=0.8),
        lambda data: glmkit.glm("low ~ lwt + smoke", data, penalty=glmkit.Ridge(1.0)),
        lambda data: glmkit.average(data[["low", "lwt", "smoke", "ht"]], "low"),
    ],
)
def test_a_model_without_joint_errors_gives_estimates_alone(births, fit):
    model = fit(births)
    risks = [model.predict(births.assign(smoke=x)).mean() for x in (0, 1)]
    means, ratio = model.means("smoke"), model.contrast("smoke", measure="ratio")
    assert_allclose([*means["estimate"], *ratio["estimate"]], [*risks, risks[1] / risks[0]])
    assert means[["std_error", "conf_low"]].isna().all(axis=None)
    assert ratio[FIGURES[1:]].isna().all(axis=None)
    with pytest.raises(glmkit.GlmkitError, match="An interval for a mean"):
        model.means("smoke", interval="wald")


def test_a_value_fills_a_flagged_gap(births):
    gappy = births.assign(lwt=births["lwt"].mask(births.index % 4 == 0))
    model = glmkit.glm("low ~ lwt + smoke", gappy, missing="indicator")
    expected = model.predict(births.assign(lwt=130)).mean()
    assert_allclose(model.means("lwt", values=130)["estimate"], expected)


def test_dates_conditions_and_awkward_names(births):
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(births["lwt"], "D")
    data = births.assign(day=day, estimate=births["smoke"])
    model = glmkit.glm("bwt ~ day + I(age > 25) + estimate", data, family="gaussian")
    week = model.contrast("day", values=["2020-05-01", "2020-05-08"])
    assert list(week["contrast"]) == ["2020-05-08 vs 2020-05-01"]
    assert_allclose(week["estimate"], 7 * model.params["day"])
    assert model.means("day")["day"].isin(day).all()
    for values, name in ((None, "True vs False"), ([20, 30], "30 vs 20")):
        found = model.contrast("age", values=values)
        assert list(found["contrast"]) == [name]
        assert_allclose(found["estimate"], model.params.iloc[2])
    assert list(model.means("estimate")["estimate_"]) == [0, 1]


def test_what_the_data_cannot_give_is_nan(births):
    holed = glmkit.glm("low ~ race * smoke", births.query("race != 'black' or smoke == 0"))
    assert list(holed.contrast("smoke", by="race")["estimate"].isna()) == [False, True, False]
    separated = glmkit.glm("low ~ C(ftv) + smoke", births).contrast("ftv")
    without = glmkit.glm("low ~ C(ftv) + smoke", births.query("ftv < 6")).contrast("ftv")
    assert_allclose(separated[FIGURES], [*without[FIGURES].to_numpy(), [np.nan] * 5], rtol=1e-6)
    inverse = glmkit.glm("bwt ~ lwt", births, family="gamma", link="inverse")
    assert list(inverse.means("lwt", values=[100, 1e4])["estimate"].isna()) == [False, True]


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("rase", {}, "Did you mean 'race'"),
        ("race", {"values": ["white", "green"]}, "'green', which 'race' never is"),
        ("race", {"values": ["white"]}, "needs two values"),
        ("race", {"values": {"lwt": [1, 2]}}, "not being set"),
        ("lwt", {"values": [1, 1]}, "twice"),
        ("lwt", {"values": [1, None]}, "no gaps"),
        ("lwt", {"values": ["a", "b"]}, "must be finite numbers"),
        ("lwt", {"values": [1, np.inf]}, "must be finite numbers"),
        ("lwt", {"values": range(2000)}, "limit is 1,000"),
        ("lwt", {"values": range(100), "pairs": True}, "4,950 contrasts"),
        ("lwt", {"by": "lwt"}, "another column"),
        ("lwt", {"by": "smoke"}, "Add their interaction"),
        ("race", {"adjust": "tukey"}, "for all pairs"),
        ("race", {"measure": "odds"}, "'difference' or 'ratio'"),
    ],
)
def test_bad_requests_are_refused(models, column, options, message):
    with pytest.raises(glmkit.GlmkitError, match=message):
        models["logit"].contrast(column, **options)


def test_what_a_model_cannot_do_is_refused(births, models, tmp_path):
    models["logit"].save(tmp_path / "model.json")
    with pytest.raises(glmkit.GlmkitError, match="needs the training rows"):
        glmkit.load(tmp_path / "model.json").means("race")
    selection = glmkit.stepwise(births, "low", exclude=["bwt", "w", "clinic"])
    with pytest.raises(glmkit.GlmkitError, match="cannot allow for a search"):
        selection.contrast("race", pairs=True, adjust="tukey")
    with pytest.raises(glmkit.GlmkitError, match="keep="):
        selection.means("ftv")


def test_risks_are_standardised_over_the_imputed_values_with_their_spread():
    random = np.random.default_rng(0)
    z, x = random.normal(size=6_000), np.arange(6_000) % 2
    y = random.random(6_000) < expit(x + 2 * z - 3)
    data = pd.DataFrame({"x": x, "y": y, "z": np.where(random.random(6_000) < 0.5, np.nan, z)})
    model = glmkit.glm("y ~ x + z", data, missing=glmkit.Impute(copies=5))
    # Since x is balanced, each risk is its group's own. Gaps filled by a mean give far less.
    assert_allclose(model.means("x")["estimate"], data.groupby("x")["y"].mean(), rtol=0.08)


def test_intervals_cover_a_simulated_risk_ratio():
    random, covered = np.random.default_rng(0), 0
    z, x = random.normal(size=400), np.arange(400) % 2
    truth = expit(z).mean() / expit(z - 1).mean()
    for _ in range(100):
        data = pd.DataFrame({"x": x, "z": z, "y": random.random(400) < expit(x + z - 1)})
        found = glmkit.glm("y ~ x + z", data).contrast("x", measure="ratio", level=0.8).iloc[0]
        covered += found["conf_low"] < truth < found["conf_high"]
    assert 70 <= covered <= 90
