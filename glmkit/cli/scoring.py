"""`glmkit predict`: a file's own rows, with a model's predictions beside them."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

import glmkit
from glmkit.api.model import Model
from glmkit.cli.console import tell
from glmkit.cli.options import READING, Given
from glmkit.cli.paths import DATA_SUFFIXES, STDIN, Target, check_targets, find_files
from glmkit.cli.sources import Source, read_one
from glmkit.data.cells import Cells
from glmkit.design.levels import UnseenLevelError
from glmkit.errors import GlmkitError
from glmkit.formula.calculator import unwrapped
from glmkit.labels import folded, spelling
from glmkit.wording import listed


def score_file(given: Given) -> None:
    from glmkit.cli.writing import write_scored

    saved, file = given["model"], given["file"]
    files, output = find_files([file]), given.get("output", STDIN)
    if files.paths[1:]:
        raise GlmkitError(f"predict scores one file at a time, and {file!r} stands for several.")
    path = files.paths[0]
    check_targets([] if output == STDIN else [Target("-o", output, DATA_SUFFIXES)], [saved, path])
    model = glmkit.load(saved)
    recipe = model.record.recipe
    if "threshold" in given and not recipe.response.classes:
        raise GlmkitError("This model predicts no classes. Leave out --threshold.")
    reading = read_one(path, READING.among(given), labels=label_columns(model))
    frame = Source(reading.frame, files).with_columns(recipe.predictors).frame
    added, is_scored, cause = _predictions(model, frame, given)
    if not is_scored.all():
        cells = Cells(frame, recipe.calculator.markers)
        gaps = [name for name in recipe.needs if not cells.complete([name]).all()]
        causes = [f"Values are missing in {listed(gaps)}."] * bool(gaps) + [cause] * bool(cause)
        why, lost = " ".join(causes), frame.index[~is_scored]
        if not is_scored.any():
            raise GlmkitError(f"No row can be scored. {why}")
        tell(
            f"Warning: {len(lost):,} of {len(frame):,} rows could not be scored and have empty "
            f"cells (row{'s' * (len(lost) > 1)} {listed(lost, 5)}). {why}"
        )
    added = added.set_axis(_unused(added.columns, reading.frame.columns), axis="columns")
    write_scored(reading, added, path, output)
    if model.record.origin.simulated:
        tell("The model was fitted on simulated data.")
    if output != STDIN:
        event = "" if model.event is None else f" The event is {spelling(model.event)!r}."
        tell(f"Wrote {output}: {len(frame):,} rows, with {listed(added.columns)} added.{event}")


def label_columns(model: Model) -> list[str]:
    """The columns that were text in the fit, where 007 and 7, or 1.1 and 1.10, are two labels."""
    recipe = model.record.recipe
    factors = [(variable.expression, variable.levels) for variable in recipe.variables]
    factors.append((recipe.response.expression, recipe.response.classes))
    return [
        name
        for node, levels in factors
        if any(isinstance(level, str) for level in levels or ())
        and unwrapped(node).kind == "column"
        for name in node.inputs
    ]


def _predictions(model: Model, frame: pd.DataFrame, given: Given) -> tuple[pd.DataFrame, Any, str]:
    """The new columns, which rows have values in them, and what was said of a new level."""
    scale, unseen, cause = given.get("scale", "response"), "raise", ""
    try:
        values = model.predict(frame, scale=scale)
    except UnseenLevelError as error:
        unseen, cause = given.get("unseen", "nan"), str(error.cause)
        values = model.predict(frame, scale=scale, unseen=unseen)
    stem = "probability" if model.record.family.has_classes else "prediction"
    stem = "linear_predictor" if scale == "link" else stem
    if values.ndim > 1:
        added = values.set_axis([f"{stem}_{spelling(c)}" for c in values.columns], axis="columns")
    else:
        added = values.to_frame(stem)
    is_scored = added.notna().all(axis="columns").to_numpy()
    if model.record.recipe.response.classes:
        threshold = given.get("threshold", 0.5)
        added["predicted_class"] = model.classify(frame, threshold=threshold, unseen=unseen)
    return added, is_scored, cause


def _unused(wanted: Iterable[str], present: Iterable[object]) -> list[str]:
    taken, names = {folded(str(name)) for name in present}, []
    for stem in wanted:
        name, number = stem, 1
        while folded(name) in taken:
            number += 1
            name = f"{stem}_{number}"
        taken.add(folded(name))
        names.append(name)
    return names
