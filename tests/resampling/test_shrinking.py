import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import glmkit
from benchmarks import shrinkage
from glmkit import GlmkitError, GlmkitWarning
from glmkit.resampling.scheme import METHODS
from tests.resampling.common import select


@pytest.mark.parametrize(
    ("response", "options", "family"),
    [
        ("binary", {}, sm.families.Binomial()),
        ("binary", {"penalty": glmkit.Firth()}, sm.families.Binomial()),
        ("binary", {"link": "probit"}, sm.families.Binomial(sm.families.links.Probit())),
        ("normal", {"penalty": glmkit.Ridge(0.1)}, sm.families.Gaussian()),
        ("count", {"exposure": "time"}, sm.families.Poisson()),
        (
            "positive",
            {"family": "gamma", "link": "log"},
            sm.families.Gamma(sm.families.links.Log()),
        ),
    ],
)
def test_slopes_shrink_by_one_factor_and_the_intercept_is_refitted(data, response, options, family):
    model = glmkit.glm(f"{response} ~ a + b + c + d + f", data, **options)
    shrunk = model.shrink(factor=0.7)
    np.testing.assert_allclose(shrunk.params[1:], 0.7 * model.params[1:])
    offset = shrunk.predict(scale="link") - shrunk.params["Intercept"]
    other = sm.GLM(data[response], np.ones(len(data)), family, offset=offset).fit(tol=1e-13)
    assert shrunk.params["Intercept"] == pytest.approx(other.params.item(), abs=1e-6)
    assert shrunk.deviance == pytest.approx(other.deviance)


def test_each_class_keeps_its_share(data):
    model = glmkit.glm("kind ~ a + b + f", data)
    shrunk = model.shrink(factor=0.5)
    np.testing.assert_allclose(shrunk.params[1:], model.params[1:] / 2)
    shares = data["kind"].value_counts(normalize=True, sort=False)
    np.testing.assert_allclose(shrunk.predict().mean(), shares)


@pytest.mark.parametrize("options", [{}, {"groups": "site", "seed": 4}])
def test_the_factor_is_the_mean_of_the_two_validated_slopes(data, options):
    model = select(data, "normal")
    found = [model.validate(50, method=method, **options) for method in METHODS]
    slope = np.mean([each.performance.loc["calibration_slope", "corrected"] for each in found])
    shrunk = model.shrink()
    assert shrunk.params["a"] == pytest.approx(slope * model.params["a"])
    assert shrunk.validation is None
    assert "validated calibration slope" in " ".join(repr(shrunk).split())


@pytest.mark.parametrize("penalty", [None, glmkit.Ridge(1.0)])
def test_a_shrunk_model_says_so_and_has_no_tests(data, tmp_path, penalty):
    model = glmkit.glm("binary ~ a + b + I(2 * b) + f", data, penalty=penalty, cluster="site")
    shrunk = model.shrink(factor=0.8)
    shrunk.save(tmp_path / "model.json")
    loaded = glmkit.load(tmp_path / "model.json")
    assert loaded.record.penalty == shrunk.record.penalty
    assert loaded.predict(data).equals(shrunk.predict())
    assert np.isnan(loaded.params["I(2 * b)"]) == (penalty is None)
    for model in (shrunk, loaded):
        assert model.pvalues.isna().all()
        assert model.bse.isna().all()
        for shown in (repr(model), repr(model.summary())):
            assert "shrunk by a factor of" in " ".join(shown.split())
            assert "p-value" not in shown


def test_validating_a_shrunk_model_shrinks_each_fit(data):
    model = select(data, "binary")
    found, plain = (each.validate(3) for each in (model.shrink(factor=0.5), model))
    assert found.inclusion.equals(plain.inclusion)
    slopes = [each.performance.loc["calibration_slope", "corrected"] for each in (found, plain)]
    assert slopes[0] == pytest.approx(2 * slopes[1], rel=0.02)


def test_a_model_of_noise_may_shrink_to_its_mean():
    noise = pd.DataFrame(np.random.default_rng(2).normal(size=(60, 4)), columns=list("yabc"))
    with pytest.warns(GlmkitWarning, match="no better than the mean"):
        shrunk = glmkit.glm("y ~ .", noise).shrink()
    np.testing.assert_allclose(shrunk.predict(), noise["y"].mean())


@pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
def test_what_cannot_be_shrunk_is_refused(data, tmp_path):
    model = glmkit.glm("binary ~ a", data)
    model.save(tmp_path / "model.json")
    for call, words in [
        (lambda: model.shrink(factor=1.5), "from 0 to 1"),
        (model.shrink(factor=0.9).shrink, "shrunk already"),
        (glmkit.load(tmp_path / "model.json").shrink, "saved model"),
        (glmkit.glm("normal ~ 0 + f", data).shrink, "needs an intercept"),
        (glmkit.glm("I(a > 0) ~ a", data).shrink, "separated"),
    ]:
        with pytest.raises(GlmkitError, match=words):
            call()


@pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
def test_with_five_events_a_candidate_shrinking_mends_calibration_on_new_rows():
    case = shrinkage.CASES["All of 10 predictors"]
    trials = pd.DataFrame([shrinkage.trial(case, seed, new_rows=4_000) for seed in range(9)])
    assert trials["plain"].median() < 0.8
    # The median of so few has a standard error of about 0.12.
    assert trials["shrunk"].median() == pytest.approx(1, abs=0.2)
    assert trials["gain"].mean() > 0
