"""Generalized linear models and exact stepwise selection.

Names load on first use, so that `glmkit --help` need not wait for pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.version import __version__ as __version__

if TYPE_CHECKING:
    from glmkit import datasets, plots
    from glmkit.comparison import compare, likelihood_ratio_test
    from glmkit.engine.descent import GradientDescent
    from glmkit.engine.penalties import Firth, Ridge
    from glmkit.model import Model
    from glmkit.reading import read
    from glmkit.sampling import split
    from glmkit.search.criteria import PValues
    from glmkit.selection import Selection
    from glmkit.tables import Table
    from glmkit.verbs import best_subset, glm, load, stepwise

__all__ = [
    "Firth",
    "GlmkitError",
    "GlmkitWarning",
    "GradientDescent",
    "Model",
    "PValues",
    "Ridge",
    "Selection",
    "Table",
    "best_subset",
    "compare",
    "datasets",
    "glm",
    "likelihood_ratio_test",
    "load",
    "plots",
    "read",
    "split",
    "stepwise",
]

_HOMES = {
    "comparison": ("compare", "likelihood_ratio_test"),
    "engine.descent": ("GradientDescent",),
    "engine.penalties": ("Firth", "Ridge"),
    "model": ("Model",),
    "reading": ("read",),
    "sampling": ("split",),
    "search.criteria": ("PValues",),
    "selection": ("Selection",),
    "tables": ("Table",),
    "verbs": ("best_subset", "glm", "load", "stepwise"),
}


def __getattr__(name: str) -> Any:
    if name in ("datasets", "plots", "sklearn"):
        return import_module(f"glmkit.{name}")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"glmkit.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'glmkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
