"""What a kernel text imports (Cython's names, libc, the runtime), as the recorder runs it."""

import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from neonbook.lanes import c_types
from neonbook.lanes.c_types import CType, NumberType, Pointer, Struct, StructPointer
from neonbook.lanes.calls import Call
from neonbook.lanes.memory import Block
from neonbook.lanes.recording import current
from neonbook.lanes.trace import Access
from neonbook.lanes.vectors import TYPES
from neonbook_ext.bindings.table import INTRINSICS, SCALARS, Type

VOID = CType()
NUMBERS = {str(scalar): NumberType(scalar.dtype) for scalar in SCALARS}


class KernelCall(Call):
    """An intrinsic in a kernel text. It converts a number as C does, without complaint."""

    in_kernel = True

    @staticmethod
    def scalar_bytes(what: str, value: Any, wanted: Type) -> bytes:
        return NUMBERS[str(wanted)].to_bytes(value)


class Boolean(CType):
    size = 4

    def convert(self, value: Any) -> bool:
        return bool(value)


class PointerTo:
    """`cython.pointer[T]`."""

    def __getitem__(self, target: CType) -> CType:
        return target.pointer

    __call__ = __getitem__


def converter(type_: Any) -> Callable[[Any], Any]:
    """How a value is assigned to a variable of `type_`, which may be one of Python's."""
    return type_.convert if isinstance(type_, CType) else lambda value: value


def declare(type_: CType, *value: Any) -> Any:
    recording = current.get()
    if value or recording is None or not isinstance(type_, c_types.ArrayType):
        return type_.convert(*value) if value else type_.blank("array")
    # Each call of a function finds its array in the same place, as it would on the stack.
    frame = sys._getframe(1)
    place = (frame.f_code.co_filename, frame.f_code.co_name, frame.f_lasti)
    if place not in recording.locals:
        (name,) = recording.sites.of(frame).result_names(frame, 1)
        recording.locals[place] = type_.blank(name or "array")
    return recording.locals[place]


def address(variable: Any, *index: int) -> Any:
    """`cython.address(variable)`; the interpreter passes `p[i]` as `p, i`."""
    if index and isinstance(variable, Pointer):
        if not isinstance(variable.target, c_types.StructType):
            return variable + index[0]
        variable = variable[index[0]]
    if not isinstance(variable, Struct):
        raise TypeError("the recorder takes the address only of a struct or of an array's element")
    return StructPointer(variable._type, variable.__dict__)


def address_of(array: Any) -> Pointer:
    frame, recording = sys._getframe(1), current.get()
    label = recording.sites.of(frame).argument(0) if recording else None
    name = label.text.rpartition(".")[2] if label and label.is_name else "array"
    return Pointer(Block(name, np.asarray(array)), 0, VOID)


def side_of(array: Any, axis: int) -> int:
    return array.shape[axis] if -array.ndim <= axis else 1


def step_of(array: Any, axis: int) -> int:
    return array.strides[axis] if -array.ndim <= axis else 0


def parallel_for(task: Any, job: Any, units: int, nanoseconds: float, scratch_bytes: int) -> None:
    if units > 0:
        task(job, 0, units, NUMBERS["uint8_t"][scratch_bytes].blank("scratch"))


def memcpy(target: Pointer, source: Pointer, size: int) -> None:
    if size:
        data = source.read(size)
        target.write(data)
        if recording := current.get():
            read = Access("read", source.span(recording, size), data)
            write = Access("write", target.span(recording, size), data, (read.span,))
            recording.add_statement("memcpy", sys._getframe(1), [read, write])


def memset(target: Pointer, byte: int, size: int) -> None:
    if size:
        data = bytes([byte & 255]) * size
        target.write(data)
        if recording := current.get():
            write = Access("write", target.span(recording, size), data)
            recording.add_statement("memset", sys._getframe(1), [write])


def _unchanged(value: Any) -> Any:
    return value


_C_NAMES = {
    "int8_t": "char schar",
    "uint8_t": "uchar",
    "int16_t": "short",
    "uint16_t": "ushort",
    "int32_t": "int",
    "uint32_t": "uint",
    "int64_t": "longlong Py_ssize_t",
    "uint64_t": "ulonglong size_t",
    "float32_t": "float",
    "float64_t": "double",
}
_CYTHON = SimpleNamespace(
    **{name: NUMBERS[type_] for type_, names in _C_NAMES.items() for name in names.split()},
    **dict.fromkeys(("cfunc", "ccall", "cclass", "inline", "nogil", "typedef"), _unchanged),
    address=address,
    bint=Boolean(),
    cast=lambda type_, value: converter(type_)(value),
    declare=declare,
    NULL=None,
    p_void=VOID.pointer,
    pointer=PointerTo(),
    sizeof=lambda type_: type_.size,
    struct=c_types.StructType,
    void=VOID,
)
MODULES = {
    "cython": _CYTHON,
    "cython.cimports.libc.stdint": SimpleNamespace(**NUMBERS),
    "cython.cimports.libc.string": SimpleNamespace(memcpy=memcpy, memset=memset),
    "cython.cimports.neon": SimpleNamespace(
        **NUMBERS,
        **{str(type_): c_types.VectorType(class_) for type_, class_ in TYPES.items()},
        **{name: KernelCall(intrinsic) for name, intrinsic in INTRINSICS.items()},
    ),
    "cython.cimports.neonbook_ext.runtime": SimpleNamespace(
        address_of=address_of, side_of=side_of, step_of=step_of, parallel_for=parallel_for
    ),
    "cython.cimports.width": SimpleNamespace(BLOCKS=1, VECTOR_BYTES=16),
}
