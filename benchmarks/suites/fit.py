"""One fit with standard errors. Each peer is handed its data in the form that suits it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import glmkit
from benchmarks import data
from benchmarks.case import Answer, Case, Data, Python
from benchmarks.data import Simulated

DESCENT = glmkit.GradientDescent(rate=0.1, steps=1_000)
# The peers stop at looser tolerances of their own, which are left as they are.
TOLERANCE = 1e-3


def estimates(coefficients: Any, errors: Any = None) -> Answer:
    """Sorted, since each library orders its columns in its own way."""
    answer = {"coefficients": np.sort(coefficients)}
    return answer if errors is None else answer | {"errors": np.sort(errors)}


def log_exposure(frame: pd.DataFrame) -> np.ndarray | None:
    return np.log(frame["exposure"].to_numpy()) if "exposure" in frame else None


def fit(frame: pd.DataFrame, family: str = "binomial", **options: Any) -> glmkit.Model:
    exposure = "exposure" if "exposure" in frame else None
    return glmkit.glm(data.formula(frame), frame, family=family, exposure=exposure, **options)


def glm(family: str) -> Python:
    def run(frame: pd.DataFrame) -> Answer:
        model = fit(frame, family)
        return estimates(model.params.to_numpy(), model.bse.to_numpy())

    return Python(run=run, answer=dict)


def glum(family: str) -> Python:
    def prepare(frame: pd.DataFrame) -> tuple[Any, ...]:
        x = frame[data.predictors(frame)]
        # It has its own fast products for a frame's factors.
        x = x.to_numpy(float) if x.select_dtypes("category").empty else x
        return x, frame["y"].to_numpy(float), log_exposure(frame)

    def run(arrays: tuple[Any, ...]) -> Answer:
        from glum import GeneralizedLinearRegressor

        x, y, offset = arrays
        model = GeneralizedLinearRegressor(family=family, alpha=0, drop_first=True)
        model.fit(x, y, offset=offset)
        errors = model.std_errors(x, y, offset=offset, dispersion=1, robust=False)
        errors *= np.sqrt(1 - len(errors) / len(y))  # undoes its small-sample correction
        return estimates(np.r_[model.intercept_, model.coef_], errors)

    return Python(name="glum", prepare=prepare, run=run, answer=dict, needs=("glum",))


def rustystats(family: str) -> Python:
    def prepare(frame: pd.DataFrame) -> tuple[Any, ...]:
        import polars

        factors = frame.select_dtypes("category").columns
        terms = {
            name: {"type": "categorical" if name in factors else "linear"}
            for name in data.predictors(frame)
        }
        return terms, polars.from_pandas(frame), log_exposure(frame)

    def run(inputs: tuple[Any, ...]) -> Answer:
        from rustystats import glm_dict

        terms, table, offset = inputs
        model = glm_dict("y", terms, table, family=family, offset=offset).fit()
        return estimates(model.params, model.bse())

    return Python(
        name="rustystats",
        prepare=prepare,
        run=run,
        answer=dict,
        needs=("rustystats", "polars"),
        library="GLMKIT_RUSTYSTATS",  # it needs an older NumPy
    )


def newton(family: str) -> Python:
    def prepare(frame: pd.DataFrame) -> tuple[Any, ...]:
        x = pd.get_dummies(frame[data.predictors(frame)], drop_first=True).to_numpy(float)
        x, y = np.ascontiguousarray(x), frame["y"].to_numpy(float)
        if "exposure" not in frame:
            return x, y, None
        # It has no offsets, but weighted rates give the same Poisson fit.
        return x, y / frame["exposure"].to_numpy(), frame["exposure"].to_numpy()

    def run(arrays: tuple[Any, ...]) -> Answer:
        from sklearn.linear_model import LogisticRegression, PoissonRegressor

        if family == "binomial":
            model = LogisticRegression(C=np.inf, solver="newton-cholesky")
        else:
            model = PoissonRegressor(alpha=0, solver="newton-cholesky")
        model.fit(*arrays)
        return estimates(np.r_[model.intercept_, model.coef_.ravel()])

    name, needs = "scikit-learn Newton, no errors", ("sklearn.linear_model",)
    return Python(name=name, prepare=prepare, run=run, answer=dict, needs=needs)


def statsmodels_fit(frame: pd.DataFrame) -> Any:
    import statsmodels.api as sm

    return sm.formula.glm(data.formula(frame), frame, family=sm.families.Binomial()).fit()


def beside_the_fastest(
    name: str, title: str, rows: Data, family: str, target: float | None = None
) -> Case:
    peers = tuple(replace(peer(family), target=target) for peer in (glum, rustystats, newton))
    return Case(name, title, rows, glm(family), peers, tolerance=TOLERANCE, lean=bool(target))


def descend(frame: pd.DataFrame) -> Answer:
    return estimates(fit(frame, solver=DESCENT).params.to_numpy())


def plain_descent(frame: pd.DataFrame) -> Answer:
    """The same steps, keeping the cost at each as glmkit does."""
    x, y = np.c_[np.ones(len(frame)), frame.iloc[:, :-1]], frame["y"].to_numpy()
    beta, costs = np.zeros(x.shape[1]), []
    for _ in range(DESCENT.steps):
        eta = x @ beta
        costs.append(np.mean(np.log1p(np.exp(eta)) - y * eta))
        beta -= DESCENT.rate * (1 / (1 + np.exp(-eta)) - y) @ x / len(x)
    return estimates(beta)


MILLION = beside_the_fastest(
    "fit/million", "Simulated 1,000,000 × 50, binomial", Simulated(1_000_000, 50), "binomial", 2
)

CASES = [
    beside_the_fastest(
        "fit/freMTPL2freq", "freMTPL2freq, 43 coefficients", data.motor_claims, "poisson", 2
    ),
    MILLION,
    Case(
        "fit/birthwt",
        "birthwt, 189 × 8",
        data.birthwt,
        glm("binomial"),
        (
            rustystats("binomial"),
            Python(
                name="statsmodels",
                run=lambda frame: estimates((fit := statsmodels_fit(frame)).params, fit.bse),
                answer=dict,
                needs=("statsmodels.api",),
            ),
        ),
        tolerance=TOLERANCE,
    ),
    Case(
        "fit/gradient-descent",
        "Gradient descent, simulated 20,000 × 40, binomial",
        Simulated(20_000, 40),
        Python(run=descend, answer=dict),
        (Python(name="a plain NumPy loop", run=plain_descent, answer=dict, needs=()),),
        tolerance=TOLERANCE,
    ),
]
