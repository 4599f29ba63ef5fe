"""Whether observed and fitted means agree, along each numeric term and along the fitted mean.

This is Hosmer and Lemeshow's test, for any family and for any ordering of the rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from glmkit.design import Design
from glmkit.diagnostics.results import Finding
from glmkit.engine.arrays import Floats, Indices
from glmkit.fitting.prediction import linear_predictor
from glmkit.fitting.record import Record
from glmkit.formula import transforms
from glmkit.formula.arguments import operands
from glmkit.formula.expressions import Expression, column
from glmkit.labels import spelling
from glmkit.messages import Message, say

_GROUPS = 10
_MOST_NAMED = 3
_ROWS_FOR_LIMITS = 50_000
# The chance of a false alarm, for all the terms together, and for the fitted mean.
_TERMS_LEVEL, _MEAN_LEVEL = 0.02, 0.005


class _Gap(NamedTuple):
    """`gain` is about the deviance that a coefficient for each group would save."""

    gain: float
    outcome: int
    groups: Indices
    worst: int


@dataclass(frozen=True)
class _Residuals:
    """`y`, `mean`, `score` and `information` have a row for each class, or else one row."""

    record: Record
    y: Floats
    mean: Floats
    score: Floats
    information: Floats
    weights: Floats
    repeats: Floats
    sampling_weights: Floats | float
    clusters: Indices | None

    @classmethod
    def of(cls, record: Record, design: Design) -> _Residuals:
        family, recipe, arrays = record.family, record.recipe, design.held
        eta, weights = linear_predictor(record, arrays), arrays.row_weights
        mean = np.atleast_2d(family.mean(eta))
        if family.for_classes:
            y = 1.0 * (arrays.y == np.arange(len(mean))[:, None])
            score, information = y - mean, mean * (1 - mean)
        else:
            y, rise = arrays.y[None], family.jacobian(eta)[0]
            ratio = np.nan_to_num(rise / family.variance(mean), posinf=0, neginf=0)
            score, information = (y - mean) * ratio, rise * ratio
        repeats = np.ones(len(arrays)) if arrays.repeats is None else arrays.repeats
        prior = weights if arrays.trials is None else weights / arrays.trials
        return cls(
            *(record, y, mean, score * weights, information * weights, weights, repeats),
            prior if recipe.weight_type == "sampling" else 1.0,
            None if recipe.cluster is None else design.clusters(recipe.cluster),
        )

    def gap(self, groups: Indices, outcome: int, level: float) -> _Gap | None:
        """The misfit across some groups of the rows, if it is both sure and large."""
        score, information = self.score[outcome], self.information[outcome]
        misses, sizes = np.bincount(groups, score), np.bincount(groups, information)
        used = sizes > 0
        gain = float((misses[used] ** 2 / sizes[used]).sum())
        fit = self.record.fit
        if used.sum() < 3 or gain < 0.02 * np.fmin(fit.deviance, fit.null_deviance - fit.deviance):
            return None
        if self.clusters is None:
            scatter = np.bincount(groups, score**2 / self.repeats)
        else:
            width = len(sizes)
            cells = (self.clusters.max() + 1) * width
            sums = np.bincount(self.clusters * width + groups, score, cells).reshape(-1, width)
            scatter = np.square(sums).sum(axis=0)
        # A group's own scatter guards against unequal variances, and the model's, on the scale
        # of all the rows, against a group with no events.
        assumed = np.bincount(groups, information * self.sampling_weights)
        spread = np.maximum(assumed * scatter.sum() / assumed.sum(), scatter)
        squares = np.where(used, misses**2 / spread, 0)
        # The fit has already matched the level and the trend.
        sure = special.chdtrc(used.sum() - 2, squares.sum()) < level / len(self.y)
        return _Gap(gain, outcome, groups, int(squares.argmax())) if sure else None

    def mend(self, gap: _Gap) -> None:
        """Take a misfit out of the scores, lest it be blamed on a correlated term as well."""
        for score, information in zip(self.score, self.information, strict=True):
            steps = np.bincount(gap.groups, score) / np.bincount(gap.groups, information)
            score -= information * np.nan_to_num(steps)[gap.groups]

    def means(self, gap: _Gap) -> str:
        """Of the group that fits worst."""
        weights = self.weights * (gap.groups == gap.worst)
        observed, fitted = (
            np.average(each[gap.outcome], weights=weights) for each in (self.y, self.mean)
        )
        response, what = self.record.recipe.response, "mean"
        if response.classes:
            label = response.classes[gap.outcome if self.record.family.for_classes else -1]
            what = f"share of {spelling(label)!r}"
        observed, fitted = _apart(observed, fitted)
        return f"the observed {what} is {observed} and the fitted one {fitted}"


@np.errstate(all="ignore")
def misfits(record: Record, design: Design) -> list[Finding]:
    """The worst few terms, and the calibration if no term accounts for it."""
    residuals = _Residuals.of(record, design)
    outcomes = range(len(residuals.y))
    overall = _largest(
        [
            residuals.gap(_grouped(residuals.mean[k], residuals.repeats), k, _MEAN_LEVEL)
            for k in outcomes
        ]
    )
    # Shrinkage leaves a trend along every term, on purpose.
    values = {} if record.shrunk else dict(_numeric_variables(record, design))
    level = _TERMS_LEVEL / max(len(values), 1)
    suspects = {node: _grouped(x, residuals.repeats) for node, x in values.items()}
    found: list[Finding] = []
    while len(found) < _MOST_NAMED:
        gaps = {
            node: gap
            for node, groups in suspects.items()
            if (gap := _largest([residuals.gap(groups, k, level) for k in outcomes]))
        }
        if not gaps:
            break
        node = max(gaps, key=lambda node: gaps[node].gain)
        if overall and overall.gain < 1.5 * gaps[node].gain:
            overall = None
        found.append(_misfitted(residuals, node, values[node], gaps[node]))
        residuals.mend(gaps[node])
        suspects = {other: gap.groups for other, gap in gaps.items() if other != node}
    if overall:
        remedy = "Weaken the penalty." if record.shrunk else "Try an interaction or another link."
        if record.family.for_classes and not record.shrunk:
            remedy = "Try an interaction."
        elif record.family.normal_errors and not record.shrunk:
            remedy = "Try an interaction, another link, or a transformation of the response."
        message = f"among rows with like predictions, {residuals.means(overall)}."
        found.append(Finding("poor calibration", message, Message(remedy), serious=False))
    return found


def _largest(gaps: list[_Gap | None]) -> _Gap | None:
    return max(filter(None, gaps), key=lambda gap: gap.gain, default=None)


def _numeric_variables(record: Record, design: Design) -> Iterator[tuple[Expression, Floats]]:
    """Each once, however many powers, splines and interactions it is in."""
    cells, seen = design.cells, set()
    for variable in record.recipe.variables:
        node = variable.expression
        if variable.levels or node.inputs in seen:
            continue
        seen.add(node.inputs)
        if len(node.inputs) == 1 and not cells.column(node.inputs[0]).is_coded:
            node = column(node.inputs[0])
        elif node.calls(*transforms.BASES):
            node = operands(node)[0]
        yield node, record.recipe.calculator.numbers(node, cells)


def _grouped(values: Floats, repeats: Floats) -> Indices:
    """About ten groups of neighbouring values, with as many observations in each as ties allow."""
    some = np.arange(len(values))
    if len(values) > _ROWS_FOR_LIMITS:
        some = np.random.default_rng(0).integers(len(values), size=_ROWS_FOR_LIMITS)
    distinct, which = np.unique(values[some], return_inverse=True)
    # One common value, such as zero, is one group, and leaves the others to the rest.
    counts = np.bincount(which, repeats[some])
    counts = counts.clip(max=max((counts.sum() - counts.max()) / (_GROUPS - 1), 1e-9))
    places = ((counts.cumsum() - counts / 2) / counts.sum() * _GROUPS).astype(int)
    limits = distinct[1:][np.diff(places) > 0]
    return np.searchsorted(limits, values, side="right").astype(np.int8)


def _misfitted(residuals: _Residuals, node: Expression, values: Floats, gap: _Gap) -> Finding:
    record, there = residuals.record, values[gap.groups == gap.worst]
    ends = [float(there.min()), float(there.max())]
    if node.label in record.recipe.calculator.dates:
        low, high = (str(np.datetime64(int(end), "D")) for end in ends)
    else:
        low, high = _apart(*ends)
    distinct = len(np.unique(values))
    curved = any(
        v.width > 1 and v.expression.inputs == node.inputs for v in record.recipe.variables
    )
    if distinct <= 5 or distinct <= min(31, record.nobs / 100):
        remedy = say("Try C({}) in its place, which gives each value its own effect.", node.text)
    elif curved:
        remedy = say("Try a spline with more degrees of freedom, or an interaction.")
    else:
        remedy = say("Try a spline in its place, such as ns({}, df=4).", node.text)
    return Finding(
        "misfitted term",
        f"the effect of {node.label!r} has another shape than the model gives it. Where it is "
        f"{low if low == high else f'{low} to {high}'}, {residuals.means(gap)}.",
        remedy,
        serious=False,
    )


def _apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers, with enough digits to show their difference."""
    size, gap = max(abs(first), abs(second)), abs(first - second)
    digits = 6 if not gap else max(3, int(np.log10(size)) + 1, int(np.log10(size / gap)) + 2)
    return f"{first:.{digits}g}", f"{second:.{digits}g}"
