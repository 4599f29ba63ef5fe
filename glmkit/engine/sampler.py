"""Which rows each resample and each fold holds. The seed and a number fix every one of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.errors import GlmkitError

# NumPy's limit for draws without replacement.
_MOST_OBSERVATIONS = 10**9 - 1


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws whole units: rows, or the clusters that a column names.

    Every draw is a count for each row: how many of its observations are taken.
    """

    frequencies: Indices  # the observations in each row
    units: Indices  # of each row
    strata: Indices  # of each unit; folds take equal shares of a stratum
    seed: int

    @staticmethod
    def of(
        y: Floats, repeats: Floats | None, clusters: Indices | None, stratified: bool, seed: int
    ) -> Sampler:
        """`clusters` are numbered from 0. If `stratified`, folds share out each class of `y`."""
        if repeats is not None and repeats.sum() > _MOST_OBSERVATIONS:
            raise GlmkitError(
                f"The frequencies add up to more than {_MOST_OBSERVATIONS:,} observations, the "
                "most that can be resampled. Fit a random sample of them."
            )
        frequencies = np.rint(np.ones(len(y)) if repeats is None else repeats).astype(np.intp)
        units = np.arange(len(y)) if clusters is None else clusters
        strata = np.zeros(units.max() + 1, dtype=np.intp)
        if stratified:
            strata[:] = np.rint(y[np.unique(units, return_index=True)[1]])
        kind = Sampler if repeats is None or clusters is not None else FrequencySampler
        return kind(frequencies, units, strata, seed)

    @property
    def size(self) -> int:
        """The number of units."""
        return len(self.strata)

    def resample(self, number: int) -> Indices:
        """The counts of a bootstrap resample."""
        drawn = np.random.default_rng([self.seed, number]).integers(self.size, size=self.size)
        return np.bincount(drawn, minlength=self.size)[self.units] * self.frequencies

    def fold(self, number: int, folds: int, repeat: int) -> Indices:
        """The counts that one fold holds out, in one repeat of cross-validation."""
        order = np.random.default_rng([self.seed, repeat, 1]).permutation(self.size)
        order = order[np.argsort(self.strata[order], kind="stable")]
        held = np.zeros(self.size, dtype=bool)
        held[order[number::folds]] = True
        return held[self.units] * self.frequencies


class FrequencySampler(Sampler):
    """Each of a row's observations is a unit, as if the rows were written out."""

    @cached_property
    def size(self) -> int:
        return int(self.frequencies.sum())

    def resample(self, number: int) -> Indices:
        random = np.random.default_rng([self.seed, number])
        return random.multinomial(self.size, self.frequencies / self.size)

    def fold(self, number: int, folds: int, repeat: int) -> Indices:
        """The observations are dealt to two halves of the folds, and so on down to this one."""
        counts = self.frequencies.copy()
        strata = [np.flatnonzero(self.strata == k) for k in range(self.strata.max() + 1)]
        ends = np.cumsum([0, *(counts[rows].sum() for rows in strata)])
        # The shares of each stratum that dealing the observations in turn would give each fold.
        shares = np.diff((ends[:, None] - np.arange(folds) + folds - 1) // folds, axis=0)
        low, high = 0, folds
        while high - low > 1:
            middle = (low + high) // 2
            random = np.random.default_rng([self.seed, repeat, low, high])
            for rows, share in zip(strata, shares[:, low:middle].sum(axis=1), strict=True):
                lower = random.multivariate_hypergeometric(counts[rows], share)
                counts[rows] = lower if number < middle else counts[rows] - lower
            low, high = (low, middle) if number < middle else (middle, high)
        return counts
