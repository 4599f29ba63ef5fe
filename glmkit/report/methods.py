"""A paragraph for a paper's methods. Each sentence is there only if it is true of this model."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from glmkit.fitting.history import SearchHistory
from glmkit.fitting.record import Record
from glmkit.inference.choices import USUAL, was_selected, why_no_errors
from glmkit.inference.coefficients import method_for, ratio_of
from glmkit.inference.estimates import Estimates
from glmkit.labels import spelling
from glmkit.report.python_call import intact_split
from glmkit.report.subject import Subject
from glmkit.search.criteria import PValues
from glmkit.search.rules import QUASI, criterion_name
from glmkit.tables import sentences
from glmkit.version import __version__
from glmkit.wording import counted, joined

_CRITERIA = {
    "AIC": "Akaike's information criterion (AIC)",
    "AICc": "the small-sample form of Akaike's information criterion (AICc)",
    "BIC": "the Bayesian information criterion (BIC)",
    "EBIC": "the extended Bayesian information criterion (EBIC, with γ = 1)",
}
_WEIGHTS = {
    "precision": "Rows had prior weights given by {}.",
    "frequency": "Each row stood for the number of observations given by {}.",
    "sampling": "Rows had sampling weights given by {}.",
}


def methods(subject: Subject) -> str:
    record = subject.record
    said = [*_rows(record), *_gaps(record), *_model(record)]
    if record.search_history is not None:
        said += _search(record, record.search_history)
    said += [*_inference(subject), *_testing(subject)]
    return " ".join([*said, f"We used glmkit {__version__} in Python."])


def _few(names: list[str] | tuple[str, ...], noun: str) -> str:
    return joined(list(names)) if len(names) <= 12 else counted(len(names), noun)


def _model(record: Record) -> Iterator[str]:
    recipe, response = record.recipe, record.recipe.response
    name = sentences.model_name(record)
    name = name if name.startswith(("Poisson", "Gaussian")) else name[0].lower() + name[1:]
    event = "" if response.event is None else f" = {spelling(response.event)}"
    terms = [term.name for term in recipe.terms]
    on = f" on {_few(terms, 'term')}" if terms and record.search_history is None else ""
    without = "" if recipe.intercept else ", without an intercept,"
    plain = record.family.estimator
    estimator = record.penalty.estimator(plain, recipe.intercept) if record.penalty else plain
    yield f"We fitted a {name}{event}{on}{without} by {estimator}."
    if record.family.for_classes:
        yield sentences.outcome(record).replace(" is ", " was ", 1)
    if recipe.trials is not None:
        yield f"Each row had the number of trials given by {recipe.trials}."
    if recipe.weights is not None:
        yield _WEIGHTS[recipe.weight_type or "precision"].format(recipe.weights)
    offsets = [node.label for node in recipe.all_offsets]
    offsets += [f"the logarithm of {recipe.exposure}"] * (recipe.exposure is not None)
    if offsets:
        yield f"The offset was {' plus '.join(offsets)}."
    yield from record.family.remarks
    yield from (note.statement for note in record.notes if note.kind == "penalised")
    if solver := record.solver:
        batches = f", batches of {solver.batch_size:,}" if solver.batch_size else ""
        steps = counted(record.fit.iterations, "step")
        yield f"The solver was gradient descent (rate {solver.rate:g}{batches}, {steps})."


def _rows(record: Record) -> Iterator[str]:
    counts = record.counts
    if record.origin.simulated:
        yield "The data were simulated."
    if split := intact_split(record):
        strata = "" if split["stratify"] is None else f", stratified by {split['stratify']}"
        yield (
            f"We drew {counts.given:,} rows at random for training (seed {split['seed']}{strata})."
        )
    incomplete = counts.given - counts.used - counts.zero
    causes = [f"{incomplete:,} with missing values"] * bool(incomplete)
    causes += [f"{counts.zero:,} with no weight or trials"] * bool(counts.zero)
    if causes:
        yield f"We analysed {counts.used:,} of {counts.given:,} rows, omitting {joined(causes)}."
    elif not split:
        yield f"We analysed all {counts.used:,} rows."


def _gaps(record: Record) -> Iterator[str]:
    if empty := sentences.too_empty(record):
        yield f"We left out {_few(empty, 'candidate')}, for being mostly missing."
    for note in record.notes:
        if note.kind in ("imputed", "stacked"):
            yield (
                f"Gaps in {note.fields['rows']:,} rows were imputed {record.copies:,} times by "
                "chained equations that included the outcome, with predictive mean matching for "
                "numbers."
            )
            if note.kind == "stacked":
                yield "We fitted one model to the stacked copies, which shared each row's weight."
            elif why_no_errors(record):
                yield "We averaged the estimates over the copies."
            else:
                yield (
                    "We pooled the estimates by Rubin's rules, with the degrees of freedom of "
                    "Barnard and Rubin (1999)."
                )
        elif note.kind == "flagged":
            yield note.statement


def _search(record: Record, history: SearchHistory) -> Iterator[str]:
    terms = [term.name for term in record.recipe.terms]
    plain = not (record.mixture or why_no_errors(record) or was_selected(record))
    if len(terms) == history.candidates and plain:
        yield f"The model had {_few(terms, 'term')}, none of which was subject to selection."
        return
    options, candidates = record.origin.options, counted(history.candidates, "candidate term")
    yield history.selector.method(candidates, _start(record, history), _goal(record, history))
    if record.copies:
        yield "There was one search, on the stacked copies."
    if cause := sentences.adjusted_for(record, history):
        yield (
            f"To allow for the {cause}, we scaled what each term had to gain by the ratio of "
            "its variance to the one that the likelihood assumes (as in Lumley and Scott, 2015)."
        )
    if history.proven is False:
        yield "The search was cut short, so a better subset may exist."
    if keep := options.get("keep"):
        kept = [keep] if isinstance(keep, str) else [str(term) for term in keep]
        yield f"Every model included {_few(kept, 'given term')}."
    if record.counts.lost:
        yield "All models were compared on the same rows."
    if record.mixture is not None:
        yield f"{sentences.ranking_note(history)} Standard errors are unconditional."
    else:
        yield f"The final model had {_few(terms, 'term')}." if terms else "No term was selected."


def _start(record: Record, history: SearchHistory) -> str:
    terms, default = history.path[0].term, "null" if history.selector.adds else "full"
    if not terms:
        return "the intercept alone" if record.recipe.intercept else "no terms"
    full = record.origin.options.get("start", default) == "full"
    return "the full model" if full else f"the model with {terms}"


def _goal(record: Record, history: SearchHistory) -> str:
    rule = history.selector.criterion
    if rule is None:
        return "under a penalty"
    if isinstance(rule, PValues):
        limits = [f"p < {rule.enter:g} to enter"] * history.selector.adds
        limits += [f"p > {rule.remove:g} to leave"] * history.selector.drops
        tests = "F" if record.family.estimates_dispersion else "likelihood-ratio"
        return f"using {tests} tests ({joined(limits)})"
    fixed = ", with the dispersion fixed at that of the largest model"
    quasi = record.family.is_quasi or rule in QUASI
    name = criterion_name(rule, quasi=quasi)
    return f"minimising {_CRITERIA.get(name, name)}{fixed * quasi}"


def _inference(subject: Subject) -> Iterator[str]:
    record, ratio = subject.record, ratio_of(subject.record)
    effects = ratio.plural if ratio else "coefficients"
    if reason := why_no_errors(record):
        yield f"We report {effects} alone. {reason}"
        return
    if not np.isfinite(record.params).any():
        if record.fit.separated:
            yield "Because of separation, no coefficient has a finite estimate."
        return
    estimates = Estimates.of(record, USUAL)
    method = method_for(estimates, record, USUAL, may_profile=True)
    intervals, tests = sentences.method_names(record, estimates, method)
    if record.summary_has_wald_tests:
        tests = sentences.method_names(record, estimates, "wald")[1]
    if method == "selective":
        yield (
            f"We report {effects} with 95% confidence intervals and two-sided p-values that allow "
            "for the selection of terms, by a large-sample form of the hybrid method of "
            "McCloskey (2024)."
        )
    else:
        yield (
            f"We report {effects} with 95% {intervals} confidence intervals, and p-values from "
            f"two-sided {tests} tests."
        )
    if estimates.unbiased is not None:
        yield sentences.WIDENED
    if sentences.ignores_search(record, estimates):
        yield "These do not allow for the selection of terms, and so overstate the evidence."
    if sandwich := sentences.sandwich_name(record, estimates.robust):
        yield f"We used {sandwich}, from the sandwich estimator."
    if record.fit.separated:
        yield "Because of separation, some estimates do not exist and are not reported."
    if record.fit.aliases:
        columns = [record.recipe.labels[column] for column in record.fit.aliases]
        yield f"Exact collinearity left no estimate for {_few(columns, 'column')}."


def _testing(subject: Subject) -> Iterator[str]:
    if found := subject.validation:
        scheme = found.scheme
        clusters = "" if scheme.groups is None else f" of the clusters in {scheme.groups}"
        work = "the fit" if subject.record.search_history is None else "the whole selection"
        yield (
            f"To assess stability, we repeated {work} on "
            f"{counted(scheme.resamples, 'bootstrap resample')}{clusters} (seed {scheme.seed})."
        )
        rounds = f"{scheme.repeats:,} rounds of " * (scheme.repeats > 1)
        way = f"{rounds}{found.folds}-fold cross-validation of {work}"
        way = way if found.folds else "those resamples"
        yield f"We corrected performance for optimism by {way}."
    if subject.evaluation and subject.scored == "held-out":
        kind = "simulated " * (subject.evaluation.simulated and not subject.record.origin.simulated)
        rows = counted(subject.evaluation.coverage.scored, f"{kind}held-out row")
        yield f"We tested the model's predictions on {rows}."
