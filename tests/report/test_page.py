import base64
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit import GlmkitError
from glmkit.messages import say
from glmkit.report import write_report
from glmkit.report.methods import methods
from glmkit.report.subject import Subject
from tests.saved_models.cases import CASES, FOLDER, simulated

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")  # the separated case

DATA, NEW = simulated(), simulated(60, seed=2)


class Page(HTMLParser):
    """A report as a reader meets it."""

    def __init__(self, model, folder, data=None):
        super().__init__()
        model.report(folder / "report.html", data)
        self.source = (folder / "report.html").read_text(encoding="utf-8")
        self.tags, self.links, self.lines = set(), [], []
        self.feed(self.source[self.source.index("<body>") :])
        self.text = " ".join(self.lines)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.lines += [data.strip()] if data.strip() else []

    def after(self, label):
        return self.lines[self.lines.index(label) + 1]

    @property
    def pictures(self):
        return [base64.b64decode(link.split(",")[1]) for link in self.links if link[0] != "#"]


@pytest.fixture
def no_pictures(monkeypatch):
    """Drawing takes most of a report's time."""
    monkeypatch.setattr("glmkit.report.sections.pictures", lambda *given, **sizes: [])


@pytest.fixture
def no_rendering(monkeypatch):
    """The plots are made, but not laid out and written."""
    monkeypatch.setattr("glmkit.report.elements._embedded", lambda figure: "data:,")


@pytest.fixture(scope="module")
def births(tmp_path_factory):
    train, test = glmkit.split(glmkit.datasets.load("birthwt"), 140, seed=7)
    selection = glmkit.stepwise(train, "low", exclude="bwt")
    selection.validate(10, seed=5, n_jobs=1, folds=3, repeats=1)
    return selection, train, test, Page(selection, tmp_path_factory.mktemp("births"), test)


def test_the_page_holds_the_whole_analysis(births):
    selection, train, test, page = births
    predicted = selection.predict(test)
    assert page.after("Held-out SSE") == f"{((test['low'] - predicted) ** 2).sum():.2f}"
    assert page.after("Held-out correlation") == f"{np.corrcoef(test['low'], predicted)[0, 1]:.3f}"
    assert f"against {((test['low'] - train['low'].mean()) ** 2).sum():.2f} for a" in page.text
    for term, reason in selection.excluded.itertuples(index=False):
        assert f"{term} {reason}" in page.text
    for finding in selection.check():
        assert finding.remedy in page.text
    for words in ("Hosmer and Lemeshow", "Odds ratio", "Selected", "Corrected", "chosen <- step("):
        assert words in page.text
    assert page.after("Seeds") == "7 for the split and 5 for the validation."
    assert "imulated" not in page.text
    assert "training figures" not in page.text


def test_the_page_asks_for_nothing_outside(births):
    page = births[-1]
    assert not page.tags & {"script", "iframe", "link", "object"}
    assert all(link.startswith(("#", "data:image/svg+xml")) for link in page.links)
    assert all(f'id="{link[1:]}"' in page.source for link in page.links if link[0] == "#")
    assert not re.search(r"url\(|@import|https?:", page.source)
    assert len(page.pictures) == 13
    for picture in page.pictures:
        assert ElementTree.fromstring(picture).tag.endswith("svg")


def test_the_code_on_the_page_repeats_the_run(births):
    selection, *_, page = births
    scope = {"data": glmkit.datasets.load("birthwt")}
    exec(page.after("In Python").replace("seed=5", "seed=5, n_jobs=1"), scope)
    assert scope["model"].params.equals(selection.params)
    assert scope["model"].validation.performance.equals(selection.validation.performance)


def test_the_same_inputs_give_the_same_bytes(tmp_path):
    with matplotlib.rc_context({"axes.facecolor": "black", "font.size": 20}):
        CASES["best_subset"](DATA).report(tmp_path / "here.html", NEW)
    script = (
        "import sys; from tests.saved_models.cases import CASES, simulated\n"
        "CASES['best_subset'](simulated()).report(sys.argv[1], simulated(60, seed=2))"
    )
    command = [sys.executable, "-c", script, tmp_path / "there.html"]
    subprocess.run(command, check=True, cwd=FOLDER.parents[1])
    assert (tmp_path / "here.html").read_bytes() == (tmp_path / "there.html").read_bytes()


@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_model_reports_and_so_does_its_saved_file(name, tmp_path, no_pictures):
    model = CASES[name](DATA)
    model.save(tmp_path / "m.json")
    loaded = glmkit.load(tmp_path / "m.json")
    # With one or two columns some new rows equal old ones, and then only the index can tell.
    new = NEW.set_axis(NEW.index + len(DATA))
    page, later = Page(model, tmp_path, new), Page(loaded, tmp_path, new)
    assert page.lines[0] == later.lines[0] == "Simulated data."
    assert not re.search(r"\b(nan|inf)\b|\bNone\b(?! left|:)", page.text + later.text)
    # A saved model cannot tell that the rows were held out.
    assert page.after("Held-out SSE") == later.after("Given rows' SSE")
    for label in ("Outcome hash", "In Python"):
        assert page.after(label) == later.after(label)
    subject = Subject.of(loaded.record, NEW, None, 0.5)
    assert "held-out" not in methods(subject)
    assert methods(replace(subject, scored="held-out")) in page.text
    assert "A saved model has no training rows" in later.text
    assert "no rows to predict" in Page(loaded, tmp_path).text


@pytest.mark.parametrize(("name", "count"), [("multinomial", 5), ("separated", 2), ("trials", 8)])
def test_awkward_models_get_the_plots_that_suit_them(name, count, tmp_path):
    assert len(Page(CASES[name](DATA), tmp_path).pictures) == count


def test_training_rows_are_never_called_held_out(tmp_path, no_pictures):
    train, _ = glmkit.split(DATA, 100, seed=1)
    model = glmkit.glm("y ~ x", train)
    assert "These are training figures" in Page(model, tmp_path).text
    for data in (train, train.reset_index(drop=True)):
        assert "These are training figures" in Page(model, tmp_path, data).text
    model.save(tmp_path / "model.json")
    page = Page(glmkit.load(tmp_path / "model.json"), tmp_path, train.head(20))
    assert "cannot be told whether" in page.text
    assert "held-out" not in page.text.lower()
    for data in (train.head(20), DATA):
        page = Page(model, tmp_path, data)
        assert "not held-out figures" in page.text
        assert "Held-out SSE" not in page.text
        assert "We tested" not in page.text


def test_the_data_hash_follows_the_cells_that_were_read(tmp_path, no_pictures):
    def data_hash(data):
        selection = glmkit.stepwise(data, "y", candidates=["x", "noise"])
        return Page(selection, tmp_path).after("Data hash")

    changed = DATA.copy()
    changed.loc[5, "noise"] += 1e-9
    assert data_hash(changed) != data_hash(DATA) == data_hash(DATA[::-1].assign(cost=0))


@pytest.mark.parametrize(
    ("fit", "seeds"),
    [
        (lambda: glmkit.lasso(DATA, "y ~ x + noise", folds=3, seed=6), "6 for the folds"),
        (lambda: glmkit.glm("y ~ x", DATA, penalty=glmkit.Ridge("cv")), "0 for the folds"),
        (lambda: glmkit.lasso(DATA, "y ~ x + noise", strength=0.1), "None"),
        (lambda: glmkit.glm("y ~ x", DATA, penalty=glmkit.Ridge(1)), "None"),
    ],
)
def test_a_cross_validated_penalty_has_its_seed_named(fit, seeds, tmp_path, no_pictures):
    assert Page(fit(), tmp_path).after("Seeds").startswith(seeds)


def test_simulated_test_rows_are_announced(tmp_path, no_pictures):
    real = DATA.copy()
    real.attrs = {}
    assert Page(glmkit.glm("y ~ x", real), tmp_path, NEW).lines[0] == "Simulated data."


def test_a_users_text_stays_text(tmp_path):
    name, level = "</title><script>a()</script>{{ 7*7 }}$\\x$", '"><iframe>\u202e'
    data = DATA[["ill", "x", "group"]].rename(columns={"ill": name, "x": f"<b>{name}"})
    data["group"] = data["group"].replace("west", level)
    data.attrs = {"source": "<marquee>"}
    page = Page(glmkit.stepwise(data, name, keep="group"), tmp_path)
    assert not re.search("<(script|iframe|marquee|b)>|\u202e", page.source)
    assert f"Logistic regression of {name}" in page.lines


def test_the_analysts_notes_head_the_page(tmp_path, no_pictures):
    record, path = CASES["aliased"](DATA).record, tmp_path / "report.html"
    for notes in ("Why <this> model", ["First", "Why <this> model"]):
        write_report(record, path, notes=notes)
        assert "<p>Why &lt;this&gt; model</p>" in path.read_text("utf-8").split("</header>")[0]
    write_report(record, path, notes=say("See {check()} on {}.", "a\u202e"))
    assert "\u202e" not in path.read_text("utf-8")
    with pytest.raises(GlmkitError, match="notes= is 3"):
        write_report(record, path, notes=3)


def test_a_dask_model_says_what_is_left_out(tmp_path, no_rendering):
    rows = pytest.importorskip("dask.dataframe").from_pandas(DATA, npartitions=3)
    page = Page(glmkit.stepwise(rows, "ill", candidates=["x", "z", "noise"]), tmp_path)
    in_memory = glmkit.stepwise(DATA, "ill", candidates=["x", "z", "noise"])
    assert page.after("Training SSE") == f"{in_memory.evaluate().sse:.2f}"
    assert "The residual plots are left out" in page.text
    assert page.after("Data hash") == Page(in_memory, tmp_path).after("Data hash")


def test_bad_input_leaves_the_earlier_page(tmp_path):
    model, path = CASES["aliased"](DATA), tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(GlmkitError, match="'x'"):
        model.report(path, NEW.drop(columns="x"))
    with pytest.raises(GlmkitError, match=r"\.html"):
        model.report(tmp_path / "report.pdf")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def _search(**options):
    return lambda data: glmkit.stepwise(data, "ill", candidates=["x", "noise", "group"], **options)


@pytest.mark.parametrize(
    ("fit", "said", "unsaid"),
    [
        ("factors", ["of ill = no", "odds ratios with 95% profile", "158 of 160"], ["selection"]),
        ("scaling", ["least squares", "prior weights given by w", "Wald t"], ["profile"]),
        ("exposure", ["a Poisson regression", "logarithm of years", "rate ratios"], ["Pearson"]),
        ("quasi", ["quasi-likelihood", "Pearson", "offset was noise"], ["maximum"]),
        ("gamma", ["without an intercept", "ratios of means"], []),
        ("multinomial", ["compared with a"], ["kind ="]),
        ("firth", ["Firth", "penalised likelihood-ratio"], ["Wald", "separation"]),
        ("separated", ["separation"], ["We report"]),
        ("aliased", ["no estimate for twice"], []),
        ("descent", ["strength 2", "gradient descent", "20 steps"], ["95%"]),
        ("stepwise", ["seed 3, stratified by ill", "included z", "both directions"], []),
        ("p_values", ["F tests (p < 0.01 to enter and p > 0.2 to leave)"], ["AIC"]),
        ("best_subset", ["branch and bound", "(BIC)", "McCloskey"], ["time limit", "stepwise"]),
        (_search(direction="backward"), ["backward elimination", "the full model"], ["alone"]),
        (_search(start=["noise"], criterion=3), ["the model with noise", "k = 3"], ["full"]),
        (_search(direction="forward", criterion=glmkit.PValues()), ["to enter"], ["to leave"]),
        (_search(criterion="qaic"), ["QAIC, with the dispersion fixed"], []),
    ],
)
def test_the_methods_follow_the_options(fit, said, unsaid):
    paragraph = methods(Subject.of(CASES.get(fit, fit)(DATA).record, None, None, 0.5))
    assert [words for words in said if words not in paragraph] == []
    assert [words for words in [*unsaid, "held-out"] if words in paragraph] == []


def test_dates_are_shown_as_dates(tmp_path, no_rendering):
    days = pd.to_datetime(["1969-12-30", "1970-01-02", "1970-01-03", "1970-01-09"])
    model = glmkit.glm("y ~ day", pd.DataFrame({"y": [1.5, 3.0, 2.5, 7.0], "day": days}))
    assert "day date, in days 1970-01-03 1969-12-30 1970-01-09" in Page(model, tmp_path).text


def test_tuple_labels_and_extended_floats_are_reported(tmp_path, no_rendering):
    births = glmkit.datasets.load("birthwt")[["low", "lwt"]].astype({"lwt": "longdouble"})
    frame = births.set_axis([("a", "low"), ("a", "lwt")], axis=1)
    glmkit.stepwise(frame, ("a", "low")).report(tmp_path / "page.html", frame)
    assert "These are training figures" in (tmp_path / "page.html").read_text("utf-8")


def test_reports_in_threads_leave_each_other_and_the_style_alone(tmp_path):
    model, paths = glmkit.glm("y ~ x", DATA[:30]), [tmp_path / f"{name}.html" for name in "abc"]
    with matplotlib.rc_context({"font.size": 17}):
        before = matplotlib.rcParams.copy()
        model.report(paths[0])
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(model.report, paths[1:]))
        assert matplotlib.rcParams.copy() == before
    assert len({path.read_bytes() for path in paths}) == 1
