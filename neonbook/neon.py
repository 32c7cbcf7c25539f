"""Arm's NEON intrinsics and vector types, under their real names.

A one-dimensional array of the element type serves as a pointer, and `np.asarray` gives a
register's lanes. The arithmetic is that of the compiled intrinsics, which is Arm's, bit for bit.

Examples
--------
>>> import numpy as np
>>> from neonbook import neon
>>> v = neon.vld1q_s32(np.arange(8, dtype=np.int32)[4:])
>>> neon.vzipq_s32(v, v).val[0]
int32x4_t([4, 4, 5, 5])
"""

import sys
from difflib import get_close_matches
from dis import opname
from typing import Any

from neonbook.lanes.calls import Call
from neonbook.lanes.vectors import TYPES
from neonbook_ext.bindings.table import INTRINSICS

_NAMES = {str(c_type): class_ for c_type, class_ in TYPES.items()}
_NAMES |= {name: Call(intrinsic) for name, intrinsic in INTRINSICS.items()}
globals().update(_NAMES)
__all__ = list(_NAMES)


def __getattr__(name: str) -> Any:
    near = [] if name.startswith("_") else get_close_matches(name.lower(), __all__, 5, 0.7)
    advice = f"; the nearest are {', '.join(near)}" if near else ""
    # `from ... import` would replace an AttributeError's message with one of its own.
    caller = sys._getframe(1)
    importing = opname[caller.f_code.co_code[caller.f_lasti]] == "IMPORT_FROM"
    error = ImportError if importing else AttributeError
    raise error(f"neonbook.neon has no intrinsic {name!r}{advice}")


def __dir__() -> list[str]:
    return __all__
