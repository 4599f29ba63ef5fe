"""A scheme of resamples, and the record of carrying it out."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

import pandas as pd

from glmkit.design.roles import column_name
from glmkit.errors import GlmkitError
from glmkit.messages import Code, say
from glmkit.wording import nearest, shown

METHODS = ("cross-validation", "bootstrap")
MOST_FITS = 100_000


@dataclass(frozen=True)
class Scheme:
    """How to resample, as the user asked."""

    resamples: int = 200
    seed: int = 0
    method: str = "cross-validation"
    folds: int = 10
    repeats: int = 2
    groups: str | None = None

    def __post_init__(self) -> None:
        for name, least in (("resamples", 1), ("seed", 0), ("folds", 2), ("repeats", 1)):
            value = getattr(self, name)
            if not (is_whole(value) and value >= least):
                raise GlmkitError(
                    say("{} is {}.", Code(name), shown(value)),
                    f"Give a whole number of {least} or more.",
                )
        if self.resamples + self.folds * self.repeats > MOST_FITS:
            raise GlmkitError(
                f"That is more than the limit of {MOST_FITS:,} fits. Ask for fewer "
                "resamples, folds or repeats: 1,000 resamples fix a share to within 3 points."
            )
        if self.method not in METHODS:
            hint = nearest(str(self.method), METHODS)
            raise GlmkitError(f"There is no method {shown(self.method)}. {hint}")
        if self.groups is not None:
            object.__setattr__(self, "groups", column_name(self.groups, "groups"))


@dataclass(frozen=True, eq=False)
class ValidationRecord:
    """`folds` is the number used, 0 under the bootstrap. `units` counts what was drawn.

    Unless the terms were `searched` for, `stability` and `models` have no rows.
    """

    scheme: Scheme
    folds: int
    units: int
    searched: bool
    stability: pd.DataFrame
    models: pd.DataFrame
    coefficients: pd.DataFrame
    performance: pd.DataFrame
    incidents: pd.DataFrame
    undefined: dict[str, int]  # for a metric, the resamples in which it had no value
    unscored: int  # predictions that could not be made, over all the folds or resamples
    failure: str | None  # the commonest reason why a fit failed
    separated: bool  # whether a model that was scored has estimates that do not exist
    penalises_separation: bool  # whether a resample that separates gets Firth's estimates
    imputed: bool  # whether each resample imputed its own gaps
    shrinkage: bool  # whether each fit was shrunk by the model's own factor
    simulated: bool
    labels: dict[str, str]  # the data's own, by column

    @property
    def inclusion(self) -> pd.Series:
        """The share of the bootstrap resamples in which each candidate was selected."""
        return self.stability["inclusion"]

    @property
    def recurrence(self) -> float:
        """The share of the bootstrap resamples that selected exactly the chosen model."""
        return float(self.models.loc[self.models["chosen"], "share"].mean())

    def leading_terms(self, most: int) -> pd.DataFrame:
        """The candidates most worth showing.

        Args:
            most: How many of the terms that were not chosen to include.

        Returns:
            The rows of `stability` for the chosen terms and for those others.
        """
        chosen = self.stability["chosen"]
        return self.stability[chosen | ((~chosen).cumsum() <= most)]


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
