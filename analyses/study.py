"""What the studies share: their choice of data, their printed lesson and their folder."""

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
import wcwidth
from matplotlib import pyplot
from matplotlib.axes import Axes

import glmkit
from glmkit.tables import from_frame, number

WIDTH = 80


class Study:
    """One run of a study. The script fills `metrics`, which becomes metrics.json."""

    def __init__(self, folder: Path, *, originals: bool = False) -> None:
        self.folder = folder
        self.originals = originals
        self.metrics: dict[str, Any] = {}
        self._lesson: list[str] = []

    def conduct(self, script: Callable[["Study"], None]) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("always", glmkit.GlmkitWarning)
            warnings.showwarning = partial(self._warn, warnings.showwarning)
            script(self)
        metrics = json.dumps(self.metrics, indent=2, ensure_ascii=False, allow_nan=False)
        (self.folder / "metrics.json").write_text(metrics + "\n", encoding="utf-8")
        (self.folder / "lesson.txt").write_text("\n\n".join(self._lesson) + "\n", encoding="utf-8")
        click.echo(f"The files are in {self.folder}\n")

    def load(self, name: str, *, stand_in: str | None = None) -> pd.DataFrame:
        """An original data set if those were asked for, and otherwise its simulated stand-in."""
        if not self.originals:
            return glmkit.datasets.load(stand_in or f"{name}_simulated")
        try:
            return glmkit.datasets.load(name)
        except glmkit.GlmkitError as error:
            raise glmkit.GlmkitError(f"{error} Here, leave out --originals.") from error

    def begin(self, title: str, *frames: pd.DataFrame) -> None:
        """Make the folder, and open the lesson with what its data is."""
        self.folder.mkdir(parents=True, exist_ok=True)
        simulated = [bool(frame.attrs.get("simulated")) for frame in frames]
        sources = [frame.attrs["source"] for frame in frames if "source" in frame.attrs]
        self.metrics.update(simulated=any(simulated), sources=sources)
        heading = f"{self.folder.name}: {title}"
        if any(simulated):
            heading += " (simulated data)" if all(simulated) else " (partly simulated data)"
        credits = (_filled(f"Data: {source}", hang="  ") for source in sources)
        self._print("\n".join([heading, "=" * len(heading), *credits]))

    def say(self, paragraph: str) -> None:
        self._print(_filled(paragraph))

    def table(self, name: str, table: glmkit.Table, *, show: bool = True) -> None:
        table.save(self.folder / f"{name}.md")
        if show:
            self._print(str(table))

    def frame(
        self, name: str, frame: pd.DataFrame, title: str, *, of: pd.DataFrame, digits: int = 4
    ) -> None:
        """Print and save a frame of results, which were computed from the data `of`."""
        decimals = dict.fromkeys(frame.select_dtypes("float"), partial(number, digits=digits))
        if of.attrs.get("simulated"):
            title += " (simulated data)"
        self.table(name, from_frame(frame, title=title, formats=decimals))

    def figure(self, name: str, axes: Any) -> None:
        """Save and close the figure of an Axes, or of an array of them."""
        figure = np.ravel(axes)[0].figure
        figure.savefig(self.folder / f"{name}.png", dpi=130)
        pyplot.close(figure)

    def held_out(
        self,
        models: Mapping[str, glmkit.Model],
        test: pd.DataFrame,
        *,
        also: Sequence[str] = (),
        name: str = "held_out",
    ) -> None:
        """Score models on rows that they never saw. `also` names more metrics to print."""
        scores = {label: model.evaluate(test) for label, model in models.items()}
        self.metrics[name] = {label: score.to_dict() for label, score in scores.items()}
        rows = [
            {
                "Model": label,
                "Rows": score.nobs,
                "SSE": score.sse,
                "SSE of a constant": score.baseline_sse,
                "Correlation": score.correlation,
            }
            | {"AUC" if key == "auc" else key.capitalize(): getattr(score, key) for key in also}
            for label, score in scores.items()
        ]
        self.frame(name, pd.DataFrame(rows), "Predictions for held-out rows", of=test)
        if beaten := [row["Model"] for row in rows if row["SSE"] >= row["SSE of a constant"]]:
            names = " and ".join(f'"{label}"' for label in beaten)
            names = "every model" if len(beaten) == len(rows) > 1 else names
            self.say(f"On these rows, the training mean alone has a lower SSE than {names}.")

    def _print(self, text: str) -> None:
        self._lesson.append(text)
        click.echo(f"{text}\n")

    def _warn(self, usual: Callable[..., None], warning: Any, *details: Any) -> None:
        """glmkit's warnings are part of the lesson. Any other is shown in the usual way."""
        if isinstance(warning, glmkit.GlmkitWarning):
            self.say(f"glmkit warns. {warning}")
        else:
            usual(warning, *details)


def reference_line(axes: Axes, height: float, text: str) -> None:
    """A dashed level to judge a curve by, named just below its right end."""
    axes.axhline(height, color="0.35", linestyle="--", linewidth=1)
    axes.annotate(
        text,
        (1, height),
        xycoords=axes.get_yaxis_transform(),
        xytext=(0, -3),
        textcoords="offset points",
        ha="right",
        va="top",
        color="0.25",
        fontsize="small",
    )


def _filled(text: str, *, hang: str = "") -> str:
    # wcwidth knows that a Japanese character takes two places.
    return "\n".join(wcwidth.wrap(text, WIDTH, subsequent_indent=hang, break_on_hyphens=False))
