"""C's numbers, structs, arrays and pointers, as an interpreted kernel text needs them."""

import sys
from functools import cached_property, total_ordering
from typing import Any

import numpy as np

from neonbook.lanes.memory import Address, Block
from neonbook.lanes.recording import current
from neonbook.lanes.scalars import CODECS, Tracked, tracked
from neonbook.lanes.trace import Access, Span
from neonbook.lanes.vectors import Vector, Vectors


class CType:
    """A C type. `T[4]` is an array of it, as in Cython."""

    size = 1
    dtype = "uint8"  # what a Buffer of it is shown as

    def convert(self, value: Any) -> Any:
        """What a variable of this type holds once `value` is assigned to it."""
        return by_value(value)

    def blank(self, name: str) -> Any:
        """What a variable of this type holds before that."""
        return None

    def load(self, block: Block, offset: int) -> Any:
        # Pointers, vectors and structs stay Python objects, so a register keeps its identity.
        block.check(offset, self.size)
        if offset not in block.objects:
            block.objects[offset] = self.blank(block.name)
        return block.objects[offset]

    def store(self, block: Block, offset: int, value: Any) -> None:
        block.check(offset, self.size)
        block.objects[offset] = self.convert(value)

    @cached_property
    def pointer(self) -> "PointerType":
        return PointerType(self)

    def __getitem__(self, length: int) -> "ArrayType":
        return ArrayType(self, length)


class NumberType(CType):
    def __init__(self, dtype: str) -> None:
        self.dtype, self.size, self._codec = dtype, CODECS[dtype].size, CODECS[dtype]
        self._count = 1 << 8 * self.size
        self._low = -self._count // 2 if dtype.startswith("int") else 0
        self._is_real = dtype.startswith("float")

    def convert(self, value: Any) -> Any:
        if isinstance(value, Tracked) and value.dtype == self.dtype:
            return value
        if not self._is_real:
            return (int(value) - self._low) % self._count + self._low
        with np.errstate(over="ignore"):
            return float(np.dtype(self.dtype).type(value))

    def to_bytes(self, value: Any) -> bytes:
        value = self.convert(value)
        return value.data if isinstance(value, Tracked) else self._codec.pack(value)

    def blank(self, name: str) -> Any:
        return self.convert(0)

    def load(self, block: Block, offset: int) -> Any:
        number = tracked(self.dtype, block.read(offset, self.size))
        number.place = (block, offset)
        return number

    def store(self, block: Block, offset: int, value: Any) -> None:
        data, recording = self.to_bytes(value), current.get()
        block.write(offset, data)
        if recording is None:
            return
        # A kernel's tables of counts and offsets are bookkeeping, and would only bury its data.
        is_data = self.size < 8 and (isinstance(value, Tracked) or block.is_in(recording))
        if is_data or not block.private:
            accesses: list[Access] = []
            register = recording.scalar(value, self.dtype, data, accesses)
            stored = (Span("register", register, 0, self.size),)
            accesses.append(Access("write", block.span(recording, offset, self.size), data, stored))
            recording.add_statement("store", sys._getframe(2), accesses, (register,))


class VectorType(CType):
    def __init__(self, class_: Any) -> None:
        self._class, self.size = class_, class_.c_type.size

    def blank(self, name: str) -> Any:
        is_one = issubclass(self._class, Vector)
        return self._class.from_bytes(bytes(self.size)) if is_one else self._class()

    def __call__(self, val: Any) -> Any:
        return self._class(val)


class PointerType(CType):
    size = 8

    def __init__(self, target: CType) -> None:
        self._target = target

    def convert(self, value: Any) -> Any:
        if isinstance(value, Pointer) and value.target is not self._target:
            return Pointer(value.block, value.offset, self._target)
        return value


class ArrayType(CType):
    def __init__(self, item: CType, length: int) -> None:
        self._item, self.size = item, item.size * length

    def blank(self, name: str) -> "Pointer":
        memory = np.zeros(self.size, np.uint8).view(self._item.dtype)
        return Pointer(Block(name, memory, private=True), 0, self._item)

    def convert(self, value: Any) -> "Pointer":
        array = self.blank(value.block.name if isinstance(value, Pointer) else "array")
        if isinstance(value, Pointer):
            array.block.write(0, value.read(self.size))
            array.block.objects = {at: by_value(x) for at, x in value.block.objects.items()}
        else:
            for index, item in enumerate(value):
                array[index] = item
        return array


class StructType(CType):
    def __init__(self, **fields: CType) -> None:
        self.fields = fields
        self.size = sum(field.size for field in fields.values())
        self.nested = [
            (name, field)
            for name, field in fields.items()
            if isinstance(field, StructType | ArrayType | VectorType)
        ]

    def __call__(self, *args: Any, **given: Any) -> "Struct":
        given |= zip(self.fields, args, strict=False)
        members = {
            name: field.convert(given[name]) if name in given else field.blank(name)
            for name, field in self.fields.items()
        }
        return Struct(self, members)

    def blank(self, name: str) -> "Struct":
        return self()

    def convert(self, value: Any) -> "Struct":
        if not isinstance(value, Struct):
            return self(**value)
        members = value.__dict__.copy()
        for name, field in self.nested:
            members[name] = field.convert(members[name])
        return Struct(self, members)


class Struct:
    """A struct's value, which assignment copies."""

    __slots__ = ("__dict__", "_type")
    _type: StructType

    def __init__(self, type_: StructType, members: dict[str, Any]) -> None:
        object.__setattr__(self, "_type", type_)
        object.__setattr__(self, "__dict__", members)

    def __setattr__(self, name: str, value: Any) -> None:
        self.__dict__[name] = self._type.fields[name].convert(value)


class StructPointer(Struct):
    """A pointer to a struct: it shares the members, and assignment does not copy them."""

    def __getitem__(self, index: int) -> Struct:
        return [Struct(self._type, self.__dict__)][index]


def by_value(value: Any) -> Any:
    """Copy a struct, as C does when one is assigned or passed."""
    if type(value) is Struct:
        return value._type.convert(value)
    return value.holding(value.val[:]) if isinstance(value, Vectors) else value


@total_ordering
class Pointer(Address):
    """A typed pointer. It may point anywhere, but reads and writes only within its Block."""

    __slots__ = ("target",)

    def __init__(self, block: Block, offset: int, target: CType) -> None:
        self.block, self.offset, self.target = block, offset, target

    def __add__(self, count: int) -> "Pointer":
        return Pointer(self.block, self.offset + int(count) * self.target.size, self.target)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, Pointer):
            return (self.offset - other.offset) // self.target.size
        return self + -other

    def __getitem__(self, index: int) -> Any:
        return self.target.load(self.block, self.offset + index * self.target.size)

    def __setitem__(self, index: int, value: Any) -> None:
        self.target.store(self.block, self.offset + index * self.target.size, value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pointer):
            return False
        return self.block.first + self.offset == other.block.first + other.offset

    def __lt__(self, other: "Pointer") -> bool:
        return self.offset < other.offset

    def __int__(self) -> int:
        # Every array seems aligned, so that a trace does not depend on where NumPy put it.
        return (1 << 40) + self.offset
