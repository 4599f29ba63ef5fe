import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import glmkit
from glmkit.selectors import SELECTORS
from glmkit.sklearn import StepwiseClassifier, StepwiseRegressor

# The estimator checks use separable classes.
pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.fixture
def births():
    return glmkit.datasets.load("birthwt")


def risks(births):
    return births.drop(columns=["low", "bwt"])


@parametrize_with_checks([StepwiseClassifier(), StepwiseRegressor()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [StepwiseClassifier, StepwiseRegressor])
def test_column_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


def test_a_frame_keeps_its_factors(births):
    fitted = StepwiseClassifier().fit(risks(births), births["low"])
    direct = glmkit.stepwise(births, "low", exclude="bwt")
    assert "race" in fitted.selection_.terms
    assert fitted.selection_.terms == direct.terms
    np.testing.assert_allclose(fitted.predict_proba(risks(births))[:, 1], direct.predict())


def test_an_array_gives_scikit_learns_own_fit(births):
    x = births[["age", "lwt", "smoke"]].to_numpy()
    every = ["x0", "x1", "x2"]
    ours, theirs = StepwiseRegressor(keep=every), LinearRegression()
    np.testing.assert_allclose(
        ours.fit(x, births["bwt"]).predict(x), theirs.fit(x, births["bwt"]).predict(x)
    )
    ours = StepwiseClassifier(keep=every).fit(x, births["race"])
    theirs = LogisticRegression(C=1e15, solver="newton-cg", tol=1e-12).fit(x, births["race"])
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-6)


@pytest.mark.parametrize("labels", [("control", "case"), (True, False), (2, 1), ("10", "9")])
def test_probabilities_follow_the_order_of_the_classes(births, labels):
    y = np.array(labels)[births["low"]]
    fitted = StepwiseClassifier().fit(risks(births), y)
    column = fitted.classes_.tolist().index(labels[1])
    assert fitted.predict_proba(risks(births))[:, column].mean() == pytest.approx(59 / 189)
    assert fitted.selection_.event == fitted.classes_[1]
    assert fitted.score(risks(births), y) > 0.7


def test_rows_match_by_position_and_a_column_may_be_named_y(births):
    frame = risks(births).rename(columns={"lwt": "y"})
    target = births["bwt"].set_axis(births.index[::-1])
    fitted = StepwiseRegressor().fit(frame, target)
    direct = glmkit.stepwise(births, "bwt", exclude="low")
    np.testing.assert_allclose(fitted.predict(frame), direct.predict())
    assert list(frame) == list(risks(births).rename(columns={"lwt": "y"}))


def test_a_two_valued_target_is_still_gaussian_for_the_regressor(births):
    assert StepwiseRegressor().fit(risks(births), births["low"]).selection_.family == "gaussian"


def test_an_exposure_is_a_column_of_x():
    claims = glmkit.datasets.load("insurance")
    x = claims.drop(columns="Claims")
    fitted = StepwiseRegressor(exposure="Holders").fit(x, claims["Claims"])
    assert fitted.selection_.family == "poisson"
    assert fitted.predict(x).sum() == pytest.approx(claims["Claims"].sum())


def test_cross_validation_repeats_the_search(births):
    folds = KFold(3, shuffle=True, random_state=0)
    scores = cross_val_score(
        StepwiseClassifier(), risks(births), births["low"], cv=folds, scoring="neg_brier_score"
    )
    for score, (train, test) in zip(scores, folds.split(births), strict=True):
        chances = glmkit.stepwise(births.iloc[train], "low", exclude="bwt").predict(births)
        assert -score == pytest.approx(((chances - births["low"]) ** 2).iloc[test].mean())


def test_a_grid_search_over_a_pipeline():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 6))
    y = 2 * x[:, 1] + rng.normal(size=120)
    x[0, 3] = np.nan
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), StepwiseRegressor())
    grid = {"stepwiseregressor__criterion": [1e6, "bic", glmkit.PValues(0.01, 0.02)]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(x, y)
    assert search.best_estimator_[-1].selection_.terms == ["x1"]


def test_a_gap_is_refused_only_where_the_model_needs_the_value(births):
    fitted = StepwiseClassifier(missing="drop").fit(risks(births), births["low"])
    assert len(fitted.predict(risks(births).assign(ftv=np.nan))) == len(births)
    with pytest.raises(glmkit.GlmkitError, match=r"'lwt' is missing .*'impute'"):
        fitted.predict(risks(births).assign(lwt=np.nan))


def test_by_default_gaps_and_new_levels_are_scored(births):
    x, y = risks(births).astype({"race": str}), births["low"]
    fitted = StepwiseClassifier().fit(x, y)
    assert fitted.selection_.params.equals(glmkit.stepwise(x.assign(y=y), "y").params)
    assert np.isfinite(fitted.predict_proba(x.assign(lwt=np.nan))).all()
    new, blank = (x.assign(race=x["race"].mask(x.index < 9, other)) for other in ("new", None))
    np.testing.assert_array_equal(fitted.predict_proba(new), fitted.predict_proba(blank))
    np.testing.assert_allclose(fitted.predict_proba(new)[9:], fitted.predict_proba(x)[9:])
    assert "new" in set(new["race"])
    with pytest.raises(glmkit.GlmkitError, match="'new'"):
        fitted.set_params(unseen="raise").predict(new)


@pytest.mark.parametrize("selector", SELECTORS)
def test_any_selector_can_run(births, selector):
    x, y = risks(births)[["lwt", "race", "ht"]], births["low"]
    fitted = StepwiseClassifier(selector=selector, selector_options={"keep": "lwt"}).fit(x, y)
    expected = getattr(glmkit, selector)(x.assign(y=y), "y", keep="lwt").predict()
    np.testing.assert_allclose(fitted.predict_proba(x)[:, 1], expected)


def test_an_option_that_the_selector_lacks_is_refused(births):
    with pytest.raises(glmkit.GlmkitError, match="best_subset takes no 'direction'"):
        StepwiseClassifier(selector="best_subset", direction="forward").fit(births, births["low"])


def test_a_class_lost_with_its_rows_has_no_probability():
    rng = np.random.default_rng(0)
    y = np.array(["a"] * 2 + ["b", "c", "d"] * 20)
    x = pd.DataFrame({"v": np.where(y == "a", np.nan, rng.normal(size=62))})
    chances = StepwiseClassifier(keep="v", missing="drop").fit(x, y).predict_proba(x.dropna())
    np.testing.assert_allclose(chances.mean(axis=0), [0, 1 / 3, 1 / 3, 1 / 3])


def test_the_wrong_kind_of_family_is_refused(births):
    with pytest.raises(glmkit.GlmkitError, match="StepwiseRegressor"):
        StepwiseClassifier(family="poisson").fit(risks(births), births["low"])
    with pytest.raises(glmkit.GlmkitError, match="StepwiseClassifier"):
        StepwiseRegressor(family="multinomial").fit(risks(births), births["ftv"])


def test_the_message_without_scikit_learn():
    code = "import sys; sys.modules['sklearn'] = None; import glmkit.sklearn"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install scikit-learn" in result.stderr


def test_an_array_of_consecutive_numbers_is_a_feature():
    x = np.arange(30)[:, None]
    y = 2 * x[:, 0] + np.random.default_rng(0).normal(size=30)
    assert StepwiseRegressor().fit(x, y).selection_.terms == ["x0"]
