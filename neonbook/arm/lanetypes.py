"""How to read a register's lanes. The hardware keeps no types, so the mnemonic decides."""

import re
from functools import cache
from typing import Any

import numpy as np

# A mnemonic, then NumPy's kinds for its result and for its last two operands. The first match
# holds; "-" is an instruction that treats all kinds alike.
_KINDS = [
    (r"sub\w*|shl|shll2?|shrn2?|s[lr]i|sbcs?|st\w+|uzp\d|fmov|umov", "---"),
    (r"scvtf", "fii"),
    (r"ucvtf", "fuu"),
    (r"fcvt[a-z]s", "iff"),
    (r"fcvt[a-z]u|fcm(eq|ge|gt|le|lt)|facg[et]", "uff"),
    (r"sq\w+un2?|sqshlu|cm(ge|gt|le|lt)", "uii"),
    (r"us(dot|mmla)", "iui"),
    (r"sudot", "iiu"),
    (r"uq?r?shl", "uu-"),
    (r"f\w+", "fff"),
    (r"s\w+|abs|neg|ldu?rs[bhw]|ldpsw", "iii"),
    (r"u\w+|cmh[is]|ldu?r[bh]", "uuu"),
]


@cache
def kinds(mnemonic: str) -> str:
    """The kinds of the result, the last operand but one, and the last operand."""
    return next((found for pattern, found in _KINDS if re.fullmatch(pattern, mnemonic)), "---")


@cache
def lane_type(kind: str, width: int, held: np.dtype[Any]) -> np.dtype[Any]:
    """The type of lanes `width` bytes wide, going by what the register `held` if kind is "-"."""
    if kind == "-":
        kind = "u" if held.kind == "f" and held.itemsize != width else held.kind
    return np.dtype(f"{kind}{width}")
