"""What holds for every plot."""

import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

import glmkit
from glmkit import GlmkitError, GlmkitWarning, plots
from glmkit.plots.captions import term_title


def simulated(x="x", y="y", classes=("no", "yes"), n=120):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, n))
    events = a + b + rng.logistic(size=n) > 0
    frame = pd.DataFrame({x: a, "z": b, y: np.where(events, classes[1], classes[0])})
    frame.attrs["simulated"] = True
    return frame


def draw(name, frame, **options):
    x, z, y = frame.columns
    if name == "histogram":
        return plots.histogram(frame, x, **options)
    if name == "class_histograms":
        return plots.class_histograms(frame, x, y, **options)
    if name == "scatter_panels":
        return plots.scatter_panels(frame, z, by=y, **options)
    if name == "learning_curves":
        model = glmkit.glm(f"`{y}` ~ .", frame, solver=glmkit.GradientDescent(steps=20))
        return plots.learning_curves(model, frame, label=x, **options)
    if name == "lasso_path":
        return plots.lasso_path(glmkit.lasso(frame, y, strength=0.02), **options)
    selection = glmkit.stepwise(frame, y)
    if name == "effect":
        return plots.effect(selection, x, **options)
    if name == "stability":
        selection.validate(5, folds=2, repeats=1, n_jobs=1)
    return getattr(plots, name)(selection, **options)


def rendered(drawn):
    """The texts of a figure, once it has been drawn with no complaint."""
    figure = np.ravel(drawn)[0].figure
    with warnings.catch_warnings(action="error"):
        figure.set_dpi(30)
        FigureCanvasAgg(figure).draw()
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


NAMES = [name for name in plots.__all__ if name != "stability"]


@pytest.mark.parametrize("name", NAMES)
def test_a_new_figure_is_labelled_marked_and_known_to_pyplot(name):
    before = dict(matplotlib.rcParams)
    drawn = draw(name, simulated())
    assert "Simulated data" in [text.get_text() for text in rendered(drawn)]
    assert all(ax.get_xlabel() and ax.get_ylabel() for ax in np.ravel(drawn))
    assert pyplot.get_fignums() == [np.ravel(drawn)[0].figure.number]
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_on_the_callers_axes(name):
    frame = simulated("_x $^$", "_y $_$", ("_a $^$", "_b $^$"))
    frame.attrs.clear()
    given = Figure().subplots(1, 4 if name == "residual_diagnostics" else 1)
    drawn = draw(name, frame, ax=given)
    texts = [text.get_text() for text in rendered(drawn)]
    assert list(np.ravel(drawn)) == list(np.ravel(given))
    assert any("$^$" in text or "$_$" in text for text in texts)
    assert "Simulated data" not in texts
    assert not pyplot.get_fignums()


@pytest.mark.parametrize(
    "name", sorted({*plots.__all__} - {"coefficient_forest", "learning_curves"})
)
def test_variable_labels_and_the_users_own_name_the_axes(name):
    frame = simulated("q1", "q2")
    frame.attrs["labels"] = {"q1": "Age in years", "q2": "Replaced"}
    figure = np.ravel(draw(name, frame, labels={"q2": "Admitted"}))[0].figure
    texts = " ".join(text.get_text() for text in figure.findobj(Text))
    assert "Age in years" in texts or "Admitted" in texts
    assert "q1" not in texts
    assert "q2" not in texts
    assert "Replaced" not in texts
    assert frame.attrs["labels"]["q2"] == "Replaced"


def test_labels_reach_the_columns_inside_a_term():
    labels = {"x": "Age", "x y": "Dose", "log": "Diary"}
    assert term_title("log(x):`x y`:xx:log", labels) == "log(Age):Dose:xx:Diary"


def test_a_legend_keeps_leading_underscores(ax):
    plots.class_histograms(simulated(classes=("_a", "_b")), "x", "y", ax=ax)
    assert [text.get_text() for text in ax.get_legend().texts] == ["_a", "_b"]


@pytest.mark.parametrize("name", ["confusion_matrix", "decision_regions", "selection_path"])
def test_east_asian_names_are_drawn(name):
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("needs a Noto CJK font")
    with warnings.catch_warnings(action="error", category=GlmkitWarning):
        drawn = draw(name, simulated("价格 체중", "体重（kg）", ("いいえ", "예")))
    assert any("체중" in t.get_text() or "예" in t.get_text() for t in rendered(drawn))


def test_one_warning_where_no_font_will_do():
    unassigned = "\U000e0fff\U000e0ffe"
    frame = simulated(y=unassigned, classes=("a" + unassigned, "b" + unassigned))
    model = glmkit.glm(f"`{unassigned}` ~ x", frame)
    with pytest.warns(GlmkitWarning, match="No installed font") as caught:
        ax = plots.confusion_matrix(model)
    assert len(caught) == 1
    assert "a□□" in [text.get_text() for text in rendered(ax)]


@pytest.mark.parametrize(
    "name", ["scatter_panels", "observed_vs_predicted", "decision_regions", "residual_diagnostics"]
)
def test_many_rows_are_thinned_and_it_is_said(name):
    drawn = draw(name, simulated(n=30_000))
    for ax in np.ravel(drawn):
        assert sum(len(line.get_xdata()) for line in ax.lines) < 7_000
    assert any("of 30,000 rows" in text.get_text().replace("\n", " ") for text in rendered(drawn))


def test_a_refusal_names_the_remedy_and_leaves_no_figure():
    frame = simulated()
    classes, numbers = glmkit.glm("y ~ x", frame), glmkit.glm("z ~ x", frame)
    for call, words in [
        (lambda: plots.roc(frame), "fitted model first"),
        (lambda: plots.roc(numbers), "observed_vs_predicted"),
        (lambda: plots.roc(classes, frame[frame["y"] == "no"]), "one class"),
        (lambda: plots.roc(classes, ax=3), "1 matplotlib Axes"),
        (lambda: plots.calibration(classes, bins=0), "bins is 0"),
        (lambda: plots.decision_regions(classes), "numeric predictor"),
        (lambda: plots.fitted_curve(classes, x="z"), "Choose from 'x'"),
        (lambda: plots.selection_path(classes), "stepwise"),
        (lambda: plots.learning_curves(classes), "GradientDescent"),
        (lambda: plots.coefficient_forest(classes, terms=["xx"]), "Did you mean 'x'"),
        (lambda: plots.histogram(frame, "xx"), "Did you mean 'x'"),
        (lambda: plots.histogram(frame, "y"), "not a number"),
        (lambda: plots.histogram(frame[:0], "x"), "nothing to draw"),
        (lambda: plots.class_histograms(frame, "x", "z"), "120 classes"),
    ]:
        with pytest.raises(GlmkitError, match=words):
            call()
    assert not pyplot.get_fignums()


def test_dask_rows_are_summed_or_refused(ax):
    dd = pytest.importorskip("dask.dataframe")
    frame = simulated()
    model, parts = glmkit.glm("y ~ x", frame), dd.from_pandas(frame, npartitions=3)
    plots.roc(model, parts, ax=plots.roc(model, frame, ax=ax))
    first, second = (line.get_xydata() for line in ax.lines if line.get_gid() == "roc")
    assert np.allclose(first, second)
    with pytest.raises(GlmkitError, match="sample"):
        plots.observed_vs_predicted(model, parts)
