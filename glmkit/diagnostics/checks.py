"""The checks that an expert would make of a fit."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import numpy as np
from scipy import special

from glmkit.design import Design
from glmkit.diagnostics.collinearity import inflation, related_terms
from glmkit.diagnostics.findings import cheap_findings
from glmkit.diagnostics.results import Finding, Findings
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitWarning
from glmkit.fitting.prediction import means
from glmkit.fitting.record import Record
from glmkit.inference.choices import why_no_errors
from glmkit.inference.influence import influence
from glmkit.labels import spelling
from glmkit.messages import Message, Remedy, RowLabel, say
from glmkit.wording import listed, shown, some

_MOST_INFLATION = 10
_GROUPS = 10


def check(record: Record) -> Findings:
    found, notes, design = [*cheap_findings(record), *_collinearity(record)], [], record.design
    if design is None or design.arrays is None:
        need = "the training rows" if design is None else "the rows in memory"
        notes.append(f"Not checked: influential rows and calibration, which need {need}.")
    elif record.fit.at_optimum and not record.fit.perfect and record.df_resid > 0:
        found += [*_influential(record, design), *_calibration(record, design)]
    found.sort(key=lambda finding: not finding.serious)
    return Findings(tuple(found), tuple(notes), record.origin.simulated)


def warn_of(record: Record) -> None:
    """One warning, at the line that called the verb, for a fit that is not what it seems."""
    if grave := [found.text for found in cheap_findings(record) if found.warns]:
        warnings.warn(GlmkitWarning(*grave), stacklevel=3)


def _collinearity(record: Record) -> Iterator[Finding]:
    # Without an intercept, columns look collinear merely for being positive.
    if why_no_errors(record) or not record.recipe.intercept:
        return
    groups = related_terms(record.recipe.terms)
    factors, widths = inflation(record, groups)
    each = factors ** (1 / widths.clip(1))
    worst = [j for j in np.argsort(-each) if each[j] > _MOST_INFLATION]
    if worst:
        named = [f"{listed(t.name for t in groups[j])} (GVIF {factors[j]:,.1f})" for j in worst]
        yield Finding(
            "collinearity",
            f"other terms nearly determine {some(named)}, which makes intervals "
            f"up to {np.sqrt(each[worst[0]]):,.1f} times as wide. Predictions do not suffer.",
            say("To read these effects apart, drop or combine terms, or use {penalty=Ridge(1.0)}."),
            serious=False,
        )


def _influential(record: Record, design: Design) -> Iterator[Finding]:
    if record.fit.on_edge or not record.fit.df:
        return
    distances = influence(record).cooks_distance
    # Cook's own yardstick: without the row, the estimates leave their 50% confidence region.
    far = np.flatnonzero(distances > special.fdtri(record.fit.df, record.df_resid, 0.5))
    if far.size:
        far = far[np.argsort(-distances[far])]
        rows = [part for label in design.index[far[:5]] for part in (", ", RowLabel(shown(label)))]
        more = f" and {far.size - 5:,} more" * (far.size > 5)
        yield Finding(
            "influential rows",
            Message(
                f"the estimates depend heavily on row{'s' * (far.size > 1)} ",
                *rows[1:],
                f"{more} (Cook's distance {'up to ' * (far.size > 1)}{distances[far[0]]:,.2f}).",
            ),
            say("Look for errors there, and compare a fit without them; {}.", Remedy.SEE_COOKS),
            serious=False,
        )


def _calibration(record: Record, design: Design) -> Iterator[Finding]:
    arrays, weights = design.held, design.held.row_weights
    fitted = means(record, arrays)
    cases = [("", arrays.y, fitted)]
    if record.family.for_classes:
        classes = enumerate(record.recipe.response.classes or ())
        cases = [(f" for {spelling(c)!r}", 1.0 * (arrays.y == k), fitted[k]) for k, c in classes]
    for name, y, mean in cases:
        variance = mean * (1 - mean) if record.family.for_classes else record.family.variance(mean)
        if misfit := _grouped_misfit(record, y, mean, weights, variance, 0.001 / len(cases)):
            yield Finding(
                "poor calibration",
                f"among rows predicted at about {misfit[0]:.3g}{name}, the observed mean is "
                f"{misfit[1]:.3g}, and such gaps are beyond chance (p < 0.001).",
                say(
                    "Try a transformation or spline of a numeric term, "
                    "an interaction or another link."
                ),
                serious=False,
            )
            return


def _grouped_misfit(
    record: Record, y: Floats, mean: Floats, weights: Floats, variance: Floats, level: float
) -> tuple[float, float] | None:
    """Hosmer and Lemeshow's test by tenths of the fitted mean, for any variance function.

    Gives the predicted and observed means of the worst tenth, if the misfit is sure and large.
    """
    group = np.searchsorted(np.quantile(mean, np.arange(1, _GROUPS) / _GROUPS), mean)
    size, observed, expected, assumed, scatter = (
        np.bincount(group, weights * values, _GROUPS)
        for values in (1.0, y, mean, variance * record.dispersion, weights * (y - mean) ** 2)
    )
    # The rows' own scatter guards against overdispersion, and against weights in any unit.
    spread = np.maximum(assumed, scatter)
    usable = np.flatnonzero(spread > (0 if record.family.estimates_dispersion else 3))
    if len(usable) < 3:
        return None
    misses = (observed - expected)[usable]
    worst = usable[(misses**2 / spread[usable]).argmax()]
    sure = special.chdtrc(len(usable) - 1, (misses**2 / spread[usable]).sum()) < level
    large = (np.abs(misses) / size[usable]).max() > 0.1 * y.std()
    return (
        (expected[worst] / size[worst], observed[worst] / size[worst]) if sure and large else None
    )
