"""Profile limits against plain minimisation by SciPy, where R has none to give."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import glmkit
from glmkit.inference import choices, coefficients

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
CUT = special.chdtri(1, 0.05)


def logistic(x, y):
    return lambda beta: 2 * (np.logaddexp(0, x @ beta) - y * (x @ beta)).sum()


def least(deviance, size, held=None, value=0.0):
    def rest(free):
        return deviance(free if held is None else np.insert(free, held, value))

    start = np.zeros(size - (held is not None))
    return optimize.minimize(rest, start, method="BFGS", jac="3-point", tol=1e-9).fun


def assert_limits_reach_the_cut(table, deviance):
    lowest = least(deviance, len(table))
    for held, limits in enumerate(table[["conf_low", "conf_high"]].to_numpy()):
        assert limits[0] < limits[1]
        for value in limits[np.isfinite(limits)]:
            assert least(deviance, len(table), held, value) - lowest == pytest.approx(CUT, abs=1e-5)


def small_sample(seed, rows):
    random = np.random.default_rng(seed)
    x = np.column_stack(
        [np.ones(rows), random.standard_t(2, rows), random.random((rows, 2)) < 0.25]
    )
    y = 1.0 * (random.random(rows) < special.expit(x @ [-0.5, 1.5, 2, 0]))
    return x, y, pd.DataFrame(x[:, 1:], columns=["a", "b", "c"]).assign(y=y)


def runs_off(x, y, held, side):
    """Whether some direction that worsens no row moves this coefficient to this side."""
    signed = x * (1 - 2 * y)[:, None]
    goal = -side * np.eye(x.shape[1])[held]
    return optimize.linprog(goal, signed, np.zeros(len(y)), bounds=(-1, 1)).fun < -1e-7


@pytest.mark.parametrize("seed", range(12))
def test_limits_are_infinite_just_where_a_linear_programme_says(seed):
    x, y, data = small_sample(seed, 20)
    table = glmkit.glm("y ~ a + b + c", data).tidy(interval="profile")
    for side, name in ((-1, "conf_low"), (1, "conf_high")):
        assert list(table[name] == side * np.inf) == [runs_off(x, y, j, side) for j in range(4)]
    assert_limits_reach_the_cut(table, logistic(x, y))
    rises = [least(logistic(x, y), 4, held) - least(logistic(x, y), 4) for held in range(4)]
    assert_allclose(table["statistic"] ** 2, rises, atol=1e-4)
    assert table["p_value"].lt(0.05).equals(table["conf_low"].gt(0) | table["conf_high"].lt(0))


def test_a_profile_that_is_flat_at_zero_may_still_rise():
    x, y, data = small_sample(51, 26)
    table = glmkit.glm("y ~ a + b + c", data, link="cloglog").tidy(interval="profile")
    assert [runs_off(x, y, 3, side) for side in (-1, 1)] == [False, True]
    assert -np.inf < table["conf_low"][3] < 0
    assert table["conf_high"][3] == np.inf


def test_a_level_with_only_zeros_has_a_known_upper_limit():
    data = pd.DataFrame({"g": list("aaabbbb"), "y": [3, 5, 4, 0, 0, 0, 0]})
    table = glmkit.glm("y ~ 0 + g", data, family="poisson").tidy(interval="profile")
    # Four zeros have a deviance of 8 times their mean.
    assert_allclose(table.loc[1, ["conf_low", "conf_high"]].to_list(), [-np.inf, np.log(CUT / 8)])


@pytest.mark.parametrize("seed", range(3))
def test_firth_profiles_and_tests_are_penalised(seed):
    x, y, data = small_sample(seed, 30)

    def penalised(beta):
        weights = special.expit(x @ beta) * special.expit(-x @ beta)
        return logistic(x, y)(beta) - np.linalg.slogdet(x.T * weights @ x)[1]

    table = glmkit.glm("y ~ a + b + c", data, penalty=glmkit.Firth()).tidy(interval="profile")
    assert np.isfinite(table[["conf_low", "conf_high"]]).all(axis=None)
    assert_limits_reach_the_cut(table, penalised)
    rises = [least(penalised, 4, held) - least(penalised, 4) for held in range(4)]
    assert_allclose(table["p_value"], special.chdtrc(1, rises), rtol=1e-4)


@pytest.fixture(scope="module")
def classes():
    random = np.random.default_rng(1)
    x = np.column_stack([np.ones(90), random.normal(size=90)])
    y = (np.outer(x[:, 1], [0, 1, -1]) + random.gumbel(size=(90, 3))).argmax(axis=1)
    model = glmkit.glm("y ~ x", pd.DataFrame({"x": x[:, 1], "y": y}), family="multinomial")
    return x, y, model


def chances(x, beta):
    return special.softmax(np.pad(x @ beta.reshape(2, 2), ((0, 0), (1, 0))), axis=1)


def test_several_classes(classes):
    x, y, model = classes
    assert_limits_reach_the_cut(
        model.tidy(interval="profile"), lambda b: -2 * np.log(chances(x, b)[range(90), y]).sum()
    )


def test_errors_for_several_classes_follow_from_numerical_derivatives(classes):
    x, y, model = classes
    beta, covariance = model.params.to_numpy().ravel(), model.record.covariance

    def slopes(function):
        steps = 1e-4 * np.eye(4)
        return np.array([(function(beta + d) - function(beta - d)).ravel() / 2e-4 for d in steps])

    def errors(function):
        return np.sqrt(np.diag(slopes(function).T @ covariance @ slopes(function)))

    def effects(b):
        step = np.array([0, 1e-4])
        return (chances(x + step, b) - chances(x - step, b)).mean(axis=0) / 2e-4

    scores = slopes(lambda b: np.log(chances(x, b)[range(90), y]))
    robust = np.sqrt(np.diag(covariance @ scores @ scores.T @ covariance))
    assert_allclose(model.tidy(errors="HC0")["std_error"], robust, rtol=1e-6)
    found = model.predict_interval()["std_error"].to_numpy().ravel()
    assert_allclose(found, errors(lambda b: chances(x, b)), rtol=1e-6)
    assert_allclose(model.marginal_effects()["estimate"], effects(beta), rtol=1e-6)
    assert_allclose(model.marginal_effects()["std_error"], errors(effects), rtol=1e-5)


def test_a_table_a_file_and_a_plot_share_one_profile(monkeypatch, tmp_path):
    model, levels = glmkit.glm("y ~ a", small_sample(0, 200)[2]), []
    real = coefficients.profile
    monkeypatch.setattr(coefficients, "profile", lambda *x: levels.append(x[1]) or real(*x))
    table = str(model.summary())
    model.save(tmp_path / "model.json")
    glmkit.plots.coefficient_forest(model)
    frame = model.tidy(interval="profile")
    frame.iloc[:, 1:-1] = 0.0
    assert str(model.summary()) == table != str(model.summary(level=0.9))
    assert levels == [0.95, 0.9]


@pytest.mark.parametrize("limit", ["_MOST_PROFILE_WORK", "_MOST_PROFILES"])
def test_a_job_too_large_to_profile_by_default_says_so(monkeypatch, limit):
    model = glmkit.glm("y ~ a", small_sample(0, 200)[2])
    monkeypatch.setattr(choices, limit, 1)
    assert "Wald intervals" in (notes := " ".join(model.summary().notes))
    assert "interval='profile'" in notes
    assert "Profile-likelihood" in " ".join(model.summary(interval="profile").notes)
