"""The command: choose cases, run them, and print and keep their rows."""

import argparse
import re
import sys
import tempfile
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import glmkit
from benchmarks import machine, store
from benchmarks.case import Case, Data, UnavailableError
from benchmarks.rows import Row, excuse, rows_of
from benchmarks.suites import CASES
from benchmarks.wording import cells, line


def run(cases: list[Case], scratch: str, smoke: bool, peers: bool) -> Iterator[list[Row]]:
    @cache
    def folder_of(data: Data) -> Path:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        data(smoke).to_pickle(folder / "frame.pickle")
        return folder

    def attempt(case: Case) -> Iterator[Row]:
        try:
            yield from rows_of(case, folder_of(case.data), smoke, peers)
        except Exception as error:  # one broken case must not end a long run
            if not isinstance(error, UnavailableError):
                traceback.print_exc()
            yield Row(case.name, case.title, remark=excuse(error))

    print(line("Case", list(cells(Row("", "")))))
    for case in cases:
        rows = []
        for row in attempt(case):
            print(line(case.name, list(cells(row).values())), flush=True)
            rows.append(row)
        yield rows


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Time glmkit beside its peers."
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="a regular expression for names of cases")
    add("--list", action="store_true", help="name the cases and stop")
    add("--smoke", action="store_true", help="try the cases on a little data, and keep nothing")
    add("--no-peers", action="store_true", help="time glmkit alone, and keep nothing")
    add("--publish", action="store_true", help="rewrite the docs' tables and chart, and stop")
    options = parser.parse_args()
    if options.publish:
        from benchmarks.publish import publish

        rows, setups = store.load(glmkit.__version__)
        if not rows:
            parser.error("there are no results for this version; run the benchmarks first")
        publish(rows, setups)
        return 0

    chosen: dict[str, Case] = {}
    for pattern in options.patterns or [""]:
        found = {name: case for name, case in CASES.items() if re.search(pattern, name)}
        if not found:
            parser.error(f"no case matches {pattern!r}; --list names them")
        chosen |= found
    cases = list(chosen.values())
    if options.list:
        print("\n".join(f"{case.name:<36}{case.title}" for case in cases))
        return 0

    started, facts = datetime.now(UTC).isoformat(timespec="seconds"), machine.describe()
    print("\n".join(f"{name}: {fact}" for name, fact in facts.items()), end="\n\n")
    if options.smoke:
        print("A smoke run: the data is shrunk, so the times and verdicts mean nothing.\n")
    seen: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        for rows in run(cases, scratch, options.smoke, not options.no_peers):
            seen += rows
            # A case that could not start here leaves its earlier figures alone.
            if not (options.smoke or options.no_peers) and (rows[0].ours or rows[0].failed):
                store.merge(rows, started, facts)
    counts = {
        "targets met": sum(row.met is True for row in seen),
        "missed": sum(row.met is False for row in seen),
        **{
            name: sum(row.remark.startswith(start) for row in seen)
            for name, start in {"differ": "DIFFER", "skipped": "skip", "failed": "fail"}.items()
        },
    }
    print("\n" + ", ".join(f"{count} {name}" for name, count in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
