"""Each finding on simulated data made to show it, and none on data made to be sound."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import glmkit
from glmkit.diagnostics.checks import examined
from glmkit.messages import worded

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


def simulated(seed=0, rows=600):
    random = np.random.default_rng(seed)
    x, z, noise = random.normal(size=(3, rows))
    group = random.choice(["a", "b", "c"], rows)
    columns = {
        "x": x,
        "z": z,
        "g": group,
        "age": 50 + 5 * z,
        "twin": x + 0.1 * random.normal(size=rows),
        "both": x + z,
        "n": 10,
        "yes": random.random(rows) < expit(x),
        "rare": np.arange(rows) < 6,
        "curved": random.random(rows) < expit(x + 1.5 * x**2 - 1.5),
        "count": random.poisson(np.exp(1 + x / 2)),
        "spread": random.negative_binomial(1, 0.2, rows),
        "hits": random.binomial(10, expit(x)),
        "clumped": random.binomial(10, expit(x + 2 * noise)),
        "y": x + noise,
        "size": random.gamma(4, np.exp(x / 3)),
        "kind": np.array(list("pqr"))[
            (np.outer(x, [0, 1, -1]) + random.gumbel(size=(rows, 3))).argmax(axis=1)
        ],
    }
    return pd.DataFrame(columns).assign(never=lambda d: d["yes"] & (group != "c"), line=2 * x)


def findings(formula, data=None, **options):
    model = glmkit.glm(formula, simulated() if data is None else data, **options)
    return {finding.kind: str(finding) for finding in model.check()}


@pytest.mark.parametrize("seed", range(6))
def test_sound_fits_draw_no_finding(seed):
    data = simulated(seed)
    for response, options in {
        "yes": {},
        "y": {},
        "kind": {},
        "count": {"family": "poisson"},
        "hits": {"trials": "n"},
        "size": {"family": "gamma", "link": "log"},
        "spread": {"family": "negative-binomial"},
    }.items():
        assert findings(f"{response} ~ x * g + age + I(age^2)", data, **options) == {}


@pytest.mark.parametrize(
    ("formula", "options", "kind", "words"),
    [
        ("never ~ x + g", {}, "separation", ["for 'g' do", "penalty=Firth()"]),
        ("never ~ x + g", {"link": "log"}, "separation", ["penalty=Ridge"]),
        ("y ~ x + z + both", {}, "aliasing", ["'both' is determined by 'x', 'z'"]),
        ("line ~ x", {}, "perfect fit", ["'line'"]),
        ("y ~ x + z + twin", {}, "collinearity", ["'x' (GVIF", "'twin' (GVIF"]),
        ("spread ~ x", {"family": "poisson"}, "overdispersion", ["negative-binomial", "quasi-p"]),
        ("clumped ~ x", {"trials": "n"}, "overdispersion", ["quasi-binomial"]),
        ("rare ~ x + z", {}, "few events", ["6 cases, 3.0 for each"]),
        ("curved ~ x", {}, "misfitted term", ["ns(x, df=4)"]),
        ("size ~ x", {"family": "poisson"}, "not counts", ["exposure="]),
        ("yes ~ x", {"link": "log"}, "edge solution", ["log link"]),
    ],
)
def test_a_finding_names_its_cause_and_remedy(formula, options, kind, words):
    text = findings(formula, **options)[kind]
    assert [word for word in words if word not in text] == []


def test_overdispersion_of_a_mean_is_the_variance_over_it():
    y = simulated()["spread"]
    text = findings("spread ~ 1", family="poisson")["overdispersion"]
    assert f"{y.var() / y.mean():.2f} times" in text


def test_an_influential_row_is_named_by_its_label():
    data = simulated().rename(index="id{}".format)
    data.loc["id3", "x"] = np.nan
    data.loc["id7", ["x", "y"]] = 15, -20
    assert "row 'id7'" in findings("y ~ x", data)["influential rows"]


def test_separated_rows_are_not_called_influential():
    model = glmkit.glm("Species ~ Petal.Width + Petal.Length", glmkit.datasets.load("iris"))
    assert [finding.kind for finding in model.check()] == ["separation"]


def test_one_warning_and_only_for_grave_findings():
    data = simulated().assign(above=lambda d: d["x"] > 0)
    separated, aliased = (glmkit.glm(f, data).record for f in ("above ~ x", "y ~ x + z + both"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        examined(separated)
        examined(aliased)
    assert [warning.category for warning in caught] == [glmkit.GlmkitWarning]
    assert "Perfect fit" in str(caught[0].message)
    assert "Separation" in str(caught[0].message)


def test_advice_reaches_a_warning_as_data():
    with pytest.warns(glmkit.GlmkitWarning) as caught:
        model = glmkit.glm("never ~ x + g", simulated())
    assert caught[0].message.message.parts == model.check()[0].text.parts
    assert "<code>" in worded(caught[0].message.message, lambda symbol: "<code>")


def test_with_very_many_classes_influence_is_said_to_be_unchecked():
    data = simulated(rows=4_000).assign(kind=lambda d: (d.index % 70).map("c{}".format))
    (note,) = glmkit.glm("kind ~ x", data).check().notes
    assert note.startswith("Not checked: influential rows")


@pytest.mark.parametrize("classes", [2, 3])
def test_a_row_alone_in_its_level_has_no_distance_under_firths_penalty(classes):
    for seed in range(8):
        random = np.random.default_rng(seed)
        data = pd.DataFrame({"x": random.normal(size=60)})
        data["g"] = ["solo", *random.choice(list("abcd"), 59)]
        data["y"] = pd.Categorical(random.integers(0, classes, 60))
        distances = glmkit.glm("y ~ x + g", data, penalty=glmkit.Firth()).augment()[".cooksd"]
        assert distances.isna().tolist() == [True] + [False] * 59
