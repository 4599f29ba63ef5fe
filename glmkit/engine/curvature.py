"""The curvature of rows that have several linear predictors, and the Hessian that it gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.matrix import Matrix

_PRODUCT_CELLS = 2**21


@dataclass(frozen=True)
class ClassCurvature:
    """Each row's matrix of curvatures. Both arrays have a row for each linear predictor."""

    diagonal: Floats
    # Entry (j, k) off the diagonal is -coupling[j] * coupling[k]. None where those are all zero.
    coupling: Floats | None = None

    def __mul__(self, weights: Floats) -> ClassCurvature:
        coupling = None if self.coupling is None else self.coupling * np.sqrt(weights)
        return ClassCurvature(self.diagonal * weights, coupling)

    def items(self) -> Iterator[tuple[tuple[int, int], Floats]]:
        """The entries on and above the diagonal that are not zero, made one at a time."""
        for j, values in enumerate(self.diagonal):
            yield (j, j), values
            if self.coupling is not None:
                for k in range(j):
                    yield (k, j), -self.coupling[j] * self.coupling[k]

    def gram(self, matrix: Matrix) -> Floats:
        width, count = matrix.width, len(self.diagonal)
        gram = np.zeros((width * count, width * count))
        by_class = gram.reshape(width, count, width, count)
        if self.coupling is None or count <= width:
            for (j, k), values in self.items():
                # A Gram matrix is quickest with weights that are not negative.
                sums = matrix.gram(values) if j == k else -matrix.gram(-values)
                by_class[:, j, :, k] = by_class[:, k, :, j] = sums
            return gram
        # One product serves all the pairs of classes, which are too many to take in turn.
        columns, rows = matrix.transposed(), 1 + _PRODUCT_CELLS // (len(gram) + 1)
        own = np.zeros((count, width, width))
        for start in range(0, columns.shape[1], rows):
            some = slice(start, start + rows)
            x = columns[:, some]
            products = (x[:, None] * self.coupling[:, some]).reshape(len(gram), x.shape[1])
            gram -= products @ products.T
            pairs = (x[:, None] * x).reshape(width**2, x.shape[1])
            own += (self.diagonal[:, some] @ pairs.T).reshape(own.shape)
        by_class[:, range(count), :, range(count)] = own
        return gram


@dataclass(frozen=True)
class SharedCurvature:
    """The same, for predictors that share their slopes, where only neighbours are coupled."""

    diagonal: Floats
    beside: Floats

    def __mul__(self, weights: Floats) -> SharedCurvature:
        return SharedCurvature(self.diagonal * weights, self.beside * weights)

    def items(self) -> Iterator[tuple[tuple[int, int], Floats]]:
        yield from (((j, j), values) for j, values in enumerate(self.diagonal))
        yield from (((j, j + 1), values) for j, values in enumerate(self.beside))

    def gram(self, matrix: Matrix) -> Floats:
        each, count = self.diagonal.copy(), len(self.diagonal)
        each[1:] += self.beside
        each[:-1] += self.beside
        gram = np.zeros((count - 1 + matrix.width,) * 2)
        gram[count:, count:] = matrix.gram(each.sum(axis=0))[1:, 1:]
        constant = matrix.dense[0, :1].sum()  # the intercept's column
        gram[:count, count:] = constant * matrix.transposed_times(each)[:, 1:]
        gram[count:, :count] = gram[:count, count:].T
        for (j, k), values in self.items():
            gram[j, k] = gram[k, j] = constant**2 * values.sum()
        return gram


def weighted_gram(matrix: Matrix, curvature: Floats | ClassCurvature | SharedCurvature) -> Floats:
    if isinstance(curvature, (ClassCurvature, SharedCurvature)):
        return curvature.gram(matrix)
    return matrix.gram(curvature)
