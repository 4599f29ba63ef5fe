"""Choosing donors for the gaps of one field, from a model of it on the other fields.

`design` has all the rows and columns, with the intercept first. Rows of no weight are left out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.linalg import cholesky, solve
from glmkit.imputation.encoding import Singles, Target
from glmkit.imputation.normal import ridge

_NEIGHBOURS = 5
# A prior standard deviation of 2.5 keeps the log odds of a separated level finite.
_LOGIT_RIDGE = 1 / 2.5**2


@dataclass(frozen=True)
class Equation:
    """The columns that predict a field, their Gram matrix, and a ridge."""

    columns: Indices
    gram: Floats
    penalty: Floats

    @classmethod
    def of(cls, target: Target, gram: Floats) -> Equation:
        columns = np.delete(np.arange(len(gram)), target.block)
        penalty = np.where(columns > 0, ridge(len(columns), target.count), 0)
        return cls(columns, gram[columns][:, columns], penalty)

    def solve(self, products: Floats) -> Floats:
        """Least squares for the column that has these products with the design's."""
        return solve(cholesky(self.gram + np.diag(self.penalty)), products[self.columns])

    def predict(self, design: Singles, beta: Floats) -> Singles:
        # Zeros for the other columns save a copy of the design.
        padded = np.zeros((*beta.shape[:-1], design.shape[1]), np.float32)
        padded[..., self.columns] = beta
        return padded @ design.T


def match(
    means: Singles, seen: Indices, gaps: Indices, weights: Floats, rng: np.random.Generator
) -> Indices:
    """For each gap, one of the observed rows whose predicted means are nearest to its own."""
    donors = seen[np.argsort(means[seen])]
    ranked, wanted = means[donors], means[gaps]
    # The donors lie along a line in order, each as long as its weight.
    edges = np.concatenate([[0], weights[donors].cumsum()])
    start = edges[ranked.searchsorted(wanted)]
    end = edges[ranked.searchsorted(wanted, "right")]
    # Reach over all the donors that tie with the gap, however many.
    reach = np.maximum(end - start, _NEIGHBOURS) / 2
    middle = (start + end) / 2
    ends = np.clip([middle - reach, middle + reach], 0, edges[-1])
    pair = edges[1:-1].searchsorted(middle + rng.random(ends.shape) * (ends - middle))
    # Of a donor below and one above, favour the nearer, so that the mean is right on average.
    below, above = np.abs(ranked[pair] - wanted) + 1e-30
    return donors[np.where(rng.random(len(gaps)) * (below + above) < above, *pair)]


def borrow(
    values: Singles,
    means: Singles,
    residuals: Singles,
    seen: Indices,
    gaps: Indices,
    weights: Floats,
    rng: np.random.Generator,
) -> Indices:
    """For each gap, the observed row nearest to its predicted mean plus a like row's residual."""
    order, size = np.argsort(means), max(len(means), 100)
    # The rows line up by their means, each taking places in proportion to its weight.
    ends = np.rint(weights[order].cumsum() * (size / weights.sum())).astype(np.intp)
    line, places = order.repeat(np.diff(ends, prepend=0)), np.empty_like(ends)
    # A quarter of them count as alike, since a likelihood needs a wide choice.
    places[order] = (ends - size // 8).clip(0, size - size // 4)
    like = line[places[gaps] + rng.integers(size // 4, size=len(gaps))]
    donors = seen[np.argsort(values[seen])]
    midpoints = (values[donors[1:]] + values[donors[:-1]]) / 2
    return donors[midpoints.searchsorted(means[gaps] + residuals[like])]


def fit_logits(
    design: Singles, classes: Indices, weights: Floats, model: Equation, start: Floats
) -> Floats:
    """Multinomial logistic coefficients for the model's columns, with a row for each class."""
    penalty = model.penalty + _LOGIT_RIDGE * (model.penalty > 0)
    shares = np.bincount(classes, weights) / weights.sum()
    # Along these axes and in these units, each parameter has a standard error near 1.
    sizes, axes = np.linalg.eigh(model.gram)
    units = (np.outer(shares, sizes.clip(0)) + penalty @ axes**2) ** -0.5
    own = classes * len(design) + np.arange(len(design))
    single_weights = weights.astype(np.float32)

    def moved(step: Floats) -> Floats:
        return start + (step.reshape(units.shape) * units) @ axes.T

    def loss(step: Floats) -> tuple[float, Floats]:
        beta = moved(step)
        logits = model.predict(design, beta)
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        totals = odds.sum(axis=0)
        value = (np.log(totals) - logits.take(own)) @ weights + (beta**2 @ penalty).sum() / 2
        odds *= single_weights / totals
        odds.reshape(-1)[own] -= single_weights
        gradient = (odds @ design)[:, model.columns] + beta * penalty
        return value, (gradient @ axes * units).ravel()

    stop = {"gtol": 0.1, "ftol": 0, "maxiter": 100}
    return moved(minimize(loss, np.zeros(units.size), jac=True, method="L-BFGS-B", options=stop).x)


def draw_level(
    logits: Singles, classes: Indices, seen: Indices, weights: Floats, rng: np.random.Generator
) -> Indices:
    """For each column of logits, a class drawn by them, and then an observed row of that class."""
    drawn = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
    donors = seen[np.argsort(classes[seen].astype(np.uint8), kind="stable")]
    totals = np.bincount(classes[seen], weights[seen])
    places = totals.cumsum()[drawn] - rng.random(len(drawn)) * totals[drawn]
    return donors[weights[donors].cumsum()[:-1].searchsorted(places)]
