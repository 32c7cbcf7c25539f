"""The ways to read a lane's bits. `reading` in the stepper's script is its twin."""

import math
import struct
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

READINGS = ("own type", "hex", "signed", "unsigned", "Q31", "float")

_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_FIVE_DIGITS = Context(prec=5, rounding=ROUND_HALF_UP)  # as a browser rounds


@lru_cache(maxsize=4096)
def reading(data: bytes, dtype: str, read_as: str = "own type") -> str:
    """Return a lane's value as text. Q31 reads narrower lanes as Q15 or Q7; no byte is a float.

    Examples
    --------
    >>> [reading(b"\\x00\\xc0", "int16", way) for way in READINGS]
    ['-16384', 'c000', '-16384', '49152', '-0.5', '-2']
    """
    if read_as == "own type" or (read_as == "float" and len(data) == 1):
        read_as = {"f": "float", "i": "signed"}.get(dtype[0], "unsigned")
    if read_as == "hex":
        return data[::-1].hex()
    if read_as == "float":
        return _short(struct.unpack(_FLOAT_FORMATS[len(data)], data)[0])
    whole = int.from_bytes(data, "little", signed=read_as != "unsigned")
    return _short(whole / 2 ** (8 * len(data) - 1)) if read_as == "Q31" else str(whole)


def _short(value: float) -> str:
    if not math.isfinite(value):
        return str(value)
    rounded = _FIVE_DIGITS.normalize(Decimal(value))
    return format(rounded, "f" if -4 <= rounded.adjusted() < 5 else "e")
