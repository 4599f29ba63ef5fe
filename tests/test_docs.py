"""The manual's examples run, and its links lead somewhere."""

import re
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import glmkit

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", glmkit.GlmkitWarning)
        for block in blocks(page, "python"):
            exec(compile(block, page.name, "exec"), names)
    plt.close("all")


def test_the_readme_shows_its_examples_real_output(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(PAGES[0], "python")[0], {})
    assert capsys.readouterr().out.split() == blocks(PAGES[0], "text")[0].split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page_and_the_api_page_every_name():
    readme, api = PAGES[0].read_text("utf-8"), (TOP / "docs" / "api.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    names = [*glmkit.__all__, *(name for name in dir(glmkit.Selection) if name[0] != "_")]
    assert [name for name in names if not re.search(rf"`(\w+\.)?{name}\b", api)] == []
