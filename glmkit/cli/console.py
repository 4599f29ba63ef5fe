"""Notes and warnings, which go to stderr and never stop the work."""

import re
import sys
from contextlib import suppress

import click

from glmkit.cli.flags import reworded
from glmkit.errors import GlmkitWarning
from glmkit.messages import Message
from glmkit.wording import printable


def tell(message: str) -> None:
    """One line. A file's control characters are shown, so that a terminal does not obey them."""
    line = printable(re.sub(r"\s*\n\s*", " ", reworded(message)))
    with suppress(OSError):
        click.echo(line, sys.stderr, err=True)


def show_warning(message: Warning | str, *details: object, **more: object) -> None:
    tell("Warning: " + text_of(message))


def text_of(warning: Warning | str) -> Message:
    return warning.message if isinstance(warning, GlmkitWarning) else Message(warning)
