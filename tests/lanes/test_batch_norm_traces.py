import numpy as np
import pytest
from support.cases.batch_norm import assert_same_bits, draw_case

import neonbook as nb


@pytest.mark.parametrize("precision", ["single", "half"])
def test_the_recorded_text_gives_the_compiled_result(precision):
    rng, traced = np.random.default_rng(3), 0
    while traced < 25:
        x, mean, var, options = draw_case(rng)
        if x.size < 400 and (precision == "single" or x.dtype == np.float16):
            trace = nb.trace(nb.batch_norm, x, mean, var, precision=precision, **options)
            compiled = nb.batch_norm(x, mean, var, precision=precision, **options)
            assert_same_bits(trace.result, compiled)
            traced += 1


def test_a_tile_of_a_huge_tensor_is_a_short_trace():
    x = np.broadcast_to(np.arange(40, dtype=np.float16), (10**6, 10**6, 40))
    trace = nb.trace_tile(nb.batch_norm, x, 1, 4, epsilon=0, at=(5, -1, 20))
    assert trace.result.ravel().tolist() == [(n - 1) / 2 for n in range(16, 32)]
    assert [step.name for step in trace.steps].count("vfmaq_f32") == 4
