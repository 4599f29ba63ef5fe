"""Model averaging, against R's MuMIn and against fitting every model."""

import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glmkit
from glmkit import GlmkitError, Impute

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
REFERENCE = Path(__file__).parent / "reference"
MUMIN = json.loads((REFERENCE / "averages.json").read_bytes())
CASES = {
    "cars": ("mpg", {"criterion": "aicc"}),
    "boston": ("chas ~ nox * rm + age + dis + medv", {"link": "probit"}),
    "quine": ("Days ~ Eth * Age + Sex + Lrn", {"family": "poisson", "criterion": "qaicc"}),
    "warpbreaks": (
        "breaks ~ wool * tension",
        {"family": "gamma", "link": "log", "criterion": "bic"},
    ),
}
BIRTHS = glmkit.datasets.load("birthwt").drop(columns="bwt")


def by_name(figures):
    """R writes `AgeF1:EthN` for `Eth[N]:Age[F1]`."""
    plain = {re.sub(r"[][()]", "", name).lower(): x for name, x in dict(figures).items()}
    return {frozenset(name.split(":")): x for name, x in plain.items()}


def simulated(seed, rows=300, width=6):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, width))).add_prefix("x")
    return frame.assign(y=frame["x0"] + 0.3 * frame["x1"] + random.logistic(size=rows) > 0)


@pytest.mark.parametrize("name", CASES)
def test_it_equals_mumin(name):
    data, (response, options) = (
        pd.read_csv(REFERENCE / "data" / f"{name}.csv").dropna(),
        CASES[name],
    )
    found, theirs = glmkit.average(data, response, within=np.inf, **options), MUMIN[name]
    assert len(found.models) == theirs["models"]
    assert_allclose(found.models["weight"][:5], theirs["weights"], rtol=1e-6)
    for figure in ("params", "bse", "importance"):
        assert by_name(getattr(found, figure)) == pytest.approx(by_name(theirs[figure]), rel=1e-6)
    assert_allclose(found.predict(data[:5]), theirs["predictions"], rtol=1e-6)
    usual = glmkit.average(data, response, **options)
    assert_allclose(usual.predict(), found.predict(), rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", [{"within": 4}, {"top": 7}])
def test_a_shortlist_holds_just_the_models_that_it_claims(seed, options):
    data = simulated(seed).assign(hours=np.linspace(-1, 1, 300))
    names = [f"x{j}" for j in range(6)]
    every = [terms for size in range(7) for terms in combinations(names, size)]
    fits = [glmkit.glm(f"y ~ {' + '.join(['1', *terms])}", data, offset="hours") for terms in every]
    fits = sorted(fits, key=lambda fit: fit.aic)[: options.get("top")]
    fits = [fit for fit in fits if fit.aic < fits[0].aic + options.get("within", np.inf)]
    weights = np.exp([(fits[0].aic - fit.aic) / 2 for fit in fits])
    found = glmkit.average(data, "y", offset="hours", **options)
    assert list(map(set, found.models["terms"])) == [set(fit.terms) for fit in fits]
    means = np.average([fit.predict() for fit in fits], axis=0, weights=weights)
    assert_allclose(found.predict(), means, rtol=1e-7)
    assert found.deviance == pytest.approx(-2 * np.log(np.where(data["y"], means, 1 - means)).sum())
    distance = options.get("within", fits[-1].aic - fits[0].aic)
    assert f"within {distance:.1f} of the best AIC" in " ".join(str(found).split())


def test_a_sum_of_other_candidates_keeps_its_share():
    found = glmkit.average(simulated(0, width=3).eval("total = x0 + x1"), "y")
    assert found.bse.notna().all()
    assert not any({"x0", "x1", "total"} <= set(terms) for terms in found.models["terms"])


def test_separation_gives_no_certainty():
    data = simulated(0, width=2).assign(rare=np.arange(300) < 8)
    found = glmkit.average(data.assign(y=data["y"] & ~data["rare"]), "y")
    assert found.predict().between(1e-3, 1 - 1e-3).all()
    assert found.bse.between(0, 3).all()


def test_errors_allow_for_clusters_and_gaps():
    data = simulated(1, width=2)
    plain = glmkit.average(data, "y")
    copied = pd.concat([data] * 4).rename_axis("person").reset_index()
    clustered = glmkit.average(copied, "y", cluster="person")
    assert_allclose(clustered.bse, plain.bse, rtol=0.15)
    gappy = glmkit.average(data.assign(x0=data["x0"].mask(data.index % 2 == 0)), "y")
    assert gappy.nobs == 300
    assert gappy.bse["x0"] > 1.2 * plain.bse["x0"]


@pytest.mark.parametrize("missing", ["drop", Impute(2)])
def test_validation_averages_again_and_finds_the_optimism(missing):
    data = simulated(2, rows=80, width=4)
    data.loc[::7, "x0"] = np.nan
    found = glmkit.average(data, "y", missing=missing).validate(3, folds=5, repeats=1)
    assert 0.55 < found.performance["corrected"]["auc"] < found.performance["apparent"]["auc"]
    assert "x0" in str(found.coefficient_table())


@pytest.mark.parametrize("separated", [False, True])
def test_a_resample_averages_the_same_fits(separated):
    data = simulated(2, rows=80, width=4)
    if separated:
        data["x3"] = data["y"] * (data["x3"] > 1)
    plan = glmkit.average(data, "y").record.search_history.plan
    quick, full = (
        plan.selector.run(plan.on(plan.own_rows()), resample=resample).mixture
        for resample in (True, False)
    )
    assert (quick.covariance is None) != separated
    assert_allclose(quick.members, full.members, atol=1e-7)


@pytest.mark.parametrize(
    "use",
    [
        *(glmkit.Model.drop1, glmkit.Model.gvif, glmkit.Model.shrink),
        *(glmkit.Model.marginal_effects, glmkit.Model.predict_interval),
        *(glmkit.Model.decision_boundary, lambda model: model.statsmodels),
        lambda model: model.tidy(interval="profile"),
        lambda model: model.tidy(errors="HC0"),
        lambda model: model.tidy(cluster="race"),
        lambda model: glmkit.likelihood_ratio_test(glmkit.glm("low ~ 1", BIRTHS), model),
    ],
)
def test_what_needs_one_model_is_refused(use):
    with pytest.raises(GlmkitError, match="this is an average"):
        use(glmkit.average(BIRTHS, "low ~ age + lwt"))


@pytest.mark.parametrize("seed", range(3))
def test_an_interval_holds_the_largest_models_and_agrees_with_its_p_value(seed):
    data = simulated(seed)
    found, largest = glmkit.average(data, "y"), glmkit.glm("y ~ .", data)
    for level in (0.5, 0.95):
        table = found.tidy(level=level)
        others = [model.tidy(level=level, interval="wald") for model in (found, largest)]
        assert_allclose(table["conf_low"], np.min([t["conf_low"] for t in others], axis=0))
        assert_allclose(table["conf_high"], np.max([t["conf_high"] for t in others], axis=0))
        assert (
            (table["conf_low"] * table["conf_high"] > 0) == (table["p_value"] < 1 - level)
        ).all()
