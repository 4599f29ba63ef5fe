import json

import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit import GlmkitError
from glmkit.engine.sampler import Sampler
from glmkit.resampling import workers
from tests.resampling.common import folds_of, resample, select

# Searches on resampled frames may separate, and say so.
pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.mark.parametrize("rare", ["a", "z"])
def test_a_lost_level_is_counted_and_kept_out_of_intervals(data, rare):
    frame = data.assign(f=data["f"].mask(data.index == 0, rare))
    found = select(frame, "normal", keep="f").validate(30)
    lost = sum(0 not in resample(frame, number).index for number in range(30))
    assert found.incidents.loc["lost a level"].tolist() == [lost, 2]
    # Without the reference level, no other level can be compared with it.
    affected = ["Intercept", "f[p]", "f[q]", "f[r]"] if rare == "a" else ["f[z]"]
    unestimable = found.coefficients["unestimable"]
    assert unestimable[unestimable > 0].to_dict() == dict.fromkeys(affected, lost)
    assert found.inclusion["f"] == 1
    assert f"{lost} of 30 resamples lost a level" in repr(found)


@pytest.mark.parametrize("method", ["bootstrap", "cross-validation"])
def test_separation_is_counted_and_its_estimates_are_infinite(data, method):
    events, others = (data.index[data["binary"] == value] for value in (1, 0))
    frame = data.assign(c=1.0 * data.index.isin([*events[:6], others[0]]))
    found = glmkit.glm("binary ~ a + b + c + d + f", frame).validate(40, method=method)
    outcomes = [resample(frame, i).query("c == 1")["binary"].nunique() for i in range(40)]
    assert found.incidents.loc["separated", "resamples"] == outcomes.count(1) > 5
    assert found.coefficients["infinite"].to_dict() == {
        name: outcomes.count(1) * (name == "c") for name in found.coefficients.index
    }
    assert found.coefficients.loc["c", "high"] == np.inf
    assert 0.4 < found.performance.loc["calibration_slope", "corrected"] < 1
    assert "separation makes certain" in " ".join(repr(found).split())


def test_a_search_that_separates_gets_firths_estimates_in_that_resample_alone(data):
    events, others = (data.index[data["binary"] == value] for value in (1, 0))
    frame = data.assign(c=1.0 * data.index.isin([*events[:6], others[0]]))
    found = select(frame, "binary", keep="c").validate(9, folds=2)
    models = [select(resample(frame, number), "binary", keep="c") for number in range(9)]
    penalised = sum(model.record.penalty is not None for model in models)
    assert 0 < found.incidents.loc["separated", "resamples"] == penalised < 9
    draws = np.sort([model.params["c"] for model in models])[[0, 4, 8]]
    assert found.coefficients.loc["c", ["low", "median", "high"]].tolist() == pytest.approx(draws)
    assert "refitted with Firth's penalty" in " ".join(repr(found).split())


def test_separated_classes_are_predicted_as_the_final_fit_would():
    iris = glmkit.datasets.load("iris")
    selection = glmkit.stepwise(iris, "Species")
    folds = folds_of(selection, 0)
    briers = [
        glmkit.stepwise(iris[folds != k], "Species").evaluate(iris[folds == k]).brier
        for k in range(10)
    ]
    found = selection.validate(2, repeats=1)
    assert found.performance.loc["brier", "corrected"] == pytest.approx(np.mean(briers), abs=1e-4)
    assert found.incidents.loc["separated"].tolist() == [2, 10]


def test_a_constant_outcome_is_counted(data):
    frame = data.assign(binary=1 * (data.index == 0))
    selection = select(frame, "binary")
    with pytest.warns(glmkit.GlmkitWarning, match="of 40 searches gave no model"):
        found = selection.validate(20)
    empty = sum(0 not in resample(frame, number).index for number in range(20))
    assert found.incidents.loc["had a constant outcome"].tolist() == [empty, 2]
    assert found.models["count"].sum() == 20 - empty
    assert found.unscored == 24
    assert np.isnan(found.performance.loc["auc", "corrected"])


def test_perfect_fits_and_failures_are_counted(data):
    few = data[:9]
    distinct = [resample(few, number).index.nunique() for number in range(20)]
    found = select(few, "normal", candidates=list("abcd"), start="full").validate(20)
    assert found.incidents.loc["fitted perfectly", "resamples"] == sum(n <= 5 for n in distinct) > 0
    counts = few.assign(count=few["count"] + 1)
    found = select(counts, "count", candidates=list("abcd"), family="quasi-poisson").validate(20)
    assert found.incidents.loc["failed", "resamples"] >= sum(n <= 5 for n in distinct)
    assert found.models["count"].sum() == 20 - found.incidents.loc["failed", "resamples"]
    assert "no dispersion for QAIC" in " ".join(repr(found).split())


def test_subset_searches_that_run_out_of_time_are_counted(data):
    found = select(data, "binary", glmkit.best_subset, time_limit=1e-9).validate(3, folds=2)
    assert found.incidents.loc["ran out of time"].tolist() == [3, 4]


@pytest.mark.parametrize("method", ["bootstrap", "cross-validation"])
def test_results_do_not_depend_on_n_jobs(data, monkeypatch, method):
    selection = select(data, "binary")
    alone = selection.validate(12, method=method, n_jobs=1)
    monkeypatch.setattr(workers, "_SECONDS_WORTH_SHARING", 0)
    here, real = [], Sampler.resample
    monkeypatch.setattr(Sampler, "resample", lambda *given: here.append(1) or real(*given))
    shared = selection.validate(12, method=method, n_jobs=2)
    assert len(here) == 1
    for name in ("stability", "models", "coefficients", "performance", "incidents"):
        pd.testing.assert_frame_equal(getattr(alone, name), getattr(shared, name), check_exact=True)
    assert not selection.validate(12, seed=1, n_jobs=1).coefficients.equals(alone.coefficients)


def test_an_interruption_stops_it_and_keeps_the_last_result(data, monkeypatch):
    selection = select(data, "binary")
    earlier = selection.validate(2)

    def interrupt(*given):
        raise KeyboardInterrupt

    monkeypatch.setattr(Sampler, "resample", interrupt)
    with pytest.raises(KeyboardInterrupt):
        selection.validate(5)
    assert selection.validation is earlier


def test_progress_is_shown_when_asked(data, capsys):
    selection = select(data, "normal")
    selection.validate(5)
    assert capsys.readouterr().err == ""
    selection.validate(5, progress=True)
    assert "25/25" in capsys.readouterr().err


def test_the_summary_shows_the_latest_inclusion(data):
    selection = select(data, "binary")
    assert "Inclusion" not in repr(selection.summary())
    found = selection.validate(10)
    (row,) = [row for row in selection.summary().rows if row.cells[0] == "a"]
    assert row.cells[-1].value == found.inclusion["a"]


def test_tables_say_that_data_is_simulated_and_keep_names_as_text(data):
    frame = data.rename(columns={"a": "<b>体重</b>"})
    frame.attrs["simulated"] = True
    found = glmkit.stepwise(frame, "kind", candidates=["<b>体重</b>", "f"]).validate(4, folds=2)
    for name in ("performance", "stability", "models", "coefficient"):
        table = getattr(found, f"{name}_table")()
        assert "simulated" in table.title
        json.dumps(table.to_dict(), allow_nan=False)
    assert "&lt;b&gt;体重" in found._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resamples": 0}, "resamples is 0"),
        ({"resamples": 2.5}, "resamples is 2.5"),
        ({"resamples": 10**9}, "limit of 100,000"),
        ({"seed": -1}, "seed is -1"),
        ({"seed": None}, "seed is None"),
        ({"folds": 1}, "folds is 1"),
        ({"n_jobs": 0}, "n_jobs is 0"),
        ({"method": "bootstap"}, "Did you mean 'bootstrap'"),
        ({"groups": "sight"}, "Did you mean 'site'"),
        ({"groups": [1, 2]}, "name of a column"),
        ({"groups": "gappy"}, "missing in row 7"),
        ({"groups": "same"}, "has one value"),
    ],
)
def test_bad_options_are_named(data, options, message):
    frame = data.assign(gappy=data["site"].mask(data.index == 7), same="x")
    with pytest.raises(GlmkitError, match=message):
        select(frame, "normal").validate(**options)


def test_a_loaded_selection_is_refused(data, tmp_path):
    select(data, "normal").save(tmp_path / "model.json")
    with pytest.raises(GlmkitError, match="Fit the model again"):
        glmkit.load(tmp_path / "model.json").validate()


def test_the_report_shows_the_validation(data, tmp_path):
    selection = select(data, "binary")
    auc = selection.validate(4, folds=2).performance.loc["auc", "corrected"]
    selection.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "4 bootstrap resamples" in page
    assert f"{auc:.3f}" in page
