"""Which lanes of its operands each lane of an intrinsic's result is made from.

The operands' lanes are numbered in one sequence, first operand first; the elements that a load
reads count as the lanes of its pointer. The elements that a store writes count as its result.
"""

from collections.abc import Sequence
from itertools import accumulate, chain

from neonbook_ext.bindings.table import Intrinsic, Type

Sources = list[tuple[int, ...]]
ARITHMETIC = frozenset({"lanewise", "pairs", "groups", "matrix"})  # every other rule only copies


def elements_accessed(intrinsic: Intrinsic) -> int:
    """How many elements a load reads or a store writes."""
    vector = intrinsic.result or intrinsic.parameters["a"]
    whole = not intrinsic.rule.endswith(("_lane", "_dup"))
    return vector.registers * (vector.lanes if whole else 1)


def lane_size(intrinsic: Intrinsic, operand: Type) -> int:
    """The bytes in each of the pieces that `operand` is numbered by."""
    # What merely regroups bytes is followed in pieces as wide as its result's lanes.
    return (intrinsic.result or operand if intrinsic.rule == "bytes" else operand).bits // 8


def operand_lanes(intrinsic: Intrinsic) -> list[range]:
    """The numbers of each operand's lanes. A store's pointer and an immediate have none."""
    counts = [
        elements_accessed(intrinsic)
        if operand.form == "source"
        else operand.size // lane_size(intrinsic, operand)
        for operand in intrinsic.parameters.values()
        if operand.form not in ("target", "immediate")
    ]
    return [range(end - n, end) for n, end in zip(counts, accumulate(counts), strict=True)]


def sources(intrinsic: Intrinsic, immediate: int) -> Sources:
    """For each lane of the result, the lanes that it is made from. See `looked_up` for tables."""
    operands = operand_lanes(intrinsic)
    result = intrinsic.result
    count = result.lanes * result.registers if result else elements_accessed(intrinsic)
    lane = immediate if "lane" in intrinsic.parameters else None
    match intrinsic.rule:
        case "lanewise" | "copy":
            return _lanewise(intrinsic, operands, count, lane)
        case "pairs":
            return [(2 * i, 2 * i + 1) for i in range(count)]
        case "groups":
            return _groups(operands, count, lane)
        case "matrix":
            a, b, c = operands
            return [(a[i], *b[i // 2 * 8 :][:8], *c[i % 2 * 8 :][:8]) for i in range(count)]
    return [(source,) for source in _moved(intrinsic, operands, count, immediate)]


def looked_up(intrinsic: Intrinsic, indices: bytes) -> Sources:
    """The sources of a table lookup, which its indices decide."""
    *kept, table, _ = operand_lanes(intrinsic)
    return [
        (table[index],) if index < len(table) else tuple(lanes[i] for lanes in kept)
        for i, index in enumerate(indices)
    ]


def _lanewise(intrinsic: Intrinsic, operands: list[range], count: int, lane: int | None) -> Sources:
    kept: Sources = []
    if intrinsic.keeps_low_half:
        kept = [(source,) for source in operands[0]]
        operands, count = operands[1:], count // 2
    if lane is not None:
        operands = [*operands[:-1], operands[-1][lane : lane + 1]]
    # One lane serves every lane of the result; of twice too many, the high half is used.
    columns = [[*lanes] * count if len(lanes) == 1 else lanes[-count:] for lanes in operands]
    return kept + list(zip(*columns, strict=True))


def _groups(operands: list[range], count: int, lane: int | None) -> Sources:
    if lane is not None:
        chosen = tuple(operands[-1][4 * lane : 4 * lane + 4])
        return [(*others, *chosen) for others in _groups(operands[:-1], count, None)]
    shares = [(lanes, len(lanes) // count) for lanes in operands]
    return [tuple(chain(*(lanes[i * n :][:n] for lanes, n in shares))) for i in range(count)]


def _interleaved(*rows: Sequence[int]) -> list[int]:
    return list(chain(*zip(*rows, strict=True)))


def _moved(intrinsic: Intrinsic, operands: list[range], count: int, n: int) -> Sequence[int]:
    """The one lane that each lane of the result is a copy of."""
    rule, a, b = intrinsic.rule, operands[0], operands[-1]
    vector = intrinsic.result or intrinsic.parameters["a"]
    lanes, registers = vector.lanes, vector.registers
    if rule.startswith(("zip", "uzp", "trn")):
        both = {
            "zip": _interleaved(a, b),
            "uzp": [*a[::2], *b[::2], *a[1::2], *b[1::2]],
            "trn": _interleaved(a[::2], b[::2]) + _interleaved(a[1::2], b[1::2]),
        }[rule[:3]]
        return both[-count:] if rule.endswith("2") else both[:count]
    match rule:
        case "bytes" | "load" | "store":
            return range(count)
        case "ext" | "store_lane":
            return range(n, n + count)
        case "rev16" | "rev32" | "rev64":
            return [i ^ (int(rule[3:]) // vector.bits - 1) for i in range(count)]
        case "set_lane" | "load_lane":
            return [*b[:n], a[0], *b[n + 1 :]]
        case "load_dup":
            return [i // lanes for i in range(count)]
        case "load_split":
            return list(chain(*(a[first::registers] for first in range(registers))))
        case "store_merge":
            return _interleaved(*(a[first : first + lanes] for first in a[::lanes]))
    raise ValueError(f"{intrinsic.name} has no fixed rule for its lanes: {rule!r}")
