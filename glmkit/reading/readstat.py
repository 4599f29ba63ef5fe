"""Files of Stata, SPSS and SAS, by pyreadstat."""

import io
from functools import partial

import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.reading.contents import Options, Reading
from glmkit.reading.unpacking import library_for
from glmkit.reading.variables import Variable, from_variables


def _read(kind: str, function: str, data: bytes, options: Options) -> Reading:
    with library_for(kind):
        import pyreadstat

        try:
            frame, about = getattr(pyreadstat, function)(
                io.BytesIO(data), encoding=options.encoding, dates_as_pandas_datetime=True
            )
        except UnicodeDecodeError:
            remedy = say("Give it, as in {encoding='cp1252'}.")
            raise GlmkitError(
                f"The {kind} file misstates the encoding of its text.", remedy
            ) from None
    variables = [
        Variable(
            name,
            _typed(values),
            about.column_names_to_labels.get(name),
            about.variable_value_labels.get(name, {}),
            about.variable_measure.get(name) == "ordinal",
        )
        for name, values in frame.items()
    ]
    return from_variables(variables, kind, [], options)


def _typed(values: pd.Series) -> pd.Series:
    """pyreadstat leaves as objects the integers with gaps, and times of day."""
    if values.dtype.kind != "O":
        return values
    match pd.api.types.infer_dtype(values):
        case "integer" | "integer-na" | "floating" | "mixed-integer-float" | "empty":
            return values.astype(float)
        case "time":
            return pd.to_timedelta(values.astype("str"))
    # These programs have no missing text but the empty one.
    return values.astype("str").mask(values == "")


read_stata = partial(_read, "Stata", "read_dta")
read_spss = partial(_read, "SPSS", "read_sav")
read_sas = partial(_read, "SAS", "read_sas7bdat")
read_sas_transport = partial(_read, "SAS", "read_xport")
