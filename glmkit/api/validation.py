"""A validated search, as users see it."""

from __future__ import annotations

from glmkit.resampling.scheme import ValidationRecord
from glmkit.tables import Table
from glmkit.tables import validation_tables as tables

_MOST_UNCHOSEN_SHOWN = 15


class Validation(ValidationRecord):
    """What `Selection.validate` found.

    `performance` has a row for each metric: `apparent`, `optimism` and `corrected`.
    `stability` has one for each candidate: `chosen`, `inclusion`, and what pure `noise` would get.
    `models` has one for each model that came up: its `terms`, `count`, `share` and `chosen`.
    `coefficients` has `estimate`, `median`, `low`, `high`, `same_sign`, and counts of the
    resamples in which the coefficient was `infinite` or `unestimable`.
    `incidents` counts the `resamples` and `folds` that lost a level, separated or failed.
    """

    def __init__(self, record: ValidationRecord) -> None:
        super().__init__(**vars(record))

    def performance_table(self, *, digits: int = 3) -> Table:
        return tables.performance_table(self, digits=digits)

    def stability_table(self) -> Table:
        return tables.stability_table(self)

    def models_table(self) -> Table:
        """The ten commonest models, and the chosen one."""
        return tables.models_table(self)

    def coefficient_table(self, *, digits: int = 3) -> Table:
        return tables.coefficient_table(self, digits=digits)

    def __repr__(self) -> str:
        return "\n\n".join(repr(table) for table in self._tables())

    def _repr_html_(self) -> str:
        return "\n".join(table._repr_html_() for table in self._tables())

    def _tables(self) -> list[Table]:
        return [tables.stability_table(self, most=_MOST_UNCHOSEN_SHOWN), self.performance_table()]
