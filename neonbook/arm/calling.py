"""Python values to C arguments, checked, and placed as Arm's calling convention asks."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from neonbook.arm.memory import SPACING, Memory, Window
from neonbook.arm.signatures import CType, Signature, declare

_ARGUMENT_REGISTERS = 8


class Call:
    """The memory and the registers with which one call starts."""

    def __init__(self, signature: Signature, values: dict[str, Any], data: list[Window]) -> None:
        if signature.result.kind not in ("void", "number", "vector"):
            raise TypeError(
                f"{signature.name} returns {signature.result.text}, which cannot come back to "
                "Python; return a number or a vector, or write to an array"
            )
        self.signature = signature
        self._windows: list[Window] = []
        self._tables: list[tuple[Window, list[Window]]] = []
        passed = [
            (ctype, self._convert(name, ctype, values[name]))
            for name, ctype in signature.parameters.items()
        ]
        if len(self._windows) > (limit := (1 << 48) // SPACING - 2):
            raise ValueError(f"a call takes at most {limit} arrays, not {len(self._windows)}")
        self.memory = Memory(data, self._windows)
        for table, rows in self._tables:
            addresses = np.array([row.address for row in rows], np.uint64).tobytes()
            self.memory.check(table.address, 0, writing=False).write(table.address, addresses)
        self.registers = self._assign(passed)

    def result(self, read_register: Callable[[str], bytes]) -> Any:
        """What the function returned, from the registers that it left."""
        ctype = self.signature.result
        if ctype.dtype is None:
            return None
        if ctype.kind == "number":
            data = read_register(f"{_bank(ctype)}0")
            return np.frombuffer(data, ctype.dtype, 1)[0].item()
        rows = [
            np.frombuffer(read_register(f"v{number}"), ctype.dtype, ctype.shape[-1])
            for number in range(math.prod(ctype.shape[:-1]))
        ]
        return np.array(rows).reshape(ctype.shape)

    def _convert(self, name: str, ctype: CType, value: Any) -> Window | list[bytes]:
        """An array's window, or else the bytes of each register that the value fills."""
        what = f"{name} ({declare(ctype, name)})"
        if ctype.kind == "pointer":
            return self._pointer(name, ctype, value)
        if ctype.kind == "number":
            return [_number(what, ctype, value)]
        if ctype.kind == "vector":
            return _vectors(what, ctype, value)
        raise TypeError(
            f"{what} cannot be passed from Python; take numbers, vectors and pointers to them"
        )

    def _pointer(self, name: str, ctype: CType, value: Any) -> Window:
        what, target = f"{name} ({declare(ctype, name)})", ctype.target
        assert target is not None
        if target.kind == "pointer":
            if not isinstance(value, list | tuple):
                raise TypeError(f"{what} takes a list of arrays, not {_describe(value)}")
            rows = [self._pointer(f"{name}[{i}]", target, row) for i, row in enumerate(value)]
            window = Window(name, np.zeros(len(rows), np.uint64))
            self._tables.append((window, rows))
        else:
            _check_array(what, target, value)
            window = Window(name, np.asarray(value))
            if target.const:
                window.refusal = "is const"
            elif not value.flags.writeable:
                window.refusal = "is a read-only array; pass a copy"
        self._windows.append(window)
        return window

    def _assign(self, passed: list[tuple[CType, Window | list[bytes]]]) -> dict[str, int]:
        registers, used, stacked = {}, {"x": 0, "v": 0}, b""
        for ctype, value in passed:
            parts = [value.address.to_bytes(8, "little")] if isinstance(value, Window) else value
            bank = _bank(ctype)
            if used[bank] + len(parts) <= _ARGUMENT_REGISTERS:
                for number, part in enumerate(parts, used[bank]):
                    registers[f"{bank}{number}"] = int.from_bytes(part, "little")
            else:
                stacked = _padded(stacked, max(8, len(parts[0]))) + b"".join(parts)
            used[bank] += len(parts)
        stacked = _padded(stacked, 16)
        registers["sp"] = self.memory.stack.end - len(stacked)
        self.memory.stack.write(registers["sp"], stacked)
        return registers


def _bank(ctype: CType) -> str:
    is_float = ctype.dtype is not None and ctype.dtype.kind == "f"
    return "v" if is_float or ctype.kind == "vector" else "x"


def _padded(data: bytes, multiple: int) -> bytes:
    return data + bytes(-len(data) % multiple)


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    return "None" if value is None else f"a value of type {type(value).__name__}"


def _check_array(what: str, target: CType, value: Any) -> None:
    if target.kind == "other":
        raise TypeError(f"{what} points to a type that NumPy lacks; declare it void *")
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise TypeError(f"{what} takes a NumPy array of numbers, not {_describe(value)}")
    if target.dtype is None:
        return
    if target.kind == "struct":
        if value.dtype.names is None or value.itemsize != target.dtype.itemsize:
            raise TypeError(
                f"{what} takes a structured array with items of {target.dtype.itemsize} bytes, "
                f"not {_describe(value)}; build its dtype with align=True"
            )
    elif value.dtype.newbyteorder("=") != target.dtype:
        raise TypeError(
            f"{what} takes an array of {target.dtype}, not {value.dtype}; convert it with "
            f".astype(np.{target.dtype}), or change the C type"
        )


def _number(what: str, ctype: CType, value: Any) -> bytes:
    dtype = ctype.dtype
    assert dtype is not None
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if dtype.kind == "f":
        if not isinstance(value, numbers.Real):
            raise TypeError(f"{what} takes a real number, not {_describe(value)}")
        try:
            with np.errstate(over="raise"):
                return np.float64(float(value)).astype(dtype).tobytes()
        except (FloatingPointError, OverflowError):
            raise ValueError(
                f"{what} holds at most {np.finfo(dtype).max} in size, not {value}"
            ) from None
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"{what} takes a whole number (an int), not {_describe(value)}")
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not low <= int(value) <= high:
        raise ValueError(f"{what} holds {low} to {high}, not {value}")
    return int(value).to_bytes(8, "little", signed=low < 0)


def _vectors(what: str, ctype: CType, value: Any) -> list[bytes]:
    lanes = np.asarray(value) if hasattr(value, "__array__") else value
    if not isinstance(lanes, np.ndarray) or (lanes.dtype, lanes.shape) != (
        ctype.dtype,
        ctype.shape,
    ):
        raise TypeError(
            f"{what} takes an array of {ctype.dtype} with shape {ctype.shape}, "
            f"not {_describe(lanes)}"
        )
    return [row.tobytes() for row in np.atleast_2d(lanes)]
