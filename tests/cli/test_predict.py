import csv
import datetime
import gzip
import io
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

NEW = (
    'id,AGE,race,note\n007,20.50,white,"a, b"\n008,,black,NA\n009,31,martian,=1+1\n1e3,25,other,\n'
)


def rows(text, sep=","):
    return list(csv.reader(io.StringIO(text), delimiter=sep))


@pytest.fixture
def chance(run):
    """Saves m.json, and gives its probability by the logistic formula."""
    b = run("fit", "births.csv", "low ~ age + race", "--save", "m.json", "--json").json["params"]
    Path("new.csv").write_text(NEW)
    return lambda age, race: (
        1 / (1 + np.exp(-b["Intercept"] - b["age"] * age - b.get(f"race[{race}]", 0)))
    )


def test_rows_and_text_are_kept_and_gaps_are_counted(run, chance):
    result = run("predict", "m.json", "new.csv", "--threshold", 0.3)
    found = rows(result.out)
    assert [row[:4] for row in found] == rows(NEW)
    assert found[0][4:] == ["probability", "predicted_class"]
    assert found[2][4:] == found[3][4:] == ["", ""]
    for row, expected in ((found[1], chance(20.5, "white")), (found[4], chance(25, "other"))):
        assert float(row[4]) == pytest.approx(expected)
        assert row[5] == str(int(expected >= 0.3))
    (line,) = result.err.splitlines()
    assert all(part in line for part in ("2 of 4 rows", "rows 3, 4", "'age'", "'martian' in row 4"))


def test_a_new_level_can_be_an_error(run, chance):
    result = run("predict", "m.json", "new.csv", "--unseen", "raise", "-o", "out.csv")
    assert "'martian' in row 4" in result.refusal
    assert not Path("out.csv").exists()


def test_existing_columns_are_kept(run, chance):
    run("predict", "m.json", "new.csv", "-o", "once.csv")
    header = rows(run("predict", "m.json", "once.csv").out)[0]
    assert header[4:] == ["probability", "predicted_class", "probability_2", "predicted_class_2"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_output_opens_as_the_input_did(run, chance, encoding):
    Path("de.csv").write_text("Größe;age;race\n1.234,5;20,5;white\n", encoding)
    run("predict", "m.json", "de.csv", "-o", "out.csv")
    assert Path("out.csv").read_bytes()[:8] == Path("de.csv").read_bytes()[:8]
    row = rows(Path("out.csv").read_text(encoding), ";")[1]
    assert row[:3] == ["1.234,5", "20,5", "white"]
    assert row[3].startswith("0,")
    assert float(row[3].replace(",", ".")) == pytest.approx(chance(20.5, "white"))


def test_a_sep_line_and_an_unnamed_column_stay(run, chance):
    out = run("predict", "m.json", "-", stdin=b"sep=;\n;age;race\n1;20;white\n").out
    assert out.startswith("sep=;\n;age;race;probability;predicted_class\n1;20;white;0")


def test_line_breaks_inside_cells_stay_inside(run, chance):
    given = b'age,race,note\n20,white,"a\rb"\n21,white,"c\nd"\n'
    run("predict", "m.json", "-", "-o", "out.csv", stdin=given)
    assert pd.read_csv("out.csv")["note"].tolist() == ["a\rb", "c\nd"]


def test_other_formats(run, chance):
    for name in ("out.tsv", "out.csv.gz", "out.parquet"):
        assert run("predict", "m.json", "new.csv", "-o", name).status == 0
    expected = rows(run("predict", "m.json", "-", stdin=NEW.encode()).out)
    assert rows(Path("out.tsv").read_text(), "\t") == expected
    assert rows(gzip.decompress(Path("out.csv.gz").read_bytes()).decode()) == expected
    frame = pd.read_parquet("out.parquet")
    assert frame["id"].tolist() == ["007", "008", "009", "1e3"]
    assert frame["probability"][0] == pytest.approx(chance(20.5, "white"))


def test_a_workbook_keeps_its_types_and_gains_no_formula(run, chance):
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 1, 31)
    given = [("id", "age", "race", "on", "note"), ("007", 20.5, "white", day, "=1+1")]
    for row in given:
        book.active.append(row)
    book.active["E2"].data_type = "s"
    book.save("new.xlsx")
    run("predict", "m.json", "new.xlsx", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [row[:5] for row in sheet.values] == given
    assert (sheet["E2"].data_type, sheet["F2"].value) == ("s", pytest.approx(chance(20.5, "white")))
    assert rows(run("predict", "m.json", "new.xlsx").out)[1][4] == "'=1+1"


def test_class_labels_are_no_formulas(run, births):
    labels = {"white": "=cmd()", "black": "@b", "other": "-1"}
    births.replace({"race": labels}).to_csv("odd.csv", index=False)
    run("fit", "odd.csv", "race ~ lwt + age + smoke", "--save", "m.json")
    found = pd.read_csv(io.StringIO(run("predict", "m.json", "births.csv").out))
    assert set(found["predicted_class"]) == {"'=cmd()", "'@b", "-1"}
    assert found.filter(like="probability_").sum(axis=1).to_numpy() == pytest.approx(1)


def test_codes_are_matched_as_text(run):
    Path("codes.csv").write_text("code,y\n" + "07,1\n07,2\n7,10\n7,11\n1.10,20\n1.10,21\n")
    run("fit", "codes.csv", "y ~ code", "--save", "m.json")
    found = rows(run("predict", "m.json", "-", stdin=b"k,CODE\n1,7\n2,1.10\n").out)
    assert [float(row[2]) for row in found[1:]] == pytest.approx([10.5, 20.5])


def test_a_negative_binomial_mean_is_no_probability(run, claims):
    claims.to_csv("claims.csv", index=False)
    run("fit", "claims.csv", "claims ~ size", "--family", "negative-binomial", "--save", "m.json")
    assert rows(run("predict", "m.json", "claims.csv").out)[0][5:] == ["prediction"]


def test_exposure_comes_from_the_new_rows(run, claims):
    claims.to_csv("claims.csv", index=False)
    run("fit", "claims.csv", "claims ~ 1", "--exposure", "years", "--save", "m.json")
    found = pd.read_csv(io.StringIO(run("predict", "m.json", "claims.csv").out))
    rate = claims["claims"].sum() / claims["years"].sum()
    assert found["prediction"].tolist() == pytest.approx((rate * claims["years"]).tolist())
    assert "no classes" in run("predict", "m.json", "claims.csv", "--threshold", 0.2).refusal


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("age,x\n20,1\n", "no column 'race'"),
        ("age,race\n20,white\n21,white\nold,black\n", "'old' in row 4"),
        ("age,race\n20,martian\n", "No row can be scored"),
    ],
)
def test_refusals(run, chance, text, said):
    assert said in run("predict", "m.json", "-", stdin=text.encode()).refusal


def test_a_full_disk_under_a_workbook_is_told_clearly(run, chance, start):
    resource = pytest.importorskip("resource")
    process = start(
        *("predict", "m.json", "births.csv", "-o", "out.xlsx"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    (line,) = process.communicate()[1].decode().splitlines()
    assert line.startswith("Error: Cannot write 'out.xlsx': the disk")
    assert not Path("out.xlsx").exists()


def test_a_drive_that_numbers_no_files(run, chance, monkeypatch):
    def unnumbered(path, stat=Path.stat, **options):
        mode, _, *rest = stat(path, **options)
        return os.stat_result((mode, 0, *rest))

    Path("out.csv").touch()
    monkeypatch.setattr(Path, "stat", unnumbered)
    assert run("predict", "m.json", "new.csv", "-o", "out.csv").status == 0
    assert "also the input" in run("predict", "m.json", "new.csv", "-o", "./new.csv").refusal


def test_a_stata_file_is_fitted_and_scored_by_its_value_labels(run, births, chance):
    pytest.importorskip("pyreadstat")
    births.astype({"race": "category"}).to_stata("births.dta", write_index=False)
    run("fit", "births.dta", "low ~ age + race", "--save", "m.json")
    found = pd.read_csv(io.StringIO(run("predict", "m.json", "births.dta").out))
    assert found["race"].tolist() == births["race"].tolist()
    expected = list(map(chance, births["age"], births["race"]))
    assert found["probability"].tolist() == pytest.approx(expected)
