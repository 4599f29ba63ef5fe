import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import glmkit
from tests.evaluation.test_evaluation import simulated

Z = stats.norm.ppf(0.975)


@pytest.fixture(scope="module")
def births():
    rows = glmkit.datasets.load("birthwt")
    return rows[::2], rows[1::2]


def limits(evaluation, metric):
    return evaluation.intervals.loc[metric, ["conf_low", "conf_high"]].to_numpy()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [  # pROC::ci.auc; the second has many ties
        ("low ~ lwt + race + smoke", [0.526273360912020, 0.757546267735195]),
        ("low ~ race + smoke", [0.494839785494421, 0.726910877635553]),
    ],
)
def test_the_interval_of_auc_is_delongs(births, formula, expected):
    train, test = births
    assert limits(glmkit.glm(formula, train).evaluate(test), "auc") == pytest.approx(
        expected, 1e-12
    )


def test_calibration_agrees_with_r(births):
    train, test = births
    found = glmkit.glm("low ~ lwt + race + smoke", train).evaluate(test).intervals
    # glm of the outcome on the log odds, and on them as an offset, with sandwich::sandwich.
    for metric, value, error in [
        ("calibration_slope", 0.836633123769315, 0.303006788658704),
        ("calibration_intercept", 0.0923981645704562, 0.24060390928306),
    ]:
        expected = [value, value - Z * error, value + Z * error]
        assert found.loc[metric].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("threshold", [0.3, 0.0001])
def test_rates_have_wilsons_intervals(births, threshold):
    train, test = births
    found = glmkit.glm("low ~ lwt + race + smoke", train).evaluate(test, threshold=threshold)
    (rest, alarms), (misses, hits) = found.confusion.to_numpy().tolist()
    for metric, right, wrong in [
        ("accuracy", hits + rest, misses + alarms),
        ("sensitivity", hits, misses),
        ("recall", hits, misses),
        ("specificity", rest, alarms),
        ("positive_predictive_value", hits, alarms),
        ("negative_predictive_value", rest, misses),
    ]:
        if not right + wrong:
            assert found.intervals.loc[metric].isna().all()
            continue
        expected = stats.binomtest(right, right + wrong).proportion_ci(method="wilson")
        assert getattr(found, metric) == pytest.approx(right / (right + wrong))
        assert limits(found, metric) == pytest.approx(expected, abs=1e-12)


def test_sampling_weights_and_clusters_agree_with_survey(births):
    train, test = (rows.assign(w=rows["lwt"]) for rows in births)
    roles = {"weights": "w", "weight_type": "sampling", "cluster": "age"}
    model = glmkit.glm("low ~ lwt + race + smoke", train.assign(w=1), **roles)
    found, t = model.evaluate(test), stats.t.ppf(0.975, 20)
    # svyratio and svymean, on svydesign(~age, weights = ~lwt).
    for metric, value, error in [
        ("observed_over_expected", 1.0408960254673116, 0.0296937899384156**0.5),
        ("brier", 0.1884676215938, 0.0222437188026447),
    ]:
        expected = value * np.exp(np.array([0, -t, t]) * error / value)
        assert found.intervals.loc[metric].tolist() == pytest.approx(expected, 1e-7)
    without = model.evaluate(test.drop(columns="age"))
    assert without.intervals.empty
    assert "lack the model's clusters" in " ".join(repr(without).split())


@pytest.mark.parametrize("formula", ["flag ~ x + g", "kind ~ x + g", "number ~ x", "count ~ x"])
def test_frequencies_are_as_the_expanded_rows(formula):
    train, test = simulated(0), simulated(1)
    expanded = [rows.loc[rows.index.repeat(rows["trials"])] for rows in (train, test)]
    found = glmkit.glm(formula, train, weights="trials", weight_type="frequency").evaluate(test)
    expected = glmkit.glm(formula, expanded[0]).evaluate(expanded[1])
    assert found.metrics == pytest.approx(expected.metrics, 1e-7, nan_ok=True)
    assert found.nobs == expected.nobs
    pd.testing.assert_frame_equal(found.intervals, expected.intervals, rtol=1e-6)


def test_trials_are_independent_unless_the_family_is_quasi():
    rows = simulated(2).assign(row=range(400))
    single = rows.loc[rows.index.repeat(rows["trials"])]
    single = single.assign(y=single.groupby("row").cumcount() < single["successes"])
    found = glmkit.glm("successes ~ x", rows, trials="trials").evaluate().intervals
    pd.testing.assert_frame_equal(
        found, glmkit.glm("y ~ x", single).evaluate().intervals, atol=1e-7
    )
    quasi = glmkit.glm("successes ~ x", rows, trials="trials", family="quasi-binomial")
    clustered = glmkit.glm("y ~ x", single, cluster="row").evaluate().intervals
    # They differ only in corrections for the number of rows.
    pd.testing.assert_frame_equal(quasi.evaluate().intervals, clustered, atol=2e-3)
    assert np.ptp(clustered.loc["auc"]) > 1.03 * np.ptp(found.loc["auc"])


@pytest.mark.parametrize("formula", ["kind ~ x + g", "count ~ x", "flag ~ x + g"])
def test_errors_are_those_of_the_jackknife(formula):
    model, test = glmkit.glm(formula, simulated(3)), simulated(4, 70)
    found = model.evaluate(test).intervals.drop("calibration_slope", errors="ignore")
    without = pd.DataFrame([model.evaluate(test.drop(row)).metrics for row in test.index])
    errors = without[found.index].std(ddof=0) * np.sqrt(len(test) - 1)
    widths = found["conf_high"] - found["conf_low"]
    assert (widths / (2 * Z)).to_dict() == pytest.approx(errors.to_dict(), rel=0.15)


@pytest.mark.parametrize("cluster", [None, "site"])
def test_dask_gives_the_same_intervals(cluster):
    dd = pytest.importorskip("dask.dataframe")
    train, test = (simulated(seed).assign(site=np.arange(400) % 30) for seed in (0, 1))
    model = glmkit.glm("flag ~ x + g", train, cluster=cluster)
    found = model.evaluate(dd.from_pandas(test, npartitions=4)).intervals
    pd.testing.assert_frame_equal(found, model.evaluate(test).intervals)


def test_a_perfect_auc_gets_no_interval_of_no_width():
    x = np.linspace(-2, 2, 40)
    train = pd.DataFrame({"x": x, "y": np.random.default_rng(0).random(40) < expit(2 * x)})
    found = glmkit.glm("y ~ x", train).evaluate(train.assign(y=x > 0))
    assert found.auc == 1
    assert np.isnan(limits(found, "auc")).all()
    assert "auc" not in found.to_dict()["intervals"]


def test_the_baselines_deviance_and_observed_over_expected():
    train, test = simulated(8), simulated(9)
    model = glmkit.glm("count ~ x", train, exposure="time")
    found, y = model.evaluate(test), test["count"]
    mean = test["time"] * train["count"].sum() / train["time"].sum()
    deviance = 2 * (stats.poisson.logpmf(y, y) - stats.poisson.logpmf(y, mean)).sum()
    assert found.baseline_deviance == pytest.approx(deviance)
    assert found.observed_over_expected == pytest.approx(y.sum() / model.predict(test).sum())
    for left in ("flag", "kind", "number"):
        model = glmkit.glm(f"{left} ~ x", train)
        assert model.evaluate().baseline_deviance == pytest.approx(model.null_deviance)
