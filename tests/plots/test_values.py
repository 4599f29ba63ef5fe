"""What is drawn is what other tools compute."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special, stats
from scipy.stats import kstest, norm, poisson
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import glmkit
from glmkit import plots
from glmkit.datasets import load


@pytest.fixture(scope="module")
def exams():
    return load("exam_simulated")


@pytest.fixture(scope="module")
def model(exams):
    return glmkit.glm("admitted ~ exam1 + exam2", exams)


def line(ax, gid):
    return next(each for each in ax.lines if each.get_gid() == gid).get_xydata().T


def caption(ax):
    return next(t.get_text() for t in ax.texts if t.get_gid() == "caption").replace("\n", " ")


def test_roc(model, exams, ax):
    expected = sk.roc_curve(exams["admitted"], model.predict(), drop_intermediate=False)[:2]
    assert np.allclose(line(plots.roc(model, ax=ax), "roc"), expected)
    area = sk.roc_auc_score(exams["admitted"], model.predict())
    assert ax.get_legend().texts[0].get_text() == f"AUC {area:.3f}"


def test_calibration(model, exams, ax):
    seen, predicted = calibration_curve(exams["admitted"], model.predict(), strategy="quantile")
    assert np.allclose(
        line(plots.calibration(model, bins=5, ax=ax), "calibration"), [predicted, seen]
    )
    bars = [stats.binomtest(round(20 * share), 20).proportion_ci(method="wilson") for share in seen]
    assert np.allclose([bar[:, 1] for bar in ax.collections[0].get_segments()], bars)


def test_confusion_matrix(model, exams, ax):
    plots.confusion_matrix(model, threshold=0.8, ax=ax)
    expected = sk.confusion_matrix(exams["admitted"], model.predict() >= 0.8)
    shown = {text.get_position(): text.get_text().split()[0] for text in ax.texts[:4]}
    assert shown == {(j, i): str(count) for (i, j), count in np.ndenumerate(expected)}


def test_observed_vs_predicted(model, exams, ax):
    plots.observed_vs_predicted(model, exams.assign(exam1=exams["exam1"][3:]), ax=ax)
    assert np.allclose(ax.lines[0].get_data(), [model.predict()[3:], exams["admitted"][3:]])
    assert "3 of 100 rows could not be scored" in caption(ax)


def test_decision_regions_meet_where_the_probability_is_the_threshold(model, ax):
    plots.decision_regions(model, threshold=0.7, ax=ax)
    edge = next(each for each in ax.collections if not each.filled).get_paths()[0].vertices
    assert np.allclose(model.predict(pd.DataFrame(edge, columns=["exam1", "exam2"])), 0.7)


@pytest.mark.parametrize("family", ["ordinal", "multinomial", "one-vs-rest"])
def test_each_region_is_shaded_for_the_class_that_is_predicted(family, ax):
    random = np.random.default_rng(1)
    rows = pd.DataFrame(random.normal(size=(300, 2)), columns=["a", "b"])
    rows["y"] = np.digitize(2 * rows["a"] + rows["b"] + random.logistic(size=300), [-1.5, 1.5])
    model = glmkit.glm("y ~ a + b", rows, family=family)
    plots.decision_regions(model, ax=ax)
    regions = [each.get_paths()[0] for each in ax.collections if each.filled]
    inside = np.array([region.contains_points(rows[["a", "b"]]) for region in regions])
    assert np.array_equal(inside, np.arange(3)[:, None] == model.classify().to_numpy())


def test_fitted_curve(ax):
    chd = load("chd")
    x, y = line(plots.fitted_curve(glmkit.glm("chd ~ scale(age)", chd), ax=ax), "curve")
    other = smf.glm("chd ~ age", chd, family=sm.families.Binomial()).fit(tol=1e-13)
    expected = other.get_prediction(pd.DataFrame({"age": x})).summary_frame()
    assert np.allclose(y, expected["mean"])
    band = pd.DataFrame(ax.collections[0].get_paths()[0].vertices).groupby(0)[1].agg(["min", "max"])
    assert np.allclose(band, expected[["mean_ci_lower", "mean_ci_upper"]])
    assert line(ax, "boundary")[0][0] == pytest.approx(51.0141, abs=5e-5)


def test_fitted_curve_holds_the_rest_and_shows_rates(ax):
    data = load("birthwt").assign(time=lambda frame: frame["age"] / 10)
    model = glmkit.glm("ftv ~ race + smoke + lwt + bwt", data, exposure="time")
    x, y = line(plots.fitted_curve(model, ax=ax), "curve")
    there = pd.DataFrame(
        {"lwt": x, "race": "white", "bwt": data["bwt"].median(), "smoke": 0, "time": 1}
    )
    assert np.allclose(y, model.predict(there))
    assert np.allclose(ax.lines[0].get_ydata(), data["ftv"] / data["time"])
    assert "race = white, smoke = 0, bwt = 2977" in caption(ax)


def test_forest(model, exams, ax):
    plots.coefficient_forest(model, interval="wald", level=0.9, ax=ax)
    other = smf.logit("admitted ~ exam1 + exam2", exams).fit(disp=0)
    assert np.allclose(ax.lines[1].get_xdata(), np.exp(other.params[1:]))
    bars = [bar[:, 0] for bar in ax.collections[0].get_segments()]
    assert np.allclose(bars, np.exp(other.conf_int(0.1)[1:]))


@pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
def test_forest_shows_whole_bars_beside_estimates_that_do_not_exist(ax):
    plots.coefficient_forest(glmkit.glm("low ~ age + I(2 * age) + C(ftv)", load("birthwt")), ax=ax)
    bars = np.array([bar[:, 0] for bar in ax.collections[0].get_segments() if len(bar)])
    assert len(bars) == 5
    assert ax.get_xlim()[0] < bars.min() < bars.max() < ax.get_xlim()[1]
    printed = [text.get_text().partition(" (")[0] for text in ax.texts]
    assert {"aliased", "not estimable", "Reference"} < set(printed)


def test_an_average_has_no_path_and_its_forest_says_how_the_bars_were_made(ax):
    model = glmkit.average(load("birthwt"), "low ~ lwt + smoke")
    plots.coefficient_forest(model, labels={"low": "Light"}, ax=ax)
    assert "is widened" in caption(ax)
    assert "Event: Light = 1" in caption(ax)
    with pytest.raises(glmkit.GlmkitError, match="no path"):
        plots.selection_path(model)


def test_residual_diagnostics():
    data = load("ambulance_simulated")
    first, normal, _, last = plots.residual_diagnostics(
        glmkit.glm("no ~ temp", data, family="gaussian")
    )
    other = smf.ols("no ~ temp", data).fit()
    influence = other.get_influence()
    studentised = influence.resid_studentized_internal
    assert np.allclose(first.lines[0].get_data(), [other.fittedvalues, other.resid])
    assert np.allclose(normal.lines[0].get_ydata(), np.sort(studentised))
    assert np.allclose(last.lines[0].get_data(), [influence.hat_matrix_diag, studentised])


def test_selection_path(ax):
    selection = glmkit.stepwise(load("quality_simulated"), "PoorCare")
    plots.selection_path(selection, ax=ax)
    assert np.allclose(ax.lines[0].get_xdata(), selection.path["criterion"])
    assert [t.get_text()[2:] for t in ax.get_yticklabels()[1:]] == list(selection.path["term"][1:])


@pytest.mark.parametrize("metric", ["cost", "accuracy"])
def test_learning_curves_pass_through_a_shorter_descent(exams, metric, ax):
    train, test = exams[:70], exams[70:]
    formula = "admitted ~ scale(exam1) + scale(exam2)"
    long, short = (
        glmkit.glm(formula, train, solver=glmkit.GradientDescent(steps=n)) for n in (40, 7)
    )
    plots.learning_curves(long, test, metric=metric, ax=ax)
    for curve, rows in zip(ax.lines, (train, test), strict=True):
        y, p = rows["admitted"], short.predict(rows)
        expected = sk.log_loss(y, p) if metric == "cost" else sk.accuracy_score(y, p >= 0.5)
        assert curve.get_xydata()[7] == pytest.approx([7, expected])


def test_a_histogram_of_counts_has_a_bar_for_each(ax):
    plots.histogram(pd.DataFrame({"n": pd.array([0, 0, 1, 3, None], "Int64")}), "n", ax=ax)
    bars = {bar.get_center()[0]: bar.get_height() for bar in ax.patches}
    assert bars == {0: 2, 1: 1, 2: 0, 3: 1}
    assert "1 of 5 rows" in caption(ax)


def test_class_histograms_share_their_bins(ax):
    iris = load("iris")
    plots.class_histograms(iris, "Sepal.Width", "Species", bins=7, ax=ax)
    edges = np.histogram_bin_edges(iris["Sepal.Width"], 7)
    for shape, (_, values) in zip(ax.patches, iris.groupby("Species")["Sepal.Width"], strict=True):
        assert np.array_equal(shape.get_data().values, np.histogram(values, edges)[0])


def test_scatter_panels():
    iris = load("iris")
    panels = plots.scatter_panels(iris, "Petal.Width", by="Species")
    assert [ax.get_xlabel() for ax in panels] == list(iris.columns[:3])
    assert np.allclose(panels[1].lines[2].get_xydata(), iris[100:][["Sepal.Width", "Petal.Width"]])


def test_each_class_has_a_curve_within_its_band(ax):
    plots.fitted_curve(glmkit.glm("Species ~ Sepal.Width", load("iris")), ax=ax)
    assert np.allclose(sum(curve.get_ydata() for curve in ax.lines), 1)
    for curve, band in zip(ax.lines, ax.collections, strict=True):
        assert band.get_paths()[0].contains_points(curve.get_xydata()[1:-1]).all()


def test_one_against_the_rest_has_curves_and_no_band(ax):
    model = glmkit.glm("Species ~ Sepal.Width", load("iris"), family="one-vs-rest")
    plots.fitted_curve(model, ax=ax)
    there = pd.DataFrame({"Sepal.Width": ax.lines[0].get_xdata()})
    assert np.allclose([curve.get_ydata() for curve in ax.lines], model.predict(there).T)
    assert not ax.collections


def test_a_curve_stops_where_its_mean_leaves_the_range(ax):
    rows = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": [2, 3, 7, 8, 12, 13]})
    model = glmkit.glm("y ~ x", rows, family="poisson", link="identity")
    x, y = line(plots.fitted_curve(model, rows.assign(x=rows["x"] - 3), ax=ax), "curve")
    assert np.array_equal(np.isnan(y), model.params["Intercept"] + model.params["x"] * x < 0)
    assert "leaves the family's range" in caption(ax)


def test_decision_curve(model, exams, ax):
    plots.decision_curve(model, ax=ax)
    y = exams["admitted"].to_numpy()
    for gid, chances in (("benefit", model.predict().to_numpy()), ("all", np.ones(len(y)))):
        thresholds, benefit = line(ax, gid)
        expected = [np.mean((chances >= t) * (y - (1 - y) * t / (1 - t))) for t in thresholds]
        assert np.allclose(benefit, expected)


def test_the_smooth_calibration_curve_finds_a_known_truth(ax):
    random = np.random.default_rng(0)
    x = random.normal(size=40_000)
    rows = pd.DataFrame({"x": x, "y": random.logistic(size=len(x)) < x + 0.25 * x**2 - 1})
    model = glmkit.glm("y ~ x", rows)
    predicted, seen = line(plots.calibration(model, ax=ax), "smooth")
    at = (special.logit(predicted) - model.params["Intercept"]) / model.params["x"]
    truth = special.expit(at + 0.25 * at**2 - 1)
    assert np.abs(seen - truth).max() < 0.03 < np.abs(predicted - truth).max() / 3


def test_two_distinct_predictions_get_no_smooth_curve(ax):
    plots.calibration(glmkit.glm("low ~ smoke", load("birthwt")), ax=ax)
    assert "smooth" not in [each.get_gid() for each in ax.lines]
    assert "spline" not in caption(ax)


@pytest.mark.parametrize("plot", [plots.calibration, plots.decision_curve])
def test_frequencies_draw_as_the_expanded_rows(exams, plot):
    counted = exams.assign(n=1 + np.arange(len(exams)) % 4)
    first = plot(glmkit.glm("admitted ~ exam1", counted, weights="n", weight_type="frequency"))
    second = plot(glmkit.glm("admitted ~ exam1", counted.loc[counted.index.repeat(counted["n"])]))
    assert len(first.collections) == len(second.collections)
    for ours, theirs in zip(first.lines, second.lines, strict=True):
        assert np.allclose(ours.get_xydata(), theirs.get_xydata())


def test_normal_quantiles_count_each_observation(exams):
    counted = exams.assign(n=1 + np.arange(len(exams)) % 4)
    first = glmkit.glm("exam2 ~ exam1", counted, weights="n", weight_type="frequency")
    second = glmkit.glm("exam2 ~ exam1", counted.loc[counted.index.repeat(counted["n"])])
    ours, theirs = (plots.residual_diagnostics(each)[1].lines[0] for each in (first, second))
    assert np.allclose(ours.get_xydata(), theirs.get_xydata())


@pytest.mark.parametrize("family", ["binomial", "poisson", "negative-binomial"])
def test_quantile_residuals_are_normal_under_the_true_model(family):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.normal(size=3_000), "n": random.integers(1, 4, 3_000)})
    mean = np.exp(data["x"] - 1)
    if family == "binomial":
        data["y"] = random.binomial(data["n"], mean / (1 + mean))
    else:
        data["y"] = random.poisson(mean * (1 if family == "poisson" else random.gamma(1, 1, 3_000)))
    model = glmkit.glm("y ~ x", data, family=family, trials="n" if family == "binomial" else None)
    first, again = (plots.residual_diagnostics(model)[0].lines[0].get_ydata() for _ in range(2))
    assert np.array_equal(first, again)
    assert kstest(first, "norm").pvalue > 0.01
    assert kstest(model.augment()[".deviance_resid"], "norm").pvalue < 1e-6


@pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
def test_a_quantile_residual_lies_between_its_counts_tails():
    data = pd.DataFrame({"y": [0, 1, 2, 3, 1, 0, 60], "n": [50, 90, 40, 20, 10, 10, 1]})
    model = glmkit.glm("y ~ 1", data, family="poisson", weights="n", weight_type="frequency")
    mean, found = plots.residual_diagnostics(model)[0].lines[0].get_data()
    y = data["y"].repeat(data["n"]).to_numpy()
    assert (norm.isf(poisson.sf(y - 1, mean)) < found).all()
    assert (found < norm.isf(poisson.sf(y, mean))).all()
    assert len(np.unique(found)) == len(y)


def test_pooled_and_averaged_models_have_residuals():
    births = load("birthwt")[["low", "lwt", "smoke"]]
    gappy = births.assign(lwt=births["lwt"].mask(births.index % 5 == 0))
    pooled = glmkit.glm("low ~ lwt + smoke", gappy, missing=glmkit.Impute(copies=2))
    for model, words in ((pooled, "imputed copy"), (glmkit.average(births, "low"), "largest of")):
        last = plots.residual_diagnostics(model)[3]
        assert np.isfinite(last.lines[0].get_xydata()).sum() == 2 * len(births)
        assert words in last.figure.get_supxlabel().replace("\n", " ")
