"""The settings of multiple imputation."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar

from glmkit.errors import GlmkitError


@dataclass(frozen=True)
class Impute:
    """Fill the gaps in several copies of the data by chained equations, and pool the results.

    Args:
        copies: How many completed copies to make. More copies leave less to chance.
        seed: The same seed gives the same copies.

    Example:
        >>> Impute(copies=50)
        Impute(copies=50, seed=0)
    """

    kind: ClassVar[str] = "impute"

    copies: int = 20
    seed: int = 0

    def __post_init__(self) -> None:
        for name, least in (("copies", 2), ("seed", 0)):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
                raise GlmkitError(
                    f"Impute's {name} is {value!r}. Give a whole number from {least}."
                )
            object.__setattr__(self, name, int(value))
