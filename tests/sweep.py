"""Many simulated problems against plain references: `python -m tests.sweep --help`.

The tests run a few seeds of the same checks. Each check returns what it found wrong, or None.
"""

import argparse
import subprocess
import tempfile
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

import glmkit
from tests.plain import design
from tests.plain_fit import MEANS, NOT_CONVEX, PREDICTORS, log_chances, maximise, span
from tests.simulated import EVERY_FAMILY, ORDINAL, TWEEDIE, extreme_case, ordinary_case


class PlainSearch:
    """Fits every model of a case afresh, and scores it by AIC or QAIC, up to a constant."""

    def __init__(self, case):
        self.case, self.seen = case, {}
        frame, _, options = case
        self.family, self.link = options["family"], options["link"]
        self.y, self.weights = frame["y"].to_numpy(float), np.ones(len(frame))
        if name := options.get("weights") or options.get("trials"):
            self.weights = frame[name].to_numpy(float)
        if "trials" in options:
            self.y = self.y / self.weights
        classes = len(np.unique(self.y))
        self.predictors = {"multinomial": classes - 1, "one-vs-rest": classes}.get(self.family, 1)
        self.dispersion = self._dispersion() if self.family.startswith("quasi") else 1.0

    def fit(self, terms, starts=()):
        key = frozenset(terms)
        if key not in self.seen or len(starts):
            x = design(self.case.frame, terms)
            found = maximise(x, self.y, self.family, self.link, self.weights, starts=starts)
            self.seen[key] = min(self.seen.get(key, found), found, key=lambda fit: fit.misfit)
        return self.seen[key]

    def random_starts(self, terms, random, count):
        """Predictors that follow a few random rows closely."""
        basis = span(design(self.case.frame, terms))
        target = PREDICTORS[self.link](np.maximum(self.y, 0.1 * self.y.mean()))
        weights = random.exponential(size=(count, len(target))) ** 3
        return [basis @ np.linalg.lstsq(basis * w[:, None], target * w)[0] for w in weights]

    def score(self, terms):
        fit = self.fit(terms)
        return self.on_criterion_scale(fit.misfit) + 2 * fit.rank * self.predictors

    def on_criterion_scale(self, misfit):
        if self.family == "gaussian":
            return len(self.y) * np.log(misfit)
        if self.family == "gamma":
            shape = (total := self.weights.sum()) / misfit
            return -2 * total * (shape * np.log(shape) - shape - special.gammaln(shape))
        return misfit / self.dispersion

    def misfit_of(self, model):
        """A glmkit model's, on the scale of `Maximum.misfit`."""
        if self.family.startswith("tweedie"):
            return -2 * model.llf
        if self.family != "negative-binomial":
            return model.deviance
        y = self.y[self.y > 0]
        stirling = np.log(2 * np.pi * y) / 2 + 1 / (12 * y)
        saturated = np.where(y < 1e3, special.gammaln(y + 1) + y - y * np.log(y), stirling)
        return -2 * model.llf - 2 * self.weights[self.y > 0] @ saturated

    def gap(self, model):
        """How much worse a glmkit model is than the plain fit, beyond rounding."""
        own = self.on_criterion_scale(self.misfit_of(model))
        gap = own - self.on_criterion_scale(self.fit(model.terms).misfit)
        return gap if abs(gap) > tie(own) else 0.0

    def refit_from(self, model):
        """Let the plain fit start from glmkit's too. Its own likelihood still judges the result."""
        if self.predictors == 1:
            self.fit(model.terms, [model.predict(scale="link").to_numpy()])

    @np.errstate(all="ignore")
    def _dispersion(self):
        fit = self.fit(self.case.terms)
        if self.family == "quasi-poisson":
            mean = variance = MEANS[self.link](fit.eta)
        else:
            mean, rest = np.exp(log_chances(self.link, fit.eta))
            variance = mean * rest
        return np.nansum(self.weights * (self.y - mean) ** 2 / variance) / (len(mean) - fit.rank)


def tie(criterion):
    return 1e-6 + 1e-10 * abs(criterion)


def glm(case, terms):
    return glmkit.glm(f"y ~ {' + '.join(['1', *terms])}", case.frame, **case.options)


def check_search(seed, kinds=EVERY_FAMILY):
    """Each move of a search must be the plain search's, and `glm` must agree on its model."""
    case = extreme_case(seed, kinds)
    plain, kind = PlainSearch(case), np.random.default_rng([seed, 1]).integers(5)
    start = case.terms if kind < 2 else []
    if plain.dispersion < 1e-8:
        return "skipped: a perfect fit gives QAIC no dispersion"
    if kind == 4:
        found = glmkit.best_subset(case.frame, "y", candidates=case.terms, **case.options)
        every = [[t for j, t in enumerate(case.terms) if k >> j & 1] for k in range(16)]
        choices = [(None, list(found.terms), every)]
    else:
        found = glmkit.stepwise(case.frame, "y", candidates=case.terms, start=start, **case.options)
        choices, here = [], set(start)
        for term in [*found.path["term"][1:], None]:
            after = here ^ {term} if term else here
            choices.append((here, after, [here, *(here ^ {other} for other in case.terms)]))
            here = after
    for here, chosen, rivals in choices:
        if here is not None and (plain.family, plain.link) in NOT_CONVEX:
            for rival in rivals[1:]:
                plain.fit(rival, [plain.fit(here).eta])

        def loss(chosen=chosen, rivals=rivals):
            return plain.score(chosen) - min(map(plain.score, rivals))

        if loss() > tie(plain.score(chosen)):
            plain.refit_from(glm(case, chosen))
        if loss() > tie(plain.score(chosen)):
            return f"another model: {sorted(chosen)} is worse by {loss():.3g}"
    if any(note.kind == "passed over" for note in found.record.notes):
        return "passed over: a candidate could not be fitted"
    gap = plain.misfit_of(glm(case, found.terms)), plain.misfit_of(found)
    alone, searched = map(plain.on_criterion_scale, gap)
    if abs(alone - searched) > tie(alone):
        return f"glm differs: by {alone - searched:.3g}"
    return _compare(plain, found)


def check_fit(seed):
    """`glm` must converge, to the plain maximum."""
    case = ordinary_case(seed)
    return _compare(PlainSearch(case), glm(case, case.terms))


def _compare(plain, model):
    if model.deviance > model.null_deviance * (1 + 1e-9):
        return "worse than null: its deviance is above the null deviance"
    if plain.gap(model) < 0:
        plain.refit_from(model)
    return f"another maximum: worse by {gap:.3g}" if (gap := plain.gap(model)) else None


def check_against_r(seeds):
    """Wherever R converges, from the null model or from near the plain maximum, so must `glm`."""
    cases, rows = [ordinary_case(seed) for seed in seeds], []
    with tempfile.TemporaryDirectory() as folder:
        for number, case in enumerate(cases):
            plain, file = PlainSearch(case), f"{folder}/{number}.csv"
            null, best = plain.fit([]).eta, plain.fit(case.terms)
            case.frame.assign(start1=null, start2=0.999 * best.eta + 0.001 * null).to_csv(file)
            rows.append({"file": file, "theta": min(best.theta, 1e6), **case.options})
        pd.DataFrame(rows).to_csv(f"{folder}/cases.csv")
        command = ["Rscript", Path(__file__).with_suffix(".R"), f"{folder}/cases.csv"]
        printed = subprocess.run(command, capture_output=True, check=True, text=True).stdout

    def compare(case, theirs):
        model = glm(case, case.terms)
        gap = (-2 * model.llf if model.theta else model.deviance) - theirs
        if theirs == np.inf:
            return "only glmkit converged"
        if abs(gap) <= 1e-7 * theirs:
            return None
        return f"R is better: by {gap:.3g}" if gap > 0 else "glmkit is better"

    return map(partial(outcome, compare), cases, map(float, printed.split()))


def outcome(check, *arguments):
    try:
        return check(*arguments) or "agreed"
    except glmkit.GlmkitError as error:
        return f"error: {error}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["search", "tweedie", "ordinal", "fit", "r"])
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    warnings.simplefilter("ignore", glmkit.GlmkitWarning)
    kinds = {"search": EVERY_FAMILY, "tweedie": TWEEDIE, "ordinal": ORDINAL}.get(options.check)
    counts = Counter()
    check = partial(check_search, kinds=kinds) if kinds else check_fit
    one_by_one = map(partial(outcome, check), seeds)
    outcomes = check_against_r(seeds) if options.check == "r" else one_by_one
    for seed, found in zip(seeds, outcomes, strict=True):
        counts[found.partition(":")[0]] += 1
        if ":" in found:
            case = extreme_case(seed, kinds) if kinds else ordinary_case(seed)
            print(seed, *case.options.values(), "-", found, flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
