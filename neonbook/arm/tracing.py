"""Events to a trace: every register value with its type, and every lane with its sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from neonbook.arm.events import Event
from neonbook.arm.flow import flow, memory_offsets
from neonbook.arm.instructions import Operand
from neonbook.arm.lanetypes import kinds, lane_type
from neonbook.arm.memory import Memory, Region
from neonbook.arm.program import Program
from neonbook.arm.summary import Summary, summarise
from neonbook.arm.toolchain import SOURCE_NAME
from neonbook.lanes.trace import Access, Buffer, Register, Span, Step, Trace

Sources = Sequence[tuple[Span, ...] | None]

_BYTE = np.dtype(np.uint8)
_WORD = np.dtype(np.int64)
_LANE_LETTERS = {1: "b", 2: "h", 4: "s", 8: "d"}
_PLAIN_ACCESS = re.compile(r"(ld|st)(u?rs?[bhw]?|n?p|psw|[1-4]r?)|mem\w+")


@dataclass(repr=False)
class CTrace(Trace):
    """The trace of a compiled function: a step for each instruction that it executed."""

    events: list[Event] = field(default_factory=list)
    program: Program | None = None
    outputs: int = 0

    def summary(self, core: str | None = None) -> Summary:
        """Count instructions by kind and for each output, vector registers and spills.

        Parameters
        ----------
        core : str, optional
            A name that LLVM knows, such as "cortex-a76" or "neoverse-n2". Where llvm-mca is
            installed, the summary then adds its estimate of the cycles on that core.
        """
        assert self.program is not None
        return summarise(self.title, self.events, self.program, self.outputs, core)


@dataclass(slots=True)
class _Value:
    """What a physical register holds."""

    id: int
    held: np.dtype[Any]  # the type that it was made with, which moves and reloads keep
    varies: bool  # whether the arrays' contents had a part in it
    views: dict[tuple[int, np.dtype[Any]], int] = field(default_factory=dict)


class Tracer:
    """Follows values through registers and memory, one event at a time."""

    def __init__(self, trace: CTrace, memory: Memory) -> None:
        self.trace, self._memory = trace, memory
        self._slots: dict[str, _Value] = {}
        self._stored: dict[int, _Value] = {}  # by the address of each byte
        self._buffers: dict[Region, tuple[int, int]] = {}  # its id, and its first address
        for region in memory.arguments:
            self._buffer(region)

    def follow(self) -> None:
        """Fill in the trace from its events."""
        for event in self.trace.events:
            instruction = event.instruction
            values = list(map(self._current, instruction.reads, event.before))
            if event.data:
                operands, results, accesses = self._access(event, values)
            else:
                operands, results, accesses = *self._compute(event, values), ()
            step = Step(
                instruction.mnemonic,
                SOURCE_NAME,
                event.line,
                tuple(operands),
                tuple(results),
                accesses,
                instruction.text,
            )
            self.trace.steps.append(step)
        self.trace.outputs = self._count_outputs()

    def _compute(self, event: Event, values: list[_Value]) -> tuple[list[int], list[int]]:
        instruction, varying = event.instruction, [value.varies for value in values]
        result_kind, *last_kinds = list(kinds(instruction.mnemonic))
        operand_kinds = ([result_kind] * len(values) + last_kinds)[len(last_kinds) :]
        if len(values) == 2 and instruction.reads[0] in instruction.writes[:1]:
            operand_kinds[0] = result_kind
        operands = [
            self._view(value, operand, lane_type(kind, operand.width, value.held))
            for value, operand, kind in zip(values, instruction.reads, operand_kinds, strict=True)
        ]
        if instruction.kind == "branch":
            event.steered = any(varying)
            if instruction.mnemonic.startswith("bl"):
                self._slots.pop("x30", None)
        if not instruction.writes:
            return operands, []

        found = flow(instruction, event.before, varying)
        copied, varies = found is not None and found.copied, found is None or any(varying)
        held = next((value.held for value in values if value.varies), None)
        held = held or (values[0].held if values else _WORD)
        results = []
        for result, data in zip(instruction.writes, event.after, strict=True):
            sources: Sources = [None] * result.lanes
            if found:
                sources = [
                    tuple(Span("register", operands[k], start, size) for k, start, size in parts)
                    for parts in found.lanes
                ]
            kind = "u" if result.slot == "nzcv" else result_kind
            dtype = lane_type(kind, result.width, held)
            results.append(self._add(result, dtype, data, sources, copied))
            keeps_type = kind == "-" and (copied or result.width == 1)
            self._slots[result.slot] = _Value(results[-1], held if keeps_type else dtype, varies)
        return operands, results

    def _access(
        self, event: Event, values: list[_Value]
    ) -> tuple[list[int], list[int], tuple[Access, ...]]:
        instruction = event.instruction
        region = self._memory.check(event.start, len(event.data), writing=False)
        buffer, first = self._buffer(region)
        span = Span("memory", buffer, event.start - first, len(event.data))
        # An address that came from an array, as in a look-up table, is a source too.
        pointers = [self._slots.get(slot) for slot in instruction.address]
        steering = [value.id for value in pointers if value and value.varies]
        if instruction.moves_base and not steering:
            self._slots.pop(instruction.address[0], None)
        elif instruction.moves_base:
            base = Register(instruction.address[0], "int64", event.base, (self._whole(steering),))
            self._slots[instruction.address[0]] = _Value(self._keep(base), _WORD, True)

        registers = [
            _relaned(each, value.held)
            for each, value in zip(instruction.reads, values, strict=True)
        ]
        operands = [
            self._view(value, each, lane_type("-", each.width, value.held))
            for value, each in zip(values, registers, strict=True)
        ]
        known = _PLAIN_ACCESS.fullmatch(instruction.mnemonic) is not None
        if not event.wrote:
            results = self._load(event, span, region, operands, steering, known)
            return operands + steering, results, (Access("read", span, event.data),)
        event.steered = bool(steering)
        sources = self._store(event, registers, operands, values) if known else ()
        return operands, [], (Access("write", span, event.data, sources),)

    def _load(
        self,
        event: Event,
        span: Span,
        region: Region,
        kept: list[int],
        steering: list[int],
        known: bool,
    ) -> list[int]:
        instruction, results = event.instruction, []
        stored = [self._stored.get(event.start + offset) for offset in range(span.size)]
        varies = bool(steering or kept) or region in self._memory.arguments
        varies = varies or any(value.varies for value in stored if value)
        held = np.dtype(self.trace.buffers[span.id].dtype)
        if stored[0] and region not in self._memory.arguments:
            held = stored[0].held
        share = span.size // max(1, len(instruction.writes))
        for number, (written, data) in enumerate(zip(instruction.writes, event.after, strict=True)):
            result = _relaned(written, held)
            size = min(result.width, share)
            sources: list[tuple[Span, ...] | None] = []
            for lane, offset in enumerate(memory_offsets(instruction, number, result, span.size)):
                if result.element and lane * size not in result.element:
                    sources.append((Span("register", kept[number], lane * size, size),))
                else:
                    loaded = Span("memory", span.id, span.start + offset, size)
                    sources.append((loaded, *self._whole(steering)) if known else None)
            dtype = lane_type(kinds(instruction.mnemonic)[0], result.width, held)
            copied = size == result.width and not steering
            results.append(self._add(result, dtype, data, sources, copied))
            self._slots[result.slot] = _Value(results[-1], held if copied else dtype, varies)
        return results

    def _store(
        self, event: Event, registers: list[Operand], operands: list[int], values: list[_Value]
    ) -> tuple[Span, ...]:
        pieces, size = {}, len(event.data)
        for number, register in enumerate(registers):
            width = min(register.width, size // len(registers))
            offsets = memory_offsets(event.instruction, number, register, size)
            for start, offset in zip(range(0, register.size, register.width), offsets, strict=True):
                if not register.element or start in register.element:
                    pieces[offset] = Span("register", operands[number], start, width)
                    for byte in range(offset, offset + width):
                        self._stored[event.start + byte] = values[number]
        return tuple(pieces[offset] for offset in sorted(pieces))

    def _current(self, operand: Operand, data: bytes) -> _Value:
        """The value in an operand's register: the last one written, or else a constant."""
        value = None if operand.slot == "xzr" else self._slots.get(operand.slot)
        if value and self.trace.registers[value.id].data.ljust(16, b"\0").startswith(data):
            return value
        # If it has changed, an instruction that we do not understand wrote it.
        sources = [None if value else ()] * operand.lanes
        dtype = lane_type("-", operand.width, _WORD)
        return _Value(self._add(operand, dtype, data, sources, False), dtype, value is not None)

    def _view(self, value: _Value, operand: Operand, dtype: np.dtype[Any]) -> int:
        """The value cut into this operand's lanes. Bytes above what was written are zero."""
        register, width = self.trace.registers[value.id], dtype.itemsize
        written = len(register.data)
        if (written, register.dtype) == (operand.size, dtype.name):
            return value.id
        if (operand.size, dtype) not in value.views:
            sources = [
                (Span("register", value.id, start, min(width, written - start)),)
                if start < written
                else ()
                for start in range(0, operand.size, width)
            ]
            data = register.data.ljust(16, b"\0")[: operand.size]
            view = self._add(operand, dtype, data, sources, copied=written % width == 0)
            value.views[operand.size, dtype] = view
        return value.views[operand.size, dtype]

    def _add(
        self, operand: Operand, dtype: np.dtype[Any], data: bytes, sources: Sources, copied: bool
    ) -> int:
        name, lanes = operand.name, len(sources)
        if operand.slot[0] == "v" and lanes > 1 and len(data) >= 8:
            name = f"{operand.slot}.{lanes}{_LANE_LETTERS[dtype.itemsize]}"
        return self._keep(Register(name, dtype.name, data, tuple(sources), copied))

    def _keep(self, register: Register) -> int:
        self.trace.registers.append(register)
        return len(self.trace.registers) - 1

    def _whole(self, ids: list[int]) -> tuple[Span, ...]:
        return tuple(Span("register", id, 0, len(self.trace.registers[id].data)) for id in ids)

    def _buffer(self, region: Region) -> tuple[int, int]:
        if region not in self._buffers:
            first, array = region.address, region.windows[0].array
            if region is self._memory.stack:  # only the part in use
                first = min(e.start for e in self.trace.events if first <= e.start < region.end)
            size, dtype, shape = region.end - first, array.dtype, array.shape
            if dtype.kind not in "iuf" or dtype.itemsize > 8 or size % dtype.itemsize:
                dtype = _BYTE
            if size != array.size * dtype.itemsize or not shape:
                shape = (size // dtype.itemsize,)
            strides = tuple(
                dtype.itemsize * int(np.prod(shape[k + 1 :])) for k in range(len(shape))
            )
            name = " and ".join(window.name for window in region.windows)
            self._buffers[region] = len(self.trace.buffers), first
            self.trace.buffers.append(Buffer(name, dtype.name, shape, strides))
        return self._buffers[region]

    def _count_outputs(self) -> int:
        """The array elements that were written, or else those of the result."""
        count = 0
        for region in self._memory.arguments:
            size = region.windows[0].array.itemsize
            inside = (byte for byte in self._stored if region.address <= byte < region.end)
            count += len({(byte - region.address) // size for byte in inside})
        return count or (0 if self.trace.result is None else np.size(self.trace.result))


def _relaned(register: Operand, held: np.dtype[Any]) -> Operand:
    """`ldr q0` names no arrangement, so it takes that of the data."""
    if register.name[0] in "qds" and held.itemsize <= register.size:
        return replace(register, width=held.itemsize)
    return register
