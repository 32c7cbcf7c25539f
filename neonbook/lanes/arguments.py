"""Checks on an intrinsic's arguments. `what` starts each message, as in "vaddq_s32: b"."""

import struct
from numbers import Integral, Real
from typing import Any

import numpy as np

from neonbook.lanes.scalars import CODECS, Tracked
from neonbook.lanes.vectors import TYPES, Vector, Vectors, as_lanes
from neonbook.operators.checks import shown
from neonbook_ext.bindings.table import Type


def immediate(what: str, value: Any, allowed: range) -> int:
    whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if whole and int(value) in allowed:
        return int(value)
    raise (ValueError if whole else TypeError)(
        f"{what} must be a whole number from {allowed[0]} to {allowed[-1]}, not {shown(value)}"
    )


def scalar(what: str, value: Any, wanted: Type) -> bytes:
    """The bytes of one number."""
    if isinstance(value, Tracked) and value.dtype == wanted.dtype:
        return value.data
    if isinstance(value, np.generic) and value.dtype == wanted.dtype:
        return value.tobytes()
    if not isinstance(value, int | float | Real):
        raise TypeError(f"{what} must be one number ({wanted}), not {shown(value)}")
    if isinstance(value, int) and wanted.element[0] != "f":
        limits = np.iinfo(wanted.dtype)
        if not limits.min <= value <= limits.max:
            raise ValueError(
                f"{what} must be from {limits.min} to {limits.max} ({wanted}), not {shown(value)}"
            )
    try:
        return CODECS[wanted.dtype].pack(value)
    except (struct.error, OverflowError):  # This converts 3.0, or says what is wrong.
        return as_lanes(what, [value], wanted.dtype).tobytes()


def members(what: str, value: Any, wanted: Type) -> list[Vector]:
    """The registers of a struct such as uint8x16x3_t. Anything else here is the wrong type."""
    if wanted.registers > 1 and isinstance(value, Vectors | list | tuple):
        given = list(value)
        if [*map(type, given)] == [TYPES[wanted._replace(registers=1)]] * wanted.registers:
            return given
        found = ", ".join(type(member).__name__ for member in given[:5])
        raise TypeError(f"{what} must be {wanted}, but holds ({found})")
    raise TypeError(
        f"{what} must be {wanted}, not {type(value).__name__}; {_advice(value, wanted)}"
    )


def _advice(value: Any, wanted: Type) -> str:
    q, suffix = "q" * (wanted.size == 16 * wanted.registers), wanted.element
    if wanted.registers > 1:
        return f"pass a list of {wanted.registers} registers"
    if isinstance(value, Vectors):
        return "pick one of its registers with .val[i]"
    if isinstance(value, Real):
        return f"vdup{q}_n_{suffix} makes a register from a number"
    if not isinstance(value, Vector):
        return f"vld1{q}_{suffix} loads a register from an array"
    given = value.c_type
    if given.element == suffix:
        return f"vcombine_{suffix} joins two halves" if q else f"vget_low_{suffix} takes half of it"
    if given.size == wanted.size:
        cast = f"vreinterpret{q}_{suffix}_{given.element}"
        return f"use the intrinsic for that type, or {cast} to read the same bits as {wanted.dtype}"
    return "use the intrinsic for that type, or widen or narrow it first (vmovl, vmovn)"
