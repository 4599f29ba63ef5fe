"""Multiple imputation by chained equations.

Each copy draws its parameters by the Bayesian bootstrap (Rubin, 1981): it gives the rows random
weights, and uses those in every model and every choice of donors.

Where highly correlated fields are missing together, each holds the other near its last value, and
a chain takes dozens of rounds to forget its start. So the first rounds draw all of a row's gaps at
once, from a normal distribution, and the chain starts close to where it would end.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blas import serial_blas
from glmkit.engine.linalg import cholesky, inverse, solve
from glmkit.imputation.draws import Equation, draw_level, fit_logits, match
from glmkit.imputation.encoding import Singles, Target, encode
from glmkit.imputation.field import Field
from glmkit.imputation.normal import Batch, batches, ridge, shrunk, standardized
from glmkit.imputation.options import Impute
from glmkit.progress import progress_bar
from glmkit.threads import spread

# Normal rounds that the copies share, normal rounds for each copy, and then chained rounds.
_SHARED_ROUNDS, _OWN_ROUNDS, _CHAINED_ROUNDS = 12, 5, 4
# With fewer rows, threads only queue for the interpreter lock.
_ROWS_FOR_THREADS = 10_000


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
    start, owners, targets = encode(fields, counts)
    lacking = list(batches(np.array([field.is_gap for field in fields]).T, owners))
    shared, *streams = np.random.default_rng(options.seed).spawn(1 + options.copies)
    total = _SHARED_ROUNDS + options.copies * (_OWN_ROUNDS + _CHAINED_ROUNDS)
    with serial_blas(), progress_bar(progress, "Imputation", "rounds", total) as tick:

        def make_copy(rng: np.random.Generator) -> dict[int, Indices]:
            design, bootstrap = start.copy(), rng.standard_gamma(counts)
            for _ in range(_OWN_ROUNDS):
                _draw_jointly(design[:, 1:], lacking, bootstrap, rng)
                tick()
            return _chain(design, targets, bootstrap, rng, tick)

        for _ in range(_SHARED_ROUNDS):
            _draw_jointly(start[:, 1:], lacking, counts, shared)
            tick()
        copies = spread(make_copy, streams, 1 if len(start) < _ROWS_FOR_THREADS else None)
    return [
        np.array([copy[position] for copy in copies]) if position in copies[0] else None
        for position in range(len(fields))
    ]


def _draw_jointly(
    columns: Singles, lacking: list[Batch], weights: Floats, rng: np.random.Generator
) -> None:
    """Redraw the gaps in `columns` from the normal distribution that has their present moments."""
    shares = weights / weights.sum()
    means = shares @ columns
    scales, correlations = standardized((columns.T * shares) @ columns, means)
    root = cholesky(shrunk(correlations, weights.sum()))
    precision = inverse(root)
    for batch in lacking:
        noise = rng.standard_normal((len(batch.rows), len(root))) @ root
        scores = (columns[batch.rows] - means) / scales
        columns[batch.rows] = means + (batch.completed(scores - noise, precision) + noise) * scales


def _chain(
    design: Singles,
    targets: list[Target],
    bootstrap: Floats,
    rng: np.random.Generator,
    tick: Callable[[], object],
) -> dict[int, Indices]:
    """The donors of one copy, by their fields' positions. It fills `design` as it goes."""
    gram = (design.T * bootstrap) @ design
    donors: dict[int, Indices] = {}
    logits: dict[int, Floats] = {}
    for _ in range(_CHAINED_ROUNDS):
        for target in targets:
            block, gaps, seen, classes = target.block, target.gaps, target.seen, target.classes
            rows = design.take(gaps, axis=0).astype(float)
            observed = gram - (rows.T * bootstrap[gaps]) @ rows
            weights = bootstrap.copy()
            weights[gaps] = 0
            columns = np.delete(np.arange(len(gram)), block)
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
        tick()
    return donors
