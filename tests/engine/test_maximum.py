"""Maxima that are hard to find. All the data are simulated, and literal values are R's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import glmkit
from glmkit.engine import blocks, rows
from tests import sweep
from tests.plain import every_factor
from tests.plain_fit import maximise

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


def simulated(name):
    return pd.read_csv(Path(__file__).parent / "simulated" / f"{name}.csv")


def skewed(seed=0, n=500):
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    return pd.DataFrame({"x": x, "y": np.exp(1 + 0.5 * x + 0.4 * random.normal(size=n))})


@pytest.mark.parametrize("sign", [1, -1])
def test_the_inverse_link_never_crosses_its_pole(sign):
    frame = skewed()
    model = glmkit.glm("y ~ x", frame.assign(y=sign * frame["y"]), link="inverse", family="normal")
    assert model.deviance == pytest.approx(1187.3, abs=0.05)
    assert (sign * model.predict() > 0).all()


def test_log_binomial_with_a_level_that_has_no_events():
    frame = simulated("log_binomial")
    model = glmkit.glm("y ~ .", frame, link="log")
    assert model.deviance == pytest.approx(42.9037, abs=1e-4)
    assert [term.name for term in model.record.separated_terms] == ["f"]


def test_gamma_with_the_identity_link():
    frame = simulated("gamma_identity")
    model = glmkit.glm("y ~ age + z + f", frame, family="gamma", link="identity")
    assert model.deviance == pytest.approx(88.652785, abs=1e-6)


def test_negative_binomial_with_heavy_tails():
    model = glmkit.glm("y ~ a", simulated("negative_binomial_heavy_tails"), family="negbin")
    assert model.aic == pytest.approx(1225.8865, abs=1e-4)
    assert model.theta == pytest.approx(0.78866, abs=1e-5)


@pytest.mark.parametrize(
    ("family", "link", "offsets"),
    [
        ("poisson", "identity", (-30, 0)),
        ("poisson", "sqrt", (-6, 0)),
        ("gamma", "identity", (-30, 0)),
        ("gamma", "inverse", (-2, 0)),
        ("gaussian", "inverse", (-2, 0)),
        ("binomial", "log", (0, 4)),
    ],
)
def test_an_offset_that_puts_the_usual_start_out_of_range(family, link, offsets):
    frame = skewed(n=60).assign(o=np.random.default_rng(1).uniform(*offsets, 60))
    frame["y"] = {"poisson": frame["y"] // 2, "binomial": 1 * (frame["y"] > 3)}.get(family, frame.y)
    model = glmkit.glm("y ~ x", frame, family=family, link=link, offset="o")
    x, y = np.column_stack([np.ones(60), frame["x"]]), frame["y"].to_numpy(float)
    for found, columns in ((model.null_deviance, x[:, :1]), (model.deviance, x)):
        plain = maximise(columns, y, family, link, offset=frame["o"].to_numpy())
        assert found == pytest.approx(plain.misfit, rel=1e-8)


@pytest.mark.parametrize("link", ["log", "inverse"])
@pytest.mark.parametrize("value", [0, -1])
def test_a_gaussian_group_with_no_positive_mean_has_no_estimate(link, value):
    frame = skewed(n=60).assign(low=np.arange(60) < 6)
    frame.loc[frame["low"], "y"] = value
    model = glmkit.glm("y ~ x + low", frame, family="gaussian", link=link)
    rest = glmkit.glm("y ~ x", frame[6:], family="gaussian", link=link)
    assert list(model.params) == pytest.approx([*rest.params, np.nan], rel=1e-6, nan_ok=True)
    assert not model.converged


def test_a_gaussian_log_link_with_a_negative_average():
    x = np.linspace(-3, 3, 40)
    y = np.exp(2 * x - 3) - 3 * (x < 1.5)
    model = glmkit.glm("y ~ x", pd.DataFrame({"x": x, "y": y}), family="gaussian", link="log")
    tight = {"xtol": 1e-14, "ftol": 1e-14}
    plain = optimize.least_squares(lambda b: np.exp(b[0] + b[1] * x) - y, [-3, 2], **tight)
    assert y.mean() < 0
    assert list(model.params) == pytest.approx(plain.x, rel=1e-5)


@pytest.mark.parametrize(("seed", "terms"), [(8805, "abcf"), (9, "abf"), (24, "abcf")])
def test_the_fit_does_not_depend_on_how_the_rows_are_cut(seed, terms, monkeypatch):
    case = sweep.extreme_case(seed)
    whole = sweep.glm(case, terms).deviance
    monkeypatch.setattr(rows, "_BLOCK_ROWS", (13, 13))
    monkeypatch.setattr(blocks, "_worth_coding", every_factor)
    assert sweep.glm(case, terms).deviance == pytest.approx(whole, rel=1e-9)


def test_a_ridge_reaches_the_edge_of_the_range_too():
    chd = glmkit.datasets.load("chd")
    slight = glmkit.glm("chd ~ age", chd, link="log", penalty=glmkit.Ridge(1e-9))
    assert slight.deviance == pytest.approx(glmkit.glm("chd ~ age", chd, link="log").deviance)


@pytest.mark.parametrize("seed", range(20))
def test_ordinary_data_under_awkward_links(seed):
    assert sweep.check_fit(seed) is None


@pytest.mark.parametrize(("seed", "terms"), [(8805, "abcf"), (9227, "cf"), (10155, "abcf")])
def test_a_higher_maximum_that_bends_to_an_outlier_is_found(seed, terms):
    case, random = sweep.extreme_case(seed), np.random.default_rng(0)
    plain = sweep.PlainSearch(case)
    usual = plain.fit(terms).misfit
    best = plain.fit(terms, plain.random_starts(terms, random, 40)).misfit
    assert best < usual * (1 - 1e-3)
    assert sweep.glm(case, terms).deviance == pytest.approx(best, rel=1e-8)
