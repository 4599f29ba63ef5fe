"""How much each metric moves for a unit of weight on one row: its influence function."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.special import expit

from glmkit.engine.arrays import Floats
from glmkit.evaluation.metrics import against_the_rest, predicted_class, rate_parts
from glmkit.evaluation.ranking import Ranking
from glmkit.evaluation.scoring import Scored
from glmkit.evaluation.sums import Sums
from glmkit.fitting.record import Record

ByMetric: TypeAlias = dict[str, Floats]


def size_of(rate: str) -> str:
    """The key of each row's share in a rate's denominator."""
    return f"size of {rate}"


@dataclass(frozen=True)
class Contributions:
    """`metrics` are the estimates, which came from `sums`."""

    record: Record
    sums: Sums
    metrics: dict[str, float]
    threshold: float

    def __call__(self, scored: Scored, y: Floats) -> ByMetric:
        """Of the scored rows, if their outcomes were `y`."""
        counts, weight = self.sums.confusion, self.sums.weight
        found = (
            self._of_numbers(scored, y) if counts is None else self._of_classes(scored, y, counts)
        )
        if (ratio := self.metrics.get("observed_over_expected")) is not None:
            expected = weight * self.sums.moments[0].centres[1]
            found["observed_over_expected"] = (y - ratio * scored.mean) / expected
        return found

    def _of_numbers(self, scored: Scored, y: Floats) -> ByMetric:
        (moments,), errors = self.sums.moments, y - scored.mean
        weight, r = moments.weight, moments.correlation
        spreads = np.sqrt(moments.products.diagonal())
        u, v = (np.array([y, scored.mean]) - moments.centres[:, None]) / spreads[:, None]
        return {
            "correlation": u * v - r * (u * u + v * v) / 2,
            "rmse": (errors**2 / moments.rmse - moments.rmse) / (2 * weight),
            "mae": (np.abs(errors) - moments.mae) / weight,
            "r2": (1 - moments.r2) * u * u - errors**2 / moments.variation,
        }

    def _of_classes(self, scored: Scored, y: Floats, counts: Floats) -> ByMetric:
        sums, family = self.sums, self.record.family
        predicted, odds = predicted_class(scored.mean, self.threshold), scored.log_odds(family)
        found: ByMetric = defaultdict(lambda: np.zeros(len(y)))
        for row, k in sums.averaged:
            seen, said = 1.0 * (y == k), 1.0 * (predicted == k)
            cells = seen * said, seen * (1 - said), (1 - seen) * said, (1 - seen) * (1 - said)
            own, totals = rate_parts(*cells), rate_parts(*against_the_rest(counts, k))
            each = self._of_ranking(sums.rankings[row], seen, odds[row])
            for name, (part, whole) in own.items():
                top, bottom = totals[name]
                each[name] = (part - top / bottom * whole) / bottom
                each[size_of(name)] = whole / bottom
            for name, values in each.items():
                found[name] += values / len(sums.averaged)
        if family.for_classes:
            members = y == np.arange(len(odds))[:, None]
            squares = ((members - scored.mean) ** 2).sum(axis=0)
            own_odds = odds[y.astype(np.intp), np.arange(len(y))]
        else:
            squares, own_odds = (y - scored.mean) ** 2, (2 * y - 1) * odds[0]
        each = {
            "accuracy": 1.0 * (predicted == y),
            "brier": squares,
            "log_loss": np.logaddexp(0, -own_odds),
        }
        found |= {name: (x - self.metrics[name]) / sums.weight for name, x in each.items()}
        return {**found, size_of("accuracy"): np.full(len(y), 1 / sums.weight)}

    def _of_ranking(self, ranking: Ranking, seen: Floats, odds: Floats) -> ByMetric:
        recipe, places = self.record.recipe, ranking.places(odds)
        # DeLong's placements: the share of the other class that each score is rightly ordered with.
        events, others = ranking.events.sum(), ranking.others.sum()
        beats = (np.cumsum(ranking.others) - ranking.others / 2) / others
        beaten = 1 - (np.cumsum(ranking.events) - ranking.events / 2) / events
        # Their variances are about a mean, which costs an observation where weights count those.
        lost = recipe.cluster is None and recipe.weight_type in (None, "frequency")
        of_event, of_other = (
            (placements - ranking.auc)[places] / np.sqrt(size * (size - lost))
            for placements, size in ((beats, events), (beaten, others))
        )
        intercept, slope = ranking.calibration_line
        information = _information(ranking, intercept + slope * ranking.scores)
        centre = information @ ranking.scores / information.sum()
        lever = (odds - centre) / (information @ (ranking.scores - centre) ** 2)
        found = {
            "auc": np.where(seen, of_event, of_other),
            "calibration_slope": lever * (seen - expit(intercept + slope * odds)),
        }
        if (shift := self.metrics.get("calibration_intercept")) is not None:
            total = _information(ranking, ranking.scores + shift).sum()
            found["calibration_intercept"] = (seen - expit(odds + shift)) / total
        return found


def _information(ranking: Ranking, odds: Floats) -> Floats:
    return ranking.sizes * expit(odds) * expit(-odds)
