"""What a search accepts, refuses and reports."""

import json
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import glmkit
from glmkit import GlmkitError, PValues, datasets
from glmkit.selectors import best_subset
from tests.plain import Reference, awkward_case

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")
REFERENCE = Path(__file__).parent / "reference"
BIRTHS = datasets.load("birthwt").drop(columns="bwt")


def reasons(selection):
    return dict(selection.excluded.itertuples(index=False))


def noise(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def test_every_candidate_left_out_has_its_reason():
    frame = BIRTHS.assign(twice=2 * BIRTHS["lwt"], same=1, patient_id=range(500, 689))
    selection = glmkit.stepwise(frame, "low ~ . + age:ftv", exclude="ui")
    found = reasons(selection)
    rise = glmkit.glm(selection.formula + " + ftv", frame).aic - selection.aic
    assert found.pop("age").startswith("adding it raises AIC by")
    assert found == {
        "ui": "excluded by you",
        "patient_id": "identifier",
        "same": "constant",
        "twice": "aliased with lwt",
        "ftv": f"adding it raises AIC by {rise:.1f}",
        "age:ftv": "needs age and ftv in the model first",
    }


@pytest.mark.parametrize(("criterion", "figure"), [("aic", "aic"), ("BIC", "bic")])
@pytest.mark.parametrize("family", ["gaussian", "poisson", "negative-binomial"])
def test_the_path_ends_at_the_models_own_criterion(family, criterion, figure):
    selection = glmkit.stepwise(BIRTHS, "ftv", family=family, criterion=criterion)
    assert selection.path["criterion"].iloc[-1] == pytest.approx(
        getattr(selection, figure), rel=1e-11
    )


def test_a_backward_search_starts_full_and_keeps_what_it_must():
    selection = glmkit.stepwise(BIRTHS, "low", direction="backward", keep="ftv")
    assert list(selection.path["action"]) == ["start", "drop"]
    assert set(selection.terms) == set(BIRTHS) - {"low", "age"}


def test_wide_data_needs_the_extended_bic_which_finds_the_signal():
    frame = noise(60, 400)
    frame["y"] = 3 * frame["x7"] - 2 * frame["x301"] + noise(60, 1, seed=1)["x0"]
    with pytest.raises(GlmkitError, match="criterion='ebic'"):
        glmkit.stepwise(frame, "y")
    with pytest.raises(GlmkitError, match="more columns"):
        glmkit.stepwise(frame, "y", criterion="ebic", start="full")
    selection = glmkit.stepwise(frame, "y", criterion="ebic")
    assert selection.terms == ["x7", "x301"]
    expected = selection.bic + 2 * np.log(special.comb(400, 2))
    assert selection.path["criterion"].iloc[-1] == pytest.approx(expected, rel=1e-11)


def test_a_search_never_steps_into_a_saturated_model():
    selection = glmkit.stepwise(noise(8, 20), "x0", criterion=0)
    assert selection.df_resid == 1
    assert set(reasons(selection).values()) == {
        "adding it would leave no residual degrees of freedom"
    }


def test_a_perfect_fit_keeps_only_the_terms_that_make_it():
    frame = noise(50, 6).assign(y=lambda frame: frame["x1"] - 2 * frame["x4"])
    for start in ("null", "full"):
        assert set(glmkit.stepwise(frame, "y", start=start).terms) == {"x1", "x4"}


def test_counts_that_are_not_whole_have_no_aic():
    frame = BIRTHS.assign(ftv=BIRTHS["ftv"] / 3)
    with pytest.raises(GlmkitError, match=r"exposure=.*quasi-poisson"):
        glmkit.stepwise(frame, "ftv", family="poisson")
    assert np.isnan(glmkit.glm("ftv ~ age", frame, family="poisson").aic)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "aci"}, "Did you mean 'aic'"),
        ({"criterion": -1}, "no criterion -1"),
        ({"direction": "forwards"}, "Did you mean 'forward'"),
        ({"criterion": "qaic", "family": "gaussian"}, "QAIC is for counts"),
        ({"progress": "yes"}, "progress is 'yes'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(GlmkitError, match=message):
        glmkit.stepwise(BIRTHS, "low", **options)


def test_progress_goes_to_stderr_only_when_wanted(capsys):
    glmkit.stepwise(BIRTHS, "low")
    assert capsys.readouterr() == ("", "")
    glmkit.stepwise(BIRTHS, "low", progress=True)
    assert "Stepwise search" in capsys.readouterr().err


def test_a_drop_and_an_add_that_tie_with_staying_are_not_taken():
    frame = noise(40, 3).assign(y=noise(40, 1, seed=3)["x0"])
    gain = glmkit.glm("y ~ x0", frame).llf * 2 - glmkit.glm("y ~ 1", frame).llf * 2
    for start in ([], ["x0"]):
        assert (
            glmkit.stepwise(frame, "y", candidates="x0", criterion=gain, start=start).terms == start
        )


def by_p_values(reference, scope, enter, remove):
    def p_value(small, large):
        (before, low), (after, high) = reference.fit(small), reference.fit(large)
        if reference.family in ("binomial", "poisson"):
            return stats.chi2.sf(before - after, high - low)
        rest = len(reference.y) - high
        return stats.f.sf((before - after) / (high - low) / (after / rest), high - low, rest)

    model, seen, path = frozenset(), set(), []
    while True:
        seen.add(model)
        free = [term for term in scope if model ^ {term} not in seen]
        drops = {t: p_value(model - {t}, model) for t in free if t in model}
        adds = {t: p_value(model, model | {t}) for t in free if t not in model}
        if drops and max(drops.values()) > remove:
            path.append(max(drops.items(), key=lambda item: item[1]))
        elif adds and min(adds.values()) < enter:
            path.append(min(adds.items(), key=lambda item: item[1]))
        else:
            return path
        model ^= {path[-1][0]}


@pytest.mark.parametrize("seed", range(21))
def test_selection_by_p_values_equals_a_plain_loop(seed):
    frame, scope, options, _ = awkward_case(seed)
    frame = frame.head(80).copy()  # so that no p-value underflows in the plain loop
    frame["proxy"] = frame["x0"].rank() + frame["x1"].rank() + frame["x2"].rank()
    scope = [*scope[:8], "proxy"]
    path = glmkit.stepwise(
        frame, "y", candidates=scope, criterion=PValues(0.2, 0.25), **options
    ).path
    expected = by_p_values(Reference(frame, **options), scope, 0.2, 0.25)
    assert list(path["term"][1:]) == [term for term, _ in expected]
    assert list(path["criterion"][1:]) == pytest.approx([p for _, p in expected], rel=1e-5)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_terms_whose_p_values_underflow_still_enter_in_order(family):
    frame = noise(20_000, 2)
    frame["y"] = np.random.default_rng(0).poisson(np.exp(3 + 0.2 * frame["x0"] + 0.3 * frame["x1"]))
    assert glmkit.stepwise(frame, "y", family=family, criterion=PValues()).terms == ["x1", "x0"]


def test_best_subset_agrees_with_leaps():
    leaps = json.loads((REFERENCE / "penalties.json").read_bytes())["leaps"]
    best = glmkit.best_subset(
        pd.read_csv(REFERENCE / "data" / "swiss.csv"), "Fertility", criterion="bic"
    )
    assert [set(terms) for terms in best.models["terms"]] == [
        set(terms) for terms in leaps["terms"]
    ]
    np.testing.assert_allclose(best.models["deviance"], leaps["sse"], rtol=1e-11)
    np.testing.assert_allclose(
        best.models["relative_likelihood"], np.exp(-best.models["delta"] / 2)
    )
    assert best.path["criterion"].iloc[-1] == pytest.approx(best.bic)


def test_a_time_limit_leaves_the_best_subset_unproven():
    frame = noise(100, 30)
    best = glmkit.best_subset(frame, "x0", time_limit=1e-9)
    assert not best.proven
    assert best.aic <= glmkit.stepwise(frame, "x0").aic + 1e-9


def interrupted_after(monkeypatch, rounds):
    explore = best_subset.explore

    def interrupted(shortlist):
        yield from islice(explore(shortlist), rounds)
        raise KeyboardInterrupt

    monkeypatch.setattr(best_subset, "explore", interrupted)


def test_ctrl_c_gives_the_best_subset_so_far_with_a_true_bound(monkeypatch):
    frame = noise(100, 24)
    truth = glmkit.best_subset(frame, "x0")
    interrupted_after(monkeypatch, 1)
    with pytest.warns(glmkit.GlmkitWarning, match="time_limit"):
        hurried = glmkit.best_subset(frame, "x0")
    assert not hurried.proven
    assert hurried.record.search_history.floor <= truth.aic <= hurried.aic + 1e-9


def test_a_long_best_subset_with_no_bar_gives_its_gap_once(monkeypatch):
    monkeypatch.setattr(best_subset, "_SECONDS_BEFORE_WARNING", 0)
    with pytest.warns(glmkit.GlmkitWarning, match="above the bound.*time_limit") as caught:
        assert glmkit.best_subset(noise(100, 24), "x0").proven
    assert len(caught) == 1


def test_a_selected_model_that_separates_predicts_no_certainty(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=300), "rare": np.arange(300) < 8})
    frame["y"] = (frame["x"] + random.logistic(size=300) > 0) & ~frame["rare"]
    with pytest.warns(glmkit.GlmkitWarning, match="rare.*Firth"):
        selection = glmkit.stepwise(frame, "y")
    assert selection.predict().between(1e-3, 1 - 1e-3).all()
    firth = glmkit.glm(selection.formula, frame, penalty=glmkit.Firth())
    np.testing.assert_allclose(selection.params, firth.params)
    assert selection.aic == pytest.approx(glmkit.glm(selection.formula, frame).aic)
    with pytest.raises(GlmkitError, match="do not exist"):
        _ = selection.statsmodels
    selection.report(tmp_path / "page.html")
    assert "brglm" not in (tmp_path / "page.html").read_text("utf-8")
