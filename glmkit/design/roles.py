"""What the user said about the response and the special columns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from pandas.api.types import is_scalar

from glmkit.errors import GlmkitError
from glmkit.families import family_named, link_name
from glmkit.messages import say
from glmkit.wording import nearest

COLUMN_ROLES = ("weights", "trials", "offset", "exposure", "cluster")
WEIGHT_TYPES = ("precision", "frequency", "sampling")


@dataclass(frozen=True)
class Roles:
    family: Any = None
    link: Any = None
    event: Any = None
    weights: Any = None
    trials: Any = None
    offset: Any = None
    exposure: Any = None
    weight_type: Any = None
    cluster: Any = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for role in COLUMN_ROLES if (name := getattr(self, role)) is not None)

    def resolved(self) -> Roles:
        """The same roles, with any family as a `Family`, and the link and columns as names."""
        link = None if self.link is None else link_name(self.link)
        family = None if self.family is None else family_named(self.family, link)
        link = link if family is None else family.link
        given = {role: getattr(self, role) for role in COLUMN_ROLES}
        names = {role: column_name(x, role) for role, x in given.items() if x is not None}
        return replace(self, family=family, link=link, weight_type=self._weight_type, **names)

    @property
    def _weight_type(self) -> str | None:
        if self.weight_type is None:
            return None
        word = str(self.weight_type).strip().lower()
        if word not in WEIGHT_TYPES:
            raise GlmkitError(f"There is no weight type {word!r}. {nearest(word, WEIGHT_TYPES)}")
        if self.weights is None:
            raise GlmkitError(say("{weight_type=} says what weights mean. Give {weights=} too."))
        return word


def column_name(label: Any, option: str) -> str:
    if not (is_scalar(label) or isinstance(label, tuple)) or isinstance(label, bool | None):
        raise GlmkitError(
            f"{option} takes the name of a column, not a {type(label).__name__}. "
            "Put the values in the data and give that column's name, so that they follow its rows."
        )
    return str(label)
