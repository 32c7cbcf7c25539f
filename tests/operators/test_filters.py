import mmap
import tracemalloc
from itertools import product

import numpy as np
import pytest
from support.cases.filters import check_random_case, noise
from support.golden import golden_cases
from support.guards import SIDES as GUARDED_SIDES
from support.guards import guarded

import neonbook as nb
from neonbook.operators.backends import compiled
from neonbook.operators.filter_plans import Planner
from neonbook.operators.filter_taps import BORDERS, SIDES, default_scale
from neonbook.reference import filter_originals as original
from neonbook.reference import filters as reference

BROKEN = {"rectangle_scale0", "false_separable", "narrow_intermediate"}
SOBEL = np.outer([1, 2, 1], [-1, 0, 1])


def golden_calls(skipped):
    for case in golden_cases("convolve"):
        if not skipped & set(case["quirks"]):
            top, bottom, left, right = case["valid"]
            options = {"scale": case["scale"], "border": case["border"], "dtype": case["out"]}
            options["border_value"] = case["constant"]
            yield case, options, case["expected"][top:bottom, left:right]


def test_golden_vectors_differ_only_by_the_originals_reciprocal(backend):
    for case, options, expected in golden_calls(BROKEN):
        result = nb.filter2d(case["x"], case["kernel"], **options)
        off = abs(result.astype(int) - expected)
        assert np.count_nonzero(off) == case["n_diff_exact"]
        assert off.max(initial=0) == case["max_diff_exact"]
        if "row" in case:
            separated = nb.sep_filter2d(case["x"], case["row"], case["col"], **options)
            assert np.array_equal(separated, result)


def test_the_model_of_the_original_equals_it_faults_and_all():
    for case, options, expected in golden_calls({"narrow_intermediate"}):
        assert np.array_equal(original.filter2d(case["x"], case["kernel"], **options), expected)


@pytest.mark.parametrize(
    ("image", "kernel", "options", "right", "originals"),
    [
        (np.full((4, 40), 255), [[1, 1, 1], [1, 33, 1], [1, 1, 1]], {}, 255, 254),
        (np.ones((6, 40)), [[2, 3, 2, 2, 2]] + [[1] * 5] * 4, {"scale": 1}, 31, 30),
        (np.full((4, 40), 10), np.ones((3, 5)), {}, 10, 255),
        (
            [[10] * 3],
            np.ones((3, 3)),
            {"scale": 1, "border": "constant"},
            [20, 30, 20],
            [60, 90, 60],
        ),
        (np.full((4, 40), 10), -np.ones((3, 3)), {"dtype": np.int16}, -10, -10),
        ([[50]], np.ones((5, 5)), {"border": "constant", "border_value": 10}, 11, None),
    ],
)
def test_worked_values(backend, image, kernel, options, right, originals):
    image = np.array(image, np.uint8)
    assert (nb.filter2d(image, kernel, **options) == right).all()
    assert originals is None or (original.filter2d(image, kernel, **options) == originals).all()


def test_the_kernel_is_centred_and_not_flipped(backend):
    impulse = np.zeros((3, 5), np.uint8)
    impulse[1, 2] = 1
    kernel = np.arange(15).reshape(3, 5)
    assert np.array_equal(nb.filter2d(impulse, kernel, scale=1), kernel[::-1, ::-1])


@pytest.mark.parametrize(
    ("border", "right"),
    [
        ("replicate", [1, 1, 1, 2]),
        ("constant", [9, 9, 1, 2]),
        ("reflect101", [3, 2, 1, 2]),
        ("undefined", []),
    ],
)
def test_what_lies_two_pixels_to_the_left(backend, border, right):
    result = nb.filter2d([[1, 2, 3, 4]], [[1, 0, 0, 0, 0]], border=border, border_value=9)
    assert result.tolist() == [right]


def test_random_cases(backend):
    rng = np.random.default_rng(0)
    for _ in range(400):
        check_random_case(rng)


@pytest.mark.parametrize("dtype", [np.dtype(np.uint8), np.dtype(np.int16)], ids=str)
def test_every_route_at_every_size(backend, dtype):
    """Each size of each pass is code of its own, and a call would try only the cheapest route."""
    module, rng, image = compiled("filter"), np.random.default_rng(1), noise((11, 70))
    reached = set()
    for rows, cols in product(SIDES, SIDES):
        for row_range, col_range in [
            ((1, 5), (1, 2)),
            ((-3, 9), (1, 4)),
            ((20, 29), (1, 99)),
            ((200, 900), (-9, 30)),
            ((-900, 3000), (1, 9)),
        ]:
            kernel = np.outer(rng.integers(*col_range, rows), rng.integers(*row_range, cols))
            scale = default_scale(kernel)
            expected = reference.filter2d(image, kernel, dtype=dtype)
            for plan in Planner(module, dtype).routes(kernel, scale):
                result = ~expected
                module.run(plan, image, result, BORDERS.index("replicate"), 0)
                assert np.array_equal(result, expected), plan
                reached.add((plan.down.kind, rows))
    assert reached == set(product(range(module.EXACT + 1), SIDES))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
def test_division_is_exact_for_every_16_bit_sum(backend, dtype):
    # Under the taps (256, 0, 1), a row (a, 0, b) makes the sum 256a + b.
    high, low = np.indices((256, 256), np.uint8)
    image = np.stack([high, 0 * high, low], axis=1)
    for scale, sign in product((3, 7, 41, 128, 255, 257, 1000, 65535, 2**32 - 1), (1, -1)):
        options = {"scale": scale, "border": "undefined", "dtype": dtype}
        result = nb.filter2d(image, [[256 * sign, 0, sign]], **options)
        quotients = sign * (np.arange(2**16) // scale)
        assert np.array_equal(result.ravel(), reference.saturated(quotients, dtype)), scale


@pytest.mark.parametrize("tap", [32767, -32768])
@pytest.mark.parametrize("scale", [2**31, 2**32 - 1, 0])
def test_separable_sums_past_32_bits_are_exact(backend, tap, scale):
    image, row, col = noise((10, 20)) | 240, [tap] * 9, [32767] * 8 + [32766]
    expected = reference.sep_filter2d(image, row, col, scale=scale, dtype=np.int16)
    assert abs(expected).min() >= 240
    assert np.array_equal(nb.sep_filter2d(image, row, col, scale=scale, dtype=np.int16), expected)


@pytest.mark.parametrize(
    ("row", "dtype"),
    [
        ([1, 255, 1], np.uint16),  # 65,535 at most
        ([1, 256, 1], np.int32),
        ([-128, 0, 128], np.int16),
        ([-129, 0, 128], np.int32),
        ([-1, 0, 129], np.int32),
    ],
)
def test_the_two_passes_meet_in_the_narrowest_safe_type(backend, row, dtype):
    image, col = noise((9, 150)) // 128 * np.uint8(255), [3, -1, 5]
    sums = nb.horizontal_pass(image, row)
    assert sums.dtype == dtype
    assert np.array_equal(sums, reference.horizontal_pass(image, row))
    whole = nb.sep_filter2d(image, row, col, scale=77, dtype=np.int16)
    assert np.array_equal(nb.vertical_pass(sums, col, scale=77, dtype=np.int16), whole)


def test_a_large_outer_product_takes_a_separable_route(backend):
    module, line = compiled("filter"), [1, 8, 28, 56, 70, 56, 28, 8, 1]
    kernel, planner = np.outer(line, line), Planner(module, np.dtype(np.uint8))
    assert planner.routes(kernel, 2**16)[0].down.kind != module.DOTS
    kernel[0, 0] += 1
    assert [plan.down.kind for plan in planner.routes(kernel, 2**16)] == [module.DOTS]


@pytest.mark.parametrize("side", GUARDED_SIDES)
@pytest.mark.parametrize("border", BORDERS)
def test_nothing_is_touched_beyond_either_array(backend, side, border):
    kernels = [np.arange(81).reshape(9, 9), np.ones((5, 5)), SOBEL]
    for width, kernel in product((1, 15, 16, 17, 24, 33, 63, 64, 65, 72, 137), kernels):
        image = noise((10, width))
        expected = reference.filter2d(image, kernel, border=border)
        out = guarded(~expected, side)
        nb.filter2d(guarded(image, side), kernel, border=border, out=out)
        assert np.array_equal(out, expected)


@pytest.mark.parametrize("side", GUARDED_SIDES)
@pytest.mark.parametrize("tap", [200, -100, 300, -300, 32767])
def test_a_grey_row_of_large_taps_is_read_to_its_end_and_no_further(backend, side, tap):
    for cols, length in product((5, 7, 9), (16, 32, 64, 131)):
        image, row = noise((11, length + cols - 1)), [tap, *range(120, 119 + cols)]
        arguments = row, [3, 1, 4, 1, 5, 9, 2]
        result = nb.sep_filter2d(guarded(image, side), *arguments, border="undefined")
        assert np.array_equal(result, reference.sep_filter2d(image, *arguments, border="undefined"))


@pytest.mark.parametrize("border", BORDERS)
def test_bands_and_threads_change_nothing(backend, threads, border):
    image = noise((203, 211, 3))
    for kernel in (np.arange(35).reshape(7, 5), np.ones((9, 3))):
        expected = reference.filter2d(image, kernel, border=border, border_value=7)
        for count in (1, 3):
            threads(count)
            result = nb.filter2d(image, kernel, border=border, border_value=7)
            assert np.array_equal(result, expected)


@pytest.mark.parametrize("view", [np.s_[...], np.s_[3:-3, 5:-5], np.s_[::-1]])
def test_no_padded_copy_is_made(view):
    image = np.full((1000, 1000), 9, np.uint8)[view]
    out = np.empty(image.shape, np.uint8)
    nb.filter2d(image[:1], np.ones((9, 9)))  # loads the kernel
    tracemalloc.start()
    nb.filter2d(image, np.ones((9, 9)), border="reflect101", out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 * image.shape[1]
    assert (out == 9).all()


def test_scratch_is_a_fixed_few_rows(backend):
    assert compiled("filter").SCRATCH_BYTES < 64 * 1024


def test_out_may_overlap_the_image_and_keeps_its_gaps(backend):
    memory = noise((41, 90))
    expected = nb.filter2d(memory[:-1], SOBEL)
    nb.filter2d(memory[:-1], SOBEL, out=memory[1:])
    assert np.array_equal(memory[1:], expected)
    frame = np.full((42, 92), 7, np.uint8)
    nb.filter2d(np.ones((40, 90), np.uint8), SOBEL, out=frame[1:-1, 1:-1])
    assert np.array_equal(frame, np.pad(np.zeros((40, 90)), 1, constant_values=7))


def test_taps_changed_in_place_are_planned_anew():
    image, kernel = np.uint8([[10, 20, 60]]), np.int16([[1, 0, 0]])
    assert nb.filter2d(image, kernel).tolist() == [[10, 10, 20]]
    kernel[0] = 0, 0, 1
    assert nb.filter2d(image, kernel).tolist() == [[20, 60, 60]]


def test_offsets_past_2_gib():
    image = np.ndarray((2, 200), np.uint8, mmap.mmap(-1, 2**31 + 4096), 0, (2**31 + 64, 1))
    image[:] = [[30], [60]]
    assert nb.filter2d(image, [[1], [1], [1]]).tolist() == [[40] * 200, [50] * 200]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"image": np.ones((2, 3))}, TypeError, "image must be uint8, not float64"),
        ({"image": np.ones((2, 3), np.int8)}, TypeError, "image must be uint8"),
        ({"image": [[1, 2, 300]] * 2}, ValueError, "image must hold whole numbers from 0 to 255"),
        ({"image": np.ones(3, np.uint8)}, ValueError, r"image must have the shape \[H, W\]"),
        ({"image": "photo.png"}, TypeError, "image must be an array"),
        ({"kernel": [[0.5]]}, ValueError, "kernel must hold whole numbers.*0.5"),
        ({"kernel": [[70000]]}, ValueError, "kernel must hold whole numbers.*70000"),
        ({"kernel": [[np.nan]]}, ValueError, "kernel must hold whole numbers"),
        ({"kernel": [[1j]]}, TypeError, "kernel must hold real"),
        ({"kernel": np.ones((2, 3))}, ValueError, r"kernel must have.*not \(2, 3\)"),
        ({"kernel": np.ones((11, 11))}, ValueError, "kernel must have the shape"),
        ({"kernel": [1, 2, 1]}, ValueError, "kernel must have the shape"),
        ({"kernel": [[1], [1, 2]]}, TypeError, "kernel cannot be read"),
        ({"scale": -1}, ValueError, "scale"),
        ({"scale": 2**32}, ValueError, "scale"),
        ({"scale": 1.5}, ValueError, "scale"),
        ({"border": "wrap"}, ValueError, "border must be one of 'replicate'"),
        ({"border_value": 256}, ValueError, "border_value"),
        ({"dtype": np.float32}, ValueError, "dtype must be np.uint8 or np.int16"),
        ({"dtype": np.int16}, TypeError, "out must have the result's dtype"),
        ({"border": "undefined"}, ValueError, "out must have the result's shape"),
        ({"out": np.broadcast_to(np.uint8(0), (2, 3))}, ValueError, "out is read-only"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(change, error, words):
    out = np.full((2, 3), 7, np.uint8)
    with pytest.raises(error, match=words):
        nb.filter2d(**{"image": np.ones_like(out), "kernel": SOBEL, "out": out} | change)
    assert (out == 7).all()


def test_the_separable_calls_name_their_own_arguments():
    image = noise((2, 3))
    with pytest.raises(ValueError, match="row must have the shape"):
        nb.sep_filter2d(image, [1, 1], [1])
    with pytest.raises(ValueError, match="col must hold whole numbers"):
        nb.sep_filter2d(image, [1], [0.25, 0.5, 0.25])
    with pytest.raises(ValueError, match="row must have the shape"):
        nb.horizontal_pass(image, SOBEL)
    with pytest.raises(TypeError, match="sums must be uint16, int16 or int32"):
        nb.vertical_pass(image, [1])
