"""Find the extra one in this average.

This averages four rows of eight pixels, as a step of shrinking a picture. It is never more than one
out, and never too dark.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    yield {"rows": distinct(rng, np.uint8, (4, 8))}
    for _ in range(4):
        yield {"rows": anything(rng, np.uint8, (4, 8))}


def spec(rows):
    return ((rows.sum(axis=0) + 2) >> 2).astype(np.uint8)


def stub(rows, out):
    a, b, c, d = (neon.vld1_u8(row) for row in rows)
    neon.vst1_u8(out, neon.vrhadd_u8(neon.vrhadd_u8(a, b), neon.vrhadd_u8(c, d)))


def solution(rows, out):
    a, b, c, d = (neon.vld1_u8(row) for row in rows)
    total = neon.vaddq_u16(neon.vaddl_u8(a, b), neon.vaddl_u8(c, d))
    neon.vst1_u8(out, neon.vrshrn_n_u16(total, 2))


PAR = 9
HINTS = (
    "`vrhadd_u8(a, b)` is `(a + b + 1) >> 1`. Try the pixels 0, 1, 0, 0 by hand.",
    "No mixture of halving adds is exact. Keep the whole sum, with `vaddl_u8`, and round once.",
)
TAKEAWAY = "Errors of one, all in the same direction, are the mark of rounding twice."
