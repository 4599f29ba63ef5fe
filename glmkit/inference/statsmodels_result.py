"""The statsmodels result that agrees with a record."""

from __future__ import annotations

import warnings
from typing import Any

from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.choices import why_no_errors
from glmkit.inference.patsy_model import keep_to_patsy, statsmodels_model


def statsmodels_result(record: Record) -> Any:
    design, fit = record.rows_for(".statsmodels", in_memory=True), record.fit
    if record.penalty is not None or not fit.at_optimum:
        raise GlmkitError(
            "smf.glm finds the plain maximum of the likelihood, which is not this fit. "
            "Fit without penalty= and solver= to have .statsmodels."
        )
    if fit.separated or why_no_errors(record):
        raise GlmkitError(
            "statsmodels would show estimates or errors that do not exist for this fit. "
            "See check() for the cause and the remedy."
        )
    model, columns = statsmodels_model(design, family=record.family, aliased=fit.aliases)
    with warnings.catch_warnings():
        # Its complaints are of a perfect fit, which check() tells of, and of mere scale.
        warnings.simplefilter("ignore")
        # It needs one iteration, which goes nowhere, to learn its covariance.
        result = model.fit(
            start_params=fit.coefficients[columns],
            maxiter=1,
            scale=float(record.dispersion),
            use_t=record.family.estimates_dispersion,
        )
    # Its own solve drops directions that are merely ill-scaled, as a timestamp's is.
    inner = result._results
    inner.params = fit.coefficients[columns]
    inner.normalized_cov_params = fit.covariance[columns][:, columns]
    inner._cache.clear()
    model.df_model = inner.df_model = len(columns) - 1
    model.df_resid = inner.df_resid = record.df_resid
    return keep_to_patsy(result)
