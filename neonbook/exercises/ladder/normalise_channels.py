"""Normalise with channels last.

`x` is `n` pixels of eight `float16` channels, so each lane is a channel with its own `mean`,
`gain` and `beta`. These means are small, so it is safe to fold all three into a scale and a
shift. A pixel then takes three intrinsics.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import between


def cases(rng):
    for n in (4, 1, 7):
        tables = {name: between(rng, np.float16, 8, -2, 2) for name in ("mean", "gain", "beta")}
        yield {"x": between(rng, np.float16, (n, 8), -4, 4), **tables, "n": n}


def spec(x, mean, gain, beta):
    return ((x.astype(float) - mean) * gain + beta).astype(np.float16)


def stub(x, mean, gain, beta, out, n):
    scale = ...
    shift = ...
    for i in range(n):
        neon.vst1q_f16(out[i], ...)


def solution(x, mean, gain, beta, out, n):
    scale = neon.vld1q_f16(gain)
    shift = neon.vfmsq_f16(neon.vld1q_f16(beta), neon.vld1q_f16(mean), scale)
    for i in range(n):
        neon.vst1q_f16(out[i], neon.vfmaq_f16(shift, neon.vld1q_f16(x[i]), scale))


SETTINGS = ("mean", "gain", "beta")
TOLERANCE = 6e-3
PAR = 16
HINTS = (
    "Multiply out the bracket: `x * gain + (beta - mean * gain)`.",
    "`vfmsq_f16(a, b, c)` is `a - b * c`, and `vfmaq_f16(a, b, c)` is `a + b * c`.",
)
TAKEAWAY = "With channels last, the constants are loaded and not duplicated. The loop is the same."
