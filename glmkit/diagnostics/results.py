"""What a check reports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import overload

import wcwidth

from glmkit.labels import Level, spelling
from glmkit.messages import Message, spaced
from glmkit.wording import shown


@dataclass(frozen=True)
class Finding:
    """One thing that an analyst should know about a fit. `str()` gives it in full.

    Attributes:
        kind: Its name, such as "separation".
        message: What was found.
        remedy: What to do about it.
        serious: Whether it puts the model's conclusions in doubt.
        warns: Whether fitting raises a `GlmkitWarning` for it.
        leads: Whether it is printed above the coefficients, which it makes meaningless.
    """

    kind: str
    message: str
    remedy: Message
    serious: bool = True
    warns: bool = field(default=False, kw_only=True)
    leads: bool = field(default=False, kw_only=True)

    @property
    def statement(self) -> Message:
        """What a paper's reader needs: the finding, without its remedy."""
        return Message(self.kind.capitalize(), ": ", self.message)

    @property
    def text(self) -> Message:
        """The finding and its remedy, with the advice as data."""
        return spaced([self.statement, self.remedy])

    def __str__(self) -> str:
        return str(self.text)


@dataclass(frozen=True, repr=False)
class Findings(Sequence[Finding]):
    """The result of `Model.check()`: a sequence of `Finding`, which prints as text.

    Attributes:
        found: The findings, the gravest first.
        notes: What could not be looked at, and why.
        simulated: Whether the data was simulated.

    Example:
        >>> import glmkit
        >>> births = glmkit.datasets.load("birthwt")
        >>> findings = glmkit.glm("low ~ lwt + I(2 * lwt)", births).check()
        >>> findings[0].kind, findings[0].serious
        ('aliasing', True)
    """

    found: tuple[Finding, ...]
    notes: tuple[str, ...] = ()
    simulated: bool = False

    def __len__(self) -> int:
        return len(self.found)

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Finding, ...]: ...
    def __getitem__(self, index: int | slice) -> Finding | tuple[Finding, ...]:
        return self.found[index]

    def __repr__(self) -> str:
        said = [f"- {finding}" for finding in self.found] or ["The checks found nothing amiss."]
        texts = [*["Simulated data."] * self.simulated, *said, *self.notes]
        wrap = partial(wcwidth.wrap, width=80, subsequent_indent="  ", break_on_hyphens=False)
        return "\n".join(line for text in texts for line in wrap(text))


def having(name: str, label: Level) -> str:
    """A class of the response, for a finding's message."""
    return f"{name!r} = {shown(label) if isinstance(label, str) else spelling(label)}"
