"""Terms that reproduce the response, exactly or but for rounding."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from glmkit.design.design import Design
from glmkit.diagnostics.results import Finding
from glmkit.engine.arrays import Floats
from glmkit.fitting.record import Record
from glmkit.messages import say

_SINGLE_PRECISION = 2.0**-23
# Of the deviance: about what rounding to six significant figures leaves, and no measurement does.
_ROUNDING_SHARE = 1e-10


def rounding_evidence(record: Record, design: Design) -> dict[str, float]:
    """The unit that the response is rounded to, if the residuals are no more than that explains."""
    fit, totals = record.fit, record.fit.totals
    if not fit.deviance_explained > 0.995 or fit.perfect or record.family.has_classes:
        return {}
    variance = float(record.family.variance(np.array([totals.response / totals.weight]))[0])
    variance *= fit.pearson / totals.weight * totals.rows / max(record.df_resid, 1)
    if record.df_resid < 20 or not 0 < variance < np.inf:
        return {}
    # Rounding adds a variance of unit² / 12. This allows for a total and five rounded parts.
    least = np.sqrt(2 * variance)
    decade = 10.0 ** np.floor(np.log10(least))
    unit = float(decade * (5 if least <= 5 * decade else 10))
    slack = 1e-5 * np.sqrt(variance / (1 - fit.deviance_explained + 1e-300))
    strays = design.scan(lambda _, arrays: _unrounded(arrays.y, unit, slack))
    return {} if strays else {"rounding unit": unit}


def perfect_fit(record: Record) -> Iterator[Finding]:
    fit = record.fit
    all_but = 1 - fit.deviance_explained < _ROUNDING_SHARE and not (fit.separated or record.rescued)
    if not (fit.perfect or "rounding unit" in record.evidence or (all_but and record.df_resid > 0)):
        return
    if record.df_resid <= 0:
        message = "the model has a coefficient for every row, so it would fit any data exactly."
        remedy = say("Use fewer terms to learn anything from it.")
    else:
        how = "exactly in every row used" if record.fit.perfect else "exactly, but for rounding"
        message = f"the terms reproduce {record.recipe.response.name!r} {how}."
        remedy = say(
            "Make sure that none is derived from the response, and test the model on other rows."
        )
    yield Finding("perfect fit", message, remedy, warns=True, leads=True)


def _unrounded(y: Floats, unit: float, slack: float) -> int:
    """The values that are not multiples of the unit, though stored in single precision."""
    allowed = np.minimum(_SINGLE_PRECISION * np.abs(y), slack)
    return int(np.count_nonzero(np.abs(y - unit * np.rint(y / unit)) > allowed))
