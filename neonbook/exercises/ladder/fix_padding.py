"""Find why the border is wrong.

This three-tap depthwise filter pads one pixel at each end, so that `n` pixels give `n` outputs. It
matched the reference until a model came whose zero point was not 0.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, between


def cases(rng):
    for n, zero_point in [(4, 2), (1, -128), (3, 0), (2, 127)]:
        x, w = anything(rng, np.int8, (n, 8)), between(rng, np.int8, (3, 8), -40, 41)
        yield {"x": x, "w": w, "zero_point": zero_point, "n": n}


def spec(x, w, zero_point):
    real = np.pad(x.astype(int) - zero_point, [(1, 1), (0, 0)])
    return (real[:-2] * w[0] + real[1:-1] * w[1] + real[2:] * w[2]).astype(np.int16)


def stub(x, w, zero_point, out, n):
    zero, padding = neon.vdup_n_s8(zero_point), neon.vdup_n_s8(0)
    taps = [neon.vmovl_s8(neon.vld1_s8(row)) for row in w]
    pixels = [padding, *(neon.vld1_s8(row) for row in x), padding]
    for i in range(n):
        total = neon.vdupq_n_s16(0)
        for k in range(3):
            total = neon.vmlaq_s16(total, neon.vsubl_s8(pixels[i + k], zero), taps[k])
        neon.vst1q_s16(out[i], total)


def solution(x, w, zero_point, out, n):
    zero = padding = neon.vdup_n_s8(zero_point)
    taps = [neon.vmovl_s8(neon.vld1_s8(row)) for row in w]
    pixels = [padding, *(neon.vld1_s8(row) for row in x), padding]
    for i in range(n):
        total = neon.vdupq_n_s16(0)
        for k in range(3):
            total = neon.vmlaq_s16(total, neon.vsubl_s8(pixels[i + k], zero), taps[k])
        neon.vst1q_s16(out[i], total)


SETTINGS = ("w",)
PAR = 43
HINTS = (
    "Only the first and last rows are wrong. What do they read that the others do not?",
    "Padding stands for the real number 0. Which code means 0?",
)
TAKEAWAY = "Errors that keep to the border point at the padding, which must hold the zero point."
