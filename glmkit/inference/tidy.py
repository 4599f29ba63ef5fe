"""A fit as plain frames: a row for each coefficient, or one for the model."""

from __future__ import annotations

import numpy as np
import pandas as pd

from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference
from glmkit.inference.coefficients import as_ratio, infer, ratio_name


def coefficient_frame(record: Record, asked: Inference, exponentiate: bool) -> pd.DataFrame:
    """`outcome` is the response's name or, with several classes, the coefficient's class."""
    scale = as_ratio if ratio_name(record, exponentiate) else np.asarray
    found = infer(record, asked)
    labels, outcomes = record.recipe.labels, record.equations or (record.recipe.response.name,)
    return pd.DataFrame(
        {
            "term": [label for label in labels for _ in outcomes],
            "estimate": scale(found.estimate),
            "std_error": found.error,
            "statistic": found.statistic,
            "p_value": found.p_value,
            "conf_low": scale(found.low),
            "conf_high": scale(found.high),
            "outcome": list(outcomes) * len(labels),
        }
    )


def model_frame(record: Record) -> pd.DataFrame:
    """One row about the whole fit."""
    fit, response = record.fit, record.recipe.response
    row = {
        "family": response.family.name,
        "link": response.family.link,
        "nobs": record.counts.used,
        "rows_left_out": record.counts.given - record.counts.used,
        "df": fit.df,
        "df_resid": record.df_resid,
        "llf": record.llf,
        "aic": record.aic,
        "bic": record.bic,
        "deviance": fit.deviance,
        "null_deviance": fit.null_deviance,
        "deviance_explained": record.fit.deviance_explained,
        "dispersion": record.dispersion,
        "theta": np.nan,
        **dict(zip(record.family.extra_names, fit.extras, strict=True)),
        "converged": record.converged,
        "simulated": record.origin.simulated,
    }
    return pd.DataFrame([row])
