import numpy as np
import pandas as pd
import pytest

from glmkit.design import Roles, model_design, search_scope
from glmkit.errors import GlmkitError
from tests.plain import dense


def labels(scope, numbers=None):
    terms = scope.design.recipe.terms
    return [terms[i].label for i in (range(len(terms)) if numbers is None else numbers)]


def test_automatic_candidates(data):
    order = np.random.default_rng(1).permutation(60)
    frame = data[["y", "x", "n"]].assign(
        MemberID=order * 7,
        patient_id=order // 2,
        counter=order + 1,
        label=data.index,
        name=[f"person {i}" for i in order],
        Year=np.arange(1950, 2010),
        lipid=data["z"],
        COVID=data["won"],
        day=pd.date_range("2020-01-01", periods=60),
        written=["31/01/2020", "01/02/2020"] * 30,
        gaps=data["z"].where(order > 12),
        few_gaps=data["z"].where(order > 11),
        same=3.0,
        nested=[[1]] * 60,
    )
    scope = search_scope(frame, "y", Roles(weights="n"), exclude="x")
    assert labels(scope) == ["Year", "lipid", "COVID", "few_gaps"]
    assert scope.design.counts.used == 48
    assert {name: str(reason).split(";")[0] for name, reason in scope.excluded.items()} == {
        "x": "excluded by you",
        **dict.fromkeys(["MemberID", "patient_id", "counter", "label", "name"], "identifier"),
        **dict.fromkeys(["day", "written"], "a date"),
        "gaps": "missing in 13 of 60 rows (22%)",
        "same": "constant",
        "nested": "holds neither numbers nor labels",
    }
    asked = ["MemberID", "day", "gaps"]
    assert labels(search_scope(frame, "y", Roles(), candidates=pd.Index(asked))) == asked
    dotted = search_scope(frame[["y", "x", "counter", "day"]], "y ~ .^2 + day", Roles())
    assert labels(dotted) == ["x", "day", "x:day"]


def test_hierarchy(data):
    scope = search_scope(data, "y ~ a * b * x + I(x^2)", Roles(), keep="b:a", start=["I(x**2)"])
    assert labels(scope, scope.keep) == ["a", "b", "a:b"]
    assert labels(scope, scope.start) == ["a", "b", "a:b", "I(x^2)"]
    assert labels(scope, sorted(scope.contains[-1])) == ["a", "b", "x", "a:b", "a:x", "b:x"]
    assert not scope.contains[3]
    fewer = search_scope(data, "y ~ a * b * x + log(x)", Roles(), exclude="x", start="full")
    assert labels(fewer, fewer.start) == ["a", "b", "a:b"]


def test_an_exact_name_wins(data):
    frame = data.assign(**{"a*b": data["z"], "unit price": data["x"]})
    wanted = ["a*b", "unit price:log(n)"]
    assert labels(search_scope(frame, "y", Roles(), candidates=wanted)) == wanted


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": "cuont"}, "Did you mean 'count'"),
        ({"exclude": "a:b"}, "no candidate"),
        ({"keep": "x", "exclude": "x"}, "rules it out"),
        ({"candidates": ["x", "y"]}, "explain itself"),
        ({"candidates": ["n"]}, "no candidate"),
        ({"start": "ful"}, "'null' or 'full'"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(GlmkitError, match=message):
        search_scope(data, "y", Roles(weights="n"), **options)


@pytest.mark.parametrize("seed", range(40))
def test_any_legal_model_is_spanned_by_its_columns_of_the_scope(data, seed):
    random = np.random.default_rng(seed)
    data.loc[100, "z"] = np.nan
    pool = ["a", "b", "x", "C(won)", "a:b", "a:x", "b:x", "a:b:x", "a:C(won)", "x:poly(n, 2)"]
    offered = ["z", *random.choice(pool, 6, replace=False)]
    scope = search_scope(data, "y", Roles(), candidates=offered, intercept=bool(seed % 2))
    picked = random.choice(7, 3, replace=False).tolist()
    numbers = list(dict.fromkeys(j for i in picked for j in (i, *scope.contains[i])))
    smaller, columns = scope.design.restrict(numbers)
    ours, whole = dense(smaller.arrays.parts), dense(scope.design.arrays.parts)
    afresh = model_design(smaller.recipe.formula, data, Roles())
    assert smaller.recipe.labels == afresh.recipe.labels
    np.testing.assert_array_equal(ours, dense(afresh.arrays.parts)[-59:])
    np.testing.assert_array_equal(ours, dense(smaller.encoder(data).parts))
    if columns is not None:
        np.testing.assert_array_equal(ours, whole[:, columns])
    own = [0] * (seed % 2) + [j for i in numbers for j in scope.design.recipe.terms[i].columns]
    ranks = map(np.linalg.matrix_rank, (ours, whole[:, own], np.hstack([ours, whole[:, own]])))
    assert len(set(ranks)) == 1
