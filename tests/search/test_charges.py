"""Searches that charge each term its own penalty, against plain ones on simulated data."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import glmkit
from tests.plain import Reference, awkward_case

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


class Charged(Reference):
    def __init__(self, frame, charges, **options):
        super().__init__(frame, **options)
        self.charges = charges

    def score(self, terms):
        order = sorted(terms, key=self.charges.get, reverse=True)
        ranks = [self.fit(order[:count])[1] for count in range(len(order) + 1)]
        surcharge = np.diff(ranks) @ [self.charges[term] - 1 for term in order]
        return super().score(terms) + self.k * surcharge


def charged(verb, seed, **more):
    """The charged search, what it selects, its terms' labels, and the plain reference."""
    frame, scope, options, random = awkward_case(seed, numeric=3)
    scope = [term for term in scope if term not in ("near", "f:g", "x0:g")]
    options.pop("intercept", None)
    plan = verb(frame, "y", candidates=scope, **options, **more).record.search_history.plan
    labels = [term.label for term in plan.scope.design.recipe.terms]
    charges = random.lognormal(0, 1, len(labels))
    search = replace(plan.on(plan.own_rows()), space=replace(plan.space, charges=charges))
    reference = Charged(frame, dict(zip(labels, charges, strict=True)), **options)
    return search, plan.selector.run(search, resample=False), labels, reference


@pytest.mark.parametrize("seed", range(500, 510))
def test_stepwise_takes_the_plain_path(seed):
    search, found, labels, reference = charged(glmkit.stepwise, seed)
    path = [("add" if move.adds else "drop", labels[move.term]) for move, _ in found.steps[1:]]
    assert path == reference.stepwise(labels)
    figures = [search.rule.figure(None, *step) for step in found.steps]
    scores = [reference.score([labels[term] for term in fit.terms]) for _, fit in found.steps]
    assert np.diff(figures) == pytest.approx(np.diff(scores), abs=1e-6)


@pytest.mark.parametrize("seed", [*range(520, 527), *range(534, 562, 7)])
def test_best_subset_equals_exhaustive_search(seed):
    _, found, labels, reference = charged(glmkit.best_subset, seed, top=3)
    scores = [reference.score([labels[term] for term in fit.terms]) for _, fit in found.ranking]
    assert scores == pytest.approx(reference.all_subsets(labels)[:3], abs=1e-6)


@pytest.mark.parametrize("seed", range(700, 704))
def test_a_p_value_divides_the_statistic_by_the_charge(seed):
    levels = glmkit.PValues(0.2, 0.2)
    search, found, labels, reference = charged(
        glmkit.stepwise, seed, criterion=levels, direction="forward"
    )

    def p_value(model, term):
        (before, rank), (after, wider) = reference.fit(model), reference.fit([*model, term])
        if wider == rank or not set(term.split(":")) - {term} <= set(model):
            return 1.0
        statistic, df = (before - after) / reference.charges[term], wider - rank
        if reference.family == "gaussian":
            left = len(reference.y) - wider
            return stats.f.sf(statistic / df / (after / left), df, left)
        return stats.chi2.sf(statistic, df)

    for (_, fit), step in zip(found.steps, [*found.steps[1:], None], strict=True):
        model = [labels[term] for term in fit.terms]
        least = min((p_value(model, term) for term in labels if term not in model), default=1)
        if step is None:
            assert least > 0.2
        else:
            assert search.rule.figure(fit, *step) == pytest.approx(least, rel=1e-5)


@pytest.mark.parametrize("criterion", ["aic", glmkit.PValues()])
def test_the_hurdle_grows_with_the_charge(criterion):
    rule = charged(glmkit.stepwise, 0, criterion=criterion)[0].rule
    usual = 4 if criterion == "aic" else stats.chi2.isf(0.05, 2)
    assert rule.hurdle(50, 3, 2, entering=True, charge=1.5) == pytest.approx(1.5 * usual)


@pytest.mark.parametrize("criterion", ["aic", glmkit.PValues()])
def test_the_least_fall_in_a_sum_of_squares(criterion):
    search = charged(glmkit.stepwise, 2, criterion=criterion)[0]
    n = search.problem.totals.rows
    share = np.expm1(6 / n) if criterion == "aic" else 3 / (n - 5) * stats.f.isf(0.05, 2, n - 5)
    fall = search.rule.least_fall(50, 3, 2, entering=True, charge=1.5)
    assert fall == pytest.approx(50 * share, rel=1e-4)
