"""Is multiple imputation right, and how quick is it?

Run `python -m benchmarks.imputation PART`. The parts are `estimates`, `search` and `validation`,
which are seeded simulations, and `pbc`, `rare` and `timing`, which need R with mice and survival.
"""

import argparse
import io
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import glmkit
from benchmarks.rscript import evaluate_in_r

ROWS = 500
TRUTH = pd.Series(
    [-0.5, 0.5, -0.4, 0.3, 0.3, 0.5, -0.4, 0.6],
    ["intercept", "a", "b", "complete", "skewed", "second level", "third level", "flag"],
)
FORMULA = "y ~ a + b + complete + skewed + group + flag"
# Poisson effects are smaller, so that each family's counts or odds span a like range.
EFFECTS = {"gaussian": 1.0, "binomial": 1.0, "poisson": 0.6}


def simulate(rng: np.random.Generator, family: str) -> pd.DataFrame:
    a, b, complete, other = 0.84 * rng.normal(size=(4, ROWS)) + 0.55 * rng.normal(size=ROWS)
    skewed = np.exp(other / 2)
    group = (np.outer(complete, [0, 0.5, -0.5]) + rng.gumbel(size=(ROWS, 3))).argmax(axis=1)
    flag = rng.logistic(size=ROWS) < 0.7 * a - 1
    x = np.column_stack([np.ones(ROWS), a, b, complete, skewed, group == 1, group == 2, flag])
    eta = x @ TRUTH.to_numpy() * EFFECTS[family]
    y = {
        "gaussian": eta + rng.normal(size=ROWS),
        "binomial": rng.binomial(1, expit(eta)),
        "poisson": rng.poisson(np.exp(eta)),
    }[family]
    numbers = {"y": y, "a": a, "b": b, "complete": complete, "skewed": skewed}
    return pd.DataFrame(numbers).assign(
        group=pd.Categorical.from_codes(group, ["p", "q", "r"]),
        flag=pd.Categorical.from_codes(flag.astype(int), ["no", "yes"]),
    )


def with_gaps(
    rng: np.random.Generator, frame: pd.DataFrame, names: list[str], share: float
) -> pd.DataFrame:
    """Blank that share of each named column, more often where `y` and `complete` are high."""
    score = 0.6 * (frame["y"] - frame["y"].mean()) / frame["y"].std() + 0.5 * frame["complete"]
    chances = expit(score.to_numpy() - np.linspace(-3, 6, 901)[:, None])
    chance = chances[np.abs(chances.mean(axis=1) - share).argmin()]
    return frame.assign(**{n: frame[n].mask(rng.random(len(frame)) < chance) for n in names})


def estimates(sets: int = 400, copies: int = 10, shares: tuple[float, ...] = (0.08, 0.2)) -> None:
    for share in shares:
        for number, (family, effect) in enumerate(EFFECTS.items()):
            errors, unblanked, bse, covered = [], [], [], []
            truth = TRUTH.to_numpy() * effect
            for seed in range(sets):
                rng = np.random.default_rng([3025, number, seed])
                whole = simulate(rng, family)
                frame = with_gaps(rng, whole, ["a", "b", "skewed", "group", "flag"], share)
                model = glmkit.glm(
                    FORMULA, frame, family=family, missing=glmkit.Impute(copies, seed)
                )
                low, high = model.tidy()[["conf_low", "conf_high"]].to_numpy().T
                errors.append(model.params.to_numpy() - truth)
                unblanked.append(
                    glmkit.glm(FORMULA, whole, family=family).params.to_numpy() - truth
                )
                bse.append(model.bse.to_numpy())
                covered.append((low < truth) & (truth < high))
            table = {
                "bias": np.mean(errors, axis=0) / np.mean(bse, axis=0),
                "bias due to gaps": np.mean(np.subtract(errors, unblanked), axis=0)
                / np.mean(bse, axis=0),
                "coverage": np.mean(covered, axis=0),
            }
            print(f"\n{sets} simulated {family} sets, with {share:.0%} gaps in five columns")
            print(
                f"Biases are in standard errors. Chance moves the first by about {sets**-0.5:.2f}."
            )
            print(pd.DataFrame(table, TRUTH.index).round(3).to_string(), flush=True)


def search(sets: int = 300) -> None:
    for number, family in enumerate(EFFECTS):
        chosen = []
        for seed in range(sets):
            rng = np.random.default_rng([3026, number, seed])
            frame = simulate(rng, family)
            frame[["gappy", "whole"]] = rng.normal(size=(ROWS, 2))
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


def in_r(code: str) -> pd.DataFrame:
    program = f"suppressMessages(library(mice)); write.csv({{{code}}}, row.names = FALSE)"
    return pd.read_csv(io.StringIO(evaluate_in_r(program, ("mice", "survival"))))


def pbc(copies: int = 100) -> None:
    """Death in the Mayo Clinic's trial in primary biliary cholangitis, from R's survival."""
    numbers = [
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
    factors = ["ascites", "hepato", "spiders", "stage"]
    names = ", ".join(f"'{name}'" for name in factors + numbers)
    table = f"""d <- cbind(dead = +(survival::pbc$status == 2), survival::pbc[c({names})])
        d[2:5] <- lapply(d[2:5], factor)"""
    frame = in_r(f"{table}; d").astype(dict.fromkeys(factors, "category"))
    formula = "dead ~ " + " + ".join(factors + numbers)
    model = glmkit.glm(formula, frame, missing=glmkit.Impute(copies))
    seeded = [glmkit.glm(formula, frame, missing=glmkit.Impute(seed=s)).params for s in range(10)]
    moves = np.std(seeded, axis=0, ddof=1) / model.bse
    print(f"With 20 copies the seed moves an estimate by {moves.median():.2f} standard errors,")
    print(f"and the worst by {moves.max():.2f} (standard deviations over 10 seeds).")
    # By default mice adds made-up rows to each logistic model. Its `logreg.boot` does not.
    for method in ("logreg", "logreg.boot"):
        mice = in_r(f"""{table}
            methods <- c("pmm", "{method}", "polyreg", "polr")
            made <- mice(d, m = {copies}, defaultMethod = methods, seed = 1, printFlag = FALSE)
            fits <- lapply(complete(made, "all"), function(copy) glm(dead ~ ., binomial, copy))
            pool(fits)$pooled""").set_index(model.params.index)
        difference, bse = model.params - mice["estimate"], np.sqrt(mice["t"])
        columns = {
            "glmkit": model.params,
            f"mice, {method}": mice["estimate"],
            "difference / SE": difference / bse,
            "difference / Monte Carlo error": difference / np.sqrt(2 * mice["b"] / copies),
            "ratio of SEs": model.bse / bse,
        }
        print(pd.DataFrame(columns).round(3).to_string(), flush=True)


def rare(sets: int = 200, copies: int = 10) -> None:
    """A rare column with a log odds ratio of 2, in data of pbc's shape. Is mice nearer right?"""
    warnings.simplefilter("ignore", glmkit.GlmkitWarning)  # sets that separate are counted below
    frames, found = [], []
    for seed in range(sets):
        rng = np.random.default_rng([2029, seed])
        x = 0.84 * rng.normal(size=(420, 15)) + 0.55 * rng.normal(size=(420, 1))
        flag = 1.0 * (rng.logistic(size=420) < 0.7 * x[:, :4].sum(axis=1) - 3.7)
        y = 1 * (rng.logistic(size=420) < 0.4 * x[:, 2:6].sum(axis=1) + 2 * flag - 0.8)
        whole = pd.DataFrame(x).add_prefix("x").assign(flag=flag, y=y)
        frames.append(whole.assign(flag=whole["flag"].mask(whole.index < 105)))
        formula = "y ~ C(flag) + " + " + ".join(whole.columns[:-2])
        for method, frame in (("no gaps", whole), ("glmkit", frames[-1])):
            model = glmkit.glm(formula, frame, missing=glmkit.Impute(copies, seed))
            design = model.record.design
            filled = [each.frame for each in design.imputed()] if design.copies else [whole]
            share = np.mean([each["flag"][:105] for each in filled])
            found.append((method, seed, model.params.iloc[1], model.bse.iloc[1], share))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gaps.csv")
        pd.concat(frames).to_csv(path, index=False)
        # With gaps in one column, one round is enough.
        mice = in_r(f"""all <- transform(read.csv("{path.as_posix()}"), flag = factor(flag))
            do.call(rbind, lapply(1:{sets} - 1, function(seed) {{
                own <- all[420 * seed + 1:420, ]
                made <- mice(own, {copies}, maxit = 1, seed = seed, printFlag = FALSE)
                each <- sapply(complete(made, "all"), function(copy) c(
                    coef(summary(glm(y ~ ., binomial, copy)))["flag1", 1:2],
                    mean(copy$flag[1:105] == 1)))
                pooled <- pool.scalar(each[1, ], each[2, ]^2)
                data.frame(method = "mice", seed, estimate = pooled$qbar, error = sqrt(pooled$t),
                    share = mean(each[3, ]))
            }}))""")
    table = pd.concat([pd.DataFrame(found, columns=mice.columns), mice])
    # Where the rows that are seen separate, there is no estimate to judge.
    kept = [s for s, frame in enumerate(frames) if frame.groupby("flag")["y"].min().max() == 0]
    table = table[table["seed"].isin(kept)].drop(columns="seed")
    miss = (table["estimate"] - 2).abs()
    table = table.assign(miss=miss, coverage=miss < 1.96 * table["error"])
    print(f"Means over the {len(kept)} of {sets} simulated sets that do not separate")
    print(table.groupby("method", sort=False).mean().round(3).to_string())


def timing() -> None:
    for rows, width in ((5_000, 15), (200_000, 30)):
        rng = np.random.default_rng(2028)
        x = rng.normal(size=(rows, width)) + 0.7 * rng.normal(size=(rows, 1))
        y = rng.binomial(1, expit(x[:, :4].sum(axis=1) / 2))
        frame = pd.DataFrame(x).add_prefix("x").mask(rng.random(x.shape) < 0.08).assign(y=y)
        glmkit.stepwise(frame.head(200), "y", missing="impute")  # loads the modules
        start = time.perf_counter()
        glmkit.stepwise(frame, "y", missing="impute")
        seconds = time.perf_counter() - start
        print(f"Simulated {rows:,} × {width}: 20 copies and a search took {seconds:.2f} s.")
        if rows == 5_000:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "gaps.csv")
                frame.to_csv(path, index=False)
                code = f"""d <- read.csv("{path.as_posix()}")
                    system.time(mice(d, m = 20, printFlag = FALSE))[["elapsed"]]"""
                print(f"R's mice took {in_r(code).iloc[0, 0]:.2f} s for the copies alone.")


def main() -> None:
    parts = {part.__name__: part for part in (estimates, search, validation, pbc, rare, timing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()
