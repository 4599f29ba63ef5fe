"""The tables of models and searches, and what `print` shows."""

from functools import cache, partial

import numpy as np
import pytest
from matplotlib.figure import Figure

import glmkit
from glmkit.datasets import load
from glmkit.inference.choices import WALD
from glmkit.tables.formats.layout import width
from glmkit.tables.search_tables import excluded_table
from glmkit.tables.summary_table import summary_table

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.fixture(scope="module")
def births():
    return load("birthwt")


def texts(table):
    return [[getattr(cell, "text", cell) for cell in row.cells] for row in table.rows]


def test_an_odds_ratio_table(births):
    labels = {"low": "low birth weight", "smoke": "Smoker", "race[white]": "White", "ui": "Unused"}
    table = glmkit.glm("low ~ C(race) + smoke", births).summary(labels=labels)
    assert table.title == "Logistic regression of low birth weight"
    assert [column.header for column in table.columns] == [
        "Term",
        "Odds ratio",
        "95% CI",
        "p-value",
    ]
    # exp(coef()), exp(confint()) and anova() without each column, in R.
    assert texts(table)[1:] == [
        ["race", "", "", "0.007"],
        ["White", "Reference", "", ""],
        ["black", "2.96", "1.13, 7.81", "0.028"],
        ["other", "3.03", "1.41, 6.81", "0.004"],
        ["Smoker", "3.05", "1.50, 6.44", "0.002"],
    ]
    assert "low = 1, in 59 of 189 rows" in table.notes[0]
    assert table.notes[2].startswith("Profile-likelihood intervals; p-values from likelihood-ratio")


@pytest.mark.parametrize(
    ("formula", "options", "header"),
    [
        ("bwt ~ age", {}, "Estimate"),
        ("low ~ age", {"link": "probit"}, "Estimate"),
        ("low ~ smoke", {"link": "log"}, "Risk ratio"),
        ("ftv ~ age", {"family": "poisson"}, "Rate ratio"),
        ("bwt ~ age", {"family": "gamma", "link": "log"}, "Ratio of means"),
    ],
)
def test_ratios_only_where_the_link_gives_them(births, formula, options, header):
    model = glmkit.glm(formula, births, **options)
    expected = model.params if header == "Estimate" else np.exp(model.params)
    assert list(model.summary().to_frame()[header]) == pytest.approx(list(expected))


def test_ridge_has_estimates_alone_and_says_why(births):
    table = glmkit.glm("low ~ age", births, penalty=glmkit.Ridge(1.0)).summary()
    assert len(table.columns) == 2
    assert "biased on purpose" in " ".join(table.notes)


def test_a_selection_says_so_and_can_show_inclusion(births):
    selection = glmkit.stepwise(births, "low ~ race + smoke + ftv")
    record = selection.record
    table = summary_table(record, inclusion={"race": 0.8, "smoke": 0.915})
    assert {row[0]: row[-1] for row in texts(table) if row[-1]} == {"race": "80%", "smoke": "92%"}
    assert "allow for the search" in " ".join(table.notes)
    assert "too small" not in " ".join(table.notes)
    assert "p-values are too small" in " ".join(summary_table(record, WALD).notes)
    assert [row[0] for row in texts(excluded_table(record, record.search_history))] == ["ftv"]
    with pytest.raises(glmkit.GlmkitError, match="best_subset"):
        _ = selection.models


def test_print_tells_the_whole_story_without_refitting():
    data = load("quality_simulated")
    data["Pain"] = data["Pain"].mask(data.index < 3)
    selection = glmkit.stepwise(data, "PoorCare")
    text = str(selection)
    assert text.startswith("Simulated data.")
    for words in ("binomial (guessed)", "PoorCare = 1", "128 used", "3 missing Pain", "Wald"):
        assert words in text
    assert "MemberID (identifier)" in text
    assert all(f"add      {term}" in text for term in selection.terms)
    assert len(text.splitlines()) < 35
    assert "excluded" not in vars(selection.record.search_history)
    for table in (selection.summary(), selection.path_table(), glmkit.compare(selection)):
        assert table.title.endswith("(simulated data)")


@cache
def searched(name, response):
    return glmkit.stepwise(load(name), response)


def test_a_long_path_is_shortened_in_print_alone():
    selection = searched("spambase", "type")
    assert "... 37 more" in str(selection)
    assert len(selection.path_table().rows) == 44


@pytest.mark.parametrize(
    ("name", "response"), [("spambase", "type"), ("quality_simulated", "PoorCare")]
)
def test_print_fits_a_terminal_and_gives_the_aic_once(name, response):
    selection = searched(name, response)
    lines = str(selection).splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 42
    assert str(selection).count(f"{selection.aic:.2f}") == 1


def test_print_gives_the_aic_of_a_search_by_another_criterion(births):
    selection = glmkit.stepwise(births, "low", exclude="bwt", criterion="bic")
    assert f"AIC {selection.aic:.2f}" in str(selection)


def test_a_perfect_fit_is_said_first(births):
    text = str(glmkit.stepwise(births, "low"))
    assert text.startswith("Perfect fit")
    text = str(glmkit.glm("low ~ bwt", births))
    assert text.startswith("Perfect fit")
    assert "not estimable" in text
    assert "p-value" not in text


def test_best_subset_prints_its_ranking_and_proof(births):
    assert "Proven: no other" in str(glmkit.best_subset(births, "low", exclude="bwt"))
    hurried = glmkit.best_subset(load("spambase"), "type", time_limit=1e-6)
    assert "Unproven: the search was cut short" in str(hurried)


def test_japanese_names_line_up(births):
    data = births.rename(columns={"age": "母親の年齢", "lwt": "体重（kg）"})
    table = str(glmkit.glm("bwt ~ 母親の年齢 + 体重（kg）", data)).split("\n\n")[1].splitlines()
    ends = {width(line[: line.rindex(",")]) for line in table[2:]}
    assert len(ends) == 1


def test_a_limit_near_one_shows_its_side(births):
    births = births.assign(ounces=births["lwt"] * 16)
    model = glmkit.glm("low ~ ounces", births)
    for digits in (2, 3):
        low, high = texts(model.summary(digits=digits))[1][2].split(", ")
        assert float(low) < float(high) < 1


def test_the_datas_own_labels_are_the_default_in_tables_and_the_forest_plot(births):
    data = births.copy()
    data.attrs["labels"] = {"low": "Low weight", "race": "Race", "smoke": "Smoked"}
    model = glmkit.glm("low ~ age + race + smoke", data)
    assert model.summary().title.endswith("of Low weight")
    for table in (model.summary, partial(glmkit.compare, model)):
        names = [row[0] for row in texts(table(labels={"smoke": "Smoker"}))]
        assert {"age", "Race", "Smoker"} < set(names)
    ticks = glmkit.plots.coefficient_forest(model, ax=Figure().subplots()).get_yticklabels()
    assert [tick.get_text() for tick in ticks] == [
        "age",
        "Race",
        "    white",
        "    black",
        "    other",
        "Smoked",
    ]


def test_the_title_names_an_event_other_than_one(births):
    model = glmkit.glm(
        "weight ~ age",
        births.assign(weight=births["low"].map(["ok", "low"].__getitem__)),
        event="low",
    )
    assert model.summary().title == "Logistic regression of weight = low"
