"""Use the dot product.

`w` is packed as lesson 4's `pack_for_dot` leaves it: row `k` holds weights `4k` to `4k + 3` of
each of four channels. Multiply the sixteen `int8` of `x` into all four channels, with no widening.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, between


def cases(rng):
    yield {"x": between(rng, np.int8, 16, -9, 10), "w": between(rng, np.int8, (4, 16), -9, 10)}
    for _ in range(2):
        yield {"x": anything(rng, np.int8, 16), "w": anything(rng, np.int8, (4, 16))}


def spec(x, w):
    channels = w.reshape(4, 4, 4).transpose(1, 0, 2).reshape(4, 16)
    return channels.astype(np.int32) @ x


def stub(x, w, out):
    inputs, sums = neon.vld1q_s8(x), neon.vdupq_n_s32(0)
    for k in range(4):
        sums = ...
    neon.vst1q_s32(out, sums)


def solution(x, w, out):
    inputs, sums = neon.vld1q_s8(x), neon.vdupq_n_s32(0)
    for k in range(4):
        sums = neon.vdotq_laneq_s32(sums, neon.vld1q_s8(w[k]), inputs, k)
    neon.vst1q_s32(out, sums)


SETTINGS = ("w",)
USES = "dot"
PAR = 11
HINTS = (
    "`vdotq_s32(sums, a, b)` adds four products of bytes to each 32-bit lane.",
    "The channels share four inputs. `vdotq_laneq_s32(sums, a, b, k)` uses group `k` of `b`.",
)
TAKEAWAY = "One `sdot` does sixteen multiply-adds, where one `smlal` does four."
