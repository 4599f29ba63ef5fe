"""What every penalty provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from glmkit.engine.arrays import Floats
from glmkit.engine.jobs import Job
from glmkit.engine.newton import Iterate
from glmkit.engine.objective import Objective, Point
from glmkit.engine.rows import Rows
from glmkit.engine.submodel import Guess, Submodel


class Penalty(ABC):
    """A frozen dataclass. Its `kind` and its fields are its saved form."""

    kind: ClassVar[str]
    # Whether it biases the estimates on purpose. They then depend on the columns' units, exist
    # for aliased columns and for more columns than rows, and have no errors or tests.
    shrinks: ClassVar[bool]

    @property
    @abstractmethod
    def label(self) -> str:
        """For a table's notes, such as "Ridge penalty of strength 1"."""

    @property
    def stages(self) -> tuple[Penalty | None, ...]:
        """The penalties of the fits that lead to this one. Each is the guess of the next."""
        return (self,)

    @property
    def method_call(self) -> str | None:
        """The call on a fitted model that applies it, if it is not an option of the fit."""
        return None

    def in_r(self, family: Any) -> tuple[str, ...] | None:
        """What R's glm needs for the same fit, or None if it has no such fit."""
        return None

    @abstractmethod
    def estimator(self, plain: str, intercept: bool) -> str:
        """For a paper's methods, where the unpenalised fit would be by `plain`."""

    def check(self, family: Any, *, descent: bool) -> None:  # noqa: B027
        """Raise an error for a family, or a use of gradient descent, that it does not suit."""

    def tuned(self, rows: Rows, family: Any, intercept: bool) -> Penalty:
        """With any setting that it leaves to the data chosen from these rows."""
        return self

    @abstractmethod
    def objective(self, model: Submodel, intercept: bool) -> Objective:
        """The penalised deviance."""

    def solve(self, model: Submodel, intercept: bool, guesses: Sequence[Guess]) -> Job[Iterate]:
        accuracy = model.problem.accuracy(exact=True)
        return model.solve(accuracy, guesses, objective=self.objective(model, intercept))

    def information(self, model: Submodel, intercept: bool) -> Floats | float:
        """What it adds to the information of the coefficients, as leverages need."""
        return 0.0

    @abstractmethod
    def degrees_of_freedom(
        self, model: Submodel, intercept: bool, point: Point, information: Floats
    ) -> float:
        """The effective number of coefficients at a solution."""
