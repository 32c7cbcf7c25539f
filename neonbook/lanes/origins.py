"""Follow a lane back, through registers, stores and later loads, to what it came from."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from neonbook.lanes.trace import Access, Span, Trace

_Place = tuple[Span, int]  # some bytes, as they stood when the step of that number began


def lane(trace: Trace, register: int, index: int) -> Span:
    """The span of one lane of `trace.registers[register]`."""
    held = trace.registers[register]
    size = len(held.data) // len(held.sources)
    return Span("register", register, range(0, len(held.data), size)[index], size)


def element(trace: Trace, name: str, index: int | tuple[int, ...]) -> Span:
    """The span of one element of the buffer called `name`."""
    names = [buffer.name for buffer in trace.buffers]
    if name not in names:
        raise ValueError(f"the trace touched no array called {name!r}, only {names}")
    buffer = trace.buffers[names.index(name)]
    axes = zip(np.atleast_1d(index), buffer.shape, buffer.strides, strict=True)
    offset = sum(range(length)[i] * stride for i, length, stride in axes)
    return Span("memory", names.index(name), offset, np.dtype(buffer.dtype).itemsize)


def describe(trace: Trace, span: Span) -> str:
    """Name the element or lane at which `span` starts: "image[2, 5]", or "lane 3 of acc"."""
    if span.space == "register":
        index = span.start // lane(trace, span.id, 0).size
        return f"lane {index} of {trace.registers[span.id].name or 'a register'}"
    buffer = trace.buffers[span.id]
    axes = list(zip(buffer.shape, buffer.strides, strict=True))
    offset = span.start - sum((length - 1) * stride for length, stride in axes if stride < 0)
    position = [0] * len(axes)
    for axis in sorted(range(len(axes)), key=lambda axis: -abs(axes[axis][1])):
        length, stride = axes[axis]
        if stride and length > 1:
            steps, offset = divmod(offset, abs(stride))
            position[axis] = steps if stride > 0 else length - 1 - steps
    return f"{buffer.name}[{', '.join(map(str, position))}]"


class History:
    """Answers where any bytes of a trace came from. Memory is taken as the last step left it.

    Examples
    --------
    >>> import neonbook as nb
    >>> from neonbook.neon import vld1q_s32, vpaddq_s32, vst1q_s32
    >>> def pair_sums(numbers, out):
    ...     vst1q_s32(out, vpaddq_s32(vld1q_s32(numbers), vld1q_s32(numbers[4:])))
    >>> trace = nb.trace(pair_sums, np.arange(8, dtype=np.int32), np.zeros(4, np.int32))
    >>> [describe(trace, span) for span in History(trace).origins(element(trace, "out", 2))]
    ['numbers[4]', 'numbers[5]']
    """

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._born: dict[int, int] = {}  # register -> the step that first holds it
        self._writes: dict[tuple[int, int], list[tuple[int, Access]]] = {}  # by buffer and byte
        for time, step in enumerate(trace.steps):
            for register in (*step.operands, *step.results):
                self._born.setdefault(register, time)
            for access in step.memory:
                if access.kind == "write":
                    _, buffer, start, size = access.span
                    for byte in range(start, start + size):
                        self._writes.setdefault((buffer, byte), []).append((time, access))

    def origins(self, span: Span) -> list[Span]:
        """The elements and lanes at which the trail ends: inputs and constants."""
        return self._whole(piece for piece, is_origin in self._walk(span) if is_origin)

    def ancestors(self, span: Span) -> list[Span]:
        """Every element and lane on the way from `span` to its origins, both ends included."""
        return self._whole(piece for piece, _ in self._walk(span))

    def _whole(self, pieces: Iterator[Span]) -> list[Span]:
        found = set()
        for space, id_, start, size in pieces:
            if space == "register":
                unit = lane(self._trace, id_, 0).size
            else:
                unit = np.dtype(self._trace.buffers[id_].dtype).itemsize
            starts = range(start - start % unit, start + size, unit)
            found |= {Span(space, id_, first, unit) for first in starts}
        return sorted(found)

    def _walk(self, span: Span) -> Iterator[tuple[Span, bool]]:
        waiting = [(span, len(self._trace.steps))]
        seen = set(waiting)
        while waiting:
            span, time = waiting.pop()
            pieces = self._lanes(span) if span.space == "register" else self._stored(span, time)
            for piece, parents in pieces:
                yield piece, not parents
                waiting += set(parents) - seen
                seen.update(parents)

    def _lanes(self, span: Span) -> Iterator[tuple[Span, list[_Place]]]:
        """Cut `span` at the edges of lanes, and give each piece with what it was made from."""
        register, time = self._trace.registers[span.id], self._born.get(span.id, 0)
        size, end = len(register.data) // len(register.sources), span.start + span.size
        for first in range(span.start - span.start % size, end, size):
            start = max(first, span.start)
            piece = span._replace(start=start, size=min(first + size, end) - start)
            sources = register.sources[first // size] or ()
            if register.copied:
                sources = _within(sources, start - first, piece.size)
            yield piece, [(source, time) for source in sources]

    def _stored(self, span: Span, time: int) -> Iterator[tuple[Span, list[_Place]]]:
        """Cut `span` by which store last wrote it, and give each piece with what was stored."""
        bytes_ = range(span.start, span.start + span.size)
        for write, run in groupby(bytes_, lambda byte: self._last_write(span.id, byte, time)):
            start, *rest = run
            piece = span._replace(start=start, size=1 + len(rest))
            if write is None:
                yield piece, []
            else:
                when, access = write
                sources = _within(access.sources, start - access.span.start, piece.size)
                yield piece, [(source, when) for source in sources]

    def _last_write(self, buffer: int, byte: int, time: int) -> tuple[int, Access] | None:
        writes = self._writes.get((buffer, byte), [])
        earlier = bisect_left(writes, time, key=lambda write: write[0])
        if not earlier:
            return None
        # NumPy may have written there since, unseen; then the step at `time` read something else.
        reads = self._trace.steps[time].memory if time < len(self._trace.steps) else ()
        values = {
            access.data[byte - access.span.start]
            for access in (writes[earlier - 1][1], *(a for a in reads if a.kind == "read"))
            if access.span.id == buffer and 0 <= byte - access.span.start < len(access.data)
        }
        return writes[earlier - 1] if len(values) <= 1 else None


def _within(spans: tuple[Span, ...], start: int, size: int) -> tuple[Span, ...]:
    """Bytes `start` to `start + size` of `spans` laid end to end."""
    found = []
    for span in spans:
        first, last = max(start, 0), min(start + size, span.size)
        if first < last:
            found.append(span._replace(start=span.start + first, size=last - first))
        start -= span.size
    return tuple(found)
