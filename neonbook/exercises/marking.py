"""From an answer to a verdict: is it right, did intrinsics make it, and what did it cost?"""

from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from neonbook.arm import CompileError
from neonbook.exercises.exercise import Case, Exercise, is_c
from neonbook.exercises.provenance import Bypass, c_bypass, python_bypass
from neonbook.exercises.running import Fault, Run, run, unoptimised

Status = Literal["passed", "failed", "not tried"]

# Par counts intrinsics, and a compiler adds moves of its own.
_C_ALLOWANCE = 1.25
_MOST_ORIGINS_NAMED = 4


@dataclass(frozen=True)
class Verdict:
    """Text between backticks in `details` is code."""

    status: Status
    headline: str
    details: str = ""
    count: int | None = None  # the score, once the answer is right
    run: Run | None = None  # one that has a wrong lane
    wrong: NDArray[np.bool_] | None = None


def mark(exercise: Exercise, answer: Any) -> Verdict:
    if not exercise.is_stub(answer):
        return _judge(exercise, answer)
    if "..." in exercise.source(exercise.stub):
        return Verdict("not tried", "Not tried yet.", "Fill in each `...`, and run it again.")
    # A stub with no gap is whole but faulty, and the fault is where the reader starts.
    headline = "Not tried yet. As the code stands:"
    return replace(_judge(exercise, answer), status="not tried", headline=headline)


def reference_run(exercise: Exercise, case: Case) -> Run:
    return run(exercise, exercise.function(exercise.solution), case)


def _wrote(attempt: Run) -> bool:
    return not all(map(attempt.untouched, range(attempt.out.size)))


def _judge(exercise: Exercise, answer: Any) -> Verdict:
    """Every case is tried for right values first, since those say most about what to mend."""
    pairs = []
    for case, other in zip(exercise.draw(), exercise.draw(1), strict=True):
        twin = case | {name: other[name] for name in exercise.data(case)}
        inputs = [case] if is_c(answer) else [case, twin]  # Only Python's method needs a twin.
        try:
            pairs.append([run(exercise, answer, each) for each in inputs])
        except Fault as fault:
            return Verdict("failed", f"Not yet: your code stopped{_setting(case)}.", str(fault))
        for attempt in pairs[-1]:
            if verdict := _wrong_output(exercise, attempt):
                return verdict
    return _wrong_method(exercise, answer, pairs) or _score(exercise, answer, pairs[0][0].count)


def _wrong_method(exercise: Exercise, answer: Any, pairs: list[list[Run]]) -> Verdict | None:
    example = pairs[0][0]
    if is_c(answer):  # Unoptimised code is long, so only the example is followed.
        try:
            literal = run(exercise, unoptimised(answer), example.case)
        except (Fault, CompileError) as fault:
            return Verdict("failed", "Not yet: your code must also work at `-O0`.", str(fault))
        if bypass := c_bypass(exercise, literal):
            return _bypassed(exercise, example, bypass)
        example = literal
    else:
        for first, second in pairs:
            if bypass := python_bypass(exercise, first, second):
                return _bypassed(exercise, first, bypass)
    if exercise.uses and not any(exercise.uses in name for name in example.contributors()):
        details = f"This one is practice with `{exercise.uses}`, but none leads to your `out`."
        return Verdict("failed", "The values are right. Now for the method.", details)
    return None


def _wrong_output(exercise: Exercise, attempt: Run) -> Verdict | None:
    got, wanted, setting = attempt.out, attempt.wanted, _setting(attempt.case)
    if not attempt.guards_intact:
        return Verdict("failed", f"Not yet: your code wrote outside `out`{setting}.")
    wrong = got != wanted
    if wanted.dtype.kind == "f":
        margin = exercise.tolerance
        wrong = ~np.isclose(got.astype(float), wanted.astype(float), margin, margin)
        # What `out` starts with is a tiny number, which could pass for 0.
        wrong |= np.reshape([*map(attempt.untouched, range(got.size))], got.shape)
    if not wrong.any():
        return None
    if not _wrote(attempt):
        details = "Store the result there with a `vst1` intrinsic; what you return is not used."
        return Verdict("failed", f"Not yet: nothing was written to `out`{setting}.", details)
    headline = f"Not yet: {wrong.size - wrong.sum()} of {wrong.size} values are right{setting}."
    details = _explained(exercise, attempt, int(wrong.argmax()))
    return Verdict("failed", headline, details, run=attempt, wrong=wrong)


def _explained(exercise: Exercise, attempt: Run, position: int) -> str:
    place, wanted = attempt.place("out", position), attempt.wanted.flat[position]
    if attempt.untouched(position):
        return f"`{place}` should be {wanted!s}, but was never written."
    lines = [f"`{place}` should be {wanted!s}, but is {attempt.out.flat[position]!s}."]
    if cell := attempt.cells(position)[0]:
        ours = attempt.origins(position)
        theirs = reference_run(exercise, attempt.case).origins(position)
        line = attempt.trace.steps[cell.step].line
        lines.append(f"Line {line} stored it, made from {_listed(attempt, ours)}.")
        # Settings may reach a register as plain numbers, so their absence says nothing.
        known = {*exercise.data(attempt.case), *(name for name, _ in ours)}
        if missing := [each for each in theirs if each[0] in known and each not in ours]:
            lines.append(f"It needs {_listed(attempt, missing)}.")
    return "\n".join(lines)


def _listed(attempt: Run, origins: list[tuple[str, int]]) -> str:
    places = []
    for _, group in groupby(origins, itemgetter(0)):
        named = [f"`{attempt.place(*origin)}`" for origin in group]
        if len(named) > _MOST_ORIGINS_NAMED:
            named = [f"{named[0]}, {named[1]} … {named[-1]}"]
        places += named
    return " and ".join(filter(None, [", ".join(places[:-1]), *places[-1:]])) or "no input"


def _bypassed(exercise: Exercise, attempt: Run, bypass: Bypass) -> Verdict:
    details = f"`{attempt.place('out', bypass.position)}` {bypass.reason}."
    if exercise.tail:
        details += "\nOnly the tail, past the last whole vector, may be scalar."
    return Verdict("failed", "The values are right, but intrinsics must make them.", details)


def _score(exercise: Exercise, answer: Any, count: int) -> Verdict:
    par = exercise.par
    unit = "vector instructions" if is_c(answer) else "intrinsics"
    like_for_like = is_c(answer) == exercise.in_c
    details = f"{count} {unit} on the example; par is {par}"
    if not like_for_like:
        details += f" {'vector instructions' if exercise.in_c else 'intrinsics'}"
    if exercise.par_required and count > par * (1 if like_for_like else _C_ALLOWANCE):
        details += ". The values are right, but this one passes only at par."
        return Verdict("failed", "Nearly: now make it shorter.", details, count)
    if not like_for_like:
        details += ". A compiler merges and splits intrinsics, so compare the two loosely."
        return Verdict("passed", "Passed.", details, count)
    if count > par:
        return Verdict("passed", "Passed.", f"{details}. Can you save {count - par}?", count)
    return Verdict(
        "passed", f"Passed, {'at' if count == par else 'under'} par!", f"{details}.", count
    )


def _setting(case: Case) -> str:
    numbers = [f"{name} = {value}" for name, value in case.items() if np.ndim(value) == 0]
    return f" (with {', '.join(numbers)})" if numbers else ""
