"""Lighten sixteen pixels.

Add `amount` to each of sixteen `uint8` pixels. A sum that passes 255 must stay at 255, and not
wrap round to black.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, between


def cases(rng):
    yield {"pixels": between(rng, np.uint8, 16, 0, 256), "amount": 100}
    for amount in (1, 37, 255):
        yield {"pixels": anything(rng, np.uint8, 16), "amount": amount}


def spec(pixels, amount):
    return np.minimum(pixels.astype(int) + amount, 255).astype(np.uint8)


def stub(pixels, amount, out):
    v = neon.vld1q_u8(pixels)
    neon.vst1q_u8(out, ...)


def solution(pixels, amount, out):
    v = neon.vld1q_u8(pixels)
    neon.vst1q_u8(out, neon.vqaddq_u8(v, neon.vdupq_n_u8(amount)))


PAR = 4
HINTS = (
    "An add takes two registers. `vdupq_n_u8` fills one with a number.",
    "A `q` in front of the operation makes it saturate: `vqaddq_u8`.",
)
TAKEAWAY = "Saturation is part of the instruction: no widening, no comparison and no branch."
