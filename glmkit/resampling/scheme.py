"""A scheme of resamples, and the record of carrying it out."""

from __future__ import annotations

import warnings
from collections import Counter
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import pandas as pd

from glmkit.design.roles import column_name
from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record
from glmkit.progress import progress_bar
from glmkit.resampling import stability
from glmkit.resampling.performance import Scorer, Scores
from glmkit.resampling.replicates import INCIDENTS, Replicate, Replicator
from glmkit.resampling.resamples import Sampler
from glmkit.resampling.workers import each
from glmkit.wording import nearest, shown

METHODS = ("cross-validation", "bootstrap")
MOST_SEARCHES = 100_000


@dataclass(frozen=True)
class Scheme:
    """How to resample, as the user asked."""

    resamples: int
    seed: int
    method: str
    folds: int
    repeats: int
    groups: str | None

    def __post_init__(self) -> None:
        for name, least in (("resamples", 1), ("seed", 0), ("folds", 2), ("repeats", 1)):
            value = getattr(self, name)
            if not (_is_whole(value) and value >= least):
                raise GlmkitError(
                    f"{name} is {shown(value)}. Give a whole number of {least} or more."
                )
        if self.resamples + self.folds * self.repeats > MOST_SEARCHES:
            raise GlmkitError(
                f"That is more than the limit of {MOST_SEARCHES:,} searches. Ask for fewer "
                "resamples, folds or repeats: 1,000 resamples fix a share to within 3 points."
            )
        if self.method not in METHODS:
            hint = nearest(str(self.method), METHODS)
            raise GlmkitError(f"There is no method {shown(self.method)}. {hint}")
        if self.groups is not None:
            object.__setattr__(self, "groups", column_name(self.groups, "groups"))


@dataclass(frozen=True, eq=False)
class ValidationRecord:
    """`folds` is the number used, 0 under the bootstrap. `units` counts the rows or clusters."""

    scheme: Scheme
    folds: int
    units: int
    stability: pd.DataFrame
    models: pd.DataFrame
    coefficients: pd.DataFrame
    performance: pd.DataFrame
    incidents: pd.DataFrame
    undefined: dict[str, int]  # for a metric, the resamples in which it had no value
    unscored: int  # held-out rows that got no prediction, over all the repeats
    failure: str | None  # the commonest reason why a search failed
    separated: bool  # whether the chosen model is
    simulated: bool

    @property
    def inclusion(self) -> pd.Series:
        """The share of the bootstrap resamples in which each candidate was selected."""
        return self.stability["inclusion"]

    @property
    def recurrence(self) -> float:
        """The share of the bootstrap resamples that selected exactly the chosen model."""
        return self.models.loc[self.models["chosen"], "share"].item()

    def leading_terms(self, most: int) -> pd.DataFrame:
        """The rows of `stability` for the chosen terms, and for so many of the others."""
        chosen = self.stability["chosen"]
        return self.stability[chosen | ((~chosen).cumsum() <= most)]


def validate(
    record: Record, scheme: Scheme, n_jobs: int, progress: bool | None
) -> ValidationRecord:
    if not (_is_whole(n_jobs) and n_jobs):
        raise GlmkitError(f"n_jobs is {shown(n_jobs)}. Give a number of processes, or -1 for all.")
    history = record.search_history
    if history is None or history.plan is None or history.end is None:
        raise GlmkitError(
            "validate() needs the training rows, which a saved model does not hold. "
            "Run the search again, and validate that."
        )
    record.rows_for("validate()", in_memory=True)
    plan, end = history.plan, history.end
    sampler = Sampler.of(plan.scope.design, scheme.groups, scheme.seed)
    whole = plan.on(rows_of(plan.scope.design, many_passes=False))
    replicator = Replicator.of(plan, whole.problem.gram)
    scorer, chosen = Scorer(replicator), replicator.describe(whole.problem, end)
    # AUC compares rows of one fold, so a fold should have two units at least.
    folds = 0 if scheme.method == "bootstrap" else min(scheme.folds, max(sampler.size // 2, 2))

    total = scheme.resamples + folds * scheme.repeats
    work = partial(_search, scorer, sampler, scheme.resamples, folds)
    results = []
    with progress_bar(progress, "Validation", "searches", total) as tick:
        for result in each(work, range(total), n_jobs):
            results.append(result)
            tick()
    replicates = [replicate for replicate, _ in results]
    resampled, folded = replicates[: scheme.resamples], replicates[scheme.resamples :]
    failures = Counter(replicate.failure for replicate in replicates if replicate.failure)
    failure = max(failures, key=failures.__getitem__, default=None)
    found = [replicate for replicate in resampled if replicate.terms is not None]
    if not found:
        raise GlmkitError(
            "No resample gave a model. "
            + (failure or "Each had a constant outcome. Ask for more resamples.")
        )

    if lost := sum(replicate.terms is None for replicate in replicates):
        warnings.warn(
            f"{lost:,} of {total:,} searches gave no model, so the figures describe the rest, "
            f"which may be easier. {failure or 'Their rows had a constant outcome.'}",
            GlmkitWarning,
            stacklevel=3,
        )

    apparent, undefined, unscored = pd.Series(scorer.apparent(chosen)), {}, 0
    if folds:
        splits = [sampler.folds(folds, repeat) for repeat in range(scheme.repeats)]
        scores, unscored = scorer.held_out(splits, folded)
        corrected = pd.Series(scores, apparent.index, float)
    else:
        gaps = pd.DataFrame([optimism for _, optimism in results if optimism])
        corrected, undefined = apparent - gaps.mean(), gaps.isna().sum().to_dict()
    performance = {"apparent": apparent, "optimism": apparent - corrected, "corrected": corrected}
    assert chosen.estimates is not None
    return ValidationRecord(
        scheme,
        folds,
        sampler.size,
        stability.term_frame(plan, whole, end, found),
        stability.model_frame(plan, end, found),
        stability.coefficient_frame(record, plan, chosen.estimates, found),
        pd.DataFrame(performance).rename_axis("metric"),
        _incidents(resamples=resampled, folds=folded),
        {metric: count for metric, count in undefined.items() if count},
        unscored,
        failure,
        record.fit.separated,
        record.origin.simulated,
    )


def _search(
    scorer: Scorer, sampler: Sampler, resamples: int, folds: int, number: int
) -> tuple[Replicate, Scores | None]:
    """The resamples come first, then the folds. Without folds, a resample has its optimism too."""
    if number >= resamples:
        repeat, fold = divmod(number - resamples, folds)
        return scorer.replicator((sampler.folds(folds, repeat) != fold).astype(int)), None
    counts = sampler.counts(number)
    replicate = scorer.replicator(counts)
    scored = not folds and replicate.terms is not None
    return replicate, scorer.optimism(replicate, counts) if scored else None


def _incidents(**searches: list[Replicate]) -> pd.DataFrame:
    counts = {
        kind: [sum(name in replicate.incidents for replicate in its) for name in INCIDENTS]
        for kind, its in searches.items()
    }
    return pd.DataFrame(counts, index=pd.Index(INCIDENTS, name="incident"))


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
