"""A run as the core saw it: each instruction with the values that it read and wrote."""

from dataclasses import dataclass, field

from neonbook.arm.errors import RunError
from neonbook.arm.instructions import Instruction, Operand
from neonbook.arm.machine import Machine
from neonbook.arm.toolchain import SERVICES

MAX_STEPS = 100_000

# memcpy and its kin are not instructions. They show as 16-byte pieces through this register.
_PIECE = 16
_FILL = Operand("x1", "w1", 1, 1)


@dataclass(slots=True)
class Event:
    """One executed instruction. `data` is what it loaded from or stored at `start`."""

    address: int
    line: int
    instruction: Instruction
    before: list[bytes]
    after: list[bytes] = field(default_factory=list)
    start: int = 0
    data: bytes = b""
    wrote: bool = False
    steered: bool = False  # array values chose this branch, or this store's address
    base: bytes = b""  # the new address, where a load or store moved its base register


class Log:
    """Collects a machine's events while it runs."""

    def __init__(self, machine: Machine) -> None:
        self.events: list[Event] = []
        self._machine = machine
        self._line = 1
        self._open: Event | None = None
        self._touched: list[int] = []
        machine.watch(self._on_instruction, self._on_access)

    def finish(self) -> list[Event]:
        """Close the last instruction, and give all of them."""
        if event := self._open:
            event.after = self._values(event.instruction.writes)
            if event.instruction.moves_base:
                event.base = self._machine.read(event.instruction.address[0])[:8]
            if self._touched:
                event.start = min(self._touched)
                event.data = self._read(event.start, max(self._touched) - event.start)
        self._open, self._touched = None, []
        return self.events

    def _on_instruction(self, address: int) -> None:
        self.finish()
        if address in SERVICES:
            self._add_service(address)
            return
        program = self._machine.program
        instruction = program.instruction(address)
        self._line = program.line(address) or self._line  # a helper counts as its caller's line
        self._open = Event(address, self._line, instruction, self._values(instruction.reads))
        self._add(self._open)

    def _on_access(self, writing: bool, address: int, size: int) -> None:
        # The core reports an instruction's one run of bytes in pieces of at most eight.
        assert self._open is not None
        self._touched += [address, address + size]
        self._open.wrote |= writing

    def _add_service(self, address: int) -> None:
        """Log a copy or fill that the machine has just done."""
        name = SERVICES[address]
        target, source, size = (self._machine.value(slot) for slot in ("x0", "x1", "x2"))
        offsets = range(0, size, _PIECE)
        # In the order that reads each byte of an overlap before overwriting it.
        for offset in reversed(offsets) if source < target < source + size else offsets:
            data = self._read(target + offset, min(_PIECE, size - offset))
            piece = (Operand("piece", name, len(data), 1),)
            if name == "memset":
                fetch = Instruction("dup", "memset: repeat w1", "library", (_FILL,), piece)
                self._add(Event(address, self._line, fetch, [data[:1]], [data]))
            else:
                fetch = Instruction(name, f"{name}: read", "library", (), piece, ("x1",))
                self._add(Event(address, self._line, fetch, [], [data], source + offset, data))
            put = Instruction(name, f"{name}: write", "library", piece, (), ("x0", "x2"))
            self._add(Event(address, self._line, put, [data], [], target + offset, data, True))

    def _add(self, event: Event) -> None:
        if len(self.events) == MAX_STEPS:
            raise RunError(
                f"passes {MAX_STEPS:,} steps, the most that a trace holds. Trace a smaller "
                "input, or look for an endless loop"
            )
        self.events.append(event)

    def _values(self, operands: tuple[Operand, ...]) -> list[bytes]:
        return [self._machine.read(each.slot)[: each.size] for each in operands]

    def _read(self, address: int, size: int) -> bytes:
        return self._machine.memory.check(address, size, writing=False).read(address, size)
