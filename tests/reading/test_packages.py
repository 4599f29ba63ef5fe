"""Files of Stata, SPSS, SAS and R, and Parquet."""

import datetime
import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from glmkit.errors import GlmkitError
from glmkit.reading import read, read_file

pyreadstat = pytest.importorskip("pyreadstat")
pytest.importorskip("rdata")

FILES = Path(__file__).parent / "files"
DAY = pd.Timestamp(2024, 1, 31)


def values(column):
    return [None if pd.isna(value) else value for value in column]


def stata(frame, **options):
    frame.to_stata(file := io.BytesIO(), write_index=False, **options)
    return file.getvalue()


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata(saved, version):
    given = pd.DataFrame(
        {
            "arm": [3, 1, np.nan, 2],
            "n": pd.array([1, None, 3, 4], "Int16"),
            "town": ["Köln", "", "NA", "007"],
            "day": [DAY, None, DAY, DAY],
        }
    )
    content = stata(
        given,
        version=version,
        value_labels={"arm": {1: "placebo", 2: "low", 3: "high"}},
        variable_labels={"n": "Visits"},
        convert_dates={"day": "td"},
    )
    frame = read(saved(content))
    assert values(frame["arm"]) == ["high", "placebo", None, "low"]
    assert frame["arm"].cat.categories.tolist() == ["placebo", "low", "high"]
    assert not frame["arm"].cat.ordered
    assert (frame["n"].dtype, values(frame["n"])) == (float, [1, None, 3, 4])
    assert values(frame["town"]) == ["Köln", None, "NA", "007"]
    assert values(frame["day"]) == [DAY, None, DAY, DAY]
    assert frame.attrs == {"labels": {"n": "Visits"}}


def test_statas_lettered_missing_values_are_missing(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"x": [1.0, "a", 2.0]}),
        tmp_path / "f",
        missing_user_values={"x": ["a"]},
        variable_value_labels={"x": {1: "no", 2: "yes", "a": "refused"}},
    )
    assert values(read(tmp_path / "f")["x"]) == ["no", None, "yes"]


def test_a_quantity_with_a_few_labels_stays_one(saved):
    content = stata(pd.DataFrame({"age": [20, 31, 45, 99]}), value_labels={"age": {99: "refused"}})
    reading = read_file(saved(content))
    assert reading.frame["age"].tolist() == [20, 31, 45, 99]
    assert "'age' (99 is 'refused')" in reading.note
    assert values(read(saved(content), missing=[99])["age"]) == [20, 31, 45, None]


def test_codes_with_one_label_or_none_stay_apart(saved):
    labels = {"g": {1: "other", 2: "city", 3: "other"}}
    content = stata(pd.DataFrame({"g": [1, 2, 3, 7]}), value_labels=labels)
    assert read(saved(content))["g"].tolist() == ["other (1)", "city", "other (3)", "7"]
    assert values(read(saved(content), missing=["city"])["g"])[:2] == ["other (1)", None]


@pytest.mark.parametrize("compress", [False, True])
def test_spss(tmp_path, compress):
    given = {"pain": [2, 9, 1], "pay": [-1, 5.5, -3], "sex": ["m", "f", "x"]}
    pyreadstat.write_sav(
        pd.DataFrame(given | {"at": [datetime.time(9, 5), None, datetime.time(0, 1)]}),
        tmp_path / "f",
        compress=compress,
        column_labels={"pay": "Größe"},
        variable_value_labels={
            "pain": {1: "mild", 2: "bad", 9: "refused"},
            "sex": {"f": "Woman", "m": "Man"},
        },
        missing_ranges={"pain": [9], "pay": [{"lo": -9, "hi": -1}], "sex": ["x"]},
        variable_measure={"pain": "ordinal", "sex": "nominal"},
    )
    frame = read(tmp_path / "f")
    assert {name: values(column) for name, column in frame.items()} == {
        "pain": ["bad", None, "mild"],
        "pay": [None, 5.5, None],
        "sex": ["Man", "Woman", None],
        "at": [pd.Timedelta(minutes=545), None, pd.Timedelta(minutes=1)],
    }
    assert frame["pain"].dtype == pd.CategoricalDtype(["mild", "bad"], ordered=True)
    assert not frame["sex"].cat.ordered
    assert frame.attrs["labels"] == {"pay": "Größe"}


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport(tmp_path, version):
    given = pd.DataFrame({"x": [1.5, np.nan], "g": ["a", "b"]})
    labels = {"x": "Dose"}
    pyreadstat.write_xport(given, tmp_path / "f", column_labels=labels, file_format_version=version)
    frame = read(tmp_path / "f")
    pd.testing.assert_frame_equal(frame, given)
    assert frame.attrs["labels"] == labels


def test_r():
    """files/make.R wrote these."""
    reading = read_file(FILES / "table.rds")
    frame = reading.frame
    assert {name: values(column) for name, column in frame.items()} == {
        "row_name": ["ann", "bob", "cy"],
        "count": [1, None, 3],
        "dose": [0.5, None, -99],
        "town": ["Köln", None, "NA"],
        "ill": [True, None, False],
        "arm": ["placebo", None, "drug"],
        "grade": ["low", "high", "low"],
        "day": [DAY, None, pd.Timestamp(1960, 2, 1)],
        "seen": [pd.Timestamp("2024-01-31 09:05Z"), None, pd.Timestamp("2024-06-01 00:00Z")],
        "stay": [pd.Timedelta(minutes=90), None, pd.Timedelta(hours=3)],
        "smoker": ["No", None, "Yes"],
        "id": [2**56 + 1, None, 2],
        "scaled": [-1, 0, 1],
    }
    assert frame["arm"].cat.categories.tolist() == ["placebo", "drug", "both"]
    assert frame["smoker"].cat.categories.tolist() == ["Yes", "No"]
    assert (frame["arm"].cat.ordered, frame["grade"].cat.ordered) == (False, True)
    assert frame.attrs["labels"] == {"dose": "Dose (mg)", "smoker": "Smokes"}
    assert "'pair', 'notes' left out" in reading.note
    assert np.exp(frame["dose"].to_numpy())[0] == np.exp(0.5)  # R's NA raises no warning.
    assert read(FILES / "one.rda").to_dict("list") == {"x": [1, 2]}


@pytest.mark.parametrize(
    ("name", "said"), [("two.rda", "frames 'table', 'other'"), ("vector.rds", "no data frame")]
)
def test_r_files_without_just_one_table(name, said):
    with pytest.raises(GlmkitError, match=said):
        read(FILES / name)


def test_long_integers_with_gaps_in_parquet(saved):
    ids = [123456789012345678, None, 123456789012345679]
    pq.write_table(pa.table({"id": ids, "n": [1, None, 3]}), file := io.BytesIO())
    frame = read(saved(file.getvalue()))
    assert (values(frame["id"]), frame["n"].dtype) == (ids, float)


def test_row_order_does_not_order_the_levels_of_parquet(saved):
    pq.write_table(pa.table({"g": pa.array(["b", "a"]).dictionary_encode()}), file := io.BytesIO())
    assert read(saved(file.getvalue()))["g"].cat.categories.tolist() == ["a", "b"]
    chosen = pd.DataFrame({"g": pd.Categorical(["high", "low"], ["low", "high"])})
    assert read(saved(chosen.to_parquet()))["g"].cat.categories.tolist() == ["low", "high"]


SAMPLES = {
    "pyreadstat": lambda: stata(pd.DataFrame({"x": np.arange(200.0)})),
    "rdata": (FILES / "vector.rds").read_bytes,
    "python_calamine": (FILES / "table.xls").read_bytes,
}


@pytest.mark.parametrize("library", SAMPLES)
def test_a_missing_extra_is_named(saved, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(GlmkitError, match=r'pip install "glmkit\[formats\]"'):
        read(saved(SAMPLES[library]()))


@pytest.mark.parametrize("library", SAMPLES)
def test_half_a_file_is_damaged_and_its_encoding_is_not_blamed(saved, library):
    content = SAMPLES[library]()
    with pytest.raises(GlmkitError, match="is damaged") as caught:
        read(saved(content[: len(content) // 2]))
    assert "encoding=" not in str(caught.value)


def test_an_option_for_text_is_refused(saved):
    with pytest.raises(GlmkitError, match="header= does not apply to Stata"):
        read(saved(SAMPLES["pyreadstat"]()), header=1)
