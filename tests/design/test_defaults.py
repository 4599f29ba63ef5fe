"""Columns are read as an analyst would read them, whole or in partitions. The data is simulated."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import glmkit
from glmkit import GlmkitError, glm, stepwise
from glmkit.design import Roles, model_design, search_scope
from glmkit.design.sentinels import Extremes
from glmkit.notes import under_the_table

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
N = 300


@pytest.fixture
def d():
    random = np.random.default_rng(0)
    x, years = random.normal(size=N), random.uniform(0.5, 9, N)
    return pd.DataFrame(
        {
            "x": x,
            "y": 2 * x + random.normal(size=N),
            "ill": (x + random.logistic(size=N) > 0) * 1,
            "years": years,
            "claims": random.poisson(years * np.exp(x / 2)),
            "g": random.choice(list("abc"), N),
        }
    )


@pytest.fixture(params=["pandas", "dask"])
def design(request):
    def build(formula, frame, **roles):
        frame = dd.from_pandas(frame, 4) if request.param == "dask" else frame
        return model_design(formula, frame, Roles(**roles))

    return build


def said(design, kind):
    return [str(note) for note in design.notes if note.kind == kind]


def test_counts_with_a_log_offset_are_poisson(d):
    x = sm.add_constant(d.x)
    expected = sm.GLM(d.claims, x, sm.families.Poisson(), exposure=d.years).fit().params
    d["log_years"] = np.log(d.years)
    assert_allclose(glm("claims ~ x + offset(log(years))", d).params, expected)
    assert_allclose(stepwise(d, "claims", candidates="x", offset="log_years").params, expected)
    assert glm("claims ~ x + offset(years)", d).family == "gaussian"
    assert glm("claims ~ x", d.assign(logins=1), offset="logins").family == "gaussian"
    assert glm("y ~ x + offset(log(years))", d).family == "gaussian"
    assert glm("ill ~ x + offset(log(years))", d).family == "binomial"


def test_a_gaussian_guess_on_counts_is_noted(d, design):
    assert said(design("claims ~ x", d.assign(claims=d.claims**2)), "counts")
    assert said(design("claims ~ x", d.assign(claims=d.claims % 3)), "small counts")
    assert not design("claims ~ x", d, family="gaussian").notes
    assert not design("y ~ x", d.assign(y=(120 + 5 * d.y).round())).notes


@pytest.mark.parametrize(
    ("event", "other"),
    [
        ("1. Yes", "2. No"),
        ("Fraud", "Not fraud"),
        ("Diabetes", "No diabetes"),
        ("Current", "Non-smoker"),
        ("Churn", "NoChurn"),
        ("case", "noncase"),
        ("employed", "unemployed"),
        ("Answered", "Didn't answer"),
        ("Event", "Event did not occur"),
        ("Yes, but not often", "never"),
        ("HIV+", "HIV-"),
        ("disease", "disease-free"),
        ("Ja", "Nein"),
        ("あり", "なし"),
        ("north", "central"),
        ("No. 2", "No. 1"),
    ],
)
def test_a_negation_is_never_the_event(d, event, other):
    labels = d.ill.map({1: event, 0: other})
    for cells in (labels, labels[::-1].to_numpy()):
        assert model_design("ill ~ x", d.assign(ill=cells), Roles()).recipe.response.event == event


@pytest.mark.parametrize(
    ("labels", "noted"),
    [(["11", "24", "82"], False), (["4", "6", "rotary"], True), (["4", "8", "9+"], True)],
)
def test_text_with_few_values_is_a_factor(d, design, labels, noted):
    d["g"] = d.g.map(dict(zip("abc", labels, strict=True)))
    found = design("y ~ g", d)
    assert found.recipe.variables[0].levels == tuple(labels)
    assert bool(said(found, "rare word")) == noted
    means = d.groupby("g").y.transform("mean")
    assert_allclose(glm("y ~ g", d).predict(d[:2]), means[:2])


def test_text_with_many_values_is_a_number(d, design):
    assert design("y ~ x", d.astype({"x": str})).recipe.labels == ("Intercept", "x")


@pytest.mark.parametrize(("marker", "storage"), [("?", "str"), (".", "object"), (" ?", "category")])
def test_markers_are_missing(d, design, marker, storage):
    d = d.assign(ill=d.ill.map({0: "no", 1: "yes"}), claims=d.claims % 4)
    marked = d.astype({"claims": str})
    for row, name in enumerate(["g", "ill", "claims"]):
        marked.loc[100 * row, name] = marker
    found = design("ill ~ g + claims", marked.astype({"g": storage, "ill": storage}))
    assert found.recipe.labels == ("Intercept", "g[b]", "g[c]", "claims")
    assert found.recipe.response.classes == ("no", "yes")
    assert found.counts.lost == {"ill": 1, "g": 1, "claims": 1}
    assert f"{marker.strip()!r} was read as a missing value in 'ill', 'g'," in str(found.notes[0])
    assert not said(found, "absent levels")


@pytest.mark.parametrize("missing", ["impute", "indicator"])
def test_markers_are_filled_as_other_gaps_are(d, missing):
    gaps = d.assign(g=d.g.mask(d.index % 9 == 0), x=d.x.mask(d.index % 7 == 0))
    marked = gaps.assign(g=gaps.g.fillna("?"), x=gaps.x.astype(object).fillna("."))
    found, expected = (glm("y ~ x + g", rows, missing=missing) for rows in (marked, gaps))
    pd.testing.assert_series_equal(found.params, expected.params)
    pd.testing.assert_series_equal(found.predict(marked), expected.predict(gaps))


def test_imputed_values_do_not_hide_a_sentinel(d):
    d["x"] = d.x.mask(d.index < 10, -999).mask(d.index > 250)
    (note,) = said(glm("y ~ x + years", d, missing="impute").record, "sentinel")
    assert "'x' (10 rows)" in note


def test_markers_in_new_rows_are_missing_too(d, tmp_path):
    marked = d.assign(g=d.g.mask(d.index < 5, "?"))
    glm("y ~ g", marked).save(tmp_path / "model.json")
    predicted = glmkit.load(tmp_path / "model.json").predict(marked)
    assert_allclose(predicted, d[5:].groupby("g").y.transform("mean").reindex(d.index))


@pytest.mark.parametrize(
    ("rest", "codes"),
    [
        (lambda d: d.x, [-999] * 10),
        (lambda d: d.x, [-999]),
        (lambda d: d.x.astype("float32"), [np.float32(-99.9)] * 3),
        (lambda d: 200 * d.years, [-200] * 3),
        (lambda d: d.claims % 5, [97, 98, 98, 99]),
    ],
)
def test_sentinels_are_named(d, design, rest, codes):
    values = rest(d).to_numpy(copy=True)
    values[: 29 * len(codes) : 29] = codes
    notes = said(design("y ~ poly(z, 2)", d.assign(z=values)), "sentinel")
    assert [note.split()[0] for note in notes] == [f"{code:g}" for code in sorted(set(codes))]
    assert f"'z' ({codes.count(min(codes))} row" in notes[0]


def test_sentinels_that_the_model_allows_for_or_leaves_out(d, design):
    d["z"] = d.claims.mask(d.index < 9, -999)
    assert said(design("z ~ x", d), "sentinel")
    assert said(design("y ~ z", d.assign(z=d.x.mask(d.z < 0, -999).astype(str))), "sentinel")
    assert not said(design("y ~ z + I(z == -999)", d), "sentinel")
    assert not said(design("y ~ z + x", d.assign(x=d.x[9:])), "sentinel")


def test_ordinary_numbers_seldom_pass_for_sentinels():
    random = np.random.default_rng(5)
    draws = [
        lambda n: random.integers(0, 100, n),
        lambda n: random.integers(-9, 10, n),
        lambda n: random.choice([-200, 0, 100, 200], n),
        lambda n: random.choice([-1, 0, 1], n),
        lambda n: random.lognormal(2, 1.2, n).round(),
        lambda n: (30 * random.standard_t(2, n)).round(),
    ]
    alarms = [Extremes.of(draw(n)).sentinels() for draw in draws for n in (30, 300) * 100]
    assert sum(map(bool, alarms)) <= 0.005 * len(alarms)


@pytest.mark.parametrize(
    ("codes", "candidate"),
    [
        (np.arange(1000) % 700, False),
        (np.where(np.arange(1000) < 850, np.arange(1000) % 10, np.arange(1000)), False),
        (np.arange(1000) % 120, True),
        (np.arange(12) % 4, True),
    ],
)
def test_near_identifiers_are_candidates_only_if_named(codes, candidate):
    frame = pd.DataFrame({"y": np.sin(np.arange(len(codes))), "name": [f"n{c}" for c in codes]})
    excluded = search_scope(frame, "y", Roles()).excluded
    assert [note.kind for note in excluded.values()] == ["near identifier"] * (not candidate)
    assert not search_scope(frame, "y", Roles(), candidates="name").excluded


def test_a_repeated_identifier_is_noticed(d, design):
    # Each partition has every patient once, as when each wave of a panel is a file.
    d = d.assign(patient_id=[f"P{row % 75}" for row in d.index], visit_id=d.index, site_id=d.ill)
    (note,) = said(design("y ~ x", d), "repeated identifier")
    assert note.endswith("give cluster='patient_id'.")
    assert not design("y ~ x", d, cluster="patient_id").notes
    assert not design("y ~ x + patient_id", d).notes
    assert not design("y ~ x", d.drop(columns="patient_id")).notes


@pytest.mark.parametrize("visits", [1, 2])
def test_repeats_show_in_a_sample_of_a_large_frame(visits):
    rows = np.arange(200_000)
    frame = pd.DataFrame({"y": np.sin(rows), "ID": 10**17 + rows % (len(rows) // visits)})
    assert len(model_design("y ~ 1", frame, Roles()).notes) == visits - 1


def test_notes_under_a_table_are_of_its_own_terms_and_quote_no_cell(d):
    notes = model_design(
        "y ~ g", d.assign(g=d.g.map({"a": "mM", "b": "MM", "c": "M"})), Roles()
    ).notes
    assert under_the_table(notes, {"y", "g"}) == [
        "'g' has spellings that were merged into one level."
    ]
    assert under_the_table(notes, {"y"}) == []


def test_a_marker_is_no_reference(d):
    with pytest.raises(GlmkitError, match="never is in the rows used"):
        glm("y ~ C(g, ref='?')", d.assign(g=d.g.replace("a", "?")))
