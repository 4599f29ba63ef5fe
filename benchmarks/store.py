"""results.json: each case's latest rows, and the set-up of the run that gave them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.rows import Row, Side

RESULTS = Path(__file__).resolve().parent / "results.json"


def load(version: str, path: Path = RESULTS) -> tuple[list[Row], list[dict[str, str]]]:
    """The rows that were measured on this version of glmkit, and each distinct set-up of theirs."""
    saved = _read(path)
    runs = {start: facts for start, facts in saved["runs"].items() if facts["glmkit"] == version}
    rows = [
        Row(**row | {key: Side(**row[key]) for key in ("ours", "theirs") if row[key]})
        for case in saved["cases"].values()
        if case["run"] in runs
        for row in case["rows"]
    ]
    setups = list(runs.values())
    return rows, [facts for i, facts in enumerate(setups) if facts not in setups[:i]]


def merge(rows: list[Row], started: str, setup: dict[str, str], path: Path = RESULTS) -> None:
    """Replace one case's rows, all together, so that every ratio is from a single run."""
    saved = _read(path)
    saved["cases"][rows[0].case] = {"run": started, "rows": [asdict(row) for row in rows]}
    runs = saved["runs"] | {started: setup}
    saved["runs"] = {case["run"]: runs[case["run"]] for case in saved["cases"].values()}
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    draft.replace(path)


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {"runs": {}, "cases": {}}
