"""AArch64 instructions, decoded as far as which registers they read and write."""

import re
from dataclasses import dataclass, replace

import capstone

_BYTES = {"b": 1, "h": 2, "s": 4, "d": 8, "q": 16, "w": 4, "x": 8}
_REGISTER = re.compile(
    r"\bv(?P<vector>\d+)\.(?P<lanes>\d*)(?P<lane>[bhsdq])(?:\[(?P<index>\w+)\])?"
    r"|\b(?P<size>[bhsdqwx])(?P<number>\d+|zr)\b|\bw?sp\b"
)
_BRANCH = re.compile(r"b|b\..*|bl|br|blr|ret|[ct]bn?z")
_COMPARES = re.compile(r"c?cm[pn]|tst|fc?cmpe?")
_SETS_FLAGS = re.compile(r"(add|sub|and|bic|neg|adc|sbc|ngc)s")
_READS_FLAGS = re.compile(
    r"b\..*|f?csel|cs(et|etm|inc|inv|neg)|cinc|cinv|cneg|f?ccm[pn]e?|"
    r"(adc|sbc|ngc)s?"
)
NARROWS = r"([su]q)?(xtu?n|r?shru?n)|r?(add|sub)hn|fcvtx?n"
# These add to their destination, or replace only part of it.
_READS_RESULT = re.compile(
    r"f?ml[as]|[suf]ml[as]l2?|sqdml[as]l2?|sqrdml[as]h|[su]abal?2?|[su]adalp|[su]r?sra|s[lr]i|"
    rf"bsl|bit|bif|tbx|suqadd|usqadd|\w+dot|\w+mmla|movk|bf(i|xil|m|c)|({NARROWS})2"
)
_MOVES = re.compile(r"(zip|uzp|trn)[12]|ext|tb[lx]|rev\d+|dup|ins|[usf]?mov|movi|mvni")


@dataclass(frozen=True, slots=True)
class Operand:
    """A register as one instruction sees it."""

    slot: str  # the physical register: "v3" for q3, d3 and v3.4s; "x8" for w8
    name: str  # as written
    size: int  # bytes
    width: int  # bytes in a lane
    element: range | None = None  # the bytes that an index such as [1] picks

    @property
    def lanes(self) -> int:
        return self.size // self.width


FLAGS = Operand("nzcv", "nzcv", 1, 1)


@dataclass(frozen=True, slots=True)
class Instruction:
    """One instruction. Where it reads its own destination, that is the first of `reads`."""

    mnemonic: str
    text: str
    kind: str  # one of summary.KINDS
    reads: tuple[Operand, ...]
    writes: tuple[Operand, ...]
    address: tuple[str, ...] = ()  # the slots that form a load's or store's address, base first
    moves_base: bool = False


def decode(word: bytes, address: int) -> Instruction:
    """Decode from capstone's text, which says more than its lists of accessed registers do."""
    decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    _, _, mnemonic, operands = next(decoder.disasm_lite(word, address), (0, 0, "udf", ""))
    data, *bracket = re.split(r"(?<=, )\[", operands)
    place = "".join(bracket)
    registers = _registers(data)
    if lane := re.search(r"\}\[(\w+)\]", data):
        registers = [_indexed(each, int(lane[1], 0), each.width) for each in registers]
    reads, writes = _roles(mnemonic, registers, bool(place))
    return Instruction(
        mnemonic,
        f"{mnemonic} {operands}".strip(),
        _kind(mnemonic, registers, bool(place)),
        tuple(reads),
        tuple(writes),
        tuple(each.slot for each in _registers(place)),
        moves_base="]!" in place or "], " in place,
    )


def _registers(text: str) -> list[Operand]:
    found = []
    for match in _REGISTER.finditer(text):
        if match["vector"]:
            width = _BYTES[match["lane"]]
            size = width * int(match["lanes"] or 1)
            operand = Operand(f"v{match['vector']}", match[0], size, min(width, 8))
            if match["index"]:
                operand = _indexed(operand, int(match["index"], 0), size)
        elif match["size"]:
            size = _BYTES[match["size"]]
            bank = "x" if match["size"] in "wx" else "v"
            operand = Operand(bank + match["number"], match[0], size, min(size, 8))
        else:
            operand = Operand("sp", "sp", 8, 8)
        found.append(operand)
    return found


def _indexed(operand: Operand, index: int, size: int) -> Operand:
    return replace(operand, size=16, element=range(index * size, (index + 1) * size))


def _roles(
    mnemonic: str, registers: list[Operand], touches_memory: bool
) -> tuple[list[Operand], list[Operand]]:
    """Split an instruction's registers into those read and those written."""
    if touches_memory and mnemonic.startswith("ld"):
        return [each for each in registers if each.element], registers
    flags = [FLAGS] if _READS_FLAGS.fullmatch(mnemonic) else []
    if _COMPARES.fullmatch(mnemonic):
        return registers + flags, [FLAGS]
    if touches_memory or not registers or _BRANCH.fullmatch(mnemonic) or mnemonic in ("msr", "dc"):
        return registers + flags, []
    result, *sources = registers
    with_immediate = mnemonic in ("orr", "bic") and not sources
    if result.element or with_immediate or _READS_RESULT.fullmatch(mnemonic):
        sources.insert(0, result)
    return sources + flags, [result, FLAGS] if _SETS_FLAGS.fullmatch(mnemonic) else [result]


def _kind(mnemonic: str, registers: list[Operand], touches_memory: bool) -> str:
    if _BRANCH.fullmatch(mnemonic):
        return "branch"
    if touches_memory and registers:
        unit = "vector" if registers[0].name[0] in "vqd" else "scalar"
        return f"{unit} {'load' if mnemonic.startswith('ld') else 'store'}"
    if not any(each.name.startswith("v") for each in registers):
        return "scalar arithmetic"
    return "vector permute" if _MOVES.fullmatch(mnemonic) else "vector arithmetic"
