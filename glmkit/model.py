"""A fitted model, as users see it: a thin face on its record."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import pandas as pd

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.results import prediction
from glmkit.results.record import Record

if TYPE_CHECKING:
    from glmkit.evaluation import Evaluation


class Model:
    """A fitted generalized linear model. Names are statsmodels', and values are R's."""

    def __init__(self, record: Record) -> None:
        self.record = record

    @property
    def formula(self) -> str:
        return self.record.recipe.formula

    @property
    def terms(self) -> list[str]:
        """The terms' labels, without the intercept."""
        return [term.label for term in self.record.recipe.terms]

    @property
    def family(self) -> str:
        return self.record.recipe.response.family

    @property
    def link(self) -> str:
        return self.record.recipe.response.link

    @property
    def event(self) -> Any:
        """The outcome whose probability a binomial model gives."""
        return self.record.recipe.response.event

    @property
    def params(self) -> Any:
        """A Series, or a frame with a column for each class. NaN where there is no estimate."""
        return self._by_coefficient(self.record.estimates)

    @property
    def bse(self) -> Any:
        """Standard errors, in the shape of `params`."""
        return self._by_coefficient(self.record.errors)

    @property
    def aic(self) -> float:
        return self.record.aic

    @property
    def bic(self) -> float:
        return self.record.bic

    @property
    def llf(self) -> float:
        """The log-likelihood."""
        return self.record.llf

    @property
    def deviance(self) -> float:
        return self.record.fit.deviance

    @property
    def null_deviance(self) -> float:
        return self.record.fit.null_deviance

    @property
    def dispersion(self) -> float:
        return self.record.dispersion

    @property
    def theta(self) -> float | None:
        """A negative binomial model's shape: its variance is mean + mean² / theta."""
        return self.record.fit.theta

    @property
    def nobs(self) -> int:
        return self.record.counts.used

    @property
    def df_resid(self) -> float:
        return self.record.df_resid

    @property
    def converged(self) -> bool:
        """Whether an optimum exists, and was reached."""
        return self.record.converged

    @property
    def history(self) -> pd.DataFrame:
        """The `cost` and `gradient_norm` on all the rows at each checked `step` of a descent."""
        history = self.record.fit.history
        if history is None:
            raise GlmkitError("Only a fit with solver=glmkit.GradientDescent() has a history.")
        columns = {"step": history.steps, "cost": history.costs}
        return pd.DataFrame(columns | {"gradient_norm": history.gradient_norms})

    def predict(self, data: Any = None, *, scale: str = "response", unseen: str = "raise") -> Any:
        """The mean for each row of `data`, or of the rows used; NaN where an input is missing.

        With several classes, a frame of their probabilities. `scale="link"` gives the linear
        predictor. `unseen="nan"` gives NaN for a level that the fit never saw, not an error.
        """
        return prediction.predict(self.record, data, scale, unseen)

    def classify(self, data: Any = None, *, threshold: float = 0.5, unseen: str = "raise") -> Any:
        """The event where its probability reaches `threshold`, or the likeliest of several."""
        return prediction.classify(self.record, data, threshold, unseen)

    def evaluate(self, data: Any = None, *, threshold: float = 0.5) -> Evaluation:
        """How well the model predicts `data`, or the rows used. Unscorable rows are counted."""
        from glmkit.evaluation import Evaluation
        from glmkit.results.evaluation import evaluate

        return Evaluation(evaluate(self.record, data, threshold=threshold))

    def decision_boundary(self, *, threshold: float = 0.5) -> Any:
        """Where the event's probability is `threshold`, for one or two numeric predictors."""
        from glmkit.results.boundary import decision_boundary

        return decision_boundary(self.record, threshold)

    def report(self, path: str | os.PathLike[str], data: Any = None) -> None:
        """Write one self-contained HTML page. `data` are held-out rows to evaluate on."""
        from glmkit.report import write_report

        write_report(self.record, path, data)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, without its rows. `glmkit.load` reads it."""
        from glmkit.saving import save_record

        save_record(self.record, path)

    def _by_coefficient(self, values: Floats) -> Any:
        labels, classes = list(self.record.recipe.labels), list(self.record.classes)
        if classes:
            return pd.DataFrame(values.reshape(len(labels), -1), index=labels, columns=classes)
        return pd.Series(values, index=labels)
