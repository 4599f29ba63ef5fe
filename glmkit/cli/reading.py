"""The command line's options for reading, as the reader takes them."""

from collections.abc import Iterable

from glmkit.cli.options import Given
from glmkit.errors import GlmkitError
from glmkit.messages import say


def reader_options(given: Given, labels: Iterable[str]) -> Given:
    """The arguments of `glmkit.read`. `labels` are more columns to keep as text."""

    def listed(option: str) -> list[str]:
        return [item.strip() for text in given.get(option, ()) for item in text.split(",")]

    options = dict(given)
    if "names" in given:
        # A repeated option gives one name each time, so that a name may hold a comma.
        options["names"] = list(given["names"]) if given["names"][1:] else listed("names")
    if stray := [row for row in listed("skip") if not row.isdecimal()]:
        raise GlmkitError(say("{skip=} has {}. Give row numbers, such as 2,15.", repr(stray[0])))
    options["skip"] = list(map(int, listed("skip")))
    options |= {"missing": listed("missing"), "literal": listed("literal")}
    options["text"] = [*labels, *given.get("text", ()), *listed("text")]
    return options
