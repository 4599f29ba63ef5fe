import numpy as np
import pandas as pd
import pytest
from statsmodels.genmod import families

from glmkit.design import Roles, model_design
from glmkit.errors import GlmkitError


@pytest.mark.parametrize(
    ("values", "event"),
    [
        ([True, False], True),
        ([2, 1], 2),
        ([-1.0, 1.0], 1.0),
        (["1", "0"], "1"),
        (["10", "9"], "10"),
        (["Yes", "no"], "Yes"),
        (["case", "control"], "case"),
        (["dog", "cat"], "dog"),
        (pd.Categorical(["dog", "cat"], categories=["dog", "cat"]), "cat"),
        (pd.Categorical(["Y", "N"], categories=["Y", "N"]), "Y"),
        (pd.Categorical([1, 0], categories=[1, 0]), 1),
        (np.float32([0.1, 0.7]), 0.7),
    ],
)
def test_the_event(values, event):
    frame = pd.DataFrame({"y": values}).iloc[[0, 1, 1, 0, 1]]
    design = model_design("y ~ 1", frame, Roles())
    response = design.recipe.response
    assert (response.family.name, response.event, type(response.event)) == (
        "binomial",
        event,
        type(event),
    )
    np.testing.assert_array_equal(design.arrays.y, frame["y"] == event)
    assert response.mean == pytest.approx((frame["y"] == event).mean())
    flipped = model_design("y ~ 1", frame, Roles(event=response.classes[0]))
    np.testing.assert_array_equal(flipped.arrays.y, frame["y"] != event)


@pytest.mark.parametrize(
    ("response", "roles", "family", "link"),
    [
        ("y", {}, "gaussian", "identity"),
        ("a", {}, "multinomial", "logit"),
        ("I(a == 'p')", {}, "binomial", "logit"),
        ("won", {"exposure": "n"}, "poisson", "log"),
        ("count", {"trials": "n", "link": "Probit"}, "binomial", "probit"),
        ("count", {"family": "quasipoisson"}, "quasi-poisson", "log"),
        ("count", {"family": "One_vs_Rest"}, "one-vs-rest", "logit"),
        ("n", {"family": families.Gamma()}, "gamma", "inverse"),
        ("n", {"family": families.Poisson(families.links.Sqrt())}, "poisson", "sqrt"),
        ("n", {"family": families.Gaussian, "link": "log"}, "gaussian", "log"),
    ],
)
def test_families(data, response, roles, family, link):
    found = model_design(f"{response} ~ x", data, Roles(**roles)).recipe.response
    assert (found.family.name, found.family.link, found.guessed) == (
        family,
        link,
        "family" not in roles,
    )


def test_a_guess_on_counts_is_said(data):
    assert "poisson" in model_design("count ~ x", data, Roles()).notes[0].message
    assert not model_design("count ~ x", data, Roles(family="gaussian")).notes
    assert not model_design("x ~ z", data, Roles(family="poisson")).recipe.response.whole


@pytest.mark.parametrize(
    ("response", "trials"), [("count", "n"), ("count/n", "n"), ("cbind(count, n - count)", None)]
)
def test_three_ways_to_give_trials(data, response, trials):
    data.loc[100, ["count", "n"]] = 0
    design = model_design(
        f"{response} ~ z", data, Roles(trials=trials, weights="x", weight_type="precision")
    )
    rest = data.iloc[1:]
    assert design.counts.zero == 1
    np.testing.assert_array_equal(design.arrays.y, rest["count"] / rest["n"])
    np.testing.assert_array_equal(design.arrays.trials, rest["n"])
    np.testing.assert_array_equal(design.arrays.weights, rest["n"] * rest["x"])


@pytest.mark.parametrize(
    ("response", "roles", "message"),
    [
        ("y", {"family": "poisson"}, r"'y' is -0.13\d+ in row 101"),
        ("count", {"family": "gamma"}, "is 0.0 in row"),
        ("x", {"family": "binomial"}, "proportion from 0 to 1"),
        ("n", {"trials": "count"}, "from 0 to the number of trials"),
        ("won", {"trials": "x"}, "Trials must be whole"),
        ("a", {"family": "binomial"}, "has 3"),
        ("b", {"family": "gaussian"}, "'u' in row 100"),
        ("b", {"event": "w"}, "Choose from 'u', 'v'"),
        ("y", {"event": 1}, "event= is for"),
        ("I(0 * y)", {}, "is constant"),
        ("x", {"family": "multinomial"}, "60 classes"),
        ("a", {"offset": "x"}, "multinomial"),
        ("y", {"weights": "z"}, "cannot be negative"),
        ("y", {"weights": np.ones(60)}, "name of a column"),
        ("n", {"exposure": "count"}, "must be positive"),
        ("n", {"exposure": "x", "link": "sqrt"}, "needs the log link"),
        ("count", {"trials": "n", "family": "poisson"}, "binomial families"),
        ("y", {"link": "logit"}, "no 'logit' link"),
        ("y", {"family": "poison"}, "Did you mean 'poisson'"),
        ("n", {"family": families.Tweedie()}, "between 1 and 2"),
        ("n", {"family": families.InverseGaussian()}, "no family 'InverseGaussian'"),
        ("n", {"family": families.NegativeBinomial(alpha=2)}, "alpha"),
        ("won", {"family": families.Binomial(families.links.Cauchy())}, "no 'cauchy' link"),
    ],
)
def test_refusals(data, response, roles, message):
    with pytest.raises(GlmkitError, match=message):
        model_design(f"{response} ~ z", data, Roles(**roles))
