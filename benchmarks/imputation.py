"""Is multiple imputation right?

Run `python -m benchmarks.imputation PART [SETS]`. The parts `estimates`, `terms`, `clusters`,
`search` and `validation` are seeded simulations. `pbc` and `like_pbc` need R with mice.
"""

import argparse
import io
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

import glmkit
from benchmarks.rscript import evaluate_in_r

# Each family's mean, and its variance at that mean.
MEANS = {"gaussian": np.positive, "binomial": expit, "poisson": np.exp}
VARIANCES = {"gaussian": np.ones_like, "binomial": lambda m: m * (1 - m), "poisson": np.positive}
# Poisson effects are smaller, so that each family's counts or odds span a like range.
SCALES = {"gaussian": 1.0, "binomial": 1.0, "poisson": 0.6}
EFFECTS = [-0.5, 0.5, -0.4, 0.3, 0.3, 0.5, -0.4, 0.6]
GAPPY = ["a", "b", "skewed", "group", "flag"]


@dataclass(frozen=True)
class Study:
    """`curved` adds a square and an interaction. `clusters` adds an effect for each of so many."""

    family: str
    share: float = 0.2
    curved: bool = False
    clusters: int = 0
    rows: int = 500

    @property
    def formula(self) -> str:
        return "y ~ a + b + complete + skewed + group + flag" + " + I(b^2) + a:flag" * self.curved

    @property
    def truth(self) -> np.ndarray:
        return np.array(EFFECTS + [-0.3, -0.6] * self.curved) * SCALES[self.family]

    def simulate(self, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        """The complete data, and the linear part of its estimates' error, whose mean is zero."""
        rows, effect = self.rows, 0
        cluster = np.arange(rows) % (self.clusters or rows)
        a, b, complete, other = 0.84 * rng.normal(size=(4, rows)) + 0.55 * rng.normal(size=rows)
        if self.clusters:
            # Half of the variance of `a` lies between clusters, and all of that of `b`.
            a, b = (a + rng.normal(size=rows)[cluster]) / 2**0.5, b[cluster]
            effect = 0.7 * rng.normal(size=rows)[cluster]
        skewed = np.exp(other / 2)
        group = (np.outer(complete, [0, 0.5, -0.5]) + rng.gumbel(size=(rows, 3))).argmax(axis=1)
        flag = rng.logistic(size=rows) < 0.7 * a - 1
        columns = [np.ones(rows), a, b, complete, skewed, group == 1, group == 2, flag]
        x = np.column_stack(columns + [b**2, a * flag] * self.curved)
        mean = MEANS[self.family](x @ self.truth)
        y = {
            "gaussian": lambda: rng.normal(mean + effect),
            "binomial": lambda: rng.binomial(1, mean),
            "poisson": lambda: rng.poisson(mean),
        }[self.family]()
        frame = {
            **{"y": y, "a": a, "b": b, "complete": complete, "skewed": skewed},
            "group": pd.Categorical.from_codes(group, ["p", "q", "r"]),
            "flag": pd.Categorical.from_codes(flag.astype(int), ["no", "yes"]),
            **({"cluster": cluster} if self.clusters else {}),
        }
        information = (x.T * VARIANCES[self.family](mean)) @ x
        return pd.DataFrame(frame), np.linalg.solve(information, (y - mean) @ x)

    def measure(self, sets: int, seed: int, copies: int = 5) -> pd.DataFrame:
        """Each coefficient's bias in standard errors, and the coverage of its 95% interval."""
        options = {"family": self.family, "cluster": "cluster" if self.clusters else None}
        found = []
        for number in range(sets):
            rng = np.random.default_rng([seed, list(MEANS).index(self.family), number])
            whole, chance = self.simulate(rng)
            frame = with_gaps(rng, whole, GAPPY, self.share)
            if self.clusters:
                # Some clusters never recorded `b`, more often where their outcomes are high.
                lacking = with_gaps(rng, whole.groupby("cluster").mean(True), ["b"], self.share)
                frame["b"] = frame["b"].mask(frame["cluster"].map(lacking["b"].isna()))
            model = glmkit.glm(
                self.formula, frame, missing=glmkit.Impute(copies, number), **options
            )
            unblanked = glmkit.glm(self.formula, whole, **options)
            tables = model.tidy(), unblanked.tidy()
            covered = [(t["conf_low"] < self.truth) & (self.truth < t["conf_high"]) for t in tables]
            # Taking away the error that has no mean leaves the bias, with far less noise.
            error = model.params - self.truth - chance
            found.append([error, model.params - unblanked.params, model.bse, *covered])
        (bias, due, bse, coverage, usual), spread = np.mean(found, axis=0), np.std(found, axis=0)[0]
        columns = {"bias": bias / bse, "due to gaps": due / bse, "noise": spread / bse / sets**0.5}
        return pd.DataFrame(
            {**columns, "coverage": coverage, "without gaps": usual, "SE": bse}, model.params.index
        )


def with_gaps(
    rng: np.random.Generator, frame: pd.DataFrame, names: list[str], share: float
) -> pd.DataFrame:
    """Blank that share of each named column, more often where `y` and `complete` are high."""
    score = 0.6 * (frame["y"] - frame["y"].mean()) / frame["y"].std() + 0.5 * frame["complete"]
    shift = brentq(lambda shift: expit(score.to_numpy() - shift).mean() - share, -10, 10)
    chance = expit(score.to_numpy() - shift)
    return frame.assign(**{n: frame[n].mask(rng.random(len(frame)) < chance) for n in names})


def report(studies: list[Study], sets: int) -> None:
    for study in studies:
        print(f"\n{sets} simulated sets of {study}")
        print(study.measure(sets, seed=4025).round(3).to_string(), flush=True)


def estimates(sets: int = 1_000) -> None:
    report([Study(family) for family in MEANS], sets)
    report([Study("binomial", rows=2_000)], sets // 2)


def terms(sets: int = 300) -> None:
    report([Study(family, curved=True) for family in MEANS], sets)


def clusters(sets: int = 200) -> None:
    report([Study("gaussian", clusters=50)], sets)


def search(sets: int = 150) -> None:
    for number, family in enumerate(MEANS):
        chosen = []
        for seed in range(sets):
            rng = np.random.default_rng([4026, number, seed])
            frame = Study(family).simulate(rng)[0]
            frame[["gappy", "whole"]] = rng.normal(size=(len(frame), 2))
            frame = with_gaps(rng, frame, ["gappy"], 0.4)
            missing = glmkit.Impute(seed=seed)
            terms = glmkit.stepwise(frame, "y", family=family, missing=missing).params.index
            chosen.append(["gappy" in terms, "whole" in terms])
        gappy, whole = np.mean(chosen, axis=0)
        print(
            f"In {sets} simulated {family} sets, AIC chose noise with 40% gaps in {gappy:.1%}, "
            f"and complete noise in {whole:.1%}."
        )


def validation(sets: int = 60) -> None:
    aucs = []
    for seed in range(sets):
        rng = np.random.default_rng([3027, seed])
        x = pd.DataFrame(rng.normal(size=(200, 8))).add_prefix("x")
        frame = x.mask(rng.random(x.shape) < 0.2).assign(y=rng.integers(2, size=len(x)))
        selection = glmkit.stepwise(frame, "y", missing=glmkit.Impute(5, seed))
        checked = selection.validate(1, seed=seed, n_jobs=1)
        aucs.append(checked.performance.loc["auc", ["apparent", "corrected"]])
    print(f"The AUC in {sets} simulated sets of noise with 20% gaps")
    print(pd.DataFrame(aucs).agg(["mean", "sem"]).round(3).to_string())


FACTORS = ["ascites", "hepato", "spiders", "stage"]
NUMBERS = [
    "age",
    "edema",
    "bili",
    "chol",
    "albumin",
    "copper",
    "ast",
    "trig",
    "platelet",
    "protime",
]
# The five predictors of the Mayo risk score, and four more that have gaps.
MAYO = ["age", "edema", "log(bili)", "log(albumin)", "log(protime)"]
MAYO += ["log(copper)", "log(ast)", "log(chol)", "hepato"]
# By default mice adds made-up rows to each model of a factor. Its other methods add none.
METHODS = {
    "mice": '"pmm", "logreg", "polyreg", "polr"',
    "mice, pmm": 'rep("pmm", 4)',
    "mice, boot": '"pmm", "logreg.boot", "pmm", "pmm"',
}


def pbc_deaths(terms: list[str]) -> pd.DataFrame:
    """Death in the Mayo Clinic's trial in primary biliary cholangitis, with a column a term."""
    data = glmkit.datasets.load("pbc")
    data[FACTORS] = data[FACTORS].astype("category")
    columns = {term: data[term] if term in data else data.eval(term) for term in terms}
    return pd.DataFrame({"dead": 1 * (data["status"] == 2), **columns})


def by_mice(frames: list[pd.DataFrame], method: str, copies: int) -> list[pd.DataFrame]:
    """For each frame, the pooled logistic regression of its first column on the others."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gaps.csv")
        pd.concat(frames, keys=range(len(frames)), names=["set", None]).droplevel(1).to_csv(path)
        code = f"""suppressMessages(library(mice)); set.seed(1)
            all <- read.csv("{path.as_posix()}")
            factors <- names(all) %in% c{tuple(FACTORS)}
            all[factors] <- lapply(all[factors], factor)
            pooled <- lapply(split(all[-1], all$set), function(own) {{
                made <- mice(own, {copies}, defaultMethod = c({METHODS[method]}), printFlag = FALSE)
                filled <- complete(made, "all")
                fits <- lapply(filled, function(copy) glm(dead ~ ., binomial, copy))
                values <- sapply(fits, coef)
                between <- apply(values, 1, var)
                within <- rowMeans(sapply(fits, function(fit) diag(vcov(fit))))
                data.frame(estimate = rowMeans(values), between,
                    error = sqrt(within + (1 + 1 / {copies}) * between))
            }})
            write.csv(do.call(rbind, pooled), row.names = FALSE)"""
        table = pd.read_csv(io.StringIO(evaluate_in_r(code, ("mice",))))
    return [part for _, part in table.groupby(table.index * len(frames) // len(table))]


def by_glmkit(frame: pd.DataFrame, copies: int, seed: int = 0) -> pd.DataFrame:
    model = glmkit.glm("dead ~ .", frame, missing=glmkit.Impute(copies, seed))
    # The pooled variance exceeds the mean of the copies' own by their spread.
    between = (model.bse**2 - model.record.covariance.diagonal()) / (1 + 1 / copies)
    return pd.DataFrame({"estimate": model.params, "between": between, "error": model.bse})


def pbc(copies: int = 200) -> None:
    for terms in (FACTORS + NUMBERS, MAYO):
        frame = pbc_deaths(terms)
        ours = by_glmkit(frame, copies)
        table = {"complete rows": glmkit.glm("dead ~ .", frame).params, "glmkit": ours["estimate"]}
        for method in METHODS:
            theirs = by_mice([frame], method, copies)[0].set_index(ours.index)
            difference = ours["estimate"] - theirs["estimate"]
            chance = np.sqrt((ours["between"] + theirs["between"]) / copies)
            table[method] = theirs["estimate"]
            table[f"SEs from {method}"] = difference / ours["error"]
            table[f"Monte Carlo errors from {method}"] = difference / chance
        print(pd.DataFrame(table).round(3).to_string(), flush=True)


def like_pbc(sets: int = 50, copies: int = 5) -> None:
    """Rows drawn from pbc's complete ones get simulated ascites and deaths, and pbc's gaps."""
    warnings.simplefilter("ignore", glmkit.GlmkitWarning)  # sets that separate are left out below
    real = pbc_deaths(FACTORS + NUMBERS)
    complete = real.dropna()
    ascites = glmkit.glm("ascites ~ edema + albumin + bili + protime + age", complete)
    deaths = glmkit.glm("dead ~ .", complete)
    without = complete.assign(ascites=complete["ascites"].cat.categories[0])
    for truth in (1.3, 2.2):  # about what mice and glmkit find in pbc
        wholes, frames = [], []
        for seed in range(sets):
            rng = np.random.default_rng([2029, seed])
            rows = complete.index[rng.integers(len(complete), size=len(real))]
            has = rng.random(len(rows)) < ascites.predict()[rows].to_numpy()
            eta = logit(deaths.predict(without)[rows].to_numpy()) + truth * has
            whole = complete.loc[rows].reset_index(drop=True)
            whole["ascites"] = pd.Categorical.from_codes(1 * has, dtype=real["ascites"].dtype)
            whole["dead"] = rng.binomial(1, expit(eta))
            frame = whole.mask(real.isna())
            # Where ascites separates the rows that are seen, there is no estimate to judge.
            if pd.crosstab(frame["ascites"], frame["dead"]).min(axis=None):
                wholes.append(whole)
                frames.append(frame)
        found = {
            "no gaps": [by_glmkit(whole, 2) for whole in wholes],
            "glmkit": [by_glmkit(frame, copies, seed) for seed, frame in enumerate(frames)],
            "mice": by_mice(frames, "mice", copies),
        }
        print(f"\nTrue log odds ratio {truth}, in the {len(frames)} sets that do not separate")
        for name in ("ascites[1]", "edema"):
            at = deaths.params.index.get_loc(name)
            target = deaths.params[name] if name == "edema" else truth
            fits = {way: pd.DataFrame([t.iloc[at] for t in each]) for way, each in found.items()}
            for way, fit in fits.items():
                miss = fit["estimate"] - target
                due = fit["estimate"] - fits["no gaps"]["estimate"].to_numpy()
                print(
                    f"{name}, {way}: mean {fit['estimate'].mean():.2f} for {target:.2f}, due to "
                    f"gaps {due.mean():.2f} ± {due.sem():.2f}, mean miss {miss.abs().mean():.2f}, "
                    f"SE {fit['error'].mean():.2f}, "
                    f"coverage {(miss.abs() < 1.96 * fit['error']).mean():.0%}"
                )


def main() -> None:
    every = (estimates, terms, clusters, search, validation, pbc, like_pbc)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("sets", type=int, nargs="?", help="or for pbc, the copies")
    given = parser.parse_args()
    parts[given.part](*filter(None, [given.sets]))


if __name__ == "__main__":
    main()
