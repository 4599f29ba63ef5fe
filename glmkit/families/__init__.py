"""Families, each in a file of its own, and how users name them."""

from __future__ import annotations

import re
from typing import Any

from glmkit.errors import GlmkitError
from glmkit.families.binomial import Logit
from glmkit.families.family import Family
from glmkit.families.gamma import GammaInverse
from glmkit.families.gaussian import LeastSquares
from glmkit.families.multinomial import Multinomial, OneVsRest
from glmkit.families.negative_binomial import NegativeBinomial
from glmkit.families.ordinal import ProportionalOdds
from glmkit.families.poisson import PoissonLog
from glmkit.families.tweedie import CompoundPoisson, Tweedie
from glmkit.messages import option, say
from glmkit.wording import listed, nearest, shown

__all__ = ["FAMILIES", "Family", "Tweedie", "family_named", "link_name"]

# Each with its default link.
FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        LeastSquares("identity"),
        Logit("logit"),
        Logit("logit", is_quasi=True),
        PoissonLog("log"),
        PoissonLog("log", is_quasi=True),
        NegativeBinomial("log"),
        GammaInverse("inverse"),
        CompoundPoisson("log"),
        ProportionalOdds("logit"),
        Multinomial("logit"),
        OneVsRest("logit"),
    )
}
_POWERS = {1: "identity", 0.5: "sqrt", -1: "inverse"}


def family_named(given: Any, link: str | None = None) -> Family:
    """From a name, or from one of statsmodels' families."""
    given = getattr(given, "family_name", given)
    if isinstance(given, Family):
        return given.with_link(link)
    if isinstance(given, str):
        if found := re.fullmatch(r"([^(]+)\( *(\d+(?:\.\d*)?) *\) *", given):
            return family_named(found[1], link).with_setting(float(found[2]))
        for family in FAMILIES.values():
            if _squeezed(given) in map(_squeezed, (family.name, *family.aliases)):
                return family.with_link(link)
            if _squeezed(given) == family.regression:
                if link not in (None, family.link):
                    raise GlmkitError(
                        f"A {family.regression} regression has the {family.link} link.",
                        say("For another link, give {}.", option("family", family.name)),
                    )
                return family
        raise GlmkitError(f"There is no family {shown(given)}. {nearest(given, FAMILIES)}")
    kind = _statsmodels_class(given)
    if kind is None:
        name = getattr(given, "__name__", type(given).__name__)
        raise GlmkitError(
            f"family must be one of statsmodels' own families or a name, not {name}. "
            f"Choose from {listed(FAMILIES, 12)}."
        )
    if kind is given:
        return family_named(kind.__name__, link)
    own = link_name(given.link) if hasattr(given, "link") else link
    if link not in (None, own):
        raise GlmkitError(
            say("The family has the {} link, but {}. Give only one.", own, option("link", link))
        )
    return family_named(kind.__name__, own).like(given)


def link_name(link: Any) -> str:
    """From a name, or from one of statsmodels' links."""
    if isinstance(link, str):
        return link.strip().lower()
    if (kind := _statsmodels_class(link)) is None:
        name = getattr(link, "__name__", type(link).__name__)
        raise GlmkitError(f"link must be a name such as 'log', not {name}.")
    if hasattr(link, "power"):
        return _POWERS.get(link.power, f"power {link.power}")
    return _squeezed(kind.__name__).replace("inversepower", "inverse")


def _statsmodels_class(given: Any) -> type | None:
    kind = given if isinstance(given, type) else type(given)
    return kind if kind.__module__.startswith("statsmodels.genmod.families") else None


def _squeezed(name: str) -> str:
    return re.sub(r"[-_. ]", "", name.lower())
