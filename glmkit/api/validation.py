"""A validation, as users see it."""

from __future__ import annotations

from glmkit.resampling.scheme import ValidationRecord
from glmkit.tables import Table
from glmkit.tables import validation_tables as tables

_MOST_UNCHOSEN_SHOWN = 15
_MOST_COEFFICIENTS_SHOWN = 25


class Validation(ValidationRecord):
    """What `Model.validate` found.

    `performance` has a row for each metric: `apparent`, `optimism` and `corrected`.
    After a search, `stability` has one for each candidate: `chosen`, `inclusion`, and what pure
    `noise` would get. `models` has one for each model that came up: its `terms`, `count`, `share`
    and `chosen`. Without a search, both are empty.
    `coefficients` has `estimate`, `median`, `low`, `high`, `same_sign`, and counts of the
    resamples in which the coefficient was `infinite` or `unestimable`.
    `incidents` counts the `resamples` and `folds` that lost a level, separated or failed.
    """

    def __init__(self, record: ValidationRecord) -> None:
        super().__init__(**vars(record))

    def performance_table(self, *, digits: int = 3) -> Table:
        """Each metric before and after its optimism is taken out.

        Args:
            digits: Decimal places.

        Returns:
            A `Table`, to print or save.
        """
        return tables.performance_table(self, digits=digits)

    def stability_table(self) -> Table:
        """Each candidate's inclusion, beside what pure noise would get.

        Returns:
            A `Table`, to print or save.
        """
        return tables.stability_table(self)

    def models_table(self) -> Table:
        """The ten commonest models, and the chosen one.

        Returns:
            A `Table`, to print or save.
        """
        return tables.models_table(self)

    def coefficient_table(self, *, digits: int = 3) -> Table:
        """How each coefficient varies over the resamples.

        Args:
            digits: Decimal places.

        Returns:
            A `Table`, to print or save.
        """
        return tables.coefficient_table(self, digits=digits)

    def __repr__(self) -> str:
        return "\n\n".join(repr(table) for table in self._tables())

    def _repr_html_(self) -> str:
        return "\n".join(table._repr_html_() for table in self._tables())

    def _tables(self) -> list[Table]:
        if self.searched:
            first = tables.stability_table(self, most=_MOST_UNCHOSEN_SHOWN)
        else:
            first = tables.coefficient_table(self, most=_MOST_COEFFICIENTS_SHOWN)
        return [first, self.performance_table()]
