"""An intrinsic as a Python function: check the arguments, run the compiled one, record the step."""

import inspect
import sys
from functools import cache, cached_property
from itertools import chain
from numbers import Integral, Real
from operator import itemgetter
from struct import error as PackingError
from types import FrameType
from typing import Any

import numpy as np

from neonbook.lanes import rules
from neonbook.lanes.memory import Address, Slice
from neonbook.lanes.recording import Recording, current, split
from neonbook.lanes.scalars import CODECS, Tracked, tracked
from neonbook.lanes.trace import Access, Register, Span, Step
from neonbook.lanes.vectors import TYPES, Vector, Vectors, as_lanes
from neonbook.operators.backends import compiled
from neonbook.operators.checks import shown
from neonbook_ext.bindings.table import INTRINSICS, Intrinsic, Type

_INDEX = {name: index for index, name in enumerate(INTRINSICS)}


class Call:
    def __init__(self, intrinsic: Intrinsic) -> None:
        self.intrinsic = intrinsic
        self.__name__ = self.__qualname__ = intrinsic.name

    def __repr__(self) -> str:
        return f"<intrinsic {self.intrinsic.signature}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.intrinsic,)

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        it = self.intrinsic
        limits = (
            it.immediates and f"{[*it.parameters][-1]}: {it.immediates[0]} to {it.immediates[-1]}"
        )
        instruction = f"AArch64: {it.instruction or 'no instruction'} (feature: {it.feature})"
        return "\n".join([f"{it.purpose}.", "", it.signature, *filter(None, [limits, instruction])])

    @property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        return inspect.Signature(
            [inspect.Parameter(name, kind) for name in self.intrinsic.parameters]
        )

    @cached_property
    def _operands(self) -> list[tuple[str, Type, Any, int]]:
        """Each parameter but the immediate: how errors name it, its types, and its lanes' size."""
        it = self.intrinsic
        return [
            (f"{it.name}: {name}", type_, TYPES.get(type_), rules.lane_size(it, type_))
            for name, type_ in it.parameters.items()
            if type_.form != "immediate"
        ]

    @cached_property
    def _sizes(self) -> tuple[int, int]:
        """The bytes of memory that it touches, and the bytes that it produces."""
        it = self.intrinsic
        pointer = it.parameters.get("ptr")
        touched = rules.elements_accessed(it) * pointer.size if pointer else 0
        return touched, it.result.size if it.result else touched

    @cached_property
    def _result(self) -> tuple[Any, str]:
        """The class of each register that it makes, and its lanes' type."""
        result = self.intrinsic.result
        return (TYPES.get(result._replace(registers=1)), result.dtype) if result else (None, "")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        it = self.intrinsic
        if kwargs or len(args) != len(it.parameters):
            try:
                args = self.__signature__.bind(*args, **kwargs).args
            except TypeError as error:
                raise TypeError(f"{error} in a call of {it.signature}") from None
        immediate = self._immediate(args[-1], it.immediates) if it.immediates else 0
        touched, produced = self._sizes

        values, operands = [], []
        for (what, type_, class_, _), value in zip(self._operands, args):  # noqa: B905
            if type(value) is class_ and type_.registers == 1:
                data = value.data
            elif class_:
                value = _members(what, value, type_)
                data = b"".join([vector.data for vector in value])
            elif type_.form == "scalar":
                data = self._scalar(what, value, type_)
            else:
                writes = it.result is None
                if not isinstance(value, Address):
                    value = Slice(what, value, type_.dtype, touched // type_.size, writes)
                data = b"" if writes else value.read(touched)
            values.append(value)
            operands.append(data)

        data = compiled("intrinsics").compute(_INDEX[it.name], operands, immediate, produced)
        recording = current.get()
        result = self._deliver(data, values[0], recording is not None)
        if recording:
            self._record(recording, sys._getframe(1), values, operands, immediate, result, data)
        return result

    def _immediate(self, value: Any, allowed: range) -> int:
        whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
        if whole and int(value) in allowed:
            return int(value)
        raise (ValueError if whole else TypeError)(
            f"{self.__name__}: {[*self.intrinsic.parameters][-1]} must be a whole number "
            f"from {allowed[0]} to {allowed[-1]}, not {shown(value)}"
        )

    def _scalar(self, what: str, value: Any, type_: Type) -> bytes:
        if isinstance(value, Tracked) and value.dtype == type_.dtype:
            return value.data
        if isinstance(value, np.generic) and value.dtype == type_.dtype:
            return value.tobytes()
        if not isinstance(value, int | float | Real):
            raise TypeError(f"{what} must be one number ({type_}), not {shown(value)}")
        try:
            return CODECS[type_.dtype].pack(value)
        except (PackingError, OverflowError):  # This converts 3.0, or says what is wrong.
            return as_lanes(what, [value], type_.dtype).tobytes()

    def _deliver(self, data: bytes, pointer: Any, track: bool) -> Any:
        """Make the result from its bytes, or store them."""
        result, (class_, dtype) = self.intrinsic.result, self._result
        if result is None:
            return pointer.write(data)
        if result.form == "scalar":
            return tracked(dtype, data) if track else CODECS[dtype].unpack(data)[0]
        if result.registers == 1:
            return class_.from_bytes(data)
        size = len(data) // result.registers
        struct = object.__new__(TYPES[result])
        struct.val = [class_.from_bytes(data[i : i + size]) for i in range(0, len(data), size)]
        return struct

    def _record(
        self,
        recording: Recording,
        frame: FrameType,
        values: list[Any],
        operands: list[bytes],
        immediate: int,
        result: Any,
        data: bytes,
    ) -> None:
        it, registers = self.intrinsic, recording.trace.registers
        site = recording.sites.of(frame)
        if len(site.arguments) != len(it.parameters):  # It was called by keyword, or through map.
            site = site._replace(arguments=())
        lanes: list[Span] = []  # every operand's, as the rules number them
        used: list[int] = []
        accesses: list[Access] = []
        arguments: list[Any] = []
        texts = []
        for position, (_, type_, _, piece) in enumerate(self._operands):
            value, label = values[position], site.argument(position)
            texts.append(label.text or [*it.parameters][position])
            if type_.form in ("source", "target"):
                span = value.span(recording, self._sizes[0], label.variable, frame)
                arguments.append(Span("memory", span.id, span.start, 0))
                if it.result:
                    accesses.append(Access("read", span, operands[position]))
                    lanes += split(*span, piece)
                continue
            if type_.form == "scalar":
                ids = [recording.scalar(value, type_.dtype, operands[position], accesses)]
            else:
                ids = [*map(recording.vector, value if type_.registers > 1 else [value])]
            size = len(operands[position]) // len(ids)
            for index, id_ in enumerate(ids):
                lanes += split("register", id_, 0, size, piece)
                if not registers[id_].name and (name := label.name(frame)):
                    registers[id_].name = f"{name}.val[{index}]" if len(ids) > 1 else name
            used += ids
            whole = tuple([Span("register", id_, 0, size) for id_ in ids])
            if type_.form == "scalar" and not recording.knows(value):
                arguments.append(CODECS[type_.dtype].unpack(operands[position])[0])
            else:
                arguments.append(whole if len(ids) > 1 else whole[0])
        if it.immediates:
            arguments.append(immediate)
            texts.append(str(immediate))

        if it.rule == "lookup":
            sources = [tuple(lanes[i] for i in row) for row in rules.looked_up(it, operands[-1])]
        else:
            sources = [pick(lanes) for pick in _pickers(it.name, immediate)]
        made = []
        if it.result is None:
            accesses.append(Access("write", span, data, tuple(chain(*sources))))
        else:
            count, copied = it.result.lanes, it.rule not in rules.ARITHMETIC
            members = result.val if it.result.registers > 1 else [result]
            for index, name in enumerate(site.result_names(frame, len(members))):
                own = tuple(map(tuple, sources[index * count : (index + 1) * count]))
                register = Register(name, self._result[1], members[index].data, own, copied)
                made.append(recording.add_register(members[index], register))
        text = f"{it.name}({', '.join(texts)})"
        step = (tuple(used), tuple(made), tuple(accesses), text, tuple(arguments))
        recording.add_step(Step(it.name, site.file, site.line, *step))


@cache
def _pickers(name: str, immediate: int) -> list[Any]:
    """For each lane of the result, a function that picks its sources from the operands' lanes."""
    return [
        itemgetter(*row) if len(row) > 1 else itemgetter(slice(row[0], row[0] + 1))
        for row in rules.sources(name, immediate)
    ]


def _members(what: str, value: Any, wanted: Type) -> list[Vector]:
    """The registers of a struct such as uint8x16x3_t. Anything else here is the wrong type."""
    if wanted.registers > 1 and isinstance(value, Vectors | list | tuple):
        members = list(value)
        if [*map(type, members)] == [TYPES[wanted._replace(registers=1)]] * wanted.registers:
            return members
        found = ", ".join(type(member).__name__ for member in members[:5])
        raise TypeError(f"{what} must be {wanted}, but holds ({found})")
    raise TypeError(
        f"{what} must be {wanted}, not {type(value).__name__}; {_advice(value, wanted)}"
    )


def _advice(value: Any, wanted: Type) -> str:
    q, suffix = "q" * (wanted.size == 16 * wanted.registers), wanted.element
    if wanted.registers > 1:
        return f"pass a list of {wanted.registers} registers"
    if isinstance(value, Vectors):
        return "pick one of its registers with .val[i]"
    if isinstance(value, Real):
        return f"vdup{q}_n_{suffix} makes a register from a number"
    if not isinstance(value, Vector):
        return f"vld1{q}_{suffix} loads a register from an array"
    given = value.c_type
    if given.element == suffix:
        return f"vcombine_{suffix} joins two halves" if q else f"vget_low_{suffix} takes half of it"
    if given.size == wanted.size:
        cast = f"vreinterpret{q}_{suffix}_{given.element}"
        return f"use the intrinsic for that type, or {cast} to read the same bits as {wanted.dtype}"
    return "use the intrinsic for that type, or widen or narrow it first (vmovl, vmovn)"
