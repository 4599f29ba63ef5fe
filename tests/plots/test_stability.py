import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import glmkit


def test_bars_are_the_inclusion_and_marks_are_the_noise():
    selection = glmkit.stepwise(glmkit.datasets.load("birthwt"), "low", exclude="bwt")
    with pytest.raises(glmkit.GlmkitError, match="Call validate"):
        glmkit.plots.stability(selection)
    found = selection.validate(10, folds=2)
    for given in (selection, found):
        ax = glmkit.plots.stability(given, ax=Figure().subplots())
        names = [text.get_text() for text in ax.get_yticklabels()]
        bars = {names[round(bar.get_center()[1])]: bar.get_width() for bar in ax.patches}
        assert bars == found.inclusion.to_dict()
        assert ax.lines[0].get_xdata().tolist() == found.stability["noise"].tolist()


def test_a_long_list_is_cut_and_says_so():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 60))).add_prefix("x")
    frame.attrs["simulated"] = True
    selection = glmkit.stepwise(frame, "x0", criterion="ebic")
    ax = glmkit.plots.stability(selection.validate(2, folds=2), ax=Figure().subplots())
    assert len(ax.patches) == len(selection.terms) + 40
    assert f"{59 - len(ax.patches)} rarer terms" in ax.texts[0].get_text().replace("\n", " ")
    assert ax.get_title("right") == "Simulated data"


def test_a_lasso_has_no_figure_for_noise_and_so_no_legend_for_it(ax):
    selection = glmkit.lasso(glmkit.datasets.load("birthwt"), "low ~ lwt + ftv", strength=0.05)
    glmkit.plots.stability(selection.validate(2, folds=2, repeats=1, n_jobs=1), ax=ax)
    assert [text.get_text() for text in ax.get_legend().texts] == ["Chosen", "Not chosen"]


def test_a_validation_has_the_labels_of_its_data(ax):
    births = glmkit.datasets.load("birthwt")
    births.attrs["labels"] = {"lwt": "Weight", "ftv": "Replaced"}
    found = glmkit.stepwise(births, "low ~ log(lwt) + ftv").validate(2, folds=2, n_jobs=1)
    glmkit.plots.stability(found, labels={"ftv": "Visits"}, ax=ax)
    assert {text.get_text() for text in ax.get_yticklabels()} == {"log(Weight)", "Visits"}
