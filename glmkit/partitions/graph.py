"""A value for each partition of a Dask frame, as a graph that is quick to run again and again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import attrgetter
from typing import Any, TypeVar
from uuid import uuid4

import pandas as pd
from dask import config
from dask.base import get_scheduler, named_schedulers
from dask.system import CPU_COUNT
from dask.task_spec import DataNode, Task, TaskRef

from glmkit.errors import GlmkitError
from glmkit.messages import say

T = TypeVar("T")
_MERGED_AT_ONCE = 16
# Dask takes about 45 bytes a cell to read a partition, so this is half a gigabyte.
_CELLS_A_CORE = 11_000_000


@dataclass(frozen=True, eq=False)
class Pieces:
    """`get` is the scheduler's entry point. Given a plain graph, it does not optimise it again."""

    graph: dict[Any, Any]
    keys: Sequence[Any]
    get: Callable[..., Any]
    threads: int | None = None  # where the local scheduler must use fewer than it would

    @classmethod
    def of(cls, frame: Any) -> Pieces:
        parts = frame.to_delayed()
        graph, keys = dict(parts[0].dask), [part.key for part in parts]
        _require_live_futures(graph)
        pieces = cls(graph, keys, get_scheduler(collections=[frame]))
        return replace(pieces, threads=pieces._affordable_threads())

    @property
    def cells_in_memory(self) -> int:
        """Of the pandas frames that the graph holds, as after `from_pandas` or `persist`."""
        given = (node.value if isinstance(node, DataNode) else node for node in self.graph.values())
        return sum(value.size for value in given if isinstance(value, pd.DataFrame))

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
        return self._run(self.graph, list(self.keys))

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
            return [self.holding(values) for values in self._run(graph, keys)]
        return [
            Pieces({future.key: future for future in futures}, its, self.get)
            for its, futures in zip(keys, self.get(graph, keys, sync=False), strict=True)
        ]

    def _run(self, graph: dict[Any, Any], keys: list[Any]) -> Any:
        return self.get(graph, keys, **({"num_workers": self.threads} if self.threads else {}))

    def _affordable_threads(self) -> int | None:
        """Fewer partitions are read at once if the first is large, unless the user has chosen."""
        is_default = self.get is named_schedulers["threads"] and not config.get("num_workers", None)
        if not is_default or len(self.keys) <= CPU_COUNT or self.cells_in_memory:
            return None
        (cells,) = replace(self, keys=self.keys[:1]).map(attrgetter("size")).values()
        threads = CPU_COUNT * _CELLS_A_CORE // max(cells, 1)
        return max(threads, 1) if threads < CPU_COUNT else None

    def _apply(self, function: Callable[..., Any], groups: Sequence[Sequence[Any]]) -> Pieces:
        keys = _fresh_keys(len(groups))
        tasks = {
            key: Task(key, function, *map(TaskRef, group))
            for key, group in zip(keys, groups, strict=True)
        }
        return replace(self, graph=self.graph | tasks, keys=keys)


def _require_live_futures(graph: dict[Any, Any]) -> None:
    clients = (getattr(node, "client", None) for node in graph.values())
    if any(client is not None and client.status != "running" for client in clients):
        raise GlmkitError(
            "The Dask frame was persisted on a cluster, and its rows went when the client closed.",
            say("Fit again, and call {save()} or whatever reads the rows before closing it."),
        )


def _fresh_keys(count: int) -> list[tuple[str, int]]:
    name = f"glmkit-{uuid4().hex}"
    return [(name, number) for number in range(count)]


def _fold(merge: Callable[[T, T], T], *values: T) -> T:
    return reduce(merge, values)
