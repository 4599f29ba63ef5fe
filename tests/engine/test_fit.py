"""Fits at the edges: aliasing, scale, separation, ranges, and many rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space
from scipy.optimize import linprog, nnls

import glmkit
from glmkit import datasets
from tests import plain

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
BIRTHS = datasets.load("birthwt")


def test_the_later_of_aliased_columns_has_no_estimate():
    frame = BIRTHS.assign(total=BIRTHS["age"] + BIRTHS["lwt"])
    model = glmkit.glm("low ~ age + total + lwt + ui", frame)
    reduced = glmkit.glm("low ~ age + total + ui", frame)
    assert list(model.params.index[model.params.isna()]) == ["lwt"]
    np.testing.assert_allclose(model.bse.dropna(), reduced.bse, rtol=1e-9)
    assert model.aic == pytest.approx(reduced.aic, rel=1e-12)
    with pytest.warns(glmkit.GlmkitWarning, match="1 of these rows.*'lwt'"):
        model.predict(frame.assign(lwt=frame["lwt"] + (frame.index == frame.index[3])))


@pytest.mark.parametrize("response", ["low", "bwt"])
@pytest.mark.parametrize(
    ("shift", "scale"), [(1.7e12, 1e5), (1.7e18, 8.64e13), (0, 1e-100), (1e8, 1)]
)
def test_the_fit_is_the_same_at_any_scale(response, shift, scale):
    model = glmkit.glm(f"{response} ~ x + age", BIRTHS.assign(x=shift + scale * BIRTHS["lwt"]))
    usual = glmkit.glm(f"{response} ~ lwt + age", BIRTHS)
    assert model.aic == pytest.approx(usual.aic, rel=1e-11)
    np.testing.assert_allclose(model.params[1:] * [scale, 1], usual.params[1:], rtol=1e-8)
    np.testing.assert_allclose(model.bse[1:] * [scale, 1], usual.bse[1:], rtol=1e-8)


def unbounded_coefficients(x, y, family):
    """By linear programming: those that can move along a direction in which no row fits worse."""
    rising = x * np.where(y > 0, -1, 1)[:, None]
    fixed = x[y > 0] if family == "poisson" else x[:0]
    limits = {"A_ub": rising, "b_ub": np.zeros(len(x)), "A_eq": fixed, "b_eq": np.zeros(len(fixed))}
    ends = [
        [linprog(s * e, **limits, bounds=(-1, 1)).fun for s in (1, -1)] for e in np.eye(x.shape[1])
    ]
    return np.min(ends, axis=1) < -1e-7


@pytest.mark.parametrize("seed", range(48))
def test_the_missing_estimates_are_those_that_linear_programming_finds(seed):
    random = np.random.default_rng(seed)
    family, link = [pair for pair in plain.FAMILIES if pair[0] in ("binomial", "poisson")][seed % 4]
    n = int(random.choice([15, 30, 60]))
    frame = pd.DataFrame({"x": random.normal(size=n), "z": random.integers(0, 3, n)})
    frame["f"] = random.permutation(np.resize(list("aabbbbbbcd"), n))
    eta = random.choice([0.5, 3]) * frame["x"].clip(-1, 1) - 0.5
    frame["y"] = random.poisson(np.exp(eta)).clip(0, 1 if family == "binomial" else None)
    x = np.delete(plain.design(frame, ["x", "z", "f"]), 3, axis=1)
    model = glmkit.glm("y ~ x + z + f", frame, family=family, link=link)
    expected = unbounded_coefficients(x, frame["y"].to_numpy(), family)
    # A maximum may exist and still rest only on rows that it fits to within 1e-7. That counts too.
    eta = model.predict(scale="link").to_numpy().clip(-700, 6 if link == "cloglog" else 700)
    telling = plain.unit_deviance(family, link, frame["y"].to_numpy(), eta) > 2e-7
    free = null_space(x[telling | ((frame["y"] > 0) & (family == "poisson"))].reshape(-1, 6))
    flat = np.linalg.norm(free, axis=1) > 1e-7
    assert not (expected & ~flat).any()
    expected |= flat
    assert list(model.bse.isna()) == list(model.params.isna()) == list(expected)
    assert model.converged == (not expected.any())
    assert model.deviance == pytest.approx(
        plain.fit(x, frame["y"].to_numpy(), family, link)[0], abs=1e-7
    )


def test_rows_outside_a_separated_level_give_the_other_estimates():
    frame = BIRTHS.assign(heavy=BIRTHS["bwt"] > 4000)
    model, rest = (
        glmkit.glm("low ~ lwt + heavy", frame),
        glmkit.glm("low ~ lwt", frame[~frame["heavy"]]),
    )
    np.testing.assert_allclose(model.params[:2], rest.params, rtol=1e-8)
    np.testing.assert_allclose(model.bse[:2], rest.bse, rtol=1e-7)
    assert model.predict()[frame["heavy"]].max() < 1e-9


def test_extreme_probabilities_alone_are_no_separation():
    model = glmkit.glm("type ~ .", datasets.load("spambase"))
    assert model.predict().min() < 1e-40
    assert model.converged


@pytest.mark.parametrize("family", ["multinomial", "one-vs-rest"])
def test_a_separated_class_is_found(family):
    model = glmkit.glm("Species ~ Petal.Length", datasets.load("iris"), family=family)
    assert list(model.params.isna().all()) == (
        [True, True] if family == "multinomial" else [True, False, False]
    )


def test_a_log_binomial_maximum_on_the_edge_has_no_standard_errors():
    model = glmkit.glm("chd ~ age", datasets.load("chd"), link="log")
    # On the edge the oldest patient's probability is 1, which leaves the slope alone to find.
    chd = datasets.load("chd")
    chances = np.exp(np.linspace(0.02, 0.06, 40_001)[:, None] * (chd["age"].to_numpy() - 81))
    least = -2 * np.log(np.where(chd["chd"], chances, 1 - chances)).sum(axis=1).max()
    assert model.deviance == pytest.approx(least, abs=1e-6)
    assert model.predict().max() <= 1
    assert model.bse.isna().all()


def test_poisson_counts_send_theta_to_infinity():
    frame = pd.DataFrame({"y": [2, 3, 3, 4, 5, 5, 6, 6], "x": range(8)})
    model = glmkit.glm("y ~ x", frame, family="negative-binomial")
    assert model.theta > 1e6
    assert model.aic == pytest.approx(glmkit.glm("y ~ x", frame, family="poisson").aic + 2)


def test_more_columns_than_rows_is_refused():
    with pytest.raises(glmkit.GlmkitError, match=r"more columns \(4\) than rows \(3\)"):
        glmkit.glm("bwt ~ age + lwt + I(age * lwt)", BIRTHS.head(3))


@pytest.mark.parametrize("trouble", ["none", "rare level", "alias", "outlier"])
@pytest.mark.parametrize(("family", "link"), plain.FAMILIES[:4])
def test_a_start_from_a_sample_ends_at_the_same_fit(family, link, trouble):
    random, n = np.random.default_rng(5), 140_000
    frame = pd.DataFrame({"a": random.normal(size=n), "b": random.standard_t(3, n)})
    frame["f"] = pd.Categorical.from_codes(random.integers(0, 6, n), list("pqrstu"))
    frame["y"] = random.poisson(np.exp(frame["a"] / 2 - 2)).clip(
        0, 1 if family == "binomial" else None
    )
    frame["c"] = {
        "none": random.random(n),
        "rare level": 1.0 * frame.index.isin([*range(20, 60), frame["y"].idxmax()]),
        "alias": frame["a"] - frame["b"],
        "outlier": np.where(frame.index == 40, 1e4, random.random(n)),
    }[trouble]
    model = glmkit.glm("y ~ a + b + c + f", frame, family=family, link=link)
    x, y = np.delete(plain.design(frame, list("abcf")), 4, axis=1), frame["y"].to_numpy(float)
    x, beta = x[:, model.params.notna()], model.params.dropna().to_numpy()
    mean, rise, _ = plain.LINKS[link]
    eta = (x @ beta).clip(-30, 30)
    ratio = rise(eta) / plain.variance(family, link, eta)
    covariance = np.linalg.inv(x.T * (ratio * rise(eta)) @ x)
    assert len(beta) == 9 - (trouble == "alias")
    np.testing.assert_allclose(covariance @ x.T @ (ratio * (y - mean(eta))), 0, atol=1e-9)
    np.testing.assert_allclose(
        model.bse.dropna() ** 2, covariance.diagonal() * model.dispersion, rtol=1e-7
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("link", ["log", "identity", "sqrt"])
def test_a_maximum_on_the_edge_meets_the_karush_kuhn_tucker_conditions(link, seed):
    frame = BIRTHS.sample(len(BIRTHS), replace=True, random_state=seed)
    terms = ["age", "lwt", "smoke", "ptl", "ht", "ui", "race"]
    response, family, sign = ("low", "binomial", -1) if link == "log" else ("ftv", "poisson", 1)
    model = glmkit.glm(f"{response} ~ {'+'.join(terms)}", frame, family=family, link=link)

    x = np.linalg.qr(np.delete(plain.design(frame, terms), -1, axis=1))[0]
    y, eta = frame[response].to_numpy(), model.predict(scale="link").to_numpy()
    slope = {
        "log": y - (1 - y) * np.exp(eta) / -np.expm1(eta),
        "identity": y / eta - 1,
        "sqrt": 2 * y / eta - 2 * eta,
    }[link]
    touching = sign * eta < 1e-6
    pushes = np.column_stack([-sign * x[touching].T, np.zeros(x.shape[1])])
    assert (sign * eta > 0).all()
    assert nnls(pushes, x.T @ slope)[1] < 1e-4
    assert model.bse.isna().all() == touching.any()


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_separated_coefficients_stay_small_enough_to_keep_every_digit(family):
    selection = glmkit.stepwise(datasets.load("mushroom"), "class", family=family, missing="drop")
    assert np.abs(selection.record.fit.coefficients).max() < 1e4
    assert (selection.classify() == datasets.load("mushroom")["class"]).all()
