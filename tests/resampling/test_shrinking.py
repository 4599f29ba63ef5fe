import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import glmkit
from glmkit import GlmkitError, GlmkitWarning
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
def test_slopes_shrink_by_the_validated_slope_and_the_intercept_is_refitted(
    data, response, options, family
):
    model = glmkit.glm(f"{response} ~ a + b + c + d + f", data, **options)
    shrunk = model.shrink()
    slope = model.validate(1).performance.loc["calibration_slope", "corrected"]
    assert 0 < slope < 1
    np.testing.assert_allclose(shrunk.params[1:], slope * model.params[1:])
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


def test_the_latest_validation_gives_the_factor(data):
    model = select(data, "binary")
    slope = model.validate(5, method="bootstrap", groups="site").performance.iloc[-1, -1]
    assert model.shrink().params["a"] == pytest.approx(slope * model.params["a"])
    assert model.shrink().validation is None


@pytest.mark.parametrize("penalty", [None, glmkit.Ridge(1.0)])
def test_a_shrunk_model_says_so_and_has_no_tests(data, tmp_path, penalty):
    shrunk = glmkit.glm("binary ~ a + b + I(2 * b) + f", data, penalty=penalty).shrink()
    shrunk.save(tmp_path / "model.json")
    loaded = glmkit.load(tmp_path / "model.json")
    assert loaded.record.penalty == shrunk.record.penalty
    assert loaded.predict(data).equals(shrunk.predict())
    assert np.isnan(loaded.params["I(2 * b)"]) == (penalty is None)
    for model in (shrunk, loaded):
        assert model.pvalues.isna().all()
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
