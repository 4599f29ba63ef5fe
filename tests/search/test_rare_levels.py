"""Simulated factors whose rare levels have no events, so that adding one separates some rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import glmkit
from glmkit.search.fitter import Fitter
from glmkit.search.neighbours import Neighbours
from tests.plain import Reference

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")

FAMILIES = [("binomial", link) for link in ("logit", "probit", "cloglog")] + [("poisson", "log")]


def rare_levels(seed):
    random, rows = np.random.default_rng(seed), 400
    frame = pd.DataFrame(random.normal(size=(rows, 4))).add_prefix("x")
    for name in "fghk":
        # Shuffled, so that the reference is often one of the rare levels.
        shares = random.permutation([0.6, 0.3, 0.07, 0.02, 0.01])
        frame[name] = random.choice(list("abcde"), rows, p=shares)
    frame["twin"] = frame["f"].where(random.random(rows) < 0.97, "a")
    eta = frame[["x0", "x1", "x2"]] @ [0.8, 0.6, 0.5] + 0.7 * (frame["g"] == "b") - 2
    family, link = FAMILIES[seed % len(FAMILIES)]
    y = random.poisson(np.exp(eta)) if family == "poisson" else random.binomial(1, expit(eta))
    scope, options = list(frame), {"family": family, "link": link}
    if seed % 3 == 0:
        frame["w"], options["weights"] = random.integers(1, 4, rows), "w"
    return frame.assign(y=y), scope, options


def bounds_and_truths(seed, monkeypatch):
    """Each bound that leaving rows out raised, with a plain refit's deviance."""
    frame, scope, options = rare_levels(seed)
    reference, pairs, real = Reference(frame, **options), [], Neighbours.bound_tightly

    def watched(seen, chosen, lengths):
        yield from real(seen, chosen, lengths)
        for steps, numbers in seen.groups:
            if steps.fit.separating is None:
                continue
            for number in numbers[seen.bounds[numbers] > 0]:
                terms = (*seen.current.terms, seen.moves[number].term)
                pairs.append((seen.bounds[number], reference.fit([scope[t] for t in terms])[0]))

    monkeypatch.setattr(Fitter, "reads_cheaply", False)
    monkeypatch.setattr(Neighbours, "bound_tightly", watched)
    path = glmkit.stepwise(frame, "y", candidates=scope, **options).path[1:]
    assert list(zip(path["action"], path["term"], strict=True)) == reference.stepwise(scope)
    return np.reshape(pairs, (-1, 2)).T


@pytest.mark.parametrize("seed", range(16))
def test_the_path_and_the_bounds_hold(seed, monkeypatch):
    bounds, truths = bounds_and_truths(seed, monkeypatch)
    assert (bounds <= truths).all()


def test_the_bounds_are_close_enough_to_spare_refits(monkeypatch):
    bounds, truths = bounds_and_truths(4, monkeypatch)
    assert len(bounds) > 3
    assert np.median(truths - bounds) < 1
