"""Errors that follow the fit. tests/reference/robust.R made R's figures."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import glmkit
from tests.partitioned import partitioned
from tests.test_r_agreement import REFERENCE

IN_R = json.loads((REFERENCE / "robust.json").read_bytes())
FIGURES = ["estimate", "std_error", "p_value", "conf_low", "conf_high"]
TERMS = "lwt + race + smoke"


@pytest.fixture(scope="module")
def births():
    data = glmkit.datasets.load("birthwt").reset_index(drop=True)
    return data.assign(w=40.5 + 31 * (data["lwt"] % 7), clinic=data.index % 23)


@pytest.mark.parametrize("cluster", [None, "clinic"])
@pytest.mark.parametrize(("family", "response"), [("binomial", "low"), ("gaussian", "bwt")])
def test_sampling_weights_give_what_svyglm_gives(births, family, response, cluster):
    expected = IN_R[family + " in clinics" * bool(cluster)]
    for scale in (1, 1e-15):
        data = births.assign(w=births["w"] * scale)
        options = {"weights": "w", "weight_type": "sampling", "cluster": cluster}
        model = glmkit.glm(f"{response} ~ {TERMS}", data, **options)
        assert_allclose(model.bse, expected["error"], rtol=1e-6)
        assert_allclose(model.pvalues, expected["p"], rtol=1e-5)
    assert_allclose(np.diag(model.cov_params()), model.bse**2)
    assert_allclose(model.summary().to_frame().dropna()["p-value"], expected["p"], rtol=1e-5)
    smaller = glmkit.glm(f"{response} ~ lwt + smoke", data, **options)
    for table in (model.drop1(), glmkit.likelihood_ratio_test(smaller, model)):
        assert table.loc[1, "p_value"] == pytest.approx(expected["race"], rel=1e-5)
    for call in (lambda: model.drop1(test="LR"), lambda: model.tidy(interval="profile")):
        with pytest.raises(glmkit.GlmkitError, match="likelihood"):
            call()


def test_poisson_for_events_gives_risk_ratios_with_robust_errors(births):
    model = glmkit.glm(f"low ~ {TERMS}", births, family="poisson")
    assert_allclose(model.bse, IN_R["risks"]["error"], rtol=1e-6)
    assert model.drop1().loc[1, "p_value"] == pytest.approx(IN_R["risks"]["race"], rel=1e-5)
    for text in (str(model), str(model.summary())):
        assert "Risk ratio" in text
        assert "HC0 robust errors" in text
    rates = glmkit.glm(f"low ~ {TERMS}", births.assign(t=1), family="poisson", exposure="t")
    assert "Rate ratio" in str(rates)
    assert_allclose(model.tidy(errors="model")[FIGURES], rates.tidy()[FIGURES])


def test_the_fits_clusters_hold_everywhere_and_survive_saving(births, tmp_path):
    plain = glmkit.glm(f"low ~ {TERMS}", births)
    model = glmkit.glm(f"low ~ {TERMS}", births, cluster="clinic")
    model.save(tmp_path / "model.json")
    asked = plain.tidy(cluster="clinic")
    assert_allclose(asked["p_value"], 2 * stats.t.sf(asked["statistic"].abs(), 22))
    for each in (model, glmkit.load(tmp_path / "model.json")):
        assert_allclose(each.tidy()[FIGURES], asked[FIGURES])
        assert_allclose(each.predict_interval(births), plain.predict_interval(cluster="clinic"))
        assert "clustered by clinic (23 clusters)" in str(each)
    expected = plain.marginal_effects(cluster="clinic")
    assert_allclose(model.marginal_effects()[FIGURES], expected[FIGURES])


def test_clusters_may_straddle_partitions(births):
    data = births.assign(clinic="c" + births["clinic"].astype(str))
    whole, parted = (
        glmkit.glm(f"low ~ {TERMS}", each, cluster="clinic")
        for each in (data, partitioned(data, [0, 60, 60, 186]))
    )
    assert_allclose(parted.tidy()[FIGURES], whole.tidy()[FIGURES], rtol=1e-6)


def test_a_wald_test_of_a_partly_aliased_term_tests_what_it_adds(births):
    data = births.assign(black=births["race"] == "black", other=births["race"] == "other")
    aliased = glmkit.glm("low ~ black + race", data, cluster="clinic").drop1()
    plain = glmkit.glm("low ~ black + other", data, cluster="clinic")
    assert np.isnan(aliased["p_value"][0])
    assert aliased["p_value"][1] == pytest.approx(plain.pvalues.iloc[2])


@pytest.mark.parametrize("formula", ["low ~ lwt + race", "bwt ~ lwt + race", "race ~ lwt + smoke"])
def test_frequency_weights_give_the_figures_of_the_rows_written_out(births, formula):
    data = births.assign(n=1 + births["age"] % 3)
    short = glmkit.glm(formula, data, weights="n", weight_type="frequency")
    long = glmkit.glm(formula, data.loc[data.index.repeat(data["n"])])
    kinds = ["HC1"] + ["HC3"] * (short.family != "multinomial")
    for options in [{}, {"interval": "profile"}, {"cluster": "clinic"}] + [
        {"errors": kind} for kind in kinds
    ]:
        assert_allclose(short.tidy(**options)[FIGURES], long.tidy(**options)[FIGURES], rtol=1e-5)
    assert_allclose(short.marginal_effects()[FIGURES], long.marginal_effects()[FIGURES], rtol=1e-5)
    added = [".deviance_resid", ".std_resid", ".hat", ".cooksd"]
    assert_allclose(short.augment()[added], long.augment()[added].groupby(level=0).first(), 1e-6)
    pd.testing.assert_frame_equal(short.drop1(), long.drop1())
    assert short.glance()["nobs"][0] == long.nobs
    assert short.summary().notes[0].startswith(long.summary().notes[0].removesuffix(" rows."))
