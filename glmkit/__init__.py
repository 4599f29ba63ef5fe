"""Generalized linear models and exact stepwise selection.

Names load on first use, so that `glmkit --help` need not wait for pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.version import __version__ as __version__

if TYPE_CHECKING:
    from glmkit import datasets, plots
    from glmkit.api.comparison import compare, likelihood_ratio_test
    from glmkit.api.evaluation import Evaluation
    from glmkit.api.model import Model
    from glmkit.api.selection import Selection
    from glmkit.api.validation import Validation
    from glmkit.api.verbs import average, best_subset, glm, lasso, load, stepwise
    from glmkit.diagnostics.results import Finding, Findings
    from glmkit.engine.descent import GradientDescent
    from glmkit.evaluation.boundary import Line
    from glmkit.families import Tweedie
    from glmkit.imputation.options import Impute
    from glmkit.penalties import Firth, Ridge
    from glmkit.reading import read
    from glmkit.resampling.splitting import split
    from glmkit.search.criteria import PValues
    from glmkit.tables import Table
    from glmkit.tables.description import describe

__all__ = [
    "Evaluation",
    "Finding",
    "Findings",
    "Firth",
    "GlmkitError",
    "GlmkitWarning",
    "GradientDescent",
    "Impute",
    "Line",
    "Model",
    "PValues",
    "Ridge",
    "Selection",
    "Table",
    "Tweedie",
    "Validation",
    "average",
    "best_subset",
    "compare",
    "datasets",
    "describe",
    "glm",
    "lasso",
    "likelihood_ratio_test",
    "load",
    "plots",
    "read",
    "split",
    "stepwise",
]

_HOMES = {
    "api.comparison": ("compare", "likelihood_ratio_test"),
    "engine.descent": ("GradientDescent",),
    "families": ("Tweedie",),
    "penalties": ("Firth", "Ridge"),
    "api.evaluation": ("Evaluation",),
    "api.validation": ("Validation",),
    "diagnostics.results": ("Finding", "Findings"),
    "evaluation.boundary": ("Line",),
    "imputation.options": ("Impute",),
    "api.model": ("Model",),
    "reading": ("read",),
    "resampling.splitting": ("split",),
    "search.criteria": ("PValues",),
    "api.selection": ("Selection",),
    "tables": ("Table",),
    "tables.description": ("describe",),
    "api.verbs": ("average", "best_subset", "glm", "lasso", "load", "stepwise"),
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
