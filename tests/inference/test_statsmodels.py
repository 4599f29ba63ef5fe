"""`model.statsmodels` against `smf.glm` fitted by hand, on simulated rows."""

import copy
import inspect
import itertools
import pickle
import warnings

import marginaleffects
import numpy as np
import pandas as pd
import patsy
import polars as pl
import pytest
import statsmodels.formula
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from polars.series.categorical import CatNameSpace
from statsmodels.genmod.families import Binomial, Gamma, Gaussian, NegativeBinomial, Poisson, links

import glmkit
from glmkit import GlmkitError
from glmkit.report.r_call import r_call
from glmkit.report.r_formula import NotInRError

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.fixture(autouse=True)
def _polars_1(monkeypatch):
    """marginaleffects 0.6 makes two calls that Polars 2 refuses, whoever fitted the model."""
    is_in = pl.Series.is_in

    def lenient(self, other):
        return is_in(self, list(map(float, other)) if self.dtype.is_float() else other)

    def categories(self):
        return pl.Series(self._s.dtype().categories)

    monkeypatch.setattr(pl.Series, "is_in", lenient)
    monkeypatch.setattr(CatNameSpace, "get_categories", categories, raising=False)


def simulated(n=150):
    random = np.random.default_rng(0)
    x, z, years = random.uniform(1, 9, n), random.normal(size=n), random.uniform(0.5, 3, n)
    g, tries = random.choice(["p", "q", "r"], n), random.integers(4, 12, n)
    signal = 0.2 * (x - 5) + 0.6 * (g == "q") + 0.3 * z
    columns = {
        "x": x,
        "z": z,
        "g": pd.Categorical(g),
        "b": pd.Categorical(random.choice(["v", "u"], n), ["v", "u"]),
        "flag": random.random(n) < 0.5,
        "k": random.choice([2, 5, 10], n),
        "w": random.uniform(0.5, 2, n),
        "years": years,
        "tries": tries,
        "y": signal + random.normal(size=n),
        "ill": (random.logistic(size=n) < signal).astype(int),
        "wins": random.binomial(tries, 1 / (1 + np.exp(-signal))),
        "claims": random.poisson(years * np.exp(signal) * random.gamma(2, 0.5, n)),
        "cost": random.gamma(5, np.exp(signal / 2)),
    }
    return pd.DataFrame(columns, index=range(100, 100 + n))


DATA = simulated()
NEW = DATA[:7].assign(x=np.linspace(2, 8, 7))
WITH_T = {"use_t": True}
# Our formula and options. Then, by hand: any other formula, the family, and each call's options.
CASES = {
    "factor last": ("ill ~ x + g", {}, None, Binomial(), {}, {}),
    "interactions": ("y ~ x * g + z + b * g + flag", {}, None, Gaussian(), {}, WITH_T),
    "no margins": ("y ~ g:x + g:b", {}, None, Gaussian(), {}, WITH_T),
    "no intercept": (
        "ill ~ 0 + x + b + g",
        {"link": "probit"},
        None,
        Binomial(links.Probit()),
        {},
        {},
    ),
    "transforms": (
        "np.log(cost) ~ np.log(x) + g + np.square(z) + I(z > 0)",
        {"weights": "w"},
        None,
        Gaussian(),
        {"var_weights": DATA["w"]},
        WITH_T,
    ),
    "exposure": (
        "claims ~ x + g",
        {"exposure": "years", "family": "quasi-poisson"},
        None,
        Poisson(),
        {"exposure": DATA["years"]},
        WITH_T | {"scale": "X2"},
    ),
    "offset": (
        "cost ~ z + g + offset(log(years))",
        {"family": "gamma", "link": "log"},
        "cost ~ z + g",
        Gamma(links.Log()),
        {"offset": np.log(DATA["years"])},
        WITH_T,
    ),
    "frequencies": (
        "y ~ z + g",
        {"weights": "k", "weight_type": "frequency"},
        None,
        Gaussian(),
        {"freq_weights": DATA["k"]},
        WITH_T,
    ),
    "risk ratios": ("ill ~ z + g", {"family": "poisson"}, None, Poisson(), {}, {"cov_type": "HC0"}),
    "trials": (
        "wins ~ x + g",
        {"trials": "tries"},
        "wins + I(tries - wins) ~ x + g",
        Binomial(),
        {},
        {},
    ),
}


def both(case):
    formula, options, theirs, family, given, fitting = CASES[case]
    by_hand = smf.glm(theirs or formula, DATA, family=family, **given)
    return glmkit.glm(formula, DATA, **options).statsmodels, by_hand.fit(tol=1e-13, **fitting)


def influence(result):
    return result.get_influence().summary_frame()


def drawn(figure):
    from matplotlib import pyplot

    pyplot.close(figure)
    return figure.axes[0].lines[0].get_xydata()


def without_data(result):
    result = copy.deepcopy(result)
    result.remove_data()
    return result.predict(NEW)


def last(result):
    return np.eye(len(result.params))[-1:]


# How to get figures from each method that needs arguments, or that returns an object.
CALLS = {
    "f_test": lambda r: r.f_test(last(r)).pvalue,
    "t_test": lambda r: r.t_test(f"{r.params.index[1]} = 0.1").summary_frame(),
    "wald_test": lambda r: r.wald_test(last(r), scalar=True).pvalue,
    "wald_test_terms": lambda r: r.wald_test_terms(scalar=True).table,
    "t_test_pairwise": lambda r: r.t_test_pairwise("g").result_frame,
    "score_test": lambda r: r.score_test(DATA[["w"]].to_numpy(), return_object=False)[0],
    "predict": lambda r: r.predict(NEW),
    "get_prediction": lambda r: r.get_prediction(NEW).summary_frame(),
    "get_distribution": lambda r: r.get_distribution().var(),
    "get_influence": influence,
    "get_margeff": lambda r: r.get_margeff(dummy=True).summary_frame(),
    "info_criteria": lambda r: r.info_criteria("bic"),
    "summary": lambda r: pd.Series(0, [str(r.summary().tables[1])]),
    "summary2": lambda r: r.summary2().tables[1],
    "remove_data": without_data,
    "save": lambda r: pickle.loads(pickle.dumps(r)).predict(NEW),
    "plot_added_variable": lambda r: drawn(r.plot_added_variable(1)),
    "plot_partial_residuals": lambda r: drawn(r.plot_partial_residuals(1)),
    "plot_ceres_residuals": lambda r: drawn(r.plot_ceres_residuals(len(r.params) - 1)),
}
NO_FIGURES = {"model", "family", "fit_history", "cov_kwds", "initialize", "load"}


def figures(result, name):
    if name in CALLS:
        return CALLS[name](result)
    found = getattr(result, name)
    return found() if inspect.ismethod(found) else found


def assert_same(found, expected, name):
    if isinstance(expected, pd.DataFrame | pd.Series):
        assert [list(axis) for axis in found.axes] == [list(axis) for axis in expected.axes], name
    if isinstance(expected, str | dict):
        assert found == expected, name
    else:
        found, expected = (np.asarray(each, dtype=float) for each in (found, expected))
        assert_allclose(found, expected, rtol=1e-5, atol=1e-7, err_msg=name)


def effects(result):
    grid = marginaleffects.datagrid(model=result, g=["r"], z=[0.5])
    frames = [
        marginaleffects.avg_comparisons(result),
        marginaleffects.avg_predictions(result, by="b").sort("b"),
        marginaleffects.predictions(result, newdata=grid.with_columns(tries=5, k=5)),
        marginaleffects.predictions(result, newdata=NEW),
    ]
    return np.vstack([frame.select("estimate", "std_error").to_numpy() for frame in frames])


@pytest.mark.parametrize("case", CASES)
def test_every_public_member_is_as_by_hand(case):
    found, expected = both(case)
    names = {name for name in dir(expected) if not name.startswith("_")} - NO_FIGURES
    # Plots are slow, and read nothing that differs between the cases.
    names = {name for name in names if case == "factor last" or not name.startswith("plot_")}
    refused = set()
    with warnings.catch_warnings(action="ignore"):  # statsmodels' own, on weights
        for name in sorted(names):
            try:
                wanted = figures(expected, name)
            except (NotImplementedError, ValueError):
                refused.add(name)
            else:
                assert_same(figures(found, name), wanted, name)
        assert refused <= {"get_margeff", "t_test_pairwise"}
        assert not refused or case in ("offset", "no margins")
        if case == "trials":  # marginaleffects takes no response with two names
            expected.model.data.ynames = "wins"
        assert_allclose(effects(found), effects(expected), rtol=1e-4)


def assert_reads_rightly(model, new):
    """By the result's own methods, and by its formula's text alone."""
    result, expected = model.statsmodels, model.predict(new, scale="link")
    left, right = str(result.model.formula).split("~")
    frame = result.model.data.frame
    outcome, columns = patsy.dmatrices(f"{left}~{right}", frame)
    assert_allclose(columns, result.model.exog, rtol=1e-9, atol=1e-10)
    assert_allclose(outcome, result.model.data.orig_endog)
    assert_allclose(result.deviance, model.deviance)
    assert_allclose(result.predict(new, which="linear"), expected, atol=1e-9)
    assert_allclose(result.get_prediction(new).se_mean, model.predict_interval(new)["std_error"])
    some = patsy.dmatrix(right, frame[:3]) @ result.params.to_numpy()
    assert_allclose(some, result.model.exog[:3] @ result.params, atol=1e-9)


@pytest.mark.parametrize(
    "term",
    [
        "poly(x, 3) * b",
        "poly(log(x), 12)",
        "poly(x, 2, raw=TRUE)",
        "scale(x) + center(z):minmax(x)",
        "bs(x, df=5):g",
        "bs(x, knots=c(4, 4), degree=2, Boundary.knots=c(2, 8))",
        "ns(scale(x), df=4)",
        "cr(x, df=3, constraints='center')",
        "log(x, 3) + pmin(x, 4) + ifelse(g == 'q' & !flag, x, -z^2) + I(x - (z - tries) %% 3)",
    ],
)
def test_transforms_keep_what_they_learnt(term):
    model = glmkit.glm(f"y ~ {term} + g", DATA.assign(y=DATA["y"].where(DATA["x"] < 8.5)))
    assert_reads_rightly(model, NEW)
    beyond = DATA[:4].assign(x=[0.7, 2.0, 3.0, 9.5])
    found = marginaleffects.predictions(model.statsmodels, newdata=beyond)["estimate"]
    assert_allclose(found, model.predict(beyond))
    found = marginaleffects.avg_comparisons(
        model.statsmodels, newdata=NEW, variables="x", vcov=False
    )
    low, high = (model.predict(NEW.assign(x=NEW["x"] + step)) for step in (-0.5, 0.5))
    assert_allclose(found["estimate"], (high - low).mean())


def test_any_terms_in_any_order_are_the_same_model():
    random = np.random.default_rng(1)
    variables = ["x", "poly(z, 2)", "C(g, ref='r')", "b", "flag"]
    products = [p for size in (1, 2, 3) for p in itertools.permutations(variables, size)]
    data = simulated(300)
    for _ in range(20):
        terms = [
            ":".join(products[i]) for i in random.choice(len(products), 3, p=_shares(products))
        ]
        model = glmkit.glm(f"y ~ {random.integers(2)} + {' + '.join(terms)}", data)
        assert_reads_rightly(model, data[:5])


def _shares(products):
    sizes = np.array(list(map(len, products)))
    return 1 / np.bincount(sizes)[sizes] / 3


def test_the_event_and_the_reference_are_the_models():
    data = DATA.assign(ill=np.where(DATA["ill"], "case", "control"), g=DATA["g"].astype(str))
    model = glmkit.glm("ill ~ x + C(g, ref='r')", data)
    assert_reads_rightly(model, data[:5])
    found = marginaleffects.avg_comparisons(model.statsmodels, variables="g")
    means = {g: model.predict(data.assign(g=g)).mean() for g in "pqr"}
    assert found["contrast"].to_list() == ["p - r", "q - r"]
    assert_allclose(found["estimate"], [means[g] - means["r"] for g in "pq"])


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ C(k) + k:x + C(k, ref=5):z + C(round(years))", {}),
        ("y ~ C(g, ref='q') + g:x + C(flag, ref=TRUE) + I(flag * z) + I(small * small)", {}),
        ("y ~ day + text + messy + I(messy == 'u'):x", {}),
        ("y ~ wait + x:I(x) + C(day)", {}),
        ("I(y > 0) ~ x", {}),
        ("flag ~ x", {"event": False}),
        ("cbind(wins, tries - wins) ~ x", {"family": "quasi-binomial"}),
        ("I(wins / tries) ~ x", {"trials": "tries"}),
        ("claims ~ x", {"family": "negative-binomial"}),
        ("y ~ x + I(2 * x) + g", {}),
        ("y ~ 1", {}),
    ],
)
def test_columns_are_read_as_the_model_reads_them(formula, options):
    data = DATA.assign(
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(DATA["tries"], "D"),
        wait=pd.to_timedelta(DATA["years"], "D").dt.round("s"),
        text=DATA["w"].astype(str),
        messy=DATA["b"].astype(str).mask((DATA["b"] == "v") & (DATA["z"] > 1), " V"),
        small=(10 * DATA["k"]).astype("int8"),
    )
    assert_reads_rightly(glmkit.glm(formula, data, **options), data[:20])


@pytest.mark.parametrize(
    "options", [{"cluster": "tries"}, {"weights": "w", "weight_type": "sampling"}]
)
def test_robust_errors_are_the_models(options):
    model = glmkit.glm("ill ~ x + g", DATA, **options)
    result, expected = model.statsmodels, model.tidy().iloc[[0, 2, 3, 1]]
    found = np.column_stack([result.bse, result.pvalues, result.conf_int()])
    assert_allclose(found, expected[["std_error", "p_value", "conf_low", "conf_high"]])
    assert_allclose(result.deviance, model.deviance)
    assert result.cov_type != "nonrobust"
    assert result.cov_type in str(result.summary())


@pytest.mark.parametrize("missing", [glmkit.Impute(copies=2), "indicator"])
def test_a_fit_that_kept_gaps_has_no_twin(missing):
    model = glmkit.glm("y ~ x + z", DATA.assign(x=DATA["x"].mask(DATA["k"] == 2)), missing=missing)
    with pytest.raises(GlmkitError, match="missing='drop'"):
        _ = model.statsmodels
    with pytest.raises(NotInRError, match="gaps"):
        r_call(model.record)


def test_theta_is_the_models():
    model = glmkit.glm("claims ~ x + g", DATA, family="negative-binomial")
    family = NegativeBinomial(alpha=1 / model.theta)
    expected = smf.glm("claims ~ x + g", DATA, family=family).fit(tol=1e-13)
    for name in ("params", "bse", "llf"):
        assert_same(getattr(model.statsmodels, name), getattr(expected, name), name)


@pytest.mark.parametrize(
    "odd", ["1/0", "') + 1/0 + ('", 'a"\\', "a ~ b\n", "class", "Intercept", "体重（kg）", "ﬁ", 7]
)
def test_names_and_labels_stay_text(odd):
    labels = DATA["g"].astype(str).replace("q", f"{odd}!")
    data = pd.DataFrame({"y": DATA["y"], odd: DATA["x"], "g": labels})
    literal = f"{odd}!".replace("\\", "\\\\").replace('"', '\\"')
    formula = f'y ~ . + C(g, ref="{literal}"):z + I(g == "{literal}"):w'
    data = data.assign(z=DATA["z"], w=DATA["w"])
    assert_reads_rightly(glmkit.glm(f"{formula} - z", data), data[:5])


def test_a_row_with_a_gap_is_predicted_as_missing():
    result = glmkit.glm("y ~ I(x > 5) + g", DATA).statsmodels
    new = NEW[:3].assign(x=[np.nan, 1, 1], g=["p", None, "p"])
    assert result.predict(new).isna().tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ g * b", r"aliased: 'g\[r\]:b\[u\]'"),
        ("y ~ I(b == 'U')", "spelt exactly"),
        ("y ~ bs(x, knots=c(4, 4), degree=1)", "tied knots"),
    ],
)
def test_a_model_with_no_faithful_twin_is_refused(formula, cause):
    data = DATA.query("g != 'r' or b != 'u'")
    data = data.astype({"b": str}) if "U" in formula else data
    with pytest.raises(GlmkitError, match=cause):
        _ = glmkit.glm(formula, data).statsmodels


def test_another_formula_engine_is_refused(monkeypatch):
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", "formulaic")
    with pytest.raises(GlmkitError, match="formula_engine"):
        _ = glmkit.glm("y ~ x", DATA).statsmodels
