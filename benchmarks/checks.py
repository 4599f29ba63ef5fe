"""How often does `check()` cry wolf, and how often does it find a fault? A seeded simulation.

Run it as `python benchmarks/checks.py [DATA_SETS] [SEED]`.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import glmkit

DATA_SETS, SEED = 300, 2027
TERMS, B = "a + b + s + k + g", -0.3


class Rows:
    """Simulated predictors: `a` and `b` are normal with a correlation of 0.5, `s` is skewed, `k`
    is a small count, and `g` has three levels. `eta` is a linear predictor in all of them.
    """

    def __init__(self, random: np.random.Generator, count: int) -> None:
        self.random, self.count = random, count
        self.a = self.normal()
        self.b = 0.5 * self.a + 0.75**0.5 * self.normal()
        self.s, self.k = random.gamma(2, 0.7, count), random.poisson(2, count)
        self.g = random.choice(list("pqr"), count)
        self.eta = 0.5 * self.a + B * self.b + 0.2 * self.s - 0.1 * self.k + 0.3 * (self.g == "q")
        self.exposure = random.uniform(0.003, 1, count) ** 2
        self.weight = np.exp(7 + 0.8 * self.normal() + 0.3 * self.a)
        self.cluster = random.integers(40, size=count)
        self.shared = random.normal(size=40)[self.cluster]
        self.w = random.normal(size=40)[self.cluster]  # a predictor of whole clusters

    def normal(self) -> Any:
        return self.random.normal(size=self.count)

    def chance(self, probability: Any) -> Any:
        return self.random.random(self.count) < probability

    def events(self, eta: Any) -> Any:
        return self.chance(expit(eta))

    def counts(self, eta: Any, theta: float | None = None) -> Any:
        frailty = 1 if theta is None else self.random.gamma(theta, 1 / theta, self.count)
        return self.random.poisson(np.exp(eta) * frailty)

    def classes(self, *etas: Any) -> Any:
        scores = np.array([0 * self.a, *etas]) + self.random.gumbel(
            size=(len(etas) + 1, self.count)
        )
        return np.array(list("uvwx"))[scores.argmax(axis=0)]

    def blank(self, values: Any, probability: Any) -> Any:
        return np.where(self.chance(probability), np.nan, values)

    def frame(self, columns: Any) -> pd.DataFrame:
        names = ("a", "b", "s", "k", "g", "exposure", "weight", "cluster", "w")
        own = columns if isinstance(columns, dict) else {"y": columns}
        return pd.DataFrame({name: getattr(self, name) for name in names} | own)


@dataclass(frozen=True)
class Case:
    """`draw` gives the response, or columns by name. `kind` is the finding that is true of it."""

    name: str
    rows: int
    draw: Callable[[Rows], Any]
    options: dict[str, Any] = field(default_factory=dict)
    terms: str = TERMS
    kind: str | None = None
    names: str = ""  # what the finding must say, to count
    search: bool = False

    def fit(self, seed: int, number: int) -> glmkit.Model:
        rows = Rows(np.random.default_rng([seed, number, *self.name.encode()]), self.rows)
        data, formula = rows.frame(self.draw(rows)), f"y ~ {self.terms}"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", glmkit.GlmkitWarning)
            if self.search:
                return glmkit.stepwise(data, formula, **self.options)
            return glmkit.glm(formula, data, **self.options)


def with_gaps(r: Rows, y: Any, probability: Any) -> dict[str, Any]:
    return {"y": y, "b": r.blank(r.b, probability)}


def with_typo(r: Rows, name: str, y: Any, value: float) -> dict[str, Any]:
    columns = {"y": y, "a": r.a.copy()}
    columns[name][0] = value
    return columns


def regions(r: Rows, theta: float | None = None) -> dict[str, Any]:
    size = 2 * r.normal()
    return {"y": r.counts(3 + size + r.a / 2, theta), "exposure": np.exp(size)}


def tabulated(r: Rows) -> dict[str, Any]:
    """Each row is a cell of a table, with a few hundred people who share all their values."""
    k, g, y = np.mgrid[:8, :3, :2].reshape(3, -1)
    chance = expit(0.3 * k - 1 + 0.5 * (g == 1))
    people = r.random.poisson(80 * np.where(y, chance, 1 - chance))
    return {"y": y, "k": k, "g": np.array(list("pqr"))[g], "weight": people}


POISSON, NEGATIVE = {"family": "poisson"}, {"family": "negative-binomial"}
EXPOSED, TRIALS = POISSON | {"exposure": "exposure"}, {"trials": "n"}
SAMPLED, CLUSTERED = {"weights": "weight", "weight_type": "sampling"}, {"cluster": "cluster"}
COUNTED = {"weights": "weight", "weight_type": "frequency"}
IMPUTED = {"missing": glmkit.Impute(copies=5)}
FEW = "few events"

# fmt: off
TRUE_MODELS = [
    Case("Gaussian", 300, lambda r: r.eta + r.normal()),
    Case("Gaussian, small", 30, lambda r: r.eta + r.normal(), terms="a + b + s"),
    Case("Gaussian, large", 10_000, lambda r: r.eta + r.normal()),
    Case("Gaussian, precise", 300, lambda r: np.round(100 * r.eta + 2 * r.normal())),
    Case("Gaussian, whole numbers", 300,
         lambda r: {"y": np.round(50 + 10 * (r.eta + r.normal())), "id": np.arange(r.count)}),
    Case("Gaussian, a heaped predictor", 300,
         lambda r: {"y": r.eta + r.normal(), "z": np.round(np.exp(3 + r.normal())).clip(max=99)},
         terms=f"{TERMS} + z"),
    Case("Gaussian, heavy tails", 300, lambda r: r.eta + r.random.standard_t(5, r.count)),
    Case("Gaussian, unequal variances", 300, lambda r: r.eta + np.exp(r.a / 2) * r.normal()),
    Case("Gaussian, a curve fitted", 300, lambda r: r.eta + r.a**2 + r.normal(),
         terms=f"{TERMS} + I(a^2)"),
    Case("Gaussian, precision weights", 300, lambda r: r.eta + 30 * r.normal() / r.weight**0.5,
         {"weights": "weight", "weight_type": "precision"}),
    Case("Gamma", 300, lambda r: r.random.gamma(2, np.exp(r.eta)),
         {"family": "gamma", "link": "log"}),
    Case("Logistic", 500, lambda r: r.events(r.eta)),
    Case("Logistic, small", 80, lambda r: r.events(r.eta), terms="a + b + s + k", kind=FEW),
    Case("Logistic, rare", 5_000, lambda r: r.events(r.eta - 4)),
    Case("Logistic, strong", 500, lambda r: r.events(5 * r.eta)),
    Case("Logistic, selected", 500, lambda r: r.events(2 * r.eta), search=True),
    Case("Binomial", 100, lambda r: {"y": r.random.binomial(20, expit(r.eta)), "n": 20}, TRIALS),
    Case("Multinomial", 600, lambda r: r.classes(r.eta, -r.eta)),
    Case("Poisson", 300, lambda r: r.counts(r.eta + 0.5), POISSON),
    Case("Poisson, small", 40, lambda r: r.counts(r.eta + 1.5), POISSON, "a + b + s + k + g"),
    Case("Poisson, short exposures", 1_000, lambda r: r.counts(r.eta - 1 + np.log(r.exposure)),
         EXPOSED),
    Case("Poisson, a few huge exposures", 50, regions, EXPOSED, "a + b + s"),
    Case("0/1 with exposure", 3_000,
         lambda r: np.minimum(r.counts(r.eta - 2.5 + np.log(r.exposure)), 1), EXPOSED),
    Case("Negative binomial", 300, lambda r: r.counts(r.eta + 1, theta=1), NEGATIVE),
    Case("Frequency weights", 48, tabulated, COUNTED, "k + g"),
    Case("Sampling weights, logistic", 500, lambda r: r.events(r.eta), SAMPLED),
    Case("Sampling weights, Gaussian", 500, lambda r: r.eta + r.normal(), SAMPLED),
    Case("Sampling weights, Poisson", 500, lambda r: r.counts(r.eta), POISSON | SAMPLED),
    Case("Clusters, Gaussian", 1_000, lambda r: r.eta + r.shared + r.normal(), CLUSTERED,
         f"{TERMS} + w"),
    Case("Clusters, logistic", 1_000, lambda r: r.events(r.eta + r.shared), CLUSTERED,
         f"{TERMS} + w"),
    Case("Clusters, Poisson", 1_000, lambda r: r.counts(r.eta + r.shared / 2), POISSON | CLUSTERED,
         f"{TERMS} + w"),
    Case("5% dropped, logistic", 1_000, lambda r: with_gaps(r, r.events(r.eta), 0.05)),
    Case("5% dropped, skewed", 1_000,
         lambda r: with_gaps(r, r.counts(r.eta + 1, theta=0.5), 0.05), NEGATIVE),
    Case("5% dropped, sampling weights", 1_000,
         lambda r: with_gaps(r, r.events(r.eta), 0.05), SAMPLED),
    Case("Imputed, with gaps that follow the outcome", 600,
         lambda r: with_gaps(r, y := r.events(2 * r.eta), 0.1 + 0.3 * y), IMPUTED),
    Case("Imputed, Poisson", 300, lambda r: with_gaps(r, r.counts(r.eta + 0.5), 0.2),
         POISSON | IMPUTED),
    Case("Gaps flagged", 600, lambda r: with_gaps(r, r.events(r.eta), 0.2),
         {"missing": "indicator"}),
    Case("Two clusters dropped", 1_000,
         lambda r: with_gaps(r, r.eta + r.shared + r.normal(), r.cluster < 2), CLUSTERED),
]

FAULTS = [
    Case("the rounded mean of two terms", 200, lambda r: np.round((r.a + r.b) / 2, 2),
         kind="perfect fit"),
    Case("-999 in 3% of one column", 300,
         lambda r: {"y": r.eta + r.normal(), "a": np.where(r.chance(0.03), -999, r.a)},
         kind="sentinel value", names="'a'"),
    Case("counts with no family given", 300, lambda r: r.counts(r.eta + 1, theta=1),
         kind="guessed family"),
    Case("40 patients, each seen many times", 300,
         lambda r: {"y": r.eta + r.shared + r.normal(), "patient_id": r.cluster},
         kind="repeated identifier", names="'patient_id'"),
    Case("a level with no events", 300, lambda r: r.events(r.eta) & (r.g != "r"),
         kind="separation", names="'g'"),
    Case("a term that is the sum of two", 300, lambda r: r.eta + r.normal(),
         terms=f"{TERMS} + I(a + b)", kind="aliasing"),
    Case("20% dropped at random", 500, lambda r: with_gaps(r, r.events(r.eta), 0.2),
         kind="dropped rows"),
    Case("9% of events dropped, and 3% of the rest", 1_000,
         lambda r: with_gaps(r, y := r.events(r.eta), 0.03 + 0.06 * y), kind="dropped rows"),
    Case("counts with twice Poisson's variance", 200, lambda r: r.counts(r.eta + 0.5, theta=2),
         POISSON, kind="overdispersion"),
    Case("the same frailty, in short exposures", 1_000,
         lambda r: r.counts(r.eta + 1 + np.log(r.exposure), theta=2), EXPOSED,
         kind="overdispersion"),
    Case("rates that vary by 15%, with a few huge exposures", 50, lambda r: regions(r, theta=45),
         EXPOSED, "a + b + s", kind="overdispersion"),
    Case("20 trials that share noise of SD 0.5", 100,
         lambda r: {"y": r.random.binomial(20, expit(r.eta + r.normal() / 2)), "n": 20}, TRIALS,
         kind="overdispersion"),
    Case("about 30 events for 6 candidates", 300, lambda r: r.events(r.eta - 2.5), search=True,
         kind=FEW),
    Case("a fifth of Poisson counts made zero", 300,
         lambda r: r.counts(r.eta + 0.5) * r.chance(0.8), POISSON, kind="excess zeros"),
    Case("the same of negative binomial counts", 300,
         lambda r: r.counts(r.eta + 2.5, theta=5) * r.chance(0.8), NEGATIVE, kind="excess zeros"),
    Case("0.25 a² left out, Gaussian", 300, lambda r: r.eta + r.a**2 / 4 + r.normal(),
         kind="misfitted term", names="'a'"),
    Case("0.5 a² left out, logistic", 500, lambda r: r.events(r.eta + r.a**2 / 2 - 0.5),
         kind="misfitted term", names="'a'"),
    Case("the same, with a fifth of b imputed", 500,
         lambda r: with_gaps(r, r.events(r.eta + r.a**2 / 2 - 0.5), 0.2), IMPUTED,
         kind="misfitted term", names="'a'"),
    Case("log(s) fitted as s, Poisson", 300, lambda r: r.counts(r.eta + 1 + np.log(r.s) / 2),
         POISSON, kind="misfitted term", names="'s'"),
    Case("a cycle fitted as a slope, clusters", 1_000,
         lambda r: r.eta + np.sin(3 * r.a) + r.shared + r.normal(), CLUSTERED,
         kind="misfitted term", names="'a'"),
    Case("a log link fitted as the identity", 500, lambda r: np.exp(r.eta) + r.normal() / 3,
         kind="poor calibration"),
    Case("two terms with a correlation of 0.97", 300,
         lambda r: {"y": r.eta + r.normal(), "b": r.a + r.normal() / 4}, kind="collinearity"),
    Case("one predictor mistyped as 15 SD", 200,
         lambda r: with_typo(r, "a", r.eta + r.normal(), 15),
         kind="influential rows", names="row 0 "),
    Case("one response mistyped as 30 SD", 200,
         lambda r: with_typo(r, "y", r.eta + r.normal(), 30),
         kind="influential rows", names="row 0 "),
]

# Sound analyses, each with the change that a finding would recommend.
REMEDIES = [
    (Case("negative binomial for Poisson counts", 200, lambda r: r.counts(r.eta + 0.5), POISSON),
     {"options": NEGATIVE}),
    (Case("Firth's penalty with enough events", 300, lambda r: r.events(r.eta)),
     {"options": {"penalty": glmkit.Firth()}}),
    (Case("imputing a fifth of b", 300, lambda r: with_gaps(r, r.events(r.eta), 0.2)),
     {"options": {"missing": "impute"}}),
    (Case("a spline for a straight line", 300, lambda r: r.events(r.eta)),
     {"terms": "ns(a, df=4) + b + s + k + g"}),
]
# fmt: on


def rates(case: Case, data_sets: int, seed: int) -> dict[str, float]:
    """The share of data sets with each kind of finding, and with "any" but the true one."""
    seen: Counter[str] = Counter()
    for number in range(data_sets):
        findings = case.fit(seed, number).check()
        kinds = {f.kind for f in findings if f.kind != case.kind or case.names in f.message}
        seen.update(kinds | ({"any"} if kinds - {case.kind} else set()))
    return {kind: count / data_sets for kind, count in seen.items()}


def error_of_b(case: Case, data_sets: int, seed: int) -> float:
    """The root mean square error of the coefficient of `b`."""
    estimates = np.array([case.fit(seed, number).params["b"] for number in range(data_sets)])
    return float(np.sqrt(np.mean((estimates - B) ** 2)))


def main(data_sets: int = DATA_SETS, seed: int = SEED) -> None:
    alarms = pd.DataFrame(
        [rates(case, data_sets, seed) | {case.kind or "none": 0.0} for case in TRUE_MODELS],
        index=[f"{case.name} ({case.rows:,} rows)" for case in TRUE_MODELS],
    )
    alarms = 100 * alarms.drop(columns="none").fillna(0)
    print(f"False alarms, as a percentage of {data_sets} simulated data sets from each true model")
    print(pd.concat([alarms, alarms.agg(["mean", "max"])]).round(1).to_string())
    print("\nDetection")
    for case in FAULTS:
        found = rates(case, data_sets, seed).get(case.kind or "", 0)
        print(f"{found:5.0%}  {case.kind}: {case.name} ({case.rows:,} rows)")
    print("\nThe error of a coefficient after a needless remedy, relative to that before")
    for case, change in REMEDIES:
        before, after = (error_of_b(c, data_sets, seed) for c in (case, replace(case, **change)))
        print(f"{after / before:5.2f}  {case.name} ({case.rows:,} rows)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
