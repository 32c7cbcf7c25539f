"""How checks in a learner's kernel reach `neonbook check`: a file that outlives the kernel."""

import os
from pathlib import Path

VARIABLE = "NEONBOOK_RESULTS"


def note_result(name: str, status: str) -> None:
    if path := os.environ.get(VARIABLE):
        with Path(path).open("a", encoding="utf-8") as file:
            print(name, status, file=file)


def read_results(path: Path) -> dict[str, str]:
    """The last status of each exercise."""
    lines = path.read_text("utf-8", "replace").splitlines()
    return {name: status for name, _, status in (line.partition(" ") for line in lines)}
