"""The manual's examples run and print what it shows, and its links lead somewhere."""

import re
import shlex
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit import cli
from tools import api_page
from tools.printouts import DOCS, PAGES, TOP, renewed

README = PAGES[0]


def read(page):
    return page.read_text("utf-8")


def prose(page):
    return re.sub(r"^```.*?^```", "", read(page), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def words_and_numbers(text):
    parts = re.split(r"(\d+\.\d+)", text)
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]


def phrases():
    """The code in the last column of each of the phrase book's tables that ends "In glmkit"."""
    tables = re.findall(r"In glmkit \|\n((?:\|.*\n)+)", read(DOCS / "from-r.md"))
    cells = [row.split("|")[-2] for table in tables for row in table.splitlines()]
    return re.findall(r"`(.*?)`", " ".join(cells))


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if "```python" in read(p)], ids=lambda p: p.name)
def test_examples_run_and_print_what_is_shown(page):
    shown, real = read(page), renewed(page)
    if page.name == "walk-through-prediction.md":
        # Imputed resamples differ a little between processors, which can move a last digit.
        shown, real = words_and_numbers(shown), pytest.approx(words_and_numbers(real), abs=0.011)
    assert shown == real, "Renew the printouts with: python -m tools.printouts"


def test_a_stale_printout_is_renewed_and_other_text_is_kept(tmp_path):
    text = "```python\nx = 2\n```\n\nAnd:\n\n```text\nkept\n```\n\n"
    text += "```python\nprint(x)\n```\n\n```text\n{}\n```\n"
    page = tmp_path / "page.md"
    page.write_text(text.format(1))
    assert renewed(page) == text.format(2)


@pytest.mark.parametrize("page", [README, DOCS / "command-line.md"], ids=lambda page: page.name)
def test_commands_run(page):
    glmkit.datasets.load("birthwt").to_excel("births.xlsx", index=False)
    commands = re.findall(r"^glmkit (\S+ \S+\.(?:xlsx|json) .*)", read(page), re.M)
    assert commands
    for command in commands:
        quick = command.replace("--validate 200", "--validate 5")
        assert cli.run(shlex.split(quick)) == 0, command


def test_every_line_of_the_phrase_book_runs():
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 120))
    d = pd.DataFrame({"x": x, "z": z, "n": 30, "psu": np.arange(120) % 20})
    d["y"] = random.binomial(1, 1 / (1 + np.exp(-x)))
    d["k"] = random.negative_binomial(2, 0.5, 120)
    d["w"], d["t"] = random.uniform(1, 3, (2, 120))
    d["g"] = pd.Categorical(random.choice(list("abc"), 120), ordered=True)
    d.loc[:3, "z"] = np.nan
    names = {name: getattr(glmkit, name) for name in glmkit.__all__}
    names |= {
        "d": d,
        "new": d[:5],
        "m": glmkit.glm("y ~ x + g", d),
        "small": glmkit.glm("y ~ x", d),
    }
    assert len(phrases()) > 50
    with warnings.catch_warnings():
        warnings.simplefilter("error", glmkit.GlmkitWarning)
        for phrase in phrases():
            eval(compile(phrase, phrase, "eval"), names)
    plt.close("all")


def test_the_api_page_is_current_and_has_every_name():
    api = read(api_page.PAGE)
    assert api == api_page.page(), "Renew docs/api.md with: python -m tools.api_page"
    names = [*glmkit.__all__, *(name for name in dir(glmkit.Selection) if name[0] != "_")]
    assert [name for name in names if not re.search(rf"`(\w+\.)?{name}\b", api)] == []


@pytest.mark.parametrize(
    "page", [*PAGES, TOP / "CHANGELOG.md", TOP / "data" / "README.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for path, anchor in re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)#"]*)#?([^)"]*)', text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(README)] == []
