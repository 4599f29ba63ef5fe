"""The Python that makes a model again."""

from __future__ import annotations

import json
import math
from dataclasses import fields, is_dataclass
from typing import Any

from glmkit.fitting.record import Record
from glmkit.labels import plain
from glmkit.resampling.scheme import ValidationRecord

_WIDTH = 72


def python_call(record: Record, validation: ValidationRecord | None = None) -> str:
    """Code that leaves the model in `model`, given the table in `data`."""
    origin, lines, rows = record.origin, ["import glmkit", ""], "data"
    if split := intact_split(record):
        options = {name: split[name] for name in ("seed", "stratify") if split[name] is not None}
        arguments = ["data", literal(split["train_size"]), *_keywords(options)]
        lines.append(call("train, test = glmkit.split", arguments))
        rows = "train"
    subject = literal(origin.subject)
    first = [subject, rows] if origin.verb == "glm" else [rows, subject]
    lines.append(call(f"model = glmkit.{origin.verb}", first + _keywords(origin.options)))
    if record.penalty and record.penalty.method_call:
        lines.append(f"model = model.{record.penalty.method_call}")
    if validation is not None:
        scheme = {name: x for name, x in vars(validation.scheme).items() if x is not None}
        lines.append(call("model.validate", _keywords(scheme)))
    return "\n".join(lines)


def intact_split(record: Record) -> dict[str, Any] | None:
    """The split that made the rows. A frame keeps that mark when rows are later taken from it."""
    split = record.origin.split
    whole = split and split["part"] == "train" and split["train_size"] == record.counts.given
    return split if whole else None


def call(function: str, arguments: list[str]) -> str:
    """On one line if it is short, and otherwise with a line for each argument."""
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= _WIDTH:
        return line
    return f"{function}(\n    " + ",\n    ".join(arguments) + "\n)"


def literal(value: Any) -> str:
    if is_dataclass(value):
        given = ((field, getattr(value, field.name)) for field in fields(value))
        changed = {field.name: x for field, x in given if x != field.default}
        return f"glmkit.{type(value).__name__}({', '.join(_keywords(changed))})"
    if isinstance(value, tuple):
        return f"[{', '.join(map(literal, value))}]"
    if value is None or value == math.inf:
        return "None"
    value = plain(value)
    readable = isinstance(value, str) and value.isprintable()
    return json.dumps(value, ensure_ascii=False) if readable else repr(value)


def _keywords(options: dict[str, Any]) -> list[str]:
    return [f"{name}={literal(value)}" for name, value in options.items()]
