import numpy as np
import pytest
from support.cases.filters import noise, random_scale, random_taps

import neonbook as nb
from neonbook.operators.filter_taps import BORDERS

CALLS = {
    "dots": (nb.filter2d, [[1, -2, 3], [4, 5, 6], [7, 8, 10]]),
    "digits": (nb.filter2d, [[300, -2, 32767, 4, 5], [6, 7, 8, 9, 1], [0, 1, 2, 3, -999]]),
    "running": (nb.sep_filter2d, [1, 1, 1], [1] * 9),
    "short": (nb.sep_filter2d, [-1, 0, 1], [1, 4, 6, 4, 1]),
    "widening": (nb.sep_filter2d, [20, 60, 60, 60, 20], [90, 700, 91]),
    "long": (nb.sep_filter2d, [200, 900, 301], [90, 700, 91]),
    "exact": (nb.sep_filter2d, [-200, 32767, 301], [90, 32767, 91]),
    "uint16 row": (nb.horizontal_pass, [1, 255, 1]),
    "int32 row": (nb.horizontal_pass, [1, 2000, -1]),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_recorded_text_gives_the_compiled_result(call):
    (function, *taps), image = call, noise((5, 19))
    assert np.array_equal(nb.trace(function, image, *taps).result, function(image, *taps))


@pytest.mark.parametrize("dtype", [np.uint16, np.int16, np.int32])
def test_the_recorded_vertical_pass_gives_the_compiled_result(dtype):
    sums = noise((3, 68)).view(dtype)
    options = {"scale": np.iinfo(dtype).max // 999, "dtype": np.int16, "border": "constant"}
    trace = nb.trace(nb.vertical_pass, sums, [3, -1, 2], border_value=999, **options)
    compiled = nb.vertical_pass(sums, [3, -1, 2], border_value=999, **options)
    assert np.array_equal(trace.result, compiled)


@pytest.mark.parametrize("border", BORDERS)
def test_a_tile_is_its_part_of_the_compiled_result(border):
    rng = np.random.default_rng(BORDERS.index(border))
    for shape in [(9, 40), (6, 12, 3), (5, 5, 20)] * 2:
        image, kernel = noise(shape), random_taps(rng, tuple(rng.choice([1, 3, 5], 2)))
        options = {"border": border, "border_value": 9, "scale": random_scale(rng) % 999}
        options["dtype"] = rng.choice(["uint8", "int16"])
        whole = nb.filter2d(image, kernel, **options)
        at = tuple(rng.integers(whole.shape))
        tile = nb.trace_tile(nb.filter2d, image, kernel, at=at, **options).result
        sides = (4, 16) if image.ndim == 2 else (4, 16 // min(shape[2], 16), 16)
        part = tuple(slice(i - i % n, i - i % n + n) for i, n in zip(at, sides, strict=True))
        assert np.array_equal(tile, whole[part])


def test_a_tile_of_a_huge_image_is_a_short_trace():
    image = np.broadcast_to(np.uint8(50), (10**6, 10**6))
    trace = nb.trace_tile(nb.filter2d, image, CALLS["dots"][1], at=(-1, 777_777))
    assert trace.result.tolist() == [[50] * 16] * 4
    assert [step.name for step in trace.steps].count("vdotq_s32") == 4 * 4 * 3
