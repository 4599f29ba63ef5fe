"""Each family's formulas, against finite differences and the plain deviance."""

import numpy as np
import pytest
from scipy import optimize

from glmkit import GlmkitError
from glmkit.engine.arrays import Arrays
from glmkit.engine.blocks import Block, Layout
from glmkit.families import family_named
from tests.plain import FAMILIES, unit_deviance


def rows_for(name, link, seed=0, size=200):
    random = np.random.default_rng(seed)
    eta = random.uniform(0.1, 3, size) if link == "inverse" else random.uniform(-5, 3, size)
    y = {
        "binomial": random.choice([0, 1, 0.3], size),
        "poisson": random.poisson(2, size) * 1.0,
    }.get(name, random.gamma(2, size=size))
    return eta, y


def block_of(y, weights=None):
    return Block(Arrays((), y, weights), Layout.of((), len(y)), packed=True)


@pytest.mark.parametrize(("name", "link"), FAMILIES)
def test_loss_slope_and_curvature(name, link):
    eta, y = rows_for(name, link)
    weights = np.linspace(0.5, 2, len(y))
    local = family_named(name, link).local(eta, block_of(y, weights))
    below, at, above = (
        weights * unit_deviance(name, link, y, eta + d) / 2 for d in (-1e-4, 0, 1e-4)
    )
    np.testing.assert_allclose(local.loss, at, rtol=1e-10, atol=1e-13)
    np.testing.assert_allclose(local.score, (below - above) / 2e-4, rtol=1e-5, atol=1e-8)
    np.testing.assert_allclose(
        local.curvature, (below - 2 * at + above) / 1e-8, rtol=1e-4, atol=1e-6
    )


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_a_badly_fitted_row_keeps_its_whole_loss(link):
    eta, y = np.array([-900.0, -150, 30, 150]), np.array([1.0, 1, 0, 0])
    with np.errstate(all="ignore"):
        expected = unit_deviance("binomial", link, y, eta) / 2
    np.testing.assert_allclose(
        family_named("binomial", link).local(eta, block_of(y)).loss, expected
    )


@pytest.mark.parametrize(("name", "link"), FAMILIES)
def test_the_dual_cost_is_never_below_the_conjugate_found_numerically(name, link):
    family, random = family_named(name, link), np.random.default_rng(1)
    for eta, y in zip(*rows_for(name, link, size=40), strict=True):
        eta, y = np.array([eta]), np.array([y])
        block = block_of(y)
        loss, slope, curvature = (value[0] for value in family.local(eta, block))
        side = random.choice([-1, 1])
        rate = np.max(family.rates(eta, block)[int(side < 0)])
        move = side * random.uniform(0.05, 0.98) / max(rate, 0.3)

        def gap(step, eta=eta, y=y, target=slope - curvature * move):
            with np.errstate(all="ignore"):
                return unit_deviance(name, link, y, eta + step)[0] + 2 * target * step

        limits = (-eta[0] + 1e-9 if link == "inverse" else -30, 30)
        least = optimize.minimize_scalar(gap, bounds=limits, options={"xatol": 1e-10}).fun
        assert family.dual_cost(np.array([[move]]), eta, block)[0] >= 2 * loss - least - 1e-9


@pytest.mark.parametrize(("name", "family"), [("logistic", "binomial"), ("Linear", "gaussian")])
def test_a_regressions_name_gives_its_family_and_its_link(name, family):
    assert family_named(name) == family_named(family)
    with pytest.raises(GlmkitError, match=f"For another link, give family='{family}'"):
        family_named(name, "log")
