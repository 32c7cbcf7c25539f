"""Run learners' notebooks, and tabulate the exercises passed. This runs their code, as you."""

import csv
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any

_STATUSES = ("passed", "failed", "not tried", "not run")
_MOST_NOTES = 3


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("notebooks", nargs="+", type=Path, metavar="NOTEBOOK", help="or a folder to search")
    add("--csv", type=Path, metavar="FILE", help="also write a column for each exercise")
    add("--timeout", type=int, default=60, metavar="SECONDS", help="for each cell (default: 60)")
    add("--jobs", type=int, default=2, metavar="N", help="notebooks at a time (default: 2)")
    parser.epilog = (
        "A notebook can do whatever your account can, so check only those that you trust, or use "
        "a container. Saved outputs are ignored, and the notebooks are not saved."
    )


def run(args: Namespace) -> int:
    from concurrent.futures import ThreadPoolExecutor

    from neonbook.exercises.classroom import Kernels, examine
    from neonbook.exercises.ladder import NAMES
    from neonbook.operators.checks import whole_number

    seconds = whole_number("--timeout", args.timeout, 1, 86_400)
    pool = ThreadPoolExecutor(whole_number("--jobs", args.jobs, 1, 256))
    if args.csv and args.csv.suffix.lower() != ".csv":
        raise ValueError(f"--csv must name a file that ends in .csv, not {str(args.csv)!r}")
    paths = list(dict.fromkeys(path for given in args.notebooks for path in _notebooks(given)))
    width, readable = max(len(_printable(name)) for name in ["notebook", *paths]), True
    with ExitStack() as stack:
        if args.csv:  # The mark at its start tells a spreadsheet that it is UTF-8.
            file = stack.enter_context(args.csv.open("w", 1, "utf-8-sig", newline=""))
            csv.writer(file).writerow(["notebook", *_STATUSES, "exercises", *NAMES, "notes"])
        print(f"{'notebook':{width}}    passed  failed  not tried  notes", flush=True)
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback((kernels := Kernels()).stop)
        for report in pool.map(lambda path: examine(path, seconds, kernels), paths):
            path = report.path
            readable &= report.readable
            print(f"{_printable(path):{width}}  {_row(report)}".rstrip(), flush=True)
            if args.csv:
                counts = [len(report.having(status)) for status in _STATUSES]
                each = [report.statuses.get(name, "") for name in NAMES]
                notes = "; ".join(report.notes)
                csv.writer(file).writerow([_as_text(path), *counts, sum(counts), *each, notes])
    return 0 if readable else 1


def _notebooks(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(path.rglob("*.ipynb"))
    found = [each for each in found if "/." not in f"/{each.relative_to(path)}"]  # checkpoints
    if not found:
        raise ValueError(f"there is no notebook in {_printable(path)}")
    return found


def _row(report: Any) -> str:
    passed, failed, untried, unrun = (report.having(status) for status in _STATUSES)
    notes = [
        f"{label}: {', '.join(n)}" for label, n in [("failed", failed), ("not run", unrun)] if n
    ]
    notes += report.notes[:_MOST_NOTES]
    if more := len(report.notes[_MOST_NOTES:]):
        notes.append(f"and {more} more")
    score = f"{len(passed)} of {len(report.statuses)}" if report.readable else "-"
    return f"{score:>8}  {len(failed):6}  {len(untried):9}  {'; '.join(notes)}"


def _printable(path: object) -> str:
    """A file's name may hold line breaks and terminal codes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(path))


def _as_text(path: Path) -> str:
    """A spreadsheet takes a name such as `=1+1` for a formula; `./=1+1` is the same file."""
    name = _printable(path)
    return name if name[:1].isalnum() or name[:1] in "./" else f"./{name}"
