"""Multiple imputation by chained equations.

Each copy draws its parameters by the Bayesian bootstrap (Rubin, 1981): it gives the rows random
weights, and uses those in every model and every choice of donors.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blas import serial_blas
from glmkit.engine.linalg import cholesky, solve
from glmkit.errors import GlmkitError
from glmkit.imputation.draws import Equation, Singles, draw_level, fit_logits, match
from glmkit.imputation.field import Field, ridge
from glmkit.imputation.options import Impute
from glmkit.progress import progress_bar
from glmkit.threads import spread

ROUNDS = 6
_SKEW = 1.0
# With fewer rows, threads only queue for the interpreter lock.
_ROWS_FOR_THREADS = 10_000


@dataclass(frozen=True)
class _Target:
    """A field with gaps, its `block` of the design's columns, and its `count` of observations."""

    position: int
    block: slice
    gaps: Indices
    seen: Indices
    count: float
    classes: Indices | None


def impute(
    fields: Sequence[Field],
    options: Impute,
    *,
    repeats: Floats | None = None,
    progress: bool | None = None,
) -> list[Indices | None]:
    """Choose, in each copy, an observed row to fill each gap.

    Numbers are matched by their predicted means, and levels are drawn from a multinomial model.

    Args:
        fields: The columns, with the outcome among them.
        options: The number of copies and the seed.
        repeats: How many observations each row stands for. They all share the row's donor.
        progress: Whether to show a bar. None shows one for long work on a terminal.

    Returns:
        For each field, None if it is complete, or else donors: a row of them for each copy, and a
        column for each gap.
    """
    if not any(field.is_gap.any() for field in fields):
        return [None] * len(fields)
    counts = np.ones(len(fields[0].values)) if repeats is None else repeats
    design, targets = _design(fields, counts)
    seeds = np.random.SeedSequence(options.seed).spawn(options.copies)
    total = options.copies * ROUNDS
    with serial_blas(), progress_bar(progress, "Imputation", "rounds", total) as tick:
        copies = spread(
            lambda seed: _chain(design.copy(), targets, counts, np.random.default_rng(seed), tick),
            seeds,
            1 if len(design) < _ROWS_FOR_THREADS else None,
        )
    return [
        np.array([copy[position] for copy in copies]) if position in copies[0] else None
        for position in range(len(fields))
    ]


def _design(fields: Sequence[Field], repeats: Floats) -> tuple[Singles, list[_Target]]:
    """An intercept and the fields' columns, and the fields to impute, with fewest gaps first."""
    blocks, targets, width = [np.ones((len(repeats), 1), np.float32)], [], 1
    for position, field in enumerate(fields):
        gaps, seen = np.flatnonzero(field.is_gap), np.flatnonzero(~field.is_gap)
        if not len(seen):
            raise GlmkitError("A column with no values cannot be imputed. Leave it out.")
        classes = None
        if field.levels:
            common = field.common_levels(repeats)
            ranks = np.full(field.levels, len(common) - 1)
            ranks[common] = np.arange(len(common))
            classes = ranks[field.values]
            # Doubled, an even split has the spread of a standardized number.
            block = (classes[:, None] == np.arange(1, len(common))) * np.float32(2)
        else:
            columns = _number_columns(field, seen, repeats[seen])
            block = np.zeros((len(repeats), len(columns)), np.float32)
            block[seen] = np.transpose(columns)
        blocks.append(block)
        width += block.shape[1]
        if len(gaps):
            place = slice(width - block.shape[1], width)
            targets.append(_Target(position, place, gaps, seen, repeats[seen].sum(), classes))
    return np.hstack(blocks), sorted(targets, key=lambda target: -target.count)


def _number_columns(field: Field, seen: Indices, repeats: Floats) -> list[Floats]:
    """The observed numbers standardized and, if they are skewed, their normal scores too.

    A count or an amount often goes with other columns by its logarithm, which the scores resemble.
    """
    centre, scale = field.centre_and_scale()
    values = (field.values[seen] - centre) / scale
    deviations = values - np.average(values, weights=repeats)
    variance, third = np.average([deviations**2, deviations**3], axis=1, weights=repeats)
    if abs(third) <= _SKEW * variance**1.5:
        return [values]
    ranks = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(ranks, repeats) / repeats.sum()
    return [values, ndtri(shares.cumsum() - shares / 2)[ranks]] if len(shares) > 2 else [values]


def _chain(
    design: Singles,
    targets: list[_Target],
    repeats: Floats,
    rng: np.random.Generator,
    tick: Callable[[], object],
) -> dict[int, Indices]:
    """The donors of one copy, by their fields' positions. It fills `design` as it goes."""
    bootstrap = rng.standard_gamma(repeats)
    gram = (design.T * bootstrap) @ design
    # A field predicts others only once it is filled. Starting from random values would take many
    # more rounds where correlated fields are missing together.
    is_ready = np.ones(len(gram), bool)
    for target in targets:
        is_ready[target.block] = False
    donors: dict[int, Indices] = {}
    logits: dict[int, Floats] = {}
    for _ in range(ROUNDS):
        for target in targets:
            block, gaps, seen, classes = target.block, target.gaps, target.seen, target.classes
            rows = design.take(gaps, axis=0).astype(float)
            observed = gram - (rows.T * bootstrap[gaps]) @ rows
            weights = bootstrap.copy()
            weights[gaps] = 0
            is_ready[block] = False
            columns = np.flatnonzero(is_ready)
            penalty = np.where(columns > 0, ridge(len(columns), target.count), 0)
            model = Equation(columns, observed[columns][:, columns], penalty)
            if classes is None:
                beta = solve(
                    cholesky(model.gram + np.diag(penalty)), observed[columns, block.start]
                )
                chosen = match(model.predict(design, beta), seen, gaps, weights, rng)
            else:
                last = logits.setdefault(target.position, np.zeros((classes.max() + 1, len(gram))))
                last[:, columns] = fit_logits(design, classes, weights, model, last[:, columns])
                chosen = draw_level(last @ rows.T, classes, seen, weights, rng)
            donors[target.position] = chosen
            design[gaps, block] = rows[:, block] = design[chosen, block]
            gram[block] = observed[block] + (rows[:, block].T * bootstrap[gaps]) @ rows
            gram[:, block] = gram[block].T
            is_ready[block] = True
        tick()
    return donors
