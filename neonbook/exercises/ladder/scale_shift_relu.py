"""Scale, shift and clamp in one pass.

For one channel, batch norm is `x * scale + shift`. Apply it to `n` `float16` values, and then
ReLU. `n` is a multiple of eight.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import between


def cases(rng):
    for n, scale, shift in [(16, 0.5, 1.0), (8, -1.25, 0.375), (24, 3.0, -2.5)]:
        yield {"x": between(rng, np.float16, n, -8, 8), "scale": scale, "shift": shift, "n": n}


def spec(x, scale, shift):
    return np.maximum(x.astype(float) * scale + shift, 0).astype(np.float16)


def stub(x, scale, shift, out, n):
    for i in range(0, n, 8):
        v = neon.vld1q_f16(x[i:])
        neon.vst1q_f16(out[i:], ...)


def solution(x, scale, shift, out, n):
    shifts, zeros = neon.vdupq_n_f16(shift), neon.vdupq_n_f16(0)
    for i in range(0, n, 8):
        v = neon.vld1q_f16(x[i:])
        neon.vst1q_f16(out[i:], neon.vmaxq_f16(neon.vfmaq_n_f16(shifts, v, scale), zeros))


TOLERANCE = 4e-3
PAR = 10
HINTS = (
    "`vfmaq_n_f16(a, b, number)` is `a + b * number`. What is added comes first.",
    "ReLU is `vmaxq_f16` with a register of zeros. For par, make the constants before the loop.",
)
TAKEAWAY = "While the values are in a register, ReLU costs one instruction and no trip to memory."
