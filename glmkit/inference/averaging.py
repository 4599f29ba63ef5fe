"""From the fit of the largest model to the record of an average of the models within it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import read
from glmkit.engine.mixture import Mixture, predictor_of
from glmkit.families import Family
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record
from glmkit.inference.estimates import Estimates


def averaged(largest: Record, mixture: Mixture) -> Record:
    """With the unconditional covariance of Burnham and Anderson (2004)."""
    history, within, robust = largest.search_history, mixture.covariance, largest.robust
    assert history is not None
    assert within is not None
    if robust is not None:
        # Each model's errors are too small by about as much as the largest one's are.
        ratios = linalg.column_norms(robust.root.T) / largest.errors
        ratios = np.where(ratios > 0, ratios, np.nanmedian(ratios))
        within = within * np.outer(ratios, ratios)
    apart = mixture.members - mixture.coefficients
    covariance = within + (apart.T * mixture.weights) @ apart

    rows = rows_of(largest.rows_for("An average"), many_passes=False)
    family = replace(largest.family, extras=mixture.extras)
    columns = rows.layout.choose(np.arange(rows.layout.width))
    deviance, pearson = rows.run(read(partial(_misfits, family, columns, mixture)))
    fit = replace(
        largest.fit,
        coefficients=mixture.coefficients,
        aliases={},
        df=float(mixture.weights @ [model.df for model in history.ranking]),
        deviance=deviance,
        pearson=pearson,
        minus_two_loglik=np.nan,
        extras=mixture.extras,
        on_edge=bool(np.isnan(covariance).any() and not largest.fit.separated),
    )
    own = np.array([largest.params, Estimates.of(largest).errors])
    # Beside an aliased column, an estimate stands for part of that one's effect too.
    own[:, [partner for its in largest.fit.aliases.values() for partner in its]] = np.nan
    kept = Mixture(mixture.weights, mixture.members, largest=own)
    record = replace(largest, fit=fit, mixture=kept)
    if robust is not None:
        robust = replace(robust, root=linalg.cholesky(covariance).T)
    fit = replace(fit, covariance=covariance / record.dispersion)
    return replace(record, fit=fit, robust=robust)


def _misfits(
    family: Family, columns: Columns, mixture: Mixture, block: Block
) -> tuple[float, float]:
    eta = predictor_of(family, columns.of(block), mixture, block)
    local = family.local(eta, block)
    pearson = family.inspect(eta, local, family.information(eta, block), block, 0.0)[0]
    return 2 * float(local.loss.sum()), pearson
