"""One recorded run of Python intrinsics, written out as a C function."""

import math
import re
from collections import Counter
from typing import Any, NoReturn

import numpy as np

from neonbook.lanes.scalars import CODECS, Tracked
from neonbook.lanes.trace import Span, Step, Trace
from neonbook.lanes.vectors import Vector, Vectors
from neonbook_ext.bindings.table import INTRINSICS, Type

_C_KEYWORDS = (
    "asm auto bool case char const default do double enum extern false float goto inline int long "
    "main register restrict short signed sizeof static struct switch true typedef typeof union "
    "unsigned void volatile"
)


class Writer:
    """`before` and `after` are the arguments by name; `variables` the numbers to keep as such."""

    def __init__(
        self, trace: Trace, before: dict[str, Any], after: dict[str, Any], variables: set[str]
    ) -> None:
        self._trace, self._before, self._after = trace, before, after
        self._taken = set(_C_KEYWORDS.split())
        self._title = self._new_name(trace.title)
        self._names = {name: self._new_name(name) for name in after}
        self._variables = {name: "" for name in after if name in variables}  # to their C types
        self._spelling: dict[int, str] = {}  # each register's name or expression
        self._structs: dict[str, list[str]] = {}  # each variable's members
        self._buffer_names: list[str] = []
        self._extra_parameters: list[str] = []
        self._written: set[str] = set()
        self._lines: list[str] = []
        self._uses = Counter(number for step in trace.steps for number in step.operands)
        self._last_use = {
            number: time for time, step in enumerate(trace.steps) for number in step.operands
        }

    def text(self) -> str:
        """The whole source file."""
        if not self._trace.steps:
            self._refuse("it calls no intrinsic")
        self._declare_buffers()
        for time, step in enumerate(self._trace.steps):
            self._write_step(time, step)
        result = self._write_return()
        declared = {name: self._parameter(name, value) for name, value in self._after.items()}
        fixed = ", ".join(name for name, text in declared.items() if not text)
        parameters = ", ".join([*filter(None, declared.values()), *self._extra_parameters])
        return "\n".join(
            [
                "#include <arm_neon.h>\n",
                *([f"// Fixed at the values given: {fixed}."] if fixed else []),
                f"{result} {self._title}({parameters or 'void'}) {{",
                *(f"    {line}" for line in self._lines),
                "}",
            ]
        )

    def _refuse(self, reason: str) -> NoReturn:
        raise ValueError(f"{self._trace.title} cannot be written as C: {reason}")

    def _new_name(self, wanted: str) -> str:
        stem = re.sub(r"\W+", "_", re.sub(r"\[(\d+)\]", r"\1", wanted)).strip("_") or "t"
        name, count = stem, 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name

    def _replay(self, buffer: int) -> tuple[dict[int, int], dict[int, int]]:
        """By offset: the bytes that a buffer held before the run, and those stored in it."""
        found: dict[int, int] = {}
        stored: dict[int, int] = {}
        for access in (access for step in self._trace.steps for access in step.memory):
            if access.span.id == buffer:
                for offset, byte in enumerate(access.data, access.span.start):
                    if access.kind == "write":
                        stored[offset] = byte
                    elif byte != (stored if offset in stored else found).setdefault(offset, byte):
                        self._refuse(f"NumPy writes to {self._trace.buffers[buffer].name}")
        return found, stored

    def _declare_buffers(self) -> None:
        """Check the arguments' arrays, and declare any other as a local or as the result."""
        arrays = {k: v for k, v in self._before.items() if isinstance(v, np.ndarray)}
        expected = {name: bytearray(array.tobytes()) for name, array in arrays.items()}
        result = self._trace.result
        owed = isinstance(result, np.ndarray) and all(result is not v for v in self._after.values())
        for number, buffer in enumerate(self._trace.buffers):
            found, stored = self._replay(number)
            name = self._names[buffer.name] if buffer.name in arrays else ""
            self._buffer_names.append(name or self._new_name(buffer.name))
            if name:
                if any(expected[buffer.name][offset] != byte for offset, byte in found.items()):
                    self._refuse(f"NumPy writes to {buffer.name}")
                for offset, byte in stored.items():
                    expected[buffer.name][offset] = byte
                self._written |= {buffer.name} if stored else set()
            elif owed and not found and stored == dict(enumerate(result.tobytes())):
                self._extra_parameters.append(f"{buffer.dtype}_t *{self._buffer_names[-1]}")
                owed = False
            else:
                self._declare_local(number, found, stored)
        for name, data in expected.items():
            if data != self._after[name].tobytes():
                self._refuse(f"NumPy writes to {name}")
        if owed:
            self._refuse("the array that it returns is not filled by stores alone")

    def _declare_local(self, number: int, found: dict[int, int], stored: dict[int, int]) -> None:
        dtype, name = np.dtype(self._trace.buffers[number].dtype), self._buffer_names[number]
        is_read = any(
            (access.kind, access.span.id) == ("read", number)
            for step in self._trace.steps
            for access in step.memory
        )
        if not is_read or min(found | stored) < 0 or dtype.name not in CODECS:
            self._refuse(f"pass {name} as an argument")
        count = max(found | stored) // dtype.itemsize + 1
        data = bytes(found.get(offset, 0) for offset in range(count * dtype.itemsize))
        start = f" = {{{_literals(data, dtype.name)}}}" if found else ""
        self._lines.append(f"{'' if stored else 'static const '}{dtype}_t {name}[{count}]{start};")

    def _write_step(self, time: int, step: Step) -> None:
        if step.name not in INTRINSICS:
            self._refuse(f"{step.name} is not an intrinsic")
        intrinsic = INTRINSICS[step.name]
        arguments = map(self._argument, intrinsic.parameters.values(), step.arguments)
        call = f"{step.name}({', '.join(arguments)})"
        names = [self._trace.registers[number].name for number in step.results]
        if not names:
            self._lines.append(f"{call};")
        elif names == [""] and self._can_nest(time, step):
            self._spelling[step.results[0]] = call
        else:
            stems = dict.fromkeys(name.partition(".val[")[0] for name in names)
            name = self._new_name("_".join(stems))
            self._lines.append(f"{intrinsic.result} {name} = {call};")
            for index, number in enumerate(step.results):
                self._spelling[number] = f"{name}.val[{index}]" if len(names) > 1 else name
            self._structs[name] = [self._spelling[number] for number in step.results]

    def _can_nest(self, time: int, step: Step) -> bool:
        """Whether a call can be written where its result is used, with no store in between."""
        (result,) = step.results
        between = self._trace.steps[time : self._last_use.get(result, time)]
        return self._uses[result] == 1 and all(each.results for each in between)

    def _argument(self, kind: Type, value: Any) -> str:
        if kind.form == "immediate":
            return str(value)
        if kind.form in ("source", "target"):
            return self._pointer(kind, value)
        if isinstance(value, Span):
            return self._register(kind, value.id)
        if isinstance(value, tuple):
            return self._struct(kind, [span.id for span in value])
        for name, used_as in self._variables.items():
            with np.errstate(all="ignore"):
                same = np.array(self._after[name]).astype(kind.dtype) == value
            if same and used_as in ("", str(kind)):
                self._variables[name] = str(kind)
                return self._names[name]
        return _literal(value, kind.dtype)

    def _pointer(self, kind: Type, span: Span) -> str:
        name, dtype = self._buffer_names[span.id], np.dtype(self._trace.buffers[span.id].dtype)
        index, rest = divmod(span.start, dtype.itemsize)
        if rest:
            return f"({kind})((char *){name} + {span.start})"
        if dtype == kind.dtype:
            return f"{name} + {index}" if index else name
        return f"({kind})({name} + {index})"

    def _register(self, kind: Type, number: int) -> str:
        if number in self._spelling:
            return self._spelling[number]
        register = self._trace.registers[number]
        if sources := register.sources[0]:  # a number that one intrinsic gave, as another type
            return f"({kind}){self._register(kind, sources[0].id)}"
        for name, value in self._after.items():
            for index, member in enumerate(_members(value) if hasattr(value, "c_type") else []):
                if member.data == register.data:
                    return self._names[name] + f".val[{index}]" * (member is not value)
        return f"(({kind}){{{_literals(register.data, register.dtype)}}})"

    def _struct(self, kind: Type, numbers: list[int]) -> str:
        members = [self._register(kind._replace(registers=1), number) for number in numbers]
        whole = members[0].removesuffix(".val[0]")
        if members == self._structs.get(whole):
            return whole
        return f"(({kind}){{{{{', '.join(members)}}}}})"

    def _write_return(self) -> str:
        """Write the return statement, and give its type."""
        result = self._trace.result
        if result is None or isinstance(result, np.ndarray):
            return "void"
        parts: list[Any] = [result] if isinstance(result, Tracked) else _members(result)
        made = {
            (register.dtype, register.data): number
            for number, register in enumerate(self._trace.registers)
        }
        numbers = [made.get((str(part.dtype), part.data), -1) for part in parts]
        if not 1 <= len(parts) <= 4 or len({type(part) for part in parts}) > 1 or -1 in numbers:
            self._refuse("return an intrinsic's result, up to four like registers, or an array")
        if isinstance(result, Tracked):
            self._lines.append(f"return {self._spelling[numbers[0]]};")
            return f"{result.dtype}_t"
        kind = parts[0].c_type._replace(registers=len(parts))
        value = self._struct(kind, numbers) if len(parts) > 1 else self._register(kind, numbers[0])
        self._lines.append(f"return {value};")
        return str(kind)

    def _parameter(self, name: str, value: Any) -> str:
        """Its declaration, or nothing if its value is fixed."""
        if isinstance(value, np.ndarray):
            element = f"{value.dtype}_t" if value.dtype.name in CODECS else "void"
            return f"{'const ' * (name not in self._written)}{element} *{self._names[name]}"
        kind = value.c_type if isinstance(value, Vector | Vectors) else self._variables.get(name)
        return f"{kind} {self._names[name]}" if kind else ""


def _members(value: Any) -> list[Any]:
    """The registers that `value` is made of, if it is made of nothing else."""
    members = list(value) if isinstance(value, Vectors | list | tuple) else [value]
    return members if all(isinstance(member, Vector) for member in members) else []


def _literals(data: bytes, dtype: str) -> str:
    return ", ".join(_literal(value, dtype) for value in np.frombuffer(data, dtype).tolist())


def _literal(value: float, dtype: str) -> str:
    if not dtype.startswith("float"):
        return "INT64_MIN" if value == -(2**63) else f"{value}{'u' * (value >= 2**63)}"
    if not math.isfinite(value):
        return '__builtin_nanf("")' if math.isnan(value) else f"{'-' * (value < 0)}__builtin_inff()"
    return repr(value) if dtype == "float64" else f"{np.float32(value)!s}f"
