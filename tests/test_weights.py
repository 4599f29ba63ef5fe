"""What weights and clusters mean for a fit and for a search."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glmkit
from benchmarks.design_effects import clustered, shares_taken, weighted
from glmkit import GlmkitError

HOUSING = pd.read_csv(Path(__file__).parent / "reference" / "data" / "housing.csv")


def simulated(rows=150):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["x", "z", "noise"])
    eta = frame["x"] + frame["z"] / 4
    frame["w"] = random.integers(0, 4, rows)
    frame["binomial"] = eta + random.logistic(size=rows) > 0
    frame["poisson"] = frame["negative-binomial"] = random.poisson(
        np.exp(eta) * random.gamma(4, 0.25, rows)
    )
    frame["gaussian"] = eta + random.normal(size=rows)
    frame["gamma"] = random.gamma(4, np.exp(eta / 4))
    return frame


@pytest.mark.parametrize(
    "family", ["binomial", "poisson", "negative-binomial", "gaussian", "gamma"]
)
def test_frequency_weights_give_the_figures_of_the_expanded_rows(family):
    data = simulated()
    options = {"candidates": ["x", "z", "noise"], "family": family, "criterion": "bic", "keep": "x"}
    found = glmkit.stepwise(data, family, weights="w", weight_type="frequency", **options)
    expanded = glmkit.stepwise(data.loc[data.index.repeat(data["w"])], family, **options)
    for figures in (
        lambda model: model.path,
        lambda model: model.glance().drop(columns="rows_left_out"),
        lambda model: model.tidy(),
        lambda model: model.tidy(errors="HC3"),
        lambda model: model.tidy(interval="profile"),
        lambda model: model.drop1(),
        lambda model: model.marginal_effects(),
        lambda model: model.evaluate().intervals,
    ):
        pd.testing.assert_frame_equal(figures(found), figures(expanded), rtol=1e-5)
    assert [each.kind for each in found.check()] == [each.kind for each in expanded.check()]


def test_a_table_of_counts_needs_no_option():
    selection = glmkit.stepwise(HOUSING, "Sat", weights="Freq")
    assert selection.nobs == 1_681
    assert "taken for counts of rows" in " ".join(selection.summary().notes)
    assert "few events" not in [found.kind for found in selection.check()]


@pytest.mark.parametrize(
    ("response", "weights", "meaning"),
    [
        ("binomial", lambda w: w + 0.5, "sampling"),
        ("poisson", lambda w: w + 0.5, "sampling"),
        ("binomial", lambda w: w, "frequency"),
        ("gaussian", lambda w: w + 0.5, "precision"),
        ("gaussian", lambda w: 500 + 800 * w, "precision"),
        ("gamma", lambda w: w, "precision"),
    ],
)
def test_the_one_reading_that_makes_sense(response, weights, meaning):
    data = simulated().assign(w=lambda frame: weights(frame["w"]))
    options = {"family": response, "weights": "w"}
    guessed = glmkit.glm(f"{response} ~ x", data, **options)
    told = glmkit.glm(f"{response} ~ x", data, weight_type=meaning, **options)
    assert guessed.tidy().equals(told.tidy())
    assert guessed.glance().equals(told.glance())
    assert ["taken for" in str(model) for model in (guessed, told)] == [True, False]


def test_a_rate_weighted_by_its_exposure_has_the_errors_of_its_count():
    data = simulated().assign(years=lambda frame: frame["w"] + 0.7)
    rate = glmkit.glm("I(poisson / years) ~ x", data, family="poisson", weights="years")
    np.testing.assert_allclose(rate.bse, glmkit.glm("poisson ~ x", data, exposure="years").bse)


def test_where_readings_differ_much_it_asks():
    data = simulated().assign(w=lambda frame: 500 + 800 * frame["w"])
    for frame in (data, data[["binomial", "x", "w"]]):
        with pytest.raises(GlmkitError, match=r"500 to 2,900.*weight_type='sampling'"):
            glmkit.glm("binomial ~ x", frame, weights="w")
    with pytest.raises(GlmkitError, match="cannot count rows"):
        glmkit.glm("binomial ~ x", data.assign(w=0.5), weights="w", weight_type="frequency")
    with pytest.raises(GlmkitError, match="Give weights= too"):
        glmkit.glm("binomial ~ x", data, weight_type="sampling")


@pytest.mark.parametrize("verb", ["glm", "stepwise"])
def test_it_asks_of_gaussian_weights_only_where_the_residuals_deny_that_they_are_precisions(verb):
    survey = weighted(np.random.default_rng(0), gaussian=True, spread=1.5)[0][["y", "x", "w"]]
    precise = survey.assign(y=survey["x"] + (survey["y"] - survey["x"]) / survey["w"] ** 0.5)

    def fit(data, **options):
        arguments = ("y ~ x", data) if verb == "glm" else (data, "y")
        return getattr(glmkit, verb)(*arguments, weights="w", **options)

    with pytest.raises(GlmkitError, match=r"about 2\.\d times.*weight_type='sampling'"):
        fit(survey)
    assert fit(survey, weight_type="precision").nobs == 1_000
    guessed, told = fit(precise), fit(precise, weight_type="precision")
    assert guessed.bse.equals(told.bse)
    assert ["taken for precisions" in str(each) for each in (guessed, told)] == [True, False]


@pytest.mark.parametrize("response", ["gaussian", "binomial"])
def test_weights_beside_clusters_are_taken_for_a_surveys(response):
    data = simulated().assign(w=lambda frame: 500 + 800 * frame["w"], site=np.arange(150) % 30)
    options = {"weights": "w", "cluster": "site"}
    guessed = glmkit.glm(f"{response} ~ x", data, **options)
    told = glmkit.glm(f"{response} ~ x", data, weight_type="sampling", **options)
    assert guessed.tidy().equals(told.tidy())
    assert "taken for sampling weights" in " ".join(str(guessed).split())


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("verb", [glmkit.stepwise, glmkit.best_subset])
def test_the_scale_of_sampling_weights_changes_nothing(verb, gaussian):
    frame, options = weighted(np.random.default_rng(0), gaussian=gaussian, rows=400)
    first, second = (verb(frame.assign(w=frame["w"] * k), "y", **options) for k in (1, 1e-6))
    pd.testing.assert_frame_equal(first.path, second.path)
    pd.testing.assert_frame_equal(first.tidy(), second.tidy())


def test_the_clusters_of_a_fit_reach_everything(tmp_path):
    frame, options = clustered(np.random.default_rng(0), clusters=40)
    selection = glmkit.stepwise(frame, "y", **options)
    assert "group" not in selection.excluded["term"].tolist()
    plain = glmkit.glm(selection.formula, frame)
    np.testing.assert_allclose(selection.bse, plain.tidy(cluster="group")["std_error"])
    assert set(selection.drop1()["test"]) == {"Wald"}
    assert selection.validate(2, folds=2, repeats=1).scheme.groups == "group"
    selection.report(tmp_path / "page.html")
    for text in (
        str(selection),
        str(selection.summary()),
        (tmp_path / "page.html").read_text("utf-8"),
    ):
        assert "clustered by group" in " ".join(text.split())


@pytest.mark.parametrize("study", ["Sampling weights, logistic", "30 clusters, logistic"])
def test_noise_is_taken_about_as_rarely_as_in_a_simple_sample(study):
    assert shares_taken(study, 40, 1).max() < 0.3  # 0.16 is AIC's own rate
    assert shares_taken(study, 10, 1, respected=False)[0] > 0.4


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])
def test_a_selected_model_that_separates_is_penalised_and_certain_of_nothing(family):
    random = np.random.default_rng(1)
    data = pd.DataFrame({"x": random.normal(size=200), "rare": np.arange(200) < 15})
    data["y"] = np.where(data["rare"], 0, random.binomial(1 + (family != "binomial"), 0.5, 200))
    with pytest.warns(glmkit.GlmkitWarning, match="Firth"):
        selection = glmkit.stepwise(data, "y", family=family)
    with pytest.warns(glmkit.GlmkitWarning, match="do not exist"):
        plain = glmkit.glm(selection.formula, data, family=family)
    firth = glmkit.glm(selection.formula, data, family=family, penalty=glmkit.Firth())
    assert selection.aic == pytest.approx(plain.aic) == selection.path["criterion"].iloc[-1]
    np.testing.assert_allclose(selection.params, firth.params, rtol=1e-6)
    assert selection.predict().min(axis=None) > 0.01
    assert "penalised" in str(selection.summary())
