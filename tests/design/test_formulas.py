import json
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import patsy
import pytest

from glmkit.design import Roles, model_design
from glmkit.errors import GlmkitError
from glmkit.saving.fields import Fields
from glmkit.saving.recipes import read_recipe, write_recipe
from tests.plain import dense

R = json.loads(Path(__file__).with_name("matrices.json").read_text())


def matrix(formula, data):
    return dense(model_design(formula, data, Roles()).arrays.parts)


@pytest.mark.parametrize("case", R["cases"], ids=lambda case: case["formula"])
def test_columns_are_those_of_r_and_survive_saving(case):
    data = pd.DataFrame(R["data"])
    design = model_design(case["formula"], data, Roles())
    np.testing.assert_allclose(dense(design.arrays.parts), case["matrix"], rtol=1e-11, atol=1e-12)
    recipe = read_recipe(Fields(json.loads(json.dumps(write_recipe(design.recipe)))))
    assert recipe == design.recipe == pickle.loads(pickle.dumps(design.recipe))
    assert model_design(recipe.formula, data, Roles()).recipe == recipe
    if "new" in case:
        arrays, _ = recipe.encode(pd.DataFrame(R["new"]), response=False)
        np.testing.assert_allclose(dense(arrays.parts), case["new"], rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize(
    "term", ["cr(x, df=4)", "cr(x, df=4, constraints='center')", "cr(x, knots=[3, 5])", "center(x)"]
)
def test_functions_of_patsy(data, term):
    np.testing.assert_allclose(matrix(f"y ~ {term}", data), patsy.dmatrix(term, data), atol=1e-12)


def test_labels_and_order(data):
    recipe = model_design("y ~ x:b + C(a, Treatment('q')) + x + b:x", data, Roles()).recipe
    assert recipe.labels == ("Intercept", "a[p]", "a[r]", "x", "x:b[v]")
    factor = recipe.terms[0]
    assert (factor.name, factor.variables[0].reference, factor.columns) == ("a", "q", range(1, 3))
    assert factor.levels == (("p",), ("r",))


@pytest.mark.parametrize(
    "name",
    [
        *(
            "a b",
            "x-z",
            "1",
            "2020",
            "class",
            "C",
            "I",
            "Q",
            "np",
            "体重（kg）",
            "µg",
            "ｘ",
            7,
            ".",
        ),
        *("TRUE", "a`b\\", 'say "so"', "a:b", "y ~ x", "__import__('os').abort()", "", "a\nb"),
    ],
)
def test_any_name_works(data, name):
    frame = data[["y", "x", "z"]].rename(columns={"z": name})
    design = model_design("y ~ .", frame, Roles())
    assert design.recipe.labels == ("Intercept", "x", str(name))
    np.testing.assert_array_equal(matrix(design.recipe.formula, frame)[:, 2], data["z"])
    assert read_recipe(Fields(write_recipe(design.recipe))) == design.recipe


def test_labels_are_unique(data):
    frame = data.assign(**{"Intercept": data["z"], "b[v]": data["x"]})
    labels = model_design('y ~ Intercept + b + Q("b[v]")', frame, Roles()).recipe.labels
    assert labels == ("Intercept", "`Intercept`", "b[v]", "`b[v]`")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ . - cuont", "Did you mean 'count'"),
        ("y ~ x**2", r"I\(x\*\*2\)"),
        ("y ~ log(x)^2", r"I\(log\(x\)\^2\)"),
        ("y ~ I(x - x.mean())", "cannot call 'x.mean'"),
        ("y ~ __import__('os')", "cannot call"),
        ("y ~ I(x[0])", "Cannot read"),
        ("y ~ (1 | a)", "Random effects"),
        ("y ~ 2020", "`2020`"),
        ("y ~ x +", "found the end"),
        ("~ x", "no response"),
        ("y ~ x + y", "explain itself"),
        ("won + count ~ x", "cbind"),
        ("y ~ log(z)", r"log\(z\) is nan in row 1\d\d, where 'z' is -"),
        ("y ~ I(log(z) > 0)", "is nan in row"),
        ("y ~ log(a)", "'q' in row 100"),
        ("y ~ I(0 < x < 5)", "single comparisons"),
        ("y ~ log(poly(x, 2))", "not one number"),
        ("y ~ poly(won, 2)", "3 distinct values"),
        ("y ~ C(a, ref='s')", "'p', 'q', 'r'"),
        ("y ~ x:offset(z)", "only be added"),
        ("y ~ bs(x, knots=20)", "between its two bounds"),
        ("y ~ bs(x, df=1e9)", "limit"),
        ("y ~ poly(x, 1e9)", "from 1 to 30"),
        pytest.param("y ~ " + "x + " * 60_000 + "x", "limit", id="long"),
        pytest.param("y ~ " + "(" * 500 + "x" + ")" * 500, "limit", id="deep"),
        pytest.param("y ~ " + "-" * 500 + "x", "limit", id="signs"),
        pytest.param("y ~ " + "*".join(f"I(x+{i})" for i in range(40)), "limit", id="terms"),
        pytest.param("y ~ " + ":".join(f"I(x+{i})" for i in range(40)), "limit", id="degree"),
        pytest.param("y ~ " + '"\\' * 90_000, "Cannot read", id="unclosed"),
        ("y ~ C(x):C(z):a", "limit of 5,000 columns"),
    ],
)
def test_refusals(data, formula, message):
    with pytest.raises(GlmkitError, match=message):
        model_design(formula, data, Roles())


def test_formulas_just_inside_the_limits(data):
    deep = "y ~ " + "I(1 + 1 * " * 30 + "x" + ")" * 30
    np.testing.assert_allclose(matrix(deep, data)[:, 1], data["x"] + 30)
    wide = "y ~ " + " + ".join(f"I(x + {i})" for i in range(4_999))
    assert len(model_design(wide, data, Roles()).recipe.labels) == 5_000


def test_powers_are_correctly_rounded_and_do_not_overflow(data):
    exact = [float(Fraction(x) ** 10) for x in data["x"]]
    np.testing.assert_array_equal(matrix("y ~ I(x^10)", data)[:, 1], exact)
    small = data.assign(v=(data["n"] * 10).astype("int8"))
    squares = (data["n"] * 10) ** 2
    np.testing.assert_array_equal(matrix("y ~ I(v**2)", small)[:, 1], squares)
    np.testing.assert_array_equal(matrix("y ~ v:I(v)", small)[:, 1], squares)


def test_a_damaged_recipe_is_refused_whichever_field_it_is(data):
    record = write_recipe(model_design("won ~ a * scale(x)", data, Roles()).recipe)
    places = [
        (part, key) for part in (record, record["response"], *record["terms"]) for key in part
    ]
    for part, key in [*places, (record["states"], "scale(x)"), (record["variables"], "a")]:
        good, part[key] = part[key], [[]]
        with pytest.raises(ValueError, match="is missing or not valid"):
            read_recipe(Fields(record))
        part[key] = good
    record["offsets"] = ["exec('1')"]
    with pytest.raises(GlmkitError, match="cannot call"):
        read_recipe(Fields(record))
