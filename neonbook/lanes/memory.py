"""Pointers that cannot leave their array."""

import ctypes
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neonbook.lanes.buffers import Extent
from neonbook.lanes.recording import Recording
from neonbook.lanes.trace import Span
from neonbook.lanes.vectors import as_lanes
from neonbook.operators.checks import shown


class OutOfBounds(IndexError, ValueError):
    """A load or a store would pass the end of its array."""


class Block:
    """The bytes of one array, from its lowest address to its highest."""

    def __init__(self, name: str, array: NDArray[Any], private: bool = False) -> None:
        self.name, self.array = name, array
        self.private = private  # a kernel's own scratch or variable, which no caller sees
        self.objects: dict[int, Any] = {}  # the pointers and vectors stored in it, by offset
        extent = Extent.of(array)
        self.first = extent.first
        self._before = extent.first - extent.low  # offsets count from the first element
        raw = (ctypes.c_char * (extent.high - extent.low)).from_address(extent.low)
        self._bytes = memoryview(raw).cast("B")
        self._place: tuple[Recording | None, Span | None] = (None, None)

    def check(self, offset: int, size: int) -> int:
        start = self._before + offset
        if size < 0 or not 0 <= start <= len(self._bytes) - size:
            raise OutOfBounds(
                f"bytes {start} to {start + size - 1} are outside {self.name}, "
                f"which has {len(self._bytes)}"
            )
        return start

    def read(self, offset: int, size: int) -> bytes:
        start = self.check(offset, size)
        return self._bytes[start : start + size].tobytes()

    def write(self, offset: int, data: bytes) -> None:
        start = self.check(offset, len(data))
        if not self.array.flags.writeable:
            raise ValueError(f"{self.name} is read-only")
        self._bytes[start : start + len(data)] = data

    def is_in(self, recording: Recording) -> bool:
        return self._place[0] is recording

    def span(self, recording: Recording, offset: int, size: int) -> Span:
        owner, first = self._place
        if first is None or owner is not recording:
            first = recording.buffers.locate(self.array, self.name)
            recording.trace.buffers[first.id].scratch = self.private
            self._place = (recording, first)
        return Span("memory", first.id, first.start + offset, size)


class Address:
    """A place in a Block, as a kernel text's pointers hold one."""

    __slots__ = ("block", "offset")
    block: Block
    offset: int

    def read(self, size: int) -> bytes:
        return self.block.read(self.offset, size)

    def write(self, data: bytes) -> None:
        self.block.write(self.offset, data)

    def span(self, recording: Recording, size: int, *_: Any) -> Span:
        return self.block.span(recording, self.offset, size)


class Slice:
    """A one-dimensional array that serves as a pointer to its first element."""

    __slots__ = ("_elements",)

    def __init__(self, what: str, value: Any, dtype: str, count: int, writes: bool) -> None:
        """Check that `count` elements of `dtype` can be read or written. `what` starts an error."""
        if isinstance(value, list | tuple | range) and not writes:
            value = as_lanes(what, value, dtype)
        if not isinstance(value, np.ndarray):
            hint = "; a[i:] points at element i" if np.isscalar(value) else ""
            raise TypeError(f"{what} must be a NumPy array of {dtype}, not {shown(value)}{hint}")
        if value.dtype != dtype:
            raise TypeError(
                f"{what} must be an array of {dtype}, not of {value.dtype}; make it with "
                f"dtype=np.{dtype}, or use the intrinsic whose suffix is the array's type"
            )
        if value.ndim != 1:
            raise ValueError(
                f"{what} must be one-dimensional, not of shape {value.shape}; "
                "point into a row with a[row, column:]"
            )
        if len(value) < count:
            verb = "writes" if writes else "reads"
            raise OutOfBounds(
                f"{what} has only {len(value)} of the {count} elements that this {verb}; "
                "handle the tail of the array separately, or pad it"
            )
        self._elements = np.asarray(value)[:count]
        if not self._elements.flags.c_contiguous:
            raise ValueError(
                f"{what} has elements {value.strides[0]} bytes apart, but NEON loads and stores "
                "consecutive ones; use a row, np.ascontiguousarray, or vld2 to vld4 for channels"
            )
        if writes and not value.flags.writeable:
            raise ValueError(f"{what} is read-only; store into a copy of it")

    def read(self, size: int) -> bytes:
        return self._elements.tobytes()

    def write(self, data: bytes) -> None:
        self._elements[:] = np.frombuffer(data, self._elements.dtype)

    def span(self, recording: Recording, size: int, name: str, frame: FrameType) -> Span:
        return recording.buffers.locate(self._elements, name, frame)._replace(size=size)
