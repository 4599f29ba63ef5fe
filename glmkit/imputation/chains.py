"""Multiple imputation by chained equations.

Each copy draws its parameters by the Bayesian bootstrap (Rubin, 1981): it gives the rows random
weights, and uses those in every model and every choice of donors.

Where highly correlated fields are missing together, each holds the other near its last value, and
a chain takes dozens of rounds to forget its start. So the first rounds draw all of a row's gaps at
once, from a normal distribution, and the chain starts close to where it would end.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blas import serial_blas
from glmkit.engine.linalg import cholesky, inverse, solve
from glmkit.engine.submodel import ConvergenceError
from glmkit.imputation.draws import Equation, borrow, draw_level, fit_logits, match
from glmkit.imputation.encoding import Singles, Target, encode
from glmkit.imputation.field import Field
from glmkit.imputation.normal import Batch, batches, ridge, shrunk, standardized
from glmkit.imputation.options import Impute
from glmkit.imputation.outcome import Outcome, OutcomeModel
from glmkit.progress import progress_bar
from glmkit.threads import spread

# Normal rounds that the copies share, normal rounds for each copy, and then chained rounds.
_SHARED_ROUNDS, _OWN_ROUNDS, _CHAINED_ROUNDS = 12, 5, 4
# An outcome's likelihood picks among so many donors, if it has enough rows to be estimated.
_OFFERS, _ROWS_A_COLUMN = 6, 5
# With fewer rows, threads only queue for the interpreter lock.
_ROWS_FOR_THREADS = 10_000


def impute(
    fields: Sequence[Field],
    options: Impute,
    *,
    repeats: Floats | None = None,
    outcome: Outcome | None = None,
    progress: bool | None = None,
) -> list[Indices | None]:
    """Choose, in each copy, an observed row to fill each gap.

    Numbers are matched by their predicted means, and levels are drawn from a multinomial model.

    Args:
        fields: The columns, with the outcome among them.
        options: The number of copies and the seed.
        repeats: How many observations each row stands for. A row has one donor for them all.
        outcome: If given, further rounds draw donors without it, and its likelihood picks one.
        progress: Whether to show a bar. None shows one for long work on a terminal.

    Returns:
        For each field, None if it is complete, or else donors: a row of them for each copy, and a
        column for each gap.
    """
    if not any(field.is_gap.any() for field in fields):
        return [None] * len(fields)
    counts = np.ones(len(fields[0].values)) if repeats is None else repeats
    start, owners, targets = encode(fields, counts)
    outcome = outcome if counts.sum() >= _ROWS_A_COLUMN * start.shape[1] else None
    lacking = list(batches(np.array([field.is_gap for field in fields]).T, owners))
    shared, *streams = np.random.default_rng(options.seed).spawn(1 + options.copies)
    chained = _CHAINED_ROUNDS * (2 if outcome else 1)
    total = _SHARED_ROUNDS + options.copies * (_OWN_ROUNDS + chained)
    with serial_blas(), progress_bar(progress, "Imputation", "rounds", total) as tick:

        def make_copy(rng: np.random.Generator) -> dict[int, Indices]:
            design, bootstrap = start.copy(), rng.standard_gamma(counts)
            for _ in range(_OWN_ROUNDS):
                _draw_jointly(design[:, 1:], lacking, bootstrap, rng)
                tick()
            chain, model = _Chain(design, bootstrap, rng), None
            for number in range(chained):
                if outcome and number >= _CHAINED_ROUNDS:
                    width = 1 + owners.searchsorted(len(fields) - outcome.fields)
                    # Wild values can defeat a fit, and then the last round's model serves again.
                    with suppress(ConvergenceError):
                        model = OutcomeModel(outcome, design[:, :width], bootstrap)
                for target in targets:
                    chain.redraw(target, model)
                tick()
            return chain.donors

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


class _Chain:
    """One copy: its `design`, filled as it goes, and its `donors` by their fields' positions."""

    def __init__(self, design: Singles, bootstrap: Floats, rng: np.random.Generator) -> None:
        self.design, self.bootstrap, self.rng = design, bootstrap, rng
        self.gram = (design.T * bootstrap) @ design
        self.donors: dict[int, Indices] = {}
        self.logits: dict[int, Floats] = {}

    def redraw(self, target: Target, outcome: OutcomeModel | None) -> None:
        design, gram, bootstrap, rng = self.design, self.gram, self.bootstrap, self.rng
        block, gaps, seen = target.block, target.gaps, target.seen
        rows = design.take(gaps, axis=0).astype(float)
        observed = gram - (rows.T * bootstrap[gaps]) @ rows
        if outcome:
            # Without the outcome the gaps are not at random, so the filled rows must count too.
            known, weights, wanted = gram[: len(outcome.beta)], bootstrap, np.tile(gaps, _OFFERS)
        else:
            known, weights, wanted = observed, bootstrap.copy(), gaps
            weights[gaps] = 0
        columns = np.delete(np.arange(len(known)), block)
        penalty = np.where(columns > 0, ridge(len(columns), target.count), 0)
        model = Equation(columns, known[columns][:, columns], penalty)
        if target.classes is None:
            beta = solve(cholesky(model.gram + np.diag(penalty)), known[columns, block.start])
            draw = partial(borrow, design[:, block.start]) if outcome else match
            chosen = draw(model.predict(design, beta), seen, wanted, weights, rng)
        else:
            classes = target.classes.copy()
            classes[gaps] = classes[self.donors.get(target.position, seen[0])]
            last = self.logits.setdefault(target.position, np.zeros((classes.max() + 1, len(gram))))
            last[:, columns] = fit_logits(design, classes, weights, model, last[:, columns])
            logits = np.tile(last[:, columns] @ rows.T[columns], len(wanted) // len(gaps))
            chosen = draw_level(logits, classes, seen, weights, rng)
        if outcome:
            # With the present donor among them, few offers slow the chain but do not bias it.
            chosen = outcome.choose(target, np.append(self.donors[target.position], chosen), rng)
        self.donors[target.position] = chosen
        design[gaps, block] = rows[:, block] = design[chosen, block]
        gram[block] = observed[block] + (rows[:, block].T * bootstrap[gaps]) @ rows
        gram[:, block] = gram[block].T
