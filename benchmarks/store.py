"""results.json: each case's latest rows, and the machine of the run that gave them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.rows import Row, Side

RESULTS = Path(__file__).resolve().parent / "results.json"


def load(path: Path = RESULTS) -> tuple[list[Row], list[dict[str, str]]]:
    """The rows, and each distinct machine that they were measured on."""
    saved = _read(path)
    rows = [
        Row(**row | {key: Side(**row[key]) for key in ("ours", "theirs") if row[key]})
        for case in saved["cases"].values()
        for row in case["rows"]
    ]
    machines = list(saved["runs"].values())
    return rows, [facts for i, facts in enumerate(machines) if facts not in machines[:i]]


def merge(rows: list[Row], started: str, machine: dict[str, str], path: Path = RESULTS) -> None:
    """Replace one case's rows, all together, so that every ratio is from a single run."""
    saved = _read(path)
    saved["cases"][rows[0].case] = {"run": started, "rows": [asdict(row) for row in rows]}
    runs = saved["runs"] | {started: machine}
    saved["runs"] = {case["run"]: runs[case["run"]] for case in saved["cases"].values()}
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    draft.replace(path)


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {"runs": {}, "cases": {}}
