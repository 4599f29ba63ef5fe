"""The benchmarks' verdicts and records. The figures here are made up, and nothing is timed."""

import math
import shutil

import pytest

from benchmarks import store
from benchmarks.publish import DOCS, END, START, publish
from benchmarks.rows import Row, Side, agreement


@pytest.mark.parametrize(
    ("theirs", "verdict"),
    [
        ({"path": ["+ a", "+ b"], "AIC": 100.00001}, "same path, AIC"),
        ({"path": ["+ b", "+ a"]}, "DIFFER: path at 1 (+ a against + b)"),
        ({"path": ["+ a"]}, "DIFFER: path at 2 (+ b against nothing)"),
        ({"path": []}, "DIFFER: path at 1 (+ a against nothing)"),
        ({"AIC": 100.01}, "DIFFER: AIC 100 against 100.01"),
        ({"AIC": math.nan}, "DIFFER: AIC 100 against nan"),
        ({"AIC": math.inf}, "DIFFER: AIC 100 against inf"),
        ({"AIC": [100, 100]}, "DIFFER: AIC (1 values against 2)"),
        ({"terms": ["a"]}, "not compared"),
    ],
)
def test_a_disagreement_is_shown(theirs, verdict):
    assert agreement({"path": ["+ a", "+ b"], "AIC": 100.0}, theirs, 1e-6) == verdict


def row(case, seconds):
    return Row(case, case, "R step", ours=Side(seconds), theirs=Side(10.0), target=100)


def test_a_later_run_replaces_only_its_own_cases(tmp_path):
    path = tmp_path / "results.json"
    store.merge([row("a", 1.0)], "first", {"Machine": "old"}, path)
    store.merge([row("b", 2.0)], "first", {"Machine": "old"}, path)
    store.merge([row("a", 3.0)], "second", {"Machine": "new"}, path)
    rows, machines = store.load(path)
    assert rows == [row("a", 3.0), row("b", 2.0)]
    assert sorted(machine["Machine"] for machine in machines) == ["new", "old"]


def test_publishing_rewrites_only_what_is_between_the_markers(tmp_path):
    page = tmp_path / "benchmarks.md"
    shutil.copy(DOCS / page.name, page)
    old = page.read_text(encoding="utf-8")
    publish([row("search/spambase", 0.05), row("search/quality", 0.2)], [{}], tmp_path)
    new = page.read_text(encoding="utf-8")
    assert "| 50 ms | 10 s | 200× | 100× met |" in new
    assert "| 200 ms | 10 s | 50× | 100× MISSED |" in new
    assert new.split(START)[0] == old.split(START)[0]
    assert new.split(END)[1] == old.split(END)[1]
    assert (tmp_path / "speedup.png").stat().st_size
