"""Checked exercises, from adding two vectors to a quantised depthwise layer."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from neonbook.exercises.exercise import load
from neonbook.exercises.feedback import Feedback, Help, solution_help
from neonbook.exercises.ladder import LESSONS
from neonbook.exercises.marking import mark
from neonbook.exercises.results import note_result
from neonbook.lanes.recorder import title_of
from neonbook.operators.checks import shown, whole_number

__all__ = ["LESSONS", "check", "hint", "solution"]

_hints_given = Counter[str]()


def check(answer: Callable[..., Any], name: str | None = None) -> Feedback:
    """Run an answer on varied inputs, and say how it did.

    Parameters
    ----------
    answer
        A Python function that calls `neonbook.neon`, or a C function from `%%neon` or `compile_c`.
    name : str, optional
        The exercise. By default, the one that the function is named after.

    Returns
    -------
    Feedback
        Its `status` is "passed", "failed" or "not tried", and its `count` is the score to set
        against `par`. As the last line of a cell, it shows the verdict, a picture and the hints.

    Examples
    --------
    >>> from neonbook import neon
    >>> def add_vectors(a, b, out):
    ...     neon.vst1q_s32(out, neon.vaddq_s32(neon.vld1q_s32(a), neon.vld1q_s32(b)))
    >>> feedback = check(add_vectors)
    >>> feedback.status, feedback.count, feedback.par
    ('passed', 4, 4)
    """
    if not callable(answer):
        raise TypeError(
            f"answer must be a function, not {shown(answer)}; write check(f), not check(f(x))"
        )
    exercise = load(title_of(answer) if name is None else name)
    verdict = mark(exercise, answer)
    note_result(exercise.name, verdict.status)
    return Feedback(exercise, verdict)


def hint(name: str | Callable[..., Any], number: int | None = None) -> Help:
    """Give an exercise's next hint, or the one with that `number`, counted from 1.

    Examples
    --------
    >>> hint("add_vectors", 1)
    Hint 1 of 2: Load `b` just as `a` is loaded.
    """
    exercise = load(title_of(name) if callable(name) else name)
    count = len(exercise.hints)
    if number is None:
        number = _hints_given[exercise.name] % count + 1
        _hints_given[exercise.name] += 1
    number = whole_number("number", number, 1, count)
    return Help(f"Hint {number} of {count}: {exercise.hints[number - 1]}")


def solution(name: str | Callable[..., Any]) -> Help:
    """Give an exercise's worked solution. Its `code` is the source alone.

    Examples
    --------
    >>> solution("add_vectors").code.splitlines()[0]
    'def add_vectors(a, b, out):'
    """
    return solution_help(load(title_of(name) if callable(name) else name))
