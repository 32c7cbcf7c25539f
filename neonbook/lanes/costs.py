"""What a trace of intrinsics would ask of an Arm core: loads, instructions and registers.

These count the source as it is written. A compiler may hoist, merge or reorder some of it.
"""

from collections import Counter

from neonbook.lanes.trace import Step, Trace
from neonbook_ext.bindings.table import INTRINSICS

ARM_REGISTERS = 32

# The names of the buffers that a value was made from. A constant has none.
Origin = frozenset[str]


def loads(trace: Trace) -> Counter[str]:
    """Count the registers that are loaded from each buffer.

    Examples
    --------
    >>> import neonbook as nb, numpy as np
    >>> loads(nb.trace(lambda x: nb.neon.vld3q_u8(x), np.zeros(48, np.uint8)))
    Counter({'x': 3})
    """
    counts = Counter[str]()
    for step in trace.steps:
        if step.name.startswith("vld"):
            counts[trace.buffers[step.memory[0].span.id].name] += len(step.results)
    return counts


def instructions(trace: Trace) -> Counter[str]:
    """Count the vector instructions in each of the intrinsic table's groups.

    Examples
    --------
    >>> import neonbook as nb
    >>> v = nb.neon.vdupq_n_u8(1)
    >>> instructions(nb.trace(nb.neon.vzipq_u8, v, v))
    Counter({'Permute': 2})
    """
    counts = Counter[str]()
    for step in trace.steps:
        if count := _instruction_count(step):
            counts[INTRINSICS[step.name].group] += count
    return counts


def live_registers(trace: Trace) -> list[Counter[Origin]]:
    """Count, after each step, the vectors that a later step will read, by their origin."""
    made = {id: number for number, step in enumerate(trace.steps) for id in step.results}
    origins: list[Origin] = []
    holders: list[int] = []  # a cast or a low half lives in the register that it was taken from
    for id, register in enumerate(trace.registers):
        spans = {(span.space, span.id) for lane in register.sources for span in lane or ()}
        parents = [source for space, source in spans if space == "register"]
        read = Origin(trace.buffers[source].name for space, source in spans if space == "memory")
        origins.append(read.union(*(origins[parent] for parent in parents)))
        free = id not in made or not _instruction_count(trace.steps[made[id]])
        holders.append(holders[parents[0]] if free and len(parents) == 1 else id)

    last_read = {
        holders[id]: number
        for number, step in enumerate(trace.steps)
        for id in step.operands
        if len(trace.registers[id].sources) > 1  # a plain number is in a general register
    }
    live = [Counter[Origin]() for _ in trace.steps]
    for id, end in last_read.items():
        for number in range(made.get(id, 0), end):
            live[number][origins[id]] += 1
    return live


def _instruction_count(step: Step) -> int:
    return len(INTRINSICS[step.name].instruction.split()) if step.name in INTRINSICS else 0
