"""Run an answer on one case: recorded, between guards, and not for ever."""

import inspect
import re
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neonbook.arm import compile_c
from neonbook.exercises.exercise import Case, Exercise, is_c
from neonbook.lanes.flow import Flow, Lane
from neonbook.lanes.recorder import record
from neonbook.lanes.recording import TraceTooLong, current
from neonbook.lanes.trace import Trace
from neonbook.operators.backends import interpreter
from neonbook_ext.bindings.table import INTRINSICS

MOST_STEPS = 10_000
MOST_BYTECODES = 500_000
MOST_SECONDS = 10
_FILL = 0xA5  # the bytes of `out`, and round it, before the answer runs
_GUARD = 64  # bytes
_LIBRARIES = (
    *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")),
    *(str(Path(__file__).parents[2] / package) + "/" for package in ("neonbook", "neonbook_ext")),
    "<frozen",
)


class Fault(Exception):
    """Why an answer did not run to its end, in words for the reader."""


class _Endless(BaseException):
    """Not an Exception, so that an answer's own `except Exception` lets it by."""


@dataclass
class Run:
    """What an answer did with one case. The trace's first buffers are `arrays`, in order."""

    case: Case
    arrays: dict[str, NDArray[Any]]
    wanted: NDArray[Any]
    trace: Trace
    guards_intact: bool

    @property
    def out(self) -> NDArray[Any]:
        return self.arrays["out"]

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.trace)

    @property
    def count(self) -> int:
        """Vector instructions for C; for Python, the intrinsics that cost an instruction."""
        if summary := getattr(self.trace, "summary", None):
            return summary().vector_instructions
        names = (step.name for step in self.trace.steps)
        return sum(bool(INTRINSICS[name].instruction) for name in names if name in INTRINSICS)

    @cached_property
    def _stored(self) -> dict[int, Lane]:
        """The cell that holds each byte of `out`, unless Python has written that byte since."""
        buffer, final = list(self.arrays).index("out"), self.out.tobytes()
        cells: dict[int, Lane] = {}
        for transfers in self.flow.transfers:
            for kind, where, first, written in transfers:
                if (kind, where) == ("write", buffer):
                    for at, cell in enumerate(written, first):
                        size = len(cell.data)
                        cells |= dict.fromkeys(range(at * size, (at + 1) * size), cell)
        return {at: c for at, c in cells.items() if final[at] == c.data[at % len(c.data)]}

    def cells(self, position: int) -> list[Lane | None]:
        """For each byte of an element of the flattened `out`, the recorded store that left it."""
        size = self.out.itemsize
        return [self._stored.get(at) for at in range(position * size, (position + 1) * size)]

    def untouched(self, position: int) -> bool:
        unchanged = set(self.out.flat[position].tobytes()) == {_FILL}
        return unchanged and not any(self.cells(position))

    @cached_property
    def inputs(self) -> dict[int, tuple[str, int]]:
        """For each lane that is part of an input: the array, and the flat position in it."""
        names, found = list(self.arrays), {}
        for transfers in self.flow.transfers:
            for _, where, first, cells in transfers:
                if where < len(names) and names[where] != "out":
                    size = self.arrays[names[where]].itemsize
                    for at, cell in enumerate(cells, first):
                        found[cell.id] = (names[where], at * len(cell.data) // size)
        return found

    def origins(self, position: int) -> list[tuple[str, int]]:
        """The elements of the inputs that an element of `out` was made from."""
        return sorted({self.inputs[id_] for id_ in self._ancestors(position) & self.inputs.keys()})

    def contributors(self) -> set[str]:
        """The intrinsics or instructions whose results reach `out`."""
        ids = set().union(*map(self._ancestors, range(self.out.size)))
        steps = {self.flow.lanes[id_].step for id_ in ids} - {-1}
        return {self.trace.steps[step].name for step in steps}

    def _ancestors(self, position: int) -> set[int]:
        cells = {cell.id: cell for cell in self.cells(position) if cell}
        return set().union(*map(self.flow.ancestors, cells.values()))

    def place(self, name: str, position: int) -> str:
        index = np.unravel_index(position, self.arrays[name].shape)
        return f"{name}[{', '.join(map(str, index))}]"


def run(exercise: Exercise, answer: Any, case: Case) -> Run:
    """Raise `Fault` if the answer does not return."""
    wanted = exercise.expected(case)
    memory = np.full(wanted.nbytes + 2 * _GUARD, _FILL, np.uint8)
    given = {name: _read_only(value) for name, value in case.items()}
    given["out"] = memory[_GUARD:-_GUARD].view(wanted.dtype).reshape(wanted.shape)
    values = {name: given[name] for name in exercise.parameters}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    if is_c(answer):
        trace = _trace_c(exercise, answer, values)
    else:
        trace = _trace_python(exercise, answer, values, arrays)
    guards = np.concatenate([memory[:_GUARD], memory[-_GUARD:]])
    return Run(case, arrays, wanted, trace, bool((guards == _FILL).all()))


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return np.frombuffer(value.tobytes(), value.dtype).reshape(value.shape)
    return value


@lru_cache(maxsize=8)
def unoptimised(answer: Any) -> Any:
    """Compile C again, so that each vector instruction is the reader's and not the compiler's."""
    flags = [*answer.flags, "-O0", "-fgnu89-inline"]  # or a plain `inline` would not link
    return compile_c(answer.source, flags)[answer.__name__]


def _trace_c(exercise: Exercise, answer: Any, values: Case) -> Trace:
    try:
        return answer.__neonbook_trace__(*values.values())
    except (TypeError, ValueError):
        raise Fault(
            f"The check calls `{exercise.c_prototype()}`, but yours is `{answer.signature}`."
        ) from None
    except RuntimeError as error:
        raise Fault(str(error)) from None


def _trace_python(exercise: Exercise, answer: Any, values: Case, arrays: Case) -> Trace:
    def call(**_: Any) -> Any:  # The keywords give the recorder the arrays' names.
        interpreter.set(None)  # An operator's intrinsics are not the reader's, so record none.
        recording: Any = current.get()
        for name, array in arrays.items():
            recording.buffers.locate(array, name)
        with _bounded(), np.errstate(all="ignore"):
            return answer(*values.values())

    call.__name__ = exercise.name
    try:
        inspect.signature(answer).bind(*values.values())
    except (TypeError, ValueError):
        wanted = f"{exercise.name}({', '.join(values)})"
        raise Fault(
            f"The check calls `{wanted}`, so give your function those parameters."
        ) from None
    try:
        return record(call, (), values, MOST_STEPS)
    except (_Endless, TraceTooLong) as error:
        words = "It was still running, far longer than this needs. Is there a loop that never ends?"
        raise Fault(words + _line_of(error)) from None
    except (Exception, SystemExit) as error:
        raise Fault(f"{type(error).__name__}: {error}{_advice(error)}{_line_of(error)}") from None


def _is_readers(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.startswith(_LIBRARIES)


@contextmanager
def _bounded() -> Iterator[None]:
    """Stop the reader's code, and only there, once it has had its share of work or of time."""
    done, deadline, before = 0, time.monotonic() + MOST_SECONDS, sys.gettrace()

    def count(frame: FrameType, *_: Any) -> Callable[..., Any]:
        nonlocal done
        frame.f_trace_opcodes = True  # `while True: pass` never starts a new line
        done += 1
        if done > MOST_BYTECODES or time.monotonic() > deadline:
            raise _Endless
        return count

    sys.settrace(lambda frame, *_: count(frame) if _is_readers(frame) else None)
    try:
        yield
    finally:
        sys.settrace(before)


def _line_of(error: BaseException) -> str:
    frames = [pair for pair in traceback.walk_tb(error.__traceback__) if _is_readers(pair[0])]
    if not frames:
        return ""
    place = traceback.StackSummary.extract(iter(frames[-1:]))[0]
    return f"\nLine {place.lineno}" + (f": `{place.line}`" if place.line else "")


def _advice(error: BaseException) -> str:
    if isinstance(error, NameError) and error.name in INTRINSICS:
        return f". Write `neon.{error.name}`."
    if re.search("[Ee]llipsis", str(error)):
        return ". A `...` is a gap for you to fill."
    return ". Only `out` may be written." if "read-only" in str(error) else ""
