"""Losses at large counts, derivatives in every family, and the memory for many classes."""

import tracemalloc
from dataclasses import replace
from decimal import Decimal, localcontext

import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit.engine.arrays import Arrays
from glmkit.engine.links import LINKS
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows
from glmkit.engine.submodel import Submodel
from glmkit.families import family_named
from tests.families.test_families import block_of
from tests.simulated import EVERY_FAMILY


@pytest.mark.parametrize(
    ("name", "theta"), [("poisson", None), ("binomial", None), ("negbin", 5), ("negbin", 10**12)]
)
def test_a_loss_keeps_its_digits_at_a_count_of_a_billion(name, theta):
    family, count, trials = family_named(name), 10**9, 4 * 10**9
    eta = np.log(1 / 3 if name == "binomial" else count) + 3e-5
    with localcontext(prec=60):
        mu, y = Decimal(eta).exp(), Decimal(count)
        if name == "binomial":
            mu = trials * mu / (1 + mu)
            rest = (trials - y) * ((trials - y) / (trials - mu)).ln()
        else:
            rest = -(y + theta) * ((y + theta) / (mu + theta)).ln() if theta else mu - y
        exact = float(y * (y / mu).ln() + rest)
    block = block_of(*np.array([[0.25], [trials]] if name == "binomial" else [[count]], float))
    loss = replace(family, extras=(theta,) * bool(theta)).local(np.array([eta]), block).loss
    assert loss[0] == pytest.approx(exact, rel=1e-9)


@pytest.mark.parametrize("link", LINKS)
def test_a_links_second_derivative(link):
    eta, link = np.linspace(0.2, 2, 7), LINKS[link]
    change = (link.derivative(eta + 1e-6) - link.derivative(eta - 1e-6)) / 2e-6
    np.testing.assert_allclose(link.second_derivative(eta), change, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(("name", "link"), [p for p in EVERY_FAMILY if "quasi" not in p[0]])
def test_the_gradient_and_the_hessian_are_the_objectives(name, link):
    random, family = np.random.default_rng(0), family_named(name, link)
    y = random.negative_binomial(2, 0.4, 200) + 0.5 * (name == "gamma")
    if family.several_equations:
        y, family = y.clip(0, 4), replace(family, classes=5)
    y = y / y.max() if name == "binomial" else y
    arrays = Arrays((np.ones(200), random.random(200)), y, random.uniform(0.5, 2, 200))
    model = Submodel.of(Problem.of(LocalRows(arrays, packed=True), family), np.arange(2))
    run, objective = model.problem.rows.run, model.objective()
    beta = run(model.solve(model.problem.accuracy(exact=False))).point.beta * 1.02
    at = run(objective(beta, True))
    for j, nudge in enumerate(1e-5 * np.eye(len(beta))):
        below, above = run(objective(beta - nudge, False)), run(objective(beta + nudge, False))
        assert at.gradient[j] == pytest.approx((below.value - above.value) / 4e-5, abs=1e-5)
        bend = (below.gradient - above.gradient) / 2e-5
        np.testing.assert_allclose(at.hessian[j], bend, rtol=1e-5, atol=1e-6)


def simulated_classes(classes, columns, rows):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=[f"class {row % classes}" for row in range(rows)])


@pytest.mark.parametrize("family", ["multinomial", "one-vs-rest"])
def test_too_many_coefficients_are_refused(family):
    with pytest.raises(glmkit.GlmkitError, match=r"600 classes.*limit of 3,000"):
        glmkit.glm("y ~ .", simulated_classes(600, 5, 10_000), family=family)


def test_memory_grows_with_the_classes_and_not_with_their_pairs():
    frame = simulated_classes(100, 1, 2_000)
    tracemalloc.start()
    glmkit.glm("y ~ x0", frame, family="multinomial")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * 100 * 2_000 * 8
