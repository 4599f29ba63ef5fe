"""A fitted model, as users see it: a thin face on its record."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from glmkit.engine.arrays import Floats
from glmkit.engine.descent import DescentHistory
from glmkit.errors import GlmkitError
from glmkit.fitting import prediction
from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference
from glmkit.inference.coefficients import infer
from glmkit.inference.estimates import Estimates
from glmkit.inference.tidy import coefficient_frame, model_frame
from glmkit.labels import Level

if TYPE_CHECKING:
    from statsmodels.genmod.generalized_linear_model import GLMResultsWrapper

    from glmkit.api.evaluation import Evaluation
    from glmkit.api.validation import Validation
    from glmkit.diagnostics.checks import Findings
    from glmkit.evaluation.boundary import Line
    from glmkit.tables import Table


class Model:
    """A fitted generalized linear model. Its figures have statsmodels' names and R's values.

    `glmkit.glm` makes one, and `glmkit.load` reads one. Printing it shows the coefficients,
    and `tidy()` gives them with their intervals. Wherever a method takes `data`, a Dask frame
    gives a lazy result.
    """

    validation: Validation | None = None  # the latest result of `validate`

    def __init__(self, record: Record) -> None:
        self.record = record

    def __repr__(self) -> str:
        from glmkit.tables.printout import printout

        return printout(self.record)

    def _repr_html_(self) -> str:
        from glmkit.tables.printout import printout_html

        return printout_html(self.record)

    def __getstate__(self) -> dict[str, Any]:
        # The statsmodels result is large, and patsy's part of it cannot be pickled.
        return {name: value for name, value in vars(self).items() if name != "statsmodels"}

    @property
    def formula(self) -> str:
        """The formula of the terms in the model, with `.` and `*` written out."""
        return self.record.recipe.formula

    @property
    def terms(self) -> list[str]:
        """The terms' labels, without the intercept."""
        return [term.label for term in self.record.recipe.terms]

    @property
    def family(self) -> str:
        """The family's name, such as "binomial"."""
        return self.record.family.name

    @property
    def link(self) -> str:
        """The link's name, such as "logit"."""
        return self.record.family.link

    @property
    def event(self) -> Level | None:
        """The outcome whose probability a binomial model gives."""
        return self.record.recipe.response.event

    @property
    def params(self) -> pd.Series | pd.DataFrame:
        """The coefficients, with a column for each of several classes. NaN where there is none."""
        return self._by_coefficient(self.record.params)

    @property
    def bse(self) -> pd.Series | pd.DataFrame:
        """Standard errors, in the shape of `params`."""
        record = self.record
        return self._by_coefficient(Estimates.of(record).errors if record.robust else record.errors)

    @property
    def pvalues(self) -> pd.Series | pd.DataFrame:
        """P-values, in the shape of `params`. They allow for any search, and are Wald's if none."""
        return self._by_coefficient(infer(self.record).tests.p_value)

    @property
    def aic(self) -> float:
        """Akaike's criterion, which counts an estimated dispersion. NaN with no likelihood."""
        return self.record.aic

    @property
    def aicc(self) -> float:
        """AIC with Hurvich and Tsai's correction for few rows."""
        return self.record.aicc

    @property
    def bic(self) -> float:
        """Schwarz's criterion, from the log-likelihood."""
        return self.record.bic

    @property
    def llf(self) -> float:
        """The log-likelihood."""
        return self.record.llf

    @property
    def deviance(self) -> float:
        """The residual deviance; for least squares, the sum of squared errors."""
        return self.record.fit.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance with the intercept and any offset alone."""
        return self.record.fit.null_deviance

    @property
    def dispersion(self) -> float:
        """Pearson's estimate, or 1 where the family fixes it."""
        return self.record.dispersion

    @property
    def theta(self) -> float | None:
        """A negative binomial model's shape: its variance is mean + mean² / theta."""
        family = self.record.family
        return dict(zip(family.extra_names, family.extras, strict=True)).get("theta")

    @property
    def nobs(self) -> int:
        """The rows used, each counted by any frequency weight."""
        return self.record.nobs

    @property
    def df_resid(self) -> float:
        """`nobs` less the number of coefficients estimated."""
        return self.record.df_resid

    @property
    def converged(self) -> bool:
        """Whether an optimum exists, and was reached."""
        return self.record.converged

    @property
    def history(self) -> pd.DataFrame:
        """The `cost` and `gradient_norm` on all the rows at each checked `step` of a descent."""
        history = self._descent
        columns = {"step": history.steps, "cost": history.costs}
        return pd.DataFrame(columns | {"gradient_norm": history.gradient_norms})

    @property
    def stopped_by(self) -> str:
        """The rule that ended a descent: "steps", "cost_change" or "gradient_norm"."""
        return self._descent.stopped_by

    @cached_property
    def statsmodels(self) -> GLMResultsWrapper:
        """The `smf.glm` result for the same formula and rows, without any aliased column."""
        from glmkit.inference.statsmodels_result import statsmodels_result

        return statsmodels_result(self.record)

    def cov_params(self) -> pd.DataFrame:
        """The covariance of `params`, with NaN where there is no standard error.

        Returns:
            A square frame. With several classes, its labels are pairs of coefficient and class.
        """
        labels = pd.Index(self.record.labels)
        if self.record.equations:
            labels = pd.MultiIndex.from_product([labels, self.record.equations])
        source = Estimates.of(self.record) if self.record.robust else self.record
        return pd.DataFrame(source.covariance, index=labels, columns=labels)

    def tidy(
        self,
        *,
        level: float = 0.95,
        interval: str | None = None,
        exponentiate: bool = False,
        errors: str | None = None,
        cluster: str | None = None,
    ) -> pd.DataFrame:
        """The coefficients as a frame, at full precision.

        Args:
            level, errors, cluster: As in `summary`.
            interval: "selective", the default after a search; "wald", otherwise; or "profile".
            exponentiate: Turn the estimate and its limits into ratios, and leave the rest.

        Returns:
            A row for each coefficient: `term`, `estimate`, `std_error`, `statistic`, `p_value`,
            `conf_low`, `conf_high` and `outcome`.
        """
        asked = Inference(level, interval, errors, cluster)
        return coefficient_frame(self.record, asked, exponentiate)

    def glance(self) -> pd.DataFrame:
        """The figures of the whole fit.

        Returns:
            One row, with the family, the counts of rows, the deviances and the criteria.
        """
        return model_frame(self.record)

    def augment(self, data: Any = None, *, unseen: str = "raise") -> pd.DataFrame:
        """Rows with their fitted values and residuals.

        Args:
            data, unseen: As in `predict`.

        Returns:
            The rows with `.fitted`, `.class`, `.resid` and `.deviance_resid`. The rows used also
            get `.std_resid`, `.hat` and `.cooksd`.
        """
        from glmkit.inference.influence import augment

        return augment(self.record, data, unseen)

    def summary(
        self,
        *,
        level: float = 0.95,
        interval: str | None = None,
        exponentiate: bool | None = None,
        errors: str | None = None,
        cluster: str | None = None,
        labels: Mapping[str, str] | None = None,
        digits: int = 2,
        crude: bool = False,
        counts: bool = False,
        intercept: bool = True,
    ) -> Table:
        """The table for a paper, with odds or rate ratios where the link gives them.

        Args:
            level: The intervals' confidence level.
            interval: "selective", the default after a search; "profile", the default for other
                binomial and Poisson models; or "wald". P-values come from the same test.
            exponentiate: Show ratios. By default they are shown where the link gives them.
            errors: "HC0" to "HC3" for robust errors, or "model" for the family's own.
            cluster: A column by which to cluster the errors.
            labels: Other names for columns and levels: `{"lwt": "Weight", "race[2]": "Black"}`.
            digits: Decimal places.
            crude: Put each term's estimates without the other terms beside the adjusted ones.
            counts: Show the events and rows at each level.
            intercept: Show the intercept's row.

        Returns:
            A `Table`, which prints, and saves as Word, Excel, LaTeX and more.

        Example:
            >>> model = glmkit.glm("low ~ smoke", glmkit.datasets.load("birthwt"))
            >>> model.summary(labels={"low": "low birth weight"}).title
            'Logistic regression of low birth weight'
        """
        from glmkit.tables.summary_table import summary_table

        return summary_table(
            self.record,
            Inference(level, interval, errors, cluster),
            exponentiate=exponentiate,
            labels=labels,
            digits=digits,
            crude=crude,
            counts=counts,
            intercept=intercept,
            inclusion=self._inclusion(),
        )

    def check(self) -> Findings:
        """Look for what an expert would look for in the fit.

        Returns:
            The findings in plain words, the gravest first, each with its remedy.
        """
        from glmkit.diagnostics.checks import check

        return check(self.record)

    def drop1(self, *, test: str | None = None) -> pd.DataFrame:
        """Test each whole term, by refitting without it.

        Args:
            test: "LR"; "F", the default where the dispersion is estimated; or "Wald", the default
                where the errors are robust.

        Returns:
            A row for each term: `df`, `deviance`, `aic`, `test`, `statistic` and `p_value`.
        """
        from glmkit.inference.deletions import deletion_frame

        return deletion_frame(self.record, test)

    def gvif(self) -> pd.DataFrame:
        """Measure collinearity by generalized variance inflation factors.

        Returns:
            A row for each term: `gvif`, `df`, and the `inflation` of its intervals' width.
        """
        from glmkit.diagnostics.collinearity import gvif_frame

        return gvif_frame(self.record)

    def marginal_effects(
        self,
        *,
        level: float = 0.95,
        interval: str | None = None,
        errors: str | None = None,
        cluster: str | None = None,
    ) -> pd.DataFrame:
        """How the mean moves with each column, on the response's scale, averaged over the rows.

        Args:
            level, errors, cluster: As in `summary`.
            interval: "selective", the default after a search, or "wald".

        Returns:
            A row for each column's `contrast`, with the figures of `tidy`.
        """
        from glmkit.inference.effects import effect_frame

        return effect_frame(self.record, Inference(level, interval, errors, cluster))

    def means(
        self,
        column: str,
        *,
        by: str | None = None,
        values: Iterable[Any] | Mapping[str, Iterable[Any]] | None = None,
        level: float = 0.95,
        interval: str | None = None,
        errors: str | None = None,
        cluster: str | None = None,
    ) -> pd.DataFrame:
        """Standardised means, risks or rates: the mean prediction, had every row the same value.

        Args:
            column: A column that the model's terms read.
            by: A second such column, to set as well.
            values: Those of `column`, or a dict by column. By default, all levels, or quartiles.
            level, interval, errors, cluster: As in `marginal_effects`.

        Returns:
            The column, any `by`, `estimate`, `std_error`, `conf_low` and `conf_high`.

        Example:
            >>> model = glmkit.glm("low ~ lwt + race + smoke", glmkit.datasets.load("birthwt"))
            >>> model.means("smoke")["estimate"].round(3).tolist()
            [0.233, 0.445]
        """
        from glmkit.inference.means import mean_frame

        asked = Inference(level, interval, errors, cluster)
        return mean_frame(self.record, column, by, values, asked)

    def contrast(
        self,
        column: str,
        *,
        by: str | None = None,
        values: Iterable[Any] | Mapping[str, Iterable[Any]] | None = None,
        pairs: bool = False,
        measure: str = "link",
        adjust: str | None = None,
        level: float = 0.95,
        interval: str | None = None,
        errors: str | None = None,
        cluster: str | None = None,
    ) -> pd.DataFrame:
        """Compare each level or value of a column with the first.

        Args:
            column, by, values: As in `means`. A number has its lower and upper quartiles.
            pairs: Compare every pair.
            measure: "link", which gives an odds or rate ratio where `summary` does; or the
                "difference" or "ratio" of standardised means.
            adjust: "tukey" or "holm", for the many comparisons within each value of `by`.
            level, interval, errors, cluster: As in `marginal_effects`.

        Returns:
            `contrast`, any `by`, `estimate`, `std_error`, `p_value`, `conf_low` and `conf_high`;
            with `by`, also `p_interaction`. A ratio's `std_error` is that of its logarithm.

        Example:
            >>> model = glmkit.glm("low ~ lwt + race + smoke", glmkit.datasets.load("birthwt"))
            >>> model.contrast("smoke", measure="ratio")["estimate"].round(2).tolist()
            [1.91]
        """
        from glmkit.inference.contrasts import Comparison, contrast_frame

        asked = Inference(level, interval, errors, cluster)
        comparison = Comparison(pairs, measure, adjust)
        return contrast_frame(self.record, column, by, values, comparison, asked)

    def predict(
        self, data: Any = None, *, scale: str = "response", unseen: str = "raise"
    ) -> pd.Series | pd.DataFrame:
        """The mean for each row.

        Args:
            data: The rows to predict. By default, the rows used.
            scale: "link" gives the linear predictor.
            unseen: "nan" gives NaN for a level that the fit never saw, in place of an error.

        Returns:
            A Series with the rows' index or, with several classes, a frame of their probabilities.
            It is NaN where an input is missing, or where the mean is out of the family's range.

        Example:
            >>> model = glmkit.glm("low ~ smoke", glmkit.datasets.load("birthwt"))
            >>> model.predict(pd.DataFrame({"smoke": [0, 1]})).round(3).tolist()
            [0.252, 0.405]
        """
        return prediction.predict(self.record, data, scale, unseen)

    def predict_interval(
        self,
        data: Any = None,
        *,
        kind: str = "mean",
        level: float = 0.95,
        interval: str | None = None,
        errors: str | None = None,
        cluster: str | None = None,
        unseen: str = "raise",
    ) -> pd.DataFrame:
        """Predictions with their intervals.

        Args:
            data, unseen: As in `predict`.
            kind: "mean", or in a Gaussian model a new "observation".
            level, interval, errors, cluster: As in `marginal_effects`.

        Returns:
            `fitted`, `std_error`, `low` and `high` for each row, or for each row and class.
        """
        from glmkit.inference.bands import interval_frame

        asked = Inference(level, interval, errors, cluster)
        return interval_frame(self.record, data, kind, asked, unseen)

    def classify(
        self, data: Any = None, *, threshold: float = 0.5, unseen: str = "raise"
    ) -> pd.Series:
        """The predicted class of each row.

        Args:
            data, unseen: As in `predict`.
            threshold: The probability from which the event is predicted.

        Returns:
            The response's own labels. Of several classes, the likeliest.
        """
        return prediction.classify(self.record, data, threshold, unseen)

    def evaluate(self, data: Any = None, *, threshold: float = 0.5) -> Evaluation:
        """Measure how well the model predicts some rows.

        Args:
            data: Rows with their outcomes. By default, the rows used.
            threshold: As in `classify`.

        Returns:
            An `Evaluation`, with SSE, correlation, AUC and the rest. It counts unscorable rows.
        """
        from glmkit.api.evaluation import Evaluation
        from glmkit.evaluation.assessment import evaluate

        return Evaluation(evaluate(self.record, data, threshold=threshold))

    def validate(
        self,
        resamples: int = 200,
        *,
        seed: int = 0,
        n_jobs: int = -1,
        groups: str | None = None,
        method: str = "cross-validation",
        folds: int = 10,
        repeats: int = 2,
        progress: bool | None = None,
    ) -> Validation:
        """Repeat the fit, and any search, on resamples, to see how well it predicts new rows.

        Args:
            resamples: Bootstrap resamples, which show how stable the terms and estimates are.
            seed: Fixes every resample and fold.
            n_jobs: The most processes to share long work among. The result is the same.
            groups: A column of clusters, which are drawn whole. By default, the model's `cluster`.
            method: Where performance comes from: "cross-validation", or the resamples' optimism
                with "bootstrap".
            folds, repeats: Of the cross-validation.
            progress: Show a bar. By default, one shows on a terminal after a second.

        Returns:
            A `Validation`. The latest is kept as `validation`, for `summary` and `report`.

        Example:
            >>> model = glmkit.glm("low ~ lwt + smoke + ht", glmkit.datasets.load("birthwt"))
            >>> auc = model.validate(20).performance.loc["auc"]
            >>> bool(auc["corrected"] < auc["apparent"])
            True
        """
        from glmkit.api.validation import Validation
        from glmkit.resampling.scheme import Scheme
        from glmkit.resampling.validating import validate

        scheme = Scheme(resamples, seed, method, folds, repeats, groups)
        self.validation = Validation(validate(self.record, scheme, n_jobs, progress))
        return self.validation

    def shrink(self, *, factor: float | None = None) -> Self:
        """Take the optimism out of the predictions: shrink the slopes, and refit the intercept.

        Args:
            factor: What to multiply the slopes by, from 0 to 1. By default, the validated
                calibration slope, the mean of cross-validation's and the bootstrap's, with the
                `groups` and `seed` of any earlier `validate`.

        Returns:
            A new model with the same terms, for prediction. It has no errors or p-values.

        Example:
            >>> model = glmkit.stepwise(glmkit.datasets.load("birthwt"), "low", exclude="bwt")
            >>> ratios = model.shrink().params / model.params
            >>> bool(0 < ratios["lwt"] < 1)
            True
        """
        from glmkit.resampling.shrinking import shrink

        return type(self)(shrink(self.record, factor, self.validation))

    def decision_boundary(self, *, threshold: float = 0.5) -> float | Line:
        """Find where the event's probability reaches a threshold.

        Args:
            threshold: A probability.

        Returns:
            A value of the one numeric predictor, or a `Line` in the plane of two.
        """
        from glmkit.evaluation.boundary import decision_boundary

        return decision_boundary(self.record, threshold)

    def report(
        self,
        path: str | os.PathLike[str],
        data: Any = None,
        *,
        threshold: float = 0.5,
        notes: str | Iterable[str] = (),
    ) -> None:
        """Write one self-contained HTML page about the model.

        Args:
            path: A file whose name ends with .html.
            data: Held-out rows to evaluate on.
            threshold: As in `classify`.
            notes: Your own paragraphs, for the head of the page.
        """
        from glmkit.report import write_report

        write_report(self.record, path, data, self.validation, notes, threshold)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, without its rows. `glmkit.load` reads it.

        Args:
            path: The file, which is replaced only once the new one is whole.
        """
        from glmkit.saving import save_record

        save_record(self.record, path, self._inclusion())

    @property
    def _descent(self) -> DescentHistory:
        if self.record.fit.history is None:
            raise GlmkitError("Only a fit with solver=glmkit.GradientDescent() has a history.")
        return self.record.fit.history

    def _inclusion(self) -> Mapping[str, float] | None:
        """Each term's share of bootstrap resamples, once a selection has been validated."""
        found = self.validation
        return found.inclusion.to_dict() if found is not None and found.searched else None

    def _by_coefficient(self, values: Floats) -> Any:
        labels, classes = self.record.labels, list(self.record.equations)
        if classes:
            return pd.DataFrame(values.reshape(len(labels), -1), index=labels, columns=classes)
        return pd.Series(values, index=labels)
