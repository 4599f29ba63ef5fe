"""Errors that do not trust the family's variance: HC0 to HC3, clustered, and for sampling."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells
from glmkit.data.summaries import coded
from glmkit.design.roles import column_name
from glmkit.engine.arrays import Arrays, Floats, Indices
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.curvature import SharedCurvature, weighted_gram
from glmkit.engine.jobs import read
from glmkit.engine.matrix import Matrix
from glmkit.engine.objective import predictor
from glmkit.engine.positions import gathered
from glmkit.engine.rows import for_each_row
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.record import Record
from glmkit.fitting.robust import RobustCovariance
from glmkit.inference.choices import model_df, why_no_errors
from glmkit.inference.influence import FULL_LEVERAGE
from glmkit.inference.information import Solved, in_slices, predictor_covariances
from glmkit.messages import say

# The power of 1 - leverage that divides a row's score.
_POWERS = {"HC2": 0.5, "HC3": 1.0}


def with_default_errors(record: Record) -> Record:
    """Give a new fit robust errors if it has clusters, sampling weights or counts of 0 and 1."""
    design_based = record.recipe.design_based
    wanted = design_based or (counts_events(record) and record.penalty is None)
    if not wanted or why_no_errors(record) or record.df_resid <= 0:
        return record
    return replace(record, robust=robust_covariance(record, None if design_based else "HC0", None))


def counts_events(record: Record) -> bool:
    """Whether a family for counts has a 0/1 response and no exposure, so that means are risks."""
    recipe, totals = record.recipe, record.fit.totals
    plain = record.family.for_counts and recipe.exposure is None and not recipe.all_offsets
    # Of whole numbers, only 0 and 1 do not grow when squared.
    return plain and recipe.response.whole and totals.squares == totals.response


def robust_covariance(record: Record, kind: str | None, cluster: str | None) -> RobustCovariance:
    """The sandwich, with the factors of R's sandwich package, or for sampling of its `svyglm`.

    With no `kind`, it has the usual form for clusters or sampling weights.
    """
    cluster = record.recipe.cluster if cluster is None else column_name(cluster, "cluster")
    power, sampled = _POWERS.get(kind or "", 0.0), record.recipe.weight_type == "sampling"
    if power and (cluster is not None or record.family.several_equations):
        case = "several classes" if cluster is None else "clusters"
        raise GlmkitError(f"{kind} errors are not offered for {case}. Use 'HC0' or 'HC1'.")
    if record.df_resid <= 0:
        raise GlmkitError("A saturated model has no residuals for robust errors. Use fewer terms.")
    solved, units, df = Solved.of(record, "A robust error"), record.nobs, model_df(record)
    if cluster is None:
        job = partial(_meat, record.family, solved.model.columns, solved.beta, solved.root, power)
        meat, alone = solved.model.problem.rows.run(read(job))
        meat = solved.root.T @ meat @ solved.root
        if alone:
            raise GlmkitError(
                f"{kind} errors are infinite here: {alone:,} of the rows each decide a coefficient",
                say("alone (leverage 1). Use {errors='HC1'}, or merge rare levels."),
            )
    else:
        sums = _cluster_sums(record, cluster) @ solved.in_design(solved.root)
        meat, units, df = sums.T @ sums, len(sums), len(sums) - 1
    if cluster is not None or kind in (None, "HC1"):
        meat *= units / (units - 1)
    if kind == "HC1":
        meat *= (record.nobs - 1) / record.df_resid
    values, vectors = np.linalg.eigh(meat)
    # The residuals of separated rows are too small, so a penalised fit's own errors are a floor.
    root = solved.root @ (vectors * np.sqrt(values.clip(0 if record.penalty is None else 1)))
    df = max(units - record.fit.df, 1) if sampled else df
    clusters = None if cluster is None else units
    return RobustCovariance(solved.in_design(root), df, kind, cluster, clusters)


def _meat(
    family: Family, columns: Columns, beta: Floats, root: Floats, power: float, block: Block
) -> tuple[Floats, int]:
    matrix, count = columns.of(block), family.predictors
    eta = predictor(family, matrix, beta, block)
    repeats = 1.0 if block.repeats is None else block.repeats
    scores, alone = np.atleast_2d(family.local(eta, block).score) / np.sqrt(repeats), 0
    if power:
        variance = predictor_covariances(matrix, root, family)[0, 0]
        leverage = family.information(eta, block) / repeats * variance
        scores, alone = scores / (1 - leverage) ** power, int((leverage > FULL_LEVERAGE).sum())
    if family.shares_slopes:
        return weighted_gram(matrix, SharedCurvature(scores**2, scores[1:] * scores[:-1])), alone
    meat = np.zeros((matrix.width, count, matrix.width, count))
    for j, k in combinations_with_replacement(range(count), 2):
        product = scores[j] * scores[k]
        gram = matrix.gram(product.clip(0)) - (matrix.gram((-product).clip(0)) if j != k else 0)
        meat[:, j, :, k] = meat[:, k, :, j] = gram
    return meat.reshape(len(beta), len(beta)), alone


def _cluster_sums(record: Record, name: str) -> Floats:
    design, record = record.rows_for(say("{cluster=}")), record.without_rows()
    if design.arrays is not None:
        return _sums_by_code(record, design.arrays, design.clusters(name))
    sums = design.scan(partial(_partition_sums, record, name))
    if len(sums) < 2 or sums.index.hasnans:
        raise GlmkitError(f"The cluster column {name!r} must have many values and no gaps.")
    return sums.to_numpy()


def _sums_by_code(record: Record, arrays: Arrays, codes: Indices) -> Floats:
    scores, size = partial(_scores, record.family, record.fit.coefficients), len(record.params)
    sums, start = np.zeros((codes.max(initial=-1) + 1, size)), 0
    for part in in_slices(arrays, size):
        own = pd.DataFrame(for_each_row(part, scores).T).groupby(codes[start:][: len(part)]).sum()
        sums[own.index] += own.to_numpy()
        start += len(part)
    return sums


def _partition_sums(record: Record, name: str, cells: Cells, arrays: Arrays) -> pd.DataFrame:
    """By the clusters' labels, since a cluster's rows may lie in many partitions."""
    column = coded(cells.column(name))
    held = column.values if column.missing is None else np.where(column.missing, -1, column.values)
    present, codes = np.unique(held, return_inverse=True)
    labels = pd.Index([*column.labels, None], dtype=object)[present]
    return pd.DataFrame(_sums_by_code(record, arrays, codes), labels)


def _scores(family: Family, beta: Floats, matrix: Matrix, block: Block) -> Floats:
    scores = np.atleast_2d(family.local(predictor(family, matrix, beta, block), block).score)
    return gathered((matrix.transposed()[:, None] * scores).T, family).T
