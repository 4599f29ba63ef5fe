"""What a reader needs to repeat the run."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version

import numpy as np
import pandas as pd

from glmkit.fitting.fingerprint import fingerprint
from glmkit.fitting.record import Record
from glmkit.report.elements import Block
from glmkit.report.python_call import intact_split, python_call
from glmkit.report.r_call import r_call
from glmkit.report.r_formula import NotInRError
from glmkit.report.subject import Subject
from glmkit.tables import sentences
from glmkit.version import __version__
from glmkit.wording import counted, joined

_LIBRARIES = ("NumPy", "SciPy", "pandas", "statsmodels", "matplotlib")


def repeating(subject: Subject) -> Iterator[Block]:
    record = subject.record
    software = [f"glmkit {__version__}", f"Python {platform.python_version()}"]
    software += [f"{name} {version(name)}" for name in _LIBRARIES]
    later = " They made this page; the saved model may come from others." * (record.design is None)
    facts = {
        "Data hash": _data_hash(record),
        "Outcome hash": fingerprint(record),
        "Seeds": _seeds(subject),
        "Versions": f"{', '.join(software)}.{later}",
    }
    yield Block("facts", facts)
    yield Block("heading", "In Python")
    yield Block("code", python_call(record, subject.validation))
    yield Block("aside", "Here data is the table as a DataFrame, after any preparation.")
    yield Block("heading", "In R")
    try:
        code = r_call(record)
    except NotInRError as reason:
        yield Block("text", f"There is no equivalent call: {reason}.")
        return
    rows = "the training rows, train," if intact_split(record) else "the same table,"
    deviance = sentences.deviance(record)
    yield Block("code", code)
    yield Block(
        "aside",
        f"Here data is {rows} with the same column names, labels as text, truth values as TRUE "
        "and FALSE, and NA in its gaps. "
        f"deviance(model) should be {deviance}; a larger value means that R stopped short.",
    )


def _data_hash(record: Record) -> str:
    """Of every cell that the fit or the search read, whatever the order of the rows."""
    if record.design is None:
        return "Left out, since a saved model has no rows."
    columns = sorted(record.design.rule.inputs)
    total = record.design.dataset.narrowed(columns).scan(partial(_hash_sum, columns)) % 2**64
    return f"{total:016x}, of {counted(len(columns), 'column')} in {record.counts.given:,} rows."


def _hash_sum(columns: list[str], frame: pd.DataFrame) -> int:
    chosen = frame.set_axis([str(label) for label in frame.columns], axis=1)[columns]
    # pandas cannot hash extended floats, which a model reads as float64 anyway.
    extended = {name: float for name, dtype in chosen.dtypes.items() if dtype == np.longdouble}
    return int(pd.util.hash_pandas_object(chosen.astype(extended), index=False).to_numpy().sum())


def _seeds(subject: Subject) -> str:
    record, options, seeds = subject.record, subject.record.origin.options, []
    if split := record.origin.split:
        seeds.append(f"{split['seed']} for the split")
    if record.copies:
        seeds.append(f"{getattr(options.get('missing'), 'seed', 0)} for the imputation")
    if record.penalty and any(getattr(each, "folds", 0) for each in record.penalty.stages):
        seeds.append(f"{options.get('seed', 0)} for the folds that chose the penalty")
    if record.solver and record.solver.batch_size:
        seeds.append(f"{record.solver.seed} for the batches of gradient descent")
    if subject.validation:
        seeds.append(f"{subject.validation.scheme.seed} for the validation")
    return f"{joined(seeds)}." if seeds else "None: no step that glmkit took depends on chance."
