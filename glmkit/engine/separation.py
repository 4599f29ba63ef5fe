"""Coefficients whose estimate does not exist.

Under separation some rows are fitted ever better as coefficients run off to infinity. At
convergence those rows have no loss left. A coefficient exists if the other rows determine it.
"""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.elimination import null_space
from glmkit.engine.jobs import Job, read
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.objective import predictor, weighted_gram
from glmkit.engine.positions import owners
from glmkit.engine.submodel import Submodel


def undetermined(model: Submodel, beta: Floats, negligible: float) -> Job[NDArray[np.bool_]]:
    """A flag for each of the model's coefficients."""
    family = model.problem.family
    (gram,) = yield from read(partial(_unsettled_gram, family, model.columns, beta, negligible))
    norms = model.problem.gram.norms[model.columns.numbers][owners(len(model.columns), family)]
    scale = np.sqrt(gram.diagonal())
    if model.columns.whitener is not None:
        # Rounding leaves a trace in a whitened column that is truly zero on these rows.
        scale = np.maximum(scale, 1e-4 * scale.max())
    absent = scale == 0  # from all the other rows, as a level with no events is
    scale[absent] = 1
    gram /= scale
    gram /= scale[:, None]
    gram[absent, absent] = 1
    free = model.unwhiten(null_space(gram, 1e-11) / scale[:, None]) * norms[:, None]
    return absent | (np.linalg.norm(np.linalg.qr(free)[0], axis=1) > 1e-7)


def _unsettled_gram(
    family: Likelihood, columns: Columns, beta: Floats, negligible: float, block: Block
) -> tuple[Floats]:
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    return (weighted_gram(matrix, family.unsettled(eta, block, negligible)),)
