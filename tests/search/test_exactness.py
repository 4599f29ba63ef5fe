"""The fast search against one that refits everything, on awkward simulated data."""

import numpy as np
import pytest

import glmkit
from glmkit.engine import blocks, rows
from glmkit.search import neighbours
from glmkit.search.fitter import Fitter
from glmkit.search.neighbours import Neighbours
from tests.plain import Reference, awkward_case, by_degree, every_factor

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


def moves_of(selection):
    return list(zip(selection.path["action"][1:], selection.path["term"][1:], strict=True))


@pytest.mark.parametrize("seed", range(84))
def test_the_path_is_that_of_refitting_everything(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(Fitter, "reads_cheaply", False)  # as on large data
    frame, scope, options, random = awkward_case(seed)
    k = float(random.choice([2, 2, 0.5, 5]))
    direction = str(random.choice(["both", "both", "forward", "backward"]))
    full = direction == "backward" or (direction == "both" and random.random() < 0.5)
    start = by_degree(scope) if full else []
    selection = glmkit.stepwise(
        frame, "y", candidates=scope, criterion=k, direction=direction, start=start, **options
    )
    reference = Reference(frame, k=k, **options)
    assert moves_of(selection) == reference.stepwise(scope, start, direction=direction)
    deviance, rank = reference.fit(selection.terms)
    assert selection.deviance == pytest.approx(deviance, rel=1e-8, abs=1e-7)
    assert selection.nobs - selection.df_resid == rank


@pytest.mark.parametrize("seed", [*range(100, 170), 1013])
def test_no_bound_is_above_the_refitted_deviance(seed):
    frame, scope, options, random = awkward_case(seed)
    selection = glmkit.stepwise(frame, "y", candidates=scope, **options)
    plan, reference = selection.record.search_history.plan, Reference(frame, **options)
    search = plan.on(rows.LocalRows(plan.scope.design.arrays, packed=True))
    fitter, run = search.fitter, search.fitter.problem.rows.run
    labels = [term.label for term in plan.scope.design.recipe.terms]
    informative = 0
    for _, current in search.steps():
        moves = fitter.moves(current, adds=True, drops=True)
        seen = run(Neighbours.of(fitter, current, moves))
        lengths = np.where(seen.changes > 0, 1, random.uniform(0.05, 1, len(moves)))
        trivial = seen.bounds.copy()
        seen.bound_freely(lengths)
        run(seen.bound_tightly(np.arange(len(moves)), lengths))
        informative += np.count_nonzero(seen.bounds > trivial)
        for move, bound in zip(moves, seen.bounds, strict=True):
            terms = [labels[term] for term in plan.space.after(current.terms, move)]
            assert bound <= reference.fit(terms)[0]
    assert informative


@pytest.mark.parametrize("seed", range(200, 228))
def test_best_subset_equals_exhaustive_search(seed):
    frame, scope, options, random = awkward_case(seed, numeric=3)
    scope = [term for term in scope if term not in ("near", "x0:x1")]
    k, keep = float(random.choice([2, 4])), ["x1"] * (random.random() < 0.3)
    best = glmkit.best_subset(
        frame, "y", candidates=scope, keep=keep, criterion=k, top=3, **options
    )
    reference = Reference(frame, k=k, **options)
    found = [reference.score(terms) for terms in best.models["terms"]]
    assert best.proven
    assert found == pytest.approx(reference.all_subsets(scope, keep)[:3], abs=1e-6)
    assert set(best.terms) == set(best.models["terms"][0])


@pytest.mark.parametrize("seed", range(300, 321))
def test_blocks_threads_and_factor_codes_change_nothing(seed, monkeypatch):
    frame, scope, options, _ = awkward_case(seed)
    usual = glmkit.stepwise(frame, "y", candidates=scope, **options)
    monkeypatch.setattr(rows, "_BLOCK_ROWS", (19, 19))
    monkeypatch.setattr(rows, "_FEWEST_THREADED_ROWS", 0)
    monkeypatch.setattr(blocks, "_worth_coding", every_factor)
    monkeypatch.setattr(neighbours, "_GROUP_COLUMNS", 3)
    cut_up = glmkit.stepwise(frame, "y", candidates=scope, **options)
    assert moves_of(cut_up) == moves_of(usual)
    assert cut_up.aic == pytest.approx(usual.aic, rel=1e-9)
    np.testing.assert_allclose(cut_up.params, usual.params, rtol=1e-5, atol=1e-12)


class Refits(Reference):
    """Scores each model by a fit of its own from nothing, in families that `plain` lacks."""

    def __init__(self, frame, **options):
        super().__init__(frame, None, None)
        self.options = options

    def fit(self, terms):
        if (key := frozenset(terms)) not in self.seen:
            model = glmkit.glm(f"y ~ {' + '.join(['1', *terms])}", self.frame, **self.options)
            self.seen[key] = -2 * model.llf, model.nobs - model.df_resid
        return self.seen[key]


@pytest.mark.parametrize("seed", [*range(400, 421), 2527])
def test_other_families_take_the_path_of_their_own_refits(seed):
    frame, scope, _, random = awkward_case(7 * seed + 1, numeric=4)
    family = ["multinomial", "negative-binomial", "one-vs-rest"][seed % 3]
    if family != "negative-binomial":
        frame["y"] = frame["y"].clip(0, 2)
    start = by_degree(scope) if random.random() < 0.4 else []
    selection = glmkit.stepwise(frame, "y", candidates=scope, start=start, family=family)
    assert moves_of(selection) == Refits(frame, family=family).stepwise(scope, start)
