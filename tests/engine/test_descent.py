import numpy as np
import pytest

import glmkit
from glmkit import GradientDescent, datasets

BIRTHS = datasets.load("birthwt").assign(kilos=lambda frame: frame["bwt"] / 1000)


def test_batch_descent_equals_the_textbook_loop():
    x, y = np.column_stack([np.ones(189), BIRTHS["age"]]), BIRTHS["low"].to_numpy()
    beta = np.zeros(2)
    for _ in range(50):
        beta -= 1e-3 * x.T @ (1 / (1 + np.exp(-x @ beta)) - y) / len(y)
    model = glmkit.glm("low ~ age", BIRTHS, solver=GradientDescent(rate=1e-3, steps=50))
    np.testing.assert_allclose(model.params, beta, rtol=1e-12)
    assert model.history["cost"].iloc[0] == pytest.approx(np.log(2))
    assert model.history["cost"].iloc[-1] == pytest.approx(
        np.mean(np.logaddexp(0, x @ beta) - y * (x @ beta))
    )
    assert not model.converged
    assert model.bse.isna().all()


def test_the_admissions_run(original):
    exam = original("exam")
    model = glmkit.glm(
        f"{exam.columns[-1]} ~ .", exam, solver=GradientDescent(rate=1e-6, steps=5000)
    )
    assert model.history["cost"].iloc[-1] == pytest.approx(0.6306956, abs=5e-8)


@pytest.mark.parametrize(
    ("response", "options", "rate"),
    [
        ("low", {}, 2),
        ("low", {"link": "probit"}, 1),
        ("low", {"penalty": glmkit.Ridge(5)}, 2),
        ("kilos", {}, 0.5),
        ("kilos", {"family": "gamma"}, 0.05),
        ("ftv", {"family": "poisson"}, 0.5),
        ("ftv", {"family": "negative-binomial"}, 2),
        ("race", {}, 2),
    ],
)
def test_descent_reaches_the_exact_fit_in_any_family(response, options, rate):
    formula = f"{response} ~ scale(age) + scale(lwt)"
    solver = GradientDescent(rate=rate, steps=20_000, gradient_norm=1e-9)
    model, exact = (
        glmkit.glm(formula, BIRTHS, solver=solver, **options),
        glmkit.glm(formula, BIRTHS, **options),
    )
    assert model.converged
    assert model.history["step"].iloc[-1] < 20_000
    np.testing.assert_allclose(model.params, exact.params, atol=1e-6)
    np.testing.assert_allclose(model.bse, exact.bse, rtol=1e-5)


def test_mini_batches_follow_their_seed():
    def fit(seed):
        solver = GradientDescent(rate=0.05, steps=600, batch_size=25, seed=seed)
        return glmkit.glm("low ~ scale(lwt)", BIRTHS, solver=solver).params

    assert fit(1).equals(fit(1))
    assert not fit(1).equals(fit(2))
    np.testing.assert_allclose(fit(1), glmkit.glm("low ~ scale(lwt)", BIRTHS).params, atol=0.03)


def test_a_small_change_in_cost_stops_the_descent():
    model = glmkit.glm("low ~ scale(lwt)", BIRTHS, solver=GradientDescent(cost_change=1e-5))
    changes = -model.history["cost"].diff().dropna()
    assert model.stopped_by == "cost_change"
    assert changes.iloc[-1] < 1e-5 <= changes.iloc[-2]


def test_divergence_is_an_error():
    with pytest.raises(glmkit.GlmkitError, match=r"diverged.*Lower the rate"):
        glmkit.glm("bwt ~ lwt", BIRTHS, solver=GradientDescent(rate=0.1))


@pytest.mark.parametrize(
    "options", [{"rate": 0}, {"steps": 1.5}, {"batch_size": -1}, {"seed": "a"}]
)
def test_bad_options_are_named(options):
    with pytest.raises(glmkit.GlmkitError, match=next(iter(options))):
        GradientDescent(**options)


def test_frequency_weights_give_the_descent_of_the_expanded_rows():
    table = datasets.load("chd").assign(n=lambda frame: 1 + np.arange(len(frame)) % 4)
    solver = glmkit.GradientDescent(rate=1e-4, steps=5)
    counted = glmkit.glm("chd ~ age", table, weights="n", weight_type="frequency", solver=solver)
    expanded = glmkit.glm("chd ~ age", table.loc[table.index.repeat(table["n"])], solver=solver)
    np.testing.assert_allclose(counted.params, expanded.params, rtol=1e-10)
    np.testing.assert_allclose(counted.history["cost"], expanded.history["cost"], rtol=1e-10)
