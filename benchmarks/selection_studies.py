"""Simulated studies with a known truth, and the coefficients that their intervals aim at."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import glmkit
from benchmarks import data

Predictors = Callable[[np.random.Generator], pd.DataFrame]
FIVE_EFFECTS = (0.5, -0.4, 0.3, -0.2, 0.15)
_WEAK = (0.25, -0.2, 0.15, -0.1, 0.075)
_CLASS_SLOPES = np.array([1.0, -0.7])


def normal(rows: int = 300, columns: int = 15, rho: float = 0.0, factors: int = 0) -> Predictors:
    """Normal columns whose neighbours correlate by `rho`, and factors of three to five levels."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        x = rng.standard_normal((columns, rows))
        for j in range(1, columns):
            x[j] = rho * x[j - 1] + (1 - rho**2) ** 0.5 * x[j]
        labels = {f"f{j}": rng.choice(list("abcde"[: 3 + j % 3]), rows) for j in range(factors)}
        return pd.DataFrame(x.T).add_prefix("x").assign(**labels)

    return draw


def rare(rows: int, columns: int) -> Predictors:
    """Columns that are 1 in about one row of twenty, so that some separate the outcomes."""
    return lambda rng: pd.DataFrame(rng.binomial(1, 0.05, (rows, columns))).add_prefix("x")


def real(load: Callable[[bool], pd.DataFrame], rows: int | None = None) -> Predictors:
    """The predictors of a real data set, or of a fresh sample of its rows."""
    whole = cache(lambda: load(False).drop(columns="y"))
    return lambda rng: whole() if rows is None else whole().sample(rows, random_state=rng)


@dataclass(frozen=True)
class Study:
    """Columns drawn at random have these `effects`, for each standard deviation."""

    predictors: Predictors
    effects: tuple[float, ...] = ()
    family: str = "binomial"
    search: Callable[..., glmkit.Selection] = glmkit.stepwise
    formula: str = "y"
    uneven: bool = False  # the scatter grows with the first column
    clusters: int = 0  # each shifts its rows' predictors and outcomes
    sampled: bool = False  # the rows have skewed sampling weights
    gaps: float = 0.0  # the share of cells that are blank at random, in every third column
    options: dict[str, Any] = field(default_factory=dict)  # of `tidy`

    def run(self, rng: np.random.Generator) -> tuple[glmkit.Selection, np.ndarray]:
        """The selected model, and what its coefficients would be if fitted to the true means."""
        frame, options = self.predictors(rng), {"family": self.family}
        roles = pd.DataFrame(index=frame.index)
        if self.clusters:
            roles["site"], options["cluster"] = rng.integers(self.clusters, size=len(frame)), "site"
            frame = frame + rng.normal(0, 0.7, (self.clusters, frame.shape[1]))[roles["site"]]
        x = pd.get_dummies(frame, drop_first=True).astype(float)
        x = ((x - x.mean()) / x.std()).dropna(axis="columns").to_numpy()
        active = rng.choice(x.shape[1], len(self.effects), replace=False)
        eta = x[:, active] @ np.array(self.effects)
        means, y = _draw(self.family, eta, np.exp(x[:, 0] / 2) if self.uneven else 1.0, rng)
        if self.clusters:
            y = y + rng.normal(0, 0.7, self.clusters)[roles["site"]]
        if self.sampled:
            roles["w"] = rng.lognormal(0, 0.7, len(frame))
            options |= {"weights": "w", "weight_type": "sampling"}
        seen = frame.copy()
        for name in frame.columns[::3] if self.gaps else ():
            seen[name] = frame[name].mask(rng.random(len(frame)) < self.gaps)
        model = self.search(seen.assign(y=y, **roles), self.formula, **options)
        columns = np.column_stack([_column(frame, label) for label in model.params.index])
        weights = np.asarray(roles.get("w", np.ones(len(frame))))
        return model, _fit_to_means(self.family, columns, means, weights, model.theta)


def _draw(family: str, eta: np.ndarray, scatter: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    """The true means, with a column for each linear predictor, and outcomes drawn about them."""
    if family == "multinomial":
        etas = np.outer(eta, _CLASS_SLOPES)
        classes = rng.gumbel(np.column_stack([0 * eta, etas])).argmax(axis=1)
        return _mean(family, etas), np.array(list("abc"))[classes]
    means = _mean(family, eta[:, None])
    mean = means[:, 0]
    match family:
        case "gaussian":
            return means, rng.normal(mean, scatter)
        case "binomial":
            return means, rng.binomial(1, mean)
        case "poisson":
            return means, rng.poisson(mean)
    return means, rng.poisson(mean * rng.gamma(2, 1 / 2, len(mean)))


def _mean(family: str, eta: np.ndarray) -> np.ndarray:
    if family in ("binomial", "multinomial"):
        return special.softmax(np.column_stack([np.zeros(len(eta)), eta]), axis=1)[:, 1:]
    return eta if family == "gaussian" else np.exp(eta)


def _column(frame: pd.DataFrame, label: str) -> np.ndarray:
    """The design column of a coefficient such as `x1`, `f0[b]` or `x1:x2`."""
    values = np.ones(len(frame))
    for part in label.split(":") if label != "Intercept" else ():
        name, _, level = part.removesuffix("]").partition("[")
        values = values * (frame[name] == level if level else frame[name]).to_numpy(float)
    return values


def _fit_to_means(
    family: str, x: np.ndarray, means: np.ndarray, prior: np.ndarray, theta: float | None
) -> np.ndarray:
    """Plain Fisher scoring, with a row of the result for each column of `x`."""
    beta, pairs = np.zeros((x.shape[1], means.shape[1])), range(means.shape[1])
    for _ in range(100):
        mu = _mean(family, x @ beta)
        damping = 1 + mu / theta if theta else 1.0
        weights = np.ones_like(mu) if family == "gaussian" else mu / damping
        shared = family in ("binomial", "multinomial")
        information = np.block(
            [
                [x.T * (prior * weights[:, j] * ((j == k) - shared * mu[:, k])) @ x for k in pairs]
                for j in pairs
            ]
        )
        score = (x.T * prior @ ((means - mu) / damping)).T.ravel()
        step = np.linalg.lstsq(information, score, rcond=1e-15)[0]
        beta += step.reshape(len(pairs), -1).T
        if step @ score < 1e-12:
            break
    return beta


def _stepwise(**options: Any) -> Callable[..., glmkit.Selection]:
    return partial(glmkit.stepwise, **options)


_BY_TESTS = _stepwise(criterion=glmkit.PValues(0.05, 0.10))
_FORWARD, _BACKWARD = _stepwise(direction="forward"), _stepwise(direction="backward")
_BEST = partial(glmkit.best_subset, top=1)
_HALF, _CLOSE = normal(rho=0.5), normal(rho=0.8)
_HOUSES, _CARS = data.from_r("MASS", "Boston", "medv"), data.from_r("datasets", "mtcars", "mpg")
_SPECTRA = data.from_r("modeldata", "meats", "fat")
_WAVELENGTHS = [f"x_{number:03}" for number in range(1, 101, 7)]
_STAFF = data.from_r("modeldata", "attrition", "Attrition == 'Yes'")
STUDIES = {
    "Noise, ρ 0": Study(normal()),
    "Noise, ρ 0.8": Study(_CLOSE),
    "Noise, ρ 0.95": Study(normal(rho=0.95)),
    "Noise, BIC, 30 candidates": Study(normal(columns=30), search=_stepwise(criterion="bic")),
    "Five effects, ρ 0.5": Study(_HALF, FIVE_EFFECTS),
    "Five effects, ρ 0.8, 150 rows, 20 candidates": Study(normal(150, 20, 0.8), FIVE_EFFECTS),
    "Five numbers and six factors, 400 rows": Study(normal(400, 5, 0.5, factors=6), FIVE_EFFECTS),
    "All pairs of six, 500 rows": Study(normal(500, 6, 0.5), FIVE_EFFECTS, formula="y ~ .^2"),
    "Poisson": Study(_HALF, _WEAK, "poisson"),
    "Gaussian, 60 rows": Study(normal(60, rho=0.5), FIVE_EFFECTS, "gaussian"),
    "Best subset, noise, ρ 0.8": Study(_CLOSE, search=_BEST),
    "Best subset": Study(_HALF, FIVE_EFFECTS, search=_BEST),
    "P-value rules, noise, ρ 0.8": Study(_CLOSE, search=_BY_TESTS),
    "P-value rules": Study(_HALF, FIVE_EFFECTS, search=_BY_TESTS),
    "Backward, noise, ρ 0.8": Study(_CLOSE, search=_BACKWARD),
    "Backward": Study(_HALF, FIVE_EFFECTS, search=_BACKWARD),
    "Forward, noise, ρ 0.8": Study(_CLOSE, search=_FORWARD),
    "Forward": Study(_HALF, FIVE_EFFECTS, search=_FORWARD),
    "Multinomial, three classes": Study(_HALF, FIVE_EFFECTS, "multinomial"),
    "Negative binomial": Study(_HALF, (0.3, -0.25, 0.2, -0.15, 0.1), "negative-binomial"),
    "20,000 rows": Study(normal(20_000, rho=0.5), (0.1, -0.06, 0.04, -0.03, 0.02)),
    "Gaussian, uneven scatter, HC3": Study(
        _HALF, _WEAK, "gaussian", uneven=True, options={"errors": "HC3"}
    ),
    "Predictors of birthwt": Study(real(data.birthwt), FIVE_EFFECTS),
    "Predictors of Boston": Study(real(_HOUSES), FIVE_EFFECTS),
    "Predictors of mtcars, Gaussian": Study(real(_CARS), FIVE_EFFECTS, "gaussian"),
    "Predictors of meats, Gaussian": Study(
        real(lambda small: _SPECTRA(small)[[*_WAVELENGTHS, "y"]]), FIVE_EFFECTS, "gaussian"
    ),
    "Predictors of attrition": Study(real(_STAFF), FIVE_EFFECTS),
    "Predictors of spambase, 1,000 rows": Study(real(data.spambase, 1_000), FIVE_EFFECTS),
    "Gaussian, 40 clusters": Study(normal(400, rho=0.5), _WEAK, "gaussian", clusters=40),
    "Sampling weights, 500 rows": Study(normal(500, rho=0.5), FIVE_EFFECTS, sampled=True),
    "Rare predictors that separate, 100 rows": Study(rare(100, 15), FIVE_EFFECTS),
    "Imputed, a fifth of three columns in nine": Study(normal(300, 9, 0.5), FIVE_EFFECTS, gaps=0.2),
}
