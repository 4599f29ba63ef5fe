"""What the lasso inherits from every model, and what it refuses."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib import pyplot

import glmkit
from glmkit.cli.commands import glmkit as command
from glmkit.engine import tuning
from glmkit.report.methods import methods
from glmkit.report.subject import Subject

BIRTHS = glmkit.datasets.load("birthwt").drop(columns="bwt")


@pytest.fixture(scope="module")
def chosen():
    return glmkit.lasso(BIRTHS, "low", folds=3, seed=4)


@pytest.fixture
def dealt(monkeypatch):
    """The rows of each cross-validation, and the share that each fold holds out."""
    seen, real = [], tuning._shares

    def spy(problem, folds, seed):
        shares = real(problem, folds, seed)
        seen.append((problem.rows.arrays, 1 - np.hstack(list(shares.values()))[1:]))
        return shares

    monkeypatch.setattr(tuning, "_shares", spy)
    return seen


def test_the_seed_fixes_the_answer(chosen):
    again, other = (glmkit.lasso(BIRTHS, "low", folds=3, seed=seed) for seed in (4, 5))
    assert again.params.equals(chosen.params)
    curves = [each.record.search_history.trace.curve.means[20] for each in (chosen, other)]
    assert curves[0] != curves[1]


def test_it_has_no_p_values_and_says_why(chosen):
    assert chosen.pvalues.isna().all()
    assert "biased on purpose" in str(chosen)
    paragraph = methods(Subject(chosen.record, None, None, chosen.summary(), (), None, ""))
    assert "(by 3-fold cross-validation)" in paragraph
    assert "lowest deviance in the cross-validation (seed 4)" in paragraph
    assert "biased on purpose" in paragraph


def test_the_path_and_the_exclusions_account_for_every_candidate():
    found = glmkit.lasso(BIRTHS, "low", strength=0.06, keep="age")
    assert found.path["term"].tolist() == found.terms
    assert found.path["criterion"].is_monotonic_decreasing
    assert sorted([*found.terms, *found.excluded["term"]]) == sorted(BIRTHS.columns.drop("low"))


def test_a_penalty_that_admits_nothing_leaves_the_plain_fit_of_the_kept_terms():
    found = glmkit.lasso(BIRTHS, "low", strength=10, keep=["race", "lwt"])
    np.testing.assert_allclose(found.params, glmkit.glm(found.formula, BIRTHS).params)
    assert sorted(found.terms) == ["lwt", "race"]


def test_a_saved_model_draws_the_same_path(chosen, tmp_path):
    chosen.save(tmp_path / "model.json")
    trace = chosen.record.search_history.trace
    for model in (chosen, glmkit.load(tmp_path / "model.json")):
        sizes, curve = glmkit.plots.lasso_path(model)
        np.testing.assert_array_equal(curve.lines[0].get_ydata(), trace.curve.means)
        assert sizes.lines[-1].get_xdata()[0] == chosen.record.penalty.strength
        names = [text.get_text() for text in sizes.get_legend().texts]
        size = sizes.lines[names.index("lwt")].get_ydata()[trace.chosen]
        assert size == pytest.approx(abs(chosen.params["lwt"]) * BIRTHS["lwt"].std(ddof=0))
    pyplot.close("all")


def test_frequencies_are_dealt_as_rows_written_out(dealt):
    counts = BIRTHS.groupby(["low", "smoke", "ui"]).size().reset_index(name="n")
    found = glmkit.lasso(counts, "low", weights="n", weight_type="frequency", folds=3)
    rows, held = dealt[0]
    np.testing.assert_allclose(held @ rows.repeats, 63)
    strength = found.record.penalty.strength
    whole = glmkit.lasso(BIRTHS[["low", "smoke", "ui"]], "low", strength=strength)
    np.testing.assert_allclose(found.params, whole.params[found.params.index])


@pytest.mark.parametrize("gaps", [0, 40])
def test_tuning_is_redone_in_each_resample_with_a_rows_copies_together(dealt, gaps):
    data = BIRTHS.assign(row=np.random.default_rng(0).random(189))
    data["lwt"] = data["lwt"].mask(data.index % 5 == 0) if gaps else data["lwt"]
    found = glmkit.lasso(data, "low ~ row + lwt + ht", folds=2, missing=glmkit.Impute(3))
    assert ("copies fitted as one table" in " ".join(str(found).split())) == bool(gaps)
    found.validate(1, folds=2, repeats=1, n_jobs=1)
    assert len(dealt) == 4
    for rows, held in dealt:
        assert np.isin(held, [0, 1]).all()
        assert pd.Series(held[0]).groupby(rows.parts[1]).nunique().max() == 1


def test_a_ridge_is_tuned_again_in_each_resample(dealt, tmp_path):
    model = glmkit.glm("low ~ lwt + ht", BIRTHS, penalty=glmkit.Ridge("cv"))
    model.validate(1, method="bootstrap", n_jobs=1)
    assert [len(rows) < 189 for rows, _ in dealt] == [False, True]
    model.save(tmp_path / "model.json")
    assert glmkit.load(tmp_path / "model.json").record.penalty == model.record.penalty


def test_dask_takes_a_given_strength():
    lazy = glmkit.lasso(dd.from_pandas(BIRTHS, npartitions=2), "low", strength=0.07)
    np.testing.assert_allclose(lazy.params, glmkit.lasso(BIRTHS, "low", strength=0.07).params)


def test_the_command_passes_its_options_on(chosen, tmp_path):
    BIRTHS.to_csv(data := tmp_path / "births.csv", index=False)
    options = ["--folds", "3", "--seed", "4", "--save", str(saved := tmp_path / "model.json")]
    result = CliRunner().invoke(command, ["lasso", str(data), "low", *options])
    assert result.exit_code == 0, result.output
    np.testing.assert_allclose(glmkit.load(saved).predict(BIRTHS), chosen.predict())


@pytest.mark.parametrize(
    ("response", "options", "cause"),
    [
        ("low", {"strength": 0}, "strength is 0"),
        ("low", {"strength": "min"}, "strength is 'min'"),
        ("low", {"l1_ratio": 0}, r"Ridge\('cv'\)"),
        ("low", {"folds": 1}, "folds is 1"),
        ("low", {"folds": 10**6}, "limit of 200"),
        ("low", {"link": "log"}, "in range"),
        ("low ~ 0 + race", {}, "needs an intercept"),
        ("low ~ lwt", {"keep": "lwt"}, "no candidate"),
        ("low", {"keep": "I(lwt > 220)"}, "separate"),
        ("low", {"cluster": "smoke"}, "at least 3"),
    ],
)
def test_refusals_name_their_cause(response, options, cause):
    with pytest.raises(glmkit.GlmkitError, match=cause):
        glmkit.lasso(BIRTHS, response, **options)
