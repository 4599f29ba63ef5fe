"""cut, lump, is.na, %in% and tied knots. functions.R made the simulated rows and R's fits."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import glmkit
from glmkit import GlmkitError, Impute

R = json.loads(Path(__file__).with_name("functions.json").read_text())
CURVES = [formula for formula in R["fits"] if "s(" in formula]


@pytest.fixture
def rows():
    return pd.DataFrame(R["data"])


@pytest.mark.parametrize("formula", R["fits"])
def test_a_fit_is_rs_in_memory_on_dask_and_once_saved(formula, rows, tmp_path):
    model, expected = glmkit.glm(formula, rows), R["fits"][formula]
    assert model.nobs == len(rows)
    assert model.deviance == pytest.approx(expected["deviance"], rel=1e-10)
    assert len(model.params) == len(expected["coefficients"])
    if formula not in CURVES:
        assert_allclose(model.params, expected["coefficients"], rtol=1e-9)
        assert_allclose(glmkit.glm(formula, dd.from_pandas(rows, 3)).params, model.params)
    model.save(tmp_path / "model.json")
    errors = rows["y"] - glmkit.load(tmp_path / "model.json").predict(rows)
    assert errors @ errors == pytest.approx(expected["deviance"], rel=1e-10)


@pytest.mark.parametrize("formula", [formula for formula in R["fits"] if "is.na" not in formula])
def test_the_patsy_text_is_the_same_model(formula, rows):
    twin = glmkit.glm(formula, rows).statsmodels.model
    refit = smf.glm(str(twin.formula), twin.data.frame, eval_env={"np": np}).fit()
    assert refit.deviance == pytest.approx(R["fits"][formula]["deviance"], rel=1e-8)


@pytest.mark.parametrize("formula", ["y ~ is.na(gappy)", "y ~ lump(k) + k:z"])
def test_what_patsy_cannot_spell_is_refused(formula, rows):
    with pytest.raises(GlmkitError, match="compute it as a column"):
        _ = glmkit.glm(formula, rows).statsmodels


def test_intervals_are_named_by_their_breaks(rows):
    model = glmkit.glm("y ~ 0 + cut(x, c(1, 2.5, 25000, Inf), include.lowest=TRUE)", rows)
    assert model.record.recipe.variables[0].levels == ("[1,2.5]", "(2.5,25000]")


def test_a_column_may_be_called_inf(rows):
    assert "Inf" in glmkit.glm("y ~ Inf", rows.assign(Inf=rows["z"])).params


@pytest.mark.parametrize("missing", ["drop", "indicator", Impute(copies=2)])
def test_unseen_levels_join_the_rare_ones(missing, rows, tmp_path):
    rows["g"] = rows["g"].replace("e", "rare secret").mask(rows.index < 3)
    glmkit.glm("y ~ lump(g)", rows, missing=missing).save(tmp_path / "model.json")
    new = pd.DataFrame({"g": ["d", "never seen", " A ", "a"]})
    rare, unseen, respelt, common = glmkit.load(tmp_path / "model.json").predict(new)
    assert unseen == rare != common == respelt
    if missing == "drop":
        assert "secret" not in (tmp_path / "model.json").read_text()


def test_a_level_called_other_takes_the_rare_ones(rows):
    model = glmkit.glm("y ~ lump(g)", rows.replace({"g": {"a": "other"}}))
    assert model.record.recipe.variables[0].levels == ("b", "c", "other")


def test_with_no_rare_level_there_is_no_estimate_for_a_new_one(rows):
    with pytest.raises(GlmkitError, match="None was rare"):
        glmkit.glm("y ~ lump(g, min=1)", rows).predict(pd.DataFrame({"g": ["new"]}))


def test_a_rare_genotype_is_never_taken_for_a_common_one(rows):
    rows["g"] = ["AA"] * 84 + ["Aa"] * 6
    with pytest.raises(GlmkitError, match="rare level 'Aa' for 'AA'"):
        glmkit.glm("y ~ lump(g)", rows)


@pytest.mark.parametrize("missing", ["indicator", "auto", Impute(copies=2)])
def test_is_na_sees_the_gaps_that_are_filled(missing, rows, tmp_path):
    rows["gappy"] = rows["z"].mask(rows.index < 4)
    rows["y"] = 10 * rows["gappy"].isna() + rows["y"] / 100
    model = glmkit.stepwise(rows, "y ~ is.na(gappy) + gappy + x", keep="gappy", missing=missing)
    assert model.params["is.na(gappy)[True]"] == pytest.approx(10, abs=0.1)
    effects = model.marginal_effects().set_index("term")["estimate"]
    assert_allclose(
        effects[["is.na(gappy)", "gappy"]], model.params[["is.na(gappy)[True]", "gappy"]]
    )
    model.save(tmp_path / "model.json")
    assert_allclose(glmkit.load(tmp_path / "model.json").predict(rows), rows["y"], atol=0.1)


def test_is_na_beside_a_flagged_column_on_dask(rows):
    model = glmkit.glm("y ~ is.na(gappy) + gappy", dd.from_pandas(rows, 3), missing="indicator")
    expected = R["fits"]["y ~ is.na(gappy) + ifelse(is.na(gappy), 0, gappy)"]
    assert model.deviance == pytest.approx(expected["deviance"], rel=1e-10)
    assert len(model.params) == 3


def test_marginal_effects_of_a_linear_model_are_its_coefficients(rows):
    formula = "y ~ cut(x, c(0, 4, 9)) + lump(g) + I(k %in% 2) + ifelse(is.na(gappy), 0, gappy)"
    model = glmkit.glm(formula, rows)
    assert_allclose(model.marginal_effects()["estimate"], model.params[1:], rtol=1e-6)


def test_a_gap_is_not_taken_to_be_outside_a_list(rows):
    assert glmkit.glm("y ~ I(gappy %in% c(0, 1)) + z", rows).nobs == 70


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("cut(x, c(1, 5, 9))", r"'x' is 1.0 in row \d+\. That is outside cut"),
        ("cut(x, 3)", "two or more different breaks"),
        ('cut(x, c(0, 5, 9), labels="a")', "2 different labels"),
        ("log(cut(x, c(0, 9)))", "not one number a row"),
        ("ns(x, knots=c(3, Inf))", "list of numbers"),
        ('I(lump(g) == "Other")', "can only be a term"),
        ("lump(g, min=0)", "number of rows"),
        ("is.na(log(x))", "must test a column"),
        ("is.na(gappy) + gappy", "would see no gap in 'gappy'"),
        ("I(is.na(gappy) * gappy)", "where 'gappy' is missing"),
        ("I(x %in% k)", "a list on the right"),
        ("I(x %% 2 %in% c(0))", "one value on the left"),
        ("rcs(x, 4)", r"Use ns\("),
        ("s(x)", r"Use ns\("),
        ("Surv(x, k)", "Survival times are not supported"),
        ("fct_lump(g)", r"Use lump\("),
    ],
)
def test_a_refusal_names_its_cause(term, message, rows):
    with pytest.raises(GlmkitError, match=message):
        glmkit.glm(f"y ~ {term}", rows)


@pytest.mark.parametrize("term", ["gappy", "ifelse(is.na(gappy), 0, gappy)"])
def test_a_row_that_is_given_a_value_has_no_gap(term, rows):
    model = glmkit.glm(f"y ~ is.na(gappy) + {term}", rows, missing="indicator")
    means = model.means("gappy")
    assert_allclose(
        means["estimate"], model.params["Intercept"] + model.params[term] * means["gappy"]
    )


@pytest.mark.parametrize(
    ("terms", "on_dask"),
    [
        ("ns(z, df=4) + bs(gappy, df=5) + cr(x, df=3, constraints='center')", False),
        ("ns(floor, df=4) + ns(z, df=3, Boundary.knots=c(-1, 1))", False),
        ("scale(z) + center(gappy) + minmax(tied) + poly(x, 2) + lump(g, min=15)", True),
    ],
)
def test_frequencies_count_as_the_rows_written_out(terms, on_dask, rows):
    rows["n"] = np.random.default_rng(0).integers(0, 9, len(rows))
    expected = glmkit.glm(f"y ~ {terms}", rows.loc[rows.index.repeat(rows["n"])]).params
    for data in [rows, dd.from_pandas(rows, 3)][: 1 + on_dask]:
        model = glmkit.glm(f"y ~ {terms}", data, weights="n", weight_type="frequency")
        pd.testing.assert_series_equal(model.params, expected, rtol=1e-8)
