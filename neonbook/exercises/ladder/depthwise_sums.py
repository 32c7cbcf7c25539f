"""Sum one window.

`x` holds the nine pixels under a 3×3 window, each of eight `int8` channels, and `w` the nine
weights. Give each channel's `int32` accumulator. Channels never mix.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    for zero_point in (3, -128, 127):
        x, w = anything(rng, np.int8, (9, 8)), anything(rng, np.int8, (9, 8))
        yield {"x": x, "w": w, "bias": distinct(rng, np.int32, 8, -40), "zero_point": zero_point}


def spec(x, w, bias, zero_point):
    return (bias + ((x.astype(int) - zero_point) * w).sum(axis=0)).astype(np.int32)


def stub(x, w, bias, zero_point, out):
    low, high = ...  # the accumulators of channels 0 to 3, and 4 to 7
    for k in range(9):
        ...
    neon.vst1q_s32(out, low)
    neon.vst1q_s32(out[4:], high)


def solution(x, w, bias, zero_point, out):
    low, high = neon.vld1q_s32(bias), neon.vld1q_s32(bias[4:])
    zero = neon.vdup_n_s8(zero_point)
    for k in range(9):
        pixel = neon.vsubl_s8(neon.vld1_s8(x[k]), zero)
        tap = neon.vmovl_s8(neon.vld1_s8(w[k]))
        low = neon.vmlal_s16(low, neon.vget_low_s16(pixel), neon.vget_low_s16(tap))
        high = neon.vmlal_high_s16(high, pixel, tap)
    neon.vst1q_s32(out, low)
    neon.vst1q_s32(out[4:], high)


SETTINGS = ("w", "bias")
PAR = 59
HINTS = (
    "Start the accumulators at the bias, and it costs no add.",
    "A pixel less the zero point needs nine bits. `vsubl_s8` widens as it subtracts.",
    "Widen the weights with `vmovl_s8`. Then use `vmlal_s16` and `vmlal_high_s16`.",
)
TAKEAWAY = (
    "Lanes are channels, so depthwise needs no permute: 8 bits in, 16 to multiply, 32 to sum."
)
