"""Counts of loads, instructions and live registers, against cases worked out on paper."""

import numpy as np
import pytest

import neonbook as nb
from neonbook import neon
from neonbook.lanes import costs


def totals(trace):
    return [counts.total() for counts in costs.live_registers(trace)]


def test_a_value_lives_until_its_last_reader():
    def kernel(x, w, out):
        a, b = neon.vld1q_s32(x), neon.vld1q_s32(w)
        product = neon.vmulq_s32(a, b)
        neon.vst1q_s32(out, neon.vaddq_s32(product, a))

    trace = nb.trace(kernel, *(np.arange(4, dtype=np.int32) for _ in range(3)))
    assert totals(trace) == [1, 2, 2, 1, 0]
    assert costs.live_registers(trace)[2] == {frozenset("x"): 1, frozenset("xw"): 1}


def test_a_cast_or_a_low_half_costs_nothing_and_keeps_its_register_alive():
    def kernel(x, out):
        v = neon.vld1q_u8(x)
        low = neon.vget_low_u8(v)
        cast = neon.vreinterpretq_u16_u8(v)
        neon.vst1q_u16(out, neon.vaddq_u16(neon.vmovl_u8(low), cast))

    trace = nb.trace(kernel, np.arange(16, dtype=np.uint8), np.zeros(8, np.uint16))
    assert max(totals(trace)) == 2
    assert totals(trace)[:2] == [1, 1]
    assert costs.instructions(trace).total() == 4


def test_a_plain_number_takes_no_vector_register():
    def kernel(v):
        return neon.vmulq_n_s32(neon.vaddq_s32(v, v), 3)

    assert totals(nb.trace(kernel, neon.int32x4_t([1, 2, 3, 4]))) == [1, 0]


@pytest.mark.parametrize(("rows", "cols", "stride"), [(1, 1, 1), (2, 2, 1), (2, 3, 2), (4, 1, 1)])
def test_a_widening_tile_loads_and_holds_each_pixel_once(rows, cols, stride):
    rng, quant = np.random.default_rng(0), nb.Quant(1.0, 128)
    layer = nb.DepthwiseConv2D(
        rng.integers(-9, 10, (3, 3, 8), np.int8),
        input_quant=quant,
        weight_scales=0.01,
        output_quant=quant,
        stride=stride,
        kernel="widening",
        tile=(rows, cols),
    )
    trace = nb.trace_tile(layer, rng.integers(0, 256, (24, 24, 8), np.uint8), at=(6, 6, 0))
    pixels = ((rows - 1) * stride + 3) * ((cols - 1) * stride + 3)
    parameters = 9 + 3 * 2  # the taps, and two registers each of biases, multipliers and shifts
    assert costs.loads(trace) == {"x": pixels, "records": parameters}
    live = costs.live_registers(trace)
    assert max(counts[frozenset({"x"})] for counts in live) == pixels
    assert max(totals(trace)) > pixels + parameters
    assert not live[-1]
