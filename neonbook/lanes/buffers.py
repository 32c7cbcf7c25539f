"""Which Buffer of a trace an array lies in, so that all the slices of one array share a Buffer."""

from collections import Counter
from itertools import chain
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neonbook.lanes.sites import numbered
from neonbook.lanes.trace import Buffer, Span


class Extent(NamedTuple):
    """Where an array lies in memory. Holding the array keeps those addresses from being reused."""

    array: NDArray[Any]
    first: int  # the address of its first element
    low: int
    high: int

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Extent":
        first = array.ctypes.data
        reaches = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
        low = first + sum(reach for reach in reaches if reach < 0)
        high = low + sum(map(abs, reaches)) + array.itemsize
        return cls(array, first, low, high) if array.size else cls(array, first, first, first)

    def holds(self, address: int) -> bool:
        """Whether `address` is in an element, and not in a gap between them."""
        if not self.low <= address < self.high:
            return False
        if self.array.flags.c_contiguous:
            return True
        offset = address - self.low
        axes = zip(map(abs, self.array.strides), self.array.shape, strict=True)
        for stride, length in sorted(axes, reverse=True):
            offset -= min(offset // stride, length - 1) * stride if stride else 0
        return offset < self.array.itemsize


class Buffers:
    """The arrays of one trace. An array becomes a Buffer when it is first touched."""

    def __init__(self, buffers: list[Buffer]) -> None:
        self._buffers = buffers
        self._arguments: list[tuple[str, Extent]] = []
        self._others: dict[int, list[tuple[str, Extent]]] = {}  # by the id of their owner
        self._ids: dict[int, int] = {}  # the id of an Extent -> its place in _buffers
        self._names = Counter[str]()

    def name(self, name: str, array: NDArray[Any]) -> None:
        """Say what to call an argument of the traced function, should it be touched."""
        self._arguments.append((name, Extent.of(array)))

    def locate(self, array: NDArray[Any], name: str, frame: FrameType | None = None) -> Span:
        """The empty Span at which `array` starts.

        If it is in no array that has a name yet, it is called `name`; or, given the `frame` whose
        source calls it that, the whole array of which it is a slice is.
        """
        address, related = array.ctypes.data, self._others.setdefault(id(_owner(array)), [])
        holders = (pair for pair in chain(self._arguments, related) if pair[1].holds(address))
        if not (found := next(holders, None)):
            name, whole = _whole(array, name, frame) if frame else (name, array)
            related.append(found := (name, Extent.of(whole)))
        name, extent = found
        if id(extent) not in self._ids:
            self._ids[id(extent)], whole = len(self._buffers), extent.array
            name = numbered(name, self._names)
            self._buffers.append(Buffer(name, whole.dtype.name, whole.shape, whole.strides))
        return Span("memory", self._ids[id(extent)], address - extent.first, 0)


def _owner(array: NDArray[Any]) -> NDArray[Any]:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def _whole(array: NDArray[Any], name: str, frame: FrameType) -> tuple[str, NDArray[Any]]:
    """The largest array in sight of `frame` that `array` is a slice of, and its name."""
    owner, address, variables = _owner(array), array.ctypes.data, frame.f_locals
    # A helper's `row` may be its caller's `image`.
    scopes = [variables, *([frame.f_back.f_locals] if frame.f_back else []), frame.f_globals]
    candidates = [
        (key, value)
        for scope in scopes
        for key, value in list(scope.items())
        if isinstance(value, np.ndarray) and not key.startswith(("_", "."))
        if (value is owner or value.base is owner) and value.nbytes == owner.nbytes
        if Extent.of(value).holds(address)
    ]
    ranked = sorted(candidates, key=lambda pair: (-pair[1].ndim, pair[0] != name))
    return ranked[0] if ranked else (name or "array", owner)
