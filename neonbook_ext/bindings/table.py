"""Expand families.txt into one record for each intrinsic.

This runs at build time as well as at run time, so it uses the standard library alone.
"""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

KINDS = {"s": "int", "u": "uint", "f": "float"}
LANE_TYPES = {
    "i8": "s8 u8",
    "i16": "s16 u16",
    "i32": "s32 u32",
    "i64": "s64 u64",
    "s": "s8 s16 s32",
    "i": "s8 u8 s16 u16 s32 u32",
    "wide": "s16 u16 s32 u32 s64 u64",
    "f": "f16 f32 f64",
    "all": "s8 u8 s16 u16 s32 u32 s64 u64 f16 f32 f64",
}
ELEMENTS = LANE_TYPES["all"].split()
# Armv8.0 has every instruction but these, and arithmetic on float16.
FEATURES = {
    "sdot": "dotprod",
    "udot": "dotprod",
    "sqrdmlah": "rdm",
    "usdot": "i8mm",
    "smmla": "i8mm",
    "ummla": "i8mm",
}
_IMMEDIATES = ("lane", "skip", "left", "right", "whole")


class Type(NamedTuple):
    """The C type of an operand or a result."""

    form: str  # "vector", "scalar", "source" (a const pointer), "target" (a pointer), "immediate"
    element: str  # as in a name's suffix: "s8", "f32"
    lanes: int = 1  # in each register
    registers: int = 1  # more than one for a struct such as uint8x16x3_t

    @property
    def bits(self) -> int:
        """The width of a lane."""
        return int(self.element[1:])

    @property
    def dtype(self) -> str:
        """NumPy's name for a lane's type."""
        return f"{KINDS[self.element[0]]}{self.bits}"

    @property
    def size(self) -> int:
        """The bytes in all its lanes."""
        return self.bits // 8 * self.lanes * self.registers

    def __str__(self) -> str:
        several = f"x{self.registers}" if self.registers > 1 else ""
        return {
            "vector": f"{self.dtype}x{self.lanes}{several}_t",
            "scalar": f"{self.dtype}_t",
            "source": f"const {self.dtype}_t *",
            "target": f"{self.dtype}_t *",
            "immediate": "const int",
        }[self.form]


class Intrinsic(NamedTuple):
    """What is known of one intrinsic, but for its arithmetic."""

    name: str  # "vmlal_high_lane_s16"
    family: str  # "vmlal"
    group: str  # "Multiply"
    parameters: dict[str, Type]  # by name, in order; an immediate comes last
    result: Type | None
    immediates: range | None  # the values that its immediate may take
    instruction: str  # its mnemonics, space-separated; "" where it needs none
    feature: str  # "neon", "fp16", "dotprod", "rdm" or "i8mm"
    purpose: str
    rule: str  # where its lanes come from: see neonbook/lanes/rules.py

    @property
    def keeps_low_half(self) -> bool:
        """Whether it narrows into the high half of its result, above its first operand."""
        first = next(iter(self.parameters.values()))
        return "_high" in self.name and self.result is not None and first.size < self.result.size

    @property
    def signature(self) -> str:
        """Its C declaration."""
        parameters = ", ".join(f"{type_} {name}" for name, type_ in self.parameters.items())
        return f"{self.result or 'void'} {self.name}({parameters.replace('* ', '*')})"


def _type(token: str, element: str, q: str) -> Type:
    """Read a token of a signature, such as Q+ (128 bits of lanes twice as wide)."""
    if token in _IMMEDIATES:
        return Type("immediate", "s32")
    if token == "uint64":
        return Type("scalar", "u64")
    shape, rest = token[0], token[1:]
    if rest in ELEMENTS:
        element, rest = rest, ""
    bits = int(element[1:]) << rest.count("+") >> rest.count("-")
    element = f"{rest.strip('+-234') or element[0]}{bits}"
    if shape in "EPM":
        return Type({"E": "scalar", "P": "source", "M": "target"}[shape], element)
    width = 128 if shape == "Q" or (shape == "V" and q) else 64
    return Type("vector", element, width // bits, int(rest) if rest.isdigit() else 1)


class _Form(NamedTuple):
    """A family's name and signature in one of its forms, such as _high_lane."""

    name: str
    operands: list[str]
    result: str
    instruction: str
    purpose: str

    def high(self) -> "_Form":
        stem, *rest = self.name.split("_", 1)
        name, instruction = "_".join([stem, "high", *rest]), f"{self.instruction}2"
        if self.result.startswith("D"):
            operands, result = [self.result, *self.operands], f"Q{self.result[1:]}"
            return _Form(name, operands, result, instruction, f"{self.purpose}, into the high half")
        operands = [token.replace("D", "Q") for token in self.operands]
        return _Form(name, operands, self.result, instruction, f"{self.purpose}, on the high half")

    def by(self, suffix: str) -> "_Form":
        *first, last = self.operands
        tail = {"n": "E", "lane": f"D{last[1:]} lane", "laneq": f"Q{last[1:]} lane"}[suffix]
        factor = "a number" if suffix == "n" else "one lane"
        return self._replace(
            name=f"{self.name}_{suffix}",
            operands=[*first, *tail.split()],
            purpose=f"{self.purpose}, by {factor}",
        )


def _forms(plain: _Form, more: list[str], element: str) -> list[_Form]:
    results = plain.result.split(",")
    if plain.result == "V*":
        results = [f"V{other}" for other in ELEMENTS if other != element]
    forms = [plain._replace(result=result) for result in results]
    if "high" in more:
        forms += [form.high() for form in forms]
    if element[1:] == "8":  # Nothing multiplies by a single byte.
        return forms
    suffixes = ["n"] * ("n" in more) + ["lane", "laneq"] * ("lane" in more)
    return forms + [form.by(suffix) for form in forms for suffix in suffixes]


def _immediates(token: str, types: list[Type], result: Type | None) -> range | None:
    if token not in _IMMEDIATES:
        return None
    operand, result = types[-2], result or types[-2]
    if token in ("lane", "skip"):
        # A dot product's lane is a group of four bytes.
        return range(operand.lanes // (4 if result.bits == 4 * operand.bits else 1))
    if token == "right":
        return range(1, result.bits + 1)
    return range(operand.bits + (token == "whole"))


def _intrinsic(form: _Form, group: str, rule: str, element: str, q: str) -> Intrinsic:
    types = [_type(token, element, q) for token in form.operands]
    result = _type(form.result, element, q) if form.result else None
    made = result.element if result else element
    name = (form.name if "{t}" in form.name else form.name + "_{t}").format(q=q, r=made, t=element)

    kind = element[0]
    choices = form.instruction.split("/")
    instruction = choices["suf".index(kind) % len(choices)]
    instruction = instruction.format(k=kind, f="f" * (kind == "f"), r=made[0])
    if rule == "groups" and types[0].lanes == 2:
        # Reducing two lanes is a pairwise operation.
        instruction = re.sub("v$", "p", instruction)
    on_halves = "f16" in (element, made) and re.match("f(?!mov|cvt[ln]2?$)|.cvtf", instruction)

    letters = iter("abc")
    named = {"lane": "lane", "P": "ptr", "M": "ptr"}
    names = [named.get(t) or ("n" if t in _IMMEDIATES else next(letters)) for t in form.operands]
    return Intrinsic(
        name=name,
        family=re.split("[{_]|q$", form.name)[0],
        group=group,
        parameters=dict(zip(names, types, strict=True)),
        result=result,
        immediates=_immediates(form.operands[-1], types, result),
        instruction=instruction,
        feature="fp16" if on_halves else FEATURES.get(instruction, "neon"),
        purpose=form.purpose,
        rule=rule,
    )


def _expand(row: str, group: str) -> Iterator[Intrinsic]:
    name, lane_types, signature, more, rule, instruction, purpose = map(str.strip, row.split("|"))
    operands, _, result = signature.partition(" -> ")
    plain = _Form(name, operands.split(), result, instruction, purpose)
    elements = " ".join(LANE_TYPES.get(word, word) for word in lane_types.split()).split()
    moves = group in ("Move", "Load and store")
    for q, element in product(("", "q") if "{q}" in name else ("",), elements):
        # Of the arithmetic on a register with a single lane, only that on integers is of use.
        single = "{q}" in name and not q and element[1:] == "64"
        if single and not moves and (element == "f64" or rule != "lanewise" or "cvt" in name):
            continue
        for form in _forms(plain, more.split(), element):
            yield _intrinsic(form, group, rule, element, q)


def _read() -> Iterator[Intrinsic]:
    group = ""
    for row in Path(__file__).with_name("families.txt").read_text("utf-8").splitlines():
        if row.startswith("["):
            group = row.strip("[]")
        elif row and not row.startswith("#"):
            for count in "234" if "#" in row else "1":
                yield from _expand(row.replace("#", count), group)


INTRINSICS = {intrinsic.name: intrinsic for intrinsic in _read()}
SCALARS = [Type("scalar", element) for element in ELEMENTS]
VECTORS = [
    Type("vector", scalar.element, width // scalar.bits, registers)
    for registers, width, scalar in product((1, 2, 3, 4), (64, 128), SCALARS)
]
