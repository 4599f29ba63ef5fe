"""What the user said about the response and the special columns."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from pandas.api.types import is_scalar

from glmkit.errors import GlmkitError
from glmkit.wording import listed, nearest, shown

_FOR_PROPORTIONS = ("logit", "probit", "cloglog", "log")
_FOR_COUNTS = ("log", "identity", "sqrt")
# The first link of each family is its default.
FAMILY_LINKS = {
    "gaussian": ("identity", "log", "inverse"),
    "binomial": _FOR_PROPORTIONS,
    "quasi-binomial": _FOR_PROPORTIONS,
    "poisson": _FOR_COUNTS,
    "quasi-poisson": _FOR_COUNTS,
    "negative-binomial": _FOR_COUNTS,
    "gamma": ("inverse", "log", "identity"),
    "multinomial": ("logit",),
    "one-vs-rest": ("logit",),
}
BINOMIAL = ("binomial", "quasi-binomial")
COUNTS = ("poisson", "quasi-poisson", "negative-binomial")
SEVERAL_CLASSES = ("multinomial", "one-vs-rest")

_FAMILIES = {name.replace("-", ""): name for name in FAMILY_LINKS} | {
    "normal": "gaussian",
    "negbin": "negative-binomial",
    "ovr": "one-vs-rest",
}
_POWERS = {1: "identity", 0.5: "sqrt", -1: "inverse"}
COLUMN_ROLES = ("weights", "trials", "offset", "exposure")


@dataclass(frozen=True)
class Roles:
    family: Any = None
    link: Any = None
    event: Any = None
    weights: Any = None
    trials: Any = None
    offset: Any = None
    exposure: Any = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for role in COLUMN_ROLES if (name := getattr(self, role)) is not None)

    def resolved(self) -> Roles:
        """The same roles, with the family, the link and the columns as plain names."""
        family, link = _family_and_link(self.family, self.link)
        given = {role: getattr(self, role) for role in COLUMN_ROLES}
        names = {role: column_name(x, role) for role, x in given.items() if x is not None}
        return replace(self, family=family, link=link, **names)


def column_name(label: Any, option: str) -> str:
    if not (is_scalar(label) or isinstance(label, tuple)) or isinstance(label, bool | None):
        raise GlmkitError(
            f"{option} takes the name of a column, not a {type(label).__name__}. "
            "Put the values in the data and give that column's name, so that they follow its rows."
        )
    return str(label)


def link_for(family: str, link: str | None) -> str:
    if link is not None and link not in FAMILY_LINKS[family]:
        raise GlmkitError(
            f"The {family} family has no {shown(link)} link. "
            f"Choose from {listed(FAMILY_LINKS[family])}, or give another family."
        )
    return link or FAMILY_LINKS[family][0]


def _family_and_link(family: Any, link: Any) -> tuple[str | None, str | None]:
    link = None if link is None else _link_name(link)
    if family is None:
        return None, link
    if not isinstance(family, str):
        family, own = _from_statsmodels(family)
        if own and link not in (None, own):
            raise GlmkitError(f"The family has the {own} link, but link={link!r}. Give only one.")
        link = own or link
    name = _FAMILIES.get(re.sub(r"[-_. ]", "", family.lower()))
    if name is None:
        raise GlmkitError(f"There is no family {shown(family)}. {nearest(family, FAMILY_LINKS)}")
    return name, link_for(name, link)


def _from_statsmodels(family: Any) -> tuple[str, str | None]:
    kind = family if isinstance(family, type) else type(family)
    if not kind.__module__.startswith("statsmodels.genmod.families"):
        raise GlmkitError(
            f"family must be one of statsmodels' own families or a name, not {kind.__name__}. "
            f"Choose from {listed(FAMILY_LINKS, 12)}."
        )
    if kind is family:
        return kind.__name__, None
    if kind.__name__ == "NegativeBinomial" and family.alpha != 1:
        raise GlmkitError(
            f"The negative binomial's alpha is estimated, so alpha={family.alpha} cannot be kept. "
            "Give family='negative-binomial'."
        )
    return kind.__name__, _link_name(family.link) if hasattr(family, "link") else None


def _link_name(link: Any) -> str:
    if isinstance(link, str):
        return link.strip().lower()
    kind = link if isinstance(link, type) else type(link)
    if not kind.__module__.startswith("statsmodels.genmod.families"):
        raise GlmkitError(f"link must be a name such as 'log', not {kind.__name__}.")
    name = kind.__name__.lower().replace("_", "")
    if hasattr(link, "power"):
        return _POWERS.get(link.power, f"power {link.power}")
    return "inverse" if name == "inversepower" else name
