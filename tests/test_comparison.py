import numpy as np
import pytest
from scipy import special

import glmkit
from glmkit import GlmkitError, compare, glm, likelihood_ratio_test


@pytest.fixture(scope="module")
def births():
    return glmkit.datasets.load("birthwt")


def test_two_columns_a_model_and_levels_under_their_factor(births):
    small, large = glm("low ~ race", births), glm("low ~ age + C(race, ref='other')", births)
    table = compare(small, large, names=["Crude", "Adjusted"], labels={"age": "Age"})
    assert [column.spanner for column in table.columns] == ["", *["Crude"] * 2, *["Adjusted"] * 2]
    frame = table.to_frame().set_index("Term")
    assert list(frame.index[:5]) == [
        "Intercept",
        "race: white",
        "race: black",
        "race: other",
        "Age",
    ]
    assert frame.loc["Age", "Adjusted: Odds ratio"] == pytest.approx(np.exp(large.params["age"]))
    assert frame.loc["AIC", "Crude: Odds ratio"] == small.aic
    assert np.isnan(frame.loc["race: other", "Adjusted: Odds ratio"])


@pytest.mark.parametrize("verb", [compare, likelihood_ratio_test])
def test_other_rows_or_responses_are_refused(births, verb):
    # Two neighbours with the same outcome: the count and the responses match, and the rows do not.
    gappy = births.astype({"age": float, "lwt": float})
    gappy.loc[0, "age"] = gappy.loc[1, "lwt"] = np.nan
    assert gappy["low"][0] == gappy["low"][1]
    for first, second, cause in [
        (glm("low ~ age", gappy), glm("low ~ lwt + race", gappy), "both have 188"),
        (glm("low ~ race", gappy), glm("low ~ lwt + race", gappy), "189 and 188"),
        (glm("bwt ~ age", births), glm("log(bwt) ~ age + lwt", births), "different responses"),
        (glm("bwt ~ age", births), glm("bwt ~ age + race", births, weights="lwt"), "weights"),
    ]:
        with pytest.raises(GlmkitError, match=cause):
            verb(first, second)
        assert "AIC" not in repr(compare(first, second, criteria=False))


def test_the_order_of_the_rows_does_not_matter(births):
    small = glm("low ~ age", births)
    straight, shuffled = (glm("low ~ age + lwt", d) for d in (births, births.sort_values("lwt")))
    found, expected = (likelihood_ratio_test(small, m)["p_value"][1] for m in (shuffled, straight))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("small", "large", "nested"),
    [
        ("age", "poly(age, 2)", True),
        ("I(race == 'white')", "race", True),
        ("offset(lwt / 100)", "lwt", True),
        ("0 + age", "age", True),
        ("age", "lwt + race", False),
        ("age", "lwt", False),
        ("offset(age / 100)", "lwt", False),
    ],
)
def test_nesting_is_judged_by_the_columns(births, small, large, nested):
    models = [glm(f"low ~ {terms}", births) for terms in (small, large)]
    if nested:
        statistic = likelihood_ratio_test(*models)["statistic"][1]
        assert statistic == pytest.approx(models[0].deviance - models[1].deviance)
    else:
        with pytest.raises(GlmkitError, match="not nested"):
            likelihood_ratio_test(*models)


def test_poisson_against_negative_binomial_halves_the_tail(births):
    models = [glm("ftv ~ age", births, family=name) for name in ("poisson", "negative-binomial")]
    tail = special.chdtrc(1, 2 * (models[1].llf - models[0].llf))
    assert likelihood_ratio_test(*models)["p_value"][1] == pytest.approx(tail / 2)


def test_a_density_is_not_ranked_against_a_probability(births):
    table = compare(*(glm("ftv ~ age", births, family=name) for name in ("poisson", "gaussian")))
    assert "AIC" not in [row.cells[0] for row in table.rows]
    assert table.notes[-1].startswith("No AIC")


def test_bad_arguments(births):
    model = glm("low ~ age", births)
    with pytest.raises(GlmkitError, match="given a list"):
        compare([model, model])
    with pytest.raises(GlmkitError, match="2 different names"):
        compare(model, model, names="ab")
    with pytest.raises(GlmkitError, match="given 1"):
        likelihood_ratio_test(model)
    with pytest.raises(GlmkitError, match="not nested"):
        likelihood_ratio_test(model, glm("low ~ age + lwt", births, link="probit"))
