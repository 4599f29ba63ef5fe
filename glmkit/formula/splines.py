"""Spline bases. A state is the lower bound, the inner knots, the upper bound, then any means."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from glmkit import limits
from glmkit.data.summaries import Spread, quantiles
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.formula.arguments import arguments
from glmkit.formula.expressions import Expression


@dataclass(frozen=True)
class _AllValues:
    """A state learnt from one partition, which is right only if there is no other."""

    text: str
    state: tuple[float, ...] | str

    def merge(self, other: _AllValues) -> _AllValues:
        raise GlmkitError(
            f"{self.text} needs all the rows at once, for its quantiles or its constraint, and "
            "this table is in partitions. Give the knots, as in bs(x, knots=c(30, 50))."
        )


def width(call: Expression, state: tuple[float, ...] | None = None) -> int:
    """Without a state, the most columns that the call can have."""
    inner = _inner_knots(call) if state is None else len(knots_of(call, state)) - 2
    return _fixed_columns(call) + inner


def knots_of(call: Expression, state: tuple[float, ...]) -> tuple[float, ...]:
    return state[: len(state) // 2] if "constraints" in arguments(call).options else state


def state_sizes(call: Expression) -> Container[int]:
    most = (_inner_knots(call) + 2) * (2 if "constraints" in arguments(call).options else 1)
    return range(2, most + 1) if _may_lose_knots(call) else [most]


def _may_lose_knots(call: Expression) -> bool:
    return not call.calls("cr") and "knots" not in arguments(call).options


def _fixed_columns(call: Expression) -> int:
    options = arguments(call).options
    if options.get("constraints", "center") != "center":
        raise GlmkitError(f'In {call.text}, the only constraint is constraints="center".')
    if call.calls("cr"):
        return 2 - ("constraints" in options)
    return options.get("degree", 3 if call.calls("bs") else 1) + options.get("intercept", False)


def _inner_knots(call: Expression) -> int:
    options, fixed = arguments(call).options, _fixed_columns(call)
    count = len(options["knots"]) if "knots" in options else options.get("df", fixed) - fixed
    if options.get("df", fixed + count) != fixed + count:
        raise GlmkitError(f"In {call.text}, df and the knots disagree. Give only one of them.")
    least = 1 if call.calls("cr") else 0
    if not least <= count <= limits.COLUMNS - fixed:
        raise GlmkitError(
            f"In {call.text}, df must be from {fixed + least} to the limit of {limits.COLUMNS:,}."
        )
    return count


def summarise(call: Expression, values: Floats, repeats: Floats | None) -> Any:
    options = arguments(call).options
    if "constraints" not in options and ("knots" in options or not _inner_knots(call)):
        return Spread.of(values)
    try:
        knots = _knots(call, values, repeats)
    except GlmkitError as error:  # held back, since it may be true of this partition alone
        return _AllValues(call.text, str(error))
    means = []
    if "constraints" in options:
        means = np.average(_cardinal(values, knots), axis=0, weights=repeats).tolist()
    return _AllValues(call.text, (*knots, *means))


def learn(call: Expression, summary: Spread | _AllValues) -> tuple[float, ...]:
    if isinstance(summary, Spread):
        return _knots(call, np.array([summary.low, summary.high]))
    if isinstance(summary.state, str):
        raise GlmkitError(summary.state)
    return summary.state


def _knots(call: Expression, values: Floats, repeats: Floats | None = None) -> tuple[float, ...]:
    options = arguments(call).options
    ends = options.get("lower_bound", values.min()), options.get("upper_bound", values.max())
    bounds = options.get("Boundary.knots", ends)
    inside = (values >= min(bounds, default=0)) & (values <= max(bounds, default=0))
    inner = options.get("knots", [])
    if "knots" not in options and inside.any():
        shares = np.linspace(0, 1, _inner_knots(call) + 2)[1:-1]
        if call.calls("cr"):
            inner = np.quantile(np.unique(values[inside]), shares)
        else:
            inner = quantiles(values[inside], shares, None if repeats is None else repeats[inside])
    if len(bounds) == 2 and len(inner) == _inner_knots(call):
        if _may_lose_knots(call):
            # Where many rows tie at a bound, a quantile there would add nothing to the curve.
            inner = [knot for knot in inner if knot not in bounds]
        knots = np.array([bounds[0], *sorted(inner), bounds[1]], dtype=float)
        gaps = np.diff(knots)
        if min(gaps[0], gaps[-1]) > 0 and (gaps.all() or not call.calls("cr")):
            return tuple(knots.tolist())
    raise GlmkitError(
        f"The knots of {call.text} must lie strictly between its two bounds, which are "
        f"{', '.join(f'{bound:g}' for bound in bounds)}. Lower df, or give other knots."
    )


def basis(call: Expression, values: Floats, state: tuple[float, ...]) -> list[Floats]:
    options, knots = arguments(call).options, knots_of(call, state)
    means = state[len(knots) :]
    if not len(values):
        return [values] * width(call, state)
    if call.calls("cr"):
        return list(np.ascontiguousarray(_cardinal(values, knots, means).T))
    # patsy's B-splines refuse values past the bounds, where R continues the curve.
    from scipy.interpolate import BSpline

    degree = options.get("degree", 3)
    padded = np.r_[[knots[0]] * degree, knots, [knots[-1]] * degree]
    chosen = np.eye(len(padded) - degree - 1)[:, 0 if options.get("intercept") else 1 :]
    curves = BSpline(padded, chosen, degree)
    if call.calls("bs"):
        return list(np.ascontiguousarray(curves(values).T))
    # A natural spline has no curvature at the bounds, and is straight beyond them.
    straight = np.linalg.qr(curves([knots[0], knots[-1]], nu=2).T, mode="complete").Q[:, 2:]
    within = np.clip(values, knots[0], knots[-1])
    heights = curves(within) + (values - within)[:, None] * curves(within, nu=1)
    return list(straight.T @ heights.T)


def _cardinal(values: Floats, knots: tuple[float, ...], means: tuple[float, ...] = ()) -> Floats:
    import patsy

    return patsy.cr(
        values,
        knots=knots[1:-1],
        lower_bound=knots[0],
        upper_bound=knots[-1],
        constraints=np.array([means]) if means else None,
    )
