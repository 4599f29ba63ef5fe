"""What every study owes its reader, and the command's refusals."""

import ast
import re
import warnings
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from matplotlib.text import Text

import analyses
import glmkit
from analyses import STUDIES
from analyses.__main__ import main
from analyses.study import Study

STAND_INS = ("wine", "ambulance", "quality", "birthweight", "admissions")
SIMULATED = ("linear", *STAND_INS)
PARTLY_SIMULATED = ("spam", "insect")
FIGURES = {
    "linear": "line",
    "spam": "histograms curve path roc confusion",
    "wine": "price_over_time panels",
    "ambulance": "histogram panels by_temperature",
    "quality": "panels roc stability intervals lasso_path",
    "chd": "sigmoid line_and_curve separable",
    "insect": "line curve roc regions",
    "mushroom": "path confusion",
    "iris": "regions_one-vs-rest regions_multinomial confusion",
    "birthweight": "loss accuracy odds_ratios",
    "admissions": "boundary raw scaled stopping",
}


@pytest.mark.parametrize("study", FIGURES)
def test_a_study_writes_its_figures_and_prints_its_lesson(shipped, study):
    figures = {path.stem: path.read_bytes() for path in (shipped.folder / study).glob("*.png")}
    assert set(figures) == set(FIGURES[study].split())
    assert all(content.startswith(b"\x89PNG") for content in figures.values())
    assert shipped.text(study) in shipped.printed


@pytest.mark.parametrize("study", STUDIES)
def test_held_out_figures_are_printed_beside_a_constant(shipped, study):
    lines = shipped.text(study).splitlines()
    assert any(re.search("SSE +SSE of a constant +Correlation", line) for line in lines)
    for label, score in shipped.metrics(study)["held_out"].items():
        assert not score["training"]
        figures = f" {score['baseline_sse']:.4f} +{score['correlation']:.4f}"
        assert any(line.startswith(label) and re.search(figures, line) for line in lines)


@pytest.mark.parametrize("study", STUDIES)
def test_the_first_line_says_whether_data_is_simulated(shipped, study):
    first = shipped.text(study).splitlines()[0]
    assert first.endswith("(simulated data)") == (study in SIMULATED)
    assert first.endswith("(partly simulated data)") == (study in PARTLY_SIMULATED)
    assert shipped.metrics(study)["simulated"] == ("simulated" in first)


@pytest.mark.parametrize("study", SIMULATED)
def test_every_table_of_a_stand_in_says_so_first(shipped, study):
    tables = [name for name in shipped.files(study) if name.endswith(".md")]
    assert tables
    for name in tables:
        assert "simulated" in shipped.text(study, name).splitlines()[0].lower(), name


@pytest.mark.parametrize("study", SIMULATED)
def test_every_figure_of_a_stand_in_says_so(repeated, study):
    figures = (repeated.folder / study).glob("*.png")
    marked = {path.stem for path in figures if "Simulated data" in path.read_text("utf-8")}
    assert marked == set(FIGURES[study].split())


def test_the_wine_figures_need_no_japanese_font(tmp_path, monkeypatch):
    save, drawn = Figure.savefig, []

    def look(figure, *args, **options):
        save(figure, *args, **options)
        drawn.extend(text.get_text() for text in figure.findobj(Text))

    monkeypatch.setattr(Figure, "savefig", look)
    assert CliRunner().invoke(main, ["wine", "--out", str(tmp_path)]).exit_code == 0
    assert "+ Harvest rain (mm)" in drawn  # from the report's path
    assert [text for text in drawn if re.search("[\u3040-\u9fff]", text)] == []


@pytest.mark.parametrize("study", ["spam", "wine", "ambulance", "quality"])
def test_the_main_analyses_write_a_report(shipped, study):
    body = shipped.text(study, "report.html").partition("<body")[2].partition(">")[2]
    first = re.sub("<[^>]*>", "", body).strip().splitlines()[0]
    assert ("simulated" in first.lower()) == (study in STAND_INS)
    assert "SSE" in body


@pytest.mark.parametrize("study", STAND_INS)
def test_originals_replace_every_file_of_a_stand_in(shipped, originals, study):
    assert set(originals.files(study)) == set(shipped.files(study)) - {"truth.md"}
    assert "simulated" not in originals.text(study).lower()
    assert not originals.metrics(study)["simulated"]


def test_a_second_run_gives_the_same_numbers_and_tables(shipped, repeated):
    for study in STUDIES:
        assert repeated.files(study) == shipped.files(study)
        for name in shipped.files(study):
            if name.endswith((".json", ".md", ".txt", ".html")):
                assert repeated.text(study, name) == shipped.text(study, name), (study, name)


@pytest.mark.parametrize("study", ["chd", "mushroom", "iris"])
def test_separation_is_told_in_sentences(shipped, study):
    assert re.search(r"glmkit warns\. .*Separation: ", shipped.prose(study))
    assert "Warning" not in shipped.printed


def test_other_warnings_are_not_swallowed(tmp_path):
    with pytest.warns(UserWarning, match="unforeseen"):
        Study(tmp_path).conduct(lambda study: warnings.warn("unforeseen", stacklevel=1))


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_uses_only_the_public_api(study):
    source = (Path(analyses.__file__).parent / f"{study}.py").read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("glmkit"):
            assert node.module == "glmkit"
            assert {alias.name for alias in node.names} <= set(glmkit.__all__)
        if isinstance(node, ast.Attribute):
            assert node.attr != "record"
            assert not node.attr.startswith("_")


def test_an_unknown_name_is_refused_before_anything_runs(tmp_path):
    result = CliRunner().invoke(main, ["chd", "whine", "--out", str(tmp_path)])
    assert result.exit_code == 2
    assert "'whine'" in result.output
    assert "'wine'" in result.output
    assert not list(tmp_path.iterdir())


def test_a_missing_original_is_explained_and_writes_nothing(tmp_path, monkeypatch):
    def absent(name):
        raise glmkit.GlmkitError(f"Cannot load {name!r}.")

    monkeypatch.setattr(glmkit.datasets, "load", absent)
    result = CliRunner().invoke(main, ["quality", "--originals", "--out", str(tmp_path)])
    assert result.exit_code == 1
    assert "The quality study stopped. Cannot load 'quality'." in result.output
    assert "leave out --originals" in result.output
    assert not list(tmp_path.iterdir())


def test_a_file_in_the_way_is_named_and_kept(tmp_path):
    (tmp_path / "chd").write_text("mine")
    result = CliRunner().invoke(main, ["chd", "--out", str(tmp_path)])
    assert result.exit_code == 1
    assert "The chd study stopped" in result.output
    assert (tmp_path / "chd").read_text() == "mine"
