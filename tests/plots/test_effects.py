"""Effect plots, and observed against expected, on simulated claims."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glmkit
from glmkit import GlmkitError, plots
from glmkit.plots import effects


@pytest.fixture(scope="module")
def claims():
    random, n = np.random.default_rng(5), 1_500
    data = pd.DataFrame({"age": random.uniform(18, 80, n), "years": random.uniform(0.1, 2, n)})
    data["zone"] = random.choice(list("abc"), n)
    data["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, n), "D")
    return data.assign(y=random.poisson(data["years"] * np.exp(2 - data["age"] / 18)))


@pytest.fixture(scope="module")
def model(claims):
    return glmkit.glm("y ~ age * zone + day", claims, exposure="years")


def lines(ax, gid):
    return [np.array(line.get_data(), dtype=float) for line in ax.lines if line.get_gid() == gid]


def test_a_curve_is_the_mean_prediction_within_its_band(model, claims, ax):
    plots.effect(model, "age", by="zone", labels={"zone[b]": "Town"}, ax=ax)
    ages, rates = lines(ax, "effect")[1]
    for age, rate in zip(ages[::20], rates[::20], strict=True):
        total = model.predict(claims.assign(age=age, zone="b")).sum()
        assert rate == pytest.approx(total / claims["years"].sum())
    means = model.means("age", by="zone", values={"age": ages, "zone": "b"})
    band = ax.collections[1].get_paths()[0].vertices[:, 1]
    assert_allclose([band.min(), band.max()], [means["conf_low"].min(), means["conf_high"].max()])
    assert [text.get_text() for text in ax.get_legend().texts] == ["a", "Town", "c"]
    assert ax.get_yscale() == "log"


def test_levels_are_points_on_an_axis_that_fits_them(model, ax):
    plots.effect(model, "zone", ax=ax)
    means = model.means("zone")
    assert_allclose(lines(ax, "effect")[0][1], means["estimate"])
    bars = np.array(ax.collections[0].get_segments())[..., 1]
    assert_allclose(bars, means[["conf_low", "conf_high"]])
    assert np.ptp(ax.get_ylim()) < 1.2 * np.ptp(bars)


def test_each_class_has_a_curve_in_each_group(claims, ax):
    model = glmkit.glm("zone ~ age + I(y > 0)", claims)
    curves = lines(plots.effect(model, "age", by="y", values=[20, 60], ax=ax), "effect")
    expected = [model.predict(claims.assign(age=60, y=y)).mean() for y in (0, 1)]
    assert_allclose([curve[1, -1] for curve in curves], np.ravel(expected))


def test_many_rows_are_sampled_and_the_note_says_so(model, monkeypatch):
    whole = lines(plots.effect(model, "day"), "effect")
    monkeypatch.setattr(effects, "_MOST_AVERAGED", 1_000)
    ax = plots.effect(model, "day")
    assert_allclose(lines(ax, "effect"), whole, rtol=0.1)
    assert "a random 1,000" in ax.texts[0].get_text()


def test_an_effect_with_no_estimate_is_refused(claims):
    with pytest.warns(glmkit.GlmkitWarning):
        model = glmkit.glm("I(age > 50) ~ age", claims)
    with pytest.raises(GlmkitError, match="does not fix the effect"):
        plots.effect(model, "age")


@pytest.mark.parametrize("options", [{"exposure": "years"}, {"offset": "logged"}])
def test_observed_and_expected_rates_by_a_column(claims, options, ax):
    data = claims.assign(logged=np.log(claims["years"]))
    model = glmkit.glm("y ~ age", data, family="poisson", **options)
    data = data.assign(expected=model.predict(), zone=data["zone"].mask(data.index < 7))
    plots.calibration(model, data, by="zone", ax=ax)
    sums = data.groupby("zone")[["y", "expected", "years"]].sum()
    assert_allclose(lines(ax, "calibration")[0][1], sums["y"] / sums["years"])
    assert_allclose(lines(ax, "expected")[0][1], sums["expected"] / sums["years"])
    lengths = np.ptp(np.array(ax.collections[0].get_segments())[..., 1], axis=1)
    assert_allclose(lengths, 2 * 1.959964 * np.sqrt(sums["expected"]) / sums["years"], rtol=1e-6)
    assert "7 rows have no" in ax.texts[0].get_text().replace("\n", " ")


def test_groups_of_predicted_rates_have_equal_exposure(model, claims, ax):
    data = claims.assign(expected=model.predict())
    data = data.iloc[np.argsort(data["expected"] / data["years"])]
    fifth = (data["years"].cumsum() - data["years"] / 2) // (data["years"].sum() / 5)
    sums = data.groupby(fifth)[["expected", "y", "years"]].sum().to_numpy().T
    assert_allclose(
        lines(plots.calibration(model, bins=5, ax=ax), "calibration")[0], sums[:2] / sums[2]
    )


def test_equal_rates_stay_in_one_group(claims, ax):
    plots.calibration(glmkit.glm("y ~ zone", claims, exposure="years"), ax=ax)
    predicted, observed = lines(ax, "calibration")[0]
    assert len(predicted) == 3
    assert_allclose(predicted, observed)
