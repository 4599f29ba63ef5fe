import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import logit
from sklearn.metrics import roc_auc_score

import glmkit
from glmkit.resampling.stability import noise_inclusion
from tests.resampling.common import TERMS, folds_of, resample, select

# Searches on resampled frames may separate, and say so.
pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.mark.parametrize(
    ("response", "options"),
    [
        ("normal", {}),
        ("normal", {"criterion": "bic", "weights": "w"}),
        ("normal", {"criterion": "aicc", "direction": "backward"}),
        ("normal", {"criterion": glmkit.PValues(0.1, 0.2)}),
        ("normal", {"verb": glmkit.best_subset, "keep": "d"}),
        ("binary", {}),
        ("binary", {"criterion": "ebic", "link": "probit"}),
        ("binary", {"criterion": glmkit.PValues(), "candidates": [*TERMS, "a:f"]}),
        ("binary", {"verb": glmkit.best_subset, "criterion": 3}),
        ("hits", {"trials": "size", "criterion": "bic"}),
        ("hits", {"trials": "size", "family": "quasi-binomial"}),
        ("count", {"exposure": "time"}),
        ("count", {"exposure": "time", "criterion": "qaic"}),
        ("count", {"exposure": "time", "family": "negative-binomial"}),
        ("positive", {"family": "gamma", "link": "log", "weights": "w"}),
        ("kind", {}),
        ("kind", {"family": "one-vs-rest"}),
    ],
)
def test_each_resample_gets_the_search_of_the_resampled_frame(data, response, options):
    selection = select(data, response, **options)
    found = selection.validate(7, method="bootstrap")
    models = [select(resample(data, number), response, **options) for number in range(7)]
    for term, share in found.inclusion.items():
        assert share == np.mean([term in model.terms for model in models])
    counts = pd.Series([frozenset(model.terms) for model in models]).value_counts()
    came_up = found.models[found.models["count"] > 0]
    assert dict(zip(map(frozenset, came_up["terms"]), came_up["count"], strict=True)) == dict(
        counts
    )
    assert found.recurrence == counts.get(frozenset(selection.terms), 0) / 7

    def spread(model):
        params = model.params.stack() if response == "kind" else model.params
        return params.reindex(found.coefficients.index, fill_value=0)

    draws = np.array([spread(model) for model in models])
    expected = [spread(selection), draws.min(axis=0), np.median(draws, axis=0), draws.max(axis=0)]
    limits = found.coefficients[["estimate", "low", "median", "high"]]
    np.testing.assert_allclose(limits.T, expected, atol=1e-5)

    def scores(model, frame=None):
        return pd.Series(model.evaluate(frame).metrics)[found.performance.index[:-1]]

    optimism = pd.DataFrame([scores(model) - scores(model, data) for model in models]).mean()
    expected = [scores(selection), optimism, scores(selection) - optimism]
    np.testing.assert_allclose(found.performance[:-1].T, expected, atol=1e-5)


def slope(y, odds):
    return sm.Logit(np.asarray(y), sm.add_constant(np.asarray(odds))).fit(disp=0).params[1]


def test_optimism_equals_a_plain_bootstrap(data):
    def scores(fit, frame):
        y, chances = frame["binary"], fit.predict(frame)
        return np.array(
            [roc_auc_score(y, chances), np.mean((y - chances) ** 2), slope(y, logit(chances))]
        )

    def fitted(frame):
        return sm.Logit.from_formula(select(frame, "binary").formula, frame).fit(disp=0)

    frames = [resample(data, number, seed=3) for number in range(10)]
    gaps = [scores(fit := fitted(frame), frame) - scores(fit, data) for frame in frames]
    found = select(data, "binary").validate(10, seed=3, method="bootstrap").performance
    assert list(found.index) == ["auc", "brier", "calibration_slope"]
    assert list(found) == ["apparent", "optimism", "corrected"]
    np.testing.assert_allclose(found["apparent"], scores(fitted(data), data), atol=1e-6)
    np.testing.assert_allclose(found["optimism"], np.mean(gaps, axis=0), atol=1e-6)


def held_out(data, response, groups=None):
    selection, pieces = select(data, response), []
    for repeat in range(2):
        folds = folds_of(selection, repeat, 4, groups)
        for fold in range(4):
            train, test = data[folds != fold], data[folds == fold]
            columns = {"y": test[response], "mean": select(train, response).predict(test)}
            pieces.append(pd.DataFrame(columns).assign(base=train[response].mean()))
    return pieces, selection.validate(1, folds=4, groups=groups).performance["corrected"]


@pytest.mark.parametrize("groups", [None, "site"])
def test_cross_validation_of_classes_equals_a_plain_loop(data, groups):
    pieces, found = held_out(data, "binary", groups)
    rows = pd.concat(pieces)
    pairs = [piece["y"].sum() * (1 - piece["y"]).sum() for piece in pieces]
    expected = [
        np.average([roc_auc_score(piece["y"], piece["mean"]) for piece in pieces], weights=pairs),
        np.mean((rows["y"] - rows["mean"]) ** 2),
        slope(rows["y"], logit(rows["mean"]) - logit(rows["base"])),
    ]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_cross_validation_of_numbers_equals_a_plain_loop(data):
    pieces, found = held_out(data, "normal")
    rows, centred = pd.concat(pieces), pd.concat([piece - piece.mean() for piece in pieces])
    mse = np.mean((rows["y"] - rows["mean"]) ** 2)
    expected = {
        "r2": 1 - mse / data["normal"].var(ddof=0),
        "rmse": mse**0.5,
        "correlation": centred["y"].corr(centred["mean"]),
        "calibration_slope": np.polyfit(rows["mean"] - rows["base"], rows["y"], 1)[0],
    }
    assert found.to_dict() == pytest.approx(expected)


def test_on_pure_noise_the_apparent_auc_is_high_and_the_corrected_is_a_half():
    aucs = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        noise = pd.DataFrame(rng.normal(size=(200, 30))).add_prefix("x")
        selection = glmkit.stepwise(noise.assign(y=rng.integers(2, size=200)), "y")
        aucs.append(selection.validate(1, repeats=1).performance.loc["auc"])
    means = pd.DataFrame(aucs).mean()
    assert means["apparent"] > 0.62
    assert means["corrected"] == pytest.approx(0.5, abs=0.03)  # under 3 standard errors


@pytest.mark.parametrize("intercept", [True, False])
def test_a_search_that_finds_nothing_gets_exactly_a_half(data, intercept):
    found = select(data, "binary", criterion=1e6, intercept=intercept).validate(3)
    assert found.performance.loc["auc"].tolist() == [0.5, 0, 0.5]
    assert found.performance.loc["calibration_slope"].isna().all()
    assert found.recurrence == 1
    assert "(no terms)" in repr(found.models_table())


@pytest.mark.parametrize(("hurdle", "df"), [(2, 1), (4, 2), (5.3, 1)])
def test_the_noise_formula_against_simulation(hurdle, df):
    first, second = np.random.default_rng(0).normal(size=(2, 400_000, df))
    chosen, again = (first**2).sum(axis=1) > hurdle, ((first + second) ** 2).sum(axis=1) > hurdle
    assert noise_inclusion(hurdle, df, False) == pytest.approx(again.mean(), abs=0.003)
    assert noise_inclusion(hurdle, df, True) == pytest.approx(again[chosen].mean(), abs=0.012)


@pytest.mark.parametrize(
    ("response", "criterion", "hurdle", "df"),
    [
        ("binary", "aic", 2, 1),
        ("binary", "bic", np.log(120), 1),
        ("kind", "bic", 2 * np.log(120), 2),
        ("normal", glmkit.PValues(0.01, 0.1), stats.chi2.isf(0.01, 1), 1),
    ],
)
def test_noise_follows_the_criterion(data, response, criterion, hurdle, df):
    found = select(data, response, criterion=criterion, keep="b").validate(1, folds=2).stability
    assert not found.loc["d", "chosen"]
    assert found.loc["d", "noise"] == pytest.approx(stats.chi2.sf(hurdle / 2, df), abs=1e-6)
    assert np.isnan(found.loc["b", "noise"])
    assert found.loc["b", "inclusion"] == 1


def test_sign_stability_and_percentiles(data):
    found = select(data, "normal").validate(80, folds=2).coefficients.loc["c"]
    draws = np.array([select(resample(data, i), "normal").params.get("c", 0) for i in range(80)])
    signs = np.sign(draws[draws != 0])
    usual = np.sign(found["estimate"]) or np.sign(signs.sum())
    assert found["same_sign"] == np.mean(signs == usual)
    assert [found["low"], found["high"]] == pytest.approx(np.sort(draws)[[1, 77]])


def test_clusters_are_drawn_whole_and_never_straddle_folds(data):
    selection = select(data, "binary")
    found = selection.validate(6, groups="site", folds=20)
    members = [rows for _, rows in data.groupby("site")]
    draws = [np.random.default_rng([0, i]).integers(24, size=24) for i in range(6)]
    models = [select(pd.concat([members[k] for k in drawn]), "binary") for drawn in draws]
    assert found.inclusion.to_dict() == {
        term: np.mean([term in model.terms for model in models]) for term in TERMS
    }
    assert found.folds == 12
    folds = pd.Series(folds_of(selection, 0, 12, "site"))
    assert (folds.groupby(data["site"]).nunique() == 1).all()
    assert "24 clusters in 'site'" in " ".join(repr(found).split())


def test_groups_follow_the_rows_used(data):
    gappy = data.assign(a=data["a"].mask(data.index < 5), site=data["site"].mask(data.index < 5))
    first, second = (
        select(frame, "normal").validate(5, groups="site") for frame in (gappy, data[5:])
    )
    pd.testing.assert_frame_equal(first.performance, second.performance)
