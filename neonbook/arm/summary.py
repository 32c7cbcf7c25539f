"""What one call cost: counts that are exact, and cycles that are only estimated."""

import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass

from neonbook.arm.events import Event
from neonbook.arm.instructions import Instruction
from neonbook.arm.program import Program
from neonbook.arm.toolchain import SERVICES
from neonbook.words import counted

KINDS = (
    *("vector load", "vector store", "vector permute", "vector arithmetic"),
    *("scalar load", "scalar store", "scalar arithmetic", "branch"),
)


@dataclass(frozen=True, repr=False)
class Summary:
    """The cost of one call of a compiled function. It shows itself as a table.

    Attributes
    ----------
    kinds : dict
        Executed instructions by kind. Moves and constants count as permutes.
    outputs : int
        The array elements that the call wrote, or else those that it returned.
    vector_registers : int
        How many of the 32 it used.
    spills, reloads : int
        Executed instructions that put vector registers on the stack for want of room, and
        that fetched them back.
    library_bytes : int
        Bytes that memcpy, memmove and memset wrote. Their instructions are not counted.
    steered_lines : list of int
        Lines where array values chose a branch or a store's address.
    cycles : int or None
        llvm-mca's estimate for `core`, if a core was chosen and llvm-mca is installed.
    """

    title: str
    kinds: dict[str, int]
    outputs: int
    vector_registers: int
    spills: int
    reloads: int
    library_bytes: int
    steered_lines: list[int]
    core: str | None
    cycles: int | None

    @property
    def instructions(self) -> int:
        """All executed instructions."""
        return sum(self.kinds.values())

    @property
    def vector_instructions(self) -> int:
        """Executed vector loads, stores, permutes and arithmetic."""
        return sum(count for kind, count in self.kinds.items() if kind.startswith("vector"))

    @property
    def per_output(self) -> float | None:
        """Executed instructions for each output, if there were any outputs."""
        return self.instructions / self.outputs if self.outputs else None

    def __repr__(self) -> str:
        lines = [f"{self.title}: {counted(self.outputs, 'output')}"]
        lines.append(f"{'':20}{'executed':>9}{'per output' if self.outputs else '':>12}")
        lines += [self._row(kind, count) for kind, count in self.kinds.items() if count]
        lines.append(self._row("all instructions", self.instructions))
        lines.append(f"vector registers used: {self.vector_registers} of 32")
        lines.append(f"spills: {self.spills:,}, reloads: {self.reloads:,}")
        if self.library_bytes:
            lines.append(f"not counted: memcpy or memset of {self.library_bytes:,} bytes")
        if self.steered_lines:
            places = ", ".join(f"line {line}" for line in self.steered_lines)
            lines.append(f"array values steer {places}: counts and origins are for this path only")
        if self.cycles is not None:
            each = f", {self.cycles / self.outputs:.2f} per output" if self.outputs else ""
            lines.append(f"estimated cycles on {self.core}: {self.cycles:,}{each}")
            lines.append("(llvm-mca's model, with no cache or branch misses; not a measurement)")
        elif self.core:
            lines.append(f"install llvm-mca, which comes with LLVM, for estimates on {self.core}")
        return "\n".join(line.rstrip() for line in lines)

    def _row(self, label: str, count: int) -> str:
        return f"{label:20}{count:9,}" + (f"{count / self.outputs:12.2f}" if self.outputs else "")


def summarise(
    title: str, events: list[Event], program: Program, outputs: int, core: str | None
) -> Summary:
    """Add up a run's events."""
    executed = [event.instruction for event in events if event.address not in SERVICES]
    counts = Counter(instruction.kind for instruction in executed)
    slots = {operand.slot for each in executed for operand in each.reads + each.writes}
    return Summary(
        title,
        kinds={kind: counts[kind] for kind in KINDS},
        outputs=outputs,
        vector_registers=sum(slot.startswith("v") for slot in slots),
        spills=sum(event.address in program.spills for event in events),
        reloads=sum(event.address in program.reloads for event in events),
        library_bytes=sum(len(e.data) for e in events if e.wrote and e.address in SERVICES),
        steered_lines=sorted({event.line for event in events if event.steered}),
        core=core,
        cycles=None if core is None else _estimate_cycles(executed, core),
    )


def find_llvm_mca() -> str | None:
    """The path of llvm-mca, which Debian and Ubuntu name after its version."""
    names = ["llvm-mca", *(f"llvm-mca-{version}" for version in range(30, 13, -1))]
    return next(filter(None, map(shutil.which, names)), None)


def _estimate_cycles(executed: list[Instruction], core: str) -> int | None:
    """Put the executed instructions, loops unrolled, through LLVM's model of the pipeline."""
    advice = 'core must be a name that LLVM knows, such as "cortex-a76" or "neoverse-n2"'
    if not isinstance(core, str):
        raise TypeError(f"{advice}, not {core!r}")
    if not re.fullmatch(r"\w[\w.-]*", core):
        raise ValueError(f"{advice}, not {core!r}")
    if (tool := find_llvm_mca()) is None:
        return None
    options = ["-mtriple=aarch64", f"-mcpu={core}", "-iterations=1", "-all-views=0"]
    done = subprocess.run(
        [tool, *options, "-summary-view"],
        input="\n".join(map(_for_assembler, executed)),
        capture_output=True,
        text=True,
    )
    if "not a recognized processor" in done.stderr:
        raise ValueError(f"{advice}, not {core!r}")
    if lacking := re.search(r"instruction requires: (.*)\n(.*)", done.stderr):
        raise ValueError(
            f"core {core!r} lacks {lacking[1]}, for `{lacking[2]}`; choose a newer one"
        )
    cycles = re.search(r"Total Cycles:\s*(\d+)", done.stdout)
    if cycles is None or "error:" in done.stderr:
        raise ValueError(f"llvm-mca cannot model this on core {core!r}: {done.stderr[:400]}")
    return int(cycles[1])


def _for_assembler(instruction: Instruction) -> str:
    if instruction.mnemonic in ("bl", "blr"):
        return "b ."  # llvm-mca charges 100 cycles for a callee, but ours is in the list
    if instruction.kind == "branch" or instruction.mnemonic in ("adr", "adrp"):
        return re.sub(r"#\w+$", ".", instruction.text)
    return instruction.text
