"""A model that cannot be fitted, or whose figures are noisy, never decides a search.

The data are simulated.
"""

import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit.engine.submodel import ConvergenceError, Submodel
from tests.plain import Reference

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")

_RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(_RANDOM.normal(size=(200, 4)), columns=list("abcd"))
FRAME["y"] = _RANDOM.poisson(np.exp(FRAME @ [0.6, 0.4, 0.3, 0]))


def failing_with(monkeypatch, column):
    """Each model with this column fails, but only once its first steps have looked good."""
    solve = Submodel.solve

    def fails(model, *args, **options):
        end = yield from solve(model, *args, **options)
        if column in model.columns.numbers:
            raise ConvergenceError("The fit did not converge.")
        return end

    monkeypatch.setattr(Submodel, "solve", fails)


@pytest.mark.parametrize("criterion", ["aic", glmkit.PValues()])
def test_stepwise_goes_on_as_if_the_term_were_not_offered(criterion, monkeypatch):
    expected = glmkit.stepwise(FRAME.drop(columns="a"), "y", family="poisson", criterion=criterion)
    failing_with(monkeypatch, column=1)
    found = glmkit.stepwise(FRAME, "y", family="poisson", criterion=criterion)
    assert list(found.path["term"]) == list(expected.path["term"])
    assert "a" in list(found.excluded["term"])


@pytest.mark.parametrize("criterion", ["aic", glmkit.PValues()])
def test_a_backward_search_moves_on_from_a_start_that_fails(criterion, monkeypatch):
    failing_with(monkeypatch, column=2)
    found = glmkit.stepwise(FRAME, "y", family="poisson", direction="backward", criterion=criterion)
    assert found.path["term"][1] == "b"
    assert {"a", "c"} <= set(found.terms)


def test_best_subset_ranks_the_models_that_can_be_fitted(monkeypatch):
    failing_with(monkeypatch, column=1)
    best = glmkit.best_subset(FRAME, "y", family="poisson", top=4)
    reference = Reference(FRAME, "poisson", "log")
    scores = [reference.score(terms) for terms in best.models["terms"]]
    assert scores == pytest.approx(reference.all_subsets(list("bcd"))[:4])


@pytest.mark.parametrize("verb", [glmkit.stepwise, glmkit.best_subset])
def test_models_that_no_coefficients_keep_in_range_are_passed_over(verb):
    frame = FRAME.assign(size=np.exp(FRAME["a"]))
    options = {"family": "poisson", "link": "identity", "intercept": False}
    assert "size" in verb(frame, "y", candidates=["b", "size"], **options).terms
    with pytest.raises(glmkit.GlmkitError, match="keep every mean in range"):
        verb(frame, "y", candidates=["b"], **options)


def test_the_best_move_cannot_lose_to_its_own_earlier_figure(monkeypatch):
    expected = glmkit.stepwise(FRAME, "y", family="poisson").terms
    solve = Submodel.solve

    def noisy(model, *args, enough=None, **options):
        end = yield from solve(model, *args, **options)
        if enough:
            enough(end._replace(point=end.point._replace(value=end.point.value - 1e-4)))
        return end

    monkeypatch.setattr(Submodel, "solve", noisy)
    assert glmkit.stepwise(FRAME, "y", family="poisson").terms == expected
