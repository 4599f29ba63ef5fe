"""Polars and Arrow tables serve wherever a pandas frame does."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import glmkit

KINDS = {
    "polars": pl.from_pandas,
    "polars-lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}
FORMULA = "won ~ x + visits + group + flag"


@pytest.fixture(params=KINDS)
def convert(request):
    return KINDS[request.param]


@pytest.fixture(scope="module")
def frame():
    """Simulated rows, with gaps in a column of each type."""
    random = np.random.default_rng(0)
    x, group = random.normal(size=300), random.choice(["low", "mid", "high"], 300)
    frame = pd.DataFrame({"x": x, "group": group, "years": random.uniform(1, 2, 300)})
    frame["visits"] = pd.array(random.poisson(frame["years"] * np.exp(x / 2)), dtype="Int64")
    frame["flag"] = pd.array(random.random(300) < 0.5, dtype="boolean")
    frame["won"] = np.where(random.logistic(size=300) < x + (group == "mid"), "yes", "no")
    for row, name in enumerate(["x", "group", "visits", "flag", "won"]):
        frame.loc[10 * row, name] = None
    return frame


@pytest.fixture(scope="module")
def model(frame):
    return glmkit.glm(FORMULA, frame)


def test_glm(frame, model, convert):
    found = glmkit.glm(FORMULA, convert(frame))
    assert found.nobs == 295
    pd.testing.assert_frame_equal(found.tidy(), model.tidy())
    assert str(found) == str(model)
    np.testing.assert_allclose(found.statsmodels.llf, model.llf)


@pytest.mark.parametrize("search", [glmkit.stepwise, glmkit.best_subset])
def test_searches(frame, convert, search):
    found, wanted = (search(data, "visits", exposure="years") for data in (convert(frame), frame))
    pd.testing.assert_frame_equal(found.path, wanted.path)
    assert found.excluded.equals(wanted.excluded)


def test_new_rows(frame, model, convert):
    table = convert(frame)
    pd.testing.assert_series_equal(model.predict(table), model.predict(frame))
    pd.testing.assert_series_equal(model.classify(table), model.classify(frame))
    assert str(model.evaluate(table)) == str(model.evaluate(frame))
    added = model.augment(frame).drop(columns=frame.columns)
    pd.testing.assert_frame_equal(model.augment(table)[added.columns], added)


def test_split(frame, convert):
    frame = frame.dropna(ignore_index=True)
    found, wanted = (glmkit.split(d, 0.7, seed=1, stratify="won") for d in (convert(frame), frame))
    assert [part["x"].tolist() for part in found] == [part["x"].tolist() for part in wanted]


def test_plots(frame, model, convert):
    from matplotlib.figure import Figure

    def drawn(data):
        curve = glmkit.plots.roc(model, data, ax=Figure().add_subplot())
        bars = glmkit.plots.histogram(data, "x", ax=Figure().add_subplot())
        return [line.get_xydata().tolist() for line in curve.lines], bars.dataLim.bounds

    assert drawn(convert(frame)) == drawn(frame)


def test_report(frame, model, convert, tmp_path):
    model.report(tmp_path / "report.html", convert(frame[:123]))
    assert "118" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_enum_sets_the_reference(frame):
    table = pl.from_pandas(frame).cast({"group": pl.Enum(["mid", "low", "high"])})
    labels = glmkit.glm("won ~ group", table).params.index.tolist()
    assert labels == ["Intercept", "group[low]", "group[high]"]


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_decimals_dates_and_nan(make):
    random = np.random.default_rng(1)
    cents, days, y = random.integers(0, 999, 40), random.integers(0, 999, 40), random.random(40)
    y[3] = np.nan
    epoch = datetime.date(1970, 1, 1)
    columns = {
        "price": [Decimal(int(cent)).scaleb(-2) for cent in cents],
        "day": [epoch + datetime.timedelta(int(day)) for day in days],
        "y": y,
    }
    known, design = ~np.isnan(y), np.column_stack([np.ones(40), cents / 100, days])
    wanted = np.linalg.lstsq(design[known], y[known])[0]
    np.testing.assert_allclose(glmkit.glm("y ~ price + day", make(columns)).params, wanted)


def test_what_is_no_table():
    with pytest.raises(glmkit.GlmkitError, match="Polars or Arrow table, not Series"):
        glmkit.glm("y ~ x", pl.Series("y", [1.0, 2.0]))
