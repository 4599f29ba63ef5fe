"""The lasso and the elastic net, in which whole terms enter as the penalty weakens."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats
from glmkit.engine.group_norms import GroupNorms
from glmkit.engine.penalty_path import MovingFit
from glmkit.engine.problem import Problem
from glmkit.engine.standardising import standardised
from glmkit.engine.tuning import STRENGTHS, PenaltyPath
from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.penalties.elastic_net import ElasticNet
from glmkit.progress import progress_bar
from glmkit.resampling.scheme import Scheme
from glmkit.search.fitter import Fitted
from glmkit.search.selector import Search, Selected, Selector, Trace
from glmkit.search.space import Move, Space, Terms
from glmkit.search.walk import Step
from glmkit.wording import shown

_MOST_FOLDS = 200
# The weakest penalty as a share of the strongest, as in glmnet.
_DEPTH, _DEPTH_IF_WIDE = 1e-4, 1e-2
_RULES = {
    "cv": "had the lowest deviance",
    "1se": "was the greatest with a deviance within one standard error of the lowest",
}


@dataclass(frozen=True)
class Lasso(Selector):
    verb = "lasso"
    path_note = "Terms enter as the penalty weakens. The path ends at the strength of the model."

    criterion: None = field(default=None, init=False)
    strength: str | float = "cv"
    l1_ratio: float = 1.0
    folds: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        strength, ratio = self.strength, self.l1_ratio
        if not (strength in _RULES if isinstance(strength, str) else _within(strength, 1e300)):
            raise GlmkitError(
                say("{strength} is {}.", shown(strength)), "Give 'cv', '1se' or a number above 0."
            )
        if not _within(ratio, 1):
            raise GlmkitError(
                say("{l1_ratio} is {}. Give a number above 0 and up to 1.", shown(ratio)),
                say("For a ridge alone, use {glm(..., penalty=Ridge('cv'))}."),
            )
        if _within(self.folds, np.inf) and self.folds > _MOST_FOLDS:
            raise GlmkitError(
                say("{folds} is past the limit of {}.", _MOST_FOLDS), "Ten are usually enough."
            )
        Scheme(folds=self.folds, seed=self.seed)  # which checks that both are whole numbers

    @property
    def name(self) -> str:
        kind = "lasso" if self.l1_ratio == 1 else "elastic net"
        return f"cross-validated {kind}" if self.strength in _RULES else kind

    def method(self, candidates: str, start: str, goal: str) -> str:
        said = f"The penalty chose among {candidates}, each of which entered whole or not at all."
        if not isinstance(self.strength, str):
            return f"{said} We fixed its strength, which is on the scale of glmnet."
        return (
            f"{said} Its strength, on the scale of glmnet, {_RULES[self.strength]} in "
            f"the cross-validation (seed {self.seed})."
        )

    @np.errstate(all="ignore")
    def run(self, search: Search, *, resample: bool, progress: bool | None = False) -> Selected:
        problem, space = search.problem, search.space
        if not space.intercept:
            raise GlmkitError(
                "The lasso needs an intercept, or its answer would depend on the reference levels.",
                "Take the 0 or -1 out of the formula.",
            )
        path = self._path(problem, space)
        strengths = self._strengths(path)
        path = path.folded(self.folds, self.seed) if self.strength in _RULES else path
        with progress_bar(progress, "Lasso", "strengths") as tick:
            fits, curve = path.follow(strengths, tick)
        chosen = len(fits) - 1
        if curve is not None:
            chosen = curve.best if self.strength == "cv" else curve.simplest
        strength = float(strengths[chosen] if curve else self.strength)
        fits[chosen] = path.exact(fits[chosen], strength)
        strengths = np.append(strengths[:chosen], [strength, *strengths[chosen + 1 : len(fits)]])
        sizes = np.array([path.norms.sizes(fit.theta)[1:] for fit in fits])

        def fitted(terms: Terms, at: int) -> Fitted:
            deviance = 2 * fits[at].measure.loss * problem.totals.weight
            return Fitted(terms, np.sort(space.columns_of(terms)), path.guess(fits[at]), deviance)

        changes = list(_changes(space, sizes[: chosen + 1]))
        steps = [Step(move, fitted(terms, at)) for move, terms, at in changes[:-1]]
        steps.append(Step(changes[-1][0], fitted(changes[-1][1], chosen)))
        ever = np.flatnonzero(sizes.any(axis=0))
        return Selected(
            steps,
            strengths=[float(strengths[at]) for _, _, at in changes],
            penalty=ElasticNet(
                strength, self.l1_ratio, _df(path, fits[chosen], strength), path.folds
            ),
            trace=Trace(strengths, chosen, tuple(ever.tolist()), sizes[:, ever], curve),
        )

    def _path(self, problem: Problem, space: Space) -> PenaltyPath:
        """Group 0 has the intercept and the kept terms. Each term's group follows."""
        free, none = space.columns_of(sorted(space.keep)), np.zeros(0, np.intp)
        groups = [
            (none if term in space.keep else own, space.columns_of(sorted(space.contains[term])))
            for term, own in enumerate(space.columns)
        ]
        transform, ranks = standardised(problem, [(free, none), *groups])
        if not ranks[1:].any():
            raise GlmkitError(
                "The lasso has no candidate to choose.",
                say("Offer some that are not in {keep=}, or fit the model with {glm}."),
            )
        # As in glmnet, the columns with a penalty take on the share of those that are kept.
        weights = np.append(0, np.full(len(groups), (ranks.sum() - 1) / ranks[1:].sum()))
        owners = np.arange(len(ranks)).repeat(ranks * problem.family.predictors)
        ridge = (1 - self.l1_ratio) / _response_unit(problem)
        l1 = weights * self.l1_ratio * np.sqrt(ranks.clip(1))
        norms = GroupNorms(owners, l1, ridge * weights[owners])
        return PenaltyPath.of(problem, transform, norms, free, intercept=True)

    def _strengths(self, path: PenaltyPath) -> Floats:
        """From the weakest that keeps every term out, down to any strength that was given."""
        problem, norms = path.loss.problem, path.norms
        top = max((norms.sizes(path.score)[1:] / norms.l1[1:]).max() * (1 + 1e-9), 1e-100)
        depth = _DEPTH if problem.totals.rows >= problem.rows.layout.width else _DEPTH_IF_WIDE
        strengths = np.geomspace(top, depth * top, STRENGTHS)
        if isinstance(self.strength, str):
            return strengths
        return np.append(strengths[strengths > self.strength], self.strength)


def _within(value: object, most: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) <= most


def _response_unit(problem: Problem) -> float:
    """For least squares, the response's spread. Without it, its units would change the mixture."""
    if not problem.family.quadratic:
        return 1.0
    spread = linalg.triangle(problem.gram.factor[:, [0, -1]])[1:, 1]
    return float(np.linalg.norm(spread) / np.sqrt(problem.totals.weight)) or 1.0


def _changes(space: Space, sizes: Floats) -> Iterator[tuple[Move | None, Terms, int]]:
    """Each move, the terms after it, and its place on the path. A term brings those within it."""
    terms = space.in_order(sorted(space.keep))
    yield None, terms, 0
    for at, row in enumerate(sizes):
        entered = np.argsort(-row)[: np.count_nonzero(row)].tolist()
        within = (part for term in entered for part in (*sorted(space.contains[term]), term))
        wanted, present = dict.fromkeys([*space.keep, *within]), set(terms)
        moves = [Move(term, False, 0) for term in reversed(terms) if term not in wanted]
        for move in moves + [Move(term, True, 0) for term in wanted if term not in present]:
            terms = space.after(terms, move)
            yield move, terms, at


def _df(path: PenaltyPath, fit: MovingFit, strength: float) -> float:
    """The trace of the hat matrix, which for single columns under the lasso is their number."""
    norms = path.norms.times(strength)
    descent = norms.descent(fit.theta, fit.measure.score)
    at = np.flatnonzero(((descent.sizes > 0) | ~norms.has_corner)[norms.groups])
    information = path.loss.hessian(0, fit.theta, at)
    total = information + norms.curvature(at, descent)
    return round(float((np.linalg.pinv(total, 1e-12, hermitian=True) * information).sum()), 6)
