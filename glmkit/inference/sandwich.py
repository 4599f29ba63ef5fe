"""Errors that do not trust the family's variance: HC0 to HC3, and clustered."""

from __future__ import annotations

from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from glmkit.design.roles import column_name
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import read
from glmkit.engine.objective import predictor
from glmkit.engine.rows import LocalRows
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference, why_no_errors
from glmkit.inference.influence import FULL_LEVERAGE
from glmkit.inference.information import Solved, predictor_covariances, unit_root

# The power of 1 - leverage that divides a row's score.
_POWERS = {"HC2": 0.5, "HC3": 1.0}


def mean_root(record: Record, asked: Inference, purpose: str) -> Floats:
    """The root from which the errors of fitted means follow, robust if that was asked for."""
    if reason := why_no_errors(record):
        raise GlmkitError(f"{reason} {purpose} needs them; predict() does not.")
    if not record.family.is_joint:
        raise GlmkitError(
            f"{purpose} needs the classes' joint errors, which one-vs-rest fits do not have. "
            "Use family='multinomial'."
        )
    if asked.robust:
        return robust_root(record, asked.errors, asked.cluster)[0]
    return unit_root(record, purpose) * np.sqrt(record.dispersion)


def robust_root(record: Record, kind: str | None, cluster: str | None) -> tuple[Floats, int | None]:
    """A root of the covariance, and the number of clusters. Factors are those of R's sandwich."""
    power = _POWERS.get(kind or "", 0.0)
    if record.penalty is not None:
        raise GlmkitError("Robust errors are for unpenalised fits. Leave out errors= and cluster=.")
    if power and (cluster is not None or record.equations):
        case = "several classes" if cluster is None else "clusters"
        raise GlmkitError(f"{kind} errors are not offered for {case}. Use 'HC0' or 'HC1'.")
    if record.df_resid <= 0:
        raise GlmkitError("A saturated model has no residuals for robust errors. Use fewer terms.")
    codes = None
    if cluster is not None:
        design = record.rows_for("cluster=", in_memory=True)
        codes = design.clusters(column_name(cluster, "cluster"))
    solved = Solved.of(record, "A robust error")
    model, rows = solved.model, record.counts.used
    if codes is None:
        job = partial(_meat, record.family, model.columns, solved.beta, solved.root, power)
        meat, alone = model.problem.rows.run(read(job))
        if alone:
            raise GlmkitError(
                f"{kind} errors are infinite here: {alone:,} of the rows each decide a coefficient "
                "alone (leverage 1). Use errors='HC1', or merge rare levels."
            )
        clusters, factor = None, rows / record.df_resid if kind == "HC1" else 1.0
    else:
        clusters = int(codes.max()) + 1
        sums = _cluster_sums(solved, codes, clusters)
        meat, factor = sums.T @ sums, clusters / (clusters - 1)
        factor *= (rows - 1) / record.df_resid if kind == "HC1" else 1.0
    values, vectors = np.linalg.eigh(solved.root.T @ meat @ solved.root)
    return solved.in_design(solved.root @ (vectors * np.sqrt(factor * values.clip(0)))), clusters


def _meat(
    family: Family, columns: Columns, beta: Floats, root: Floats, power: float, block: Block
) -> tuple[Floats, int]:
    matrix, count = columns.of(block), family.predictors
    eta = predictor(family, matrix, beta, block)
    scores, alone = np.atleast_2d(family.local(eta, block).score), 0
    if power:
        leverage = family.information(eta, block) * predictor_covariances(matrix, root, 1)[0, 0]
        scores, alone = scores / (1 - leverage) ** power, int((leverage > FULL_LEVERAGE).sum())
    meat = np.zeros((matrix.width, count, matrix.width, count))
    for j, k in combinations_with_replacement(range(count), 2):
        product = scores[j] * scores[k]
        gram = matrix.gram(product.clip(0)) - (matrix.gram((-product).clip(0)) if j != k else 0)
        meat[:, j, :, k] = meat[:, k, :, j] = gram
    return meat.reshape(len(beta), len(beta)), alone


def _cluster_sums(solved: Solved, codes: Indices, clusters: int) -> Floats:
    from scipy import sparse

    family, rows, columns = solved.record.family, solved.model.problem.rows, solved.model.columns
    assert isinstance(rows, LocalRows)
    sums, start = np.zeros((clusters, len(columns), family.predictors)), 0
    for block in rows.blocks:
        matrix = columns.of(block)
        with np.errstate(all="ignore"):
            scores = family.local(predictor(family, matrix, solved.beta, block), block).score
        present, which = np.unique(codes[start : start + len(block)], return_inverse=True)
        for k, score in enumerate(np.atleast_2d(scores)):
            members = sparse.csr_array((score, (which, np.arange(len(block)))))
            sums[present, :, k] += members @ matrix.transposed().T
        start += len(block)
    return sums.reshape(clusters, -1)
