"""Findings that rest on figures from the rows, on simulated data."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit

import glmkit

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


def simulated(rows=600, seed=0):
    random = np.random.default_rng(seed)
    x, z, noise = random.normal(size=(3, rows))
    yes = random.random(rows) < expit(x)
    columns = {
        "x": x,
        "z": z,
        "hour": random.integers(24, size=rows),
        "yes": yes,
        "rare": random.random(rows) < 0.015,
        "y": x + noise,
        "count": random.poisson(np.exp(1 + x / 2)),
        "spread": random.negative_binomial(1, 0.2, rows),
        "kind": np.where(yes, "p", random.choice(["q", "r"], rows)),
        "people": random.integers(1, 4, rows),
        "gappy": np.where(random.random(rows) < 0.14 * yes, np.nan, z),
        "holed": np.where(random.random(rows) < 0.2, np.nan, z),
        "mean": np.round((x + z) / 2, 2),
        "bent": x + z**2 + noise,
    }
    return pd.DataFrame(columns).assign(zeros=lambda d: d["count"] * (z > -0.7))


def said(model, *, serious=False):
    return {f.kind: str(f) for f in model.check() if f.serious or not serious}


POISSON = {"family": "poisson"}
SERIOUS = [
    ("yes ~ x + gappy", {}, "dropped rows"),
    ("kind ~ x + gappy", {}, "dropped rows"),
    ("y ~ x + holed", {}, "dropped rows"),
    ("mean ~ x + z", {}, "perfect fit"),
    ("spread ~ x", POISSON, "overdispersion"),
    ("rare ~ x + z + y + hour + count", {}, "few events"),
]
OTHERS = [("bent ~ x + z", {}, "misfitted term"), ("zeros ~ x", POISSON, "excess zeros")]


@pytest.mark.parametrize(("formula", "options", "kind"), SERIOUS)
def test_a_serious_finding_is_printed_saved_and_made_on_dask(formula, options, kind, tmp_path):
    data = simulated()
    model = glmkit.glm(formula, data, **options)
    model.save(tmp_path / "model.json")
    expected = said(model, serious=True)
    assert expected[kind] in " ".join(str(model).split())
    assert said(glmkit.load(tmp_path / "model.json"), serious=True) == expected
    parted = glmkit.glm(formula, dd.from_pandas(data, npartitions=3), **options)
    assert said(parted, serious=True) == expected
    assert ("need the rows in memory" in " ".join(parted.check().notes)) == (kind != "perfect fit")


@pytest.mark.parametrize(("formula", "options", "kind"), SERIOUS + OTHERS)
def test_frequency_weights_are_as_the_expanded_rows(formula, options, kind):
    data = simulated()
    weighted = glmkit.glm(formula, data, weights="people", weight_type="frequency", **options)
    expanded = glmkit.glm(formula, data.loc[data.index.repeat(data["people"])], **options)
    assert kind in said(weighted)
    assert said(weighted) == said(expanded)


@pytest.mark.parametrize("formula", ["yes ~ x + gappy", "bent ~ x + z", "y ~ x + holed"])
def test_the_scale_of_sampling_weights_changes_no_finding(formula):
    small, large = (
        glmkit.glm(
            formula, simulated().eval(f"w = people * {k}"), weights="w", weight_type="sampling"
        )
        for k in (0.001, 5000)
    )
    assert said(small)
    assert said(small) == said(large)


def test_dropped_rows_are_compared_with_the_rest():
    data = simulated()
    gaps = data["gappy"].isna()
    assert gaps.mean() < 0.1
    text = said(glmkit.glm("yes ~ gappy", data))["dropped rows"]
    assert f"{gaps.sum()} ({gaps.mean():.0%}) of the 600" in text
    assert f"100.0% of them have 'yes' = True, against {data['yes'][~gaps].mean():.1%}" in text


def test_the_outcome_of_a_few_dropped_rows_is_not_kept():
    data = simulated()
    data.loc[0, ["x", "y"]] = np.nan, 1234.5
    assert glmkit.glm("y ~ x", data).record.evidence == {"dropped": 1, "dropped with outcome": 1}


def test_a_dropped_row_may_hold_an_outcome_that_the_family_forbids():
    data = simulated()
    data.loc[data["holed"].isna().idxmax(), "count"] = -1
    assert "dropped rows" in said(glmkit.glm("count ~ x + holed", data, **POISSON))


def test_rows_with_no_outcome_are_not_sent_to_imputation():
    (finding,) = glmkit.glm("holed ~ x", simulated()).check()
    assert (finding.kind, finding.serious) == ("dropped rows", False)
    assert "impute" not in finding.remedy


@pytest.mark.parametrize(
    "stored",
    [
        lambda v: np.round(v),
        lambda v: np.round(v, 3),
        lambda v: np.round(2 * v) / 2,
        lambda v: v.astype(np.float32),
        lambda v: np.round(v, 1).astype(np.float32),
    ],
)
def test_a_leak_is_found_however_it_was_rounded(stored):
    data = simulated()
    data["total"] = stored(650 + 13 * data["x"] + 7 * data["z"])
    with pytest.warns(glmkit.GlmkitWarning, match="but for rounding"):
        model = glmkit.stepwise(data, "total", candidates=["x", "z", "hour"])
    assert str(model).startswith("Perfect fit")


@pytest.mark.parametrize("stored", [np.float32, lambda value: float(f"{value:g}")])
def test_a_leak_is_found_where_every_column_keeps_only_a_few_figures(stored):
    data = simulated().eval("total = x + z")[["x", "z", "total"]].map(stored)
    with pytest.warns(glmkit.GlmkitWarning, match="but for rounding"):
        glmkit.stepwise(data, "total")


def test_a_precise_measurement_is_no_leak():
    data = simulated().eval("total = 1.7e9 + 1e4 * x + y - x")
    assert glmkit.glm("total ~ x", data).record.fit.deviance_explained > 0.9999999
    assert not glmkit.glm("total ~ x", data).check()
    assert not glmkit.glm("round(total, 1) ~ x", data).check()


def test_overdispersion_gives_the_sandwich_ratio():
    data = simulated()
    mean = sm.GLM(data["spread"], sm.add_constant(data["x"]), sm.families.Poisson()).fit().mu
    # With the slope's column centred, the intercept's sandwich variance stands alone.
    centred = sm.add_constant(data["x"] - np.average(data["x"], weights=mean))
    model = sm.GLM(data["spread"], centred, sm.families.Poisson())
    ratio = (model.fit(cov_type="HC0").bse / model.fit().bse)["const"] ** 2 * 600 / 598
    assert f"{ratio:.2f} times" in said(glmkit.glm("spread ~ x", data, **POISSON))["overdispersion"]


def test_events_in_short_exposures_are_not_overdispersion():
    random, data = np.random.default_rng(1), simulated(20_000)
    data["years"] = random.uniform(0.05, 1, len(data)) ** 2
    data["claims"] = random.poisson(0.1 * data["years"] ** 0.4)
    model = glmkit.glm("claims ~ x", data, exposure="years")
    assert model.record.fit.pearson > 2 * model.df_resid
    assert list(said(model)) == ["poor calibration"]
    assert "log(years)" in said(model)["poor calibration"]


def test_excess_zeros_are_counted_against_the_family():
    data = simulated().assign(zeros=lambda d: 5 * d["zeros"])
    plain = glmkit.glm("zeros ~ x", data, **POISSON)
    wide = glmkit.glm("zeros ~ x", data, family="negative-binomial")
    for model, chances in (
        (plain, stats.poisson.pmf(0, plain.predict())),
        (wide, stats.nbinom.pmf(0, wide.theta, wide.theta / (wide.theta + wide.predict()))),
    ):
        counts = f"{(data['zeros'] == 0).sum()} of the counts are zero, where the model expects"
        assert f"{counts} {chances.sum():.0f}." in said(model)["excess zeros"]


def test_a_search_spends_its_events_on_every_candidate(tmp_path):
    data = simulated().assign(rare=lambda d: d["y"] > d["y"].nlargest(41).min())
    model = glmkit.stepwise(data, "rare ~ x + z + C(hour)")
    model.save(tmp_path / "model.json")
    assert len(model.params) <= 3
    for each in (model, glmkit.load(tmp_path / "model.json")):
        assert (
            "40 cases, 1.6 for each of the 25 candidate" in said(each, serious=True)["few events"]
        )


def test_a_misfitted_term_is_named_alone_and_its_remedy_mends_it():
    data = simulated(3_000).eval("twin = z + 0.5 * (y - x)")
    data["y"] = data["z"] ** 2 + np.random.default_rng(1).normal(size=len(data))
    (finding,) = glmkit.glm("y ~ twin + z", data).check()
    assert "'z'" in finding.message
    assert "ns(z, df=4)" in finding.remedy
    assert not glmkit.glm("y ~ twin + ns(z, df=4)", data).check()


def test_a_cycle_of_few_values_is_sent_to_a_factor():
    data = simulated(3_000).eval("y = y + sin(hour)")
    assert "C(hour)" in said(glmkit.glm("y ~ x + hour", data))["misfitted term"]
    assert not glmkit.glm("y ~ x + C(hour)", data).check()


def test_a_misfitted_date_is_shown_as_dates():
    data = simulated().assign(day=pd.date_range("2020-01-01", periods=600))
    data["y"] += 3.0 * (data.index < 60)
    text = said(glmkit.glm("y ~ x + day", data))["misfitted term"]
    assert "Where it is 2020-01-01 to 2020-02-29" in text


@pytest.mark.parametrize("missing", ["impute", "indicator"])
@pytest.mark.parametrize("weight_type", ["frequency", "sampling"])
def test_filling_gaps_leaves_only_the_rows_with_no_outcome_to_report(missing, weight_type):
    options = {"missing": missing, "weights": "people", "weight_type": weight_type}
    assert "dropped rows" not in said(glmkit.glm("yes ~ x + gappy", simulated(), **options))
    model = glmkit.stepwise(simulated(), "holed ~ x + gappy", **options)
    assert "for want of 'holed'" in said(model)["dropped rows"]
