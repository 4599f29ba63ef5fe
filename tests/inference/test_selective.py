"""Intervals and p-values that allow for a search, on simulated data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import glmkit
from benchmarks.coverage import measure
from benchmarks.selection_studies import STUDIES
from glmkit.inference.choices import USUAL
from glmkit.inference.estimates import Estimates
from tests.saved_models.cases import FOLDER

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
FIGURES = ["p_value", "conf_low", "conf_high"]
TERMS = ["a", "b", "c", "g", "h"]


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(5)
    a, b, c = random.normal(size=(3, 240))
    frame = pd.DataFrame({"a": a, "b": 0.7 * (a + b), "c": c})
    frame = frame.assign(g=random.choice(list("pqr"), 240), h=random.choice(list("uv"), 240))
    eta = 0.9 * a + 0.2 * c + 0.5 * (frame["g"] == "q") + 0.4 * a * (frame["h"] == "v")
    return frame.assign(
        y=eta + random.normal(size=240),
        event=eta > random.logistic(size=240),
        count=random.poisson(np.exp(eta / 2) * random.gamma(3, 1 / 3, 240)),
        size=np.exp(eta / 3) * random.gamma(4, 1 / 4, 240),
        kind=np.take(list("xyz"), random.gumbel(np.outer(eta, [0, 1, -1])).argmax(axis=1)),
        clinic=frame.index % 40,
    )


def search(data, response="event", **options):
    return glmkit.stepwise(data, response, **{"candidates": TERMS} | options)


@pytest.mark.parametrize("name", ["Noise, ρ 0.8", "Five effects, ρ 0.5", "Gaussian, 60 rows"])
def test_intervals_cover_where_the_ordinary_ones_do_not(name):
    found = measure(STUDIES[name], sets=50 if STUDIES[name].effects else 130, seed=11)
    assert found.ordinary < 0.88
    assert found.coverage > 0.95 - 3 * (0.05 * 0.95 / found.intervals) ** 0.5
    assert 1.1 < found.median_width < 1.5
    assert found.largest_width < 2.2


def test_one_candidate_gives_the_hybrid_interval_of_a_normal_that_is_cut_at_aics_threshold():
    x, noise = np.random.default_rng(3).normal(size=(2, 20_000))
    noise -= np.polyval(np.polyfit(x, noise, 1), x)
    model = glmkit.stepwise(pd.DataFrame({"x": x, "y": noise + 0.016 * x}), "y")
    row, band = model.tidy().iloc[1], stats.norm.isf(0.005 / 2)
    z, normal = row["statistic"], stats.norm

    def above(truth):
        def mass(low, high):
            low, high = max(low, truth - band), min(high, truth + band)
            return max(normal.cdf(high - truth) - normal.cdf(low - truth), 0)

        return mass(z, np.inf) / (mass(-np.inf, -(2**0.5)) + mass(2**0.5, np.inf))

    share = 0.045 / 0.995 / 2
    ends = [(share, z - band + 1e-6, z), (1 - share, z, z + band - 1e-6)]
    limits = [optimize.brentq(lambda t, p=p: above(t) - p, low, high) for p, low, high in ends]
    assert 2 < z < 2.5
    assert row["p_value"] == pytest.approx(0.005 + 0.995 * 2 * above(0), rel=1e-3)
    assert_allclose(row[FIGURES[1:]].to_numpy(float) / row["std_error"], limits, atol=2e-3)


@pytest.mark.parametrize("effects", [1, 4])
def test_each_clear_finding_lessens_the_allowance_for_the_other_candidates(effects):
    random = np.random.default_rng(8)
    frame = pd.DataFrame(random.normal(size=(300, 12))).add_prefix("x")
    frame["y"] = 0.4 * frame.iloc[:, :effects].sum(axis=1) + random.normal(size=300)
    model = glmkit.stepwise(frame, "y")
    ordinary = model.tidy(interval="wald")["p_value"].to_numpy()[1:]
    clear = stats.false_discovery_control(np.r_[ordinary, np.ones(12 - len(ordinary))]) <= 0.005
    assert clear.sum() == effects
    factors = (model.pvalues.to_numpy()[1:] / ordinary)[clear[: len(ordinary)]]
    assert_allclose(factors, 12 / (effects + 1), rtol=1e-6)


@pytest.mark.parametrize("criterion", ["aic", "bic", glmkit.PValues(0.1, 0.1)])
def test_a_search_of_moved_outcomes_ends_elsewhere_just_past_the_allowed_stretch(data, criterion):
    def run(y):
        options = {"direction": "backward", "criterion": criterion}
        return glmkit.stepwise(data.assign(y=y), "y ~ a + c + g", **options)

    model = run(data["y"])
    estimates = Estimates.of(model.record, USUAL)
    line = estimates.root[1] / estimates.errors[1]
    starts, ends = estimates.event.stretches(line[None], 50)
    (edge,) = starts[(starts < 0) & (ends > 0)]
    moved = replace(model.record.fit, coefficients=estimates.root @ line)
    step = glmkit.Model(replace(model.record, fit=moved)).predict()
    assert run(data["y"] + 0.999 * edge * step).terms == model.terms
    assert run(data["y"] + 1.001 * edge * step).terms != model.terms


SEARCHES = {
    "logistic": {},
    "probit by BIC": {"link": "probit", "criterion": "bic"},
    "forward by tests": {"direction": "forward", "criterion": glmkit.PValues()},
    "backward with pairs": {"direction": "backward", "candidates": "(a + g + h)^2"},
    "no intercept": {"intercept": False, "candidates": ["a", "h", "g"]},
    "linear by AICc": {"response": "y", "criterion": "aicc"},
    "aliased by EBIC": {"response": "y", "criterion": "ebic", "candidates": "a + c + I(a + c) + h"},
    "quasi-Poisson": {"response": "count", "family": "quasi-poisson"},
    "negative binomial": {"response": "count", "family": "negative-binomial"},
    "gamma": {"response": "size", "family": "gamma"},
    "multinomial": {"response": "kind"},
    "clustered": {"cluster": "clinic"},
}


@pytest.mark.parametrize("options", SEARCHES.values(), ids=SEARCHES)
def test_limits_hold_the_estimate_agree_with_the_p_value_and_survive_saving(
    data, options, tmp_path
):
    model = search(data, **options)
    model.save(tmp_path / "model.json")
    loaded, ordinary = glmkit.load(tmp_path / "model.json"), model.tidy(interval="wald")
    assert (np.ravel(model.pvalues) >= ordinary["p_value"] * (1 - 1e-9)).all()
    assert not np.allclose(np.ravel(model.pvalues), ordinary["p_value"], rtol=0.01, atol=0)
    assert (np.ravel(model.pvalues)[ordinary["statistic"].abs() > 6] < 1e-5).all()
    for level in (0.3, 0.95, 0.9999):
        table = model.tidy(level=level)
        assert np.isfinite(table[FIGURES]).all(axis=None)
        assert table["estimate"].between(table["conf_low"], table["conf_high"], "neither").all()
        assert table["p_value"].lt(1 - level).equals(table["conf_low"] * table["conf_high"] > 0)
        assert_allclose(loaded.tidy(level=level)[FIGURES], table[FIGURES], rtol=1e-9)
    for at, p in enumerate(table["p_value"]):
        if 1e-6 < p < 0.9:
            limits = model.tidy(level=1 - p).loc[at, FIGURES[1:]]
            assert limits.abs().min() < 1e-5 * table["std_error"][at]
    assert str(loaded.summary(level=0.9)) == str(model.summary(level=0.9))
    assert str(loaded).split("\n\n")[2] == str(model).split("\n\n")[2]


def test_a_combination_gets_the_figures_that_it_has_as_a_coefficient(data):
    model = search(data, "y")
    assert_allclose(model.marginal_effects()[FIGURES], model.tidy()[FIGURES][1:], rtol=1e-5)
    baseline = pd.DataFrame({"a": [0], "b": 0, "c": 0, "g": "p", "h": "u"})
    band = model.predict_interval(baseline).loc[0, ["low", "high"]]
    assert_allclose(band, model.tidy().loc[0, FIGURES[1:]].to_numpy(float), rtol=1e-6)


def test_figures_do_not_depend_on_the_columns_units_or_origins(data):
    moved = data.assign(a=1e9 + 1e4 * data["a"], c=1e-6 * data["c"])
    assert_allclose(search(moved).pvalues[1:], search(data).pvalues[1:], rtol=1e-4)


def test_a_model_that_is_coded_anew_keeps_its_hurdles(data):
    # The search codes both factors in full, and the final model only the first.
    options = {"intercept": False, "direction": "backward", "criterion": 0.1}
    first, second = (search(data, "y", candidates=c, **options) for c in ("h + g + c", "g + h + c"))
    assert_allclose(first.pvalues[["h[u]", "c"]], second.pvalues[["g[p]", "c"]], rtol=1e-4)


def test_imputation_clusters_and_new_coding_go_together(data):
    gappy = data.assign(a=data["a"].mask(data.index % 6 == 0))
    options = {"intercept": False, "cluster": "clinic", "missing": glmkit.Impute(2)}
    model = search(gappy, "y", candidates="h + g + a", direction="backward", keep="h", **options)
    assert (model.tidy()["p_value"] > model.tidy(interval="wald")["p_value"]).all()
    assert "(40 clusters) pooled over 2 imputations" in " ".join(model.summary().notes)


def test_robust_errors_set_the_scale(data):
    model = search(data, "y")
    robust, wald = model.tidy(errors="HC3"), model.tidy(errors="HC3", interval="wald")
    assert robust["std_error"].equals(wald["std_error"])
    assert (robust["p_value"] > wald["p_value"]).all()
    assert not np.allclose(robust["conf_low"], model.tidy()["conf_low"], rtol=1e-3)


@pytest.mark.parametrize("response", ["event", "y"])
def test_dask_gives_the_same_figures(data, response):
    import dask.dataframe as dd

    parted = search(dd.from_pandas(data, npartitions=2), response, candidates=["a", "b", "c"])
    whole = search(data, response, candidates=["a", "b", "c"])
    assert_allclose(parted.tidy()[FIGURES], whole.tidy()[FIGURES], rtol=1e-4)


@pytest.mark.parametrize("options", [{"keep": TERMS}, {"start": "full", "direction": "forward"}])
def test_where_nothing_could_move_the_figures_are_the_ordinary_ones(data, options, tmp_path):
    model = search(data, **options)
    plain = glmkit.glm(model.formula, data)
    assert_allclose(model.tidy()[FIGURES], plain.tidy()[FIGURES], rtol=1e-6)
    assert str(model.summary()) == str(plain.summary())
    assert not {"Selective", "Adj.", "selected,"} & set(str(model).split())


def test_the_work_waits_to_be_asked_for_and_ordinary_figures_do_not_ask(data):
    model = search(data)
    model.tidy(interval="wald"), model.bse, model.predict()
    assert "event" not in vars(model.record.search_history)


def test_print_shows_both_p_values_and_each_output_names_its_method(data):
    model = search(data)
    header, _, *rows = str(model).split("\n\n")[2].splitlines()
    assert "Wald p   Adj. p" in header
    expected = [model.tidy(interval=each)["p_value"].iloc[-1] for each in ("wald", None)]
    assert [float(cell) for cell in rows[-1].split()[3:5]] == pytest.approx(expected, abs=5e-4)
    for interval in (None, "wald", "profile"):
        for table in (model.summary(interval=interval), glmkit.compare(model, interval=interval)):
            notes = " ".join(table.notes)
            assert ("allow for the search" in notes) == (interval is None)
            assert ("too narrow" in notes) == (interval is not None)


def test_a_model_from_format_version_1_keeps_its_caveat(tmp_path):
    glmkit.load(FOLDER / "version1" / "stepwise.json").save(tmp_path / "again.json")
    for path in (FOLDER / "version1" / "stepwise.json", tmp_path / "again.json"):
        model = glmkit.load(path)
        for shown in (model, model.summary(), model.summary(level=0.9)):
            assert "too narrow" in " ".join(str(shown).split())
        with pytest.raises(glmkit.GlmkitError, match="Run the search again"):
            model.tidy(interval="selective")
