"""Crude estimates, joint tests, curves, counts, labels and digits."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import glmkit
from glmkit import GlmkitError, plots
from glmkit.inference.choices import USUAL, WALD
from glmkit.inference.estimates import Estimates
from glmkit.inference.term_tests import joint_tests
from glmkit.tables import estimate
from glmkit.tables.rounding import coefficient

CURVES = "low ~ ns(lwt, 3) + poly(age, 2) + race + smoke"


@pytest.fixture
def births():
    return glmkit.datasets.load("birthwt")


def frame(table):
    return table.to_frame().set_index("Term")


def crude_part(model):
    found = frame(model.summary(crude=True, intercept=False))
    return found.filter(like="Crude: ").rename(columns=lambda name: name.removeprefix("Crude: "))


def names(table):
    return [row.cells[0] for row in table.rows]


def test_crude_estimates_are_those_of_r(births):
    found = crude_part(glmkit.glm(CURVES, births))
    # glm(low ~ race), with confint() and car::Anova().
    assert_allclose(found.loc["race: black"][:3], [2.3275362, 0.9255511, 5.7746995], rtol=1e-4)
    assert_allclose(found.loc["race", "p-value"], 0.081661, rtol=1e-5)


def test_crude_estimates_respect_clusters_and_sampling_weights(births):
    data = births.assign(id=np.arange(189) // 3, w=0.5 + births["age"] % 4 / 2)
    found = crude_part(glmkit.glm(CURVES, data, weights="w", cluster="id"))
    # svyglm(low ~ race), with confint() and regTermTest().
    assert_allclose(found.loc["race: black"][:3], [1.9390582, 0.7640538, 4.9210496], rtol=1e-6)
    assert_allclose(found.loc["race", "p-value"], 0.1947899, rtol=1e-6)


def test_crude_estimates_use_the_rows_of_the_whole_model(births):
    data = births.assign(age=births["age"].where(np.arange(189) % 5 > 0))
    found = crude_part(glmkit.glm("low ~ age + smoke", data))
    (a, b), (c, d) = pd.crosstab(data.dropna()["low"], data.dropna()["smoke"]).to_numpy()
    assert_allclose(found.loc["smoke", "Odds ratio"], a * d / (b * c))


def test_crude_estimates_pool_the_models_own_copies(births):
    data = births.assign(lwt=births["lwt"].where(np.arange(189) % 4 > 0))
    model = glmkit.glm("bwt ~ lwt + age", data, missing=glmkit.Impute(copies=3))
    copies = [model.record.design.copies.copy(k, ["lwt"])["lwt"] for k in range(3)]
    slopes = [np.polyfit(copy.astype(float), data["bwt"], 1)[0] for copy in copies]
    assert_allclose(crude_part(model).loc["lwt", "Estimate"], np.mean(slopes))


def test_a_crude_term_keeps_its_interactions_and_its_columns_other_terms(births):
    found = crude_part(glmkit.glm("low ~ smoke * ui + lwt + log(lwt) + age", births))
    for terms in ("smoke * ui", "lwt + log(lwt)"):
        alone = frame(glmkit.glm(f"low ~ {terms}", births).summary(intercept=False))
        assert_allclose(found.loc[alone.index], alone, rtol=1e-6)


def test_crude_estimates_and_counts_refuse_clearly(births, tmp_path):
    with pytest.raises(GlmkitError, match="no intercept"):
        glmkit.glm("low ~ 0 + race + age", births).summary(crude=True)
    glmkit.glm("low ~ race", births).save(tmp_path / "model.json")
    for option in ("crude", "counts"):
        with pytest.raises(GlmkitError, match=f"{option}=True needs the training rows"):
            glmkit.load(tmp_path / "model.json").summary(**{option: True})


@pytest.mark.parametrize(
    ("formula", "interval", "expected"),
    [  # car::Anova()
        (CURVES, None, {"ns(lwt, 3)": 0.101750, "poly(age, 2)": 0.391704, "race": 0.013547}),
        (CURVES, "wald", {"ns(lwt, 3)": 0.165136, "poly(age, 2)": 0.456311, "race": 0.017126}),
        ("bwt ~ ns(lwt, 3) + race", None, {"ns(lwt, 3)": 0.0050613, "race": 0.0062910}),
    ],
)
def test_joint_tests_are_those_of_r(births, formula, interval, expected):
    found = frame(glmkit.glm(formula, births).summary(interval=interval))["p-value"]
    assert_allclose(found[list(expected)], list(expected.values()), atol=1e-6)


def test_joint_tests_of_selected_noise_keep_their_level():
    random, selective, ordinary = np.random.default_rng(0), [], []
    for _ in range(60):
        data = pd.DataFrame({f"g{k}": random.choice(list("abc"), 120) for k in range(8)})
        record = glmkit.stepwise(data.assign(y=random.normal(size=120)), "y").record
        selective += joint_tests(record, Estimates.of(record, USUAL), "selective")[0].values()
        ordinary += joint_tests(record, Estimates.of(record, WALD), "wald")[0].values()
    assert len(selective) > 50
    assert np.mean(np.less(selective, 0.05)) < 0.12 < 0.25 < np.mean(np.less(ordinary, 0.05))
    assert 0.4 < np.mean(selective) < 0.65


@pytest.mark.parametrize("raw", ["FALSE", "TRUE"])
def test_curves_are_compared_at_their_quartiles_as_in_rms(births, raw, tmp_path):
    model = glmkit.glm(CURVES.replace("age, 2", f"age, 2, raw={raw}"), births)
    model.save(tmp_path / "model.json")
    # The effects and errors of summary(Glm(low ~ rcs(lwt) + pol(age, 2) + race + smoke)).
    expected = {
        "140 vs 110": (-0.0518602222, 0.375425484),
        "26 vs 19": (-0.0246450179, 0.279393447),
    }
    for each in (model, glmkit.load(tmp_path / "model.json")):
        rows = {row.cells[0]: row.cells for row in each.summary(digits=3).rows}
        for name, (effect, error) in expected.items():
            found = [rows[name][1].value, rows[name][2].low.value, rows[name][2].high.value]
            assert_allclose(np.log(found), effect + np.array([0, -1, 1]) * 1.959964 * error, 1e-5)
    assert "basis 3" in names(model.summary(exponentiate=False))


@pytest.mark.parametrize("curve", ["ns(log(lwt), 2)", "bs(lwt, 4)", "poly(lwt, 1)"])
def test_a_curves_lines_are_differences_of_predictions(births, curve):
    model = glmkit.glm(f"bwt ~ race * {curve}", births)
    grid = pd.DataFrame({"lwt": [110, 140] * 2, "race": ["white"] * 2 + ["other"] * 2})
    white, other = np.diff(model.predict(grid))[::2]
    rows = {row.cells[0]: row.cells[1] for row in model.summary().rows}
    assert_allclose(rows["140 vs 110"].value, white)
    assert_allclose(rows["140 vs 110 × other"].value, other - white)


def test_an_ordinal_models_lines_follow_its_thresholds(births):
    model = glmkit.glm("ftv ~ poly(age, 1, raw=TRUE) + race", births, family="ordinal")
    found, slopes = frame(model.summary())["Odds ratio"], model.params.to_numpy()[-3:]
    assert sum(name.startswith("Threshold: ") for name in found.index) == 5
    assert_allclose(np.log(found.dropna()[-3:]), slopes * [26 - 19, 1, 1])


def test_frequency_weights_and_partitions_give_the_table_of_the_rows(births):
    import dask.dataframe as dd

    formula, times = "bwt ~ poly(lwt, 2) + race + smoke", 1 + births["lwt"] // 130 * 2
    long = births.loc[births.index.repeat(times)].reset_index(drop=True)
    expected, *others = (
        frame(model.summary(crude=True, counts=True))
        for model in (
            glmkit.glm(formula, long),
            glmkit.glm(formula, births.assign(n=times), weights="n", weight_type="frequency"),
            glmkit.glm(formula, dd.from_pandas(long, npartitions=2)),
        )
    )
    for found in others:
        pd.testing.assert_frame_equal(found[1:], expected[1:])


def test_a_boolean_takes_one_row_and_levels_show_their_counts(births):
    model = glmkit.glm("low ~ race + smoke + age", births.assign(smoke=births["smoke"] == 1))
    found = frame(model.summary(counts=True, intercept=False))[["Events", "n"]]
    assert list(found.index[-2:]) == ["smoke", "age"]
    assert "Intercept" not in [*found.index, *names(glmkit.compare(model, intercept=False))]
    assert found.dropna().to_numpy().tolist() == [[23, 96], [11, 26], [25, 67], [30, 74]]


def test_labels_reach_every_term_of_a_column_in_the_table_and_the_plot(births):
    data = births.rename(columns={"lwt": "l", "age": "n"})
    model = glmkit.glm("log(bwt) ~ log(l) + ns(n, 2) + log(l):smoke + I(l > n * 5)", data)
    labels = {"l": "Weight", "n": "Age", "bwt": "Grams"}
    table = model.summary(labels=labels, intercept=False)
    assert table.title.endswith("of log(Grams)")
    assert names(table) == [
        *("log(Weight)", "Age (spline, 2 df)", "23 vs 19", "26 vs 19"),
        *("I(Weight > Age * 5)", "log(Weight) × smoke"),
    ]
    ax = plots.coefficient_forest(model, labels=labels, ax=Figure().subplots())
    assert [tick.get_text().strip() for tick in ax.get_yticklabels()] == names(table)
    printed = [f"{r.cells[1].text} ({r.cells[3].text})" for r in table.rows if r.cells[1]]
    assert [text.get_text() for text in ax.texts[1:6]] == printed


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        ((0.0167, 0.007, 0.04), ("0.017", "0.0070, 0.040")),
        ((1.8e-4, 1.7e-5, 0.002), ("1.8e-04", "1.7e-05, 2.0e-03")),
        ((2.8e9, 379969.22, 2.08e13), ("2.8e+09", "3.8e+05, 2.1e+13")),
        ((3558.11, 34.41, 5.3e7), ("3558.11", "34.41, 5.3e+07")),
        ((0.9868, 0.9738, 0.9984), ("0.987", "0.974, 0.998")),
    ],
)
def test_a_ratio_and_its_limits_share_one_form(figures, expected):
    assert tuple(cell.text for cell in estimate(*figures, ratio=True)) == expected


def test_an_estimate_has_the_decimals_of_its_error():
    cells = coefficient(-0.002013, 0.000721, -0.003426, -0.0006, 3)
    assert [cell.text for cell in cells] == ["-0.00201", "0.00072", "-0.00343, -0.00060"]
    random = np.random.default_rng(0)
    for error, z in zip(10 ** random.uniform(-12, 12, 300), random.normal(0, 9, 300), strict=True):
        truth = error * np.array([z, 1, z - 2, z + 2])
        value, spread, limits = coefficient(*truth, 2)
        texts = [value.text, spread.text, limits.low.text, limits.high.text]
        assert len({("e" in text, len(text.partition(".")[2])) for text in texts}) == 1
        assert_allclose(np.array(texts, float), truth, atol=0.051 * error, rtol=0)


def test_an_adjusted_criterion_is_explained_and_only_errors_are_rubins(births):
    data = births.assign(lwt=births["lwt"].where(np.arange(189) % 4 > 0))
    options = {"candidates": ["lwt", "smoke", "ht"], "missing": glmkit.Impute(copies=2)}
    model = glmkit.stepwise(data, "low", **options)
    for shown in (model, model.path_table()):
        assert "Adjusted AIC: what a term must gain" in str(shown)
    assert "Adjusted AIC" not in str(glmkit.stepwise(births, "low", exclude="bwt"))
    assert "Rubin" in str(model.summary())
    assert "; deviance" not in str(model)  # The plain AIC would not be that of the path.
    shrunk = model.shrink(factor=0.9)
    assert "Rubin" not in f"{shrunk} {shrunk.summary()}"


def test_compare_shows_no_criterion_that_would_flatter(births):
    data = births.assign(id=np.arange(189) // 3)
    models = glmkit.glm("low ~ lwt", data), glmkit.glm("low ~ lwt + age", data, cluster="id")
    table = glmkit.compare(*models)
    assert frame(table).loc["AIC"].dropna().tolist() == [models[0].aic]
    assert "overstates the evidence" in table.notes[-1]
    assert ["AIC" in f"{model} {model.summary()}" for model in models] == [True, False]


def test_variable_labels_reach_the_path_but_no_keyword_or_quoted_text(births):
    data = births.rename(columns={"lwt": "df", "ht": "white"})
    data.attrs["labels"] = {"df": "Weight", "white": "Hypertension", "low": "Low weight"}
    terms = ["ns(df, df=2)", 'I(race == "white")', "white"]
    table = glmkit.stepwise(data, "low", candidates=terms).path_table()
    assert table.title.endswith("for Low weight")
    steps = {row.cells[2] for row in table.rows[1:]}
    assert steps == {"ns(Weight, df=2)", 'I(race == "white")', "Hypertension"}


def test_a_lassos_inclusion_has_no_empty_column(births):
    model = glmkit.lasso(births, "low", candidates=["lwt", "smoke"], strength=0.02)
    assert "Noise" not in str(model.validate(3, folds=2, repeats=1, n_jobs=1))
