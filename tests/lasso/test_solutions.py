"""The lasso's solutions, against glmnet and against the conditions for a minimum."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import glmkit

HERE = Path(__file__).parent
GLMNET = json.loads((HERE / "glmnet.json").read_text())


def table(name):
    return pd.read_csv(HERE.parent / "reference" / "data" / f"{name}.csv").dropna()


@pytest.mark.parametrize("name", GLMNET["fits"])
def test_coefficients_are_glmnets(name):
    case = GLMNET["fits"][name]
    *candidates, response = case["columns"]
    data = table(case["data"]).head(case["rows"])
    found = glmkit.lasso(data, response, candidates=candidates, **case["options"])
    params = found.params.reindex(["Intercept", *candidates], fill_value=0).to_numpy()
    np.testing.assert_allclose(params, case["params"], rtol=0, atol=1e-5)
    np.testing.assert_array_equal(params == 0, np.equal(case["params"], 0))


@pytest.mark.parametrize("rule", ["cv", "1se"])
def test_cross_validation_is_glmnets_when_clusters_fix_the_folds(rule):
    data, theirs = table("pima"), GLMNET["curve"]
    data["fold"] = np.arange(1, len(data) + 1) % 10
    trace = glmkit.lasso(data, "type", cluster="fold", strength=rule).record.search_history.trace
    count = len(trace.strengths)
    assert count > 50
    np.testing.assert_allclose(trace.strengths, theirs["strengths"][:count], rtol=1e-7)
    np.testing.assert_allclose(trace.curve.means, theirs["means"][:count], atol=1e-4)
    np.testing.assert_allclose(trace.curve.errors, theirs["errors"][:count], atol=1e-4)
    assert trace.strengths[trace.chosen] == pytest.approx(theirs[rule])


def simulated(family, seed, rows, columns):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    g, h = random.integers(4, size=rows), random.integers(3, size=rows)
    eta = 0.5 * (x[:, 0] - x[:, 1]) + 0.6 * (g == 1) + 0.5 * x[:, 0] * (g == 2)
    y = {
        "gaussian": random.normal(eta),
        "binomial": random.binomial(1, expit(2 * eta)),
        "poisson": random.poisson(np.exp(eta)),
        "negative-binomial": random.poisson(random.gamma(2, np.exp(eta) / 2)),
        "gamma": random.gamma(3, np.exp(eta) / 3),
        "tweedie": random.gamma(2 * random.poisson(np.exp(eta / 2)), np.exp(eta / 2) / 2),
        "multinomial": (np.outer(eta, [0, 2, -2]) + random.gumbel(size=(rows, 3))).argmax(axis=1),
    }[family]
    frame = pd.DataFrame(x * random.lognormal(size=columns) + 10).add_prefix("x")
    labels = np.array(list("abcd"))
    return frame.assign(g=labels[g], h=labels[h], w=random.integers(1, 4, rows), y=y)


def scores(model, data):
    """Each row's score for each linear predictor, from the textbook's formulas."""
    y, eta = data["y"].to_numpy(), model.predict(data, scale="link").to_numpy()
    if model.family == "multinomial":
        return np.eye(3)[y] - softmax(np.column_stack([0 * y, eta]), axis=1)
    mean = {"gaussian": lambda eta: eta, "binomial": expit}.get(model.family, np.exp)(eta)
    if model.family == "negative-binomial":
        return ((y - mean) / (1 + mean / model.theta))[:, None]
    power = (
        model.record.fit.extras[1] if model.family == "tweedie" else 1 + (model.family == "gamma")
    )
    return ((y - mean) * mean ** (1 - power))[:, None]


def worst_violation(model, data, ratio):
    """Of the optimality conditions, in orthonormal columns for each term."""
    root = np.sqrt(data["w"] / data["w"].sum()).to_numpy()[:, None]
    g, h = (pd.get_dummies(data[name], drop_first=True).to_numpy(float) for name in "gh")
    x0 = data[["x0"]].to_numpy()
    terms = [(data[[name]].to_numpy(), []) for name in data.filter(like="x")]
    terms += [(g, []), (h, []), (g * x0, [g, x0])]
    bases = [
        np.linalg.qr(root * np.column_stack([root**0, *under, own]))[0][:, -own.shape[1] :]
        for own, under in terms
    ]
    # The model's own coefficients, as each term's contribution beyond those within it.
    eta = model.predict(data, scale="link").to_numpy().reshape(len(data), -1)
    if model.family == "multinomial":
        eta = np.column_stack([0 * root, eta])
        eta -= eta.mean(axis=1, keepdims=True)
    names = [*data.filter(like="x"), "g", "h", "x0:g"]
    inside = [basis for name, basis in zip(names, bases, strict=True) if name in model.terms]
    solved = np.linalg.lstsq(np.column_stack([root, *inside]), root * eta)[0][1:]
    parts = iter(np.split(solved, np.cumsum([basis.shape[1] for basis in inside])))
    score, strength = root * scores(model, data), model.record.penalty.strength
    y = data["y"].to_numpy()
    unit = np.sqrt(np.cov(y, aweights=data["w"], ddof=0)) if model.family == "gaussian" else 1
    errors = [np.abs(root.T @ score).max()]
    for name, basis in zip(names, bases, strict=True):
        theta = next(parts) if name in model.terms else np.zeros((basis.shape[1], eta.shape[1]))
        pull = basis.T @ score - strength * (1 - ratio) / unit * theta
        limit, size = strength * ratio * np.sqrt(basis.shape[1]), np.linalg.norm(theta)
        if size > 1e-9:
            errors.append(np.linalg.norm(pull - limit * theta / size))
        else:
            errors.append(np.linalg.norm(pull) - limit)
    return max(errors)


FAMILIES = [
    "gaussian",
    "binomial",
    "poisson",
    "negative-binomial",
    "gamma",
    "tweedie",
    "multinomial",
]


@pytest.mark.parametrize(("rows", "columns", "ratio"), [(200, 5, 1), (200, 5, 0.4), (60, 90, 1)])
@pytest.mark.parametrize("family", FAMILIES)
def test_solutions_meet_the_optimality_conditions(family, rows, columns, ratio):
    data = simulated(family, columns, rows, columns)
    options = {"weights": "w", "weight_type": "frequency", "l1_ratio": ratio, "family": family}
    link = "log" if family == "gamma" else None
    strength = 0.06 if columns > rows else 0.02
    model = glmkit.lasso(data, "y ~ . + x0:g", strength=strength, link=link, **options)
    assert len(model.terms) > 2
    assert worst_violation(model, data, ratio) < 1e-6


def test_the_reported_theta_is_the_one_that_was_held():
    data = simulated("binomial", 0, 200, 3)  # with so little scatter that theta has no maximum
    options = {"weights": "w", "weight_type": "frequency", "family": "negative-binomial"}
    assert (
        worst_violation(glmkit.lasso(data, "y ~ . + x0:g", strength=0.02, **options), data, 1)
        < 1e-6
    )


@pytest.mark.parametrize("family", ["gaussian", "multinomial"])
def test_predictions_depend_on_no_reference_level_or_unit(family):
    data = simulated(family, 1, 200, 3).drop(columns="w")
    other = data.assign(
        g=pd.Categorical(data["g"], list("cdab")), x0=1e6 + 50 * data["x0"], x1=1e-9 * data["x1"]
    )
    if family == "multinomial":
        other["y"] = pd.Categorical(data["y"], [2, 0, 1])
    formula = "y ~ x0 * g + ns(x1, 3) + x2 + h"
    first, second = (glmkit.lasso(d, formula, family=family, strength=0.02) for d in (data, other))
    assert first.terms == second.terms
    assert {"x0:g", "ns(x1, 3)"} < set(first.terms)
    expected, found = first.predict(), second.predict()
    np.testing.assert_allclose(found[expected.columns] if found.ndim > 1 else found, expected, 1e-6)


def test_degrees_of_freedom_count_the_columns_of_a_plain_lasso():
    found = glmkit.lasso(table("boston"), "medv", strength=0.3)
    assert found.df_resid == 506 - len(found.params) > 506 - 14


@pytest.mark.parametrize("options", [{}, {"standardize": False}, {"penalize_intercept": True}])
def test_a_tuned_ridge_has_the_lowest_held_out_error(options):
    data = table("crime").assign(fold=np.arange(47) % 10)
    model = glmkit.glm("y ~ .", data, cluster="fold", penalty=glmkit.Ridge("cv", **options))
    x = np.column_stack([np.ones(47), data.drop(columns=["y", "fold"])])
    scales = x.var(axis=0) if options.get("standardize", True) else np.ones(16)
    scales[0] = options.get("penalize_intercept", 0)

    def fit(rows, strength):
        penalty = strength * rows.mean() * np.diag(scales)
        return np.linalg.solve(x[rows].T @ x[rows] + penalty, x[rows].T @ data["y"][rows])

    def error(strength):
        folds = [(data["fold"] == k).to_numpy() for k in range(10)]
        return sum(((data["y"] - x @ fit(~out, strength))[out] ** 2).sum() for out in folds)

    chosen = model.record.penalty.strength
    assert error(chosen) < 1.002 * min(map(error, np.geomspace(1e-4, 1e6, 60)))
    np.testing.assert_allclose(model.params, fit(np.ones(47, bool), chosen), rtol=1e-6)
