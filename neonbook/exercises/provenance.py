"""Whether intrinsics made each output, judged by where its bytes came from.

A Python answer runs twice, on different data of one shape. Each output byte has a *recipe*: the
intrinsics that lead to it from input elements and from constants. Whatever Python or NumPy makes
of the data enters the trace as a constant, and one that differs between the runs. So the recipes
are equal just when intrinsics did the work, however the tables, masks and taps were made.

C is traced whole, scalar instructions too, so one unoptimised run shows what handled each byte.
"""

from typing import Any, NamedTuple

import numpy as np

from neonbook.exercises.exercise import Exercise
from neonbook.exercises.running import Run
from neonbook.lanes.flow import Lane
from neonbook_ext.bindings.table import INTRINSICS

# Scalar instructions that compilers use to move a lane, as for vget_lane and vdup_n.
_SCALAR_MOVES = ("mov", "fmov")


class History(NamedTuple):
    """How one byte came about."""

    recipe: int  # a hash
    from_data: bool = False
    in_vector: bool = False  # whether the data passed through a vector instruction
    scalar_step: int | None = None  # a step that computed with the data, or copied it, as scalars
    scalar_load: int | None = None  # one that fetched the data, if no vector has held it since


class Bypass(NamedTuple):
    """An element of the flattened `out` that intrinsics did not make, and what did."""

    position: int
    reason: str


def python_bypass(exercise: Exercise, run: Run, twin: Run) -> Bypass | None:
    ours, theirs = _Histories(exercise, run), _Histories(exercise, twin)
    for position in _vector_positions(exercise, run):
        if ours.of_output(position) == theirs.of_output(position):
            continue
        if not all(run.cells(position)):
            return Bypass(position, "was written by Python or NumPy, not by a store intrinsic")
        return Bypass(
            position,
            "depends on data that passed through Python or NumPy on its way to a register. "
            "Load straight from the inputs, and leave the arithmetic and the choices to intrinsics",
        )
    return None


def c_bypass(exercise: Exercise, run: Run) -> Bypass | None:
    histories = _Histories(exercise, run)
    for position in _vector_positions(exercise, run):
        for byte in histories.of_output(position):
            if (at := byte.scalar_step or byte.scalar_load) is not None:
                step = run.trace.steps[at]
                reason = f"was handled by scalar code (`{step.text}`, on line {step.line})"
                return Bypass(position, reason)
            if byte.from_data and not byte.in_vector:
                return Bypass(position, "never passed through a vector register")
    return None


def _vector_positions(exercise: Exercise, run: Run) -> list[int]:
    """The elements of the flattened `out` that are in no tail."""
    sizes = run.out.shape[run.out.ndim - len(exercise.tail) :]
    whole = [slice(n - n % lanes) for n, lanes in zip(sizes, exercise.tail, strict=True)]
    leading = [slice(None)] * (run.out.ndim - len(whole))
    return np.arange(run.out.size).reshape(run.out.shape)[tuple(leading + whole)].ravel().tolist()


class _Histories:
    """The history of each byte of each lane of a run."""

    def __init__(self, exercise: Exercise, run: Run) -> None:
        self._run, self._data = run, exercise.data(run.case)
        self._kinds = [event.instruction.kind for event in getattr(run.trace, "events", ())]
        self._bytes: list[list[History]] = []
        for lane in run.flow.lanes:
            self._bytes.append(self._follow(lane))

    def of_output(self, position: int) -> list[History]:
        start, data = position * self._run.out.itemsize, self._run.out.flat[position].tobytes()
        return [
            self._bytes[cell.id][(start + i) % len(cell.data)] if cell else History(data[i])
            for i, cell in enumerate(self._run.cells(position))
        ]

    def _follow(self, lane: Lane) -> list[History]:
        size, origin = len(lane.data), self._run.inputs.get(lane.id)
        if origin and origin[0] in self._data:
            return [History(hash((origin, lane.index, i)), from_data=True) for i in range(size)]
        step = self._run.trace.steps[lane.step] if lane.step >= 0 else None
        parts = lane.parts or ()
        sources = [byte for id_, first, n in parts for byte in self._bytes[id_][first : first + n]]
        copied = lane.copied and len(sources) == size
        if step and lane.buffer is None:
            intrinsic = INTRINSICS.get(step.name)
            if intrinsic and intrinsic.rule == "lookup":
                sources, copied = self._looked_up(lane, step.operands, sources), False
            elif lane.parts is None:  # an instruction with no rule may have used any operand
                sources = self._whole(step.operands)
        if not sources:
            return [History(byte) for byte in lane.data]
        if not copied:
            name = step.name if step else ""
            mixture = History(
                hash((name, _immediate(step), *(byte.recipe for byte in sources))),
                any(byte.from_data for byte in sources),
                any(byte.in_vector for byte in sources),
                next((b.scalar_step for b in sources if b.scalar_step is not None), None),
            )
            sources = [mixture] * size
        return self._handled(lane.step, sources) if self._kinds and step else sources

    def _looked_up(
        self, lane: Lane, operands: tuple[int, ...], picked: list[History]
    ) -> list[History]:
        """A trace names only the entry that was picked. If data picked it, any might have been."""
        index = self._whole(operands[-1:])[lane.index[0]]
        return [index, *(self._whole(operands[:-1]) if index.from_data else picked)]

    def _whole(self, registers: tuple[int, ...]) -> list[History]:
        lanes = [lane for id_ in registers for lane in self._run.flow.register(id_)]
        return [byte for lane in lanes for byte in self._bytes[lane.id]]

    def _handled(self, step: int, sources: list[History]) -> list[History]:
        """Mark what a C instruction did to the bytes that hold data."""
        kind, name = self._kinds[step], self._run.trace.steps[step].name
        if kind.startswith("vector") and not name.startswith("mem"):
            return [byte._replace(in_vector=byte.from_data, scalar_load=None) for byte in sources]
        if kind == "scalar arithmetic" and name not in _SCALAR_MOVES:
            return [b._replace(scalar_step=step) if b.from_data else b for b in sources]
        if kind == "scalar load":
            return [b._replace(scalar_load=step) if b.from_data else b for b in sources]
        if kind == "scalar store" or name.startswith("mem"):  # a copy, unless a register spills
            return [
                b._replace(scalar_step=step) if b.from_data and not b.in_vector else b
                for b in sources
            ]
        return sources


def _immediate(step: Any) -> Any:
    """A shift's count is in no lane, yet it is part of the recipe."""
    intrinsic = step and INTRINSICS.get(step.name)
    return step.arguments[-1] if intrinsic and intrinsic.immediates else None
