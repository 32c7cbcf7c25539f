"""Find the overrun.

This doubles `n` samples, with saturation; `n` is at least eight. On a real machine it would seem to
work, while it damaged whatever lay after `out`.
"""

import numpy as np

from neonbook.exercises.draws import between


def cases(rng):
    for n in (11, 8, 9, 16, 23):
        yield {"x": between(rng, np.int16, n, -30000, 30000), "n": n}


def spec(x):
    return np.clip(2 * x.astype(int), -32768, 32767).astype(np.int16)


STUB = """
void fix_overrun_in_c(const int16_t *x, int16_t *out, int n) {
    for (int i = 0; i < n; i += 8) {
        int16x8_t v = vld1q_s16(x + i);
        vst1q_s16(out + i, vqaddq_s16(v, v));
    }
}
"""

SOLUTION = """
void fix_overrun_in_c(const int16_t *x, int16_t *out, int n) {
    for (int i = 0; i < n; i += 8) {
        int start = i + 8 <= n ? i : n - 8;
        int16x8_t v = vld1q_s16(x + start);
        vst1q_s16(out + start, vqaddq_s16(v, v));
    }
}
"""

TAIL = (8,)
PAR = 6
HINTS = (
    "With `n` = 11, which elements does the second turn touch?",
    "A scalar tail works. So does moving the last vector back, to start at `n - 8`.",
)
TAKEAWAY = (
    "An overlapping tail needs no second loop. It is wrong in place, where it would double twice."
)
