"""What a plain wrapper gets wrong, through the public API. All the data is simulated."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import glmkit
from glmkit import GlmkitError, glm, stepwise

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning", "error::RuntimeWarning")
N = 120


@pytest.fixture
def d():
    random = np.random.default_rng(0)
    x, z, noise = random.normal(size=(3, N))
    return pd.DataFrame({"x": x, "z": z, "g": random.choice(list("abc"), N)}).assign(
        y=1 + x + noise,
        ill=(x + random.logistic(size=N) > 0) * 1,
        count=random.poisson(np.exp(x / 2)),
        n=random.integers(5, 20, N),
    )


def least_squares(y, *columns):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), *columns]), y)[0]


def reasons(selection):
    return dict(selection.excluded.to_numpy())


@pytest.mark.parametrize(
    "labels", [(False, True), ("no", "yes"), ("control", "case"), (1, 2), (-1, 1), ("a", "b")]
)
def test_the_event_is_the_natural_one(d, labels):
    expected = sm.Logit(d.ill, sm.add_constant(d.x)).fit(disp=0).params.to_numpy()
    d["ill"] = d.ill.map(dict(enumerate(labels)))
    assert glm("ill ~ x", d).event == labels[1]
    assert_allclose(glm("ill ~ x", d).params, expected)
    assert_allclose(glm("ill ~ x", d, event=labels[0]).params, -expected)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d: glm("y ~ x", d, family="poisson"), "'y'"),
        (lambda d: glm("count ~ x", d, family="gamma"), "'count'"),
        (lambda d: glm("count ~ x", d, family="binomial"), "'count'"),
        (lambda d: stepwise(d.assign(y=d.y.abs()), "y", family="poisson"), "quasi"),
        (lambda d: glm("y ~ x", d.assign(y=3)), "'y'"),
        (lambda d: glm("y ~ x", d.iloc[:0]), "no rows"),
        (lambda d: stepwise(d.iloc[:4], "y"), "ebic"),
        (lambda d: glm("y ~ log(x)", d), "row 1"),
        (lambda d: glm("y ~ x", d, weights=d.n), "name of a column"),
        (lambda d: glm("y ~ x", d.assign(n=1e200), weights="n"), "'n'.*Rescale"),
        (lambda d: glm("y ~ x", d.assign(x=d.x.astype(str).mask(d.index == 7, "x"))), "row 7"),
        (lambda d: stepwise(d.assign(x=d.x.mask(d.index == 7, np.inf)), "y"), "'x'.*row 7"),
        (lambda d: glm("y ~ g", d).predict(d.assign(g="new")), "'g'.*'new'"),
        (lambda d: glm("y ~ x", d.rename(columns={"z": "x"})), "duplicate"),
        (lambda d: glm("y ~ . - cuont", d), "'count'"),
        (lambda d: glm("y ~ x**2", d), r"I\(x"),
        (lambda d: glm("y ~ print(x)", d), "print"),
        (lambda d: glm("y ~ I(x - x.mean())", d), "center"),
        (lambda d: glm("y ~ C(x):C(z)", d), "limit"),
    ],
)
def test_bad_input_is_refused_by_name(d, call, words):
    with pytest.raises(GlmkitError, match=words):
        call(d)


def test_every_form_of_trials_has_the_binomial_likelihood(d):
    d = d.assign(s=d["count"].clip(upper=5), f=lambda d: d.n - d.s, p=lambda d: d.s / d.n)
    forms = glm("s ~ x", d, trials="n"), glm("p ~ x", d, trials="n"), glm("cbind(s, f) ~ x", d)
    for model in forms:
        assert_allclose(model.aic, 4 - 2 * stats.binom.logpmf(d.s, d.n, model.predict()).sum())


def test_gaussian_inference_is_that_of_weighted_least_squares(d):
    plain = sm.WLS(d.y[5:], sm.add_constant(d.x[5:]), d.n[5:]).fit()
    model = glm("y ~ x", d.assign(n=d.n * (d.index >= 5)), weights="n")
    assert model.nobs == N - 5
    assert_allclose(model.aic, plain.aic + 2)
    assert_allclose(model.pvalues, plain.pvalues)
    assert_allclose(model.tidy(errors="HC3").std_error, plain.HC3_se)
    assert_allclose(glm("y ~ 0 + x", d).null_deviance, (d.y**2).sum())


def test_estimates_that_do_not_exist_are_not_shown(d):
    aliased = glm("y ~ x + z + both", d.assign(both=d.x + d.z))
    assert_allclose(aliased.params, [*least_squares(d.y, d.x, d.z), np.nan])
    d["count"] *= d.g != "c"
    separated = glm("count ~ g", d, family="poisson")
    assert list(separated.bse.isna()) == [False, False, True]
    assert_allclose(separated.predict(), d.groupby("g")["count"].transform("mean"), atol=1e-8)


def test_scale_and_storage_do_not_matter(d):
    expected = least_squares(d.y, d.n)
    assert_allclose(glm("y ~ n", d.assign(n=d.n * 1e12 + 1e15)).params["n"] * 1e12, expected[1])
    for kind in "Int64", "Float32", "float32", "int64[pyarrow]", "Sparse[int]", "object":
        assert_allclose(glm("y ~ n", d.astype({"n": kind})).params, expected)
    assert_allclose(glm("y ~ I(n^2)", d.astype({"n": "int8"})).params, least_squares(d.y, d.n**2))
    dated = d.assign(n=pd.to_datetime(d.n, unit="D"))
    assert_allclose(glm("y ~ n", dated).params, expected)
    assert "date" in reasons(stepwise(dated, "y"))["n"]


def test_gaps_cost_rows_only_where_they_are_read(d):
    d.loc[:4, "x"], d.loc[50:, "z"] = np.nan, np.nan
    assert glm("y ~ I(x > 0)", d).nobs == glm("y ~ bs(x, df=4)", d).nobs == N - 5
    selection = stepwise(d, "y")
    assert selection.nobs == N - 5
    assert "missing in 70" in reasons(selection)["z"]
    assert stepwise(d, "y", keep="z", missing="drop").nobs == 45
    assert "5 of 120 rows could not be scored" in str(selection.evaluate(d))
    model, d.index = glm("y ~ center(x)", d), d.index // 2
    a, b = least_squares(d.y.iloc[5:], d.x.iloc[5:])
    pd.testing.assert_series_equal(model.predict(d[:9]), a + b * d.x[:9], check_names=False)


def test_predictions_read_the_new_exposure(d):
    rate = d["count"].sum() / d.n.sum()
    assert_allclose(glm("count ~ 1", d, exposure="n").predict(d.assign(n=200)), 200 * rate)


def test_later_changes_to_the_frame_or_its_array_have_no_effect(d):
    values = d[["x", "z", "y"]].to_numpy(copy=True)
    frame = pd.DataFrame(values, columns=["x", "z", "y"], copy=False)
    selection, expected = stepwise(frame, "y"), stepwise(frame.copy(), "y")
    values[:] = values[::-1] ** 2
    frame.loc[:, "x"] = 0.0
    assert reasons(selection) == reasons(expected)
    pd.testing.assert_frame_equal(selection.augment(), expected.augment())


def test_a_frame_too_large_to_copy_cannot_change_the_model_unnoticed(d, monkeypatch, tmp_path):
    monkeypatch.setattr("glmkit.data.dataset._MOST_COPIED_CELLS", 10)
    new, selection = d.copy(), stepwise(d, "ill", candidates=["x", "z"])
    expected = selection.predict(new)
    d["x"].array[:] = d["z"].to_numpy()
    pd.testing.assert_series_equal(selection.predict(new), expected)
    for use in ("predict", "summary", "augment", "evaluate", "check", "validate", "drop1"):
        with pytest.raises(GlmkitError, match="'x' was overwritten"):
            getattr(selection, use)()
    with pytest.raises(GlmkitError, match="'x' was overwritten"):
        selection.save(tmp_path / "model.json")


@pytest.mark.parametrize(
    "name",
    ["a b", "x-z", "1", 2020, "class", "C", "I", "Q", "np", "体重（kg）", "µg", "ｘ", "exit()"],
)
def test_any_name_works(d, name):
    d = d[["y", "x", "z"]].rename(columns={"x": name})
    for model in glm(f"y ~ `{name}`", d), stepwise(d, "y", keep=name, exclude="z"):
        assert model.terms == [str(name)]
        assert_allclose(model.params, least_squares(d.y, d[name]))


def test_columns_under_a_multiindex_are_named_by_tuples(d, tmp_path):
    frame = pd.concat({"a": d[["x", "z", "y"]]}, axis=1)
    for keep in ("a", "x"), [("a", "x")]:
        selection = stepwise(frame, ("a", "y"), keep=keep, exclude=("a", "z"))
        assert_allclose(selection.params, least_squares(d.y, d.x))
        assert_allclose(selection.augment()[".fitted"], selection.predict())
        assert_allclose(selection.marginal_effects().estimate, selection.params.iloc[1])
        selection.save(tmp_path / "model.json")
        assert_allclose(glmkit.load(tmp_path / "model.json").predict(frame), selection.predict())


def test_terms_keep_their_order(d):
    assert glm("y ~ x + g + x:g + g:x", d).terms == ["x", "g", "x:g"]
    assert glm("y ~ .^2", d[["y", "z", "x"]]).terms == ["z", "x", "z:x"]


@pytest.mark.parametrize(
    "name", ["time", "t", "Year", "day", "dose_mg", "salesRank", "weeks since launch"]
)
def test_a_quantity_that_runs_from_one_is_no_identifier(d, name):
    counter = np.arange(1, N + 1)
    frame = pd.DataFrame({name: counter, "y": d.y + counter / 10, "page": counter, "lipid": d.x})
    selection = stepwise(frame, "y")
    assert selection.terms == [name, "lipid"]
    assert reasons(selection) == {"page": "identifier"}


def test_many_references_among_numbers_are_screened_out():
    rows = np.arange(24_000)
    frame = pd.DataFrame({"y": np.sin(rows), "key": [f"P{row}" for row in rows]})
    frame["invoice"] = [f"C{row}" if row % 50 == 1 else str(row) for row in rows]
    found = reasons(stepwise(frame, "y"))
    assert found["key"].startswith("identifier")
    assert found["invoice"].startswith("mixes numbers with text")


def test_spellings_merge_but_genotypes_do_not(d):
    expected = least_squares(d.y, d.g == "b", d.g == "c")
    sloppy = glm("y ~ g", d.assign(g=d.g.mask(d.index < 9, d.g.str.upper() + " ")))
    assert_allclose(sloppy.params, expected)
    assert "merged" in str(sloppy)
    d["g"] = d.g.map({"a": "AA", "b": "Aa", "c": "aa"})
    assert_allclose(stepwise(d[["y", "g"]], "y", criterion=1e-6).params, expected)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("response", ["y", "ill", "g"])
def test_a_search_that_selects_nothing_is_a_whole_model(d, response, intercept, tmp_path):
    selection = stepwise(d, response, candidates="z", criterion=1e3, intercept=intercept)
    assert selection.terms == []
    outcomes = (pd.get_dummies(d.g) if response == "g" else d[response]).to_numpy(float)
    chance = {"y": 0, "ill": 1 / 2, "g": 1 / 3}[response]
    sse = ((outcomes - (outcomes.mean(axis=0) if intercept else chance)) ** 2).sum()
    selection.validate(3, folds=2, n_jobs=1)
    selection.report(tmp_path / "report.html", d)
    selection.save(tmp_path / "model.json")
    for model in glmkit.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(selection)):
        assert_allclose(model.evaluate(d).sse, sse)
        assert len(model.predict(d.iloc[:0])) == 0


def test_threads_get_the_answers_of_one(d):
    def search(response):
        selection = stepwise(d, response)
        return selection.aic, reasons(selection)

    responses = ["y", "ill", "g", "count"] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(search, responses)) == list(map(search, responses))


@pytest.mark.parametrize("name", ["Patient No", "MRN", "case_number", "Subject"])
def test_a_numbering_is_no_candidate_unless_it_repeats(d, name):
    numbered = d.assign(**{name: 1000 + d["y"].rank().astype(int)})
    assert reasons(stepwise(numbered, "y"))[name] == "identifier"
    numbered[name] //= 2
    assert any(name in term for term in stepwise(numbered, "y").terms)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda d: glm("y ~ Age (yrs)", d.assign(**{"Age (yrs)": d["x"]})), "`Age .yrs.`"),
        (lambda d: stepwise(d.assign(**{"Age (yrs)": d["x"]}), "y ~ Age (yrs)"), "backticks"),
        (lambda d: glm("y ~ x", "data.csv"), "glmkit.read"),
        (lambda d: stepwise("y", d), "stepwise.data, response."),
        (lambda d: glm("y ~ x + z", d.assign(z=d["z"][:2])), "'z' is missing in 118"),
        (lambda d: glm("y ~ x", d).predict(d[["y"]]), "no column 'x'. Add it"),
        (lambda d: glm("y ~ x", d).save("table.docx"), r"summary\(\).save"),
    ],
)
def test_a_common_slip_gets_its_own_advice(d, call, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GlmkitError, match=advice):
        call(d)


@pytest.mark.parametrize(
    ("values", "stray", "family"),
    [((0, 1), 11, "poisson"), ((1, 2), 9, "gaussian"), (("no", "yes"), "yse", "multinomial")],
)
def test_a_stray_cell_does_not_change_the_family(d, values, stray, family):
    d["ill"] = d["ill"].map(dict(enumerate(values)))
    d.loc[17, "ill"] = stray
    with pytest.raises(GlmkitError, match=f"but for {stray!r} in row 17.*family='{family}'"):
        stepwise(d, "ill")
    assert glm("ill ~ x", d, family=family).nobs == N


def test_a_small_count_has_no_strays(d):
    assert glm("y ~ x", d.assign(y=d["count"].clip(0, 2))).family == "gaussian"
