"""The cells that end each lesson, made from the ladder so that no exercise is written twice."""

import inspect
import re
from typing import Any

from nbformat.v4 import new_code_cell, new_markdown_cell

from neonbook.exercises.exercise import Exercise, load
from neonbook.exercises.ladder import LESSONS

HEADING = "## Exercises"
_IMPORTS_NEON = re.compile(r"(?m)^from neonbook import .*\bneon\b")
_RULES = (
    "Make each function write to `out` what its NumPy `spec` returns, then run its cell. The check "
    "tries several inputs, and draws the first wrong value. Data must go from a load to a store "
    "through intrinsics alone. *Par* is the worked solution's count of them; casts and `vget_low` "
    "are free. If you are stuck, unfold one hint at a time; the worked solution follows the "
    "last."
)


def with_exercises(lesson: str, cells: list[Any]) -> list[Any]:
    """Replace all from the heading on. A cell that has not changed keeps its outputs."""
    if lesson not in LESSONS:
        return cells
    end = next((i for i, cell in enumerate(cells) if cell.source.startswith(HEADING)), len(cells))
    before = {(cell.get("id"), cell.source): cell for cell in cells[end:]}
    has_neon = any(_IMPORTS_NEON.search(cell.source) for cell in cells[:end])
    section = _section(lesson, has_neon)
    return cells[:end] + [before.get((new.id, new.source), new) for new in section]


def _section(lesson: str, has_neon: bool) -> list[Any]:
    exercises = [load(name) for name in LESSONS[lesson]]
    names = "exercises" if has_neon or all(each.in_c for each in exercises) else "exercises, neon"
    cells = [
        new_markdown_cell(f"{HEADING}\n\n{_RULES}", id="exercises"),
        _code(f"from neonbook import {names}", "exercises-imports"),
    ]
    for number, exercise in enumerate(exercises, 1):
        cells += _cells(f"{int(lesson[:2])}.{number}", exercise)
    return cells


def _cells(number: str, exercise: Exercise) -> list[Any]:
    name, stub = exercise.name, exercise.source(exercise.stub)
    spec = f"```python\n{inspect.getsource(exercise.spec)}```"
    words = f"### {number} {exercise.title}\n\n{exercise.task} Par is {exercise.par}.\n\n{spec}"
    task, check = new_markdown_cell(words, id=f"task-{name}"), f"exercises.check({name})"
    if exercise.in_c:
        return [task, _code(f"%%neon\n{stub}", f"c-{name}"), _code(check, f"exercise-{name}")]
    return [task, _code(f"{stub}\n\n\n{check}", f"exercise-{name}")]


def _code(source: str, id_: str) -> Any:
    # The markup of a highlighted solution changes with the version of Pygments.
    return new_code_cell(source, id=id_, metadata={"tags": ["nbval-ignore-output"]})
