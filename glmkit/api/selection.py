"""A model that a search selected."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from glmkit.api.model import Model
from glmkit.errors import GlmkitError
from glmkit.fitting.history import PathStep, RankedModel, SearchHistory

if TYPE_CHECKING:
    from glmkit.tables import Table


class Selection(Model):
    """A `Model`, with the story of how its terms were chosen. Every selector returns one."""

    @property
    def path(self) -> pd.DataFrame:
        """A row for each step: `action`, `term`, `df`, `deviance` and `criterion`."""
        return pd.DataFrame(self._search_history.path, columns=PathStep._fields)

    @property
    def excluded(self) -> pd.DataFrame:
        """The `term` and `reason` of each candidate that is not in the model."""
        reasons = self._search_history.excluded
        return pd.DataFrame(
            [(term, str(why)) for term, why in reasons.items()], columns=["term", "reason"]
        )

    @property
    def proven(self) -> bool:
        """Whether `best_subset` has proved that no model in the scope has a lower criterion."""
        return bool(self._search_history.proven)

    @property
    def models(self) -> pd.DataFrame:
        """The models of `best_subset`, each with its likelihood relative to the best; or those of
        `average`, with their `weight` too.
        """
        if not self._search_history.ranking:
            raise GlmkitError("Only best_subset and average rank models. For this one, see .path.")
        frame = pd.DataFrame(self._search_history.ranking, columns=RankedModel._fields)
        delta = frame["criterion"] - frame["criterion"].min()
        frame = frame.assign(
            delta=delta, relative_likelihood=self._search_history.relative_likelihoods
        )
        return frame.assign(weight=self.record.mixture.weights) if self.record.mixture else frame

    @property
    def importance(self) -> pd.Series:
        """For `average`: the summed weight of the models that hold each term, the largest first."""
        if self.record.mixture is None:
            raise GlmkitError("Only an average of models gives its terms weights. Use average().")
        return pd.Series(self._search_history.importance, name="importance", dtype=float)

    def path_table(self) -> Table:
        """The path as a table.

        Returns:
            A `Table`, to print or save.
        """
        from glmkit.tables.search_tables import path_table

        return path_table(self.record, self._search_history)

    @property
    def _search_history(self) -> SearchHistory:
        assert self.record.search_history is not None
        return self.record.search_history
