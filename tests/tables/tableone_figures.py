"""Writes tableone_figures.json with the PyPI package tableone, which the tests do not need.

Run it as `python -m tests.tables.tableone_figures`.
"""

import json
from pathlib import Path

import pandas as pd

import glmkit

NUMBERS, FACTORS, GROUPS = ["age", "lwt", "bwt"], ["race", "smoke"], ["low", "visits"]
STORED = Path(__file__).with_suffix(".json")


def births() -> pd.DataFrame:
    """MASS's birth weights, with some cells blanked."""
    frame = glmkit.datasets.load("birthwt")
    frame["visits"] = frame["ftv"].clip(upper=2)
    frame["lwt"] = frame["lwt"].mask(frame.index % 7 == 0)
    frame["race"] = frame["race"].astype(object).mask(frame.index % 11 == 0)
    return frame


def figures(by: str) -> dict:
    from tableone import TableOne

    frame = births()
    options = {"columns": NUMBERS + FACTORS, "categorical": FACTORS, "include_null": False}
    table = TableOne(frame, groupby=by, smd=True, **options)
    numbers, factors, groups = table.cont_describe, table.cat_describe, sorted(set(frame[by]))
    found = {"smd": {name: row.astype(float).tolist() for name, row in table.smd_table.iterrows()}}
    for figure in ("mean", "std", "median", "q25", "q75"):
        found[figure] = {x: numbers[figure].loc[x, groups].astype(float).tolist() for x in NUMBERS}
    for figure in ("freq", "percent"):
        rows = factors[figure][groups].astype(float).iterrows()
        found[figure] = {f"{name}[{level}]": row.tolist() for (name, level), row in rows}
    return found


if __name__ == "__main__":
    from tableone import __version__

    STORED.write_text(
        json.dumps({"version": __version__} | {by: figures(by) for by in GROUPS}) + "\n"
    )
