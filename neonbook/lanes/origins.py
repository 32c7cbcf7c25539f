"""Follow a lane back, through registers, stores and later loads, to what it came from."""

from itertools import chain
from typing import Any

import numpy as np

from neonbook.lanes.flow import Flow, Lane
from neonbook.lanes.trace import Span, Trace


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
        self._flow = flow = Flow(trace)
        self._spans: dict[int, Span] = {}  # where each of the flow's lanes lies
        self._latest: dict[Span, Lane] = {}
        for register in range(len(trace.registers)):
            self._place("register", register, 0, flow.register(register))
        for transfer in chain(*flow.transfers):
            self._place("memory", transfer.buffer, transfer.first, transfer.cells)

    def origins(self, span: Span) -> list[Span]:
        """The elements and lanes at which the trail ends: inputs and constants."""
        ends = [id_ for id_ in self._ancestors(span) if not self._flow.lanes[id_].parts]
        return sorted({self._spans[id_] for id_ in ends}) or [span]

    def ancestors(self, span: Span) -> list[Span]:
        """Every element and lane on the way from `span` to its origins, both ends included."""
        return sorted({self._spans[id_] for id_ in self._ancestors(span)}) or [span]

    def _place(self, space: Any, id_: int, first: int, lanes: list[Lane]) -> None:
        for index, each in enumerate(lanes, first):
            span = Span(space, id_, index * len(each.data), len(each.data))
            self._spans[each.id], self._latest[span] = span, each

    def _ancestors(self, span: Span) -> set[int]:
        holders = self._flow.trace.registers if span.space == "register" else self._flow.buffers
        unit = np.dtype(holders[span.id].dtype).itemsize
        starts = range(span.start - span.start % unit, span.start + span.size, unit)
        lanes = [self._latest.get(span._replace(start=start, size=unit)) for start in starts]
        return set().union(*(self._flow.ancestors(each) for each in lanes if each))
