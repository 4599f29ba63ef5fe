"""The estimators, beside scikit-learn's own forward selection."""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.case import Answer, Case, Python
from benchmarks.data import Simulated

NEEDS = ("sklearn.base", "glmkit.sklearn")


def arrays(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return frame.iloc[:, :-1].to_numpy(), frame["y"].to_numpy()


def forward(estimator: str) -> Python:
    def run(state: tuple[np.ndarray, np.ndarray]) -> Answer:
        import glmkit.sklearn

        fitted = getattr(glmkit.sklearn, estimator)(direction="forward").fit(*state)
        return {"terms": sorted(fitted.selection_.terms)}

    return Python(prepare=arrays, run=run, answer=dict, needs=NEEDS)


def sequential(family: str) -> Python:
    """Scored on the training rows, with a threshold that makes it forward selection by AIC."""

    def half_log_mse(model: Any, x: np.ndarray, y: np.ndarray) -> float:
        return -np.log(np.mean((y - model.predict(x)) ** 2)) / 2

    def run(state: tuple[np.ndarray, np.ndarray]) -> Answer:
        from sklearn.feature_selection import SequentialFeatureSelector
        from sklearn.linear_model import LinearRegression, LogisticRegression

        logistic = LogisticRegression(C=np.inf, solver="newton-cholesky")
        rows = np.arange(len(state[1]))
        selector = SequentialFeatureSelector(
            logistic if family == "binomial" else LinearRegression(),
            scoring="neg_log_loss" if family == "binomial" else half_log_mse,
            tol=1 / len(rows),
            cv=[(rows, rows)],
        )
        return {"terms": sorted(selector.fit(*state).get_feature_names_out())}

    needs = ("sklearn.feature_selection", "sklearn.linear_model")
    name = "SequentialFeatureSelector"
    return Python(name=name, prepare=arrays, run=run, answer=dict, needs=needs)


def beside_sequential(name: str, estimator: str, rows: Simulated) -> Case:
    title = f"{estimator}, forward, simulated {rows.rows:,} × {rows.columns}"
    return Case(f"sklearn/{name}", title, rows, forward(estimator), (sequential(rows.family),))


CASES = [
    beside_sequential("classifier-small", "StepwiseClassifier", Simulated(200, 10)),
    beside_sequential("classifier-large", "StepwiseClassifier", Simulated(5_000, 30)),
    beside_sequential("regressor", "StepwiseRegressor", Simulated(20_000, 40, "gaussian")),
]
