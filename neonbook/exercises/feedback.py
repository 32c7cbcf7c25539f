"""What the reader sees: the verdict, a picture, the stepper at a wrong lane, and help to unfold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from IPython.display import display
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from neonbook.exercises.exercise import Exercise
from neonbook.exercises.marking import Verdict, reference_run
from neonbook.exercises.running import Run
from neonbook.pictures import exercises as pictures
from neonbook.pictures import palette
from neonbook.pictures.svg import Picture, escape
from neonbook.widgets.stepper import Stepper, View

_LOOKS = {
    "passed": ("✓", palette.OUTPUT),
    "failed": ("✗", palette.WRONG),
    "not tried": ("○", palette.PADDING),
}


@dataclass(frozen=True, repr=False)
class Help:
    """Some words, with code between backticks, and perhaps a listing."""

    words: str
    code: str = ""
    language: str = "python"

    def __repr__(self) -> str:
        return f"{self.code}\n\n{self.words}".strip()

    def _repr_html_(self) -> str:
        lexer = get_lexer_by_name(self.language)
        listing = highlight(self.code, lexer, HtmlFormatter()) if self.code else ""
        return f"{listing}<div>{_marked_up(self.words)}</div>"


@dataclass(frozen=True, repr=False)
class _Html:
    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


def solution_help(exercise: Exercise) -> Help:
    language = "c" if exercise.in_c else "python"
    return Help(exercise.takeaway, exercise.source(exercise.solution), language)


class Feedback:
    """The result of one check.

    Attributes
    ----------
    status : {"passed", "failed", "not tried"}
    count : int or None
        The intrinsics (for C, the vector instructions) that a right answer used on the example.
    par : int
    """

    def __init__(self, exercise: Exercise, verdict: Verdict) -> None:
        self._exercise, self._verdict = exercise, verdict
        self.status, self.count, self.par = verdict.status, verdict.count, exercise.par

    def __repr__(self) -> str:
        return f"{self._verdict.headline}\n{self._verdict.details}".strip()

    def __bool__(self) -> bool:
        return self.status == "passed"

    def picture(self) -> Picture:
        """Draw the first wrong lane if there is one, and else the example."""
        run, wrong = self._verdict.run, self._verdict.wrong
        if run is None or wrong is None:
            return _example(self._exercise)
        blank = np.reshape([*map(run.untouched, range(wrong.size))], wrong.shape)
        sources = run.origins(int(wrong.argmax()))
        return pictures.mistake(_inputs(run), run.wanted, run.out, wrong, blank, sources)

    def view(self) -> View | None:
        """The trace, opened at the store of the first wrong lane, if an intrinsic stored it."""
        run, wrong = self._verdict.run, self._verdict.wrong
        if run is None or wrong is None or not (cell := run.cells(int(wrong.argmax()))[0]):
            return None
        view = View(run.trace, cell.step)
        view.flow, view.chosen = run.flow, cell
        return view

    def _ipython_display_(self) -> None:
        display(*self._parts())

    def _parts(self) -> Iterator[Any]:
        exercise, verdict = self._exercise, self._verdict
        symbol, colour = _LOOKS[self.status]
        style = f"border-left: 5px solid {colour}; padding: 6px 12px; line-height: 1.6"
        words = f"<b>{symbol} {_marked_up(verdict.headline)}</b><br>{_marked_up(verdict.details)}"
        if self:
            help_ = _folded("Compare with the worked solution", solution_help(exercise))
        else:
            help_ = _folded("Show the worked solution", solution_help(exercise))
            for number, words_of_hint in reversed(list(enumerate(exercise.hints, 1))):
                label = f"Hint {number} of {len(exercise.hints)}"
                help_ = _folded(label, Help(words_of_hint), then=help_)
        if not exercise.in_c:
            how = (
                "After `%load_ext neonbook`, define this in a `%%neon` cell; check it in the next."
            )
            help_ += _folded("Answer in C instead", Help(how, exercise.c_prototype(), "c"))
        yield _Html(repr(self), f'<div style="{style}">{words}{help_}</div>')
        if not self:
            yield self.picture()
        if self.status == "failed" and (view := self.view()):
            words = "Here is the store of that lane. Step back, and follow the lit lanes."
            yield Help(words)
            yield Stepper(view)


def _inputs(run: Run) -> dict[str, Any]:
    return {name: array for name, array in run.arrays.items() if name != "out"}


def _example(exercise: Exercise) -> Picture:
    run = reference_run(exercise, exercise.draw()[0])
    numbers = {name: value for name, value in run.case.items() if np.ndim(value) == 0}
    origins = [run.origins(position) for position in range(run.out.size)]
    return pictures.example(_inputs(run), numbers, run.wanted, origins)


def _folded(label: str, inside: Help, then: str = "") -> str:
    summary = f'<summary style="cursor: pointer">{label}</summary>'
    body = f'<div style="margin: 2px 0 6px 16px">{inside._repr_html_()}</div>'
    return f"<details>{summary}{body}{then}</details>"


def _marked_up(words: str) -> str:
    # MathJax would typeset whatever lay between two dollar signs.
    text = escape(words).replace("$", "<span>$</span>")
    return re.sub("`([^`]+)`", r"<code>\1</code>", text).replace("\n", "<br>")
