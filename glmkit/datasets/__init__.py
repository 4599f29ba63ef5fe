"""Example data: public tables, simulated stand-ins, and originals that are fetched on request."""

from difflib import get_close_matches

import pandas as pd

from glmkit.datasets.bundled import BUNDLED, read_bundled
from glmkit.datasets.originals import ORIGINALS, read_original
from glmkit.errors import GlmkitError

__all__ = ["load", "names"]


def names() -> list[str]:
    """Every name that `load` accepts, in alphabetical order."""
    return sorted([*BUNDLED, *ORIGINALS])


def load(name: str) -> pd.DataFrame:
    """A new frame of the named data set.

    `attrs["source"]` is its credit, and `attrs["simulated"]` says whether its rows are made up.
    The originals (quality, wine, wine_test, exam, birthweight, heatstroke) are not shipped: they
    come from the folder that GLMKIT_DATA names, the cache or a download, in that order.
    """
    if name not in names():
        nearest = get_close_matches(str(name).lower(), names(), n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise GlmkitError(
            f"There is no data set named {name!r}.{hint} Choose from {', '.join(names())}."
        )
    if name in BUNDLED:
        frame, source = read_bundled(name), BUNDLED[name].source
    else:
        frame, source = read_original(name), ORIGINALS[name].source
    frame.attrs = {"source": source, "simulated": name.endswith("_simulated")}
    return frame
