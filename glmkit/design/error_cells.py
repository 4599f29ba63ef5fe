"""A spreadsheet's errors, such as #REF!, which would pass for levels of a factor."""

import re
from collections.abc import Iterable
from functools import partial

from glmkit.data.cells import Cells
from glmkit.data.dataset import Dataset
from glmkit.design.column_types import Contents
from glmkit.errors import GlmkitError
from glmkit.messages import Remedy, say

_ERROR = re.compile(r"#(?:REF|DIV/0|VALUE|NUM|NULL|SPILL|CALC)!|#NAME\?")


def refuse_error_cells(
    names: Iterable[str], surveyed: dict[str, Contents], dataset: Dataset
) -> None:
    """Raise an error that names the first such cell in these columns, if there is one."""
    for name in names:
        tally = surveyed[name].tally
        for label in (tally and tally.counts) or ():
            if isinstance(label, str) and _ERROR.fullmatch(label):
                row, *_ = dataset.read(partial(_first_row, name, label))
                raise GlmkitError(
                    say("Column {} holds {} in row {},", repr(name), repr(label), row),
                    say("which is a spreadsheet's error. Correct it or {}.", Remedy.MAKE_MISSING),
                )


def _first_row(name: str, label: str, cells: Cells) -> list[str]:
    column = cells.column(name)
    if not column.is_coded or label not in column.labels:
        return []
    is_label = column.values == list(column.labels).index(label)
    return [cells.row(is_label.argmax())] if is_label.any() else []
