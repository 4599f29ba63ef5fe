"""Standardised means along one column."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from glmkit.data.columns import as_dates
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.averages import Population
from glmkit.inference.choices import Inference, event_of
from glmkit.inference.means import Grid, classes_of
from glmkit.inference.settings import Settings
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import (
    mean_title,
    response_title,
    term_title,
)
from glmkit.tables.lines import given_labels

_MOST_AVERAGED = 20_000
_MOST_LEVELS = 60
_POINTS = 41
# The rug, whose ends are the curve's. Beyond them a few rows would take up most of the axis.
_PERCENTILES = [k / 100 for k in range(1, 100)]


def effect(
    model: HasRecord,
    x: str,
    *,
    by: str | None = None,
    values: Any = None,
    level: float = 0.95,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """The standardised mean along a number or at each level of a factor, with its intervals.

    Args:
        model: A model that holds its rows in memory.
        x: The column to draw along.
        by, level: As in `Model.means`. Each value of `by` gets a colour.
        values: As in `Model.means`. A curve runs from the least of them to the greatest.
        labels: Other names for columns and levels: `{"lwt": "Weight", "smoke[1]": "Smoker"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.

    Example:
        >>> model = glmkit.glm("low ~ lwt * smoke", glmkit.datasets.load("birthwt"))
        >>> glmkit.plots.effect(model, "lwt", by="smoke", labels={"lwt": "Weight"}).get_xlabel()
        'Weight'
    """
    given = given_labels(labels)
    # Here a number's values can be named too, though a table has no row for them.
    titles = {key: given.pop(key) for key in list(given) if key.startswith((f"{x}[", f"{by}["))}
    record, asked = canvas.record_of(model, given), Inference(level)
    titles = record.origin.labels | titles
    everyone = Population.of(record, say("{effect()}"))
    ends = _PERCENTILES[0], _PERCENTILES[-1]
    grid, places, rug = _along(Grid.of(everyone, x, by, values, ends))
    grid = replace(grid, population=everyone.sample(_MOST_AVERAGED))
    groups = _texts(titles, grid.by) if grid.by else [""]
    series = list(product(groups, classes_of(record) or [""]))
    canvas.check_classes(by or record.recipe.response.name, len(series))
    found = grid.means(asked)
    figures = np.array([found[name] for name in ("estimate", "conf_low", "conf_high")])
    figures = figures.reshape(3, len(groups), len(places), -1).swapaxes(2, 3)
    figures = figures.reshape(3, len(series), len(places))
    if np.isnan(figures[0]).all():
        raise GlmkitError(say("The data does not fix the effect of {}. See {check()}.", repr(x)))

    ax, entries = canvas.axes(ax), []
    for k, names in enumerate(series):
        mean, low, high = figures[:, k]
        if rug is None:
            at = places + 0.4 * ((k + 0.5) / len(series) - 0.5)
            line = canvas.marks(ax, at, mean, "effect")
            ax.vlines(at, low, high, color=line.get_color(), linewidth=1.6)
        else:
            line = canvas.curve(ax, places, mean, "effect")
            ax.fill_between(places, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        entries.append((line, canvas.entry(*names)))
    across = term_title(grid.column.variable.name, titles)
    if rug is None:
        canvas.name_axis(ax.xaxis, across, _texts(titles, grid.column))
        ax.set_xlim(-0.5, len(places) - 0.5)
    else:
        ax.vlines(rug, 0, 0.025, transform=ax.get_xaxis_transform(), color=canvas.INK, lw=0.6)
        canvas.name_axis(ax.xaxis, across, dates=x in record.recipe.calculator.dates)
    ax.set_ylabel(mean_title(record))
    _fit_axis(ax, record, figures, is_curve=rug is not None)
    if len(series) > 1:
        title = term_title(grid.by.variable.name, titles) if grid.by else None
        response = response_title(record) if classes_of(record) else None
        place = "beside" if len(series) > 2 else "best"
        canvas.legend(ax, entries, title=canvas.entry(title, response), loc=place)

    rows = f"a random {_MOST_AVERAGED:,} of " * (grid.population is not everyone) + "the rows used"
    note = f"Means are standardised to {rows}"
    if np.isfinite(figures[1:]).any():
        note += f", with {100 * level:g}% confidence intervals"
        note += " that allow for the search" * bool(event_of(record, asked))
    notes = [f"{note}.", "Ticks mark the percentiles of the rows." * (rug is not None)]
    return canvas.finish(ax, record.origin.simulated, notes)


def _along(grid: Grid) -> tuple[Grid, Floats, Floats | None]:
    """The grid to draw and its places on the axis. A curve also has a rug, and points have none."""
    column, population = grid.column, grid.population
    name, count = column.variable.name, len(column.values)
    is_number = not column.variable.levels
    rug = Settings.of(population, name, None, _PERCENTILES).numbers if is_number else np.zeros(0)
    if len(rug) <= 2 or count == 1:
        if count > _MOST_LEVELS:
            raise GlmkitError(
                f"{name!r} has {count:,} levels, and this plot has room for {_MOST_LEVELS}.",
                say("Choose some with {values=}."),
            )
        return grid, np.arange(count, dtype=np.float64), None
    places = np.linspace(column.numbers.min(), column.numbers.max(), _POINTS)
    is_date = name in population.record.recipe.calculator.dates
    column = Settings.of(population, name, as_dates(places) if is_date else places)
    return replace(grid, column=column), places, rug[(rug >= places[0]) & (rug <= places[-1])]


def _texts(labels: Mapping[str, str], settings: Settings) -> list[str]:
    return [labels.get(f"{settings.variable.name}[{text}]", text) for text in settings.texts]


def _fit_axis(ax: Axes, record: Record, figures: Floats, *, is_curve: bool) -> None:
    """To the means and most of their intervals, so that one wild limit does not flatten them."""
    means, limits = (each[np.isfinite(each)] for each in (figures[0], figures[1:]))
    if record.family.link == "log" and means.max() > 10 * means.min() > 0:
        ax.set(yscale="log", ylabel=f"{ax.get_ylabel()} (log scale)")
        steps = (1, 2, 5) if means.max() < 1e3 * means.min() else (1,)
        ax.yaxis.set(major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter())
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    elif is_curve and len(limits):
        reach = max(np.ptp(means), 2 * np.nanmedian(figures[2] - figures[1]))
        low, high = ax.get_ylim()
        ax.set_ylim(max(low, means.min() - reach), min(high, means.max() + reach))
