"""Turn colour to grey.

`rgb` is `n` pixels, and `n` is a multiple of eight. Weigh red, green and blue by 77, 150 and 29,
in 256ths, and round. Afterwards, try any earlier exercise in C: each check shows the signature.
"""

import numpy as np

from neonbook.exercises.draws import anything


def cases(rng):
    for n in (16, 8, 24):
        yield {"rgb": anything(rng, np.uint8, (n, 3)), "n": n}


def spec(rgb):
    return ((rgb @ np.array([77, 150, 29]) + 128) >> 8).astype(np.uint8)


STUB = """
void grey_in_c(const uint8_t *rgb, uint8_t *out, int n) {
    for (int i = 0; i < n; i += 8) {
        // ... split the channels, weigh them, round and narrow
    }
}
"""

SOLUTION = """
void grey_in_c(const uint8_t *rgb, uint8_t *out, int n) {
    for (int i = 0; i < n; i += 8) {
        uint8x8x3_t pixels = vld3_u8(rgb + 3 * i);
        uint16x8_t total = vmull_u8(pixels.val[0], vdup_n_u8(77));
        total = vmlal_u8(total, pixels.val[1], vdup_n_u8(150));
        total = vmlal_u8(total, pixels.val[2], vdup_n_u8(29));
        vst1_u8(out + i, vrshrn_n_u16(total, 8));
    }
}
"""

PAR = 16
HINTS = (
    "`vld3_u8(rgb + 3 * i)` gives a `uint8x8x3_t`, with a channel in each `.val[k]`.",
    "The weights add up to 256, so the sum fits 16 bits: `vmull_u8`, then `vmlal_u8` twice.",
    "`vrshrn_n_u16(total, 8)` adds the 128 for you.",
)
TAKEAWAY = "The compiler lifts the three `vdup`s out of the loop, which in Python was your job."
