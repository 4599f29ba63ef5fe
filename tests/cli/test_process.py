import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import glmkit
from glmkit.cli.commands import glmkit as group


def imported(start, *arguments):
    out, err = start(*arguments, python=["-X", "importtime"]).communicate()
    return out.decode(), set(re.findall(r"\| +([\w.]+)\s*$", err.decode(), re.MULTILINE))


@pytest.mark.parametrize("command", [[], ["stepwise"], ["predict"]])
def test_help_has_examples_and_loads_nothing_slow(start, command):
    out, modules = imported(start, *command, "--help")
    assert "Examples:" in out
    assert "click" in modules
    assert not modules & {"pandas", "numpy"}


def test_a_plain_search_loads_no_optional_library(start):
    out, modules = imported(start, "stepwise", "births.csv", "low", "--exclude", "bwt")
    slow = {"statsmodels", "patsy", "matplotlib", "scipy.stats", "dask", "openpyxl", "jinja2"}
    assert "AIC" in out
    assert "pandas" in modules
    assert not modules & slow


@pytest.mark.parametrize("name", group.commands)
def test_examples_use_real_options(name):
    command = group.commands[name]
    assert command.examples
    for example in command.examples:
        program, verb, *arguments = shlex.split(example)
        assert (program, verb) == ("glmkit", name)
        command.make_context(name, arguments)


def test_version(run):
    assert run("--version").out == f"glmkit {glmkit.__version__}\n"


def test_a_console_that_cannot_show_japanese(start, births, monkeypatch):
    births.rename(columns={"lwt": "体重"}).to_csv("jp.csv", index=False, encoding="cp932")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    process = start("fit", "jp.csv", "low ~ 体重")
    out, err = process.communicate()
    assert process.returncode == 0
    assert rb"\u4f53\u91cd" in out
    assert len(err.splitlines()) == 1


@pytest.mark.parametrize(
    "command",
    [("fit", "births.csv", "low ~ age", "-o", "table.md"), ("predict", "m.json", "births.csv")],
)
def test_a_closed_pipe_is_quiet_and_costs_no_file(run, start, command):
    run("fit", "births.csv", "low ~ age", "--save", "m.json")
    reader, writer = os.pipe()
    os.close(reader)
    err = start(*command, stdout=writer).communicate()[1]
    os.close(writer)
    assert err.strip() == (b"Wrote table.md." if "-o" in command else b"")
    assert Path("table.md").exists() == ("-o" in command)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_control_c(start):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = start("stepwise", "-", "y", stdin=subprocess.PIPE, preexec_fn=as_in_a_terminal)
    # More than a pipe holds, so this returns only once the command is reading.
    process.stdin.write(b"1,2\n" * 500_000)
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    out, err = process.communicate()
    assert (process.returncode, out, err.strip()) == (130, b"", b"Stopped.")
