"""A search in a file: its history, what selective intervals need, and any averaged models."""

from __future__ import annotations

from dataclasses import fields
from functools import partial
from typing import Any

from glmkit.engine.mixture import Mixture
from glmkit.engine.tuning import Curve
from glmkit.fitting.history import PathStep, RankedModel, SearchHistory
from glmkit.fitting.record import Origin
from glmkit.fitting.selection_event import Hurdle, SelectionEvent
from glmkit.saving.fields import NULL, Fields, picked
from glmkit.search.selector import Trace
from glmkit.selectors import SELECTORS

_SCORES = ("df", "deviance", "criterion")


def write_search(history: SearchHistory) -> dict[str, Any]:
    saved = {
        **picked(history, "criterion", "candidates", "proven", "floor", "mean_charge"),
        "path": [picked(step, "action", "term", *_SCORES) for step in history.path],
        "ranking": [picked(model, "terms", *_SCORES) for model in history.ranking],
        "excluded": [{"term": term, "reason": why} for term, why in history.excluded.items()],
    }
    if history.trace:
        saved["trace"] = picked(history.trace, "strengths", "chosen", "terms", "sizes", "curve")
    return saved


def read_search(saved: Fields, origin: Origin, event: SelectionEvent | None) -> SearchHistory:
    path = tuple(
        PathStep(step.text("action", ("start", "add", "drop")), step.text("term"), *_scores(step))
        for step in saved.parts("path")
    )
    ranking = (RankedModel(x.items("terms", str), *_scores(x)) for x in saved.parts("ranking"))
    saved.require(bool(path), "path")
    saved.require(saved.number("mean_charge") > 0, "mean_charge")
    saved.require(origin.verb in SELECTORS, "function")
    selector: Any = SELECTORS[origin.verb]
    names = [field.name for field in fields(selector) if field.name in origin.options]
    return SearchHistory(
        selector=selector(**{name: origin.options[name] for name in names}),
        criterion=saved.text("criterion"),
        candidates=saved.whole("candidates"),
        path=path,
        ranking=tuple(ranking),
        proven=saved.get("proven", bool, NULL),
        floor=None if saved.is_null("floor") else saved.number("floor"),
        mean_charge=saved.number("mean_charge"),
        saved_event=event,
        reasons={out.text("term"): out.part("reason").note() for out in saved.parts("excluded")},
        trace=_trace(saved.part("trace")) if "trace" in saved.values else None,
    )


def _scores(model: Fields) -> tuple[int, float, float]:
    return model.whole("df"), model.number("deviance"), model.number("criterion")


def _trace(saved: Fields) -> Trace[str]:
    strengths, terms = saved.array("strengths", None), saved.items("terms", str)
    count = len(strengths)
    chosen, sizes = saved.whole("chosen", below=count), saved.array("sizes", count, len(terms))
    curve = None if saved.is_null("curve") else Curve(*saved.array("curve", 2, count))
    return Trace(strengths, chosen, terms, sizes, curve)


def write_event(event: SelectionEvent) -> dict[str, Any]:
    return {"candidates": event.candidates, "hurdles": list(map(vars, event.hurdles))}


def read_event(saved: Fields, size: int) -> SelectionEvent:
    hurdles = tuple(_hurdle(each, size) for each in saved.parts("hurdles"))
    return SelectionEvent(hurdles, saved.whole("candidates", least=int(bool(hurdles))))


def _hurdle(saved: Fields, size: int) -> Hurdle:
    array = partial(saved.array, finite=True)
    roots, margins = array("roots", None), array("margins", None)
    theirs = array("rival_roots", len(margins), None)
    overlaps = array("overlaps", *theirs.shape, len(roots))
    return Hurdle(roots, array("slopes", len(roots), size), margins, theirs, overlaps)


def read_mixture(saved: Fields, history: SearchHistory | None, size: int) -> Mixture:
    saved.require(history is not None and bool(history.ranking), "members")
    assert history is not None
    members = saved.array("members", len(history.ranking), size, finite=True)
    return Mixture(history.weights, members, largest=saved.array("largest", 2, size))
