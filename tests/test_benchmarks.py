"""The benchmarks' verdicts and records. The figures here are made up, and nothing is timed."""

import math
import re
import shutil

import pytest

from benchmarks import store
from benchmarks.highlights import CHARTED, HEADLINES, SHORTFALLS
from benchmarks.publish import ROOT, publish
from benchmarks.rows import Row, Side, agreement
from benchmarks.suites import CASES, SUITES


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
    old, new = ({"glmkit": "2", "Machine": name} for name in ("old", "new"))
    store.merge([row("a", 1.0)], "first", old, path)
    store.merge([row("b", 2.0)], "first", old, path)
    store.merge([row("a", 3.0)], "second", new, path)
    rows, setups = store.load("2", path)
    assert rows == [row("a", 3.0), row("b", 2.0)]
    assert sorted(setup["Machine"] for setup in setups) == ["new", "old"]


def test_rows_of_another_version_are_left_out(tmp_path):
    path = tmp_path / "results.json"
    store.merge([row("a", 1.0)], "first", {"glmkit": "1"}, path)
    store.merge([row("b", 2.0)], "second", {"glmkit": "2"}, path)
    assert store.load("2", path) == ([row("b", 2.0)], [{"glmkit": "2"}])


def test_a_wide_margin_is_not_called_the_same():
    assert agreement({"slopes": [1.0]}, {"slopes": [1.05]}, 0.1) == "slopes within 10%"


def test_cases_have_names_of_their_own_and_the_highlights_find_them():
    assert len(CASES) == sum(map(len, SUITES.values()))
    assert {*CHARTED, *HEADLINES} <= set(CASES)
    assert [names for names in SHORTFALLS if not any(re.search(names, n) for n in CASES)] == []


def test_publishing_shows_every_shortfall_and_leaves_the_prose(tmp_path):
    for folder in ("docs", "benchmarks"):
        (tmp_path / folder).mkdir()
    page = tmp_path / "docs/benchmarks.md"
    shutil.copy(ROOT / "docs/benchmarks.md", page)
    old = page.read_text(encoding="utf-8")
    rows = [
        row("search/spambase", 0.05),
        row("search/fertility", 0.2),
        Row("fit/million", "", "a slow peer", ours=Side(1.0), theirs=Side(9.0)),
        Row("fit/million", "", "a quick peer", ours=Side(1.0), theirs=Side(3.0)),
        Row("read/small", "", "pandas", ours=Side(4.0), theirs=Side(1.0)),
    ]
    publish(rows, [{"Machine": "An abacus"}], tmp_path)

    new = page.read_text(encoding="utf-8")
    assert "| 1 s | – | a quick peer | 3 s | 3× |" in new
    assert "a slow peer" not in new
    assert "| search/fertility, against R step | 50× | 100× | The cause is not known. |" in new
    assert "| A small file, or one small fit | 0.25× |  |" in new
    assert "are 50× to 200× as quick" in new
    assert "spambase, against" not in new
    assert "An abacus" in new
    blocks = re.compile(r"<!-- \w+ -->.*?<!-- end -->", re.DOTALL)
    assert blocks.split(new) == blocks.split(old)
    assert (tmp_path / "docs/speedup.png").stat().st_size

    full = (tmp_path / "benchmarks/results.md").read_text(encoding="utf-8")
    measured, absent = full.split("Not measured")
    assert "| 50 ms | 10 s | 200× | 100× met |" in measured
    assert "| 200 ms | 10 s | 50× | 100× MISSED |" in measured
    assert "`search/ames`" in absent
    assert "`search/spambase`" not in absent
