"""A recorded run as plain data: what the recorder and the emulator write, and pictures read."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from neonbook import display


class Span(NamedTuple):
    """A run of bytes in `Trace.registers[id]` or `Trace.buffers[id]`."""

    space: Literal["register", "memory"]
    id: int
    start: int
    size: int


@dataclass(slots=True)
class Register:
    """One vector or scalar value. It never changes: a step that overwrites it makes a new one."""

    name: str  # what the source calls it ("acc0", "v3.4s"), or ""
    dtype: str  # NumPy's name for a lane's type
    data: bytes  # little-endian, lane 0 first
    # For each lane, what it was made from: () for a constant, None where that is unknown.
    sources: tuple[tuple[Span, ...] | None, ...]
    # True where each lane is its sources' bytes laid end to end, so origins hold byte by byte.
    copied: bool = False


@dataclass(slots=True)
class Buffer:
    """Memory that the run touched. Offsets count bytes from its first element."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    scratch: bool = False  # a kernel's own working space, which holds nothing until it is written


@dataclass(slots=True)
class Access:
    """One contiguous load or store."""

    kind: Literal["read", "write"]
    span: Span
    data: bytes
    # For a write: the bytes that were stored, laid end to end. Empty where they are unknown.
    sources: tuple[Span, ...] = ()


@dataclass(slots=True)
class Step:
    """One intrinsic or instruction. Operands and results index `Trace.registers`."""

    name: str  # "vzipq_s32", or a mnemonic such as "zip1"
    file: str  # a key of `Trace.sources`
    line: int  # counted from 1
    operands: tuple[int, ...]
    results: tuple[int, ...]
    memory: tuple[Access, ...] = ()
    text: str = ""  # the call or instruction in full, immediates included
    # An intrinsic's arguments in C order: a register's Span (a tuple of them for a struct), an
    # empty memory Span for a pointer, and a number for an immediate or a scalar of unknown origin.
    arguments: tuple[Any, ...] = ()
    operand_names: tuple[str, ...] = ()  # what this call names each operand, or ""


@dataclass(repr=False)
class Trace:
    """Every step of one call, and what the call returned."""

    title: str
    result: Any = None
    steps: list[Step] = field(default_factory=list)
    registers: list[Register] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)  # short file name -> its whole text

    def __repr__(self) -> str:
        return f"<Trace of {self.title}: {len(self.steps)} steps>"

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return display.widget_bundle("stepper.Stepper", self)
