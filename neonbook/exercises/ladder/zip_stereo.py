"""Zip two channels.

`left` and `right` each hold eight `int16` samples. A sound card wants them in turn: left, right,
left, right.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    yield {name: distinct(rng, np.int16, 8) for name in ("left", "right")}
    yield {name: anything(rng, np.int16, 8) for name in ("left", "right")}


def spec(left, right):
    return np.stack([left, right], axis=1).ravel()


def stub(left, right, out):
    a, b = neon.vld1q_s16(left), neon.vld1q_s16(right)
    ...


def solution(left, right, out):
    a, b = neon.vld1q_s16(left), neon.vld1q_s16(right)
    neon.vst2q_s16(out, [a, b])


PAR = 3
HINTS = (
    "`vzip1q_s16` interleaves the low halves, and `vzip2q_s16` the high. That passes, over par.",
    "A store can interleave as it writes. `vst2q_s16` takes a list of two registers.",
)
TAKEAWAY = "Before you permute and store, ask whether a store can do the permuting."
