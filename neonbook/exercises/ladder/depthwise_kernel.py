"""Write a quantised depthwise layer.

The whole thing: `int8`, 3×3, stride 1, no padding, and `"double"` rounding with shifts of at least
1. `out` is `rows` × `cols` × `channels`. There are at least eight channels, but any number. The
spec gives just what `nb.DepthwiseConv2D` does.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import between, rescaling


def cases(rng):
    for rows, cols, channels, x_zero, y_zero, most in [
        (1, 2, 8, 3, -5, 128),
        (2, 1, 11, -128, 20, 128),
        (1, 1, 17, 127, -128, 128),
        (2, 2, 9, 0, 0, 7),
    ]:
        # Small sums take small shifts, where ties are common.
        yield {
            "x": between(rng, np.int8, (rows + 2, cols + 2, channels), -most, most),
            "w": between(rng, np.int8, (3, 3, channels), -most, most),
            "bias": between(rng, np.int32, channels, -9 * most, 9 * most),
            **rescaling(rng, channels, (7, 9) if most > 7 else (1, 2)),
            "x_zero": x_zero,
            "y_zero": y_zero,
            "rows": rows,
            "cols": cols,
            "channels": channels,
        }


def spec(x, w, bias, multipliers, shifts, x_zero, y_zero):
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(np.int64) - x_zero, (3, 3), (0, 1))
    sums = bias + np.einsum("rckij,ijk->rck", windows, w)
    high = (sums * multipliers + 2**30) >> 31
    steps = np.sign(high) * ((abs(high) + 2 ** (shifts - 1)) >> shifts)
    return np.clip(steps + y_zero, -128, 127).astype(np.int8)


def stub(x, w, bias, multipliers, shifts, x_zero, y_zero, out, rows, cols, channels):
    for block in range(0, channels, 8):
        c = ...  # the first of these eight channels
        ...  # load what every pixel shares
        for row in range(rows):
            for col in range(cols):
                ...  # sum the window, and requantise
                neon.vst1_s8(out[row, col, c:], ...)


def solution(x, w, bias, multipliers, shifts, x_zero, y_zero, out, rows, cols, channels):
    def rescaled(v, multiplier, shift):
        v = neon.vqrdmulhq_s32(v, multiplier)
        v = neon.vqaddq_s32(v, neon.vshrq_n_s32(v, 31))
        return neon.vrshlq_s32(v, neon.vnegq_s32(shift))

    zero_in, zero_out = neon.vdup_n_s8(x_zero), neon.vdupq_n_s16(y_zero)
    for block in range(0, channels, 8):
        c = min(block, channels - 8)
        taps = [neon.vmovl_s8(neon.vld1_s8(w[k // 3, k % 3, c:])) for k in range(9)]
        b, m, s = (neon.vld1q_s32_x2(table[c:]).val for table in (bias, multipliers, shifts))
        for row in range(rows):
            for col in range(cols):
                low, high = b
                for k, tap in enumerate(taps):
                    pixel = neon.vsubl_s8(neon.vld1_s8(x[row + k // 3, col + k % 3, c:]), zero_in)
                    low = neon.vmlal_s16(low, neon.vget_low_s16(pixel), neon.vget_low_s16(tap))
                    high = neon.vmlal_high_s16(high, pixel, tap)
                low, high = rescaled(low, m[0], s[0]), rescaled(high, m[1], s[1])
                halves = neon.vqmovn_high_s32(neon.vqmovn_s32(low), high)
                neon.vst1_s8(out[row, col, c:], neon.vqmovn_s16(neon.vqaddq_s16(halves, zero_out)))


SETTINGS = ("w", "bias", "multipliers", "shifts")
TAIL = (8,)
PAR = 125
HINTS = (
    "You have the parts: `depthwise_sums`, lesson 7's `requantise_sums`, and the mended tail.",
    "Tap `(i, j)` of the output at `(row, col)` reads from `x[row + i, col + j, c:]`.",
    "For par, load and widen the weights once a block. `vld1q_s32_x2` loads eight `int32`.",
)
TAKEAWAY = "That is a real kernel, bit for bit. What is left is speed: the next lesson."
