import decimal
import pickle

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

from glmkit.design import Counts, Roles, model_design
from glmkit.errors import GlmkitError
from tests.plain import dense


def build(formula, data, **roles):
    return model_design(formula, data, Roles(**roles))


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype({"x": str, "a": "category"}),
        lambda frame: frame.astype({"x": pd.SparseDtype(float)}),
        lambda frame: frame.assign(n=frame["n"].map(decimal.Decimal)),
        polars.from_pandas,
        pyarrow.Table.from_pandas,
        lambda frame: pyarrow.Table.from_pandas(frame.astype({"a": "category"})).to_pandas(
            types_mapper=pd.ArrowDtype
        ),
    ],
)
def test_storage_does_not_matter(data, convert):
    data = data.assign(flag=(data["z"] > 0).astype("boolean"), n=data["n"].astype(float))
    for row, name in enumerate(["x", "n", "a", "flag"]):
        data.loc[100 + row, name] = None
    design = build("y ~ x + n + a + flag", convert(data))
    rest = data.iloc[4:]
    columns = [np.ones(56), rest["x"], rest["n"], rest["a"] == "q", rest["a"] == "r", rest["z"] > 0]
    np.testing.assert_array_equal(dense(design.arrays.parts), np.column_stack(columns))
    assert design.recipe.labels == ("Intercept", "x", "n", "a[q]", "a[r]", "flag[True]")


def test_a_large_frame_is_not_copied_and_later_changes_do_not_reach_it(data):
    data = data.sample(400_000, replace=True, random_state=0).set_axis(range(100, 400_100))
    before = data.copy()
    design = build("y ~ x + n", data)
    pd.testing.assert_frame_equal(data, before)
    assert np.shares_memory(design.arrays.parts[2], data["n"].to_numpy())
    data.loc[100, ["x", "y"]] = -1.0
    assert (design.arrays.parts[1][0], design.arrays.y[0]) == tuple(before.loc[100, ["x", "y"]])


@pytest.mark.parametrize("cell", ["#DIV/0!", "about 5", "1,200"])
def test_a_stray_cell_is_named(data, cell):
    data["x"] = data["x"].astype(str)
    data.loc[107, "x"] = cell
    with pytest.raises(GlmkitError, match=f"'x' holds '{cell}' in row 107"):
        build("y ~ x", data)


def test_codes_and_categoricals_stay_factors(data):
    data["zip"] = ["02134", "10001", "00501"] * 20
    data["k"] = pd.Categorical([3, 1] * 30, categories=[9, 3, 1], ordered=True)
    design = build("y ~ zip + k", data)
    assert design.recipe.labels == ("Intercept", "zip[02134]", "zip[10001]", "k[1]")
    assert tuple(map(str, design.notes)) == ("'k' has levels with no row in use, now dropped: 9.",)


@pytest.mark.parametrize(
    "convert",
    [
        lambda dates: dates,
        lambda dates: dates.date,
        lambda dates: dates.strftime("%Y-%m-%d"),
        lambda dates: dates.to_period("D"),
        lambda dates: dates.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        lambda dates: pd.array(dates, dtype="timestamp[us][pyarrow]"),
        lambda dates: pd.array(dates.date, dtype="date32[pyarrow]"),
    ],
)
def test_dates_are_days(data, convert):
    data["day"] = convert(pd.date_range("1970-01-11", periods=60))
    design = build("y ~ day", data)
    np.testing.assert_array_equal(design.arrays.parts[1], np.arange(10, 70))
    with pytest.raises(GlmkitError, match="must hold dates"):
        design.recipe.encode(data.assign(day=1.0), response=False)


def test_spellings_merge_but_categories_do_not(data):
    data["a"] = ["Café", "Café", " cafe\u0301", "tea", "tea", "TEA "] * 10
    design = build("y ~ a", data)
    assert design.recipe.terms[0].variables[0].levels == ("Café", "tea")
    np.testing.assert_array_equal(design.arrays.parts[1], [0, 0, 0, 1, 1, 1] * 10)
    assert "merged" in design.notes[0].message
    genes = build("y ~ a", data.assign(a=pd.Categorical(["AA", "Aa", "aa"] * 20)))
    assert genes.recipe.labels == ("Intercept", "a[Aa]", "a[aa]")
    assert "kept apart" in genes.notes[0].message


def test_constants(data):
    data = data.assign(one=1.0, zero=0, same="s")
    design = build("y ~ x * one + same + zero:z", data)
    assert design.recipe.labels == ("Intercept", "x")
    assert "'one', 'same', 'x:one', 'zero:z'" in design.notes[0].message
    assert build("y ~ 0 + one + same + x", data).recipe.labels == ("one", "x")
    assert build("y ~ x:same", data).recipe.labels == ("Intercept", "x:same[s]")


def test_rows_lost_and_left_out(data):
    data = data.assign(w=1.0, unused=np.nan)
    data.loc[[100, 101, 102], "x"] = np.nan
    data.loc[[102, 103], "w"] = 0
    data.loc[103, "x"] = np.inf
    data.loc[104, "a"] = " "
    design = build("y ~ I(x > 4) + a + center(z)", data, weights="w")
    assert design.counts == Counts(60, 55, {"x": 2, "a": 1}, 2)
    assert design.chosen.tolist() == list(range(5, 60))
    assert design.frame.index.tolist() == list(range(105, 160))
    with pytest.raises(GlmkitError, match="'x' is inf in row 103"):
        build("y ~ x", data)
    with pytest.raises(GlmkitError, match="No rows are left of 60: 'unused' is missing in 60"):
        build("y ~ unused", data)
    with pytest.raises(GlmkitError, match="no rows"):
        build("y ~ x", data.iloc[:0])
    with pytest.raises(GlmkitError, match="duplicate columns named 'x'"):
        build("y ~ x", data.rename(columns={"z": "x"}))


def test_new_rows(data):
    recipe = build(
        "count ~ a + C(won) + minmax(x)", data, exposure="n", weights="n", weight_type="precision"
    ).recipe
    new = pd.DataFrame(
        {"a": ["r", None, "s", "P"], "won": [1.0, 0, 0, 0], "x": data["x"].max(), "n": 2},
        index=[5, 5, 6, 5],
    )
    with pytest.raises(GlmkitError, match="'a' has the level 's' in row 6"):
        recipe.encode(new, response=False)
    arrays, mask = recipe.encode(new, response=False, unseen="nan")
    assert mask.tolist() == [True, False, False, True]
    np.testing.assert_array_equal(dense(arrays.parts), [[1, 0, 1, 1, 1], [1, 0, 0, 0, 1]])
    np.testing.assert_array_equal(arrays.offset, np.log([2, 2]))
    with pytest.raises(GlmkitError, match="no column 'n'"):
        recipe.encode(new.drop(columns="n"), response=False)
    for empty in (new.iloc[:0], new.assign(x=None), new.assign(a=np.nan)):
        assert dense(recipe.encode(empty, response=False)[0].parts).shape == (0, 5)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("x", lambda cells: cells[::-1].copy()),
        ("x", lambda cells: -cells),
        ("n", lambda cells: np.where(np.arange(len(cells)) == 5, 99, cells)),
        ("a", lambda cells: "p"),
    ],
)
def test_a_large_frame_that_is_overwritten_in_place_is_noticed(data, name, change):
    data = data.astype({"a": "category"}).sample(127 * 1021, replace=True, random_state=0)
    dataset = build("y ~ x + n + a", data).dataset
    data["z"].array[:] = 0
    pickle.loads(pickle.dumps(dataset)).require_unchanged()
    data[name].array[:] = change(data[name].to_numpy())
    with pytest.raises(GlmkitError, match=f"'{name}' was overwritten in place"):
        dataset.require_unchanged()
