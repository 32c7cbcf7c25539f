"""Run a learner's notebook afresh, and find which of its exercises pass."""

import json
import logging
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat.v4 import new_code_cell, new_notebook

from neonbook.course.kernel import fresh_kernel
from neonbook.exercises.ladder import NAMES
from neonbook.exercises.results import VARIABLE, read_results

_MOST_KERNELS = 4  # a notebook gets a new one each time that a cell hangs or crashes
_CHECKED = re.compile(r"(?m)^[^#\n]*\bcheck\(\s*(\w+)")
_SILENT = logging.Logger("neonbook check", logging.CRITICAL)


@dataclass
class Report:
    """One notebook's exercises: "passed", "failed", "not tried", or "not run" if no check ran."""

    path: Path
    statuses: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    readable: bool = True

    def having(self, status: str) -> list[str]:
        return [name for name, each in self.statuses.items() if each == status]


class _Client(NotebookClient):
    def output(self, *_: Any) -> None:
        """Keep none, so that a cell that prints without end fills no memory."""


@dataclass
class Kernels:
    """The processes of the notebooks that are running, so that an interrupt need not wait."""

    processes: list[subprocess.Popen[bytes]] = field(default_factory=list)
    stopped: bool = False

    def add(self, manager: Any) -> None:
        self.processes.append(manager.provisioner.process)
        if self.stopped:
            self.stop()

    def stop(self) -> None:
        self.stopped = True
        for process in self.processes:
            process.kill()  # which does nothing to one that has ended


def examine(path: Path, seconds: int, kernels: Kernels) -> Report:
    """Run the notebook's code in a temporary folder, allowing each cell `seconds`."""
    try:
        sources, named = _read(path)
    except OSError as error:
        return Report(path, notes=[f"cannot be read: {error.strerror}"], readable=False)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return Report(path, notes=["is not a Jupyter notebook, or is damaged"], readable=False)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        results, work = Path(folder, "results"), Path(folder, "work")
        work.mkdir()
        results.touch()
        report = Report(path)
        for _ in range(_MOST_KERNELS):
            stopped_at, notes = _run(sources, seconds, path, work, results, kernels)
            report.notes += [note for note in notes if note not in report.notes]
            if stopped_at is None or kernels.stopped:
                break
            del sources[stopped_at]
        else:
            report.notes.append("gave up")
        found = read_results(results)
    report.statuses = {
        name: found.get(name, "not run") for name in NAMES if name in {*named, *found}
    }
    return report


def _read(path: Path) -> tuple[dict[int, str], set[str]]:
    """The code cells by their place, and the exercises that they hold. Outputs are not read."""
    # json finds the encoding, and asks no more of a notebook than that it has cells.
    cells = json.loads(path.read_bytes())["cells"]
    sources = {
        number: "".join(cell["source"]).replace("\r\n", "\n")
        for number, cell in enumerate(cells, 1)
        if cell["cell_type"] == "code"
    }
    named = {str(cell.get("id")).removeprefix("exercise-") for cell in cells}
    return sources, named | set(_CHECKED.findall("\n".join(sources.values())))


def _run(
    sources: dict[int, str], seconds: int, path: Path, work: Path, results: Path, kernels: Kernels
) -> tuple[int | None, list[str]]:
    """Return the cell that hung or crashed, if one did, and notes on the cells that failed."""
    beside = f"__import__('sys').path.append({str(path.resolve().parent)!r})"
    # IPython's own exit() ends the kernel a moment later, in some innocent cell.
    first = f"{beside}\nexit = quit = __import__('sys').exit"
    notebook = new_notebook(cells=[new_code_cell(text) for text in [first, *sources.values()]])
    numbers, errors = [0, *sources], list[int]()
    client = _Client(
        notebook,
        timeout=seconds,
        allow_errors=True,
        shutdown_kernel="immediate",
        store_widget_state=False,
        log=_SILENT,
        on_cell_error=lambda cell_index, **_: errors.append(numbers[cell_index]),
    )
    client.reset_execution_trackers()
    variables = {VARIABLE: str(results), "PYTHONDONTWRITEBYTECODE": "1"}
    stopped_at, notes = None, []
    with fresh_kernel(client, work, variables):
        kernels.add(client.km)
        for index, number in enumerate(numbers):
            try:
                client.execute_cell(notebook.cells[index], index)
            except (CellTimeoutError, DeadKernelError) as error:
                hung = isinstance(error, CellTimeoutError)
                notes.append(f"cell {number} {f'ran past {seconds} s' if hung else 'crashed'}")
                stopped_at = number or None
                break
    return stopped_at, [f"cell {number} raised an error" for number in errors] + notes
