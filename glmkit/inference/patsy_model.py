"""The statsmodels model of a design.

patsy is given our own terms and not the formula's text. So the coding is the same in both
libraries, every column name is safe, and no text is run as Python.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells
from glmkit.design.design import Design
from glmkit.design.recipe import Recipe
from glmkit.design.row_rule import total_offset
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.rows import for_each_row
from glmkit.errors import GlmkitError
from glmkit.families import Family


def statsmodels_model(
    design: Design, *, family: Family, aliased: Iterable[int] = ()
) -> tuple[Any, Indices]:
    """The unfitted `smf.glm` model, and the position in `design` of each of its columns."""
    recipe = design.recipe
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*does not respect the domain")
        twin = family.in_statsmodels()
    if twin is None:
        raise GlmkitError(
            f"smf.glm has no {family.name} family. Fit one class as a binomial "
            "response, or use statsmodels' MNLogit."
        )
    columns = np.setdiff1d(np.arange(len(recipe.labels)), np.fromiter(aliased, dtype=np.intp))
    if not len(columns):
        raise GlmkitError("statsmodels cannot hold a model with no coefficients. Add a term.")
    import statsmodels.formula.api as smf

    frame = design.frame
    cells = Cells(frame)
    formula = _Formula(recipe.formula)
    formula.recipe, formula.columns = recipe, frozenset(columns.tolist())
    weights, exposure = (
        None if name is None else cells.numbers(name).astype(np.float64)
        for name in (recipe.weights, recipe.exposure)
    )
    with warnings.catch_warnings():
        # Gamma's own default link draws this warning.
        warnings.filterwarnings("ignore", message=".*does not respect the domain")
        model = _with_patsy(
            smf.glm,
            formula,
            frame,
            family=twin,
            var_weights=weights,
            offset=total_offset(recipe.all_offsets, None, recipe.calculator, cells),
            exposure=exposure,
        )
    model.data.xnames = [recipe.labels[j] for j in columns]
    model.data.orig_exog.columns = model.data.xnames
    return model, columns


def keep_to_patsy(result: Any) -> Any:
    """Let a fitted result read new rows whichever formula engine the user has chosen."""
    inner = result._results
    for name in ("predict", "get_prediction", "wald_test_terms"):
        setattr(inner, name, partial(_with_patsy, getattr(type(inner), name), inner))
    return result


def _with_patsy(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    import statsmodels.formula

    settings = statsmodels.formula.options
    chosen, settings.formula_engine = settings.formula_engine, "patsy"
    try:
        return function(*arguments, **options)
    finally:
        settings.formula_engine = chosen


class _Formula(str):
    """Text for people to read, with the hook by which patsy asks an object for its terms."""

    recipe: Recipe
    columns: frozenset[int]

    def __patsy_get_model_desc__(self, environment: Any) -> Any:
        import patsy

        bare = replace(
            self.recipe, terms=(), intercept=False, offsets=(), offset=None, exposure=None
        )
        terms = [patsy.INTERCEPT] if self.recipe.intercept else []
        for term in self.recipe.terms:
            if kept := [i for i, j in enumerate(term.columns) if j in self.columns]:
                values = partial(_term_columns, replace(bare, terms=(term,)), kept)
                terms.append(patsy.Term([_Factor(term.label, values)]))
        outcome = _Factor(bare.response.name, partial(_outcome, bare))
        return patsy.ModelDesc([patsy.Term([outcome])], terms)


@dataclass(frozen=True, eq=False)
class _Factor:
    """patsy's protocol for a source of columns."""

    label: str
    values: Callable[[pd.DataFrame], Floats]
    origin: ClassVar[None] = None

    def name(self) -> str:
        return self.label

    def memorize_passes_needed(self, state: Any, environment: Any) -> int:
        return 0

    def eval(self, state: Any, data: Any) -> pd.DataFrame:
        if isinstance(data, dict):
            data = {name: x if np.ndim(x) else [x] for name, x in data.items()}
        frame = pd.DataFrame(data)
        return pd.DataFrame(self.values(frame), index=frame.index)


def _term_columns(recipe: Recipe, kept: list[int], frame: pd.DataFrame) -> Floats:
    arrays, known = recipe.encode(frame, response=False)
    matrix = np.full((len(frame), len(kept)), np.nan)
    matrix[known] = for_each_row(arrays, lambda x, block: x.transposed()[kept]).T
    return matrix


def _outcome(recipe: Recipe, frame: pd.DataFrame) -> Floats:
    arrays = recipe.arrays(Cells(frame))
    if arrays.trials is None:
        return arrays.y
    return np.column_stack([arrays.y, 1 - arrays.y]) * arrays.trials[:, None]
