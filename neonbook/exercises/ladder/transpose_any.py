"""Transpose any matrix.

`a` is `rows` × `cols`, of `int32`. Move it in 4×4 blocks; the stub has the block's permutes. Plain
Python may copy the ragged edges that no whole block covers.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import distinct


def cases(rng):
    for rows, cols in [(5, 9), (4, 4), (8, 4), (3, 6), (10, 7), (1, 1)]:
        yield {"a": distinct(rng, np.int32, (rows, cols)), "rows": rows, "cols": cols}


def spec(a):
    return a.T


def stub(a, out, rows, cols):
    def transposed(r0, r1, r2, r3):
        even, odd = neon.vzipq_s32(r0, r2).val, neon.vzipq_s32(r1, r3).val
        return [*neon.vzipq_s32(even[0], odd[0]).val, *neon.vzipq_s32(even[1], odd[1]).val]

    ...  # the whole blocks
    ...  # the edges


def solution(a, out, rows, cols):
    def transposed(r0, r1, r2, r3):
        even, odd = neon.vzipq_s32(r0, r2).val, neon.vzipq_s32(r1, r3).val
        return [*neon.vzipq_s32(even[0], odd[0]).val, *neon.vzipq_s32(even[1], odd[1]).val]

    height, width = rows - rows % 4, cols - cols % 4
    for r in range(0, height, 4):
        for c in range(0, width, 4):
            block = transposed(*(neon.vld1q_s32(a[r + i, c:]) for i in range(4)))
            for i in range(4):
                neon.vst1q_s32(out[c + i, r:], block[i])
    out[:, height:] = a[height:].T
    out[width:] = a[:, width:].T


TAIL = (4, 4)
PAR = 24
HINTS = (
    "Row `i` of the block at `(r, c)` starts at the pointer `a[r + i, c:]`.",
    "The block moves too: it lands at `(c, r)`, so its row `i` goes to `out[c + i, r:]`.",
    "There are two edges: the last `rows % 4` rows, and the last `cols % 4` columns.",
)
TAKEAWAY = "A large transpose is two: one inside each block, and one of the blocks' addresses."
