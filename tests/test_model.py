"""What holds for every kind of model: three fixed shapes, and an answer or a clear refusal."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glmkit
from glmkit import Firth, GlmkitError, GradientDescent, Ridge


def simulated(rows=240):
    random = np.random.default_rng(4)
    x, z = random.normal(size=(2, rows))
    group = random.choice(["a", "b", "c"], rows)
    hours = random.uniform(0.5, 3, rows)
    frame = pd.DataFrame({"x": x, "z": z, "g": group, "hours": hours, "n": 6, "sum": x + z})
    frame["yes"] = random.random(rows) < 1 / (1 + np.exp(1 - x))
    frame["rare"] = random.random(rows) < 0.2 * np.exp(0.2 * x)
    frame["hits"] = random.binomial(6, 1 / (1 + np.exp(-x)))
    frame["count"] = random.negative_binomial(3, 3 / (3 + hours * np.exp(0.5 + x / 2)))
    frame["size"] = random.gamma(5, np.exp(x / 4))
    frame["kind"] = np.array(["p", "q", "r"])[
        (np.outer(x, [0, 1, -1]) + random.gumbel(size=(rows, 3))).argmax(axis=1)
    ]
    frame["quasi"] = frame["yes"] & (group != "c")
    frame["above"] = x > 0
    frame["line"] = 2 * x + 1
    frame["体重（kg）"] = z
    frame["<b>&"] = np.where(x + z > 0, "<i>", "\x1b[2J")
    frame["site"] = np.arange(rows) % 40
    frame["gappy"] = np.where(np.arange(rows) % 9, z, np.nan)
    return frame.set_axis(np.arange(rows)[::-1] // 2)


DATA = simulated()
KINDS = {
    "linear": ("size ~ x + g", {"weights": "hours"}),
    "gaussian log": ("size ~ x + g", {"link": "log", "family": "gaussian"}),
    "gamma": ("size ~ x + g", {"family": "gamma"}),
    "logistic": ("yes ~ x * g + gappy", {}),
    "log binomial": ("rare ~ x + g", {"family": "binomial", "link": "log"}),
    "trials": ("hits ~ bs(x, df=4) + g", {"trials": "n"}),
    "quasi": ("hits ~ poly(x, 2)", {"trials": "n", "family": "quasi-binomial"}),
    "poisson": ("count ~ x + g", {"exposure": "hours"}),
    "not whole": ("size ~ x", {"family": "poisson"}),
    "negative binomial": ("count ~ x + g", {"exposure": "hours", "family": "negative-binomial"}),
    "multinomial": ("kind ~ x + g", {}),
    "one-vs-rest": ("kind ~ x + g", {"family": "one-vs-rest"}),
    "ridge": ("yes ~ x + z + sum", {"penalty": Ridge(1.0)}),
    "firth": ("quasi ~ x + g", {"penalty": Firth()}),
    "descent": ("yes ~ x + z", {"solver": GradientDescent()}),
    "aliased": ("yes ~ x + z + sum + g", {}),
    "aliased classes": ("kind ~ x + z + sum", {}),
    "quasi-separated": ("quasi ~ x + g", {}),
    "separated": ("above ~ x + z", {}),
    "perfect": ("line ~ x", {}),
    "intercept": ("yes ~ 1", {}),
    "no intercept": ("yes ~ 0 + g + x", {}),
    "nothing": ("count ~ 0", {"exposure": "hours"}),
    "odd names": ("yes ~ `体重（kg）` * `<b>&`", {}),
}
FEATURES = {
    "summary": lambda m: m.summary(),
    "profile": lambda m: m.summary(interval="profile"),
    "HC1": lambda m: m.summary(errors="HC1"),
    "HC3": lambda m: m.summary(errors="HC3"),
    "cluster": lambda m: m.summary(cluster="site"),
    "check": lambda m: m.check(),
    "drop1": lambda m: m.drop1(),
    "gvif": lambda m: m.gvif(),
    "effects": lambda m: m.marginal_effects(),
    "bands": lambda m: m.predict_interval(DATA),
    "no bands": lambda m: m.predict_interval(DATA[:0]),
    "statsmodels": lambda m: m.statsmodels.params,
    "compare": lambda m: glmkit.compare(m, m),
}
NEEDS_ERRORS = {"profile", "HC1", "HC3", "cluster", "gvif", "effects", "bands", "no bands"}
REFUSED = {
    "multinomial": {"HC3", "statsmodels"},
    "aliased classes": {"HC3", "statsmodels"},
    "one-vs-rest": {"HC3", "statsmodels", "drop1", "effects", "bands", "no bands"},
    "ridge": NEEDS_ERRORS | {"drop1", "statsmodels"},
    "firth": {"drop1", "statsmodels"},
    "quasi-separated": {"statsmodels"},
    "separated": {"statsmodels"},
    "perfect": NEEDS_ERRORS | {"drop1", "statsmodels"},
    "nothing": {"statsmodels"},
}
NEEDS_ROWS = {"profile", "HC1", "HC3", "cluster", "drop1", "effects", "statsmodels"}


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def model(kind):
    formula, options = KINDS[kind]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", glmkit.GlmkitWarning)
        return glmkit.glm(formula, DATA, **options)


def refusals(model):
    refused = set()
    for name, feature in FEATURES.items():
        try:
            repr(feature(model))
        except GlmkitError:
            refused.add(name)
    return refused


def test_three_fixed_shapes(model):
    tidy, glance, rows = model.tidy(), model.glance(), model.augment()
    assert " ".join(tidy) == "term estimate std_error statistic p_value conf_low conf_high outcome"
    assert_allclose(tidy["estimate"], np.ravel(model.params))
    assert_allclose(tidy["p_value"], np.ravel(model.pvalues))
    assert len(glance) == 1
    assert " ".join(glance) == (
        "family link nobs rows_left_out df df_resid llf aic bic deviance null_deviance "
        "deviance_explained dispersion theta converged simulated"
    )
    added = [".fitted", ".class", ".resid", ".deviance_resid", ".std_resid", ".hat", ".cooksd"]
    assert list(rows) == [*DATA, *added]
    assert len(rows) == model.nobs
    assert_allclose((rows[".deviance_resid"] ** 2).sum(), model.deviance, atol=1e-8)
    if model.converged:
        assert_allclose(rows[".hat"].sum(), glance["df"][0])
    new = model.augment(DATA)
    assert list(new) == list(rows)
    assert new.index.equals(DATA.index)
    assert new[".hat"].isna().all()
    assert_allclose(new[".resid"].dropna(), rows[".resid"])


def test_each_feature_answers_or_refuses(kind, model):
    assert refusals(model) == REFUSED.get(kind, set())


def test_a_loaded_model_refuses_only_what_needs_rows(kind, model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = glmkit.load(tmp_path / "model.json")
    # Least squares needs no profile for exact intervals, and nor does an empty model.
    spared = {"profile"} if kind in ("linear", "nothing") else set()
    expected = REFUSED.get(kind, set()) | (NEEDS_ROWS - spared)
    assert refusals(loaded) == expected
    assert repr(loaded) == repr(model)
    assert loaded.summary() == model.summary()
    assert "Not checked" in repr(loaded.check())
    glmkit.compare(model, loaded)


def test_users_text_stays_text(model):
    assert "\x1b" not in repr(model) + repr(model.summary()) + repr(model.check())
    assert "<i>" not in model._repr_html_()
    assert "<b>&" not in model._repr_html_()


def test_statsmodels_is_cached_and_not_pickled():
    model = glmkit.glm("yes ~ x + g", DATA)
    assert model.statsmodels is model.statsmodels
    copy = pickle.loads(pickle.dumps(model))
    assert "statsmodels" not in vars(copy)
    assert_allclose(copy.statsmodels.predict(DATA[:5]), model.predict(DATA[:5]))


def test_a_timestamp_changes_nothing():
    data = DATA.assign(time=1.7e12 + 1e4 * DATA["x"])
    plain, stamped = (glmkit.glm(f"yes ~ {name} + z", data) for name in ("x", "time"))
    assert_allclose(stamped.augment()[".hat"], plain.augment()[".hat"], rtol=1e-5)
    assert_allclose(stamped.predict_interval(), plain.predict_interval(), rtol=1e-5)
    for options in ({"interval": "profile"}, {"errors": "HC3"}, {"cluster": "site"}):
        found, expected = (m.tidy(**options)["conf_low"][1:] for m in (stamped, plain))
        assert_allclose(found * [1e4, 1], expected, rtol=1e-5)
    found, expected = (m.marginal_effects()["statistic"] for m in (stamped, plain))
    assert_allclose(found, expected, rtol=1e-2)
    assert_allclose(stamped.statsmodels.bse, stamped.bse)
    assert_allclose(stamped.statsmodels.deviance, plain.deviance, rtol=1e-6)


def test_dask_gives_the_same_inference():
    dask = pytest.importorskip("dask.dataframe")
    data = DATA[["yes", "x", "g", "gappy"]].reset_index(drop=True)
    local, lazy = (glmkit.glm("yes ~ .", d) for d in (data, dask.from_pandas(data, npartitions=3)))
    assert lazy.summary().notes == local.summary().notes
    for options in ({"interval": "profile"}, {"errors": "HC3"}):
        assert_allclose(lazy.tidy(**options)["conf_low"], local.tidy(**options)["conf_low"], 1e-6)
    assert_allclose(lazy.drop1()["p_value"], local.drop1()["p_value"], rtol=1e-6)
    assert_allclose(lazy.augment().compute()[".cooksd"], local.augment()[".cooksd"], rtol=1e-6)
    assert_allclose(lazy.predict_interval().compute(), local.predict_interval(), rtol=1e-6)
    glmkit.compare(local, lazy)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 95}, "level is 95"),
        ({"interval": "exact"}, "interval is 'exact'"),
        ({"errors": "HC9"}, "errors is 'HC9'"),
        ({"errors": "HC1", "interval": "profile"}, "cannot use robust"),
        ({"cluster": "sight"}, "Did you mean"),
        ({"cluster": "gappy"}, "'gappy' is missing in row"),
        ({"cluster": "n"}, "one value"),
        ({"cluster": DATA["site"]}, "name of a column"),
        ({"exponentiate": True}, "no ratio"),
        ({"labels": {"xx": "Dose"}}, "'xx', which names nothing"),
        ({"labels": ["Dose"]}, "Give a dict"),
        ({"digits": -1}, "digits is -1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(GlmkitError, match=message):
        glmkit.glm("size ~ x", DATA).summary(**options)


def test_the_covariance_and_aicc_are_those_of_least_squares():
    model = glmkit.glm("size ~ x + z", DATA)
    x = np.column_stack([np.ones(240), DATA[["x", "z"]]])
    sse = np.linalg.lstsq(x, DATA["size"])[1].item()
    assert_allclose(model.cov_params(), sse / 237 * np.linalg.inv(x.T @ x), rtol=1e-10)
    assert list(model.cov_params()) == list(model.params.index)
    # Hurvich and Tsai's form, with three coefficients and the variance.
    assert model.aicc == pytest.approx(240 * (np.log(2 * np.pi * sse / 240) + 1) + 8 * 240 / 235)
