"""An intrinsic as a Python function: check the arguments, run the compiled one, record the step."""

import inspect
import sys
from functools import cached_property
from typing import Any

from neonbook.lanes import arguments, rules
from neonbook.lanes.memory import Address, Slice
from neonbook.lanes.recording import current
from neonbook.lanes.scalars import CODECS, tracked
from neonbook.lanes.steps import StepWriter
from neonbook.lanes.vectors import TYPES
from neonbook.operators.backends import compiled
from neonbook_ext.bindings.table import INTRINSICS, Intrinsic, Type

_INDEX = {name: index for index, name in enumerate(INTRINSICS)}


class Call:
    # There are thousands, so whatever one needs is worked out when it is first used.

    scalar_bytes = staticmethod(arguments.scalar)
    in_kernel = False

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
        lines = [f"{it.purpose}.", "", it.signature]
        if it.immediates:
            lines.append(f"{[*it.parameters][-1]}: {it.immediates[0]} to {it.immediates[-1]}")
        lines.append(f"AArch64: {it.instruction or 'no instruction'} (feature: {it.feature})")
        return "\n".join(lines)

    @property
    def __signature__(self) -> inspect.Signature:
        kind, names = inspect.Parameter.POSITIONAL_OR_KEYWORD, self.intrinsic.parameters
        return inspect.Signature([inspect.Parameter(name, kind) for name in names])

    @cached_property
    def _parameters(self) -> list[tuple[str, Type, Any]]:
        """How errors name each parameter, its C type and, for a vector, its class."""
        named = self.intrinsic.parameters.items()
        return [(f"{self.__name__}: {name}", type_, TYPES.get(type_)) for name, type_ in named]

    @cached_property
    def _sizes(self) -> tuple[int, int]:
        """The bytes of memory that it touches, and the bytes that it produces."""
        it = self.intrinsic
        pointer = it.parameters.get("ptr")
        touched = rules.elements_accessed(it) * pointer.size if pointer else 0
        return touched, it.result.size if it.result else touched

    @cached_property
    def _register_class(self) -> Any:
        result = self.intrinsic.result
        return result and TYPES.get(result._replace(registers=1))

    @cached_property
    def _writer(self) -> StepWriter:
        # A cast is no instruction, and casts would be half of a transpose's steps.
        hidden = self.in_kernel and self.intrinsic.family == "vreinterpret"
        return StepWriter(self.intrinsic, self._sizes[0], hidden)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        it = self.intrinsic
        if kwargs or len(args) != len(it.parameters):
            try:
                args = self.__signature__.bind(*args, **kwargs).args
            except TypeError as error:
                raise TypeError(f"{error} in a call of {it.signature}") from None
        touched, produced = self._sizes

        values, operands, immediate = [], [], 0
        for (what, type_, class_), value in zip(self._parameters, args, strict=True):
            if type(value) is class_ and type_.registers == 1:
                data = value.data
            elif class_:
                value = arguments.members(what, value, type_)
                data = b"".join([vector.data for vector in value])
            elif type_.form == "scalar":
                data = self.scalar_bytes(what, value, type_)
            elif type_.form == "immediate":
                immediate = arguments.immediate(what, value, it.immediates or range(0))
                break
            else:
                writes = it.result is None
                if not isinstance(value, Address):
                    value = Slice(what, value, type_.dtype, touched // type_.size, writes)
                data = b"" if writes else value.read(touched)
            values.append(value)
            operands.append(data)

        data = compiled("intrinsics").compute(_INDEX[it.name], operands, immediate, produced)
        recording = current.get()
        result = (
            self._made(data, it.result, bool(recording)) if it.result else values[0].write(data)
        )
        if recording:
            frame, given = sys._getframe(1), zip(values, operands, strict=True)
            # A kernel's one-line wrapper says less than the line that calls it.
            if self.in_kernel and frame.f_back and recording.sites.of(frame).forwards:
                frame = frame.f_back
            self._writer.write(recording, frame, [*given], immediate, result, data)
        return result

    def _made(self, data: bytes, result: Type, track: bool) -> Any:
        if result.form == "scalar":
            return tracked(result.dtype, data) if track else CODECS[result.dtype].unpack(data)[0]
        register = self._register_class.from_bytes
        if result.registers == 1:
            return register(data)
        size = len(data) // result.registers
        return TYPES[result].holding(
            [register(data[i : i + size]) for i in range(0, len(data), size)]
        )
