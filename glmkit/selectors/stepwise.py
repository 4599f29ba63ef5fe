"""Stepwise selection."""

from __future__ import annotations

from dataclasses import dataclass

from glmkit.errors import GlmkitError
from glmkit.progress import progress_bar
from glmkit.search.selector import Search, Selected, Selector
from glmkit.wording import nearest

_METHODS = {
    "both": "stepwise selection in both directions",
    "forward": "forward selection",
    "backward": "backward elimination",
}


@dataclass(frozen=True)
class Stepwise(Selector):
    verb = "stepwise"

    direction: str = "both"

    def __post_init__(self) -> None:
        super().__post_init__()
        direction = str(self.direction).strip().lower()
        if direction not in _METHODS:
            hint = nearest(direction, _METHODS)
            raise GlmkitError(f"There is no direction {self.direction!r}. {hint}")
        object.__setattr__(self, "direction", direction)

    def run(self, search: Search, *, resample: bool, progress: bool | None = False) -> Selected:
        steps = []
        with progress_bar(progress, "Stepwise search", "steps") as tick:
            for step in search.steps(adds=self.adds, drops=self.drops):
                steps.append(step)
                tick()
        return Selected(steps)

    @property
    def name(self) -> str:
        return f"{'stepwise' if self.direction == 'both' else self.direction} selection"

    def method(self, candidates: str, start: str, goal: str) -> str:
        method = _METHODS[self.direction]
        return f"We chose among {candidates} by {method}, starting from {start} and {goal}."

    @property
    def adds(self) -> bool:
        return self.direction != "backward"

    @property
    def drops(self) -> bool:
        return self.direction != "forward"

    @property
    def r_direction(self) -> str:
        return self.direction
