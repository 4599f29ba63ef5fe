"""A value for each partition of a Dask frame, as a graph that is quick to run again and again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, TypeVar
from uuid import uuid4

from dask.base import get_scheduler, named_schedulers
from dask.task_spec import DataNode, Task, TaskRef

T = TypeVar("T")
_MERGED_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Pieces:
    """`get` is the scheduler's entry point. Given a plain graph, it does not optimise it again."""

    graph: dict[Any, Any]
    keys: Sequence[Any]
    get: Callable[..., Any]

    @classmethod
    def of(cls, frame: Any) -> Pieces:
        parts = frame.to_delayed()
        keys = [part.key for part in parts]
        return cls(dict(parts[0].dask), keys, get_scheduler(collections=[frame]))

    @property
    def client(self) -> Any:
        """The `distributed.Client` that runs the graph, or None."""
        return getattr(self.get, "__self__", None)

    @property
    def in_this_process(self) -> bool:
        return self.get in (named_schedulers["threads"], named_schedulers["sync"])

    def map(self, function: Callable[[Any], Any]) -> Pieces:
        return self._apply(function, [[key] for key in self.keys])

    def merged(self, merge: Callable[[T, T], T]) -> T:
        """All the values merged in a fixed order, in a tree where they are many."""
        pieces, size = self, _MERGED_AT_ONCE
        while len(keys := pieces.keys) > size:
            groups = [keys[start : start + size] for start in range(0, len(keys), size)]
            pieces = pieces._apply(partial(_fold, merge), groups)
        return reduce(merge, pieces.values())

    def values(self) -> Sequence[Any]:
        return self.get(self.graph, list(self.keys))

    def holding(self, values: Sequence[Any]) -> Pieces:
        """Other pieces for the same scheduler, from values that are at hand."""
        keys = _fresh_keys(len(values))
        return Pieces(dict(zip(keys, map(DataNode, keys, values), strict=True)), keys, self.get)

    def persisted(self, *others: Pieces) -> list[Pieces]:
        """These and the others, made in one reading and kept for as long as the results live.

        A cluster remembers how each was made, and makes it again if its worker dies.
        """
        every = (self, *others)
        graph = {key: task for pieces in every for key, task in pieces.graph.items()}
        keys = [list(pieces.keys) for pieces in every]
        if self.client is None:
            return [self.holding(values) for values in self.get(graph, keys)]
        return [
            Pieces({future.key: future for future in futures}, its, self.get)
            for its, futures in zip(keys, self.get(graph, keys, sync=False), strict=True)
        ]

    def _apply(self, function: Callable[..., Any], groups: Sequence[Sequence[Any]]) -> Pieces:
        keys = _fresh_keys(len(groups))
        tasks = {
            key: Task(key, function, *map(TaskRef, group))
            for key, group in zip(keys, groups, strict=True)
        }
        return replace(self, graph=self.graph | tasks, keys=keys)


def _fresh_keys(count: int) -> list[tuple[str, int]]:
    name = f"glmkit-{uuid4().hex}"
    return [(name, number) for number in range(count)]


def _fold(merge: Callable[[T, T], T], *values: T) -> T:
    return reduce(merge, values)
