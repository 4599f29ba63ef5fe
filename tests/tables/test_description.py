import json
import math
import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glmkit
from glmkit import GlmkitError, describe
from glmkit.cli import run
from glmkit.tables.description import model_description
from glmkit.tables.table import RENDERERS
from tests.tables.tableone_figures import FACTORS, GROUPS, NUMBERS, STORED, births


def values(table):
    return table.to_frame().set_index("Characteristic")


def by_group(frame, row, header):
    """A row's figures in the groups' columns whose headers have this ending."""
    wanted = frame.columns.str.fullmatch(rf"\w+: \d{re.escape(header)}")
    return frame.loc[row, wanted].astype(float)


@pytest.mark.parametrize("by", GROUPS)
def test_the_figures_are_tableones(by):
    theirs, data = json.loads(STORED.read_text())[by], births()
    means = values(describe(data, by=by, columns=dict.fromkeys(NUMBERS, "mean")))
    medians = values(describe(data, by=by, columns=dict.fromkeys(NUMBERS, "median")))
    for name in NUMBERS:
        mean, median = f"{name}, mean (SD)", f"{name}, median (Q1, Q3)"
        assert_allclose(by_group(means, mean, ""), theirs["mean"][name])
        assert_allclose(by_group(means, mean, " (% or SD)"), theirs["std"][name])
        for header, figure in {"": "median", " (Q1)": "q25", " (Q3)": "q75"}.items():
            assert_allclose(by_group(medians, median, header), theirs[figure][name])
        assert means.loc[mean, "SMD"] == pytest.approx(np.abs(theirs["smd"][name]).mean())
    counts = values(describe(data, by=by, columns=FACTORS))
    rows = {f"race[{x}]": f"race, n (%): {x}" for x in ("black", "other", "white")}
    for key, row in (rows | {"smoke[1]": "smoke, n (%)"}).items():
        assert_allclose(by_group(counts, row, ""), theirs["freq"][key])
        assert_allclose(100 * by_group(counts, row, " (% or SD)"), theirs["percent"][key])
    for name in FACTORS:
        assert counts.loc[f"{name}, n (%)", "SMD"] == pytest.approx(np.mean(theirs["smd"][name]))
    gaps = data["lwt"].isna().groupby(data[by]).sum()
    assert_allclose(by_group(means, "lwt, mean (SD): (missing)", ""), gaps)


def test_columns_are_read_as_a_model_reads_them():
    data = pd.DataFrame(
        {
            "patient_id": range(500, 540),
            "seen": pd.date_range("2020-01-01", periods=40),
            "ward": ["east", "East ", "east", "?"] * 10,
            "dose": [str(x / 2) for x in range(39)] + ["."],
            "cost": [1.0, 2.0] * 19 + [50, 90],
            "arm": ["a", "b"] * 19 + [None, "b"],
        }
    )
    data.attrs = {"labels": {"dose": "Dose (mg)", "cost": "Cost"}, "simulated": True}
    table = describe(data, by="arm", labels={"cost": "Price", "ward[east]": "East", "arm": "Arm"})
    assert values(table)["Overall"].dropna().to_dict() == {
        "Rows": 40,
        "ward, n (%): East": 30,
        "ward, n (%): (missing)": 10,
        "Dose (mg), mean (SD)": 9.5,
        "Dose (mg), mean (SD): (missing)": 1,
        "Price, median (Q1, Q3)": 2,
    }
    assert "simulated" in table.title
    assert table.notes[0].endswith("patient_id, seen.")
    assert "Rows without Arm (1)" in table.notes[1]
    assert "2020-01-20" in str(describe(data, columns="seen"))


def test_groups_that_share_no_value_are_infinitely_apart():
    data = pd.DataFrame({"g": list("aabb"), "label": list("uuvv"), "x": [3, 3, 5, 5], "same": 0.1})
    smd = values(describe(data, by="g", columns=["label", "x", "same"]))["SMD"]
    assert smd.dropna().tolist() == [math.inf, math.inf, 0]


@pytest.mark.parametrize("suffix", RENDERERS)
def test_every_format(suffix, tmp_path):
    describe(births(), by="low").save(path := tmp_path / f"table{suffix}")
    if suffix == ".xlsx":
        assert 189 in pd.read_excel(path, engine="openpyxl").to_numpy()
    elif suffix == ".docx":
        import docx

        cells = [cell.text for row in docx.Document(path).tables[0].rows for cell in row.cells]
        assert "race, n (%)" in cells
    else:
        assert "189" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("missing", ["indicator", glmkit.Impute(copies=2)])
def test_a_models_table_shows_the_gaps_and_not_what_filled_them(missing):
    data = births()
    model = glmkit.glm("low ~ log(lwt) + C(visits)", data, missing=missing)
    expected = describe(data, by="low", columns={"lwt": None, "visits": "counts"})
    assert model_description(model.record).rows == expected.rows


def test_the_report_has_it_unless_rows_are_weighted(tmp_path, monkeypatch):
    monkeypatch.setattr("glmkit.report.sections.pictures", lambda *given, **sizes: [])
    data = births()
    glmkit.glm("low ~ smoke", data).report(tmp_path / "report.html")
    assert "smoke, n (%)" in (tmp_path / "report.html").read_text(encoding="utf-8")
    weighted = glmkit.glm("low ~ smoke", data, weights="age", weight_type="frequency")
    assert model_description(weighted.record) is None


def test_the_command(tmp_path, capsys):
    births().to_csv(source := tmp_path / "births.csv", index=False)
    options = ["--by", "LOW", "--columns", "age,smoke", "-o", str(tmp_path / "table.txt")]
    assert run(["describe", str(source), *options]) == 0
    expected = str(describe(births(), by="low", columns=["age", "smoke"]))
    assert capsys.readouterr().out.strip() == expected.strip()
    assert (tmp_path / "table.txt").read_text(encoding="utf-8").strip() == expected.strip()
    assert run(["describe", str(source), "-o", str(source)]) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "lwo"}, "no column 'lwo'"),
        ({"by": "bwt"}, "1 to 30 groups"),
        ({"columns": []}, "no column to describe"),
        ({"columns": {"age": "average"}}, "no way to show"),
        ({"columns": {"race": "mean"}}, "not a number"),
        ({"labels": {"agee": "Age"}}, "names nothing"),
        ({"labels": ["Age"]}, "Give a dict"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(GlmkitError, match=message):
        describe(births(), **options)


def test_dask_is_refused():
    with pytest.raises(GlmkitError, match="in memory"):
        describe(dd.from_pandas(births(), 2))


def test_a_statistic_is_one_cell_on_a_page_and_survives_as_data():
    table = describe(births(), by="low")
    assert "23.2 (5.3)" in str(table)
    assert "74 (39.2%)" in str(table)
    assert glmkit.Table.from_dict(json.loads(json.dumps(table.to_dict()))) == table
