"""One p-value for a term of several coefficients, by the method of the table that shows them."""

from __future__ import annotations

import numpy as np

from glmkit.engine.positions import coefficient_numbers
from glmkit.fitting.record import Record
from glmkit.inference.coefficients import Method
from glmkit.inference.deletions import deletion_frame, droppable
from glmkit.inference.estimates import Estimates


def joint_tests(
    record: Record, estimates: Estimates, method: Method
) -> tuple[dict[str, float], str]:
    """P-values by term, and the test's name. As in `drop1`, an interaction's parts have none."""
    wide = droppable(record, least_width=2)
    if not wide or record.mixture or not record.family.is_joint:
        return {}, ""
    plain = not (record.penalty or record.recipe.design_based or record.family.quadratic)
    if method == "profile" and plain:
        found = record.remembered(deletion_frame, "LR", 2)
        return dict(zip(found["term"], found["p_value"], strict=True)), "likelihood-ratio"
    p_values = {}
    for term in wide:
        own = coefficient_numbers(np.array(term.columns), record.family)
        own = own[~record.aliased[own]]
        its = estimates.derived(record.params[own], estimates.root[own])
        p_values[term.label] = its.joint_test()[1]
    return p_values, "selective" if method == "selective" else "Wald"
