"""The data sets. The response is the last column, `y`. Factors have the `category` type."""

import io
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import glmkit
from benchmarks.case import Data, UnavailableError
from benchmarks.rscript import evaluate_in_r

SMOKE_ROWS, SMOKE_COLUMNS = 1_500, 8


@dataclass(frozen=True)
class Simulated:
    """Columns in which neighbours correlate by 0.5. Every third is active, up to `most_active`."""

    rows: int
    columns: int
    family: str = "binomial"
    intercept: float = 0.0
    effect: float = 0.3
    most_active: int | None = None
    heavy_tails: bool = False
    levels: int = 0  # of an active factor, `group`
    interactions: bool = False  # two products of active columns are active too
    gaps: float = 0.0  # the share of each numeric column that is blank
    survey: bool = False  # rows have a sampling `weight`, and share a `site` with about 20 others

    def __call__(self, smoke: bool) -> pd.DataFrame:
        rows, columns, levels = self.rows, self.columns, self.levels
        if smoke:
            rows, columns = min(rows, SMOKE_ROWS), min(columns, SMOKE_COLUMNS)
            levels = min(levels, 20)
        rng = np.random.default_rng([self.rows, self.columns])
        shape = (columns, rows)
        x = rng.standard_t(2, shape) if self.heavy_tails else rng.standard_normal(shape)
        for column in range(1, columns):
            x[column] = 0.5 * x[column - 1] + 0.75**0.5 * x[column]
        active = x[::3][: self.most_active]
        effects = self.effect * rng.uniform(0.5, 1.0, len(active))
        eta = self.intercept + (effects * rng.choice([-1, 1], len(active))) @ active
        if self.interactions:
            eta += self.effect * active[0] * (active[1] - active[2])
        frame = pd.DataFrame(x.T).add_prefix("x")
        if levels:
            codes = rng.integers(levels, size=rows)
            frame["group"] = pd.Categorical.from_codes(codes, [f"g{i:03}" for i in range(levels)])
            eta += rng.normal(0, 0.5, levels)[codes]
        if self.gaps:
            frame.iloc[:, :columns] = np.where(rng.random(shape) < self.gaps, np.nan, x).T
        if self.survey:
            sites = rng.integers(rows // 20, size=rows)
            frame = frame.assign(weight=rng.lognormal(3, 0.6, rows), site=sites)
            eta += rng.normal(0, 0.5, rows // 20)[sites]
        return frame.assign(y=_draw(self.family, eta, rng))


def _draw(family: str, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray | pd.Categorical:
    match family:
        case "gaussian":
            return rng.normal(eta)
        case "binomial":
            return (rng.logistic(eta) > 0).astype(int)
        case "poisson":
            return rng.poisson(np.exp(eta))
        case "negative-binomial":
            return rng.poisson(np.exp(eta) * rng.gamma(2, 1 / 2, len(eta)))
        case "tweedie":  # with a power of 1.5 and a dispersion of 2
            root = np.exp(eta / 2)
            return rng.gamma(rng.poisson(root), root)
        case "ordinal":
            return np.digitize(rng.logistic(eta), [-1.5, -0.5, 0.5, 1.5])
        case "multinomial":
            utilities = rng.gumbel(np.outer(eta, [0, 1, -1, 2]))
            return pd.Categorical.from_codes(utilities.argmax(axis=1), list("abcd"))
    raise ValueError(f"No simulation for the {family} family.")


def predictors(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if name not in ("y", "exposure", "weight", "site")]


def formula(frame: pd.DataFrame) -> str:
    return "y ~ " + " + ".join(predictors(frame))


def dense_bytes(frame: pd.DataFrame) -> int:
    """The size of the float64 design matrix with every predictor."""
    factors = frame.select_dtypes("category").nunique()
    return 8 * len(frame) * int(1 + len(predictors(frame)) + (factors - 2).sum())


def _real(load: Callable[[], pd.DataFrame]) -> Data:
    def data(smoke: bool) -> pd.DataFrame:
        frame = load()
        if smoke:
            rows = min(len(frame), SMOKE_ROWS)
            frame = frame.sample(rows, random_state=0, ignore_index=True)
            frame = frame.iloc[:, -SMOKE_COLUMNS:]
        factors = frame.select_dtypes(exclude="number").columns
        return frame.astype(dict.fromkeys(factors, "str")).astype(
            dict.fromkeys(factors, "category")
        )

    return data


def _file(variable: str, name: str) -> pd.DataFrame:
    path = Path(os.environ.get(variable, ""), name)
    if not path.is_file():
        raise UnavailableError(f"set {variable} to the folder that holds {name}")
    return pd.read_csv(path)


def from_r(package: str, name: str, response: str) -> Data:
    """The complete rows of an R data set. `response` is an R expression in its columns."""
    code = f"""
        data({name}, package = "{package}")
        rows <- na.omit({name})
        y <- as.numeric(with(rows, {response}))
        rows <- rows[setdiff(names(rows), all.vars(quote({response})))]
        rows[] <- lapply(rows, function(x) if (is.factor(x)) paste0("L", as.integer(x)) else x)
        names(rows) <- gsub(".", "_", names(rows), fixed = TRUE)
        write.csv(cbind(rows, y = y), row.names = FALSE)
    """
    return _real(lambda: pd.read_csv(io.StringIO(evaluate_in_r(code, needs=(package,)))))


@_real
def spambase() -> pd.DataFrame:
    frame = glmkit.datasets.load("spambase")
    return frame.drop(columns="type").assign(y=(frame["type"] == "spam").astype(int))


@_real
def mushroom() -> pd.DataFrame:
    frame = glmkit.datasets.load("mushroom").dropna(axis="columns")
    frame = frame.loc[:, frame.nunique() > 1].rename(columns=lambda name: re.sub(r"\W", "_", name))
    return frame.drop(columns="class").assign(y=pd.factorize(frame["class"])[0])


@_real
def birthwt() -> pd.DataFrame:
    frame = glmkit.datasets.load("birthwt")
    return frame.drop(columns=["low", "bwt"]).assign(y=frame["low"])


@_real
def quality() -> pd.DataFrame:
    frame = _file("GLMKIT_DATA", "quality.csv").drop(columns="MemberID")
    return frame.astype({"StartedOnCombination": int}).rename(columns={"PoorCare": "y"})


@_real
def motor_claims() -> pd.DataFrame:
    frame = _file("GLMKIT_LARGE_DATA", "freMTPL2freq.csv.gz")
    return frame.loc[:, "Area":].assign(exposure=frame["Exposure"], y=frame["ClaimNb"])


@_real
def bike_hour() -> pd.DataFrame:
    frame = _file("GLMKIT_LARGE_DATA", "bike_hour.csv.gz")
    factors = dict.fromkeys(["season", "mnth", "hr", "weekday", "weathersit"], "str")
    # The working day follows from the weekday and the holiday.
    hours = frame.loc[:, "season":"windspeed"].drop(columns="workingday")
    return hours.astype(factors).assign(y=frame["cnt"])


def parquet_files(folder: Path, family: str, rows: int, file_rows: int = 250_000) -> Path:
    """Simulated files. Five of 19 predictors matter, and any two have a correlation of 0.2."""
    folder.mkdir()
    effects = np.array([0.8, -0.6, 0.4, -0.2, 0.1] + [0.0] * 14)
    for number, start in enumerate(range(0, rows, file_rows)):
        rng, count = np.random.default_rng(number), min(file_rows, rows - start)
        x = rng.normal(size=(count, len(effects))) + 0.5 * rng.normal(size=(count, 1))
        frame = pd.DataFrame(x, columns=range(1, 20)).add_prefix("x")
        frame["y"] = np.asarray(_draw(family, x @ effects, rng), float)
        frame.to_parquet(folder / f"{number:05}.parquet", index=False)
    return folder
