import json
import math
import pickle
import unicodedata
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glmkit.errors import GlmkitError
from glmkit.tables import Column, Row, Table, from_frame, number, p_value

SUFFIXES = [".txt", ".md", ".csv", ".html", ".tex", ".xlsx", ".docx"]


def places(line):
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)


def test_text(summary):
    assert str(summary).splitlines() == [
        "Odds ratios",
        "-----------------------------------------",
        "                       Full",
        "          -------------------------------",
        "Term             OR      95% CI         p",
        "-----------------------------------------",
        "体重           0.97   0.90, 1.04    0.410",
        "race",
        "  white   Reference",
        "  black       13.50   1.25, Inf    <0.001",
        "-----------------------------------------",
        "Rows       1,890",
        "Slope         -1.50",
        "-----------------------------------------",
        "Made-up figures.",
    ]


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.text("ab 価格（ｘ", max_size=300))
def test_long_text_wraps_and_loses_nothing(words):
    shown = str(Table([Column("T"), Column("N")], [Row([words, number(1)])], notes=[words]))
    assert max(map(places, shown.splitlines())) <= 100
    assert [c for c in shown if c in "ab価格（ｘ"] == list(words.replace(" ", "")) * 2


def test_controls_are_spelt_out():
    table = Table([Column("a\r\nb")], [Row(["\x1b[2J\u202e\x9b\ud800"])])
    assert str(table).splitlines()[1::2] == ["a b", r"\x1b[2J\u202e\x9b\ud800"]


def test_round_trips(summary):
    assert Table.from_dict(json.loads(json.dumps(summary.to_dict(), allow_nan=False))) == summary
    assert pickle.loads(pickle.dumps(summary)) == summary


@pytest.mark.parametrize(
    "damage",
    [
        {"columns": []},
        {"title": 3},
        {"rows": [{}]},
        {"rows": [{"cells": [{"value": "x", "text": "1"}], "indent": False, "rule": False}]},
    ],
)
def test_damaged_dict(summary, damage):
    with pytest.raises(GlmkitError, match="damaged"):
        Table.from_dict(summary.to_dict() | damage)


def test_frame_has_full_values_and_rows_that_stand_alone(summary):
    frame = summary.to_frame().set_index("Term")
    assert list(frame.index) == ["体重", "race: white", "race: black", "Rows", "Slope"]
    assert list(frame) == ["Full: OR", "Full: 95% CI lower", "Full: 95% CI upper", "Full: p"]
    assert list(frame.loc["race: black"]) == [13.5, 1.25, math.inf, 1e-7]
    assert (frame.dtypes == "float64").all()


def test_from_frame():
    frame = pd.DataFrame(
        {
            "term": ["a", None],
            "year": pd.array([2020, None], dtype="Int64"),
            "n": [678013, 5],
            "aic": [1221.346, 19.0],
            "auc": [0.81234, math.nan],
            "kept": [True, False],
            "p": [1e-9, 0.5],
        }
    )
    rows = from_frame(frame, formats={"p": p_value}).rows
    assert [[getattr(cell, "text", cell) for cell in row.cells] for row in rows] == [
        ["a", "2020", "678,013", "1221.35", "0.812", "True", "<0.001"],
        ["", "-", "5", "19.00", "-", "False", "0.500"],
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_same_table_gives_same_bytes(summary, tmp_path, suffix):
    first, second = tmp_path / f"a{suffix}", tmp_path / f"b{suffix.upper()}"
    summary.save(first)
    summary.save(second)
    assert first.read_bytes() == second.read_bytes()
    if zipfile.is_zipfile(first):
        with zipfile.ZipFile(first) as package:
            assert {part.date_time[0] for part in package.infolist()} == {1980}
            assert b"modified" not in package.read("docProps/core.xml")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_table_without_rows_saves(tmp_path, suffix):
    from_frame(pd.DataFrame({"term": []})).save(tmp_path / f"a{suffix}")
    assert (tmp_path / f"a{suffix}").stat().st_size


def test_unknown_suffix(summary, tmp_path):
    with pytest.raises(GlmkitError, match=r"a\.pdf.*\.docx"):
        summary.save(tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())
