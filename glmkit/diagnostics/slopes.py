"""Whether a term has the same effect at every threshold, as an ordinal model assumes.

Each term gets a score test against slopes that vary by threshold, along a line or a parabola.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import special

from glmkit.design import Design
from glmkit.diagnostics.results import Finding
from glmkit.engine.arrays import Floats
from glmkit.engine.rows import for_each_row
from glmkit.fitting.prediction import linear_predictor
from glmkit.fitting.record import Record
from glmkit.inference.information import in_slices
from glmkit.messages import say
from glmkit.wording import listed

# The chance of a false alarm, for all the terms together.
_LEVEL = 0.04
_MOST_COLUMNS = 500


def unequal_slopes(record: Record, design: Design, notes: list[str]) -> Iterator[Finding]:
    terms, width, fit = record.recipe.terms, len(record.recipe.labels), record.fit
    if not (record.family.surplus and terms):
        return
    if record.shrunk or fit.separated or width > _MOST_COLUMNS:
        notes.append(
            "Not checked: whether effects are the same at every threshold, which needs plain, "
            f"finite estimates of at most {_MOST_COLUMNS} columns."
        )
        return
    count = record.family.predictors
    shapes = np.vander(np.linspace(-1, 1, count), min(count, 3), increasing=True).T
    score, information, scatter = _sums(record, design, shapes)
    # Those of the model itself: the intercept in any shape, and each column's one slope.
    places = np.arange(len(score)).reshape(width, len(shapes))
    own = np.union1d(places[0], np.delete(places[:, 0], list(fit.aliases)))
    shares = np.linalg.lstsq(information[np.ix_(own, own)], information[own], rcond=1e-10)[0]
    unequal = []
    for term in terms:
        tested = places[term.columns, 1:].ravel()
        net = np.zeros((len(tested), len(score)))
        net[:, tested], net[:, own] = np.eye(len(tested)), -shares[:, tested].T
        # The model's variance guards against empty cells, and the rows' own against its faults.
        (gain, chance), (_, robust) = (
            _test(net @ score, net @ spread @ net.T) for spread in (information, scatter)
        )
        # With enough rows, a difference is sure long before it matters.
        matters = gain > 0.02 * (fit.null_deviance - fit.deviance)
        if matters and max(chance, robust) < _LEVEL / len(terms):
            unequal.append(term.name)
    if unequal:
        yield Finding(
            "unequal slopes",
            f"the effect of {listed(unequal)} is not the same at every threshold, as the model "
            "assumes, so its one estimate is only an average.",
            say("Compare {family='multinomial'}, which gives each class its own effects."),
            serious=False,
        )


def _sums(record: Record, design: Design, shapes: Floats) -> tuple[Floats, Floats, Floats]:
    """The score of each column in each shape, its information, and its observed scatter."""
    family, recipe, count = record.family, record.recipe, len(shapes)
    size, start = len(recipe.labels) * count, 0
    score, information, scatter = np.zeros(size), np.zeros((size, size)), np.zeros((size, size))
    clusters = np.zeros(0, np.intp) if recipe.cluster is None else design.clusters(recipe.cluster)
    totals, centre = np.zeros((clusters.max(initial=-1) + 1, size)), None
    for part in in_slices(design.held, max(size, family.classes**2)):
        columns = for_each_row(part, lambda matrix, block: matrix.transposed())
        centre = columns[1:].mean(axis=1, keepdims=True) if centre is None else centre
        columns = np.vstack([columns[:1], columns[1:] - centre])
        eta, weights = linear_predictor(record, part), part.row_weights
        mean = family.mean(eta).clip(1e-300)
        # What each shape's score would be, were the row in each class.
        pulls = np.einsum("sk,ckn->scn", shapes, family.jacobian(eta)) / mean
        expected = np.einsum("scn,tcn->stn", pulls * mean * weights, pulls)
        for s, t in np.ndindex(count, count):
            information[s::count, t::count] += columns * expected[s, t] @ columns.T
        seen = pulls[:, part.y.astype(np.intp), np.arange(len(part))] * weights
        rows = (columns[:, None] * seen).reshape(size, -1)
        score += rows.sum(axis=1)
        if clusters.size:
            np.add.at(totals, clusters[start : (start := start + len(part))], rows.T)
        else:
            scatter += rows / (1.0 if part.repeats is None else part.repeats) @ rows.T
    unit = 1 / np.sqrt(np.where(information.diagonal() > 0, information.diagonal(), 1))
    units = np.outer(unit, unit)
    return score * unit, information * units, (scatter + totals.T @ totals) * units


def _test(score: Floats, variance: Floats) -> tuple[float, float]:
    """The statistic and its p-value, over the directions that the rows can tell apart."""
    values, vectors = np.linalg.eigh(variance)
    used = values > 1e-9
    statistic = float(((score @ vectors[:, used]) ** 2 / values[used]).sum())
    return statistic, float(special.chdtrc(used.sum(), statistic)) if used.any() else 1.0
