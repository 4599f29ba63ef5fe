"""A plain reference: dense designs, textbook IRLS, and a search that refits every candidate."""

import itertools

import numpy as np
import pandas as pd
from scipy import special

from tests.plain_fit import descend, span

# link: (the mean, its derivative, the link itself)
LINKS = {
    "identity": (lambda e: e, np.ones_like, lambda m: m),
    "log": (np.exp, np.exp, np.log),
    "inverse": (lambda e: 1 / e, lambda e: -1 / e**2, lambda m: 1 / m),
    "logit": (special.expit, lambda e: special.expit(e) * special.expit(-e), special.logit),
    "probit": (special.ndtr, lambda e: np.exp(-e * e / 2) / np.sqrt(2 * np.pi), special.ndtri),
    "cloglog": (
        lambda e: -np.expm1(-np.exp(e)),
        lambda e: np.exp(e - np.exp(e)),
        lambda m: np.log(-np.log1p(-m)),
    ),
}
# The logarithms of the two outcomes' probabilities, accurate far into the tails.
LOG_CHANCES = {
    "logit": lambda e: (special.log_expit(e), special.log_expit(-e)),
    "probit": lambda e: (special.log_ndtr(e), special.log_ndtr(-e)),
    "cloglog": lambda e: (np.where(e < -30, e, np.log(-np.expm1(-np.exp(e)))), -np.exp(e)),
}


def unit_deviance(family, link, y, eta):
    if family == "binomial":
        log_p, log_q = LOG_CHANCES[link](eta)
        best = special.xlogy(y, y) + special.xlogy(1 - y, 1 - y)
        return 2 * (best - np.where(y > 0, y * log_p, 0) - np.where(y < 1, (1 - y) * log_q, 0))
    mu = LINKS[link][0](eta)
    if family == "poisson":
        return 2 * (special.xlogy(y, y) - y * eta - y + mu)
    return (y - mu) ** 2 if family == "gaussian" else 2 * (y / mu - 1 - np.log(y / mu))


def variance(family, link, eta):
    if family == "binomial":
        return np.exp(sum(LOG_CHANCES[link](eta)))
    return LINKS[link][0](eta) ** {"gaussian": 0, "poisson": 1, "gamma": 2}[family]


def design(frame, terms, intercept=True):
    """Every level of every factor gets a column, so only the span matters."""
    blocks = [np.ones((len(frame), int(intercept)))]
    for term in terms:
        block = np.ones((len(frame), 1))
        for name in term.split(":"):
            if pd.api.types.is_numeric_dtype(column := frame[name]):
                part = column.to_numpy(float)[:, None]
            else:
                codes, levels = pd.factorize(column, sort=True)
                part = codes[:, None] == np.arange(len(levels))
            block = (block[:, :, None] * part[:, None, :]).reshape(len(frame), -1)
        blocks.append(block)
    return np.hstack(blocks)


def fit(x, y, family, link, weights=None):
    """The least deviance, and the rank."""
    w = np.ones(len(y)) if weights is None else weights
    basis = span(x)
    mean, rise, inverse = LINKS[link]

    def step_at(eta):
        spread = np.sqrt(variance(family, link, eta) / w)
        live = spread > 1e-100
        rows = (basis * (rise(eta) / spread)[:, None])[live]
        return basis @ np.linalg.lstsq(rows, ((y - mean(eta)) / spread)[live], rcond=1e-9)[0]

    with np.errstate(all="ignore"):
        start = basis @ basis.sum(axis=0) * inverse(np.average(y, weights=w))
        deviance, _ = descend(lambda eta: w @ unit_deviance(family, link, y, eta), step_at, start)
    return deviance, basis.shape[1]


class Reference:
    """Scores models by a criterion that is right up to a constant."""

    def __init__(self, frame, family, link, *, k=2.0, intercept=True, weights=None):
        self.frame, self.family, self.link, self.k = frame, family, link, k
        self.intercept = intercept
        self.weights = None if weights is None else frame[weights].to_numpy(float)
        self.y = frame["y"].to_numpy(float)
        self.seen = {}

    def fit(self, terms):
        key = frozenset(terms)
        if key not in self.seen:
            x = design(self.frame, terms, self.intercept)
            self.seen[key] = fit(x, self.y, self.family, self.link, self.weights)
        return self.seen[key]

    def score(self, terms):
        deviance, rank = self.fit(terms)
        n = len(self.y)
        if self.family == "gaussian":
            deviance = n * np.log(deviance)
        if self.family == "gamma":
            total = n if self.weights is None else self.weights.sum()
            shape = total / deviance
            deviance = -2 * total * (shape * np.log(shape) - shape - special.gammaln(shape))
        return deviance + self.k * rank

    def stepwise(self, scope, start=(), keep=(), direction="both"):
        """The moves of R's rules, as (action, term)."""
        model, path = list(start), []
        while True:
            rank = self.fit(model)[1]
            options = []
            if direction != "forward":
                free = [t for t in model if t not in keep and not any(inside(t, u) for u in model)]
                options += [("drop", t, [u for u in model if u != t]) for t in free]
            idle = [option for option in options if self.fit(option[2])[1] == rank]
            for term in scope if direction != "backward" else ():
                ready = term not in model and all(u in model for u in scope if inside(u, term))
                if ready and rank < self.fit([*model, term])[1] < len(self.y):
                    options.append(("add", term, by_degree([*model, term])))
            options.insert(0, ("stay", None, model))
            scores = [self.score(terms) for _, _, terms in options]
            tied = [o for o, s in zip(options, scores, strict=True) if s <= min(scores) + 1e-7]
            action, term, model = idle[-1] if idle else tied[0]
            if action == "stay":
                return path
            path.append((action, term))

    def all_subsets(self, scope, keep=()):
        """The score of every legal model in which each droppable term adds rank, best first."""
        scores = []
        for size in range(len(scope) + 1):
            for model in itertools.combinations(scope, size):
                whole = all(u in model for t in model for u in scope if inside(u, t))
                if whole and set(keep) <= set(model):
                    free = [
                        t for t in model if t not in keep and not any(inside(t, u) for u in model)
                    ]
                    ranks = [self.fit([u for u in model if u != t])[1] for t in free]
                    if self.fit(model)[1] not in ranks:
                        scores.append(self.score(model))
        return sorted(scores)


def inside(term, other):
    return set(term.split(":")) < set(other.split(":"))


def by_degree(terms):
    return sorted(terms, key=lambda term: term.count(":"))


def every_factor(widths, row_count):
    """Has the engine hold factors as codes, which on its own it does only for large ones."""
    return {number for number, width in enumerate(widths) if width > 1}


FAMILIES = [
    ("binomial", "logit"),
    ("poisson", "log"),
    ("gaussian", "identity"),
    ("binomial", "probit"),
    ("binomial", "cloglog"),
    ("gamma", "log"),
    ("gamma", "inverse"),
]


def awkward_case(seed, numeric=6):
    """Simulated data with heavy tails, near-collinearity, rare levels, separation and ties."""
    random = np.random.default_rng(seed)
    family, link = FAMILIES[seed % len(FAMILIES)]
    n = int(random.choice([40, 80, 200, 400]))
    draws = [
        lambda: random.normal(size=n),
        lambda: random.standard_t(1.5, size=n),
        lambda: random.lognormal(sigma=1.5, size=n) * (random.random(n) < 0.3),
        lambda: 2000 + random.integers(0, 20, n) * 1.0,
    ]
    x = {f"x{j}": draws[random.integers(len(draws))]() for j in range(numeric)}
    frame = pd.DataFrame(x)
    frame["f"] = random.choice(list("abcde"), n, p=[0.03, 0.4, 0.3, 0.23, 0.04])
    frame["g"] = random.choice(list("uv"), n)
    eta = (frame["f"] == "b") * random.normal() + (frame["g"] == "u") * frame["f"].isin(["c"]) * 2
    for values in list(x.values())[:3]:
        eta += random.normal() * ((values - np.median(values)) / values.std()).clip(-2, 2)
    eta = eta.to_numpy() * random.choice([0.4, 1, 3] if family == "binomial" else [0.3, 0.8])
    frame["y"] = {
        "binomial": lambda: 1.0 * (random.random(n) < special.expit(eta)),
        "poisson": lambda: random.poisson(np.exp(eta - 0.5)),
        "gaussian": lambda: eta + random.standard_t(3, size=n),
        "gamma": lambda: random.gamma(3, np.exp(eta) / 3),
    }[family]()
    extras = {
        "near": frame["x0"]
        + frame["x0"].std() * 10 ** -random.uniform(1, 6) * random.normal(size=n),
        "copy": frame["x1"] * -3,
        "total": frame["x0"] + frame["x2"],
        "leak": (frame["y"] == frame["y"].min()) * (random.random(n) < 0.3) * random.random(n),
    }
    for name, values in extras.items():
        if random.random() < 0.4 and values.nunique() > 1:
            frame[name] = values
    scope = [name for name in frame if name != "y"]
    scope += [term for term in ("f:g", "x0:g", "x0:x1") if random.random() < 0.4]
    frame["w"] = random.integers(1, 5, n) * 1.0
    options = {"family": family, "link": link}
    if random.random() < 0.25:
        options["weights"] = "w"
    if random.random() < 0.15 and link != "inverse":
        options["intercept"] = False
    return frame, scope, options, random


def dense(parts):
    """The matrix that a design's parts stand for."""
    columns = []
    for part in parts:
        if isinstance(part, np.ndarray):
            columns.append(part)
        else:
            values = 1 if part.values is None else part.values
            columns += [(part.codes == code) * values for code in range(1, part.width + 1)]
    return np.column_stack(columns).astype(float)
