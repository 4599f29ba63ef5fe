"""Marginal effects and prediction intervals at their edges, on simulated data."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glmkit
from glmkit.inference import information

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(2)
    x, z = random.normal(size=(2, 200))
    frame = pd.DataFrame({"x": x, "z": z, "both": x + z, "g": random.choice(list("abc"), 200)})
    frame["w"] = random.lognormal(0, 5, 200)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(200), "D")
    frame["y"] = x + np.arange(200) / 50 + random.normal(size=200)
    frame["never"] = (frame["y"] > 2) & (frame["g"] != "c")
    return frame


def test_in_a_linear_model_effects_are_the_coefficients(data):
    model = glmkit.glm("y ~ day + g + z + I(w > 1) + floor(x)", data)
    effects = model.marginal_effects(errors="HC2")
    expected = ["slope", "b vs a", "c vs a", "slope", "True vs False", "+1"]
    assert list(effects["contrast"]) == expected
    figures = ["estimate", "std_error", "p_value"]
    assert_allclose(effects[figures], model.tidy(errors="HC2")[figures][1:], rtol=1e-6)


def test_a_root_of_zero_has_no_slope_so_one_is_added(data):
    data = data.assign(k=np.arange(200) % 4)
    model = glmkit.glm("y ~ sqrt(k)", data)
    effect = model.marginal_effects().iloc[0]
    assert effect["contrast"] == "+1"
    assert effect["estimate"] == pytest.approx(model.params["sqrt(k)"] / 2)


def test_a_logarithm_keeps_its_slope_near_zero(data):
    model = glmkit.glm("y ~ log(w)", data)
    expected = model.params["log(w)"] * (1 / data["w"]).mean()
    assert model.marginal_effects()["estimate"][0] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("formula", ["y ~ x + z + both + g", "y ~ 0 + g + x + z + both"])
def test_aliased_columns_have_no_effects_of_their_own(data, formula):
    effects = glmkit.glm(formula, data).marginal_effects()
    assert set(effects.dropna()["term"]) == {"g"}


def test_separation_takes_away_only_the_figures_that_it_touches(data, tmp_path):
    model = glmkit.glm("never ~ x + g", data)
    assert list(model.marginal_effects().dropna()["term"]) == ["x"]
    rest = data[data["g"] != "c"]
    expected = glmkit.glm("never ~ x + g", rest).predict_interval()
    model.save(tmp_path / "model.json")
    for each in (model, glmkit.load(tmp_path / "model.json")):
        assert_allclose(each.predict_interval(data).dropna(), expected, rtol=1e-6)


def test_rows_that_break_an_alias_get_no_interval(data):
    rows = data[:3].assign(both=lambda d: d["both"] + [0, 1, np.nan])
    bands = glmkit.glm("y ~ x + z + both", data).predict_interval(rows)
    assert list(bands["low"].isna()) == [False, True, True]


def test_only_a_gaussian_model_bounds_a_new_observation(data):
    with pytest.raises(glmkit.GlmkitError, match="gaussian"):
        glmkit.glm("never ~ x", data).predict_interval(kind="observation")


@pytest.mark.parametrize(
    ("formula", "name", "contrast", "before", "after"),
    [
        ("y ~ C(k) + x + k:x", "k", "2 vs 0", 0, 2),
        ('y ~ g + x + x:I(g == "b")', "g", "b vs a", "a", "b"),
        ('y ~ x + x:I(g == "b") + I(g == "c")', "g", "c vs a", "a", "c"),
        ('never ~ I(x * (g == "b"))', "g", "b vs a", "a", "b"),
        ("y ~ x + I(x > 0)", "x", "+1", "x", "x + 1"),
        ("y ~ k + offset(2 * k)", "k", "slope", "k", "k + 1"),
    ],
)
def test_an_effect_is_the_change_in_predictions(data, formula, name, contrast, before, after):
    data = data.assign(k=np.arange(200) % 3)
    model = glmkit.glm(formula, data)

    def mean(value):
        value = data.eval(value) if str(value).startswith(name) else value
        return model.predict(data.assign(**{name: value})).mean()

    found = model.marginal_effects().set_index(["term", "contrast"])["estimate"]
    assert found[name, contrast] == pytest.approx(mean(after) - mean(before))


def test_a_mean_out_of_range_has_no_interval(data):
    model = glmkit.glm("m ~ x", data.assign(m=np.exp(data["y"] / 4)), family="gamma")
    with pytest.warns(glmkit.GlmkitWarning, match="link='log'"):
        bands = model.predict_interval(pd.DataFrame({"x": [0, 1e3]}))
    assert bands.isna().sum(axis=1).tolist() == [0, 4]


def test_memory_for_many_classes_does_not_grow_with_their_square_for_every_row(monkeypatch):
    monkeypatch.setattr(information, "_SLICE_CELLS", 2**16)
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=3000), "y": random.integers(21, size=3000)})
    model = glmkit.glm("y ~ x", rows, family="multinomial")
    for work in (model.augment, model.marginal_effects, model.predict_interval):
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 8 * 3000 * 20**2
    assert model.augment()[".hat"].sum() == pytest.approx(40)


def test_a_flag_for_gaps_has_an_effect_of_its_own(data):
    gappy = data.assign(x=data["x"].mask(data.index < 30), g=data["g"].mask(data.index > 180))
    model = glmkit.glm("y ~ x + g", gappy, missing="indicator")
    assert_allclose(model.marginal_effects()["estimate"], model.params[1:], rtol=1e-6)
