"""The sums from which every metric comes. Those of a Dask frame's partitions merge."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from glmkit.data.dataset import merge
from glmkit.engine.arrays import Floats, weighted_sum
from glmkit.evaluation import metrics
from glmkit.evaluation.baseline import without_terms
from glmkit.evaluation.metrics import Moments
from glmkit.evaluation.ranking import Ranking
from glmkit.evaluation.scoring import Scored, score
from glmkit.fitting.record import Record


@dataclass(frozen=True)
class Sums:
    """With several classes, `moments` and `rankings` have an entry for each. Otherwise one."""

    moments: tuple[Moments, ...]
    baseline_sse: float
    baseline_deviance: float
    confusion: Floats | None = None
    rankings: tuple[Ranking, ...] = ()
    log_loss: float = 0.0
    within_rows: float = 0.0  # the squared differences of trials from their row's proportion

    @classmethod
    def of(
        cls, record: Record, baseline: Record, threshold: float, binned: bool, scored: Scored
    ) -> Sums:
        y, weights = scored.arrays.y, scored.arrays.weights
        plain = score(baseline, without_terms(scored.arrays, baseline.family))
        sums = cls(
            tuple(Moments.of(*pair, weights) for pair in scored.by_class()),
            sum(weighted_sum((seen - mean) ** 2, weights) for seen, mean in plain.by_class()),
            2 * float(plain.losses.sum()),
        )
        if not record.family.has_classes:
            return sums
        confusion = metrics.confusion(y, scored.mean, weights, threshold)
        sums = replace(sums, confusion=confusion, rankings=scored.rankings(record, binned=binned))
        if record.family.for_classes:
            chances = scored.mean[y.astype(np.intp), np.arange(len(y))]
            return replace(sums, log_loss=-weighted_sum(np.log(chances), weights))
        # Trials that share a row differ from its proportion, which the sums above do not see.
        mixed = (y > 0) & (y < 1)
        shares, sizes = y[mixed], None if weights is None else weights[mixed]
        entropy = weighted_sum(entr(shares) + entr(1 - shares), sizes)
        within = weighted_sum(shares * (1 - shares), sizes)
        return replace(sums, log_loss=float(scored.losses.sum()) + entropy, within_rows=within)

    def merge(self, other: Sums) -> Sums:
        return Sums(**merge(vars(self), vars(other)))

    @property
    def weight(self) -> float:
        return self.moments[0].weight

    @property
    def sse(self) -> float:
        return sum(each.sse for each in self.moments)

    @property
    def present(self) -> list[int]:
        """The classes that occur among the outcomes."""
        return [] if self.confusion is None else np.flatnonzero(self.confusion.sum(axis=1)).tolist()

    @property
    def averaged(self) -> list[tuple[int, int]]:
        """The classes that metrics average over: each one's place in `rankings`, and its number."""
        return [(0, 1)] if len(self.rankings) == 1 else [(k, k) for k in self.present]
