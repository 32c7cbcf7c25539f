"""Find the bug in this sharpening filter.

The taps −1, 6, −1, over four, sharpen ten pixels into eight. This code is right on smooth pictures,
but leaves specks along hard edges.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, between


def cases(rng):
    edge = np.repeat(np.uint8([5, 240, 5]), [3, 4, 3])
    yield {"row": edge + between(rng, np.uint8, 10, 0, 15)}
    for _ in range(4):
        yield {"row": anything(rng, np.uint8, 10)}


def spec(row):
    wide = row.astype(int)
    total = 6 * wide[1:-1] - wide[:-2] - wide[2:]
    return np.clip((total + 2) >> 2, 0, 255).astype(np.uint8)


def stub(row, out):
    left, middle, right = (neon.vld1_u8(row[tap:]) for tap in range(3))
    total = neon.vsubq_u16(neon.vmull_u8(middle, neon.vdup_n_u8(6)), neon.vaddl_u8(left, right))
    neon.vst1_u8(out, neon.vqrshrn_n_u16(total, 2))


def solution(row, out):
    left, middle, right = (neon.vld1_u8(row[tap:]) for tap in range(3))
    total = neon.vsubq_u16(neon.vmull_u8(middle, neon.vdup_n_u8(6)), neon.vaddl_u8(left, right))
    neon.vst1_u8(out, neon.vqrshrun_n_s16(neon.vreinterpretq_s16_u16(total), 2))


PAR = 9
HINTS = (
    "Work out the wrong pixel's `total` by hand. What does an unsigned lane make of that?",
    "The bits are right, if they are read as signed: `vreinterpretq_s16_u16`.",
    "`vqrshrun_n_s16` narrows from signed to unsigned, so it stops at 0 as well as at 255.",
)
TAKEAWAY = "Wrapping sums are the same signed or unsigned. Saturation is where the sign matters."
