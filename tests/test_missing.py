"""Rows with gaps: left out, imputed or flagged. The data are simulated."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import glmkit
from glmkit import GlmkitError, Impute

FORMULA = "y ~ x + z + g"


def simulated(share=0.15, rows=400, seed=0):
    random = np.random.default_rng(seed)
    x, noise, other = random.normal(size=(3, rows))
    frame = pd.DataFrame({"x": x, "z": x / 2 + other, "noise": noise})
    frame["g"] = random.choice(list("abc"), rows)
    frame["y"] = 1.0 * (random.logistic(size=rows) < x + frame["z"] + (frame["g"] == "b"))
    for name in ("x", "g"):
        frame.loc[random.random(rows) < share, name] = None
    return frame


def test_glm_drops_by_default_and_a_search_uses_every_row_with_an_outcome():
    data = simulated()
    data.loc[:9, "y"] = np.nan
    assert glmkit.glm(FORMULA, data).nobs == len(data.dropna())
    assert glmkit.stepwise(data, "y", missing="drop").nobs == len(data.dropna())
    selection = glmkit.stepwise(data, "y")
    assert selection.nobs == 390
    assert {"x", "z", "g"} <= set(selection.terms)
    for text in (str(selection), str(selection.summary())):
        assert "imputed by chained equations" in " ".join(text.split())


@pytest.mark.parametrize(("gaps", "used"), [(20, 380), (21, 400)])
def test_auto_keeps_to_complete_rows_while_they_are_95_per_cent(gaps, used):
    data = simulated(share=0)
    data.loc[: gaps - 1, "x"] = np.nan
    assert glmkit.stepwise(data, "y").nobs == used


def test_only_candidates_over_half_empty_are_left_out_and_they_are_named(tmp_path):
    data = simulated(share=0)
    data.loc[:199, "x"] = data.loc[:200, "noise"] = np.nan
    selection = glmkit.stepwise(data, "y")
    assert "x" in selection.terms
    assert "201 of 400" in selection.excluded.set_index("term").loc["noise", "reason"]
    selection.report(tmp_path / "page.html")
    methods = (tmp_path / "page.html").read_text("utf-8").partition("<blockquote")[2]
    for text in (str(selection), " ".join(selection.summary().notes), methods):
        assert "noise" in text
        assert "imputed" in text


@pytest.mark.parametrize("family", ["binomial", "gaussian"])
def test_pooling_follows_rubin_and_barnard(family):
    data = simulated()
    model = glmkit.glm(FORMULA, data, family=family, missing=Impute(copies=6))
    twin = getattr(sm.families, family.title())()
    copies = [design.frame for design in model.record.design.imputed()]
    for copy in copies:
        assert copy.notna().all(axis=None)
        assert (copy == data[copy.columns]).sum().equals(data[copy.columns].notna().sum())
    fits = [smf.glm(FORMULA, copy, family=twin).fit(tol=1e-14) for copy in copies]
    order = ["Intercept", "x", "z", "g[T.b]", "g[T.c]"]
    values, errors = (
        np.array([getattr(f, name)[order] for f in fits]) for name in ("params", "bse")
    )
    between = (1 + 1 / 6) * values.var(axis=0, ddof=1)
    total = (errors**2).mean(axis=0) + between
    share = between / total
    df = 1 / (share**2 / 5 + 398 / (396 * 395 * (1 - share)))
    np.testing.assert_allclose(model.params, values.mean(axis=0), rtol=1e-7)
    np.testing.assert_allclose(model.bse, total**0.5, rtol=1e-6)
    expected = 2 * stats.t.sf(np.abs(values.mean(axis=0)) / total**0.5, df)
    np.testing.assert_allclose(model.pvalues, expected, rtol=1e-4)
    np.testing.assert_allclose(model.summary().to_frame().dropna()["p-value"], expected, rtol=1e-4)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_frequencies_are_imputed_as_the_expanded_rows_are(family):
    data = simulated(share=0.25, rows=150).assign(w=np.arange(150) % 20 + 1)
    expanded = data.loc[data.index.repeat(data["w"])]
    options = {"family": family, "missing": Impute(30)}
    found = glmkit.glm(FORMULA, data, weights="w", weight_type="frequency", **options)
    expected = glmkit.glm(FORMULA, expanded, **options)
    assert (found.nobs, len(found.predict())) == (len(expanded), 150)
    np.testing.assert_array_less((found.params - expected.params).abs(), 0.6 * expected.bse)
    np.testing.assert_allclose(found.bse, expected.bse, rtol=0.2)


def test_auto_and_indicators_count_observations_and_not_rows():
    data = simulated()
    data["w"] = np.where(data.isna().any(axis=1), 1, np.where(data["x"] > 0, 20, 10))
    expanded, options = data.loc[data.index.repeat(data["w"])], {"weight_type": "frequency"}
    for missing in ("auto", "indicator"):
        found = glmkit.glm(FORMULA, data, missing=missing, weights="w", **options)
        expected = glmkit.glm(FORMULA, expanded, missing=missing)
        assert found.nobs == expected.nobs
        np.testing.assert_allclose(found.params, expected.params, rtol=1e-7)


def test_a_search_with_frequencies_and_gaps_is_checked_and_validated():
    data = simulated(rows=150).assign(w=np.arange(150) % 4 + 1)
    options = {"weights": "w", "weight_type": "frequency", "missing": Impute(3)}
    selection = glmkit.stepwise(data, "y", family="poisson", **options)
    assert selection.nobs == data["w"].sum()
    assert not any(finding.serious for finding in selection.check())
    assert selection.validate(2, folds=2, repeats=1).performance["corrected"].notna().all()
    with pytest.raises(GlmkitError, match=r"limit of 200,000.*missing='drop'"):
        glmkit.stepwise(data.assign(w=10**6), "y", **options)


@pytest.mark.parametrize("role", ["exposure", "trials"])
def test_counts_that_tell_unequal_amounts_are_imputed_without_bias(role):
    random, rows = np.random.default_rng(5), 10_000
    x, z = random.normal(size=(2, rows))
    data = pd.DataFrame({"x": x, "z": z, "g": random.random(rows) < 0.3})
    data["size"] = np.ceil(random.lognormal(0.5, 1.2, rows)).astype(int)
    mean = np.exp(0.5 * x - 0.5 * z + 0.5 * data["g"] - 1)
    data["y"] = {
        "exposure": random.poisson(data["size"] * mean),
        "trials": random.binomial(data["size"], mean / (1 + mean)),
    }[role]
    whole = glmkit.glm(FORMULA, data, **{role: "size"})
    for name in ("x", "z", "g"):
        data[name] = data[name].mask(random.random(rows) < np.where(data["y"] > 0, 0.3, 0.1))
    found = glmkit.glm(FORMULA, data, missing=Impute(8), **{role: "size"})
    np.testing.assert_allclose(found.params, whole.params, atol=0.03)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "ordinal", "multinomial"])
def test_curves_and_interactions_keep_their_strength(family):
    random, rows = np.random.default_rng(6), 6_000
    x, z, u = random.normal(size=(3, rows))
    eta = x * z + np.abs(u)
    latent = eta + random.logistic(size=rows)
    y = {
        "gaussian": latent,
        "binomial": latent > 1,
        "ordinal": np.digitize(latent, [0, 2]),
        "multinomial": (np.outer(eta, [0, 1, -1]) + random.gumbel(size=(rows, 3))).argmax(axis=1),
    }[family]
    data = pd.DataFrame({"x": x, "z": z, "u": u, "y": y})
    formula = "y ~ x * z + ns(u, knots=c(-0.5, 0.5))"
    whole = glmkit.glm(formula, data, family=family)
    data[["x", "u"]] = data[["x", "u"]].mask(random.random((rows, 2)) < 0.3)
    found = glmkit.glm(formula, data, family=family, missing=Impute(3))
    np.testing.assert_array_less(np.abs(found.params - whole.params), 3 * whole.bse)


def test_a_gap_is_imputed_from_the_rest_of_its_cluster():
    random, site = np.random.default_rng(7), np.arange(400) % 40
    size = random.normal(size=40)[site]
    data = pd.DataFrame({"size": size, "site": site, "y": size / 4 + random.normal(size=400)})
    data["size"] = data["size"].mask(random.random(400) < 0.3)
    model = glmkit.glm("y ~ size", data, cluster="site", missing=Impute(3))
    for copy in model.record.design.imputed():
        assert np.abs(copy.frame["size"] - size).mean() < 0.03


@pytest.mark.parametrize("size", [1, 2, 100])
def test_clusters_of_any_size_leave_imputed_values_their_spread(size):
    data = simulated(share=0.3).assign(site=np.arange(400) // size)
    model = glmkit.glm(FORMULA, data, cluster="site", missing=Impute(4))
    drawn = [copy.frame["x"][data["x"].isna()] for copy in model.record.design.imputed()]
    assert np.std(drawn) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("share", [0, 0.15])
def test_the_stacked_copies_have_the_deviance_of_all_the_copies_written_out(share):
    data = simulated().assign(x=simulated(share)["x"])
    model = glmkit.glm(FORMULA, data, missing=Impute(5))
    written = pd.concat(copy.frame for copy in model.record.design.imputed())
    expected = smf.glm(FORMULA, written.reset_index(), family=sm.families.Binomial()).fit()
    assert model.deviance == pytest.approx(expected.deviance / 5, rel=1e-9)


def test_imputation_is_seeded():
    fits = [glmkit.glm(FORMULA, simulated(), missing=Impute(3, seed)).params for seed in (1, 1, 2)]
    assert fits[0].equals(fits[1])
    assert not fits[0].equals(fits[2])


def test_the_order_of_the_terms_does_not_change_the_draws():
    data, options = simulated(), {"missing": Impute(2)}
    for first, second in (
        [glmkit.glm(formula, data, **options) for formula in (FORMULA, "y ~ g + z + x")],
        [glmkit.stepwise(data, "y", candidates=list(order), **options) for order in ("xzg", "gzx")],
    ):
        np.testing.assert_allclose(first.params, second.params[first.params.index], rtol=1e-7)


def test_indicators_are_those_made_by_hand():
    data = simulated()
    by_hand = data.assign(flag=data["x"].isna() * 1, x=data["x"].fillna(data["x"].mean()))
    expected = smf.glm(
        FORMULA + " + flag", by_hand.fillna({"g": "z"}), family=sm.families.Binomial()
    ).fit()
    model = glmkit.glm(FORMULA, data, missing="indicator")
    assert list(model.params.index)[3:] == ["g[b]", "g[c]", "g[(missing)]", "x missing"]
    np.testing.assert_allclose(sorted(model.params), sorted(expected.params), rtol=1e-7)
    np.testing.assert_allclose(model.predict(data), expected.fittedvalues, rtol=1e-7)
    lazy = glmkit.glm(FORMULA, dd.from_pandas(data, 3), missing="indicator")
    np.testing.assert_allclose(lazy.params, model.params, rtol=1e-9)


@pytest.mark.parametrize("missing", ["impute", "indicator"])
@pytest.mark.parametrize("verb", ["glm", "stepwise", "best_subset"])
def test_new_rows_with_gaps_are_scored_without_their_outcome(verb, missing, tmp_path):
    data, new = simulated(), simulated(rows=60, seed=1)
    new.loc[:4, "z"] = np.nan  # which had no gaps in the fit
    arguments = (FORMULA, data) if verb == "glm" else (data, "y")
    model = getattr(glmkit, verb)(*arguments, missing=missing)
    means = model.predict(new.drop(columns="y"))
    assert means.between(0, 1).all()
    assert model.predict(new[7:8]).item() == pytest.approx(means[7])
    assert model.predict(data).equals(model.predict())
    assert model.evaluate(new).nobs == 60
    assert model.evaluate(data).training
    assert model.predict_interval(new).notna().all(axis=None)
    assert model.marginal_effects()["conf_low"].notna().all()
    assert model.validate(3, folds=3, repeats=1).performance.loc["auc", "corrected"] > 0.75
    model.report(tmp_path / "page.html", new)
    model.save(tmp_path / "model.json")
    loaded = glmkit.load(tmp_path / "model.json")
    assert loaded.predict(new).equals(means)
    pd.testing.assert_frame_equal(loaded.tidy(level=0.9), model.tidy(level=0.9), rtol=1e-13)
    assert len(json.dumps(json.loads((tmp_path / "model.json").read_bytes())["recipe"])) < 3_000
    with pytest.raises(GlmkitError, match="'d' in row 0"):
        model.predict(new.assign(g=["d", *new["g"][1:]]))


def test_a_gap_is_filled_from_what_its_row_has():
    random = np.random.default_rng(0)
    x = random.normal(size=2_000)
    data = pd.DataFrame({"x": x, "z": x + 0.1 * random.normal(size=2_000), "y": 3 * x})
    data["y"] += random.normal(size=2_000)
    data.loc[::5, "x"] = np.nan
    model = glmkit.glm("y ~ x + z", data, missing=Impute(5))
    found = model.predict(pd.DataFrame({"x": np.nan, "z": [-1.0, 2.0]}))
    np.testing.assert_allclose(found, [-3, 6], atol=0.2)


@pytest.mark.parametrize("missing", ["impute", "indicator"])
def test_every_kind_of_column_can_have_gaps(missing):
    data, random = simulated(share=0), np.random.default_rng(1)
    data["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 99, 400), "D")
    data["flag"] = pd.array(random.random(400) < 0.5, dtype="boolean")
    data["code"] = pd.array(random.integers(1, 4, 400), dtype="Int64")
    data["size"] = np.exp(data["z"]).round(3).astype(str)
    data["g"] = pd.Categorical(data["g"], ["c", "b", "a"])
    data[7] = data["noise"]
    for name in ("day", "flag", "code", "size", "g", 7):
        data.loc[random.random(400) < 0.1, name] = None
    model = glmkit.glm(
        "y ~ day + flag + C(code) + log(size) + g * x + ns(`7`, 2)", data, missing=missing
    )
    assert model.nobs == 400
    assert {"flag[True]", "code[2]", "g[b]", "g[a]"} <= set(model.params.index)
    assert model.predict(data).notna().all()


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.statsmodels,
        lambda model: model.tidy(interval="profile"),
        lambda model: model.tidy(errors="HC3"),
        lambda model: model.tidy(errors="model"),
        lambda model: model.drop1(test="LR"),
    ],
)
def test_what_has_no_meaning_for_a_pooled_model_is_refused(use):
    with pytest.raises(GlmkitError, match=r"imput|pool|gaps"):
        use(glmkit.glm(FORMULA, simulated(), missing=Impute(2)))


def test_mistakes():
    data = simulated()
    with pytest.raises(GlmkitError, match=r"rows are complete.*missing='drop'"):
        glmkit.stepwise(dd.from_pandas(data, 2), "y")
    with pytest.raises(GlmkitError, match="Did you mean 'impute'"):
        glmkit.glm(FORMULA, data, missing="imput")
    with pytest.raises(GlmkitError, match="has a value for 'z'"):
        glmkit.glm(FORMULA, data.assign(z=np.nan), missing="impute")


def test_on_noise_a_gappy_column_is_not_favoured_and_validation_finds_nothing():
    taken, aucs = 0, []
    for seed in range(60):
        random = np.random.default_rng([16, seed])
        data = pd.DataFrame(random.normal(size=(150, 3)), columns=list("abc"))
        data["y"] = 1 * (random.random(150) < 0.5)
        data.loc[random.random(150) < 0.4, "a"] = np.nan
        selection = glmkit.stepwise(data, "y", missing=Impute(10), keep=["a"] * (seed < 8))
        if seed < 8:
            aucs.append(selection.validate(1, folds=5, repeats=1).performance["corrected"]["auc"])
        else:
            taken += "a" in selection.terms
    assert taken <= 0.27 * 52  # about 0.16, and 0.35 if imputed cells counted as real
    assert abs(np.mean(aucs) - 0.5) < 0.05
