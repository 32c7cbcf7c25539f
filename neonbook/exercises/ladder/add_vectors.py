"""Add two vectors.

`a` and `b` each hold four `int32`. Load them into two registers, add the registers, and store the
four sums in `out`.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import between, distinct


def cases(rng):
    yield {"a": distinct(rng, np.int32, 4), "b": distinct(rng, np.int32, 4)}
    for _ in range(3):
        yield {name: between(rng, np.int32, 4, -(2**30), 2**30) for name in "ab"}


def spec(a, b):
    return a + b


def stub(a, b, out):
    va = neon.vld1q_s32(a)
    vb = ...
    neon.vst1q_s32(out, ...)


def solution(a, b, out):
    va = neon.vld1q_s32(a)
    vb = neon.vld1q_s32(b)
    neon.vst1q_s32(out, neon.vaddq_s32(va, vb))


PAR = 4
HINTS = (
    "Load `b` just as `a` is loaded.",
    "Spell the name: `v`, then `add`, `q` for 128 bits, and `_s32` for signed 32-bit lanes.",
)
TAKEAWAY = "Load, compute, store: every kernel in the course has this shape."
