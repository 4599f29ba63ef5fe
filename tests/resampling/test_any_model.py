"""Validation without a search, with clusters and frequencies, and whatever the order of levels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import glmkit
from glmkit import GlmkitError
from glmkit.fitting.estimation import fit_design
from glmkit.resampling.validating import sampler_of
from tests.resampling.common import folds_of, resample, select

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("normal ~ a + f", {}),
        ("binary ~ a + b + f", {"penalty": glmkit.Ridge(5.0)}),
        ("binary ~ a + b + f", {"penalty": glmkit.Firth()}),
        ("binary ~ a + b", {"solver": glmkit.GradientDescent(steps=5)}),
        ("count ~ a * f", {"exposure": "time", "family": "negative-binomial"}),
        ("kind ~ a + f", {}),
    ],
)
def test_each_resample_gets_the_fit_of_the_resampled_frame(data, formula, options):
    model = glmkit.glm(formula, data, **options)
    found = model.validate(3, method="bootstrap")
    models = [glmkit.glm(formula, resample(data, number), **options) for number in range(3)]
    draws = np.sort([np.ravel(each.params) for each in models], axis=0)
    np.testing.assert_allclose(found.coefficients[["low", "median", "high"]].T, draws, atol=1e-6)
    metric = found.performance.index[0]
    gaps = [
        each.evaluate().metrics[metric] - each.evaluate(data).metrics[metric] for each in models
    ]
    assert found.performance.loc[metric, "optimism"] == pytest.approx(np.mean(gaps), abs=1e-6)
    assert model.validation is found


def test_a_model_without_a_search_shows_no_inclusion(data):
    model = glmkit.glm("binary ~ a + f", data)
    found = model.validate(5)
    assert found.inclusion.empty
    assert "search" not in repr(found)
    assert "Inclusion" not in repr(model.summary())
    with pytest.raises(GlmkitError, match="not searched for"):
        found.stability_table()


def test_the_slope_of_counts_is_on_the_link_scale_with_the_offset_held(data):
    model, pieces = glmkit.glm("count ~ a + b + c + d", data, exposure="time"), []
    folds = folds_of(model, 0, 4)
    for fold in range(4):
        train, test = data[folds != fold], data[folds == fold]
        fit = glmkit.glm(model.formula, train, exposure="time")
        rates = [fit.predict(rows.assign(time=1)) for rows in (test, train)]
        pieces.append(np.log(rates[0] / rates[1].mean()))
    scores = sm.add_constant(pd.concat(pieces).sort_index().to_numpy())
    other = sm.GLM(data["count"], scores, sm.families.Poisson(), exposure=data["time"]).fit()
    found = model.validate(1, folds=4, repeats=1).performance.loc["calibration_slope"]
    assert found[["apparent", "corrected"]].tolist() == pytest.approx([1, other.params.iloc[1]])


@pytest.mark.parametrize("method", ["cross-validation", "bootstrap"])
@pytest.mark.parametrize("terms", ["a + f", "a * f", "f * I(b > 0)"])
def test_the_order_of_levels_does_not_matter(data, terms, method):
    levels = data["f"].mask(data.index == 0, "rare").mask(data.index.isin([1, 2]), "scarce")
    frame = data.assign(normal=data["normal"] + 4 * (levels == "q") + 9 * (data.index < 3))
    found = []
    for order in (
        ["rare", "scarce", *"pqr"],
        [*"qpr", "scarce", "rare"],
        ["scarce", *"rqp", "rare"],
    ):
        rows = frame.assign(f=pd.Categorical(levels, order))
        models = glmkit.glm(f"normal ~ {terms}", rows), glmkit.stepwise(rows, f"normal ~ {terms}")
        found.append([model.validate(4, folds=4, method=method) for model in models])
    for first, *others in zip(*found, strict=True):
        for other in others:
            pd.testing.assert_frame_equal(first.performance, other.performance, atol=1e-8)
            assert first.unscored == other.unscored > 0


@pytest.mark.parametrize("penalty", [None, glmkit.Ridge(1e-9)])
def test_rows_of_a_lost_level_are_left_out_as_evaluate_leaves_them_out(data, penalty):
    frame = data.assign(f=data["f"].mask(data.index == 0, "lone"))
    model = glmkit.glm("normal ~ a + f", frame, penalty=penalty)
    folds = folds_of(model, 0, 4)
    sse = sum(
        glmkit.glm(model.formula, frame[folds != k]).evaluate(frame[folds == k]).sse
        for k in range(4)
    )
    found = model.validate(1, folds=4, repeats=1)
    assert found.unscored == 1
    assert found.performance.loc["rmse", "corrected"] == pytest.approx((sse / 119) ** 0.5)


def test_a_held_out_mean_outside_the_range_is_not_scored():
    x = np.r_[np.linspace(0, 1, 29), 9]
    y = np.r_[np.random.default_rng(0).gamma(50, 1 / 50, 29) / (2 - x[:-1]), 1]
    model = glmkit.glm("y ~ x", pd.DataFrame({"x": x, "y": y}), family="gamma", link="inverse")
    found = model.validate(1, repeats=1)
    assert found.unscored == 1
    assert found.performance.loc["rmse", "corrected"] < 0.3


@pytest.mark.parametrize("searched", [False, True])
def test_each_fold_imputes_its_own_rows_and_fills_the_others_as_new_rows(data, searched):
    frame = data.assign(
        a=data["a"].mask(data.index % 3 == 0), f=data["f"].mask(data.index % 7 == 0)
    )
    frame["b"] += data["a"]

    def fit(rows):
        options = {"missing": glmkit.Impute(4)}
        if searched:
            return glmkit.stepwise(rows, "normal ~ a + b + f", keep="a", criterion=1e6, **options)
        return glmkit.glm("normal ~ a + b + f", rows, **options)

    model = fit(frame)
    folds = folds_of(model, 0, 3)
    sse = 0
    for k in range(3):
        # A fold is fitted to its copies stacked, which comes close to the mean of their fits.
        record = fit(frame[folds != k]).record
        sse += (
            glmkit.Model(fit_design(record.design, record.origin)).evaluate(frame[folds == k]).sse
        )
    found = model.validate(1, folds=3, repeats=1)
    assert found.performance.loc["rmse", "corrected"] == pytest.approx((sse / 120) ** 0.5)
    assert "imputed its own rows" in " ".join(repr(found).split())
    shrunk = model.shrink(factor=0.5)
    assert shrunk.params["a"] == pytest.approx(model.params["a"] / 2)
    assert shrunk.pvalues.isna().all()


def test_the_models_clusters_are_the_default_groups(data):
    found = glmkit.glm("binary ~ a", data, cluster="site").validate(4)
    expected = glmkit.glm("binary ~ a", data).validate(4, groups="site")
    pd.testing.assert_frame_equal(found.performance, expected.performance)
    assert found.units == 24


@pytest.mark.parametrize("method", ["cross-validation", "bootstrap"])
def test_frequencies_in_clusters_are_exactly_as_the_expanded_rows(data, method):
    counted = select(data, "binary", weights="size", weight_type="frequency")
    expanded = select(data.loc[data.index.repeat(data["size"])], "binary")
    found, expected = (
        each.validate(4, folds=3, groups="site", method=method) for each in (counted, expanded)
    )
    for name in ("performance", "stability", "coefficients"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name), atol=1e-6)


def test_frequencies_are_drawn_as_single_observations(data):
    model = glmkit.glm("binary ~ a", data, weights="size", weight_type="frequency")
    sampler, sizes = sampler_of(model.record.design, None, 0), data["size"].to_numpy()
    folds = np.array([[sampler.fold(k, 7, repeat) for k in range(7)] for repeat in range(40)])
    assert (folds.sum(axis=1) == sizes).all()
    assert np.ptp(folds.sum(axis=2)) == np.ptp(folds @ data["binary"].to_numpy()) == 1
    draws = np.array([sampler.resample(number) for number in range(200)])
    assert (draws.sum(axis=1) == sizes.sum()).all()
    # If rows were drawn whole, the variances would grow with the squares of the frequencies.
    assert ((folds - sizes / 7) ** 2 / sizes).mean() == pytest.approx(6 / 49, rel=0.05)
    assert ((draws - sizes) ** 2 / sizes).mean() == pytest.approx(1, rel=0.05)


def test_a_table_of_frequencies_validates_as_its_people_would(data):
    table = data.groupby(["binary", "f"], as_index=False).size()
    table["size"] *= 10**5
    model = glmkit.glm("binary ~ f", table, weights="size", weight_type="frequency")
    found = model.validate(3)
    assert found.units == 12 * 10**6
    assert found.performance["optimism"].abs().max() < 1e-3
    table["size"] *= 100
    with pytest.raises(GlmkitError, match="the most that can be resampled"):
        glmkit.glm("binary ~ f", table, weights="size", weight_type="frequency").validate()
