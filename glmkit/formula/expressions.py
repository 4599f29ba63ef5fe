"""The tree of a formula or of a part of one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

# Anything but white space and ASCII punctuation, so that names in every script need no quotes.
NAME = r"(?![0-9]|\.[0-9])[^\s\x00-\-/:-@\[-^`{-\x7f]+"
CONSTANTS = {"TRUE": True, "True": True, "FALSE": False, "False": False}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

_is_name = re.compile(NAME).fullmatch


@dataclass(frozen=True, slots=True)
class Expression:
    """One node. `text` is as the user spelt it, and `key` is the same for every spelling.

    kind        value                   parts
    column      its name
    constant    a number, text or truth
    dot
    list                                the items
    group                               what the brackets hold
    prefix      the operator            the operand
    chain       the operators           the operands, joined from left to right
    call        the function            the arguments
    option      the keyword             its value
    """

    key: str
    text: str = field(compare=False)
    kind: str = field(compare=False)
    value: Any = field(compare=False, default=None)
    parts: tuple[Expression, ...] = field(compare=False, default=())

    @property
    def label(self) -> str:
        return self.value if self.kind == "column" else self.text

    def walk(self) -> Iterator[Expression]:
        """Every node, the innermost first."""
        for part in self.parts:
            yield from part.walk()
        yield self

    @property
    def inputs(self) -> tuple[str, ...]:
        if self.kind == "column":
            return (self.value,)
        return tuple(dict.fromkeys(node.value for node in self.walk() if node.kind == "column"))

    @property
    def gap_tests(self) -> tuple[str, ...]:
        """The columns that is.na() looks at. This expression deals with their gaps itself."""
        tests = (node for node in self.walk() if node.calls("is.na"))
        return tuple(name for node in tests for name in node.inputs) if self.parts else ()

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns without which a row has no value."""
        tested = self.gap_tests
        return tuple([name for name in self.inputs if name not in tested])

    def calls(self, *functions: str) -> bool:
        return self.kind == "call" and self.value in functions

    @property
    def core(self) -> Expression:
        """What is left without enclosing brackets and I()."""
        wrapped = self.kind == "group" or (self.calls("I") and len(self.parts) == 1)
        return self.parts[0].core if wrapped else self

    @property
    def is_logical(self) -> bool:
        core = self.core
        if core.kind == "chain":
            return core.value[0] in (*COMPARISONS, "&", "|", "%in%")
        return core.calls("is.na") or (core.kind == "prefix" and core.value == "!")


def spared(nodes: Sequence[Expression]) -> frozenset[str]:
    """The columns whose gaps cost no row, since every node that reads one tests it for them."""
    tested = frozenset([name for node in nodes for name in node.gap_tests])
    return tested.difference(*(node.needs for node in nodes)) if tested else tested


def column(name: str) -> Expression:
    text = name if _is_name(name) and name != "." and name not in CONSTANTS else quoted(name)
    return Expression(text, text, "column", name)


def quoted(text: str, mark: str = "`") -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
