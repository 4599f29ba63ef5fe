"""Families: a distribution with a link."""

from glmkit.engine.loss import Family, Totals
from glmkit.families.binomial import Binomial, CLogLog, Logit, Probit
from glmkit.families.gaussian import (
    Gamma,
    GammaInverse,
    GammaLog,
    Gaussian,
    LeastSquares,
)
from glmkit.families.multinomial import Classes, Multinomial, OneVsRest
from glmkit.families.poisson import NegativeBinomial, Poisson, PoissonLog

__all__ = [
    "Classes",
    "Family",
    "LeastSquares",
    "Multinomial",
    "NegativeBinomial",
    "Totals",
    "family_named",
]

# For each distribution: its general form, and the links that have a form of their own.
_FORMS: dict[str, tuple[type[Family], dict[str, type[Family]]]] = {
    "gaussian": (Gaussian, {"identity": LeastSquares}),
    "gamma": (Gamma, {"inverse": GammaInverse, "log": GammaLog}),
    "binomial": (Binomial, {"logit": Logit, "probit": Probit, "cloglog": CLogLog}),
    "poisson": (Poisson, {"log": PoissonLog}),
}
_CLASS_FORMS = {"multinomial": Multinomial, "one-vs-rest": OneVsRest}


def family_named(name: str, link: str, classes: int = 0, theta: float | None = None) -> Family:
    """A quasi family is fitted as its namesake is."""
    if name in _CLASS_FORMS:
        return _CLASS_FORMS[name](link, classes)
    if name == "negative-binomial":
        return NegativeBinomial(link, theta or 1.0)
    general, special = _FORMS[name.removeprefix("quasi-")]
    return special.get(link, general)(link)
