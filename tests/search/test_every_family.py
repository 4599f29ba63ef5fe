"""Searches in every family and link, on extreme simulated data, against the plain search."""

import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit.search.neighbours import Neighbours
from tests import sweep
from tests.simulated import EVERY_FAMILY, ORDINAL, TWEEDIE, Case

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.mark.parametrize("seed", [*range(len(EVERY_FAMILY)), 70, 377, 445])
def test_each_move_is_the_plain_searchs_and_glm_agrees(seed):
    assert sweep.check_search(seed) is None


@pytest.mark.parametrize("seed", range(6))
def test_so_is_each_move_of_a_tweedie_search(seed):
    assert sweep.check_search(seed, TWEEDIE) is None


@pytest.mark.parametrize("seed", range(12))
def test_so_is_each_move_of_an_ordinal_search(seed):
    assert sweep.check_search(seed, ORDINAL) is None


@pytest.mark.parametrize("seed", range(4))
def test_no_bound_on_an_ordinal_model_is_above_its_deviance(seed):
    """On enough rows for the bounds to bite, with a class so narrow that its gap can close."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(-1, 1, (600, 5)), columns=list("abcde"))
    latent = frame.to_numpy() @ [0.8, 0.4, 0.2, 0, 0] + random.logistic(size=600)
    frame["y"] = np.digitize(latent, [-1, 0, 0.1, 1])
    plan = glmkit.stepwise(frame, "y", family="ordinal").record.search_history.plan
    plain = sweep.PlainSearch(Case(frame, list("abcde"), {"family": "ordinal", "link": "logit"}))
    search, informative = plan.on(plan.own_rows()), 0
    for _, current in search.steps():
        moves = search.fitter.moves(current, adds=True, drops=True)
        seen = search.problem.rows.run(Neighbours.of(search.fitter, current, moves))
        trivial = seen.bounds.copy()
        seen.bound_freely(np.where(seen.changes > 0, 1, random.uniform(0.05, 1, len(moves))))
        informative += np.count_nonzero(seen.bounds > trivial)
        for move, bound in zip(moves, seen.bounds, strict=True):
            terms = ["abcde"[term] for term in plan.space.after(current.terms, move)]
            assert bound <= plain.fit(terms).misfit
    assert informative


def test_negative_binomial_counts_in_the_millions():
    random = np.random.default_rng(2)
    x = random.normal(size=(200, 4))
    y = random.poisson(random.gamma(5, 1e6 * np.exp(0.3 * x[:, 0] + 0.2 * x[:, 1]) / 5))
    frame = pd.DataFrame(x, columns=list("abcd")).assign(y=y)
    selection = glmkit.stepwise(frame, "y", family="negative-binomial")
    assert set(selection.terms) == {"a", "b"}
    assert selection.aic == pytest.approx(5718.945, abs=1e-3)
