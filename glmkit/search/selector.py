"""What every selector provides, what it runs on, and what it finds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

from glmkit.engine.arrays import Floats
from glmkit.engine.mixture import Mixture
from glmkit.engine.penalty import Penalty
from glmkit.engine.problem import Problem
from glmkit.engine.tuning import Curve
from glmkit.search.criteria import PValues
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.rehearsal import rehearse
from glmkit.search.rules import CriterionOption, Rule, checked_criterion, rule_for
from glmkit.search.space import Space, Terms
from glmkit.search.walk import Step, walk

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Search:
    """Some rows, the models that may be chosen for them, and the way to judge those."""

    problem: Problem
    space: Space
    start: Terms
    criterion: CriterionOption | None
    quasi: bool  # whether the criterion is divided by a dispersion

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter(self.problem, self.space)

    @cached_property
    def rule(self) -> Rule:
        assert self.criterion is not None
        return rule_for(self.criterion, self.problem, self.space, quasi=self.quasi)

    def steps(self, *, adds: bool = True, drops: bool = True) -> Iterator[Step]:
        fitter, rule, start = self.fitter, self.rule, self.start
        answered = rehearse(fitter, rule, start, drops=drops) if adds else {}
        return walk(fitter, rule, start, adds=adds, drops=drops, answered=answered)


@dataclass(frozen=True, eq=False)
class Trace(Generic[T]):
    """A penalty's path, from the strongest down. `sizes` has a column for each of the `terms`."""

    strengths: Floats
    chosen: int  # the place of the model's strength
    terms: tuple[T, ...]  # those that ever enter, as numbers or as labels
    sizes: Floats
    curve: Curve | None  # None where the strength was given


@dataclass(frozen=True, eq=False)
class Selected:
    """The last of the `steps` is the chosen model."""

    steps: Sequence[Step]
    ranking: Sequence[tuple[float, Fitted]] = ()  # the best models, with their criteria
    proven: bool | None = None  # None where no proof is sought
    floor: float | None = None  # if unproven, a criterion that no model is under
    mixture: Mixture | None = None  # the ranked models, if they are to be averaged
    # Where a penalty chose: each step's strength, the penalty that the last has met, and its path.
    strengths: Sequence[float] = ()
    penalty: Penalty | None = None
    trace: Trace[int] | None = None

    @property
    def end(self) -> Fitted:
        return self.steps[-1].fitted


@dataclass(frozen=True)
class Selector(ABC):
    """Its `verb` and its fields, which are options of that function, are its saved form."""

    verb: ClassVar[str]
    # Whether it needs a fit of the model with every candidate.
    fits_largest: ClassVar[bool] = False
    # Whether a term is in its model for having passed a hurdle, which intervals must allow for.
    chooses: ClassVar[bool] = True
    # For the table of its path, where that needs explaining.
    path_note: ClassVar[str] = ""

    criterion: CriterionOption | None = "aic"

    def __post_init__(self) -> None:
        object.__setattr__(self, "criterion", checked_criterion(self.criterion))

    @abstractmethod
    def run(self, search: Search, *, resample: bool, progress: bool | None = False) -> Selected:
        """On a `resample`, only the chosen model is wanted."""

    @property
    @abstractmethod
    def name(self) -> str:
        """Such as "stepwise selection"."""

    @abstractmethod
    def method(self, candidates: str, start: str, goal: str) -> str:
        """A sentence for a paper's methods, from phrases such as "12 candidate terms"."""

    def ranking_note(
        self,
        criteria: Sequence[float],
        criterion: str,
        candidates: int,
        charge: float,
        proven: bool,
    ) -> str:
        """What its list of models is known to hold."""
        return ""

    @property
    def adds(self) -> bool:
        """Whether a term outside the first model can enter."""
        return True

    @property
    def drops(self) -> bool:
        """Whether a term in the model can leave."""
        return True

    @property
    def r_direction(self) -> str | None:
        """The direction in which R's `step` makes the same search, if it can."""
        return None

    @property
    def penalises(self) -> bool:
        """Whether a penalty chooses the terms and gives the estimates, with no criterion."""
        return self.criterion is None

    @property
    def by_tests(self) -> bool:
        return isinstance(self.criterion, PValues)
