"""Your first loop in C.

Give the absolute difference of two rows of `n` pixels, sixteen at a time and then the tail. In C,
the score is the vector instructions that run.
"""

import numpy as np

from neonbook.exercises.draws import anything


def cases(rng):
    for n in (19, 16, 1, 15, 32, 49):
        yield {name: anything(rng, np.uint8, n) for name in "ab"} | {"n": n}


def spec(a, b):
    return abs(a.astype(int) - b).astype(np.uint8)


STUB = """
void difference_in_c(const uint8_t *a, const uint8_t *b, uint8_t *out, int n) {
    // ... whole vectors, and then the tail
}
"""

SOLUTION = """
void difference_in_c(const uint8_t *a, const uint8_t *b, uint8_t *out, int n) {
    int i = 0;
    for (; i + 16 <= n; i += 16)
        vst1q_u8(out + i, vabdq_u8(vld1q_u8(a + i), vld1q_u8(b + i)));
    for (; i < n; i++)
        out[i] = a[i] > b[i] ? a[i] - b[i] : b[i] - a[i];
}
"""

TAIL = (16,)
PAR = 4
HINTS = (
    "Python's `a[i:]` is `a + i`, and the intrinsics have no `neon.` in front.",
    "Loop while `i + 16 <= n`. The absolute difference is one intrinsic, `vabdq_u8`.",
)
TAKEAWAY = (
    "The shape is the same as in Python. `difference_in_c.assembly` shows what each loop became."
)
