import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit import GlmkitError
from glmkit.datasets import load


@pytest.mark.parametrize(
    "term", ["age", "scale(age)", "center(age)", "minmax(age)", "I(1 - age / 10)", "poly(age, 1)"]
)
def test_one_predictor_in_its_own_units(term):
    found = glmkit.glm(f"chd ~ {term}", load("chd")).decision_boundary()
    assert found == pytest.approx(51.0141, abs=5e-5)


def test_the_insects():
    insect = load("insect")
    assert glmkit.glm("sex ~ mass", insect).decision_boundary() == pytest.approx(1.147549, abs=1e-6)
    line = glmkit.glm("sex ~ mass", insect, family="gaussian")
    assert line.decision_boundary() == pytest.approx((0.5 + 0.43007818) / 0.74825276)


def test_a_column_far_from_zero():
    chd = load("chd")
    found = glmkit.glm("chd ~ scale(age)", chd.assign(age=chd["age"] + 1e9)).decision_boundary()
    assert found - 1e9 == pytest.approx(51.0141, abs=1e-4)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize("term", ["age", "log(age)", "ns(age, 2)"])
def test_the_probability_there_is_the_threshold(term, link):
    model = glmkit.glm(f"chd ~ {term}", load("chd"), link=link)
    there = pd.DataFrame({"age": [model.decision_boundary(threshold=0.3)]})
    assert model.predict(there).item() == pytest.approx(0.3)


@pytest.mark.parametrize("right", ["scale(exam1) + minmax(exam2)", "I(exam1 - exam2) + exam2"])
def test_two_predictors_give_a_line(right):
    model = glmkit.glm(f"admitted ~ {right}", load("exam_simulated"))
    line, x = model.decision_boundary(threshold=0.7), np.array([30.0, 90.0])
    assert np.allclose(model.predict(pd.DataFrame({line.x: x, line.y: line(x)})), 0.7)
    above = model.predict(pd.DataFrame({line.x: x, line.y: line(x) + 1})) > 0.7
    assert (above == line.event_above).all()


@pytest.mark.parametrize(
    ("formula", "name", "words"),
    [
        ("chd ~ age", "chd_separated", "separated"),
        ("chd ~ 1", "chd", "has 0"),
        ("age ~ chd", "chd", "two classes"),
        ("low ~ age + lwt + ui", "birthwt", "has 3"),
        ("low ~ C(race)", "birthwt", "numeric predictors, not 'race'"),
        ("low ~ age * lwt", "birthwt", "not a straight line"),
        ("low ~ log(age)", "birthwt", "never crosses"),
        ("Species ~ Sepal.Width", "iris", "decision_regions"),
    ],
)
@pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
def test_refusals(formula, name, words):
    with pytest.raises(GlmkitError, match=words):
        glmkit.glm(formula, load(name)).decision_boundary()


def test_two_crossings_are_named():
    iris = load("iris").assign(y=lambda frame: frame["Species"] == "versicolor")
    with pytest.raises(GlmkitError, match=r"crosses 0.5 at \S+, \S+, so"):
        glmkit.glm("y ~ poly(Petal.Length, 2)", iris).decision_boundary()
