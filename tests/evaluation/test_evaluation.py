import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

import glmkit
from glmkit import GlmkitError
from glmkit.evaluation.metrics import Moments, brier
from glmkit.evaluation.ranking import MOST_BINS, Ranking


def simulated(seed, n=400):
    rng = np.random.default_rng(seed)
    x, g = rng.normal(size=n).round(1), rng.choice(list("abc"), n)
    eta, trials, time = x + (g == "b"), rng.integers(1, 6, n), rng.uniform(0.1, 9, n)
    noisy = eta + rng.logistic(size=n)
    return pd.DataFrame(
        {
            "x": x,
            "g": g,
            "w": rng.uniform(0.2, 3, n),
            "trials": trials,
            "time": time,
            "number": noisy,
            "flag": np.where(noisy > 0.5, "yes", "no"),
            "kind": np.array(["low", "middle", "top"])[np.digitize(noisy, [-0.5, 1])],
            "successes": rng.binomial(trials, expit(eta)),
            "count": rng.poisson(time * np.exp(eta / 2)),
            "size": rng.gamma(3, np.exp(eta / 2)),
        }
    )


def binary_metrics(y, p, w, threshold=0.5):
    guess, by = p >= threshold, {"sample_weight": w}
    slope = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    return {
        "accuracy": sk.accuracy_score(y, guess, **by),
        "precision": sk.precision_score(y, guess, **by),
        "recall": sk.recall_score(y, guess, **by),
        "specificity": sk.recall_score(y, guess, pos_label=0, **by),
        "f1": sk.f1_score(y, guess, **by),
        "auc": sk.roc_auc_score(y, p, **by),
        "log_loss": sk.log_loss(y, p, **by),
        "brier": sk.brier_score_loss(y, p, **by),
        "calibration_slope": slope.fit(logit(p)[:, None], y, **by).coef_.item(),
    }


def as_given(weights):
    """Sampling weights would be scaled to a mean of 1."""
    return {"weights": weights, "weight_type": weights and "precision"}


def agree(evaluation, expected):
    assert {name: getattr(evaluation, name) for name in expected} == pytest.approx(expected, 1e-8)


def test_the_textbook_run(original):
    data = original("quality")
    train, test = glmkit.split(data, 66, seed=1)
    candidates = list(data.loc[:, "InpatientDays":"ClaimLines"])
    found = glmkit.stepwise(train, "PoorCare", candidates=candidates, intercept=False).evaluate(
        test
    )
    assert found.correlation == pytest.approx(0.302083672512, abs=1e-11)
    assert found.sse == pytest.approx(14.4166494065637, abs=1e-10)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    ("response", "family", "power"),
    [("number", "gaussian", 0), ("count", "poisson", 1), ("size", "gamma", 2)],
)
def test_numbers_agree_with_scikit_learn(response, family, power, weights):
    train, test = simulated(0), simulated(1)
    link = "log" if power else None
    model = glmkit.glm(f"{response} ~ x + g", train, family=family, link=link, **as_given(weights))
    y, p, w = test[response], model.predict(test), test["w"] if weights else np.ones(len(test))
    by, products = {"sample_weight": w}, np.cov(y, p, aweights=w)
    constant = np.average(train[response], weights=train["w"] if weights else None)
    expected = {
        "sse": sk.mean_squared_error(y, p, **by) * w.sum(),
        "baseline_sse": w @ (y - constant) ** 2,
        "rmse": sk.root_mean_squared_error(y, p, **by),
        "mae": sk.mean_absolute_error(y, p, **by),
        "r2": sk.r2_score(y, p, **by),
        "correlation": products[0, 1] / np.sqrt(products[0, 0] * products[1, 1]),
        "deviance": sk.mean_tweedie_deviance(y, p, power=power, **by) * w.sum(),
    }
    agree(model.evaluate(test), expected)
    assert model.evaluate().deviance == pytest.approx(model.deviance)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize(("weights", "threshold"), [(None, 0.5), ("w", 0.3)])
def test_two_classes_agree_with_scikit_learn(link, weights, threshold):
    test = simulated(3)
    model = glmkit.glm("flag ~ x + g", simulated(2), link=link, **as_given(weights))
    y, p, w = test["flag"] == "yes", model.predict(test).to_numpy(), test.get(weights)
    found = model.evaluate(test, threshold=threshold)
    agree(found, binary_metrics(y, p, w, threshold))
    assert np.allclose(found.confusion, sk.confusion_matrix(y, p >= threshold, sample_weight=w))
    assert list(found.confusion.index) == list(found.confusion.columns) == ["no", "yes"]
    assert brier(y.to_numpy(float), p, w) == pytest.approx(found.brier)


def test_trials_count_as_rows_of_their_own():
    test = simulated(5)
    model = glmkit.glm("successes ~ x", simulated(4), trials="trials")
    p = model.predict(test).to_numpy()
    y = np.concatenate([np.arange(n) < s for s, n in test[["successes", "trials"]].to_numpy()])
    found = model.evaluate(test)
    agree(found, binary_metrics(y, p.repeat(test["trials"]), None))
    assert found.sse == pytest.approx(
        test["trials"] @ (test["successes"] / test["trials"] - p) ** 2
    )
    assert "each trial" in " ".join(found.notes)


@pytest.mark.parametrize("family", ["multinomial", "one-vs-rest"])
def test_several_classes_agree_with_scikit_learn(family):
    train, test = simulated(6), simulated(7)
    model = glmkit.glm("kind ~ x + g", train, family=family, **as_given("w"))
    y, p, guess = test["kind"], model.predict(test), model.classify(test)
    by = {"sample_weight": test["w"]}
    shares = np.tile(train.groupby("kind")["w"].sum() / train["w"].sum(), (len(test), 1))
    expected = {
        "accuracy": sk.accuracy_score(y, guess, **by),
        "precision": sk.precision_score(y, guess, average="macro", **by),
        "recall": sk.recall_score(y, guess, average="macro", **by),
        "f1": sk.f1_score(y, guess, average="macro", **by),
        "auc": sk.roc_auc_score(y, p, multi_class="ovr", **by),
        "log_loss": sk.log_loss(y, p, **by),
        "brier": sk.brier_score_loss(y, p, **by),
        "baseline_sse": sk.brier_score_loss(y, shares, **by) * test["w"].sum(),
    }
    found = model.evaluate(test)
    agree(found, expected)
    assert np.allclose(found.confusion, sk.confusion_matrix(y, guess, **by))
    assert "'top'" in model.evaluate(test[y != "top"]).notes[-1]


def test_the_baseline_follows_exposure_and_offset():
    train, test = simulated(8), simulated(9)
    rate = train["count"].sum() / train["time"].sum()
    found = glmkit.glm("count ~ x", train, exposure="time").evaluate(test)
    assert found.baseline_sse == pytest.approx(((test["count"] - rate * test["time"]) ** 2).sum())
    shift = (train["number"] - train["time"]).mean()
    found = glmkit.glm("number ~ x", train, offset="time").evaluate(test)
    assert found.baseline_sse == pytest.approx(((test["number"] - test["time"] - shift) ** 2).sum())


@pytest.mark.parametrize(("left", "exposure"), [("count", "time"), ("kind", None), ("flag", None)])
def test_the_baseline_needs_neither_an_intercept_nor_the_rows(left, exposure, tmp_path):
    train, test = simulated(8), simulated(9)
    model = glmkit.glm(f"{left} ~ g", train, exposure=exposure)
    model.save(tmp_path / "model.json")
    assert (
        glmkit.load(tmp_path / "model.json").evaluate(test).metrics == model.evaluate(test).metrics
    )
    found = glmkit.glm(f"{left} ~ 0 + x", train, exposure=exposure).evaluate(test)
    assert found.baseline_sse == pytest.approx(model.evaluate(test).baseline_sse)


def test_rows_that_cannot_be_scored_are_counted_by_cause():
    model, test = glmkit.glm("flag ~ x + g", simulated(0), weights="w"), simulated(1)
    test.loc[:2, "x"], test.loc[2:3, "flag"], test.loc[4, "w"] = np.nan, None, 0
    test.loc[5:9, "g"], test.loc[10, "flag"] = "new", "maybe"
    found = model.evaluate(test)
    assert (found.nobs, found.unscored) == (389, 11)
    assert found.causes == {
        "'x' is missing": 3,
        "'flag' is missing": 2,
        "the weight or the number of trials is zero": 1,
        "'g' has a level unseen in the fit": 5,
        "'flag' has a level unseen in the fit": 1,
    }
    assert found.metrics == model.evaluate(test[11:]).metrics
    assert "11 of 400 rows could not be scored" in repr(found)
    with pytest.raises(GlmkitError, match="'g' has a level unseen in the fit in 5"):
        model.evaluate(test[5:10])


def test_predictions_out_of_range():
    train = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": [2, 3, 7, 8, 12, 13]})
    test = pd.DataFrame({"x": [-50, 2, 3], "y": [1, 3, 4]})
    for family, link in [("poisson", "sqrt"), ("poisson", "identity"), ("gamma", "identity")]:
        model = glmkit.glm("y ~ x", train, family=family, link=link)
        found = model.evaluate(test)
        assert found.causes == {"the prediction is outside the family's range": 1}
        assert found.metrics == model.evaluate(test[1:]).metrics


def test_an_undefined_metric_is_nan_with_a_reason():
    data = simulated(0)
    found = glmkit.glm("flag ~ x", data).evaluate(data[data["flag"] == "no"], threshold=1)
    undefined = {"correlation", "r2", "precision", "recall", "f1", "auc", "calibration_slope"}
    undefined |= {"sensitivity", "positive_predictive_value", "calibration_intercept"}
    assert {name for name, x in found.metrics.items() if np.isnan(x)} == undefined
    assert set(found.reasons) == undefined
    assert "one class" in found.why("auc")
    assert found.why("sse") is None
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["auc"] is None
    constant = glmkit.glm("number ~ 1", data).evaluate()
    assert np.isnan([constant.correlation, constant.auc]).all()
    assert "gaussian" in constant.why("auc")
    with pytest.warns(glmkit.GlmkitWarning):
        separated = glmkit.glm("chd ~ age", glmkit.datasets.load("chd_separated")).evaluate()
    assert (separated.auc, separated.accuracy) == (1, 1)
    assert "overlap" in separated.why("calibration_slope")


def test_negative_binomial_counts_are_no_classes():
    model = glmkit.glm("count ~ x", simulated(0), family="negative-binomial")
    assert model.evaluate().confusion is None
    assert model.evaluate().deviance == pytest.approx(model.deviance)


def test_bad_input_is_named():
    data = simulated(0)
    model = glmkit.glm("flag ~ x", data)
    for call, words in [
        (lambda: model.evaluate(data[["x"]]), "no column 'flag'"),
        (lambda: model.evaluate(data[:0]), "no rows"),
        (lambda: model.evaluate(threshold=2), "threshold is 2"),
        (lambda: glmkit.glm("number ~ x", data).evaluate(threshold=0.2), "no classes"),
        (lambda: model.evaluate().why("acuracy"), "'accuracy'"),
    ]:
        with pytest.raises(GlmkitError, match=words):
            call()


def test_it_prints_and_exports(tmp_path):
    data = glmkit.datasets.load("spam_simulated").rename(columns={"spam": "<b>"})
    found = glmkit.glm("`<b>` ~ numwords", data).evaluate()
    assert "500 simulated training rows" in repr(found)
    assert "&lt;b&gt;" in found._repr_html_()
    found.table().save(tmp_path / "metrics.csv")
    assert repr(found.auc) in (tmp_path / "metrics.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("formula", ["flag ~ x + g", "kind ~ x + g", "number ~ x + g"])
def test_a_model_fitted_on_dask_scores_its_own_rows(formula):
    dd = pytest.importorskip("dask.dataframe")
    data, formula = simulated(0), formula.replace("~", "~ 0 +")
    found = glmkit.glm(formula, dd.from_pandas(data, npartitions=3)).evaluate()
    assert found.metrics == pytest.approx(glmkit.glm(formula, data).evaluate().metrics, nan_ok=True)


@pytest.mark.parametrize("formula", ["flag ~ x + g", "kind ~ x + g", "number ~ x + g"])
def test_dask_gives_the_same(formula):
    dd = pytest.importorskip("dask.dataframe")
    model, test = glmkit.glm(formula, simulated(0), weights="w"), simulated(1)
    test.loc[:60, "x"] = np.nan  # the whole of the first partition
    found, expected = model.evaluate(dd.from_pandas(test, npartitions=20)), model.evaluate(test)
    assert found.metrics == pytest.approx(expected.metrics, rel=1e-9)
    assert found.causes == expected.causes == {"'x' is missing": 61}


@pytest.mark.parametrize("seed", range(3))
def test_binned_rankings_stay_small_and_within_their_bound(seed):
    rng = np.random.default_rng(seed)
    scores = np.sort(rng.standard_t(2 + seed, 60_000)) if seed else rng.normal(size=60_000)
    y = 1.0 * (rng.random(len(scores)) < expit(0.7 * scores))
    merged, *others = (
        Ranking.of(*x).binned() for x in zip(np.split(y, 4), np.split(scores, 4), strict=True)
    )
    for other in others:
        merged = merged.merge(other)
    assert len(merged.scores) <= MOST_BINS
    assert abs(merged.auc - sk.roc_auc_score(y, scores)) <= merged.auc_error < 1e-3
    assert merged.calibration_slope == pytest.approx(Ranking.of(y, scores).calibration_slope, 1e-4)


def test_moments_merge_far_from_zero():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 100, 1_000).astype(float)
    p = y + rng.integers(-20, 20, 1_000)
    merged = Moments.of(y[:300] + 1e9, p[:300] + 1e9).merge(
        Moments.of(y[300:] + 1e9, p[300:] + 1e9)
    )
    assert merged.correlation == pytest.approx(np.corrcoef(y, p)[0, 1], abs=1e-9)
    assert merged.r2 == pytest.approx(sk.r2_score(y, p), abs=1e-9)


@pytest.mark.parametrize("strength", [1, 40])
def test_the_calibration_slope_of_many_rows_is_the_logistic_regressions(strength):
    random = np.random.default_rng(0)
    x = random.standard_t(3, 40_000)
    frame = pd.DataFrame({"x": x, "y": strength * x + random.logistic(size=len(x)) > 0})
    model = glmkit.glm("y ~ x", frame.assign(y=x + random.logistic(size=len(x)) > 0)[:200])
    slope = glmkit.glm("y ~ x", frame).params["x"] / model.params["x"]
    assert model.evaluate(frame).calibration_slope == pytest.approx(slope, rel=1e-10)


@pytest.mark.parametrize("verb", ["predict", "evaluate"])
def test_one_predictor_is_not_offered_in_the_place_of_another(verb):
    data = simulated(0).rename(columns={"x": "dose1", "w": "dose2"})
    call = getattr(glmkit.glm("number ~ dose1 + dose2", data), verb)
    with pytest.raises(GlmkitError, match=r"no column 'dose2'\. Add it"):
        call(data[["number", "dose1"]])
    with pytest.raises(GlmkitError, match="Did you mean 'Dose2'"):
        call(data.rename(columns={"dose2": "Dose2"}))
