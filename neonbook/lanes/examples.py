"""One call of any intrinsic, on lanes given as text: example lanes, their reading, the trace."""

import re
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neonbook.lanes import rules
from neonbook.lanes.calls import Call
from neonbook.lanes.recorder import trace
from neonbook.lanes.trace import Trace
from neonbook.lanes.vectors import TYPES, as_lanes
from neonbook.operators.checks import shown
from neonbook_ext.bindings.table import Intrinsic, Type

_SMALL = ([7, -6, 3, 12, -1, 0, 21, 4], [2, 3, 3, -5, 9, 1, -4, 6], [5, 1, -2, 4, 3, 8, 2, -3])
_REALS = ([2.5, -1.5, 0.25, 9, 3.75, -0.5, 16, 1], [2, 4, 0.25, -3, 0.5, 8, 1, 6], [3, 0.5, -2, 1])
_SHIFTS = [1, -1, 2, -2, 0, 3, -3, 7]
_WRAPPER = re.compile(r"^\s*[\w.]+\(")  # as in int32x4_t([1, 2, 3, 4])
_NUMBER = re.compile(r"[^\s,;()\[\]{}]+")


class Field(NamedTuple):
    """The numbers for one register, one scalar, or the memory that a load reads."""

    name: str  # "a", "b.val[1]" or "ptr"
    type: Type  # whose `lanes` is how many

    @property
    def label(self) -> str:
        in_memory = self.type.form == "source"
        return f"{self.type.dtype}_t[{self.type.lanes}]" if in_memory else str(self.type)


def fields(intrinsic: Intrinsic) -> list[Field]:
    """Return what a call needs, its immediate aside."""
    found = []
    for name, type_ in intrinsic.parameters.items():
        if type_.form == "source":
            found.append(Field(name, type_._replace(lanes=rules.elements_accessed(intrinsic))))
        elif type_.registers > 1:
            member = type_._replace(registers=1)
            found += [Field(f"{name}.val[{i}]", member) for i in range(type_.registers)]
        elif type_.form in ("vector", "scalar"):
            found.append(Field(name, type_))
    return found


def example_texts(intrinsic: Intrinsic) -> tuple[str, ...]:
    """Return numbers for each field, chosen to show what the intrinsic is for."""
    texts, first = [], 1
    for position, field in enumerate(fields(intrinsic)):
        numbers = _example(intrinsic, position, field.type, first)
        texts.append(" ".join(map(str, islice(cycle(numbers), field.type.lanes))))
        first += field.type.lanes
    return tuple(texts)


def example_immediate(intrinsic: Intrinsic) -> int:
    """Return a small immediate that is not 0, if there is one."""
    return (intrinsic.immediates or [0])[:2][-1]


def _example(it: Intrinsic, position: int, type_: Type, first: int) -> list[Any]:
    all_fields = fields(it)
    last = position == len(all_fields) - 1
    if it.rule == "lookup" and last:
        table = len(rules.operand_lanes(it)[-2])
        return [(3 + 5 * i) % table if i != 2 else 99 for i in range(type_.lanes)]
    if it.family == "vcreate":
        return ["0x4807460544034001"]
    if it.rule not in rules.ARITHMETIC:
        return list(range(first, first + type_.lanes))
    if it.family == "vbsl" and position == 0:
        return [2**type_.bits - 1, 0, 0, 2**type_.bits - 1]
    if type_.element[0] == "f":
        return _REALS[position]
    if it.group == "Shift" and last and not it.immediates:
        return _SHIFTS
    limits = np.iinfo(type_.dtype)
    if "Q31" in it.purpose and last:
        return [2 ** (type_.bits - 2)] * 3 + [limits.max]  # a half, and nearly 1
    numbers = [n if limits.min else abs(n) for n in _SMALL[position]]
    if re.search("saturate|narrow|widen", it.purpose.lower()) and (
        position == 0 or (last and it.keeps_low_half)
    ):
        numbers[0], numbers[3] = limits.max, limits.min
    return numbers


def read_lanes(field: Field, text: str) -> NDArray[Any]:
    """Read a field's numbers. One number fills every lane, and hex gives a lane's bits.

    Examples
    --------
    >>> read_lanes(Field("a", Type("vector", "s16", 4)), "1, −2, 0xffff, 4").tolist()
    [1, -2, -1, 4]
    """
    count = field.type.lanes
    words = _NUMBER.findall(_WRAPPER.sub("", text).replace("−", "-"))
    if len(words) not in (1, count):
        wanted = f"{count} numbers, or one for every lane" if count > 1 else "one number"
        raise ValueError(f"{field.name} takes {wanted}, but has {len(words)}")
    return np.resize(np.concatenate([_lane(field, word) for word in words]), count)


def _lane(field: Field, word: str) -> NDArray[Any]:
    dtype, bits = field.type.dtype, field.type.bits
    is_bits, is_float = word.lower().startswith(("0x", "0b")), dtype.startswith("float")
    try:
        number = int(word, 0) if is_bits else float(word) if is_float else int(word)
    except ValueError:
        kind = "a number" if is_float else "a whole number"
        raise ValueError(f"{field.name} holds {shown(word)}, which is not {kind}") from None
    if is_float and not is_bits:
        return as_lanes(field.name, [number], dtype)
    limits = np.iinfo(f"uint{bits}" if is_bits else dtype)
    if not limits.min <= number <= limits.max:
        reach = f"has {bits} bits" if is_bits else f"goes from {limits.min} to {limits.max}"
        raise ValueError(f"{field.name} holds {shown(word)}, but a lane of {dtype} {reach}")
    return np.array([number], limits.dtype).view(dtype)


def trace_call(intrinsic: Intrinsic, texts: tuple[str, ...], immediate: int) -> Trace:
    """Call an intrinsic on the numbers in `texts`. The trace's source is Python that does the same.

    Examples
    --------
    >>> from neonbook_ext.bindings.table import INTRINSICS
    >>> trace_call(INTRINSICS["vqadd_u32"], ("1 0xffffffff", "5"), 0).result
    uint32x2_t([6, 4294967295])
    """
    given = fields(intrinsic)
    lanes = (read_lanes(field, text) for field, text in zip(given, texts, strict=True))
    arguments: dict[str, Any] = {}
    for name, type_ in intrinsic.parameters.items():
        if type_.form == "immediate":
            arguments[name] = immediate
        elif type_.form == "target":
            arguments[name] = np.zeros(rules.elements_accessed(intrinsic), type_.dtype)
        elif type_.form == "vector":
            register = TYPES[type_._replace(registers=1)].from_bytes
            members = [register(next(lanes).tobytes()) for _ in range(type_.registers)]
            arguments[name] = TYPES[type_](members) if type_.registers > 1 else members[0]
        else:
            arguments[name] = next(lanes) if type_.form == "source" else next(lanes)[0]
    lines = [f"{name} = {_python(value)}" for name, value in arguments.items()]
    recorded = trace(Call(intrinsic), **arguments)

    # The recorder saw this module's source, which is of no use to a reader.
    [step] = recorded.steps
    call = f"{intrinsic.name}({', '.join(arguments)})"
    lines.append(f"result = {call}" if intrinsic.result else call)
    outcome = recorded.result if intrinsic.result else arguments["ptr"]
    recorded.sources = {"Python": "\n".join([*lines, f"# {_python(outcome)}"])}
    step.file, step.line, step.text, step.operand_names = "Python", len(lines), call, ()
    registers = [field for field in given if field.type.form != "source"]
    for id, field in zip(step.operands, registers, strict=True):
        recorded.registers[id].name = field.name
    return recorded


def _python(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.{value.dtype}([{', '.join(map(str, value))}])"
    return str(value)
