"""Splitting rows into a training set and a test set."""

from __future__ import annotations

from collections.abc import Hashable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from glmkit.data.cells import check_names, places_of
from glmkit.design import as_frame, is_dask
from glmkit.design.roles import column_name
from glmkit.engine.arrays import Indices
from glmkit.errors import GlmkitError
from glmkit.labels import members
from glmkit.messages import say

_PARTS = ("train", "test")


def split(
    data: Any, train_size: float, *, seed: int, stratify: Hashable | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Shuffle the rows into (train, test), as scikit-learn's `train_test_split` does for this seed.

    Args:
        data: A table in memory.
        train_size: A number of rows, or a share below 1.
        seed: Fixes the shuffle.
        stratify: A column whose values keep their shares in both sets.

    Returns:
        The training rows and the test rows, each with its own index labels.

    Example:
        >>> train, test = glmkit.split(glmkit.datasets.load("birthwt"), 0.7, seed=1, stratify="low")
        >>> len(train), len(test)
        (132, 57)
    """
    frame = as_frame(data)
    if is_dask(frame):
        raise GlmkitError(
            say("{split()} needs the rows in memory. For Dask, use {data.random_split()}.")
        )
    if not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise GlmkitError(say("{seed} is {}. Give a whole number from 0, such as 1.", repr(seed)))
    size, random = _train_rows(train_size, len(frame)), np.random.RandomState(seed)
    if stratify is None:
        test, train = np.split(random.permutation(len(frame)), [len(frame) - size])
    else:
        train, test = _stratified(_strata(frame, stratify), size, random)
    first, second = frame.take(train), frame.take(test)
    column = None if stratify is None else str(stratify)
    # So that a report can say how to repeat the run. Both parts get the same mark, since pd.concat
    # drops all of `attrs` if any differs, and with it the credit and the word "simulated".
    for part in first, second:
        call = {"seed": int(seed), "train_size": size, "stratify": column}
        part.attrs["split"] = call | {"train": _outline(first), "test": _outline(second)}
    return first, second


def split_of(data: Any) -> dict[str, Any] | None:
    """The split that made these rows, with the `part` that they are: train, test or other."""
    mark = data.attrs.get("split") if isinstance(data, pd.DataFrame) else None
    if not (isinstance(mark, dict) and {"seed", "train_size", "stratify", *_PARTS} <= set(mark)):
        return None
    # Parts of different sizes can be told apart even under a new index.
    enough = 1 if mark["train"][0] != mark["test"][0] else None
    parts = [name for name in _PARTS if mark[name][:enough] == _outline(data)[:enough]]
    call = {name: mark[name] for name in ("seed", "train_size", "stratify")}
    return call | {"part": parts[0] if len(parts) == 1 else "other"}


def _outline(part: pd.DataFrame) -> list[str]:
    """The number of rows, and the first few of their labels."""
    return [str(item) for item in (len(part), *part.index[:5])]


def _train_rows(train_size: Any, rows: int) -> int:
    size = 0
    if isinstance(train_size, Integral) and not isinstance(train_size, bool):
        size = int(train_size)
    elif isinstance(train_size, Real) and 0 < float(train_size) < 1:
        size = int(float(train_size) * rows)
    if not 0 < size < rows:
        raise GlmkitError(
            say("{train_size} is {}, which", repr(train_size)),
            f"does not leave some of the {rows:,} rows for each set.",
            "Give a whole number of rows, or a share such as 0.7.",
        )
    return size


def _strata(frame: pd.DataFrame, name: Any) -> Indices:
    name, places = column_name(name, "stratify"), places_of(frame)
    check_names([name], places)
    # Rows without a value form a stratum of their own, so that none is lost.
    return pd.factorize(frame.iloc[:, places[name]].to_numpy(), sort=True, use_na_sentinel=False)[0]


def _stratified(
    strata: Indices, size: int, random: np.random.RandomState
) -> tuple[Indices, Indices]:
    counts = np.bincount(strata)
    exact = counts / counts.sum() * size
    taken = np.floor(exact).astype(np.intp)
    # The largest remainders get the rows that are left, and lots are drawn among equal ones.
    remainders = exact - taken
    for remainder in np.unique(remainders)[::-1]:
        if short := size - taken.sum():
            equal = np.flatnonzero(remainders == remainder)
            taken[random.choice(equal, min(len(equal), short), replace=False)] += 1
    pairs = [
        np.split(random.permutation(rows), [n])
        for rows, n in zip(members(strata), taken, strict=True)
    ]
    train, test = (random.permutation(np.concatenate(sets)) for sets in zip(*pairs, strict=True))
    return train, test
