"""Which Buffer of a trace an array lies in, so that all the slices of one array share a Buffer."""

from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neonbook.lanes.sites import unique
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
        offset = address - self.low
        axes = zip(map(abs, self.array.strides), self.array.shape, strict=True)
        for stride, length in sorted(axes, reverse=True):
            offset -= min(offset // stride, length - 1) * stride if stride else 0
        return offset < self.array.itemsize


class Buffers:
    """The arrays of one trace. An array becomes a Buffer when it is first touched."""

    def __init__(self, buffers: list[Buffer]) -> None:
        self._buffers = buffers
        self._known: list[tuple[str, Extent]] = []
        self._ids: dict[int, int] = {}  # position in _known -> position in _buffers
        self._names: set[str] = set()

    def name(self, name: str, array: NDArray[Any]) -> None:
        """Say what to call `array`, should it be touched."""
        self._known.append((name, Extent.of(array)))

    def locate(self, array: NDArray[Any], name: str, frame: FrameType | None = None) -> Span:
        """The empty Span at which `array` starts.

        If it is in no array that has a name yet, it is called `name`; or, given the `frame` whose
        source calls it that, the whole array of which it is a slice is.
        """
        address = array.ctypes.data
        for index, (_, extent) in enumerate(self._known):  # noqa: B007
            if extent.low <= address < extent.high and extent.holds(address):
                break
        else:
            index = len(self._known)
            self.name(*(_whole(array, name, frame) if frame else (name, array)))
        name, extent = self._known[index]
        if index not in self._ids:
            self._ids[index] = len(self._buffers)
            name, whole = unique(name, self._names), extent.array
            self._names.add(name)
            self._buffers.append(Buffer(name, whole.dtype.name, whole.shape, whole.strides))
        return Span("memory", self._ids[index], address - extent.first, 0)


def _whole(array: NDArray[Any], name: str, frame: FrameType) -> tuple[str, NDArray[Any]]:
    """The largest array in sight of `frame` that `array` is a slice of, and its name."""
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    address, variables = array.ctypes.data, frame.f_locals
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
