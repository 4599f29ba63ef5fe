"""Files that store each column with its type, and perhaps with labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.labels import spelling
from glmkit.reading.contents import Dialect, Options, Reading, places
from glmkit.wording import some


@dataclass(frozen=True)
class Variable:
    """A column as a statistics package stores it."""

    name: str
    values: pd.Series
    label: str | None = None
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    is_ordered: bool = False


def from_variables(
    variables: Sequence[Variable], kind: str, remarks: list[str], options: Options
) -> Reading:
    """The table of these variables, in which those with value labels are factors."""
    if twice := [name for name, n in Counter(each.name for each in variables).items() if n > 1]:
        raise GlmkitError(f"It has the duplicate name {twice[0]!r}. Rename one, and save it again.")
    columns, partly = {}, []
    for each in variables:
        values = columns[each.name] = _without_missing(each.values, options)
        codes = sorted(values.dropna().unique().tolist()) if each.value_labels else []
        labelled = [code for code in codes if each.value_labels.get(code)]
        # A few labels, as on the ends of a scale or on "90 or older", leave a quantity one.
        if len(labelled) * 2 > len(codes):
            columns[each.name] = _factor(values, codes, each)
        elif labelled:
            pairs = [f"{spelling(code)} is {each.value_labels[code]!r}" for code in labelled]
            partly.append(f"{each.name!r} ({some(pairs, 2)})")
    if partly:
        remarks = [*remarks, f"codes kept, as most have no label, in {some(partly, 3)}"]
    frame = pd.DataFrame(columns, copy=False)
    if labels := {each.name: each.label.strip() for each in variables if each.label}:
        frame.attrs["labels"] = labels
    return from_frame(frame, kind, remarks, options)


def from_frame(frame: pd.DataFrame, kind: str, remarks: list[str], options: Options) -> Reading:
    """The reading of a frame whose types are settled, but for the user's `missing` and `text`."""
    stored = frame.copy(deep=False)
    for name in frame.columns if options.missing else ():
        frame[name] = _without_missing(frame[name], options)
    for name in frame.columns[sorted(places(options.text, frame))]:
        frame[name] = frame[name].convert_dtypes().astype("str")

    def cells() -> pd.DataFrame:
        return stored.convert_dtypes().astype("str").fillna("")

    rows, header = np.arange(1, len(frame) + 1), list(map(str, frame.columns))
    return Reading(frame, rows, Dialect(kind), header, cells, remarks)


def _without_missing(values: pd.Series, options: Options) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = values.cat.categories
        return values.cat.remove_categories(levels[levels.isin(list(options.missing))])
    markers = options.missing_numbers if values.dtype.kind in "iuf" else list(options.missing)
    return values.mask(values.isin(markers)) if markers and values.dtype.kind in "iufO" else values


def _factor(values: pd.Series, codes: list[Any], variable: Variable) -> pd.Series:
    """Levels stand in the order of their codes, and codes that share a label stay apart."""
    names = [variable.value_labels.get(code) or spelling(code) for code in codes]
    uses = Counter(names)
    levels = [
        name if uses[name] == 1 else f"{name} ({spelling(code)})"
        for name, code in zip(names, codes, strict=True)
    ]
    positions = pd.Index(codes).get_indexer(values)
    return pd.Series(pd.Categorical.from_codes(positions, levels, variable.is_ordered))
