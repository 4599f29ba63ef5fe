"""Small dense matrices. LAPACK is called directly, since SciPy's checks cost more than the work."""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import dgeqrf, dpotrf, dpotrs, dtrtri, dtrtrs

from glmkit.engine.arrays import Floats, Indices

# That of R's glm. The 1e-7 of its lm would lose a column of NIST's Filip data.
RANK_TOLERANCE = 1e-11
# A Gram matrix squares the condition number. Up to this variance inflation, ten digits remain.
MOST_INFLATION = 1e6


def cholesky(gram: Floats, sizes: Floats | None = None) -> Floats:
    """The upper factor R with R'R = gram, or with R'R the like matrix that is positive definite.

    A matrix that rounding has made singular is nudged. An indefinite one has the signs of its
    negative eigenvalues turned, so that a Newton step with it still goes downhill. Rounding
    is in proportion to the `sizes` of the diagonal before anything was subtracted from it.
    """
    factor, failed = dpotrf(gram) if len(gram) else (gram, False)
    if not failed:
        return factor
    scale = np.sqrt(np.abs(gram.diagonal() if sizes is None else sizes))
    for nudge in (1e-14, 1e-12, 1e-10, 1e-8):
        factor, failed = dpotrf(gram + np.diag(np.where(scale > 0, nudge * scale**2, 1)))
        if not failed:
            return factor
    scale = np.where(scale > 0, scale, 1)
    if not np.isfinite(scaled := gram / scale / scale[:, None]).all():
        return factor
    values, vectors = np.linalg.eigh(scaled)
    return dpotrf(vectors * (np.abs(values) + 1e-8 * np.abs(values).max()) @ vectors.T)[0] * scale


def solve(factor: Floats, right: Floats) -> Floats:
    """(R'R)⁻¹ right."""
    return dpotrs(factor, right)[0] if len(factor) else right


def back_solve(factor: Floats, right: Floats, *, transposed: bool = False) -> Floats:
    """R⁻¹ right, or R'⁻¹ right."""
    return dtrtrs(factor, right, trans=int(transposed))[0] if right.size else right


def triangular_inverse(factor: Floats) -> Floats:
    return dtrtri(factor)[0] if len(factor) else factor


def inverse(factor: Floats) -> Floats:
    """(R'R)⁻¹."""
    root = triangular_inverse(factor)
    return root @ root.T


def triangle(matrix: Floats) -> Floats:
    """The factor R of a QR decomposition."""
    return np.triu(dgeqrf(matrix)[0][: matrix.shape[1]]) if matrix.size else matrix[:0]


def column_norms(matrix: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->j", matrix, matrix))


def well_conditioned(factor: Floats, most_inflation: float = MOST_INFLATION) -> bool:
    """Whether the Gram matrix R'R is accurate enough to work with."""
    inflation = (column_norms(triangular_inverse(factor).T) * column_norms(factor)) ** 2
    return bool(factor.diagonal().all() and (inflation <= most_inflation).all())


def independent(matrix: Floats, norms: Floats) -> Indices:
    """The columns that add rank to those on their left, judged against their original norms."""
    remaining = np.flatnonzero(column_norms(matrix) > RANK_TOLERANCE * norms)
    rest = matrix[:, remaining]
    kept = [remaining[:0]]
    while rest.size:
        rest = triangle(rest)
        pivots = np.abs(rest.diagonal())
        sound = pivots > RANK_TOLERANCE * norms[remaining[: len(pivots)]]
        count = len(pivots) if sound.all() else int(sound.argmin())
        kept.append(remaining[:count])
        rest, remaining = rest[count:, count + 1 :], remaining[count + 1 :]
        alive = column_norms(rest) > RANK_TOLERANCE * norms[remaining]
        rest, remaining = rest[:, alive], remaining[alive]
    return np.concatenate(kept)
