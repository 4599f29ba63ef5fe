"""Example data: public tables, simulated stand-ins, and originals that are fetched on request."""

import pandas as pd

from glmkit.datasets.bundled import BUNDLED, read_bundled
from glmkit.datasets.originals import ORIGINALS, read_original
from glmkit.errors import GlmkitError
from glmkit.wording import nearest

__all__ = ["load", "names"]


def names() -> list[str]:
    """List the data sets.

    Returns:
        Every name that `load` accepts, in alphabetical order.
    """
    return sorted([*BUNDLED, *ORIGINALS])


def load(name: str) -> pd.DataFrame:
    """Load an example data set.

    The originals (quality, wine, wine_test, exam, birthweight, heatstroke) are not shipped: they
    come from the folder that GLMKIT_DATA names, the cache or a download, in that order.

    Args:
        name: One of `names()`.

    Returns:
        A new frame. `attrs["source"]` is its credit, and `attrs["simulated"]` says whether its
        rows are made up.
    """
    if name not in names():
        hint = nearest(str(name), names())
        raise GlmkitError(f"There is no data set named {name!r}. {hint} See datasets.names().")
    if name in BUNDLED:
        frame, source = read_bundled(name), BUNDLED[name].source
    else:
        frame, source = read_original(name), ORIGINALS[name].source
    frame.attrs = {"source": source, "simulated": name.endswith("_simulated")}
    return frame
