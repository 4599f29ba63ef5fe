"""Single rows on which the estimates hang."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import special

from glmkit.design import Design
from glmkit.diagnostics.results import Finding
from glmkit.engine.arrays import Floats
from glmkit.fitting.record import Record
from glmkit.inference.influence import influence
from glmkit.messages import Message, Remedy, RowLabel, say
from glmkit.wording import shown

_MOST_NAMED = 5
# Products to be formed for pairs of classes: about two seconds' worth.
_MOST_WORK = 2e9


def is_quick(record: Record) -> bool:
    """Each row needs the covariance of every two linear predictors, which a fit does not."""
    count = record.family.predictors
    return count < 10 or record.counts.used * count**2 * len(record.params) <= _MOST_WORK


def influential_rows(record: Record, design: Design) -> Iterator[Finding]:
    if record.fit.on_edge or not record.fit.df or record.df_resid < 2:
        return
    figures, df = influence(record), record.df_resid
    cooks, squares = np.nan_to_num([figures.cooks_distance, figures.standardised**2])
    distances, sampled = cooks, record.recipe.weight_type == "sampling"
    if record.family.estimates_dispersion:
        # A wild row swells the dispersion, and so hides itself. Use that of the other rows.
        swelling = (df - 1) / (df - squares).clip(1e-9)
        distances, squares = distances * swelling, squares * swelling
    usual = _usual_sum(distances, design.held.repeats)
    usual = usual if sampled else max(usual, 1.0)
    # Cook's own yardstick: without the row, the estimates leave their 50% confidence region.
    # In a small sample some row often passes it, so one that is no outlier must go much further.
    outlying = (squares > usual * special.stdtrit(df - 1, 0.001) ** 2) & (not sampled)
    limits = usual * special.fdtri(record.fit.df, df, 0.5) * np.where(outlying, 1, 3)
    # A row with most of the exposure or trials rightly decides the fit, unless it is at odds.
    suspect = (squares > 2.5**2 * usual) | sampled | record.family.normal_errors
    far = np.flatnonzero((distances > limits) & suspect)
    if far.size:
        far = far[np.argsort(-cooks[far])]
        labels = design.index[far[:_MOST_NAMED]]
        rows = [part for label in labels for part in (", ", RowLabel(shown(label)))][1:]
        more = f" and {far.size - len(labels):,} more" * (far.size > len(labels))
        yield Finding(
            "influential rows",
            Message(
                f"the estimates depend heavily on row{'s' * (far.size > 1)} ",
                *rows,
                f"{more} (Cook's distance {'up to ' * (far.size > 1)}{cooks[far[0]]:,.2f}).",
            ),
            say("Look for errors there, and compare a fit without them; {}.", Remedy.SEE_COOKS),
            serious=False,
        )


def _usual_sum(distances: Floats, repeats: Floats | None) -> float:
    """Of all the distances but the largest three. It is about 1 if the model's errors are right.

    Overdispersion and sampling weights multiply every distance, and make no row stand out.
    """
    top = np.argpartition(distances, max(len(distances) - 3, 0))[-3:]
    top = top[np.argsort(-distances[top])]
    counts = np.ones(len(distances)) if repeats is None else repeats.copy()
    counts[top] = np.minimum(counts[top], (counts[top].cumsum() - 3).clip(0))
    return float(distances @ counts)
