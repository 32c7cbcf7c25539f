"""Numbers that remember their bits and where they came from, while a trace is recorded."""

import struct
from typing import Any

from neonbook_ext.bindings.table import SCALARS

CODECS = {
    scalar.dtype: struct.Struct(f"<{code}")
    for scalar, code in zip(SCALARS, "bBhHiIqQefd", strict=True)
}


class Tracked:
    """A number read from a lane or from memory. Any arithmetic on it gives a plain number."""

    dtype: str
    data: bytes  # Python's float cannot hold a signalling NaN of a narrower type
    place: tuple[Any, int] | None = None  # the Block and offset that it was read from


class _Integer(Tracked, int):
    pass


class _Real(Tracked, float):
    pass


def tracked(dtype: str, data: bytes) -> Any:
    (value,) = CODECS[dtype].unpack(data)
    number = _Real(value) if isinstance(value, float) else _Integer(value)
    number.dtype, number.data = dtype, data
    return number
