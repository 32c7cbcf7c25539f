"""Refine an estimate.

Give `1 / sqrt(x)` for four positive `float32`, to about six digits, without dividing. The stub's
estimate is good for eight bits.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import between, distinct


def cases(rng):
    yield {"x": distinct(rng, np.float32, 4, 2)}
    for _ in range(6):
        yield {"x": 10 ** between(rng, np.float32, 4, -5, 1)}


def spec(x):
    return 1 / np.sqrt(x)


def stub(x, out):
    v = neon.vld1q_f32(x)
    root = neon.vrsqrteq_f32(v)
    neon.vst1q_f32(out, root)


def solution(x, out):
    v = neon.vld1q_f32(x)
    root = neon.vrsqrteq_f32(v)
    for _ in range(2):
        root = neon.vmulq_f32(root, neon.vrsqrtsq_f32(neon.vmulq_f32(v, root), root))
    neon.vst1q_f32(out, root)


TOLERANCE = 1e-6
USES = "rsqrte"
PAR = 9
HINTS = (
    "Newton's step multiplies `root` by `(3 - x * root * root) / 2`.",
    "`vrsqrtsq_f32(a, b)` is `(3 - a * b) / 2`.",
    "Each step doubles the good bits, and you need about twenty.",
)
TAKEAWAY = "You choose the accuracy: each three instructions double the bits, up to the type's own."
