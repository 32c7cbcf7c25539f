"""Pack for the dot product.

The dot product instruction takes four neighbouring `int8` weights from each of four channels.
`w` is four channels of sixteen weights. Make each row of `out` one such register.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    yield {"w": distinct(rng, np.int8, (4, 16))}
    yield {"w": anything(rng, np.int8, (4, 16))}


def spec(w):
    return w.reshape(4, 4, 4).transpose(1, 0, 2).reshape(4, 16)


def stub(w, out):
    rows = [neon.vld1q_s8(row) for row in w]
    ...


def solution(w, out):
    rows = [neon.vld1q_s8(row) for row in w]
    groups = [neon.vreinterpretq_s32_s8(row) for row in rows]
    neon.vst4q_s32(out.ravel().view("int32"), groups)


PAR = 5
HINTS = (
    "Four bytes always travel together, so treat them as one lane: `vreinterpretq_s32_s8`.",
    "Now it is a 4×4 transpose of 32-bit lanes. Zips will do it, and so will `vst4q_s32`.",
    "That store wants a pointer to `int32`. C's cast is NumPy's `out.ravel().view(\"int32\")`.",
)
TAKEAWAY = "A permute cares only for the size of what moves together, and not for its type."
