"""Write one call of an intrinsic into a recording."""

from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from operator import itemgetter
from types import FrameType
from typing import Any

from neonbook.lanes import rules
from neonbook.lanes.recording import Recording, split
from neonbook.lanes.scalars import CODECS
from neonbook.lanes.sites import Label, Site
from neonbook.lanes.trace import Access, Register, Span, Step
from neonbook_ext.bindings.table import INTRINSICS, Intrinsic, Type


@dataclass(slots=True)
class _Operands:
    """What a step's arguments come to, gathered one argument at a time."""

    recording: Recording
    frame: FrameType
    lanes: list[Span] = field(default_factory=list)  # in the order that the rules number them
    registers: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # of those registers, in this call
    accesses: list[Access] = field(default_factory=list)
    arguments: list[Any] = field(default_factory=list)

    def add_pointer(self, value: Any, data: bytes, label: Label, size: int, piece: int) -> None:
        span = value.span(self.recording, size, label.variable, self.frame)
        self.arguments.append(Span("memory", span.id, span.start, 0))
        if data:
            self.accesses.append(Access("read", span, data))
            self.lanes += split(*span, piece)

    def add_value(self, value: Any, data: bytes, label: Label, type_: Type, piece: int) -> None:
        recording, several = self.recording, type_.registers > 1
        if type_.form == "scalar":
            ids = [recording.scalar(value, type_.dtype, data, self.accesses)]
        else:
            ids = [*map(recording.vector, value if several else [value])]
        self.registers += ids
        size, name = len(data) // len(ids), label.name(self.frame)
        for index, id_ in enumerate(ids):
            self.lanes += split("register", id_, 0, size, piece)
            register = recording.trace.registers[id_]
            self.names.append(f"{name}.val[{index}]" if several and name else name)
            register.name = register.name or self.names[-1]
        whole = tuple([Span("register", id_, 0, size) for id_ in ids])
        if type_.form == "scalar" and not recording.knows(value):
            whole = CODECS[type_.dtype].unpack(data)
        self.arguments.append(whole if several else whole[0])


class StepWriter:
    """Records the calls of one intrinsic. A `hidden` one leaves its result, but no step."""

    def __init__(self, intrinsic: Intrinsic, touched: int, hidden: bool) -> None:
        self._intrinsic, self._touched, self._hidden = intrinsic, touched, hidden
        self._parameters = [
            (name, type_, rules.lane_size(intrinsic, type_))
            for name, type_ in intrinsic.parameters.items()
        ]

    def write(
        self,
        recording: Recording,
        frame: FrameType,
        given: list[tuple[Any, bytes]],
        immediate: int,
        result: Any,
        produced: bytes,
    ) -> None:
        """Record a call from `frame`. `given` is each argument but the immediate, and its bytes."""
        it, site = self._intrinsic, recording.sites.of(frame)
        if len(site.arguments) != len(it.parameters) or site.arguments[0].text.endswith(it.name):
            site = site._replace(arguments=())  # It was called by keyword, or through map.
        operands, texts = _Operands(recording, frame), []
        for position, (value, data) in enumerate(given):
            (name, type_, piece), label = self._parameters[position], site.argument(position)
            texts.append(label.text or name)
            if name == "ptr":
                operands.add_pointer(value, data, label, self._touched, piece)
            else:
                operands.add_value(value, data, label, type_, piece)
        if it.immediates:
            operands.arguments.append(immediate)
            texts.append(str(immediate))

        lanes = operands.lanes
        if it.rule == "lookup":
            sources = [tuple(lanes[i] for i in row) for row in rules.looked_up(it, given[-1][1])]
        else:
            sources = [tuple(pick(lanes)) for pick in _pickers(it.name, immediate)]
        results: tuple[int, ...] = ()
        if it.result:
            results = self._results(recording, frame, site, it.result, result, sources)
        else:
            span = operands.arguments[0]._replace(size=len(produced))
            operands.accesses.append(Access("write", span, produced, tuple(chain(*sources))))
        if not self._hidden:
            step = Step(it.name, site.file, site.line, tuple(operands.registers), results)
            step.memory, step.arguments = tuple(operands.accesses), tuple(operands.arguments)
            step.operand_names = tuple(operands.names)
            step.text = f"{it.name}({', '.join(texts)})"
            recording.add_step(step)

    def _results(
        self,
        recording: Recording,
        frame: FrameType,
        site: Site,
        type_: Type,
        result: Any,
        sources: list[tuple[Span, ...]],
    ) -> tuple[int, ...]:
        values = result.val if type_.registers > 1 else [result]
        copied, count, ids = self._intrinsic.rule not in rules.ARITHMETIC, type_.lanes, []
        for index, name in enumerate(site.result_names(frame, len(values))):
            own = tuple(sources[index * count : (index + 1) * count])
            register = Register(name, type_.dtype, values[index].data, own, copied)
            ids.append(recording.add_register(values[index], register))
        return tuple(ids)


@cache
def _pickers(name: str, immediate: int) -> list[Any]:
    """For each lane of the result, a function that picks its sources from the operands' lanes."""
    return [
        itemgetter(*row) if len(row) > 1 else itemgetter(slice(row[0], row[0] + 1))
        for row in rules.sources(INTRINSICS[name], immediate)
    ]
