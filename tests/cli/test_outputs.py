import os
import sys
from pathlib import Path

import pytest

FIT = ("fit", "births.csv", "low ~ age")


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("-o table.pdf", "must end with .docx"),
        ("--report report.docx", "must end with .html"),
        ("--save model.pkl", "must end with .json"),
        ("-o nowhere/table.docx", "folder does not exist"),
        ("-o folder.csv", "it is a folder"),
        ("-o a.html --report ./a.html", "also the file for -o"),
        ("-o a.csv -o A.CSV", "also the file for -o"),
    ],
)
def test_bad_outputs_are_refused_before_the_data_is_read(run, typed, said):
    Path("empty.csv").touch()
    Path("folder.csv").mkdir()
    assert said in run("stepwise", "empty.csv", "y", *typed.split()).refusal


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    "command",
    [
        FIT,
        ("fit", "other.csv", "low ~ age", "--test", "births.csv"),
        ("fit", "b*.csv", "low ~ age"),
        ("predict", "model.json", "births.csv"),
    ],
)
def test_no_input_is_overwritten(run, command, link):
    before = Path("births.csv").read_bytes()
    Path("other.csv").write_bytes(before)
    if link:
        link("births.csv", "link.csv")
    assert "also the input" in run(*command, "-o", "link.csv" if link else "./births.csv").refusal
    assert Path("births.csv").read_bytes() == before


def test_the_model_is_an_input_too(run):
    run(*FIT, "--save", "model.json")
    os.symlink("model.json", "scored.csv")
    result = run("predict", "model.json", "births.csv", "-o", "scored.csv")
    assert "also the input" in result.refusal


def test_redirected_streams_count_as_files(start):
    with open("births.csv", "rb") as file:
        process = start("fit", "-", "low ~ age", "-o", "births.csv", stdin=file)
        assert b"also the input" in process.communicate()[1]
    with open("births.csv", "ab") as file:
        assert b"redirected to the input" in start(*FIT, stdout=file).communicate()[1]
    with open("table.txt", "wb") as file:
        assert b"printed output" in start(*FIT, "-o", "table.txt", stdout=file).communicate()[1]


def test_the_model_is_saved_even_if_its_test_fails(run):
    Path("other.csv").write_text("a,b\n1,2\n3,4\n")
    assert run("fit", "births.csv", "low ~ age", "--test", "other.csv", "--save", "m.json").refusal
    assert run("predict", "m.json", "births.csv").status == 0


@pytest.mark.parametrize("arguments", [["--scheduler", "unused", "births.csv"], ["."]])
def test_a_missing_extra_is_named_by_its_own_package(run, monkeypatch, arguments):
    for module in ("distributed", "glmkit.cli.partitions"):
        monkeypatch.setitem(sys.modules, module, None)
    Path("more.csv").write_bytes(Path("births.csv").read_bytes())
    assert 'pip install "dask[' in run("stepwise", *arguments, "low").refusal
