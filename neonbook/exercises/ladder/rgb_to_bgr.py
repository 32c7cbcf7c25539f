"""Swap red and blue.

`rgb` is sixteen pixels of three bytes each. Write them in the order blue, green, red. A pointer is
one-dimensional, so the stub flattens both arrays.
"""

import numpy as np

from neonbook import neon
from neonbook.exercises.draws import anything, distinct


def cases(rng):
    yield {"rgb": distinct(rng, np.uint8, (16, 3))}
    yield {"rgb": anything(rng, np.uint8, (16, 3))}


def spec(rgb):
    return rgb[:, ::-1]


def stub(rgb, out):
    source, target = rgb.ravel(), out.ravel()
    ...


def solution(rgb, out):
    source, target = rgb.ravel(), out.ravel()
    red, green, blue = neon.vld3q_u8(source).val
    neon.vst3q_u8(target, [blue, green, red])


PAR = 2
HINTS = (
    "`vld3q_u8` deals 48 bytes out to three registers, which are in its `.val`.",
    "`vst3q_u8` gathers a list of three registers up again, in whatever order you list them.",
)
TAKEAWAY = "Once each channel has its own register, swapping channels is only a change of names."
