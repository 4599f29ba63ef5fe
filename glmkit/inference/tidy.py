"""A fit as plain frames: a row for each coefficient, or one for the model."""

from __future__ import annotations

import numpy as np
import pandas as pd

from glmkit.engine.arrays import Floats
from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference
from glmkit.inference.coefficients import as_ratio, infer, ratio_of
from glmkit.inference.estimates import Estimates, Tests


def coefficient_frame(record: Record, asked: Inference, exponentiate: bool) -> pd.DataFrame:
    """A row for each coefficient."""
    ratios = ("estimate", "conf_low", "conf_high") if ratio_of(record, exponentiate) else ()
    found = infer(record, asked)
    figures = figure_columns(found.estimates, found.tests)
    figures |= {name: as_ratio(figures[name]) for name in ratios}
    labels, outcomes = record.labels, record.equations or (record.recipe.response.name,)
    terms = [label for label in labels for _ in outcomes]
    return pd.DataFrame({"term": terms, **figures, "outcome": list(outcomes) * len(labels)})


def figure_columns(estimates: Estimates, tests: Tests) -> dict[str, Floats]:
    """The columns that every frame of estimates has."""
    names = "estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"
    return dict(zip(names, (estimates.values, estimates.errors, *tests), strict=True))


def model_frame(record: Record) -> pd.DataFrame:
    """One row about the whole fit."""
    fit, response = record.fit, record.recipe.response
    row = {
        "family": response.family.name,
        "link": response.family.link,
        "nobs": record.nobs,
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
