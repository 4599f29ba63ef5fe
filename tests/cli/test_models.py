import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit.cli.paths import TABLE_SUFFIXES

SEARCH = ("stepwise", "births.csv", "low", "--exclude", "bwt")
FORMULA = "low ~ age + lwt + race"


def assert_same(found, model):
    assert (found["formula"], found["terms"]) == (model.formula, model.terms)
    assert (found["family"], found["link"], found["nobs"]) == (model.family, model.link, model.nobs)
    assert found["params"] == pytest.approx(model.params.to_dict(), rel=1e-9)


def test_stepwise_gives_the_model_of_r(run):
    found = run(*SEARCH, "--json").json
    # R: step(glm(low ~ 1, binomial, b), ~ age + lwt + race + smoke + ptl + ht + ui + ftv)
    assert set(found["terms"]) == {"ptl", "lwt", "ht", "race", "smoke", "ui"}
    assert found["aic"] == pytest.approx(217.9856, abs=1e-4)
    assert found["excluded"]["bwt"] == "excluded by you"


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("--criterion BIC", {"criterion": "bic"}),
        ("--criterion 4.5", {"criterion": 4.5}),
        ("--criterion p-values", {"criterion": glmkit.PValues()}),
        ("--enter 0.6", {"criterion": glmkit.PValues(0.6, 0.6)}),
        ("--enter 0.01 --remove 0.02", {"criterion": glmkit.PValues(0.01, 0.02)}),
        ("--Direction Backward", {"direction": "backward"}),
        ("--start FULL --direction forward", {"start": "full", "direction": "forward"}),
        ("--start age,FTV --direction forward", {"start": ["age", "ftv"], "direction": "forward"}),
        ("--keep AGE,ftv --keep SMOKE:ui", {"keep": ["age", "ftv", "smoke:ui"]}),
        ("--candidates poly(LWT,2),ht", {"candidates": ["poly(lwt, 2)", "ht"]}),
        ("--no-intercept", {"intercept": False}),
        ("--family Binomial --link probit", {"link": "probit"}),
        ("--event 0", {"event": 0}),
        ("--weights AGE --weight-type sampling", {"weights": "age", "weight_type": "sampling"}),
        ("--cluster AGE", {"cluster": "age"}),
        ("--offset Smoke", {"offset": "smoke"}),
    ],
)
def test_search_options_mirror_python(run, births, typed, options):
    found = run(*SEARCH, *typed.split(), "--json").json
    assert_same(found, glmkit.stepwise(births, "low", exclude="bwt", **options))


@pytest.mark.parametrize(
    ("typed", "formula", "options"),
    [
        ("--ridge 2", FORMULA, {"penalty": glmkit.Ridge(2)}),
        ("--firth", FORMULA, {"penalty": glmkit.Firth()}),
        ("--exposure AGE", FORMULA, {"exposure": "age"}),
        ("--trials AGE", FORMULA, {"trials": "age"}),
        ("--no-intercept", FORMULA + " - 1", {}),
    ],
)
def test_fit_options_mirror_python(run, births, typed, formula, options):
    found = run("fit", "births.csv", "LOW ~ Age + `LWT` + race", *typed.split(), "--json").json
    assert_same(found, glmkit.glm(formula, births, **options))


def test_best_subset(run, births):
    found = run("best-subset", *SEARCH[1:], "--criterion", "bic", "--top", 3, "--json").json
    assert_same(found, glmkit.best_subset(births, "low", exclude="bwt", criterion="bic"))
    assert (found["proven"], len(found["models"])) == (True, 3)


def test_json_is_strict_where_values_do_not_exist(run):
    found = run("fit", "births.csv", "ftv ~ age + I(2*age)", "--family", "quasi-poisson", "--json")
    assert found.json["aic"] is None
    assert list(found.json["params"].values())[-1] is None


def test_json_of_several_classes(run):
    found = run("fit", "births.csv", "race ~ lwt", "--json").json
    assert {name: list(each) for name, each in found["params"].items()} == {
        "other": ["Intercept", "lwt"],
        "white": ["Intercept", "lwt"],
    }


def test_standard_input(run):
    piped = run("fit", "-", FORMULA, "--json", stdin=Path("births.csv").read_bytes())
    assert piped.json == run("fit", "births.csv", FORMULA, "--json").json


def test_holdout_is_left_out_of_the_fit(run, births):
    found = run("fit", "births.csv", FORMULA, "--holdout", 0.3, "--seed", 1, "--json").json
    train, test = glmkit.split(births, 132, seed=1)
    model = glmkit.glm(FORMULA, train)
    assert_same(found, model)
    assert found["evaluation"]["nobs"] == 57
    assert found["evaluation"]["auc"] == pytest.approx(model.evaluate(test).auc)


def test_a_row_counter_is_no_candidate_after_a_holdout(run, births):
    births.sort_values("low", ignore_index=True).rename_axis("n").to_csv("sorted.csv")
    found = run("stepwise", "sorted.csv", *SEARCH[2:], "--holdout", 0.3, "--json").json
    assert found["excluded"]["n"] == "identifier"


def test_test_file_in_another_dialect(run, births):
    births[::2].rename(columns=str.upper).to_csv("test.csv", sep=";", index=False)
    found = run("fit", "births.csv", FORMULA, "--test", "test.csv", "--threshold", 0.3, "--json")
    chances = glmkit.glm(FORMULA, births).predict(births[::2])
    right = np.mean((chances >= 0.3) == births["low"][::2])
    assert found.json["evaluation"]["accuracy"] == pytest.approx(right)


def test_a_bad_test_file_costs_neither_the_printout_nor_the_saved_model(run, births):
    births.drop(columns="lwt").to_csv("test.csv", index=False)
    result = run("fit", "births.csv", FORMULA, "--test", "test.csv", "--save", "m.json")
    assert "In test.csv: The data has no column 'lwt'" in result.refusal
    assert "race[white]" in result.out
    assert glmkit.load("m.json").formula == FORMULA


def test_validation(run, births):
    found = run(*SEARCH, "--validate", 8, "--seed", 3, "--jobs", 1, "--json").json["validation"]
    expected = glmkit.stepwise(births, "low", exclude="bwt").validate(8, seed=3, n_jobs=1)
    assert found["inclusion"] == expected.inclusion.to_dict()
    assert found["performance"]["auc"] == pytest.approx(expected.performance.loc["auc"].to_dict())


def test_every_output_at_once(run):
    tables = [f"table{suffix}" for suffix in TABLE_SUFFIXES]
    arguments = [part for name in tables for part in ("-o", name)]
    arguments += ["--report", "report.html", "--save", "model.json", "--label", "LWT=Weight"]
    result = run(*SEARCH, *arguments, "--holdout", 40, "--check", "--json")
    assert glmkit.load("model.json").terms == result.json["terms"]
    assert all(Path(name).stat().st_size for name in tables)
    assert "Weight" in Path("table.md").read_text(encoding="utf-8")
    assert "AUC" in Path("report.html").read_text(encoding="utf-8")


def test_table_options_are_never_without_effect(run):
    assert "90% CI" in run("fit", "births.csv", FORMULA, "--level", 0.9).out


def test_names_with_commas_and_names_that_differ_only_in_case(run, births):
    names = {"lwt": "Weight, lb", "age": "Weight", "ht": "x", "ui": "X"}
    births.rename(columns=names).to_csv("odd.csv", index=False)
    found = run("stepwise", "odd.csv", "LOW", "--exclude", "bwt,weight, LB,X", "--json").json
    mine = [name for name, why in found["excluded"].items() if why == "excluded by you"]
    assert sorted(mine) == ["Weight, lb", "X", "bwt"]


def test_an_error_names_the_row_of_the_file(run, births):
    lines = births.astype({"lwt": str}).to_csv(index=False).splitlines()
    lines[5] = "0,21,#DIV/0!,white,0,0,0,0,0,2600"
    Path("bad.csv").write_text("\n".join(["Births", "", *lines[:3], "", *lines[3:]]))
    assert "'#DIV/0!' in row 9," in run("stepwise", "bad.csv", "low").refusal


def test_advice_names_options_of_the_command(run, births):
    assert "give --family poisson" in " ".join(run("fit", "births.csv", "ftv ~ age").out.split())
    separated = run("fit", "births.csv", "low ~ bwt")
    assert "use glmkit fit --firth" in " ".join(separated.out.split())
    assert re.fullmatch("Warning: .*use glmkit fit --firth.*\n", separated.err)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("stepwise births.csv", "Give a FILE and then a RESPONSE"),
        ("stepwise birth.csv low", "no file 'birth.csv'"),
        ("stepwise births.csv lwo", "Did you mean"),
        ("stepwise births.csv low --exclude bwt age", "part a list with commas"),
        ("stepwise births.csv low --keep agee", "In --keep: .*Did you mean 'age'"),
        ("stepwise births.csv low --criterion aik", "Did you mean 'aic'.* or p-values"),
        ("stepwise births.csv low --criterion nan", "no criterion"),
        ("stepwise births.csv low --criterion bic --enter 0.1", "for p-values"),
        ("stepwise births.csv low --enter 0.2 --remove 0.1", "--enter 0.2 and --remove 0.1"),
        ("stepwise births.csv low --holdout 189", "has 189 rows"),
        ("stepwise births.csv low --holdout 1.5", "whole number"),
        ("stepwise births.csv low --holdout nan", "finite"),
        ("stepwise births.csv low --holdout 0.3 --test births.csv", "do not go together"),
        ("stepwise births.csv low --groups race", "without --validate"),
        ("stepwise births.csv low --cluster rase", "no column 'rase'"),
        ("stepwise births.csv low --missing impute", "Use --gaps impute"),
        ("stepwise births.csv low --skip x", "--skip has 'x'"),
        ("stepwise births.csv low --text rase", "Did you mean 'race'"),
        ("stepwise births.csv low --sheet 2", "--sheet does not apply"),
        ("stepwise births.csv low --family gama", "Did you mean 'gamma'"),
        ("stepwise - low", "empty"),
        ("stepwise - low --test -", "only once"),
        ("best-subset births.csv low --criterion p", "Give best-subset a criterion"),
        ("fit births.csv low", "no response"),
        ("fit births.csv low~age --ridge 0", "--ridge is 0"),
        ("fit births.csv low~age --ridge 1 --firth", "do not go together"),
        ("predict births.csv births.csv", "--save wrote"),
    ],
)
def test_mistakes_get_a_short_message(run, typed, said):
    result = run(*typed.split())
    assert re.search(said, result.refusal)
    assert result.out == ""
    assert len(result.err.splitlines()) <= 4


def test_text_in_a_file_cannot_drive_the_terminal(run):
    pd.DataFrame({"y": [1, 2, 4, 3.5], "x\x1b[2J": [1, 2, 3, 5]}).to_csv("e.csv", index=False)
    for result in (run("fit", "e.csv", "y ~ ."), run("fit", "e.csv", "y ~ q")):
        assert "[2J" in result.out + result.err
        assert "\x1b" not in result.out + result.err


@pytest.mark.parametrize(
    ("typed", "missing"),
    [
        ("", "auto"),
        ("--gaps drop", "drop"),
        ("--gaps indicator", "indicator"),
        ("--gaps impute --copies 3 --seed 4", glmkit.Impute(3, 4)),
    ],
)
def test_gaps_are_handled_as_in_python(run, typed, missing):
    frame = pd.read_csv("births.csv").drop(columns="bwt")
    frame.loc[::6, "lwt"] = np.nan
    frame.to_csv("gaps.csv", index=False)
    found = run("stepwise", "gaps.csv", "low", "--json", *typed.split()).json
    assert_same(found, glmkit.stepwise(frame, "low", missing=missing))
