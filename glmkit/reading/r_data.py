"""A data frame that R saved as rds or rda, by rdata."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.reading.contents import Options, Reading
from glmkit.reading.unpacking import library_for
from glmkit.reading.variables import Variable, from_variables
from glmkit.wording import listed

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_EPOCH = pd.Timestamp(1970, 1, 1)
_Convert = Callable[[Any], Any]


def read(data: bytes, options: Options) -> Reading:
    """The one data frame in the file. Row names that are text become the column `row_name`."""
    with library_for("R"):
        import rdata

        saved = rdata.parser.parse_data(data, extension=".rda" if data[:2] == b"RD" else ".rds")
        # rdata's own classes would drop the labels, and leave dates as numbers.
        convert = rdata.conversion.SimpleConverter(
            constructor_dict={},
            default_encoding=options.encoding or saved.extra.encoding or "utf-8",
        ).convert
        table = _only_table(saved.object, convert)
        about = _attributes(table, convert)
        variables, unfit = [], []
        if (row_names := _vector(about["row.names"])).dtype == "str":
            variables.append(Variable("row_name", row_names))
        for name, column in zip(_vector(about["names"]), table.value, strict=True):
            values = convert(column)
            if isinstance(values, list | dict) or np.size(values) != len(values):
                unfit.append(name)
            else:
                variables.append(_variable(name, _vector(values), _attributes(column, convert)))
    remarks = [f"lists or matrices in {listed(unfit, 3)} left out"] * bool(unfit)
    return from_variables(variables, "R", remarks, options)


def _only_table(saved: Any, convert: _Convert) -> Any:
    tables = {
        name: each
        for name, each in _objects(saved, convert)
        if each.info.type.name == "VEC"
        and "data.frame" in _attributes(each, convert).get("class", ())
    }
    if len(tables) != 1:
        held = f"the data frames {listed(tables)}" if tables else "no data frame"
        raise GlmkitError(f"It holds {held}. In R, save the one to read with saveRDS().")
    return tables.popitem()[1]


def _objects(saved: Any, convert: _Convert) -> Iterator[tuple[str, Any]]:
    """An rds file holds one object, and an rda file a linked list of named ones."""
    if saved.info.type.name != "LIST":
        yield "", saved
    while saved.info.type.name == "LIST":
        yield str(convert(saved.tag)), saved.value[0]
        saved = saved.value[1]


def _attributes(node: Any, convert: _Convert) -> dict[str, Any]:
    return (convert(node.attributes) or {}) if node.attributes else {}


def _vector(array: Any) -> pd.Series:
    """The values of an R vector, typed as they would be from CSV."""
    values = np.ma.ravel(getattr(array, "values", array))
    if values.dtype.kind in "USO":
        if any(isinstance(value, bytes) for value in values.tolist()):
            raise GlmkitError(say("Its text is in another encoding. Give that with {encoding=}."))
        return pd.Series(values.data, dtype="str")
    if values.dtype == bool and np.ma.is_masked(values):
        return pd.Series(pd.arrays.BooleanArray(values.data, values.mask))
    return pd.Series(values.astype(np.int64) if values.dtype.kind == "i" else values)


def _durations(values: pd.Series, unit: str) -> pd.Series:
    microseconds = (values * 1e6 * _SECONDS[unit]).round().where(np.isfinite(values))
    return pd.to_timedelta(microseconds.astype("Int64"), unit="us")


def _variable(name: str, values: pd.Series, about: dict[str, Any]) -> Variable:
    classes = set(about.get("class", ()))
    if "integer64" in classes:  # Its floats hold the bits of integers.
        whole = values.to_numpy().view(np.int64)
        values = pd.Series(pd.arrays.IntegerArray(whole.copy(), whole == np.iinfo(np.int64).min))
    elif values.dtype == float:
        # R's NA is a signalling NaN, which would set off NumPy's warnings.
        values = values.mask(values.isna())
    if "factor" in classes:
        levels = dict(enumerate(_vector(about["levels"]), 1))
        kind = pd.CategoricalDtype(
            pd.Index(levels.values()).dropna().unique(), "ordered" in classes
        )
        values = values.map(levels).astype(kind)
    elif "Date" in classes:
        values = _EPOCH + _durations(values, "days")
    elif "POSIXct" in classes:
        values = _EPOCH.tz_localize("UTC") + _durations(values, "secs")
    elif "difftime" in classes:
        values = _durations(values, about["units"][0])
    # The package haven keeps the value labels and missing values of Stata and SPSS.
    if "na_values" in about:
        values = values.mask(values.isin(_vector(about["na_values"])))
    if "na_range" in about:
        values = values.mask(values.between(*about["na_range"]))
    labels = about.get("labels", ())
    names = labels.coords["dim_0"].values.tolist() if hasattr(labels, "coords") else []
    value_labels = dict(zip(_vector(labels), names, strict=True)) if names else {}
    label = _vector(about["label"])[0] if len(about.get("label", ())) == 1 else None
    return Variable(name, values, label if isinstance(label, str) else None, value_labels)
