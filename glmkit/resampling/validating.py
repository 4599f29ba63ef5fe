"""Carrying out a scheme of resamples."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from glmkit.design import Design
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.problem import Problem
from glmkit.engine.sampler import Sampler
from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record
from glmkit.messages import say
from glmkit.progress import progress_bar
from glmkit.resampling import stability
from glmkit.resampling.estimability import predictable_part
from glmkit.resampling.performance import Forecast, Scorer, Scores
from glmkit.resampling.reimputing import ImputingReplicator
from glmkit.resampling.replicates import (
    INCIDENTS,
    Replicate,
    Replicator,
    single_observations,
    travelling,
)
from glmkit.resampling.scheme import Scheme, ValidationRecord, is_whole
from glmkit.resampling.stability import FirstSearch
from glmkit.resampling.workers import each
from glmkit.wording import shown


@dataclass(frozen=True)
class Result:
    """What is kept of one resample or fold."""

    replicate: Replicate
    unscored: int = 0
    held_out: Forecast | None = None
    optimism: Scores | None = None


@dataclass(frozen=True, eq=False)
class Resampling:
    """Does one task of a scheme. The resamples are numbered first, and then the folds."""

    replicate: Callable[[Indices], Replicate]
    scorer: Scorer
    sampler: Sampler
    resamples: int
    folds: int

    def __call__(self, number: int) -> Result:
        if number < self.resamples:
            result = self._resample(self.sampler.resample(number))
        else:
            repeat, fold = divmod(number - self.resamples, self.folds)
            result = self._fold(self.sampler.fold(fold, self.folds, repeat))
        # `predict` holds the rows, which are too many to send back with every result.
        return replace(result, replicate=replace(result.replicate, predict=None))

    def _resample(self, counts: Indices) -> Result:
        """Its optimism is how much higher each metric is on its own rows than on all of them."""
        replicate, every = self.replicate(counts), self.sampler.frequencies
        if self.folds or replicate.terms is None:
            return Result(replicate)
        forecast = self.scorer.forecast(replicate)
        own, fair = (self.scorer.scores([forecast.taken(taken)]) for taken in (counts, every))
        optimism = {metric: own[metric] - fair[metric] for metric in own}
        return Result(replicate, int(every[forecast.counts == 0].sum()), optimism=optimism)

    def _fold(self, held: Indices) -> Result:
        trained = self.sampler.frequencies - held
        replicate = self.replicate(trained)
        if replicate.terms is None:
            return Result(replicate, int(held.sum()))
        forecast = self.scorer.forecast(replicate, trained).taken(held)
        return Result(replicate, int(held.sum() - forecast.counts.sum()), forecast)


def validate(
    record: Record, scheme: Scheme, n_jobs: int, progress: bool | None
) -> ValidationRecord:
    if not (is_whole(n_jobs) and n_jobs):
        raise GlmkitError(
            say("{n_jobs} is {}.", shown(n_jobs)), "Give a number of processes, or -1 for all."
        )
    if record.design is None:
        raise GlmkitError(
            say("{validate()} needs the training rows, which a saved model does not hold."),
            "Fit the model again, and validate that.",
        )
    design = record.rows_for(say("{validate()}"), in_memory=True)
    if scheme.groups is None:
        scheme = replace(scheme, groups=record.recipe.cluster)
    history, first = record.search_history, None
    plan, end = (history.plan, history.end) if history else (None, None)
    design = plan.scope.design if plan else design
    sampler = sampler_of(design, scheme.groups, scheme.seed)
    rows = rows_of(design, many_passes=False)
    if plan and end and plan.selector.chooses:
        first = FirstSearch(plan, plan.on(rows), end)
    whole = first.search.problem if first else Problem.of(rows, design.recipe.response.family)
    given = (
        record.without_rows(),
        plan and travelling(plan),
        single_observations(design),
        whole.gram,
    )
    replicator = ImputingReplicator(*given, design.copies) if design.copies else Replicator(*given)
    scorer = Scorer(replicator.family, replicator.arrays, record.recipe.intercept)
    # AUC compares rows of one fold, so a fold should have two units at least.
    folds = 0 if scheme.method == "bootstrap" else min(scheme.folds, max(sampler.size // 2, 2))

    total = scheme.resamples + folds * scheme.repeats
    work = Resampling(replicator, scorer, sampler, scheme.resamples, folds)
    results = []
    with progress_bar(progress, "Validation", "searches" if plan else "fits", total) as tick:
        for result in each(work, range(total), n_jobs):
            results.append(result)
            tick()
    replicates = [result.replicate for result in results]
    resampled, folded = replicates[: scheme.resamples], replicates[scheme.resamples :]
    found = [replicate for replicate in resampled if replicate.terms is not None]
    failure = _report_failures(replicates, "searches" if plan else "fits", fatal=not found)

    forecast = scorer.forecast(_own_model(record)).taken(sampler.frequencies)
    apparent, undefined = pd.Series(scorer.scores([forecast])), {}
    if folds:
        scores = scorer.scores([result.held_out for result in results if result.held_out])
        corrected = pd.Series(scores, apparent.index, float)
    else:
        gaps = pd.DataFrame([result.optimism for result in results if result.optimism])
        corrected, undefined = apparent - gaps.mean(), gaps.isna().sum().to_dict()
    performance = {"apparent": apparent, "optimism": apparent - corrected, "corrected": corrected}
    estimates: Floats | None = record.params
    if plan and end and record.mixture:
        estimates = np.zeros(whole.size)
        estimates[design.restrict(end.terms)[1]] = record.params
    elif end:  # in the coding of the largest model, as the resamples' are
        estimates = replicator.estimate(whole, end, lambda terms: design.held).estimates
    assert estimates is not None
    return ValidationRecord(
        scheme=scheme,
        folds=folds,
        units=sampler.size,
        searched=first is not None,
        stability=stability.term_frame(first, found),
        models=stability.model_frame(first, found),
        coefficients=stability.coefficient_frame(record, design.recipe.labels, estimates, found),
        performance=pd.DataFrame(performance).rename_axis("metric"),
        incidents=_incidents(resamples=resampled, folds=folded),
        undefined={metric: count for metric, count in undefined.items() if count},
        unscored=sum(result.unscored for result in results),
        failure=failure,
        separated=record.fit.separated or any(x.unbounded for x in folded or resampled),
        penalises_separation=bool(plan and not plan.selector.penalises)
        and record.family.suits_firth,
        imputed=design.copies is not None,
        shrinkage=record.penalty is not None and len(record.penalty.stages) > 1,
        simulated=record.origin.simulated,
        labels=record.origin.labels,
    )


def sampler_of(design: Design, groups: str | None, seed: int) -> Sampler:
    rows, clusters = design.held, None if groups is None else design.clusters(groups)
    stratified = design.recipe.response.family.has_classes
    return Sampler.of(rows.y, rows.repeats, clusters, stratified, seed)


def _own_model(record: Record) -> Replicate:
    """The model that is being validated, as the replicate of all the rows."""
    fit, arrays = record.fit, record.rows_for(say("{validate()}")).held
    predict = partial(predictable_part, record.family, arrays, record.predicting, np.zeros((0, 0)))
    return Replicate(frozenset(), extras=fit.extras, predict=predict, unbounded=fit.separated)


def _report_failures(replicates: Sequence[Replicate], noun: str, *, fatal: bool) -> str | None:
    """Warn of those that gave no model, and return the commonest reason."""
    failures = Counter(replicate.failure for replicate in replicates if replicate.failure)
    failure = max(failures, key=failures.__getitem__, default=None)
    if fatal:
        raise GlmkitError(
            "No resample gave a model.",
            failure or "Each had a constant outcome. Ask for more resamples.",
        )
    if lost := sum(replicate.terms is None for replicate in replicates):
        warning = GlmkitWarning(
            f"{lost:,} of {len(replicates):,} {noun} gave no model, so the figures describe the "
            "rest, which may be easier.",
            failure or "Their rows had a constant outcome.",
        )
        warnings.warn(warning, stacklevel=4)
    return failure


def _incidents(**kinds: list[Replicate]) -> pd.DataFrame:
    counts = {
        kind: [sum(name in replicate.incidents for replicate in its) for name in INCIDENTS]
        for kind, its in kinds.items()
    }
    return pd.DataFrame(counts, index=pd.Index(INCIDENTS, name="incident"))
