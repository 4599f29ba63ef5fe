"""The `smf.glm` result that agrees with a record."""

from __future__ import annotations

import warnings

import numpy as np
import statsmodels.formula
import statsmodels.formula.api as smf
from statsmodels.genmod.generalized_linear_model import GLM, GLMResults, GLMResultsWrapper

from glmkit.design import Design
from glmkit.design.row_rule import total_offset
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.choices import why_no_errors
from glmkit.inference.patsy_model import Formula, recoding
from glmkit.inference.patsy_text import PatsyText
from glmkit.messages import say
from glmkit.wording import listed


def statsmodels_result(record: Record) -> GLMResultsWrapper:
    """What `smf.glm(...).fit()` gives for the same model, holding the record's estimates."""
    design, fit = record.rows_for(".statsmodels", in_memory=True), record.fit
    _check(record)
    model, kept = _model(record, design), np.flatnonzero(~record.aliased).tolist()
    if model.exog.shape[1] != len(kept):
        aliased = listed([record.recipe.labels[j] for j in fit.aliases])
        raise GlmkitError(
            f"A patsy formula cannot leave out part of a term, and these are aliased: {aliased}.",
            say("To have {.statsmodels}, merge levels or drop terms until nothing is aliased."),
        )
    change = recoding(record.recipe, kept, model.data.model_spec)
    params = change @ fit.coefficients[kept]
    covariance = change @ fit.covariance[np.ix_(kept, kept)] @ change.T
    # statsmodels' rank and solution both lose a column that is merely ill-scaled, as a timestamp
    # is. So it takes one step, to set up the model, and the result holds our estimates.
    model.df_model, model.df_resid = len(kept) - 1, record.df_resid
    scale = float(record.dispersion)
    with warnings.catch_warnings(action="ignore"):  # of a perfect fit, which check() reports
        step = model.fit(start_params=params, maxiter=1, scale=scale)
    result = GLMResults(model, params, covariance, scale, use_t=record.family.estimates_dispersion)
    result.method, result.mle_settings = step.method, step.mle_settings
    result.fit_history, result.converged = step.fit_history, True
    if robust := record.robust:
        # What fit(cov_type=) sets. Its own sandwich has other small-sample factors than ours.
        root = change @ robust.root[kept]
        result.cov_params_default = root @ root.T
        result.cov_type = "cluster" if robust.cluster else robust.kind or "sandwich"
        result.cov_kwds = {"description": "Standard errors are the model's robust ones."}
        result.use_t = bool(np.isfinite(robust.df))
        result.df_resid_inference = robust.df if result.use_t else record.df_resid
    return GLMResultsWrapper(result)


def _check(record: Record) -> None:
    record.require_one_model(say("{.statsmodels}"))
    if (record.penalty is not None and not record.rescued) or not record.fit.at_optimum:
        raise GlmkitError(
            "smf.glm finds the plain maximum of the likelihood, which is not this fit.",
            say("Fit without {penalty=} and {solver=} to have {.statsmodels}."),
        )
    if record.fit.separated or record.rescued or why_no_errors(record):
        raise GlmkitError(
            "statsmodels would show estimates or errors that do not exist for this fit.",
            say("See {check()} for the cause and the remedy."),
        )
    if {note.kind for note in record.notes} & {"imputed", "flagged"}:
        raise GlmkitError(
            "smf.glm leaves out rows with gaps, and this fit kept them.",
            say("Fit with {missing='drop'} to have {.statsmodels}."),
        )
    if record.aliased.all():
        raise GlmkitError("statsmodels cannot hold a model with no coefficients. Add a term.")
    if statsmodels.formula.options.formula_engine != "patsy":
        raise GlmkitError(
            say("{.statsmodels} has a patsy formula, and statsmodels is set to another engine."),
            "Set statsmodels.formula.options.formula_engine to 'patsy'.",
        )


def _model(record: Record, design: Design) -> GLM:
    recipe, cells, text = design.recipe, design.cells, PatsyText(design)
    if (family := record.family.in_statsmodels()) is None:
        raise GlmkitError(
            f"smf.glm has no {record.family.name} family. Fit one class as a binomial response, "
            "or use another of statsmodels' models, such as MNLogit or OrderedModel."
        )
    terms = [term for term in recipe.terms if not record.aliased[term.columns].all()]
    weights = "freq_weights" if recipe.weight_type == "frequency" else "var_weights"
    columns = {weights: recipe.weights, "exposure": recipe.exposure}
    options = {k: cells.numbers(x).astype(np.float64) for k, x in columns.items() if x is not None}
    if weights in options:
        options[weights] /= recipe.weight_unit
    offset = total_offset(recipe.all_offsets, None, recipe.calculator, cells)
    formula = Formula.of(text, terms)
    with warnings.catch_warnings():
        # Gamma's own default link draws this warning.
        warnings.filterwarnings("ignore", message=".*does not respect the domain")
        model = smf.glm(formula, text.frame, family=family, offset=offset, **options)
    # Successes and failures would have a name each, and marginaleffects needs just one.
    model.data.ynames = recipe.response.name
    return model
