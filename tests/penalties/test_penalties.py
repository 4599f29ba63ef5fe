import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.linear_model import Ridge as SklearnRidge
from sklearn.multiclass import OneVsRestClassifier

import glmkit
from glmkit import Firth, Ridge, datasets
from tests import plain

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "penalties.json").read_bytes())
EXACT = {"solver": "newton-cholesky", "tol": 1e-12, "max_iter": 1000}


@pytest.mark.parametrize("case", REFERENCE["firth"], ids=lambda case: case["formula"])
def test_firth_agrees_with_brglm2(case):
    data = datasets.load(case["data"])
    model = glmkit.glm(case["formula"], data, family=case["family"], penalty=Firth())
    np.testing.assert_allclose(model.params, case["params"], rtol=1e-6)
    np.testing.assert_allclose(model.bse, case["bse"], rtol=1e-6)
    assert model.deviance == pytest.approx(case["deviance"], rel=1e-7)
    assert model.converged


@pytest.mark.parametrize(("name", "age"), [("chd", 49.148), ("chd_separated", 31.673)])
def test_ridge_as_old_scikit_learn_had_it(name, age):
    penalty = Ridge(1, standardize=False, penalize_intercept=True)
    intercept, slope = glmkit.glm("chd ~ age", datasets.load(name), penalty=penalty).params
    assert -intercept / slope == pytest.approx(age, abs=5e-4)


@pytest.mark.parametrize("family", ["multinomial", "one-vs-rest"])
def test_ridge_for_several_classes_agrees_with_scikit_learn(family):
    iris = datasets.load("iris")
    x, peer = iris.iloc[:, :4].to_numpy(), LogisticRegression(C=2, **EXACT)
    peer = (OneVsRestClassifier(peer) if family == "one-vs-rest" else peer).fit(x, iris["Species"])
    model = glmkit.glm("Species ~ .", iris, family=family, penalty=Ridge(0.5, standardize=False))
    np.testing.assert_allclose(model.predict(), peer.predict_proba(x), atol=1e-8)


def test_standardized_ridge_ignores_units():
    births = datasets.load("birthwt")
    x = births[["age", "lwt"]].to_numpy(float)
    peer = PoissonRegressor(alpha=30 / len(x), **EXACT).fit(x / x.std(axis=0), births["ftv"])
    model = glmkit.glm("ftv ~ age + I(lwt * 1e6)", births, family="poisson", penalty=Ridge(30))
    np.testing.assert_allclose(model.params[1:] * x.std(axis=0) * [1, 1e6], peer.coef_, rtol=1e-8)
    assert model.bse.isna().all()


def test_ridge_takes_more_columns_than_rows_and_counts_effective_parameters():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(15, 31))).add_prefix("x")
    x, y = frame.iloc[:, 1:].to_numpy(), frame["x0"]
    model = glmkit.glm("x0 ~ .", frame, penalty=Ridge(3, standardize=False))
    np.testing.assert_allclose(model.params[1:], SklearnRidge(3).fit(x, y).coef_, atol=1e-12)
    squares = np.linalg.svd(x - x.mean(axis=0), compute_uv=False) ** 2
    assert model.df_resid == pytest.approx(15 - 1 - (squares / (squares + 3)).sum())


def test_penalties_refuse_what_they_cannot_do():
    with pytest.raises(glmkit.GlmkitError, match="strength"):
        Ridge(-1)
    with pytest.raises(glmkit.GlmkitError, match="log link"):
        glmkit.glm("chd ~ age", datasets.load("chd"), link="log", penalty=Firth())
    with pytest.raises(glmkit.GlmkitError, match="Ridge"):
        glmkit.glm("chd ~ age", datasets.load("chd"), penalty="l2")


@pytest.mark.parametrize("seed", range(10))
def test_firth_meets_its_score_equations_under_complete_separation(seed):
    x = np.random.default_rng(seed).standard_t(4, size=(30 * (1 + seed), 3))
    y = x[:, 0] > 0
    model = glmkit.glm("y ~ .", pd.DataFrame(x).add_prefix("x").assign(y=y), penalty=Firth())
    x, mu = np.column_stack([np.ones(len(x)), x]), model.predict().to_numpy()
    covariance = np.linalg.inv(x.T * (mu * (1 - mu)) @ x)
    leverage = mu * (1 - mu) * np.einsum("ij,jk,ik->i", x, covariance, x)
    score = x.T @ (y - mu + leverage * (0.5 - mu))
    assert score @ covariance @ score < 1e-14


def jeffreys_objective(family, link, x, y, values):
    """Plainly, -2 log-likelihood less the log determinant of the information."""
    if family == "multinomial":
        p = special.softmax(np.pad(x @ values.reshape(-1, 2), ((0, 0), (1, 0))), axis=1)
        rows = [np.diag(row[1:]) - np.outer(row[1:], row[1:]) for row in p]
        information = sum(np.kron(np.outer(a, a), w) for a, w in zip(x, rows, strict=True))
        return -2 * np.log(p[np.arange(len(y)), y]).sum() - np.linalg.slogdet(information)[1]
    if family == "one-vs-rest":
        each = enumerate(values.reshape(-1, 3).T)
        return sum(jeffreys_objective("binomial", link, x, 1 * (y == k), b) for k, b in each)
    mean, rise, _ = plain.LINKS[link]
    eta = x @ values[: x.shape[1]]
    if family == "binomial":
        variance = plain.variance(family, link, eta)
        deviance = plain.unit_deviance(family, link, y, eta).sum()
    else:
        mu, theta = mean(eta), values[-1]
        variance = mu + mu**2 / theta
        deviance = -2 * stats.nbinom.logpmf(y, theta, theta / (theta + mu)).sum()
    return deviance - np.linalg.slogdet(x.T * (rise(eta) ** 2 / variance) @ x)[1]


@pytest.mark.parametrize(
    ("family", "link", "highest"),
    [
        ("binomial", "probit", 1),
        ("binomial", "cloglog", 1),
        ("negative-binomial", "log", None),
        ("multinomial", "logit", 2),
        ("one-vs-rest", "logit", 2),
    ],
)
def test_firth_minimises_jeffreys_objective_where_a_level_separates(family, link, highest):
    random = np.random.default_rng(3)
    x = np.column_stack([np.ones(80), random.normal(size=80), np.arange(80) < 8])
    y = random.poisson(random.gamma(2, np.exp(x[:, 1] / 2) / 2) * (1 - x[:, 2])).clip(0, highest)
    frame = pd.DataFrame({"a": x[:, 1], "b": x[:, 2], "y": y})
    model = glmkit.glm("y ~ a + b", frame, family=family, link=link, penalty=Firth())
    values = np.append(model.params.to_numpy(), [model.theta] if model.theta else [])
    for nudge in 1e-5 * np.eye(len(values)):
        below, above = (jeffreys_objective(family, link, x, y, values + d) for d in (-nudge, nudge))
        assert abs(above - below) < 2e-5 * 1e-5
    assert model.converged
