"""Small recorded runs that the picture, widget and browser tests share."""

import numpy as np

import neonbook as nb
from neonbook import neon
from neonbook.lanes.trace import Access, Buffer, Register, Span, Step, Trace

HOSTILE = '</script></text><img src=x onerror="window.hacked=1"><!--frame-->& data-lane="0" \x01'


def _zip_rows(a, out):
    pair = neon.vzipq_s32(neon.vld1q_s32(a[0]), neon.vld1q_s32(a[1]))
    neon.vst1q_s32(out[0], pair.val[0])
    neon.vst1q_s32(out[1], neon.vaddq_s32(pair.val[1], neon.vld1q_s32(out[0])))


def zipped():
    """Two loads, a zip, a store, a load of what was stored, an add and a store."""
    return nb.trace(_zip_rows, np.int32([[1, 2, 3, 4], [-5, 6, 7, 8]]), np.zeros((2, 4), np.int32))


def _zip_pairs(a):
    halves = neon.vzip1q_s16(neon.vld1q_s16(a[0]), neon.vld1q_s16(a[1]))
    words = neon.vrev64q_s32(neon.vreinterpretq_s32_s16(halves))
    return neon.vrev32q_s16(neon.vreinterpretq_s16_s32(words))


def through_wider_lanes():
    """Halves that travel for a while in pairs. Each is its own flat index."""
    return nb.trace(_zip_pairs, np.arange(16, dtype=np.int16).reshape(2, 8))


def hostile():
    """One load, with markup in every piece of text."""
    data, sources = bytes(range(16)), tuple((Span("memory", 0, 4 * i, 4),) for i in range(4))
    load = Access("read", Span("memory", 0, 0, 16), data)
    return Trace(
        HOSTILE,
        steps=[Step(HOSTILE, HOSTILE, 1, (), (0,), (load,), HOSTILE)],
        registers=[Register(HOSTILE, "int32", data, sources, copied=True)],
        buffers=[Buffer(HOSTILE, "int32", (4,), (4,))],
        sources={HOSTILE: HOSTILE},
    )
