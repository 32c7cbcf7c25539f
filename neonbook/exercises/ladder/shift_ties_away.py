"""Round ties away from zero.

Divide four `int32` by `2**shift`, where `shift` is at least 1. NEON's rounding shift sends ties
up, so −2.5 becomes −2. The reference wants −3. Mend the stub, with no branch.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, between


def cases(rng):
    for shift in (2, 1, 5, 12):
        ties = (2 * between(rng, np.int32, 4, 0, 9) + 1) << (shift - 1)
        yield {"x": ties * np.int32([1, -1, -1, -1]) + np.int32([0, 0, 1, -1]), "shift": shift}
        yield {"x": anything(rng, np.int32, 4), "shift": shift}
    yield {"x": np.int32(rng.permutation([-(2**31), 2**31 - 1, 0, -1])), "shift": 3}


def spec(x, shift):
    wide = x.astype(np.int64)
    return (np.sign(wide) * ((abs(wide) + 2 ** (shift - 1)) >> shift)).astype(np.int32)


def stub(x, shift, out):
    v = neon.vld1q_s32(x)
    neon.vst1q_s32(out, neon.vrshlq_s32(v, neon.vdupq_n_s32(-shift)))  # left by −n is right by n


def solution(x, shift, out):
    v = neon.vld1q_s32(x)
    v = neon.vqaddq_s32(v, neon.vshrq_n_s32(v, 31))
    neon.vst1q_s32(out, neon.vrshlq_s32(v, neon.vdupq_n_s32(-shift)))  # left by −n is right by n


PAR = 6
HINTS = (
    "Take 1 from each negative lane first. That moves its ties down, and changes no other result.",
    "`vshrq_n_s32(v, 31)` is −1 in the negative lanes, and 0 in the rest.",
    "The most negative `int32` has nothing below it, so the add must saturate.",
)
TAKEAWAY = "These two instructions are the whole difference between `double` and `double_up`."
