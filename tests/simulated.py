"""Seeded, simulated problems in every family and link."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

_COUNT_LINKS, _CHANCE_LINKS = ("log", "identity", "sqrt"), ("logit", "probit", "cloglog", "log")
_LINKS = {
    "gaussian": ("identity", "log", "inverse"),
    "gamma": ("inverse", "log", "identity"),
    "binomial": _CHANCE_LINKS,
    "quasi-binomial": _CHANCE_LINKS,
    "poisson": _COUNT_LINKS,
    "quasi-poisson": _COUNT_LINKS,
    "negative-binomial": _COUNT_LINKS,
    "multinomial": ("logit",),
    "one-vs-rest": ("logit",),
}
EVERY_FAMILY = [(family, link) for family, links in _LINKS.items() for link in links]
TWEEDIE = [("tweedie", "log"), ("tweedie(1.3)", "log"), ("tweedie(1.7)", "log")]
ORDINAL = [("ordinal", link) for link in ("logit", "probit", "logit", "cloglog")]
AWKWARD_LINKS = [
    ("binomial", "log"),
    ("poisson", "identity"),
    ("poisson", "sqrt"),
    ("gamma", "identity"),
    ("gamma", "inverse"),
    ("gaussian", "inverse"),
    ("gaussian", "log"),
    ("negative-binomial", "log"),
    ("negative-binomial", "identity"),
    ("negative-binomial", "sqrt"),
]


class Case(NamedTuple):
    frame: pd.DataFrame  # the response is `y`
    terms: list[str]
    options: dict[str, str]  # for glm and for a search


def extreme_case(seed, kinds=EVERY_FAMILY):
    """Means from 1e-3 to 1e8, skewed and heavy-tailed predictors, and levels with no events."""
    random = np.random.default_rng(seed)
    family, link = kinds[seed % len(kinds)]
    n = int(random.choice([40, 80, 150]))
    draws = [
        lambda: random.normal(size=n),
        lambda: random.standard_t(2, size=n),
        lambda: random.lognormal(sigma=1.5, size=n),
        lambda: random.exponential(size=n) * (random.random(n) < 0.4),
    ]
    frame = pd.DataFrame({name: draws[random.integers(4)]() for name in "abc"})
    effect = frame.apply(lambda x: ((x - x.median()) / x.std()).clip(-3, 3))
    effect = effect.to_numpy() @ (random.normal(size=3) * random.choice([0, 0.2, 0.6], 3))
    frame["f"] = random.permutation(np.resize(list("pppppqqqqr"), n))
    frame["f"] = frame["f"].map(dict(zip("pqr", random.permutation(list("pqr")), strict=True)))
    effect += (frame["f"] == "q").to_numpy() * random.normal(scale=0.4)
    options, terms = {"family": family, "link": link}, list(frame)
    level = 10 ** random.uniform(-3, 8)
    y = _response(random, family, level, effect)
    if family.removeprefix("quasi-") == "binomial" and random.random() < 0.5:
        frame["n"], options["trials"] = np.ceil(level * random.uniform(1, 3, n)) + 1, "n"
        y = random.binomial(frame["n"].astype(int), _chances(random, effect))
    elif random.random() < 0.2:
        frame["w"] = random.integers(1, 5, n) * 1.0
        options |= {"weights": "w", "weight_type": "precision"}
    if family not in ("gaussian", "gamma"):
        rare = (frame["f"] == frame["f"].value_counts().idxmin()).to_numpy()
        y = np.where(rare & (random.random() < 0.35), 0, y)
        if np.count_nonzero(y) < 3:
            y[random.choice(n, 3, replace=False)] = 1
    return Case(frame.assign(y=y), terms, options)


def ordinary_case(seed):
    """A small survey's columns, with a link that makes the maximum hard to find."""
    random = np.random.default_rng(seed)
    family, link = AWKWARD_LINKS[seed % len(AWKWARD_LINKS)]
    n = int(random.choice([50, 100, 300]))
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, n) * 1.0,
            "income": random.lognormal(10.3, 0.6, n).round(),
            "z": random.normal(size=n),
            "f": random.permutation(np.resize(list("aaaaaaaaaabbbbbbcccd"), n)),
        }
    )
    numbers = frame[["age", "income", "z"]]
    effect = ((numbers - numbers.mean()) / numbers.std()).to_numpy() @ random.normal(0, 0.3, 3)
    effect += (frame["f"] == "b").to_numpy() * random.normal(scale=0.4)
    y = _response(random, family, 10 ** random.uniform(-0.3, 3), effect)
    return Case(frame.assign(y=y), list(frame), {"family": family, "link": link})


def _chances(random, effect):
    return special.expit(random.uniform(-2.5, 1) + effect)


def _response(random, family, level, effect):
    mean, shape = level * np.exp(effect), 10 ** random.uniform(-0.3, 1.5)
    if family in ("multinomial", "one-vs-rest"):
        utilities = np.outer(effect, [0, 2, -1]) + random.gumbel(size=(len(effect), 3))
        return utilities.argmax(axis=1)
    if family == "ordinal":
        latent, count = 2 * effect + random.logistic(size=len(effect)), random.integers(2, 6)
        return np.digitize(latent, np.quantile(latent, np.sort(random.uniform(0.1, 0.9, count))))
    if family.endswith("binomial") and family != "negative-binomial":
        return random.binomial(1, _chances(random, 2 * effect))
    if family == "gaussian":
        return mean * random.lognormal(0, random.uniform(0.05, 0.6), len(mean))
    if family == "gamma":
        return random.gamma(shape, mean / shape)
    if family.startswith("tweedie"):
        return level * tweedie_amounts(random, np.exp(effect), 2 / shape, random.uniform(1.3, 1.7))
    varies = family != "poisson" and random.random() < 0.8
    return random.poisson(random.gamma(shape, mean / shape) if varies else mean)


def tweedie_amounts(random, mean, scale, power):
    """Each is the sum of a Poisson number of gamma amounts."""
    counts = random.poisson(mean ** (2 - power) / (scale * (2 - power)))
    shapes = counts * (2 - power) / (power - 1)
    return random.gamma(shapes, scale * (power - 1) * mean ** (power - 1))
