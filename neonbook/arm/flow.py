"""Which bytes of its operands each lane of an instruction's result is made from.

An instruction that no rule here names has unknown origins; nothing is guessed.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from neonbook.arm.instructions import NARROWS, Instruction, Operand


class Part(NamedTuple):
    """Bytes of `Instruction.reads[operand]`."""

    operand: int
    start: int
    size: int


class Flow(NamedTuple):
    """For each lane of the result, its parts; `copied` if the lane is just those bytes."""

    lanes: list[list[Part]]
    copied: bool = False


_LANEWISE = re.compile(
    r"add|sub|mul|pmul|ml[as]|neg|abs|and|orr|orn|eor|bic|mvn|not|bsl|bit|bif|cl[sz]|cnt|rbit|"
    r"shl|s[lr]i|shll2?|cm(eq|ge|gt|hi|hs|le|lt|tst)|movi|mvni|urecpe|ursqrte|suqadd|usqadd|"
    r"[su](q?r?shl|r?shr|r?sra|r?hadd|hsub|qadd|qsub|max|min|ab[ad]|cvtf)|sq(abs|neg|shlu)|"
    r"[su](add[lw]|sub[lw]|mull|ml[as]l|ab[ad]l|shll|xtl)2?|sqr?dmulh|sqrdml[as]h|"
    r"sqd(mull|ml[as]l)2?|f(add|sub|mulx?|div|ml[as]|neg|abs|abd|sqrt|(max|min)(nm)?|mov)|"
    rf"f(recp[es]|rsqrt[es]|rint[a-z]|cvt[a-z][su]|cvtl2?|cm(eq|ge|gt|le|lt)|acg[et])|({NARROWS})2?"
)
_PAIRWISE = re.compile(r"(f?add|[suf](max|min)(nm)?)p")
_SAME_BYTES = re.compile(r"[su]ad[da]lp|(s|u|us|su)dot")
_MOVES = ("mov", "fmov", "umov", "smov", "ins", "dup")
# From result lane i of n to a lane of the two operands laid end to end.
_PERMUTES: dict[str, Callable[[int, int], int]] = {
    "zip1": lambda i, n: i // 2 + i % 2 * n,
    "zip2": lambda i, n: i // 2 + i % 2 * n + n // 2,
    "uzp1": lambda i, n: 2 * i,
    "uzp2": lambda i, n: 2 * i + 1,
    "trn1": lambda i, n: i - i % 2 + i % 2 * n,
    "trn2": lambda i, n: i - i % 2 + i % 2 * n + 1,
}


def flow(instruction: Instruction, values: Sequence[bytes], varying: Sequence[bool]) -> Flow | None:
    """The flow into the first result, given the operands' bytes and which came from arrays."""
    name, reads, result = instruction.mnemonic, instruction.reads, instruction.writes[0]
    if name in _MOVES and reads:
        return _move(reads, result)
    if name == "mrs":
        return None
    if result.lanes == 1 and not result.name.startswith("v"):
        return Flow([[_picked(k, each) for k, each in enumerate(reads)]])
    if name in ("tbl", "tbx"):
        return _table(reads, name == "tbx", values[-1], varying[-1])
    if (order := _lane_order(instruction)) is not None:
        n, width = result.lanes, result.width
        return Flow([[Part(lane // n, lane % n * width, width)] for lane in order], copied=True)
    for pattern, rule in _RULES:
        if pattern.fullmatch(name):
            lanes = [rule(instruction, lane) for lane in range(result.lanes)]
            return Flow(lanes, copied=name in ("xtn", "xtn2"))
    return None


def _picked(number: int, operand: Operand) -> Part:
    picked = operand.element or range(operand.size)
    return Part(number, picked.start, len(picked))


def _move(reads: Sequence[Operand], result: Operand) -> Flow:
    source = _picked(len(reads) - 1, reads[-1])
    if reads[-1].lanes > 1 and not reads[-1].element:
        return Flow([[Part(0, lane, 1)] for lane in range(result.size)], copied=True)
    source = source._replace(size=min(source.size, result.width))
    lanes = [
        [Part(0, start, result.width) if result.element and start not in result.element else source]
        for start in range(0, result.size, result.width)
    ]
    return Flow(lanes, copied=source.size == result.width)


def _lane_order(instruction: Instruction) -> list[int] | None:
    name, result = instruction.mnemonic, instruction.writes[0]
    lanes = range(result.lanes)
    if name in _PERMUTES:
        return [_PERMUTES[name](lane, result.lanes) for lane in lanes]
    if name == "ext":
        return [lane + int(instruction.text.rpartition("#")[2], 0) for lane in lanes]
    if name in ("rev16", "rev32", "rev64"):
        return [lane ^ (int(name[3:]) // 8 // result.width - 1) for lane in lanes]
    return None


def _table(reads: Sequence[Operand], keeps: bool, indices: bytes, indices_vary: bool) -> Flow:
    lanes = []
    for lane, index in enumerate(indices):
        if keeps + index // 16 < len(reads) - 1:
            parts = [Part(keeps + index // 16, index % 16, 1)]
        else:
            parts = [Part(0, lane, 1)] if keeps else []
        lanes.append([*parts, Part(len(reads) - 1, lane, 1)] if indices_vary else parts)
    return Flow(lanes, copied=not indices_vary)


def _lanewise(instruction: Instruction, lane: int) -> list[Part]:
    """Lane by lane, where a 2 in the name means the upper half of the narrow register."""
    name, reads, result = instruction.mnemonic, instruction.reads, instruction.writes[0]
    narrows_high = name.endswith("2") and result.lanes > reads[-1].lanes and not reads[-1].element
    if narrows_high and lane < result.lanes // 2:
        return [Part(0, lane * result.width, result.width)]
    parts = []
    for k, each in list(enumerate(reads))[narrows_high:]:
        if each.element:
            parts.append(_picked(k, each))
        else:
            start = (lane + each.lanes - result.lanes) * each.width
            parts.append(Part(k, start, result.width if name[:3] == "xtn" else each.width))
    return parts


def _pairwise(instruction: Instruction, lane: int) -> list[Part]:
    result = instruction.writes[0]
    operand, start = divmod(2 * lane * result.width, result.size)
    return [Part(operand, start, 2 * result.width)]


def _same_bytes(instruction: Instruction, lane: int) -> list[Part]:
    width = instruction.writes[0].width
    return [
        _picked(k, each) if each.element else Part(k, lane * width, width)
        for k, each in enumerate(instruction.reads)
    ]


def _matrix(_instruction: Instruction, lane: int) -> list[Part]:
    return [Part(0, 4 * lane, 4), Part(1, lane // 2 * 8, 8), Part(2, lane % 2 * 8, 8)]


_RULES = [
    (_LANEWISE, _lanewise),
    (_PAIRWISE, _pairwise),
    (_SAME_BYTES, _same_bytes),
    (re.compile(r"(s|u|us)mmla"), _matrix),
]


def memory_offsets(
    instruction: Instruction, number: int, register: Operand, size: int
) -> list[int]:
    """For each lane of a load's or store's register `number`, its offset in the `size` bytes."""
    name, width = instruction.mnemonic, register.width
    count = len(instruction.writes or instruction.reads)
    if register.element or re.fullmatch(r"ld\dr", name):
        return [number * width] * register.lanes
    if re.fullmatch(r"(ld|st)[234]", name):
        return [(lane * count + number) * width for lane in range(register.lanes)]
    return [number * size // count + lane * width for lane in range(register.lanes)]
