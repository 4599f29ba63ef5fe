"""Saved models: strict JSON with a version and a checksum. docs/saving.md defines the format."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any

from glmkit.errors import GlmkitError
from glmkit.files import as_path, replacing
from glmkit.fitting.record import Record
from glmkit.messages import Remedy, say
from glmkit.saving.fields import Fields
from glmkit.saving.migrations import MIGRATIONS
from glmkit.saving.records import read_record, write_record
from glmkit.tables.table import RENDERERS
from glmkit.version import __version__

FORMAT = "glmkit-model"
VERSION = len(MIGRATIONS) + 1
# A model names its format at once, so a large file of another kind is never read whole.
_HEAD = 1024


def save_record(
    record: Record, path: str | os.PathLike[str], inclusion: Mapping[str, float] | None = None
) -> None:
    """`inclusion` is each term's share of a validation's resamples, for the stored table."""
    target = as_path(path)
    if target.suffix.lower() in RENDERERS:
        raise GlmkitError(
            f"A model is saved as JSON, so do not name it {os.fspath(path)!r}. End it with .json, "
            "or save the table with model.summary().save(path)."
        )
    header = {"format": FORMAT, "version": VERSION, "written_by": f"glmkit {__version__}"}
    document = header | write_record(record, inclusion)
    document["checksum"] = _checksum(document)
    lines = (
        f'"{name}": {json.dumps(section, ensure_ascii=False, allow_nan=False)}'
        for name, section in document.items()
    )
    with replacing(target) as file:
        # UTF-8 cannot hold a lone surrogate, and Python's escape for one is JSON's too.
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="backslashreplace"))


def load_record(path: str | os.PathLike[str]) -> Record:
    content, name = _content(path), repr(os.fspath(path))
    try:
        file = Fields(json.loads(content))
        file.text("format", (FORMAT,))
        version = file.whole("version", least=1)
        if version <= VERSION:
            if file.text("checksum") != _checksum(file.values):
                raise ValueError("its contents do not match its checksum")
            for migrate in MIGRATIONS[version - 1 :]:
                migrate(file)
            return read_record(file)
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise _damaged(name, "it is cut short or is not valid JSON") from error
    except GlmkitError as error:
        raise _damaged(name, "its recipe, options or table are not valid") from error
    except (ValueError, OverflowError) as error:
        raise _damaged(name, str(error)) from error
    raise GlmkitError(
        f"{name} is a model in format version {version}, and glmkit {__version__} reads up to "
        f"version {VERSION}. Upgrade glmkit to load it."
    )


def _content(path: str | os.PathLike[str]) -> bytes:
    source = as_path(path)
    try:
        with source.open("rb") as file:
            head = file.read(_HEAD)
            if f'"{FORMAT}"'.encode() not in head:
                raise GlmkitError(
                    f"{os.fspath(path)!r} is not a saved glmkit model, or its start is damaged.",
                    say("Give a file that {model.save} wrote. {}.", Remedy.DATA_NOT_MODEL),
                )
            return head + file.read()
    except OSError as error:
        raise GlmkitError(
            f"Cannot read {os.fspath(path)!r}: {error.strerror or error}.",
            say("Give the path of a file that {model.save} wrote."),
        ) from error


def _checksum(document: dict[str, Any]) -> str:
    """Of the values and not the bytes, so that other line ends or indentation do no harm."""
    rest = {name: section for name, section in document.items() if name != "checksum"}
    text = json.dumps(rest, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _damaged(name: str, cause: str) -> GlmkitError:
    return GlmkitError(
        f"The saved model {name} is damaged: {cause}. Restore it from a copy, or save the model "
        "again."
    )
