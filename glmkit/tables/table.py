"""The table that every summary becomes."""

import os
from dataclasses import asdict
from importlib import import_module
from typing import TYPE_CHECKING, Any

from glmkit.errors import GlmkitError
from glmkit.files import as_path, replacing
from glmkit.tables.formats import flat, html, text
from glmkit.tables.grid import Column, Grid, Row
from glmkit.tables.rounding import Cell, Interval, Number, Statistic

if TYPE_CHECKING:
    import pandas as pd

# Modules by name, so that openpyxl and python-docx load only when they are used.
RENDERERS = {
    ".txt": "text",
    ".md": "markdown",
    ".csv": "flat",
    ".html": "html",
    ".tex": "latex",
    ".xlsx": "excel",
    ".docx": "word",
}


class Table(Grid):
    """A table for a reader: it prints as text, shows as HTML in Jupyter, and saves by suffix."""

    def __repr__(self) -> str:
        return text.plain(self)

    def _repr_html_(self) -> str:
        return f"<style>{html.CSS}</style>\n{html.fragment(self)}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table in the format that the file's name asks for.

        Args:
            path: A name that ends with .txt, .md, .csv, .html, .tex, .xlsx or .docx.
        """
        renderer = RENDERERS.get(as_path(path).suffix.lower())
        if renderer is None:
            raise GlmkitError(
                f"Cannot tell which format to write from the name {os.fspath(path)!r}. "
                f"End it with one of {', '.join(RENDERERS)}."
            )
        content = import_module(f"glmkit.tables.formats.{renderer}").render(self)
        with replacing(path) as file:
            file.write(content)

    def to_frame(self) -> "pd.DataFrame":
        """The values at full precision.

        Returns:
            A frame with an interval as two columns, and without the title or notes.
        """
        return flat.frame(self)

    def to_dict(self) -> dict[str, Any]:
        """The whole table as plain data.

        Returns:
            A dict that strict JSON can hold.
        """
        return {
            "title": self.title,
            "columns": [asdict(column) for column in self.columns],
            "rows": [
                {"cells": list(map(_encode, row.cells)), "indent": row.indent, "rule": row.rule}
                for row in self.rows
            ],
            "notes": list(self.notes),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Table":
        """Make a table from the plain data that `to_dict` gave.

        Args:
            data: What `to_dict` gave.

        Returns:
            The same table.
        """
        try:
            columns = [Column(**column) for column in data["columns"]]
            rows = [
                Row(list(map(_decode, row["cells"])), bool(row["indent"]), bool(row["rule"]))
                for row in data["rows"]
            ]
            return cls(columns, rows, data["title"], data["notes"])
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise GlmkitError(
                f"The stored table is damaged ({error!r}). Save it again from its source."
            ) from error


def _encode(cell: Cell) -> Any:
    if isinstance(cell, Interval):
        return {"low": _encode(cell.low), "high": _encode(cell.high)}
    if isinstance(cell, Statistic):
        return {"main": _encode(cell.main), "beside": _encode(cell.beside)}
    if isinstance(cell, Number):
        # Strict JSON has no infinity.
        infinite = cell.value in (float("inf"), float("-inf"))
        return {"value": str(cell.value) if infinite else cell.value, "text": cell.text}
    return cell


def _decode(data: Any) -> Cell:
    if isinstance(data, str):
        return data
    if "beside" in data:
        return Statistic.of(_decode_number(data["main"]), _decode_figure(data["beside"]))
    return _decode_figure(data)


def _decode_figure(data: dict[str, Any]) -> Number | Interval:
    if "low" in data:
        return Interval(_decode_number(data["low"]), _decode_number(data["high"]))
    return _decode_number(data)


def _decode_number(data: dict[str, Any]) -> Number:
    value = data["value"]
    return Number(value if value is None or type(value) is int else float(value), data["text"])
