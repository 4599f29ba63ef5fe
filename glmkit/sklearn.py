"""The selectors as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit.api import verbs
from glmkit.data.cells import Cells
from glmkit.design import as_frame
from glmkit.errors import GlmkitError
from glmkit.families import family_named
from glmkit.imputation.options import Impute
from glmkit.search.criteria import PValues
from glmkit.selectors import SELECTORS
from glmkit.wording import listed, nearest

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError as error:
    raise ImportError(
        "glmkit.sklearn needs scikit-learn 1.7 or later. Install it with: pip install scikit-learn"
    ) from error

Terms = str | Sequence[str]


@dataclass(kw_only=True, repr=False, eq=False)
class _Stepwise(BaseEstimator):
    candidates: Terms | None = None
    exclude: Terms = ()
    keep: Terms = ()
    intercept: bool = True
    start: Terms | None = None
    direction: str = "both"
    criterion: str | float | PValues = "aic"
    family: Any = None
    link: str | None = None
    weights: str | None = None
    offset: str | None = None
    exposure: str | None = None
    weight_type: str | None = None
    cluster: str | None = None
    missing: str | Impute = "impute"
    unseen: str = "missing"
    selector: str = "stepwise"
    selector_options: Mapping[str, Any] | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _options(self) -> dict[str, Any]:
        """Those for the selector. An option that it lacks must be left at its default."""
        if self.selector not in SELECTORS:
            hint = nearest(str(self.selector), SELECTORS)
            raise GlmkitError(f"There is no selector {self.selector!r}. {hint}")
        if self.unseen not in ("missing", "raise"):
            raise GlmkitError(f"unseen is {self.unseen!r}. Give 'missing' or 'raise'.")
        taken = getattr(verbs, self.selector).__kwdefaults__
        usual = verbs.stepwise.__kwdefaults__ or {}
        given = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name in taken or (name in usual and not np.array_equal(value, usual[name]))
        } | dict(self.selector_options or {})
        if strays := given.keys() - taken.keys():
            raise GlmkitError(f"{self.selector} takes no {listed(sorted(strays))}. Leave it out.")
        return given

    def _select(self, frame: pd.DataFrame, y: Any, family: Any, event: Any = None) -> Self:
        check_consistent_length(frame, y)
        response = "y"
        while response in frame.columns:
            response += "_"
        options = self._options() | {"family": family, "event": event}
        if self.candidates is None and not hasattr(self, "feature_names_in_"):
            # A bare array holds features alone, so 0, 1, 2, ... is no row counter to leave out.
            options["candidates"] = frame.columns.drop(
                [self.weights, self.offset, self.exposure, self.cluster], errors="ignore"
            )
        select = getattr(verbs, self.selector)
        self.selection_ = select(frame.assign(**{response: y}), response, **options)
        return self

    def _frame(self, table: Any, *, fitting: bool) -> pd.DataFrame:
        """A frame keeps its factors. An array's columns are named x0, x1, and so on."""
        if hasattr(table, "columns"):
            frame = as_frame(table)
            validate_data(self, frame, reset=fitting, skip_check_array=True)
        else:
            limits = {"ensure_min_samples": 1 + fitting, "ensure_all_finite": "allow-nan"}
            frame = pd.DataFrame(validate_data(self, table, reset=fitting, **limits))
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(frame.shape[1])])
        return frame.set_axis(list(names), axis="columns")

    def _target(self, y: Any, dtype: Any) -> Any:
        return check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")

    def _means(self, table: Any) -> Any:
        check_is_fitted(self)
        frame, filling = self._frame(table, fitting=False), self.selection_.record.recipe.gaps
        for source in filling.sources if filling and self.unseen == "missing" else ():
            frame[source.name] = frame[source.name].mask(source.field(Cells(frame)).is_gap)
        # An array of labels has no room for a gap, and no scorer takes one.
        gaps = frame[list(self.selection_.record.recipe.predictors)].isna()
        means = self.selection_.predict(frame).to_numpy(copy=True)
        if np.isnan(means).any() and gaps.any(axis=None):
            row, column = np.argwhere(gaps)[0]
            raise GlmkitError(
                f"{gaps.columns[column]!r} is missing (NaN) in row {frame.index[row]}. Give "
                "missing='impute', or use selection_.predict, which gives NaN there."
            )
        return means


class StepwiseRegressor(RegressorMixin, _Stepwise):
    """`glmkit.stepwise` for a numeric target, with its options. `selection_` is its result.

    Args:
        candidates, exclude, keep, intercept, start, direction, criterion: As in `glmkit.stepwise`.
        family, link: Gaussian unless given, or Poisson with an `exposure`.
        weights, offset, exposure, weight_type, cluster: As in `glmkit.glm`, with columns of X.
        missing: As in `glmkit.stepwise`. "impute" and "indicator" can score rows with gaps.
        unseen: "missing" takes a level that the fit never saw for a gap; or "raise".
        selector: The name of the function that chooses the model, such as "lasso".
        selector_options: That function's own options, such as `{"strength": "1se"}`.
    """

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        """Search for a model.

        Args:
            X: A table or an array of candidates.
            y: The outcome of each row.

        Returns:
            The estimator itself.
        """
        frame, y = self._frame(X, fitting=True), self._target(y, np.float64)
        family = self.family or ("gaussian" if self.exposure is None else "poisson")
        if family_named(family).for_classes:
            raise GlmkitError(f"The {family} family predicts classes. Use StepwiseClassifier.")
        return self._select(frame, y, family)

    def predict(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        """Predict the mean.

        Args:
            X: Rows with the columns of the fit.

        Returns:
            A number for each row.
        """
        return self._means(X)


class StepwiseClassifier(ClassifierMixin, _Stepwise):
    """`glmkit.stepwise` for classes, with its options. `selection_` is its result.

    Args:
        candidates, exclude, keep, intercept, start, direction, criterion: As in `glmkit.stepwise`.
        family, link: Binomial, with `classes_[1]` as its event, or multinomial for more classes,
            or ordinal where y is an ordered categorical.
        weights, offset, exposure, weight_type, cluster: As in `glmkit.glm`, with columns of X.
        missing: As in `glmkit.stepwise`. "impute" and "indicator" can score rows with gaps.
        unseen: "missing" takes a level that the fit never saw for a gap; or "raise".
        selector: The name of the function that chooses the model, such as "lasso".
        selector_options: That function's own options, such as `{"strength": "1se"}`.
    """

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        """Search for a model.

        Args:
            X: A table or an array of candidates.
            y: The outcome of each row.

        Returns:
            The estimator itself.
        """
        order = getattr(y, "dtype", None)
        ordered = isinstance(order, pd.CategoricalDtype) and order.ordered
        frame, y = self._frame(X, fitting=True), self._target(y, None)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise GlmkitError(f"y has one class, {self.classes_[0]}. A classifier needs two.")
        several = "ordinal" if ordered else "multinomial"
        family = self.family or ("binomial" if len(self.classes_) == 2 else several)
        named = family_named(family)
        if not named.has_classes:
            raise GlmkitError(f"The {named.name} family predicts numbers. Use StepwiseRegressor.")
        labels = pd.Categorical.from_codes(codes, self.classes_)
        if ordered and named.is_ordered:
            labels = pd.Categorical(y, dtype=order)
        return self._select(frame, labels, family, self.classes_[-1] if named.for_events else None)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        """Predict the classes' probabilities.

        Args:
            X: Rows with the columns of the fit.

        Returns:
            A column for each of `classes_`.
        """
        means = self._means(X)
        if means.ndim == 1:
            means = np.column_stack([1 - means, means])
        # A class whose rows were all lost to missing values is unknown to the model.
        matcher = self.selection_.record.recipe.response.matcher
        places = [matcher.find(label) for label in self.classes_.tolist()]
        return np.pad(means, ((0, 0), (0, 1)))[:, places]

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        """Predict the likeliest class.

        Args:
            X: Rows with the columns of the fit.

        Returns:
            One of `classes_` for each row.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
