"""Estimates as a value, from which every error, Wald test and selective interval follows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats
from glmkit.engine.blas import serial_blas
from glmkit.engine.positions import owners
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.fitting.robust import RobustCovariance
from glmkit.fitting.selection_event import SelectionEvent
from glmkit.inference.choices import WALD, Inference, event_of, model_df, why_no_errors
from glmkit.inference.information import stored_root, unit_root
from glmkit.inference.sandwich import robust_covariance
from glmkit.inference.selective import joint_p_value, selective, with_findings
from glmkit.messages import say


class Tests(NamedTuple):
    """For each estimate, a test that it is zero and the interval that inverts that test."""

    statistic: Floats
    p_value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Estimates:
    """Jointly normal estimates. NaN marks a value or an error that does not exist.

    Attributes:
        names: One for each estimate.
        values: The estimates.
        errors: Their standard errors.
        root: A matrix L for which LL' is their covariance. It keeps digits that LL' would lose.
        df: For t tests: one for all, or one for each. Infinite for z tests.
        event: What a search asked of them, along the columns of `root`, if tests allow for it.
        robust: The covariance, where it is not the model's own.
        unbiased: Other estimates over their errors, whose intervals these must hold too.
    """

    names: Sequence[Hashable]
    values: Floats
    errors: Floats
    root: Floats
    df: float | Floats = np.inf
    event: SelectionEvent | None = None
    robust: RobustCovariance | None = None
    unbiased: Floats | None = None

    @classmethod
    @serial_blas()
    def of(cls, record: Record, asked: Inference = WALD, *, to_combine: str = "") -> Estimates:
        """A model's coefficients, with the errors that suit its fit unless others are asked for.

        `to_combine` names a call that will combine them. That may take a pass over the rows, and
        is refused for a model with no joint errors.
        """
        values, errors, labels = record.params, record.errors, record.labels
        names = [(x, c) for x in labels for c in record.equations] or labels
        if reason := why_no_errors(record):
            if to_combine:
                raise GlmkitError(reason, say("{} needs them; {predict()} does not.", to_combine))
            if asked.robust or asked.interval in ("profile", "selective"):
                raise GlmkitError(reason, say("Leave out {interval=}, {errors=} and {cluster=}."))
            return cls(names, values, values * np.nan, np.zeros((len(values), 0)))
        if to_combine or asked.errors or asked.interval in ("profile", "selective"):
            record.require_one_model(to_combine or "Any other kind of error or interval")
        if record.copies and (asked.errors or asked.cluster or asked.interval == "profile"):
            raise GlmkitError(
                "A model that pools imputed copies has only its pooled errors and tests.",
                say("Leave out {interval=}, {errors=} and {cluster=}. For clusters, give"),
                say("{cluster=} to the fit. For the rest, fit with {missing='drop'}."),
            )
        if to_combine and asked.interval == "profile":
            raise GlmkitError(
                say("{} has no profile intervals. Use {interval='wald'}.", to_combine)
            )
        if to_combine and not record.family.is_joint:
            raise GlmkitError(
                say("{} needs the classes' joint errors, which this fit lacks.", to_combine),
                say("Use {family='multinomial'}."),
            )
        robust = None if asked.errors == "model" else record.robust
        if asked.robust:
            robust = robust_covariance(record, asked.errors, asked.cluster)
        if robust is None:
            root = unit_root(record, to_combine) if to_combine else stored_root(record)
            root, df = root * np.sqrt(record.dispersion), model_df(record)
        else:
            root, df, sizes = robust.root, robust.df, linalg.column_norms(robust.root.T)
            # A coefficient that fits its own row or cluster exactly has an error of zero: no error.
            errors = np.where(sizes > 1e-6 * errors * _weight_scale(record), sizes, np.nan)
        event = event_of(record, asked) if np.isfinite(errors).any() else None
        unbiased = record.mixture.largest if record.mixture and not asked.interval else None
        plain = cls(names, values, errors, root, df, None, robust, unbiased)
        if event is None:
            return plain
        slopes = owners(len(record.recipe.labels), record.family) >= record.recipe.intercept
        p_values = 2 * plain._tail(np.abs(values / errors))[slopes]
        return replace(plain, event=with_findings(event, p_values).along(root))

    @property
    def covariance(self) -> Floats:
        """With NaN in the row and column of an estimate that has no error."""
        return self.root @ self.root.T + 0 * np.outer(self.errors, self.errors)

    def combined(
        self, values: Floats, gradients: Floats, names: Sequence[Hashable] | None = None
    ) -> Estimates:
        """Smooth functions of these estimates, by the delta method. Each has a row of gradients."""
        df = self.df
        if np.ndim(df):
            # Each estimate's df counts by its share of the variance.
            shares = np.nan_to_num(gradients * self.errors) ** 2 + 1e-300
            with np.errstate(divide="ignore"):
                df = shares.sum(axis=1) / np.nansum(shares / df, axis=1)
        found = self.derived(values, gradients @ self.root)
        return replace(found, names=found.names if names is None else names, df=df)

    def derived(self, values: Floats, root: Floats) -> Estimates:
        """As `combined`, given the gradients times this `root`, and on the fewest df of any."""
        errors, df = linalg.column_norms(root.T) + 0 * values, self.least_df
        return Estimates(range(len(values)), values, errors, root, df, self.event, self.robust)

    @serial_blas()
    @np.errstate(all="ignore")
    def tests(self, level: float) -> Tests:
        """Wald tests and intervals, or selective ones if there is an `event`."""
        statistic = self.values / self.errors
        tail = self._tail(np.abs(statistic))
        p_value, reaches = 2 * tail, [self.quantile((1 - level) / 2)] * 2
        if self.event is not None:
            # A t statistic goes in as the normal deviate with the same tail, and limits come back.
            z, lines = np.copysign(special.ndtri(tail), statistic), self.root / self.errors[:, None]
            p_value, *deviates = selective(self.event, lines, z, level)
            reaches = [self.quantile(special.ndtr(-each)) for each in deviates]
        # A combination that no coefficient moves is known exactly.
        below, above = (np.where(self.errors == 0, 0, each * self.errors) for each in reaches)
        low, high = self.values - below, self.values + above
        if self.unbiased is not None:
            values, errors = self.unbiased
            other = replace(self, values=values, errors=errors, unbiased=None).tests(level)
            p_value = np.where(values * self.values < 0, 1, np.fmax(p_value, other.p_value))
            low, high = np.fmin(low, other.low), np.fmax(high, other.high)
        return Tests(statistic, p_value, low, high)

    @serial_blas()
    def joint_test(self) -> tuple[float, float]:
        """Wald's chi-squared or F that all are zero, and its p-value, which allows for any search.

        Both are NaN if there is no such test.
        """
        count, df = len(self.values), self.least_df
        if not (0 < count <= self.root.shape[1] and (self.errors > 0).all()):
            return np.nan, np.nan
        lines = self.root / self.errors[:, None]
        factor = linalg.triangle(lines.T)
        if np.abs(factor.diagonal()).min() < 1e-7:  # as with more estimates than clusters
            return np.nan, np.nan
        white = linalg.back_solve(factor, self.values / self.errors, transposed=True)
        wald = float(white @ white)
        statistic, p_value = wald, special.chdtrc(count, wald)
        if df < np.inf:
            statistic, p_value = wald / count, special.fdtrc(count, df, wald / count)
        if count == 1:
            p_value = self.tests(0.95).p_value[0]
        elif self.event is not None and p_value > 0:
            line = linalg.back_solve(factor, white) @ lines
            p_value = joint_p_value(self.event, line, p_value, count)
        return statistic, float(p_value)

    @property
    def uses_t(self) -> bool:
        """Whether tests are t and F tests, and not z and chi-squared tests."""
        return bool(np.isfinite(self.df).any())

    def quantile(self, tail: float | Floats) -> Floats:
        """The value of t or z with this area above it."""
        return -(special.stdtrit(self._finite_df, tail) if self.uses_t else special.ndtri(tail))

    def _tail(self, size: Floats) -> Floats:
        return special.stdtr(self._finite_df, -size) if self.uses_t else special.ndtr(-size)

    @property
    def least_df(self) -> float:
        """The fewest degrees of freedom that any estimate has."""
        return float(np.nanmin(np.append(self.df, np.inf)))

    @property
    def _finite_df(self) -> Floats:
        return np.minimum(self.df, 1e12)


def _weight_scale(record: Record) -> float:
    """What tiny weights, which a robust covariance ignores, have done to the model's errors."""
    return min(record.fit.totals.weight / record.nobs, 1.0) ** 0.5
