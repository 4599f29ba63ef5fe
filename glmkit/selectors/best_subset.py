"""The best subset, by branch and bound from the stepwise model."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real

from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.messages import say
from glmkit.progress import is_shown, progress_bar
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.rules import ByCriterion
from glmkit.search.selector import Search, Selected, Selector
from glmkit.search.space import Move
from glmkit.search.subsets import Shortlist, explore
from glmkit.search.walk import Step
from glmkit.selectors.stepwise import Stepwise
from glmkit.wording import counted, shown

_SECONDS_BEFORE_WARNING = 10
_WAY_OUT = say("Ctrl-C gives the best so far; {time_limit=} sets a limit.")


@dataclass(frozen=True)
class BestSubset(Selector):
    verb = "best_subset"
    name = "best subset"
    fits_largest = True
    path_note = "The path is the stepwise search, then any moves on to the best subset."

    top: int = 5
    time_limit: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        top, limit = self.top, self.time_limit
        if not (isinstance(top, Integral) and top > 0):
            raise GlmkitError(
                say("{top} is {}.", shown(top)), "Give the number of models to list, such as 5."
            )
        if limit is not None and not (isinstance(limit, Real) and limit > 0):
            raise GlmkitError(
                say("{time_limit} is {}.", shown(limit)), "Give seconds above 0, or no limit."
            )
        if self.by_tests:
            raise GlmkitError(
                say("P-values do not rank models. Give {best_subset} a criterion like 'bic'.")
            )

    def method(self, candidates: str, start: str, goal: str) -> str:
        return f"We searched the subsets of {candidates} by branch and bound, {goal}."

    def distance(self, candidates: int, charge: float) -> float:
        """How far behind the best a model can be, and still be ranked."""
        return inf

    def ranking_note(
        self,
        criteria: Sequence[float],
        criterion: str,
        candidates: int,
        charge: float,
        proven: bool,
    ) -> str:
        if not proven:
            return "Not proven: the search was cut short, and a better model may exist."
        among = counted(candidates, "candidate")
        return f"Proven: no other model of the {among} has a lower {criterion}."

    def run(self, search: Search, *, resample: bool, progress: bool | None = False) -> Selected:
        greedy = Stepwise(self.criterion).run(search, resample=resample, progress=progress)
        assert isinstance(search.rule, ByCriterion)
        size, space = 1 if resample else self.top, search.space
        distance = self.distance(len(space.columns), space.mean_charge)
        shortlist = Shortlist(search.fitter, search.rule.criterion, size, distance)
        shortlist.offer(greedy.end)
        search.fitter.problem.rows.run(shortlist.offer_neighbours(greedy.end))
        try:
            proven = self._explore(shortlist, progress)
        except KeyboardInterrupt:
            if resample or not shortlist.models:
                raise
            proven = False
        value, best = shortlist.models[0]
        steps = [*greedy.steps, *_steps_between(search.fitter, greedy.end, best)]
        floor = None if proven else min(shortlist.floor, value)
        return Selected(steps, shortlist.models, proven, floor)

    def _explore(self, shortlist: Shortlist, progress: bool | None) -> bool:
        """Whether the shortlist was proven in time."""
        started = time.monotonic()
        # Where no bar shows, as in a notebook, a search that may never end says so once.
        silent = progress is None and not is_shown(progress) and self.time_limit is None
        with progress_bar(progress, "Best subset", "models") as tick:
            for count in explore(shortlist):
                if not shortlist.models:
                    continue
                spent, gap = time.monotonic() - started, shortlist.models[0][0] - shortlist.floor
                if spent > (self.time_limit or inf):
                    return False
                tick(count, say("gap to the bound {}. {}", f"{max(gap, 0):,.1f}", _WAY_OUT))
                if silent and spent > _SECONDS_BEFORE_WARNING:
                    silent = False
                    warnings.warn(GlmkitWarning(_state(spent, gap), _WAY_OUT), stacklevel=1)
        return True


def _state(seconds: float, gap: float) -> str:
    state = "the best subset is known, but the list of those after it is not yet whole"
    if gap > 0:
        state = f"the best subset is not yet proven: its criterion is {gap:,.1f} above the bound"
    return f"After {seconds:.0f} seconds {state}. The rest may take very long."


def _steps_between(fitter: Fitter, current: Fitted, best: Fitted) -> Iterator[Step]:
    """The legal moves that lead on from the stepwise model to the best one."""
    changes = [(term, False) for term in reversed(current.terms) if term not in best.terms]
    changes += [(term, True) for term in best.terms if term not in current.terms]
    for term, adds in changes:
        move = Move(term, adds, 0)
        current = fitter.problem.rows.run(fitter.fit(fitter.space.after(current.terms, move)))
        yield Step(move, current)
