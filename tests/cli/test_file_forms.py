"""However a file was saved, it gives the clean file's model or a message with the cause."""

import csv
import gzip
import io
import re
from pathlib import Path

import pytest

import glmkit

WIDE = str.maketrans("0123456789.", "０１２３４５６７８９．")


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def german(frame):
    return text(frame, sep=";", decimal=",")


def inserted(frame, row, line):
    lines = text(frame).splitlines()
    return "\n".join([*lines[: row - 1], line, *lines[row - 1 :]])


def sized(frame, form):
    return frame.assign(size=frame["size"].map(form))


def workbook(frame):
    file = io.BytesIO()
    frame.to_excel(file, index=False, startrow=2, startcol=1)
    return file.getvalue()


def ranked(frame):
    """Row names that would predict the response, as those of a file sorted by it do."""
    return frame.set_axis(frame["claims"].to_numpy() * 1000 + range(len(frame)))


def totals(frame):
    return text(frame) + ",".join(["Total", *map(str, frame.iloc[:, 1:].sum().round(2))])


SAME = {
    "semicolons": lambda f: text(f, sep=";"),
    "tabs": lambda f: text(f, sep="\t"),
    "white space": lambda f: f.to_string(index=False),
    "decimal commas": german,
    "thousands commas": lambda f: text(sized(f, "{:,.2f}".format)),
    "thousands points": lambda f: german(
        sized(f, lambda x: f"{x:_.2f}".replace(".", ",").replace("_", "."))
    ),
    "quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "spaces": lambda f: text(f).replace(",", " , "),
    "CRLF": lambda f: text(f).replace("\n", "\r\n"),
    "CR": lambda f: text(f).replace("\n", "\r"),
    "mixed line ends": lambda f: text(f).replace("\n", "\r", 9).replace("\n", "\r\n", 9),
    "BOM": lambda f: text(f).encode("utf-8-sig"),
    "UTF-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "empty rows": lambda f: text(f).replace("\n", "\n\n", 20),
    "bare separators": lambda f: inserted(f, 9, ",,,,") + "\n,,,,\n",
    "trailing separator": lambda f: text(f).replace("\n", ",\n"),
    "title": lambda f: "Claims by area,,,,\n\n" + text(f),
    "export details": lambda f: "Exported,2024-01-02\nRows,120\n\n" + text(f),
    "sep line": lambda f: "sep=;\n" + german(f),
    "missing cells": lambda f: (
        text(f) + "".join(f"city,{x},1,1,9\n" for x in ("", "NA", "n/a", "NaN"))
    ),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "xlsx": workbook,
    "footer": lambda f: text(f) + "\nSource: simulated\n",
    "write.csv": lambda f: ranked(f).to_csv(),
    "write.table": lambda f: ranked(f).to_csv(sep=" ", quoting=csv.QUOTE_ALL, index_label=False),
    "Parquet": lambda f: f.to_parquet(),
    "units row": lambda f: inserted(f, 2, ",(m2),-,years,"),
    "group names": lambda f: ",Building,,Policy,\n" + text(f),
    "totals row": totals,
    "full-width digits": lambda f: text(sized(f, lambda x: str(x).translate(WIDE))),
    "currency": lambda f: text(sized(f, "${:,.2f}".format)),
    "percent": lambda f: text(sized(f, lambda x: f"{x * 100:.0f}%")),
    "label spelt in two ways": lambda f: text(f).replace("city", "City ", 3),
}
REFUSED = {
    "Row 2 .*second header.*--skip 2": lambda f: inserted(f, 2, "zone,floor,random,time,count"),
    "no header: row 1.*--names": lambda f: text(f, header=False),
    "Row 122 .*totals row.*--skip 122": lambda f: text(f) + "Total,1,1,1,1\n",
    "'Mean'.*--skip 122,123": lambda f: text(f) + "Mean,1,1,1,1\nSD,2,2,2,2\n",
    "'about 5' in row 40": lambda f: inserted(f, 40, "city,about 5,1,1,1"),
    "'#DIV/0!' in row 7": lambda f: inserted(f, 7, "city,5,1,1,#DIV/0!"),
    "'#REF!' in row 8": lambda f: inserted(f, 8, "city,5,1,#REF!,1"),
    "row 2, is ambiguous.*--decimal": lambda f: text(f.assign(size="1,234", noise=1)),
    "Row 30 .*3 cells": lambda f: inserted(f, 30, "city,5,1"),
    "Row 31 .*6 cells": lambda f: inserted(f, 31, "city,5,5,1,1,1"),
    "Row 1 has the duplicate name 'size'": lambda f: text(f).replace("noise", "size"),
    "empty": lambda f: "",
}


def search(run, content, *more):
    Path("file").write_bytes(content.encode() if isinstance(content, str) else content)
    return run("stepwise", "file", "Claims", "--exposure", "YEARS", "--json", *more)


def assert_clean(found, frame):
    clean = glmkit.stepwise(frame, "claims", exposure="years")
    assert len(clean.terms) >= 2
    assert (found["formula"], found["nobs"]) == (clean.formula, 120)
    assert found["params"] == pytest.approx(clean.params.to_dict(), rel=1e-9)


@pytest.mark.parametrize("form", SAME)
def test_same_model(run, claims, form):
    result = search(run, SAME[form](claims))
    assert_clean(result.json, claims)
    assert len(result.err.splitlines()) <= 1


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "Größe"), ("cp932", "延べ床面積")])
def test_encodings(run, claims, encoding, name):
    frame = claims.rename(columns={"size": name})
    result = search(run, text(frame).encode(encoding))
    assert_clean(result.json, frame)
    assert encoding in result.err


@pytest.mark.parametrize("said", REFUSED)
def test_message_names_the_cause(run, claims, said):
    assert re.search(said, search(run, REFUSED[said](claims)).refusal)


@pytest.mark.parametrize(
    ("form", "typed"),
    [
        (lambda f: text(f, header=False), "--names area,size,noise,years,claims"),
        (lambda f: inserted(f, 30, "city,5,1"), "--skip 30"),
        (lambda f: inserted(f, 40, "city,?,1,1,1") + "\ncity,NA,1,1,1", "--missing ?"),
        (lambda f: text(f) + "Mean,1,1,1,1\nSD,2,2,2,2\n", "--skip 122,123"),
        (lambda f: text(f, sep=":", decimal=","), "--sep : --decimal ,"),
        (lambda f: text(f).encode("utf-16-le"), "--encoding utf-16-le"),
        (workbook, "--sheet sheet1 --header 3"),
    ],
)
def test_the_advised_option_works(run, claims, form, typed):
    assert_clean(search(run, form(claims), *typed.split()).json, claims)


def test_a_marker_can_be_a_label(run, claims):
    frame = claims.replace({"area": {"farm": "NA"}})
    assert_clean(search(run, text(frame), "--literal", "NA").json, frame)


def test_skipped_rows_are_named(run, claims):
    assert "Left out row 3, as --skip asks" in search(run, text(claims), "--skip", "3").err
