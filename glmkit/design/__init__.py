"""From a user's frame, formula and options to the engine's arrays, and back to names."""

from glmkit.data.dataset import Dataset, as_frame, is_dask
from glmkit.design.design import Design, Encoder
from glmkit.design.missing import model_design
from glmkit.design.recipe import Recipe
from glmkit.design.response import Response
from glmkit.design.roles import Roles
from glmkit.design.row_rule import Counts
from glmkit.design.scope import Scope, search_scope
from glmkit.design.terms import INTERCEPT, Term, Variable
from glmkit.labels import Level

__all__ = [
    "INTERCEPT",
    "Counts",
    "Dataset",
    "Design",
    "Encoder",
    "Level",
    "Recipe",
    "Response",
    "Roles",
    "Scope",
    "Term",
    "Variable",
    "as_frame",
    "is_dask",
    "model_design",
    "search_scope",
]
