"""Every registered family, penalty and selector, through everything that a model does.

Each use must work and agree with the others, or raise a `GlmkitError` that the table of refusals
expects. A new family, penalty or selector is tested by being registered.
"""

import warnings
from functools import cache

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit.families import FAMILIES
from glmkit.penalties import PENALTIES
from glmkit.selectors import SELECTORS

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")

FORMULA = "y ~ x + z + g"
OPTIONS = {penalty.kind: penalty for penalty in PENALTIES if penalty.__name__ in glmkit.__all__}
# Every family is fitted and searched; every other way is tried on a family of each kind.
KINDS = ("gaussian", "binomial", "negative-binomial", "multinomial")
CASES = [(name, way) for name in FAMILIES for way in ("glm", "stepwise")]
CASES += [(name, way) for name in KINDS for way in (*OPTIONS, *SELECTORS) if way != "stepwise"]


@cache
def simulated(name):
    """A response that suits the family, by what the family says of itself."""
    family, random = FAMILIES[name], np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.uniform(-1, 1, 240), "z": random.normal(size=240)})
    frame["g"] = random.choice(list("abc"), 240)
    eta = frame["x"] + 0.6 * (frame["g"] == "b")
    if family.has_classes:
        cuts = [-0.5, 1] if family.for_classes else [0]
        y = np.array(["p", "q", "r"])[np.digitize(2 * eta + random.logistic(size=240), cuts)]
        y = pd.Categorical(y, ordered=True) if family.is_ordered else y
    else:
        y = random.gamma(6, np.exp(eta / 2 + 1) / 6)
    return frame.assign(y=random.poisson(y) if family.for_counts else y)


def make(name, way, data):
    if way in SELECTORS:
        return getattr(glmkit, way)(data, FORMULA, family=name)
    return glmkit.glm(
        FORMULA, data, family=name, penalty=OPTIONS[way]() if way in OPTIONS else None
    )


@cache
def model_of(name, way):
    return make(name, way, simulated(name))


def predicts(model, data, folder):
    means, family = model.predict(data), model.record.family
    assert means.equals(model.predict())
    assert family.in_range(means.to_numpy()).all()
    if family.for_classes:
        np.testing.assert_allclose(means.sum(axis=1), 1)
    found = model.evaluate(data)
    assert found.deviance == pytest.approx(model.deviance)
    assert found.sse < found.baseline_sse
    assert len(model.augment()) == len(data)


def has_tables(model, data, folder):
    assert model.record.family.title in str(model)
    assert model.record.family.title in model.summary().title
    np.testing.assert_array_equal(model.tidy()["estimate"], np.ravel(model.params))
    np.testing.assert_allclose(np.diag(model.cov_params()) ** 0.5, np.ravel(model.bse))
    assert model.glance()["family"].item() == model.family


def has_intervals(model, data, folder):
    for frame in (model.tidy(errors="HC0"), model.marginal_effects()):
        assert (frame["conf_low"] < frame["estimate"]).all()
        assert (frame["estimate"] < frame["conf_high"]).all()
        assert ((frame["conf_low"] * frame["conf_high"] > 0) == (frame["p_value"] < 0.05)).all()
    bands = model.predict_interval(data)
    assert np.all((bands["low"] < bands["fitted"]) & (bands["fitted"] < bands["high"]))


def has_term_tests(model, data, folder):
    first = model.drop1().iloc[0]
    rest = " + ".join(["1", *(term for term in model.terms if term != first["term"])])
    smaller = glmkit.glm(f"y ~ {rest}", data, family=model.family)
    assert first["deviance"] == pytest.approx(smaller.deviance, rel=1e-5)
    assert first["aic"] == pytest.approx(smaller.aic, nan_ok=True)
    expected = "F" if model.dispersion != 1 else "LR"
    assert first["test"] == glmkit.likelihood_ratio_test(smaller, model)["test"].iloc[1] == expected


def checks_and_validates(model, data, folder):
    assert [found.kind for found in model.check() if found.warns] == []
    assert model.validate(2, folds=2, repeats=1).performance.notna().all(axis=None)


def reports(model, data, folder):
    with warnings.catch_warnings(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("glmkit.report.elements._embedded", lambda figure: "")  # drawing is slow
        model.report(folder / "report.html")
    assert model.record.family.title in (folder / "report.html").read_text("utf-8")


def saves(model, data, folder):
    model.save(folder / "model.json")
    loaded = glmkit.load(folder / "model.json")
    assert loaded.predict(data).equals(model.predict(data))
    assert loaded.pvalues.equals(model.pvalues)
    assert loaded.glance().equals(model.glance())
    assert str(loaded.summary()) == str(model.summary())


def runs_on_dask(model, data, folder):
    origin = model.record.origin
    way = getattr(origin.options.get("penalty"), "kind", origin.verb)
    lazy = make(model.family, way, dd.from_pandas(data, npartitions=3))
    assert lazy.terms == model.terms
    np.testing.assert_allclose(lazy.params, model.params, rtol=1e-6, atol=1e-9)


def has_a_statsmodels_twin(model, data, folder):
    twin = model.statsmodels
    np.testing.assert_allclose(twin.predict(data), model.predict(data))
    assert twin.deviance == pytest.approx(model.deviance)
    np.testing.assert_allclose(sorted(twin.bse), sorted(model.bse), rtol=1e-6)


def may_refuse(use, record):
    family = record.family
    return {
        has_intervals: record.shrunk or record.mixture or not family.is_joint,
        has_term_tests: record.penalty or record.mixture or not family.is_joint,
        has_a_statsmodels_twin: record.penalty or record.mixture or family.for_classes,
        runs_on_dask: bool(record.search_history and record.search_history.trace),  # no folds there
    }.get(use, False)


@pytest.mark.parametrize(
    "use",
    [
        *(predicts, has_tables, has_intervals, has_term_tests, checks_and_validates, reports),
        *(saves, runs_on_dask, has_a_statsmodels_twin),
    ],
)
@pytest.mark.parametrize(("name", "way"), CASES)
def test_it_works_or_refuses_clearly(name, way, use, tmp_path):
    try:
        model = model_of(name, way)
    except glmkit.GlmkitError as error:
        assert way not in ("glm", "stepwise")
        assert name in str(error)  # noqa: PT017
        return
    if may_refuse(use, model.record):
        with pytest.raises(glmkit.GlmkitError, match=r"\. [A-Z].+\.$"):  # a cause, then a remedy
            use(model, simulated(name), tmp_path)
    else:
        use(model, simulated(name), tmp_path)
