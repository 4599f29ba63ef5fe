"""Table 1 of a file."""

import click

import glmkit
from glmkit.cli.names import Names
from glmkit.cli.options import READING, Given
from glmkit.cli.paths import TABLE_SUFFIXES, Target, check_targets, find_files
from glmkit.cli.sources import load


def describe_file(given: Given) -> None:
    files, outputs = find_files([given["file"]]), given.get("output", ())
    check_targets([Target("-o", path, TABLE_SUFFIXES) for path in outputs], files.paths)
    frame = load(files, READING.among(given)).frame
    names = Names(frame.columns)
    by = names.column(given["by"]) if "by" in given else None
    columns = [name for text in given.get("columns", ()) for name in names.items(text)]
    table = glmkit.describe(frame, by=by, columns=columns or None)
    click.echo(table)
    for path in outputs:
        table.save(path)
