"""Polars and Arrow tables serve wherever a pandas frame does."""

import datetime
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from distributed import Client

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


def through_parquet(read):
    def convert(table, folder):
        table.write_parquet(folder / "rows.parquet")
        return read(folder / "rows.parquet")

    return convert


CARRIERS = {
    "polars": lambda table, _: table,
    "arrow": lambda table, _: table.to_arrow(),
    "arrow in pandas": lambda table, _: table.to_arrow().to_pandas(types_mapper=pd.ArrowDtype),
    "dask": through_parquet(dd.read_parquet),
}


@pytest.mark.parametrize("carrier", CARRIERS)
@pytest.mark.parametrize("descending", [False, True])
def test_only_an_ordered_type_carries_an_order(frame, carrier, descending, tmp_path):
    table = pl.from_pandas(frame.dropna()).with_columns(
        won=pl.col("won").replace({"yes": "b", "no": "a"}),
        code=pl.col("flag").replace_strict({True: "10", False: "9"}),
        rank=pl.col("group").cast(pl.Enum(["mid", "low", "high"])),
    )
    table = table.sort("won", "group", "code", descending=descending)
    data = CARRIERS[carrier](table.cast({pl.String: pl.Categorical}), tmp_path)
    model = glmkit.glm("won ~ group + code", data)
    assert model.event == "b"
    assert list(model.params.index[1:]) == ["group[low]", "group[mid]", "code[10]"]
    assert list(glmkit.glm("won ~ rank", data).params.index[1:]) == ["rank[low]", "rank[high]"]


def test_dask_keeps_the_categories_that_pandas_declared(frame):
    declared = frame.astype({"group": pd.CategoricalDtype(["mid", "low", "high"])})
    labels = glmkit.glm("won ~ group", dd.from_pandas(declared, 3)).params.index
    assert list(labels[1:]) == ["group[low]", "group[high]"]


@pytest.mark.parametrize("step", [1, -1])
def test_true_among_ones_is_one(step):
    cells = pd.Series([True, False, 1, 0, 0, 1, 0, 1], dtype=object)
    model = glmkit.glm("y ~ x", pd.DataFrame({"x": cells, "y": np.arange(8.0) ** 3})[::step])
    assert list(model.params.index) == ["Intercept", "x"]


def test_types_that_pandas_lacks(frame, model):
    table = pl.from_pandas(frame).with_columns(
        pl.col("visits").cast(pl.Int128),
        key=pl.lit(2**100, dtype=pl.Int128),
        keys=pl.lit([1], dtype=pl.List(pl.Int128)),
    )
    pd.testing.assert_series_equal(glmkit.glm(FORMULA, table).params, model.params)


def test_rows_that_went_with_their_cluster(frame, tmp_path):
    with Client(processes=False, dashboard_address=None):
        model = glmkit.glm("won ~ x", dd.from_pandas(frame, 2).persist())
    with pytest.raises(glmkit.GlmkitError, match="its rows went when the client closed"):
        model.save(tmp_path / "model.json")
    assert model.predict(frame).notna().sum() == 299
