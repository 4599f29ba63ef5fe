"""Matrices with a wide diagonal block, against NumPy and against fits that never eliminate it."""

import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit.engine import elimination

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.errors.GlmkitWarning")


def columns(seed):
    """An intercept, two numbers, a narrow factor and a wide one, in any order."""
    random, rows = np.random.default_rng(seed), 1_200
    narrow, wide = np.eye(6)[random.integers(6, size=rows)], np.eye(300)[np.arange(rows) % 300]
    x = np.column_stack([np.ones(rows), random.normal(size=(rows, 2)), narrow[:, 1:], wide[:, 1:]])
    return x[:, random.permutation(x.shape[1])] * random.uniform(0.1, 2, (rows, 1))


@pytest.mark.parametrize("seed", range(3))
def test_the_decomposition_agrees_with_numpy(seed):
    x = columns(seed)
    gram, decomposed = x.T @ x, elimination.decompose(x.T @ x)
    assert len(decomposed.factor) == 8
    for right in (x[0], x[:3].T):
        np.testing.assert_allclose(
            decomposed.solve(right), np.linalg.solve(gram, right), atol=1e-10
        )
    np.testing.assert_allclose(decomposed.inverse(), np.linalg.inv(gram), atol=1e-10)
    assert decomposed.log_determinant() == pytest.approx(np.linalg.slogdet(gram)[1], rel=1e-12)


def test_the_null_space_is_whole():
    x = columns(0)
    x = np.column_stack([x, x @ np.random.default_rng(0).normal(size=(x.shape[1], 2))])
    x /= np.linalg.norm(x, axis=0)
    found = elimination.null_space(x.T @ x, 1e-11)
    assert found.shape[1] == np.linalg.matrix_rank(found) == 2
    np.testing.assert_allclose(x @ found, 0, atol=1e-10)


def test_a_factor_nested_in_another_gives_a_null_direction_for_each_outer_level():
    level = np.arange(750)
    x = np.column_stack([np.eye(750), np.eye(250)[level // 3] / np.sqrt(3)])
    assert elimination.null_space(x.T @ x, 1e-11).shape[1] == 250


@pytest.mark.parametrize("first_level_separates", [False, True])
@pytest.mark.parametrize(
    ("family", "penalty"),
    [
        ("binomial", None),
        ("binomial", glmkit.Firth()),
        ("binomial", glmkit.Ridge(1.0)),
        ("poisson", None),
    ],
)
def test_a_fit_is_the_same_without_elimination(family, penalty, first_level_separates, monkeypatch):
    random, level = np.random.default_rng(0), np.arange(240) % 40
    x = random.normal(size=len(level))
    y = (x + 2 * random.normal(size=40)[level] + random.logistic(size=len(level)) > 0) * 1
    y[level == 0] = 0 if first_level_separates else [0, 1] * 3
    data = pd.DataFrame({"y": y, "x": x, "g": level})

    def fit(smallest):
        monkeypatch.setattr(elimination, "_SMALLEST_MATRIX", smallest)
        return glmkit.glm("y ~ x + C(g)", data, family=family, penalty=penalty)

    quick, plain = fit(10), fit(1_000)
    assert quick.deviance == pytest.approx(plain.deviance, rel=1e-9)
    known = plain.params.abs() < np.inf
    if penalty != glmkit.Ridge(1.0):
        pd.testing.assert_series_equal(quick.bse, plain.bse, rtol=1e-6)
        known = plain.bse.notna()
        assert known.all() == bool(penalty)
    np.testing.assert_allclose(quick.params[known], plain.params[known], atol=1e-7)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("spread", [0, 4])
def test_a_search_with_a_wide_factor_ends_at_the_best_of_its_neighbours(family, spread):
    random, level = np.random.default_rng(1), np.arange(2_400) % 300
    x = random.normal(size=(len(level), 3))
    y = x @ [1, 0.5, 0] + spread * random.normal(size=300)[level] + random.logistic(size=len(x))
    data = pd.DataFrame(x, columns=list("abc")).assign(g=[f"level {n}" for n in level])
    data["y"] = y if family == "gaussian" else 1 * (y > 0)
    found = glmkit.stepwise(data, "y", candidates=list("abcg"), family=family)

    def aic(terms):
        return glmkit.glm("y ~ " + " + ".join(sorted(terms)), data, family=family).aic

    chosen = set(found.terms)
    assert ("g" in chosen) == bool(spread)
    assert found.path["criterion"].iloc[-1] == pytest.approx(aic(chosen), rel=1e-9)
    assert all(aic(chosen ^ {term}) > aic(chosen) for term in "abcg")
