"""Several fits of one design, whose means are averaged."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.matrix import Matrix
from glmkit.engine.objective import predictor

_MOST_CELLS = 2**19


@dataclass(frozen=True, eq=False)
class Mixture:
    """`members` has a row of coefficients for each model, with zeros for those that it lacks."""

    weights: Floats
    members: Floats
    # The weighted means of the models' own covariances and extras, until a record holds them.
    covariance: Floats | None = None
    extras: tuple[float, ...] = ()
    # The estimates of the model that holds all these, over its errors. NaN where it has none.
    largest: Floats | None = None

    @property
    def coefficients(self) -> Floats:
        return self.weights @ self.members

    def of_columns(self, columns: Indices) -> Mixture:
        assert self.covariance is not None
        covariance = self.covariance[np.ix_(columns, columns)]
        return replace(self, members=self.members[:, columns], covariance=covariance)


def predictor_of(
    family: Likelihood, matrix: Matrix, model: Floats | Mixture, block: Block
) -> Floats:
    """The linear predictor of some coefficients, or the link of a mixture's mean."""
    if not isinstance(model, Mixture):
        return predictor(family, matrix, model, block)
    size, mean = 1 + _MOST_CELLS // (len(block) + 1), np.zeros(len(block))
    low, high = mean + np.inf, mean - np.inf
    for start in range(0, len(model.weights), size):
        etas = predictor(family, matrix, model.members[start:][:size], block)
        mean += model.weights[start:][:size] @ family.mean(etas)
        low, high = np.minimum(low, etas.min(axis=0)), np.maximum(high, etas.max(axis=0))
    # A mean that has rounded to the end of its range has an infinite link.
    with np.errstate(all="ignore"):
        return np.fmax(np.fmin(family.predictor(mean), high), low)
