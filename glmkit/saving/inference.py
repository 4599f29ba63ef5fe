"""What errors and intervals need beyond the fit, on its way into a file and out of one."""

from __future__ import annotations

from typing import Any

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.mixture import Mixture
from glmkit.fitting.history import SearchHistory
from glmkit.fitting.record import Record
from glmkit.fitting.robust import RobustCovariance
from glmkit.fitting.selection_event import Hurdle, SelectionEvent
from glmkit.inference.choices import why_no_errors
from glmkit.saving.fields import Fields, numbers

_NULL = type(None)


def write_inference(record: Record) -> dict[str, Any]:
    """The file's `inference` section."""
    history, robust, mixture = record.search_history, record.robust, record.mixture
    event = None if history is None or why_no_errors(record) else history.event
    return {
        "robust": robust
        and {
            "root": numbers(robust.root),
            "df": numbers(np.atleast_1d(robust.df)),
            "kind": robust.kind,
            "cluster": robust.cluster,
            "clusters": robust.clusters,
        },
        "selection": event
        and {
            "candidates": int(event.candidates),
            "hurdles": [
                {name: numbers(values) for name, values in vars(hurdle).items()}
                for hurdle in event.hurdles
            ],
        },
        "copies": record.copies,
        "averaged": mixture
        and {"members": numbers(mixture.members), "largest": numbers(np.array(mixture.largest))},
        "wald_tests_in_table": record.summary_has_wald_tests,
    }


def read_robust(section: Fields, size: int) -> RobustCovariance | None:
    """For a model of `size` coefficients."""
    if section.is_null("robust"):
        return None
    saved = section.part("robust")
    df = saved.vector("df", 1 if len(saved.get("df", list)) == 1 else size)
    saved.require(bool((df > 0).all()), "df")
    kind, cluster = saved.get("kind", str, _NULL), saved.get("cluster", str, _NULL)
    clusters = None if cluster is None else saved.whole("clusters", least=2)
    root = _array(saved, "root", size, None)
    return RobustCovariance(root, df if len(df) > 1 else df.item(), kind, cluster, clusters)


def read_event(section: Fields, size: int) -> SelectionEvent | None:
    """For a model of `size` coefficients."""
    if section.is_null("selection"):
        return None
    saved = section.part("selection")
    hurdles = tuple(_hurdle(each, size) for each in saved.parts("hurdles"))
    return SelectionEvent(hurdles, saved.whole("candidates", least=int(bool(hurdles))))


def read_mixture(section: Fields, history: SearchHistory | None, size: int) -> Mixture | None:
    """The coefficients of each of the ranked models, if they were averaged."""
    if section.is_null("averaged"):
        return None
    section.require(history is not None and bool(history.ranking), "averaged")
    assert history is not None
    saved = section.part("averaged")
    members = _array(saved, "members", len(history.ranking), size)
    return Mixture(history.weights, members, largest=saved.matrix("largest", 2, size))


def _hurdle(saved: Fields, size: int) -> Hurdle:
    roots, margins = _array(saved, "roots", None), _array(saved, "margins", None)
    theirs = _array(saved, "rival_roots", len(margins), None)
    overlaps = _array(saved, "overlaps", *theirs.shape, len(roots))
    return Hurdle(roots, _array(saved, "slopes", len(roots), size), margins, theirs, overlaps)


def _array(saved: Fields, name: str, *shape: int | None) -> Floats:
    """Nested lists of finite numbers. A length of None may be any."""
    try:
        values = np.array(saved.get(name, list), dtype=np.float64)
        values = values.reshape(
            [values.shape[at] if n is None else n for at, n in enumerate(shape)]
        )
    except (IndexError, TypeError, ValueError):
        values = np.array(np.nan)
    saved.require(bool(np.isfinite(values).all()), name)
    return values
