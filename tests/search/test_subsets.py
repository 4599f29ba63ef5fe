"""Least-squares best subsets against trying every subset, on simulated data."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import comb

import glmkit
from glmkit.search import nodes
from tests.plain import Reference, design

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


class Criteria(Reference):
    def __init__(self, frame, criterion, intercept, columns):
        super().__init__(frame, "gaussian", "identity", intercept=intercept)
        self.criterion, self.columns = criterion, columns

    def fit(self, terms):
        if (key := frozenset(terms)) not in self.seen:
            x = design(self.frame, terms, self.intercept)
            beta, _, rank, _ = np.linalg.lstsq(x, self.y)
            self.seen[key] = ((self.y - x @ beta) ** 2).sum(), rank
        return self.seen[key]

    def score(self, terms):
        (squares, rank), n = self.fit(terms), len(self.y)
        df, models = rank + 1, comb(self.columns - self.intercept, rank - self.intercept)
        penalty = {
            "aic": 2 * df,
            "aicc": 2 * df * n / (n - df - 1),
            "ebic": np.log(n) * df + 2 * np.log(models),
        }
        return n * (np.log(2 * np.pi * squares / n) + 1) + penalty[self.criterion]


@pytest.mark.parametrize("seed", range(24))
def test_the_best_few_are_those_of_all_subsets(seed, monkeypatch):
    random, rows = np.random.default_rng(seed), 60
    mixing = np.eye(7) + random.normal(size=(7, 7)) * random.choice([0.1, 1])
    frame = pd.DataFrame(random.normal(size=(rows, 7)) @ mixing).add_prefix("x")
    frame["y"] = frame @ (random.normal(size=7) * random.choice([0, 0.2, 1], 7))
    frame["y"] += random.normal(size=rows)
    frame["f"] = random.permutation(list("abc") * (rows // 3))
    intercept = seed % 4 > 0
    scope = [*frame.columns[:7], "x0:x1", *["f", "f:x2"] * intercept]
    criterion, keep = ("aic", "aicc", "ebic")[seed % 3], ["x3"] * (seed % 5 == 0)
    monkeypatch.setattr(nodes, "_MOST_ENTRIES", 1_000)  # several batches at each depth
    monkeypatch.delattr(nodes, "Refitted")
    best = glmkit.best_subset(
        frame, "y", candidates=scope, keep=keep, intercept=intercept, criterion=criterion, top=8
    )
    reference = Criteria(frame, criterion, intercept, 13 if intercept else 8)
    expected = reference.all_subsets(scope, keep)[:8]
    assert best.models["criterion"].tolist() == pytest.approx(expected, abs=1e-7)
    assert list(map(reference.score, best.models["terms"])) == pytest.approx(expected, abs=1e-7)
