"""Quantise eight floats.

Turn eight `float32` into `int8` codes. Multiply by `per_unit`, which is one over the scale; round
to the nearest, with ties to even; add the zero point; and saturate.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import between, distinct


def cases(rng):
    for per_unit, zero_point, most in [(2.0, 10, 80), (2.0, -3, 9), (0.5, 127, 600), (8.0, 5, 2e4)]:
        x = np.round(between(rng, np.float32, 8, -most, most) * 4) / 4  # so that there are ties
        yield {"x": x, "per_unit": per_unit, "zero_point": zero_point}
    yield {
        "x": distinct(rng, np.float32, 8, -45) + np.float32(0.5),
        "per_unit": 1.0,
        "zero_point": 1,
    }


def spec(x, per_unit, zero_point):
    return np.clip(np.rint(x * per_unit) + zero_point, -128, 127).astype(np.int8)


def stub(x, per_unit, zero_point, out):
    low, high = (neon.vmulq_n_f32(neon.vld1q_f32(x[i:]), per_unit) for i in (0, 4))
    halves = ...  # eight int16
    neon.vst1_s8(out, ...)


def solution(x, per_unit, zero_point, out):
    low, high = (neon.vmulq_n_f32(neon.vld1q_f32(x[i:]), per_unit) for i in (0, 4))
    halves = neon.vqmovn_high_s32(
        neon.vqmovn_s32(neon.vcvtnq_s32_f32(low)), neon.vcvtnq_s32_f32(high)
    )
    neon.vst1_s8(out, neon.vqmovn_s16(neon.vqaddq_s16(halves, neon.vdupq_n_s16(zero_point))))


PAR = 12
HINTS = (
    "`vcvtq_s32_f32` cuts towards zero. `vcvtnq_s32_f32` goes to the nearest, with ties to even.",
    "`vqmovn_s32` narrows one register, and `vqmovn_high_s32` joins the next on.",
    "Add the zero point at 16 bits, where one add serves all eight. It must saturate too.",
)
TAKEAWAY = "Saturating in stages equals one clamp at the end, provided that every stage saturates."
