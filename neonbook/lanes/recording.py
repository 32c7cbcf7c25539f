"""A trace while it is being written."""

import linecache
from contextvars import ContextVar
from functools import lru_cache
from types import FrameType
from typing import Any

from neonbook.lanes.buffers import Buffers
from neonbook.lanes.scalars import Tracked
from neonbook.lanes.sites import Sites
from neonbook.lanes.trace import Access, Register, Span, Step, Trace
from neonbook.lanes.vectors import Vector


class TraceTooLong(ValueError):
    """The function took more steps than a trace may hold."""


@lru_cache(maxsize=4096)
def split(space: Any, id_: int, start: int, size: int, piece: int) -> tuple[Span, ...]:
    """Cut a span into pieces. Traces reuse the same few, which are slow to make."""
    return tuple(Span(space, id_, offset, piece) for offset in range(start, start + size, piece))


class Recording:
    """The trace so far, and what ties the running program's values to it."""

    def __init__(self, title: str, limit: int) -> None:
        self.trace = Trace(title)
        self.sites = Sites(self.trace.sources)
        self.buffers = Buffers(self.trace.buffers)
        self.locals: dict[Any, Any] = {}  # a kernel's C arrays, by where they are declared
        self._limit = self._steps_left = limit
        self._ids: dict[int, tuple[int, Any]] = {}  # holding a value keeps its id from being reused

    def add_step(self, step: Step, weight: int = 1) -> None:
        self._steps_left -= weight
        if self._steps_left < 0:
            raise TraceTooLong(
                f"the trace of {self.trace.title} passed {self._limit:,} steps. Trace a smaller "
                "input or, for an operator, one tile: nb.trace_tile(function, ..., at=index)"
            )
        self.trace.steps.append(step)

    def add_statement(
        self, name: str, frame: FrameType, accesses: list[Access], operands: tuple[int, ...] = ()
    ) -> None:
        """Add a step that moves a kernel's data without an intrinsic, such as a memcpy."""
        file, line, *_ = self.sites.of(frame)
        text = linecache.getline(frame.f_code.co_filename, line).strip()
        step = Step(name, file, line, operands, (), tuple(accesses), text)
        # It costs as much to keep and to draw as the loads and stores that it stands for.
        self.add_step(step, weight=1 + accesses[-1].span.size // 16)

    def add_register(self, value: Any, register: Register) -> int:
        """Add `register`, as what `value` stands for from now on."""
        index = len(self.trace.registers)
        self.trace.registers.append(register)
        self._ids[id(value)] = (index, value)
        return index

    def knows(self, value: Any) -> bool:
        return isinstance(value, Vector | Tracked) and id(value) in self._ids

    def vector(self, value: Vector) -> int:
        """The register that holds `value`: a new one, if no step has met it yet."""
        known = self._ids.get(id(value))
        return known[0] if known else self.add_register(value, value.as_register())

    def scalar(self, value: Any, dtype: str, data: bytes, reads: list[Access]) -> int:
        """The register for a number whose bytes are `data`. Adds any read of it to `reads`."""
        register = Register("", dtype, data, ((),))
        if isinstance(value, Tracked):
            register.copied = value.data == data
            if value.place:
                block, offset = value.place
                reads.append(Access("read", block.span(self, offset, len(value.data)), value.data))
                register.sources = ((reads[-1].span,),)
            elif known := self._ids.get(id(value)):
                if register.copied:
                    return known[0]
                register.sources = ((Span("register", known[0], 0, len(value.data)),),)
        return self.add_register(register, register)


current: ContextVar[Recording | None] = ContextVar("recording", default=None)
