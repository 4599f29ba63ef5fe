"""One p-value for a term of several coefficients, by the method of the table that shows them."""

from __future__ import annotations

import numpy as np
from scipy import special

from glmkit.engine.objective import coefficient_numbers
from glmkit.fitting.record import Record
from glmkit.inference.coefficients import Method
from glmkit.inference.deletions import deletion_frame
from glmkit.inference.estimates import Estimates

# The share of the error rate that buys a bound on every candidate's statistic at once.
_BAND_ERROR = 0.005


def joint_tests(
    record: Record, estimates: Estimates, method: Method
) -> tuple[dict[str, float], str]:
    """P-values by term, and the test's name. As in `drop1`, an interaction's parts have none."""
    terms = record.recipe.terms
    wide = [t for t in terms if len(t.columns) > 1 and not any(t.key < u.key for u in terms)]
    if not wide or record.mixture or not record.family.is_joint:
        return {}, ""
    plain = not (record.penalty or record.recipe.design_based or record.family.quadratic)
    if method == "profile" and plain:
        found = deletion_frame(record, "LR").set_index("term")["p_value"]
        return {term.label: found[term.label] for term in wide}, "likelihood-ratio"
    p_values = {}
    for term in wide:
        own = coefficient_numbers(np.array(term.columns), record.family)
        own = own[~record.aliased[own]]
        p_values[term.label] = _p_value(estimates.derived(record.params[own], estimates.root[own]))
    return p_values, "selective" if method == "selective" else "Wald"


def _p_value(estimates: Estimates) -> float:
    """Wald's test. After a search, its chi is cut down to the values that select the same model.

    The direction of the estimates is held fixed, and a band limits chi as for single coefficients.
    """
    ordinary, event, count = estimates.joint_test()[1], estimates.event, len(estimates.values)
    if event is None or not ordinary > 0:
        return ordinary
    size, band = np.sqrt(special.chdtri(count, [ordinary, _BAND_ERROR / event.candidates]))
    if size >= band:
        return event.candidates * ordinary
    errors = estimates.errors
    line = np.linalg.lstsq(estimates.root / errors[:, None], estimates.values / errors)[0]
    stretches = event.stretches(line[None] / np.linalg.norm(line), band)
    starts, ends = (special.chdtrc(count, (size + each).clip(0, band) ** 2) for each in stretches)
    beyond = (np.minimum(starts, ordinary) - np.minimum(ends, ordinary)).sum()
    return max(_BAND_ERROR + (1 - _BAND_ERROR) * beyond / (starts - ends).sum(), ordinary)
