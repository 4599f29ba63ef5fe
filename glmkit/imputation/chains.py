"""Multiple imputation by chained equations.

Each copy draws its parameters by the Bayesian bootstrap (Rubin, 1981): it gives the rows, or the
clusters, random weights, and uses those in every model and every choice of donors.

Where highly correlated fields are missing together, each holds the other near its last value, and
a chain takes dozens of rounds to forget its start. So the first rounds draw all of a row's gaps at
once, from a normal distribution, and the chain starts close to where it would end.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blas import serial_blas
from glmkit.engine.submodel import ConvergenceError
from glmkit.imputation.draws import Equation, borrow, draw_level, fit_logits, match
from glmkit.imputation.encoding import Singles, Target, encode
from glmkit.imputation.field import Field
from glmkit.imputation.normal import batches, draw_jointly
from glmkit.imputation.options import Impute
from glmkit.imputation.outcome import Outcome, OutcomeModel
from glmkit.progress import progress_bar
from glmkit.threads import spread

# Normal rounds that the copies share, and normal rounds for each copy. Chained rounds follow.
_SHARED_ROUNDS, _OWN_ROUNDS, _LINEAR_ROUNDS, _OUTCOME_ROUNDS = 12, 5, 4, 5
# The outcome's likelihood picks among so many donors, if it has enough rows to be estimated.
_OFFERS, _ROWS_A_COLUMN = 8, 5
# With fewer rows, threads only queue for the interpreter lock.
_ROWS_FOR_THREADS = 10_000


def impute(
    fields: Sequence[Field],
    options: Impute,
    *,
    repeats: Floats | None = None,
    clusters: Indices | None = None,
    outcome: Outcome | None = None,
    progress: bool | None = None,
) -> list[Indices | None]:
    """For each field with gaps, the observed rows that fill them, in the shape (copies, gaps).

    `fields` includes the outcome. If `outcome` is given too, later rounds draw several donors
    without it, and its likelihood picks one. A row has one donor for all of its `repeats`.
    """
    if not any(field.is_gap.any() for field in fields):
        return [None] * len(fields)
    counts = np.ones(len(fields[0].values)) if repeats is None else repeats
    start, owners, targets = encode(fields, counts)
    derived = len(outcome.derived.columns) if outcome and outcome.derived else 0
    outcome = outcome if counts.sum() >= _ROWS_A_COLUMN * (start.shape[1] + derived) else None
    lacking = list(batches(np.array([field.is_gap for field in fields]).T, owners))
    # A field that alone has gaps has complete predictors, so its first draw is as good as any.
    chained = len(targets) > 1
    shared_rounds, own_rounds = _SHARED_ROUNDS * chained, _OWN_ROUNDS * chained
    linear_rounds = _LINEAR_ROUNDS if chained and not outcome else 1
    # Linear rounds leave a chain further from its end where there are curves and interactions.
    outcome_rounds = _OUTCOME_ROUNDS * (2 if derived else 1) if outcome else 0
    total = shared_rounds + options.copies * (own_rounds + linear_rounds + outcome_rounds)
    shared, *streams = np.random.default_rng(options.seed).spawn(1 + options.copies)
    with serial_blas(), progress_bar(progress, "Imputation", "rounds", total) as tick:

        def make_copy(rng: np.random.Generator) -> dict[int, Indices]:
            design, bootstrap = start.copy(), _bootstrap(counts, clusters, rng)
            for _ in range(own_rounds):
                draw_jointly(design[:, 1:], lacking, bootstrap, rng)
                tick()
            chain, model = _Chain(design, targets, bootstrap, rng), None
            for number in range(linear_rounds + outcome_rounds):
                if outcome and number >= linear_rounds:
                    width = 1 + owners.searchsorted(len(fields) - outcome.fields)
                    # Wild values can defeat a fit, and then the last round's model serves again.
                    with suppress(ConvergenceError):
                        model = OutcomeModel(outcome, design[:, :width], chain.taken, bootstrap)
                for target in targets:
                    chain.redraw(target, model)
                tick()
            return {each.position: chain.taken[each.position][each.gaps] for each in targets}

        for _ in range(shared_rounds):
            draw_jointly(start[:, 1:], lacking, counts, shared)
            tick()
        copies = spread(make_copy, streams, 1 if len(start) < _ROWS_FOR_THREADS else None)
    return [
        np.array([copy[position] for copy in copies]) if position in copies[0] else None
        for position in range(len(fields))
    ]


def _bootstrap(counts: Floats, clusters: Indices | None, rng: np.random.Generator) -> Floats:
    if clusters is None:
        return rng.standard_gamma(counts)
    weights = counts * rng.standard_exponential(clusters.max() + 1)[clusters]
    return weights * (counts.sum() / weights.sum())


class _Chain:
    """One copy. By a field's position, `taken` has the row whose value each row holds."""

    def __init__(
        self, design: Singles, targets: list[Target], bootstrap: Floats, rng: np.random.Generator
    ) -> None:
        self.design, self.bootstrap, self.rng = design, bootstrap, rng
        self.gram = (design.T * bootstrap) @ design
        self.taken = {target.position: np.arange(len(design)) for target in targets}
        self.logits: dict[int, Floats] = {}

    def redraw(self, target: Target, outcome: OutcomeModel | None) -> None:
        design, gram, block, gaps = self.design, self.gram, target.block, target.gaps
        rows, taken = design.take(gaps, axis=0).astype(float), self.taken[target.position]
        observed = gram - (rows.T * self.bootstrap[gaps]) @ rows
        if outcome:
            # Without the outcome the gaps are not at random, so the filled rows must count too.
            offers = self._offers(target, gram[: outcome.design.shape[1]], self.bootstrap, _OFFERS)
            # With the present donor among them, few offers slow the chain but do not bias it.
            taken[gaps] = outcome.choose(target, np.vstack([taken[gaps], offers]), self.rng)
        else:
            weights = self.bootstrap.copy()
            weights[gaps] = 0
            taken[gaps] = self._offers(target, observed, weights, 1)[0]
        design[gaps, block] = rows[:, block] = design[taken[gaps], block]
        gram[block] = observed[block] + (rows[:, block].T * self.bootstrap[gaps]) @ rows
        gram[:, block] = gram[block].T

    def _offers(self, target: Target, gram: Floats, weights: Floats, count: int) -> Indices:
        """So many donors for each gap, from a regression on the columns in `gram`'s rows."""
        design, seen, wanted = self.design, target.seen, np.tile(target.gaps, count)
        model = Equation.of(target, gram)
        if target.classes is not None:
            classes = target.classes[self.taken[target.position]]
            zeros = np.zeros((classes.max() + 1, design.shape[1]))
            beta, own = self.logits.setdefault(target.position, zeros), model.columns
            beta[:, own] = fit_logits(design, classes, weights, model, beta[:, own])
            logits = np.tile(model.predict(design[target.gaps], beta[:, own]), count)
            donors = draw_level(logits, classes, seen, weights, self.rng)
        elif count == 1:
            means = model.predict(design, model.solve(gram[:, target.block.start]))
            donors = match(means, seen, wanted, weights, self.rng)
        else:
            # A skewed number's last column is its normal scores, which a linear model suits better.
            last = target.block.stop - 1
            means = model.predict(design, model.solve(gram[:, last]))
            # The fit and the bootstrap each shrink the residuals' variance by about this share.
            residuals = (design[:, last] - means) * (1 + len(model.columns) / target.count)
            donors = borrow(design[:, last], means, residuals, seen, wanted, weights, self.rng)
        return donors.reshape(count, -1)
