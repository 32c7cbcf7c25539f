"""Filter down the columns.

`image` is `count` rows of eight pixels, and `taps` holds an `int16` for each row, in 128ths. Make
one row of output. Taps may be negative, and the sums can outgrow 16 bits.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything


def cases(rng):
    for taps in ([-16, 100, 44], [128], [-40, -90, 400, -100, -42], [300, -170]):
        image = anything(rng, np.uint8, (len(taps), 8))
        yield {"image": image, "taps": np.int16(taps), "count": len(taps)}


def spec(image, taps):
    total = taps.astype(int) @ image
    return np.clip((total + 64) >> 7, 0, 255).astype(np.uint8)


def stub(image, taps, out, count):
    low = high = neon.vdupq_n_s32(0)  # the sums of columns 0 to 3, and 4 to 7
    for k in range(count):
        pixels = neon.vreinterpretq_s16_u16(neon.vmovl_u8(neon.vld1_u8(image[k])))
        low = ...
        high = ...
    neon.vst1_u8(out, ...)


def solution(image, taps, out, count):
    low = high = neon.vdupq_n_s32(0)  # the sums of columns 0 to 3, and 4 to 7
    for k in range(count):
        pixels = neon.vreinterpretq_s16_u16(neon.vmovl_u8(neon.vld1_u8(image[k])))
        low = neon.vmlal_n_s16(low, neon.vget_low_s16(pixels), taps[k])
        high = neon.vmlal_high_n_s16(high, pixels, taps[k])
    halves = neon.vqrshrn_high_n_s32(neon.vqrshrn_n_s32(low, 7), high, 7)
    neon.vst1_u8(out, neon.vqmovun_s16(halves))


SETTINGS = ("taps",)
PAR = 17
HINTS = (
    "`vmlal_n_s16(sums, half, tap)` multiplies by a number, widens and adds. So does `_high_n`.",
    "Narrow in two steps. `vqrshrn_n_s32(low, 7)` rounds and gives four 16-bit lanes.",
    "`vqrshrn_high_n_s32` adds the other four, and `vqmovun_s16` saturates all eight to bytes.",
)
TAKEAWAY = "Widen, accumulate, round once, saturate. A depthwise layer is this same loop."
