"""A trace as a graph of lanes, in which every lane points at the lanes that it was made from.

A memory cell is a lane too. Each store makes new cells, so a later load finds what was stored.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from neonbook.lanes.trace import Access, Buffer, Span, Trace

# Some bytes of a lane: its id, the first byte and how many.
Part = tuple[int, int, int]


@dataclass(slots=True)
class Lane:
    """One lane of a register, or one cell of memory as one step left it."""

    id: int  # its place in `Flow.lanes`, after all of its parts
    name: str  # of the register or buffer
    index: tuple[int, ...]
    dtype: str  # what its bits mean
    data: bytes
    step: int  # the step that made it, or -1 for what was there from the start
    parts: tuple[Part, ...] | None  # () for a constant or an origin, None where unknown
    copied: bool
    buffer: int | None = None

    @property
    def place(self) -> str:
        """The lane as the source would write it: `a[1,2]`."""
        return f"{self.name or 'lane'}[{','.join(map(str, self.index))}]"


class Transfer(NamedTuple):
    """The cells that one load or store touched."""

    kind: str
    buffer: int
    first: int  # counted in cells from the start of the buffer
    cells: list[Lane]


@cache
def _itemsize(dtype: str) -> int:
    return np.dtype(dtype).itemsize


class Flow:
    """Every lane of a trace, and each step's memory transfers."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.lanes: list[Lane] = []
        self.transfers: list[list[Transfer]] = []
        self._registers: dict[int, list[Lane]] = {}
        self._scalars: set[int] = set()
        self._memory: list[dict[int, Lane]] = [{} for _ in trace.buffers]
        self.buffers = _whole_cell_buffers(trace)
        self._axes = [_axes_by_stride(buffer) for buffer in self.buffers]
        # Plain bytes are packed data, to which each load gives a meaning.
        self._element_types = {buffer.dtype for buffer in self.buffers} - {"uint8"}
        self._is_cast = [step.name.startswith("vreinterpret") for step in trace.steps]
        for number, step in enumerate(trace.steps):
            # Reads come first: an operand may be a number that this very step read.
            reads = [self._read(a, number) for a in step.memory if a.kind == "read"]
            for register in step.operands:
                self.register(register)
            for register in step.results:
                self.register(register, number)
            writes = [self._write(a, number) for a in step.memory if a.kind == "write"]
            self.transfers.append(reads + writes)

    def register(self, id: int, step: int = -1) -> list[Lane]:
        """Return the lanes of `Trace.registers[id]`."""
        if id not in self._registers:
            register = self.trace.registers[id]
            name, dtype, size = register.name, register.dtype, _itemsize(register.dtype)
            others = self._element_types - {dtype}
            may_inherit = register.copied and size in map(_itemsize, others)
            lanes = []
            for index, spans in enumerate(register.sources):
                parts = None if spans is None else self._parts(spans)
                data = register.data[index * size : (index + 1) * size]
                lane = Lane(
                    len(self.lanes), name, (index,), dtype, data, step, parts, register.copied
                )
                if may_inherit:
                    self._inherit_type(lane)
                self.lanes.append(lane)
                lanes.append(lane)
            self._registers[id] = lanes
            if len(lanes) == 1:
                self._scalars.add(lanes[0].id)
        return self._registers[id]

    def _inherit_type(self, lane: Lane) -> None:
        """Let an element that only travels in a register of another type keep its own."""
        cell, byte = self._copied_from(lane, 0)
        last = len(lane.data) - 1
        whole = byte == 0 and len(cell.data) == len(lane.data)
        if whole and cell.buffer is not None and cell.dtype in self._element_types:
            end, byte = self._copied_from(lane, last)
            if end is cell and byte == last:
                lane.dtype = cell.dtype

    def _copied_from(self, lane: Lane, byte: int) -> tuple[Lane, int]:
        """Follow a byte back to where it was first read, computed, or openly cast."""
        while lane.copied and not (lane.step >= 0 and self._is_cast[lane.step]):
            offset = byte
            for source, first, size in lane.parts or ():
                if offset < size:
                    lane, byte = self.lanes[source], first + offset
                    break
                offset -= size
            else:
                break
        return lane, byte

    def is_scalar(self, lane: Lane) -> bool:
        """Whether a lane is a whole register, such as a number passed to an intrinsic."""
        return lane.id in self._scalars

    def made_by(self, step: int) -> list[Lane]:
        """Return the lanes of a step's results, and then the cells that it wrote."""
        lanes = [lane for id in self.trace.steps[step].results for lane in self.register(id)]
        return lanes + [cell for t in self.transfers[step] if t.kind == "write" for cell in t.cells]

    def ancestors(self, lane: Lane) -> set[int]:
        """Return the ids of `lane` and of all that it came from, following copies byte by byte."""
        wanted = {lane.id: (1 << len(lane.data)) - 1}  # a bit for each byte
        for current in reversed(self.lanes[: lane.id + 1]):
            mask = wanted.get(current.id, 0)
            for source, first, size in (current.parts or ()) if mask else ():
                whole = (1 << size) - 1
                if bits := mask & whole if current.copied else whole:
                    wanted[source] = wanted.get(source, 0) | bits << first
                mask >>= size
        return set(wanted)

    def descendants(self, lane: Lane) -> set[int]:
        """Return the ids of `lane` and of all that any part of it went into."""
        found = {lane.id}
        for later in self.lanes[lane.id :]:
            if any(source in found for source, _, _ in later.parts or ()):
                found.add(later.id)
        return found

    def index(self, buffer: int, cell: int) -> tuple[int, ...]:
        """Return a cell's index in its buffer's shape, or its flat index if it lies outside."""
        about = self.buffers[buffer]
        offset, index = cell * _itemsize(about.dtype), [0] * len(about.shape)
        for axis, stride, extent in self._axes[buffer]:
            index[axis], offset = divmod(offset, stride)
            if not 0 <= index[axis] < extent:
                return (cell,)
        return (cell,) if offset or not index else tuple(index)

    def _parts(self, spans: Iterable[Span]) -> tuple[Part, ...] | None:
        parts = []
        for space, id, start, size in spans:
            if space == "register":
                lanes: list[Lane] | dict[int, Lane] = self.register(id)
                width = _itemsize(self.trace.registers[id].dtype)
            else:
                lanes, width = self._memory[id], _itemsize(self.buffers[id].dtype)
            while size > 0:
                index, first = divmod(start, width)
                taken = size if first + size <= width else width - first
                try:
                    parts.append((lanes[index].id, first, taken))
                except LookupError:
                    return None
                start, size = start + taken, size - taken
        return tuple(parts)

    def _cell(self, buffer: int, at: int, data: bytes, step: int, parts: tuple | None) -> Lane:
        about, index = self.buffers[buffer], self.index(buffer, at)
        cell = Lane(
            len(self.lanes), about.name, index, about.dtype, data, step, parts, True, buffer
        )
        self.lanes.append(cell)
        self._memory[buffer][at] = cell
        return cell

    def _split(self, access: Access) -> tuple[int, list[bytes]]:
        width = _itemsize(self.buffers[access.span.id].dtype)
        data = access.data
        return access.span.start // width, [data[i : i + width] for i in range(0, len(data), width)]

    def _read(self, access: Access, step: int) -> Transfer:
        buffer, (first, values), cells = access.span.id, self._split(access), []
        for at, data in enumerate(values, first):
            cell = self._memory[buffer].get(at)
            if cell is None:
                cell = self._cell(
                    buffer, at, data, -1, None if self.buffers[buffer].scratch else ()
                )
            elif cell.data != data:  # something that the trace does not hold wrote it
                cell = self._cell(buffer, at, data, step, None)
            cells.append(cell)
        return Transfer("read", buffer, first, cells)

    def _write(self, access: Access, step: int) -> Transfer:
        buffer, (first, values) = access.span.id, self._split(access)
        parts = self._parts(access.sources) or ()
        stored = [(id, byte) for id, at, size in parts for byte in range(at, at + size)]
        cells, unsourced = [], () if self.trace.steps[step].name == "memset" else None
        for i, data in enumerate(values):
            mine = _joined(stored[i * len(data) : (i + 1) * len(data)])
            cells.append(self._cell(buffer, first + i, data, step, mine or unsourced))
        return Transfer("write", buffer, first, cells)


def _joined(lane_bytes: list[tuple[int, int]]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for id, byte in lane_bytes:
        if parts and parts[-1][0] == id and parts[-1][1] + parts[-1][2] == byte:
            parts[-1] = (id, parts[-1][1], parts[-1][2] + 1)
        else:
            parts.append((id, byte, 1))
    return tuple(parts)


def _whole_cell_buffers(trace: Trace) -> list[Buffer]:
    """Return the buffers, as plain bytes where some access splits an element."""
    buffers = list(trace.buffers)
    for step in trace.steps:
        for access in step.memory:
            _, id, start, size = access.span
            width = _itemsize(buffers[id].dtype)
            if start % width or size % width:
                count = int(np.prod(buffers[id].shape)) * width
                buffers[id] = Buffer(
                    f"{buffers[id].name} bytes", "uint8", (count,), (1,), buffers[id].scratch
                )
    return buffers


def _axes_by_stride(buffer: Buffer) -> list[tuple[int, int, int]]:
    axes = enumerate(zip(buffer.strides, buffer.shape, strict=True))
    usable = [
        (axis, stride, extent) for axis, (stride, extent) in axes if extent > 1 and stride > 0
    ]
    return sorted(usable, key=lambda axis: -axis[1])
