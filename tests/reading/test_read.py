import bz2
import csv
import datetime
import gzip
import io
import lzma
import pickle
import random
from unittest.mock import Mock

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.messages import Code, Message
from glmkit.reading import read, read_file, records

CLEAN = "g,x,n\na,1.5,1200\nNone,2.25,3\nb,-0.5,41\na,1234.5,17\nb,8.5,9\n"
TABLE = {
    "g": ["a", "None", "b", "a", "b"],
    "x": [1.5, 2.25, -0.5, 1234.5, 8.5],
    "n": [1200, 3, 41, 17, 9],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "white space": CLEAN.replace(",", "   "),
    "aligned": CLEAN.replace(",", " \t    ").replace("\n", "  \r\n   "),
    "aligned with quotes": CLEAN.replace(",", "   ").replace("None", '"None"'),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200").replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\xa0234"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("1234.5", '"1,234.5"'),
    "quotes and spaces": CLEAN.replace("a,", ' " a" , ').replace("x", " x "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 2),
    "BOM": "\ufeff" + CLEAN,
    "two BOMs": "\ufeff\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "tabs and spaces in the rows": "g x n\n"
    + CLEAN[6:].replace(",", " \t", 15).replace("5 \t", "5 "),
    "tabs and spaces throughout": "g\tx\tn\n" + CLEAN[6:].replace("5,", "5  ").replace(",", "\t"),
    "title of as many words as there are tabbed columns": "My small survey\n"
    + CLEAN.replace(",", "\t"),
    "trailing separator in some rows": CLEAN.replace("\n", ",\n", 3),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator, but not in the header": CLEAN[:6] + CLEAN[6:].replace("\n", ",\r\n"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "title": "Survey,,\n\n" + CLEAN,
    "export details": "Exported,2024-01-02\nRows,5\n\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "units": CLEAN.replace("n\n", "n\n,(kg),-\n", 1),
    "group names": ",Measures,\n" + CLEAN,
    "totals": CLEAN + "Total,1246.25,1270\n",
    "totals sorted in": CLEAN.replace("None", "Total,1246.25,1270\nNone"),
    "subtotals": (
        "g,x,n\na,1.5,1200\nNone,2.25,3\nEast Total,3.75,1203\n"
        "b,-0.5,41\na,1234.5,17\nWest Total,1234.0,58\nb,8.5,9\nSouth Total,8.5,9\n"
        "Grand Total,1246.25,1270\n"
    ),
    "footer": CLEAN + "\nFigures are provisional\n(5 rows)\n",
    "padded footer": CLEAN + "Source: a survey,,\n",
    "full-width digits": CLEAN.replace("2.25", "２．２５"),
    "currency": CLEAN.replace("2.25", "$2.25").replace("-0.5", "($0.50)"),
    "trailing minus": CLEAN.replace("-0.5", "0.5-"),
}
REFUSED = {
    "empty": "",
    "no data": "a,b\n",
    "no header: row 1": CLEAN.removeprefix("g,x,n\n"),
    "Row 2 .*second header": "g,before,after\nlabel,size,count\n" + CLEAN[6:],
    "Row 7 .*totals": CLEAN + "Total,5,5\n",
    "Row 7 .*'Mean'.*skip=.7, 8.": CLEAN + "Mean,249.25,254\nSD,550.8,529.0\n",
    "Row 7 .*'Min'.*skip=.7, 8.": CLEAN + "Min,-0.5,3\nMax,1234.5,1200\n",
    "Row 8 .*'Average'": CLEAN + "Total,1246.25,1270\nAverage,249.25,254\n",
    "Row 4 .*'East Average'": CLEAN.replace("b,-", "East Average,1.875,601.5\nb,-")
    + "Grand Average,249.25,254\n",
    "Row 7 holds the sums": CLEAN + ",1246.25,1270\n",
    "Row 4 .*2 cells": CLEAN.replace(",41", ""),
    "Row 2 .*4 cells": CLEAN.replace("1.5", "1,5"),
    "Row 7 .*1 cells": CLEAN + "b",
    "Row 2 .*3 cells": "id,x\n1,2,5\n2,3,5\n3,1,25\n",
    "duplicate name 'x'": CLEAN.replace(",n", ",x"),
    "row 3, is ambiguous": 'a,b\n1,2\n2,"1,234"\n',
    "row 2, is ambiguous": "a;b\n1;1.234\n2;850\n",
    "row 3, does not fit": "a,b\n1,5%\n2,7\n",
    "no header: row 1 .'2', '.'.*names=": "2 ? 2 1\n1 5 ? 2\n2 4 3 1\n1 6 4 2\n",
    "Row 2 has over 50,000 cells": "a\n" + "1," * 50_000,
    "unpacks to over 32 MB": gzip.compress(b"1,2\n" * 250_000) * 1000,
    "gzip file is damaged": gzip.compress(CLEAN.encode())[:-9],
    "Row 1 holds a NUL.*utf-16-le": CLEAN.encode("utf-16-le"),
    "quote opens in row 6": CLEAN.replace(",9", ',"9'),
    "Row 3 holds a NUL": CLEAN.replace("None", "No\0ne"),
    "quote opens in row 3": CLEAN.replace("None", '"None'),
}


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(records, "_BLOCK_BYTES", 150)


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("form", SAME)
def test_form_gives_the_clean_table(saved, form):
    pd.testing.assert_frame_equal(read_file(saved(SAME[form])).frame, pd.DataFrame(TABLE))


def test_the_frame_can_be_edited(saved):
    frame = read(saved("n,x,g,b,on\n1,1.5,a,TRUE,2024-01-31\n2,2.5,b,FALSE,2024-02-01\n"))
    for name in frame:
        frame.loc[0, name] = frame.loc[1, name]
    assert frame.iloc[0].tolist() == [2, 2.5, "b", False, pd.Timestamp(2024, 2, 1)]


@pytest.mark.parametrize("label", ["!", "a"])
def test_a_row_that_starts_empty_is_kept(saved, label):
    assert read(saved(f"x,n,g\n1,2,a\n,,{label}\n,,\n3,4,b\n"))["g"].tolist() == ["a", label, "b"]


@pytest.mark.parametrize("message", REFUSED)
def test_doubtful_file_is_refused_with_its_cause(saved, message):
    with pytest.raises(GlmkitError, match=message):
        read(saved(REFUSED[message]))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp932", ["価格", "成長期平均気温"]),
        ("cp932", ["体重（kg）", "y"]),
        ("cp1252", ["Größe", "âge"]),
        ("cp1252", ["µg", "°C"]),
        ("cp1252", ["£5 notes", "£"]),
        ("cp932", ["①回答", "髙橋の性別", "20～29歳"]),
        ("cp1252", ["température", "âge"]),
        ("cp1252", ["élève", "y"]),
        ("cp932", ["年齢", "y"]),
        ("cp1252", ["Income (£)", "Women’s share"]),
        ("utf-8", ["€€€", "§¶"]),
        ("utf-16", ["価格", "é"]),
    ],
)
def test_encodings(saved, encoding, names):
    row = ",".join(["1.5"] * len(names)) + "\n"
    reading = read_file(saved((",".join(names) + "\n" + row * 3000).encode(encoding)))
    assert (list(reading.frame), reading.dialect.encoding) == (names, encoding)


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp932", ["はい", "いいえ"]),
        ("cp932", ["有", "無"]),
        ("cp932", ["20～29", "30～39"]),
        ("cp1252", ["créé", "décès"]),
        ("cp1252", ["Núñez", "López"]),
        ("cp1252", ["Don’t know", "Yes"]),
    ],
)
def test_a_few_labels_many_times_over_show_the_encoding(saved, encoding, labels):
    text = "x,g\n" + f"1.5,{labels[0]}\n2,{labels[1]}\n" * 30_000
    assert read_file(saved(text.encode(encoding))).frame["g"].tolist() == labels * 30_000


@pytest.mark.parametrize("word", ["é", "α", "≥65", "°C", "£", "Δt", "✓", "ÅÄÖ", "ﾃｽﾄ"])
@pytest.mark.parametrize("name", ["BMI", "MZ", "ID3", "# coding: cp1252"])
def test_utf8_is_never_taken_for_anything_else(saved, word, name):
    frame = read(saved(f"{name},g\n1,{word}\n2,{word}\n"))
    assert frame.to_dict("list") == {name: [1, 2], "g": [word, word]}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_late_word_decides_the_encoding(saved, encoding):
    path = saved(("x,g\n" + "1.5,tea\n" * 50_000 + "2,café\n").encode(encoding))
    assert read_file(path).frame["g"].iloc[-1] == "café"


def test_half_width_kana_show_in_the_note_and_can_be_overridden(saved):
    path = saved("ﾃｽﾄ,y\n1,2\n".encode("cp932"))
    reading = read_file(path)
    assert f"(as in {reading.frame.columns[0]!r})" in reading.note
    assert list(read_file(path, encoding="cp932").frame) == ["ﾃｽﾄ", "y"]


def test_late_words_outvote_an_early_doubtful_one(saved):
    labels = ["男", *["none"] * 100_000, "わからない", "回答なし"]
    text = "x,g\n" + "".join(f"1,{label}\n" for label in labels)
    assert read_file(saved(text.encode("cp932"))).frame["g"].tolist() == labels


@pytest.mark.parametrize(
    "content",
    [
        random.Random(0).randbytes(5000),
        pickle.dumps(pd.DataFrame(TABLE)),
        b"SQLite format 3" + bytes(4000),
        b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n1 0 obj\n",
    ],
    ids=["noise", "pickle", "SQLite", "PDF"],
)
def test_a_file_that_is_not_text_is_told_so(saved, content):
    with pytest.raises(GlmkitError, match="It is not text") as caught:
        read(saved(content))
    assert "encoding" not in str(caught.value)


def test_placeholders_among_numbers_are_noted(saved):
    reading = read_file(saved("x,y\n1,.\n?,.a\n3,2.5\n4,.\n"))
    assert reading.frame.isna().sum().tolist() == [1, 3]
    assert reading.remarks == ["'?' read as missing in 'x'", "'.', '.a' read as missing in 'y'"]


def test_advice_is_data(saved):
    with pytest.raises(GlmkitError) as caught:
        read(saved(CLEAN + "b"))
    assert {Code("skip=[7]"), Code("sep=")} <= set(caught.value.message.parts)
    assert isinstance(read_file(saved(GERMAN)).note, Message)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("name,,town\nAnn,red,Ulm\nBo,blue,Rome\nCy,tan,Oslo\n", ["name", "column2", "town"]),
        ("name,hue,\nAnn,red,Ulm\nBo,red,Rome\nCy,tan,Oslo\n", ["name", "hue", "column3"]),
        ("By,me,\nname,hue,town\nAnn,red,Ulm\nBo,blue,Rome\n", ["name", "hue", "town"]),
    ],
)
def test_the_header_of_a_file_with_no_numbers(saved, text, names):
    assert list(read_file(saved(text)).frame) == names


@pytest.mark.parametrize("label", ["SD", "Max", "Grand Rapids", "Colgate Total"])
def test_a_last_label_that_only_resembles_a_summary_is_data(saved, label):
    assert read(saved(f"{CLEAN}{label},2.5,7\n"))["g"].tolist() == [*TABLE["g"], label]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"skip": 3}, r"not a count.*header=4"), ({"header": 0}, "counted from 1")],
)
def test_options_as_pandas_takes_them_are_refused(saved, options, cause):
    with pytest.raises(GlmkitError, match=cause):
        read(saved(CLEAN), **options)


@pytest.mark.parametrize(("sep", "quote"), [(" ", '"'), (",", '"'), ("\t", '"'), ("\t", "")])
def test_row_names_of_write_table(saved, sep, quote):
    text = "'g'|'x'\n'r 1'|'a'|1.5\n'r 2'|'b'|NA\n'r 3'|'a'|4\n'r 4'|'a'|2\n"
    reading = read_file(saved(text.replace("|", sep).replace("'", quote)))
    expected = {"row_name": ["r 1", "r 2", "r 3", "r 4"], "g": [*"abaa"], "x": [1.5, None, 4, 2]}
    pd.testing.assert_frame_equal(reading.frame, pd.DataFrame(expected))
    assert "one name short" in reading.note


def test_a_footer_is_noted_but_a_label_with_no_values_is_data(saved):
    assert "footer from row 7 ('Source: us')" in read_file(saved(CLEAN + "Source: us")).note
    assert read(saved(CLEAN + "New York,,"))["g"].iloc[-1] == "New York"
    assert len(read(saved("town,\nNew York\nSan Juan\nLa Paz\n"))) == 3


def test_only_unusual_files_get_a_note(saved):
    assert read_file(saved(CLEAN)).note == ""
    with pytest.warns(GlmkitWarning, match="semicolons; decimal commas"):
        read(io.BytesIO(GERMAN.encode()))


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1", "", "NA", "n/a", " NaN"], {}, [1, None, None, None, None]),
        (["1", "-99", "NA"], {"missing": ["-99"]}, [1, None, None]),
        (["1,5", "-99,0"], {"missing": [-99]}, [1.5, None]),
        (
            ["123456789012345678", "", "123456789012345679"],
            {},
            [123456789012345678, None, 123456789012345679],
        ),
        (["+123456789012345679", "1"], {}, [123456789012345679, 1]),
        (["0%", "7%"], {}, [0, 0.07]),
        (["1.234", "-07"], {}, ["1.234", "-07"]),
        (["0x1F", "12"], {}, ["0x1F", "12"]),
        (["1", "?", "3"], {"literal": ["?"]}, ["1", "?", "3"]),
        (["a", "?", "b"], {}, ["a", "?", "b"]),
        (["2024-01-31", "."], {}, [pd.Timestamp(2024, 1, 31), None]),
        (["DE", "NA", "n/a"], {"literal": ["NA"]}, ["DE", "NA", None]),
        (["18446744073709551615", "NA", ""], {}, ["18446744073709551615", None, None]),
        (["TRUE", "false", ""], {}, [True, False, None]),
        (["5%", "12,5 %"], {}, [0.05, 0.125]),
        (["1,5", "#DIV/0!", "2,5"], {}, ["1.5", "#DIV/0!", "2.5"]),
        (["1,234", "5"], {"decimal": "."}, [1234, 5]),
        (["1,234", "5"], {"decimal": ","}, [1.234, 5]),
        (["1", "2"], {"text": ["v"]}, ["1", "2"]),
        (["5'11\"", "6'0\""], {}, ["5'11\"", "6'0\""]),
        (["01/02/2024", "03/04/2024"], {}, ["01/02/2024", "03/04/2024"]),
        (["2024-01-31"], {}, [pd.Timestamp(2024, 1, 31)]),
        (["31.01.2024"], {}, [pd.Timestamp(2024, 1, 31)]),
        (["1/31/2024"], {}, [pd.Timestamp(2024, 1, 31)]),
        (["2024/1/31 9:05", ""], {}, [pd.Timestamp(2024, 1, 31, 9, 5), None]),
        (["2024-01-31T09:05:00+01:00"], {}, [pd.Timestamp(2024, 1, 31, 8, 5, tz="UTC")]),
        (["2024-01-31", "today"], {}, ["2024-01-31", "today"]),
        (["2024-01-31", "2023"], {}, ["2024-01-31", "2023"]),
        (["2024-01-31", "2024-02-30"], {}, ["2024-01-31", "2024-02-30"]),
        (["98446744073709551615999", "NA", "x"], {}, ["98446744073709551615999", None, "x"]),
        (["8944500102198304826123", "8.9E+21"], {}, ["8944500102198304826123", "8.9E+21"]),
        (["2024-01-31", "NaT"], {}, [pd.Timestamp(2024, 1, 31), None]),
        (["2024-01-31T09:05Z", "2024-01-31"], {}, ["2024-01-31T09:05Z", "2024-01-31"]),
        (["2024-01-31", "2024-01-31T09:05Z"], {}, ["2024-01-31", "2024-01-31T09:05Z"]),
    ],
)
def test_column(saved, cells, options, expected):
    path = saved("k;v\n" + "".join(f"1;{cell}\n" for cell in cells))
    column = read_file(path, **options).frame["v"]
    assert [None if pd.isna(value) else value for value in column] == expected


@pytest.mark.parametrize(
    ("write", "scale"),
    [
        ("${:,.2f}".format, 1),
        ("({:,.2f})".format, -1),
        ("{:.8e} %".format, 0.01),
        (lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")), 1),
        (lambda x: f"{x:.2f}".replace("0", "０"), 1),
    ],
)
def test_numbers_come_back_however_they_are_written(saved, write, scale):
    rng = random.Random(0)
    values = [rng.randrange(10 ** rng.randint(1, 9)) / 100 for _ in range(500)]
    column = read_file(saved("k;v\n" + "".join(f"1;{write(x)}\n" for x in values))).frame["v"]
    np.testing.assert_allclose(column, np.multiply(values, scale), rtol=1e-15)


def test_the_cell_that_is_blamed_is_the_odd_one_out(saved):
    cells = ["1,5", "10,5", "1,55", *(f"{n}.5" for n in range(1, 9))]
    with pytest.raises(GlmkitError, match="'1,5' in column 'v', row 2, does not fit"):
        read(saved("k;v\n" + "".join(f"1;{cell}\n" for cell in cells)))


def test_spaces_within_quotes_are_kept(saved):
    assert read_file(saved('g  x\n"a  b"  1\n"c\td" 2\n')).frame["g"].tolist() == ["a  b", "c\td"]


@pytest.mark.parametrize("cell", ["20240131", "45322"])
def test_dates_do_not_pass_for_numbers(saved, cell):
    assert read_file(saved(f"date,y\n{cell},1\n")).frame["date"][0] == pd.Timestamp(2024, 1, 31)


def test_a_label_with_a_stray_full_stop_is_noted(saved):
    note = read_file(saved(CLEAN.replace("b,8.5", "b.,8.5"))).note
    assert "'b.' (row 6) and 'b' kept as two labels in 'g'" in note


def test_headers(saved):
    assert list(read(saved("land,2020,2021\nA,1,2\nB,3,5\n"))) == ["land", "2020", "2021"]
    assert read(saved("1,2\n3,4\n"), names=["a", "b"])["a"].tolist() == [1, 3]
    assert read(saved("1,2\n3,4\n5,6\n"), header=1, skip=[2])["1"].tolist() == [5]


def test_workbook_follows_the_same_rules(saved):
    day = datetime.datetime(2024, 1, 31)
    rows = [["Title"], [], ["id", "x", "on"], ["007", 1.5, day], ["8", 2.5, day], ["Total", 4]]
    path = saved(workbook([["Cover"]], rows))
    reading = read_file(path)
    assert reading.frame.to_dict("list") == {"id": ["007", "8"], "x": [1.5, 2.5], "on": [day] * 2}
    assert reading.rows.tolist() == [4, 5]
    with pytest.raises(GlmkitError, match="no sheet 'z'"):
        read(path, sheet="z")


def test_a_cell_merged_down_stands_for_each_of_its_rows(saved):
    book = openpyxl.load_workbook(
        io.BytesIO(workbook([["site", "x"], ["A", 1], [None, 2], ["B", 5], [None, 4], [None, 7]]))
    )
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A5")
    book.save(file := io.BytesIO())
    reading = read_file(saved(file.getvalue()))
    assert reading.frame["site"].fillna("").tolist() == ["A", "A", "B", "B", ""]
    assert "merged cells filled down in A2:A3" in reading.note


def test_a_header_merged_over_two_rows_is_no_data(saved):
    rows = [["site", "Measures", None], [None, "x", "n"], ["A", 1.5, 3], ["B", 2.5, 8]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(rows)))
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:C1")
    book.save(file := io.BytesIO())
    expected = {"site": ["A", "B"], "x": [1.5, 2.5], "n": [3, 8]}
    assert read_file(saved(file.getvalue())).frame.to_dict("list") == expected


@pytest.mark.parametrize(("cell", "cause"), [("=1+1", "no stored result"), ("1.200", "ambiguous")])
def test_doubtful_workbook_cell_is_named(saved, cell, cause):
    with pytest.raises(GlmkitError, match=f"B2 .*{cause}"):
        read(saved(workbook([["a", "b"], [1, cell], [2, 3]])))


def test_parquet(saved):
    assert read(saved(pd.DataFrame(TABLE).to_parquet())).to_dict("list") == TABLE


@pytest.mark.parametrize("at", [0, 37, 199])
@pytest.mark.parametrize(
    ("usual", "odd", "kind", "expected"),
    [
        ("7", "007", "str", ["7", "007"]),
        ("7", "  007", "str", ["7", "007"]),
        ("7", '" 07"', "str", ["7", "07"]),
        ("7", "18446744073709551615", "str", ["7", "18446744073709551615"]),
        ("", "word", "str", [None, "word"]),
        ("", "TRUE", "boolean", [None, True]),
        ("TRUE", "NA", "boolean", [True, None]),
        ("TRUE", "false", "bool", [True, False]),
        ("TRUE", "1", "str", ["TRUE", "1"]),
        ("a", "a ", "str", ["a", "a"]),
        ("a", "\u3000a", "str", ["a", "a"]),
        ("a", "a\xa0", "str", ["a", "a"]),
        ("a", " NA", "str", ["a", None]),
        ("2024-01-31", "", "datetime64[us]", [pd.Timestamp(2024, 1, 31), None]),
        ("2024-01-31", "now", "str", ["2024-01-31", "now"]),
    ],
)
def test_one_odd_cell_counts_wherever_it_is(saved, small_chunks, at, usual, odd, kind, expected):
    rows = "".join(f"{n % 7},{odd if n == at else usual}\n" for n in range(200))
    column = read(saved(f"k,v\n{rows}"), header=1)["v"]
    assert column.dtype == kind
    values = [None if pd.isna(value) else value for value in column]
    assert values == [expected[n == at] for n in range(200)]


@pytest.mark.parametrize("label", ["Total", "TOTAL", "Summe", "Nord Ergebnis", "合計", "東 集計"])
def test_a_total_is_found_deep_among_labels_that_all_differ(saved, small_chunks, label):
    rows = [f"id{n},{n}\n" for n in range(200)]
    rows.insert(120, f"{label},{sum(range(120))}\n")
    assert read_file(saved("g,x\n" + "".join(rows))).frame["x"].tolist() == list(range(200))


@pytest.mark.parametrize("row", [1, 2, 150, 301])
@pytest.mark.parametrize("options", [{}, {"text": ["g"]}])
def test_a_byte_that_is_not_utf8_is_named(saved, small_chunks, row, options):
    lines = [b"x,g", *["1,é".encode()] * 300]
    lines[row - 1] += b"\xe9"
    with pytest.raises(GlmkitError, match=f"Row {row} is not utf-8"):
        read(saved(b"\n".join(lines)), encoding="utf-8", **options)


@pytest.mark.parametrize(
    ("content", "encoding"), [(CLEAN.encode("utf-16"), "utf-8"), (b"x,g\n1,+2AA-\n", "utf-7")]
)
def test_a_wrong_encoding_is_named(saved, content, encoding):
    with pytest.raises(GlmkitError, match=f"is not {encoding} text"):
        read(saved(content), encoding=encoding)


def test_whole_numbers_join_fractions_and_gaps_that_come_later(saved, small_chunks):
    rows = "".join(f"{n},{n},{n},\n" for n in range(99))
    frame = read(saved(f"whole,late,gap,word\n{rows}99,0.5,,a\n"))
    assert frame.dtypes.astype(str).tolist() == ["int64", "float64", "float64", "str"]
    assert frame["whole"].tolist() == list(range(100))
    assert frame["late"].tolist() == [*range(99), 0.5]
    assert frame["gap"].fillna(-1).tolist() == [*range(99), -1]
    assert frame["word"].fillna("").tolist() == [""] * 99 + ["a"]


@pytest.mark.parametrize("seed", range(12))
def test_what_is_written_comes_back_across_blocks(saved, small_chunks, seed):
    rng = random.Random(seed)
    words = ["a", "b,c", 'd"e', "f\ng", "é;", "h\r\ni"]
    rows = [[rng.choice(words), repr(rng.gauss(0, 1)), str(rng.randrange(99))] for _ in range(300)]
    rows[-2][2] = "007"
    text = io.StringIO()
    csv.writer(text, delimiter=",;\t"[seed % 3]).writerows([["w", "x", "code"], *rows])
    reading = read_file(saved(text.getvalue()))
    assert reading.cells().to_numpy().tolist() == rows
    assert reading.frame.to_numpy().tolist() == [[w, float(x), code] for w, x, code in rows]
    assert np.diff(reading.rows).tolist() == [1 + row[0].count("\n") for row in rows[:-1]]


@pytest.mark.parametrize("seed", range(20))
def test_rows_keep_their_numbers_among_blank_and_ragged_ones(saved, small_chunks, seed):
    rng = random.Random(seed)
    end = rng.choice(["\n", "\r\n", "\r"])
    lines, expected = ["row,g"], []
    while len(lines) < 150:
        row = len(lines) + 1
        added = rng.choice(
            [[""], [" "], [",,,"], [f"{row},a"], [f"{row},a,"], [f'{row},"a', "", 'b"']]
        )
        expected += [row] * added[0].startswith(str(row))
        lines += added
    reading = read_file(saved(end.join(lines)), header=1)
    assert reading.rows.tolist() == reading.frame["row"].tolist() == expected


@pytest.mark.parametrize("size", range(50, 70))
def test_a_quoted_line_end_is_whole_wherever_a_block_ends(saved, monkeypatch, size):
    monkeypatch.setattr(records, "_BLOCK_BYTES", size)
    assert read(saved("g,x\n" + '"a\r\nb",1\n' * 40))["g"].tolist() == ["a\r\nb"] * 40


def test_blank_cells_at_the_end_may_be_quoted_but_a_quote_is_no_blank(saved):
    frame = read_file(saved('g,h\na,"b,"," "\n"",""\n"""",\nc,d,,\n'), header=1).frame
    assert frame.fillna("").to_numpy().tolist() == [["a", "b,"], ['"', ""], ["c", "d"]]


@pytest.mark.parametrize("first", ["1,5", "1.234"])
def test_unnamed_fractions_are_no_row_names(saved, first):
    text = f";x\n{first};1\n{first.replace('1', '2')};3\n"
    assert list(read_file(saved(text), decimal=first[1]).frame) == ["column1", "x"]


def test_long_columns_keep_their_order_on_threads(saved, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK_BYTES", 10_000)
    rows = "".join(f"{n},{n}.5,{n},{n}\n" for n in range(60_000))
    frame = read(saved(f"n,x,code,stray\n{rows}60000,60000.5,007,word\n"))
    assert frame["n"].tolist() == (frame["x"] - 0.5).tolist() == list(range(60_001))
    assert frame.iloc[-1, 2:].tolist() == ["007", "word"]


@pytest.mark.parametrize("error", [MemoryError, pa.ArrowException])
def test_running_out_of_memory_or_threads_is_told(saved, monkeypatch, error):
    monkeypatch.setattr(records.csv, "read_csv", Mock(side_effect=error))
    with pytest.raises(GlmkitError, match="does not fit in memory"):
        read(saved(CLEAN))
