"""Rubin's rules, for the fits of one model to imputed copies."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from glmkit.engine import linalg
from glmkit.fitting.record import Record
from glmkit.fitting.robust import RobustCovariance
from glmkit.inference.choices import why_no_errors
from glmkit.inference.estimates import Estimates


def pooled(record: Record, fits: list[Record]) -> Record:
    """With Rubin's covariance, and the degrees of freedom of Barnard and Rubin (1999)."""
    if why_no_errors(record):
        return record
    count, each = len(fits), [Estimates.of(fit) for fit in fits]
    values = np.array([estimates.values for estimates in each])
    known = np.isfinite(values).all(axis=0)
    apart = np.where(known, values - values.mean(axis=0), 0).T
    between = apart * np.sqrt((1 + 1 / count) / (count - 1))
    within = np.hstack([estimates.root for estimates in each]) / np.sqrt(count) * known[:, None]
    # Laid out as a loaded model's is, so that their sums round alike.
    root = np.ascontiguousarray(linalg.triangle(np.hstack([within, between]).T).T)
    with np.errstate(all="ignore"):
        share = np.nan_to_num((between**2).sum(axis=1) / (root**2).sum(axis=1))
    whole = min(float(np.min(each[0].df)), fits[0].df_resid)
    observed = (whole + 1) / (whole + 3) * whole * (1 - share)
    df = 1 / (share**2 / (count - 1) + 1 / observed)
    robust = fits[0].robust or RobustCovariance(root, df)
    return replace(record, robust=replace(robust, root=root, df=df))
