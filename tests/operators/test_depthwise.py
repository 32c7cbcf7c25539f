import mmap
import pickle
import warnings

import numpy as np
import pytest
from support.cases.depthwise import check_random_case, random_layer
from support.golden import golden_cases, golden_layer

import neonbook as nb
from neonbook.operators.quantisation import split_multiplier
from neonbook.reference.depthwise import depthwise

UNIT = nb.Quant(1.0, 0)


@pytest.fixture(params=["dot", "widening"])
def kernel(request, backend):
    return request.param


def layer_of(weights, bias=None, **options):
    defaults = {"input_quant": UNIT, "weight_scales": 1.0, "output_quant": UNIT}
    return nb.DepthwiseConv2D(weights, bias, **(defaults | options))


def from_accumulators(acc, dtype=np.int8, **options):
    """The outputs for these accumulators, which must be the same in a vector and in a tail."""
    acc = np.tile(acc, 67)
    layer = layer_of(np.zeros((1, 1, len(acc)), np.int8), acc, **options)
    y = layer(np.zeros((1, 1, len(acc)), dtype)).reshape(67, -1)
    assert (y == y[0]).all()
    return y[0].tolist()


def test_golden_vectors(kernel):
    checked = 0
    for case in golden_cases("depthwise"):
        if {"multiplier_one_is_zero", "tiny_multiplier_flushed"} & set(case["quirks"]):
            continue
        layer = golden_layer(case, rescale=(case["multiplier"], case["shift"]), kernel=kernel)
        floor = case["y_zero"] if "relu6_no_floor" in case["quirks"] else 0
        np.testing.assert_array_equal(layer(case["x"]), np.maximum(case["expected"], floor))
        np.testing.assert_array_equal(depthwise(layer, case["x"]), layer(case["x"]))
        checked += 1
    assert checked > 60


@pytest.mark.parametrize("seed", range(4))
def test_random_layers_equal_the_reference(backend, seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        check_random_case(rng)


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        ("double", [2, -2, 3]),
        ("double_up", [2, -1, 3]),
        ("single", [1, -1, 3]),
        ("float", [1, -2, 2]),
    ],
)
def test_the_roundings_differ_where_they_should(kernel, rounding, expected):
    options = {"weight_scales": 0.25, "rounding": rounding, "kernel": kernel}
    assert from_accumulators([5, -6, 10], **options) == expected


@pytest.mark.parametrize(
    ("multiplier", "acc", "expected"),
    [(1, 50, 50), (9e-6, 5_000_000, 45), (3, 7, 21), (0.5, -3, -1), (0, 99, 0), (1e-10, 2**30, 0)],
)
def test_multipliers_of_any_size(kernel, multiplier, acc, expected):
    assert from_accumulators([acc], weight_scales=multiplier, kernel=kernel) == [expected]


@pytest.mark.parametrize("rounding", ["double", "double_up", "single", "float"])
@pytest.mark.parametrize("shift", range(30))
def test_both_sides_of_each_step_in_the_output(backend, rounding, shift):
    x = np.repeat(np.arange(-128, 128).astype(np.int8), 64).reshape(1, 256, 64)
    for real in np.ldexp([0.5, 0.7310586], -shift):
        # Each channel sweeps across a step of its own, with sums as large as the quick path takes.
        reach = min(127, int(real * 2**29))
        bias = np.rint((np.rint(np.linspace(-reach - 1, reach, 64)) + 0.5) / real)
        layer = layer_of(np.ones((1, 1, 64)), bias, weight_scales=real, rounding=rounding)
        np.testing.assert_array_equal(layer(x), depthwise(layer, x))


def test_a_multiplier_that_rounds_to_one_carries_into_the_shift():
    assert [part.tolist() for part in split_multiplier([1 - 2**-40])] == [[2**30], [-1]]


def test_relu6_clamps_at_both_ends(kernel):
    options = {"output_quant": nb.Quant(0.05, 100), "weight_scales": 0.05, "activation": "relu6"}
    assert from_accumulators([-20, 50, 150], np.uint8, kernel=kernel, **options) == [100, 150, 220]


@pytest.mark.parametrize(
    ("rounding", "zero_point", "expected"),
    [("double", 0, [-3, 3]), ("float", 0, [-2, 2]), ("float", 1, [-2, 4])],
)
def test_bounds_on_a_tie(rounding, zero_point, expected):
    options = {"output_quant": nb.Quant(1, zero_point), "activation": (-2.5, 2.5)}
    assert from_accumulators([-9, 9], rounding=rounding, **options) == expected


def test_padding_holds_the_zero_point(kernel):
    layer = layer_of(np.ones((3, 3, 1)), input_quant=nb.Quant(1, 100), kernel=kernel)
    assert layer(np.full((2, 2, 1), 101, np.uint8)).ravel().tolist() == [4] * 4


def test_the_odd_cell_of_same_goes_bottom_and_right(kernel):
    x = np.arange(1, 17, dtype=np.uint8).reshape(4, 4, 1)
    y = layer_of(np.ones((3, 3, 1)), stride=2, kernel=kernel)(x)
    assert y[..., 0].tolist() == [[54, 45], [72, 54]]


def test_depth_multiplier_keeps_a_channels_outputs_together(kernel):
    layer = layer_of(
        [[[1, 10, 100, -1]]], weight_scales=[1, 1, 0.25, 1], depth_multiplier=2, kernel=kernel
    )
    assert layer(np.int8([[[2, 3]]])).ravel().tolist() == [2, 20, 300 // 4, -3]


def test_the_packed_buffer_is_the_originals():
    weights = np.arange(18, dtype=np.int8).reshape(1, 2, 9)
    layer = layer_of(weights, np.arange(9) + 100, rescale=(np.arange(9) + 200, np.arange(9)))
    group = np.int32([range(100, 108), range(200, 208), range(0, -8, -1)]).tobytes()
    group += bytes([*range(8), *range(9, 17)])
    leftover = np.int32([108, 208, -8]).tobytes() + bytes([8, 17])
    assert layer.packed_parameters().tobytes() == group + leftover


def test_a_layer_that_can_wrap_warns_and_wraps(kernel):
    with pytest.warns(RuntimeWarning, match=r"channels \[1\]"):
        layer = layer_of([[[1, 1]]], [0, 2**31 - 1], kernel=kernel)
    assert layer(np.int8([[[1, 1]]])).ravel().tolist() == [1, -128]


def test_a_layer_is_a_value():
    weights = np.ones((3, 3, 4), np.int8)
    layer = layer_of(weights, stride=2, activation=[0, 50], name="a")
    x = np.arange(100, dtype=np.uint8).reshape(5, 5, 4) // 9
    expected = layer(x)
    weights[...] = 0
    for same in (layer, layer.replace(tile=(1, 1)), pickle.loads(pickle.dumps(layer))):
        np.testing.assert_array_equal(same(x), expected)
    with pytest.raises(AttributeError, match="replace"):
        layer.rounding = "float"
    with pytest.raises(TypeError, match="'round'"):
        layer.replace(round="float")


def test_threads_do_not_change_the_result(kernel, threads):
    rng = np.random.default_rng(0)
    layer = layer_of(rng.integers(-128, 128, (3, 3, 40)), weight_scales=0.002, kernel=kernel)
    x = rng.integers(-128, 128, (2, 61, 150, 40), np.int8)
    threads(5)
    np.testing.assert_array_equal(layer(x), depthwise(layer, x))


def test_offsets_past_2_gib(kernel):
    rng = np.random.default_rng(0)
    x, out = (
        np.ndarray((5, 4, 16), np.uint8, mmap.mmap(-1, 2**32 + 64), strides=(2**30, 16, 1))
        for _ in range(2)
    )
    x[...] = rng.integers(0, 256, x.shape)
    layer = layer_of(rng.integers(0, 9, (3, 3, 16)), weight_scales=0.02, kernel=kernel)
    np.testing.assert_array_equal(layer(x, out=out), depthwise(layer, x))


def test_bytes_between_the_elements_of_out_stay(kernel):
    layer = layer_of(np.ones((3, 3, 5)), kernel=kernel)
    room = np.full((4, 9, 5), 7, np.uint8)
    layer(np.zeros((4, 6, 5), np.uint8), out=room[:, 1:7])
    assert room.any(axis=(0, 2)).tolist() == [True] + [False] * 6 + [True] * 2


@pytest.mark.filterwarnings("ignore:the int32 accumulator")
def test_a_crop_computes_the_tile_that_holds_the_element():
    rng = np.random.default_rng(0)
    for _ in range(150):
        layer, x = random_layer(rng)
        y = layer(x)
        if y.size:
            at = tuple(rng.integers(y.shape))
            small, args, _ = layer.crop(at, x)
            part = small(*args)
            *image, row, col, channel = at
            rows, cols = layer.tile or (2, 2)
            group = 8 if layer.kernel == "widening" else 16
            group = max(group // layer.depth_multiplier, 1) * layer.depth_multiplier
            whole = y[*image][row - row % rows :, col - col % cols :, channel - channel % group :]
            np.testing.assert_array_equal(part, whole[:rows, :cols, :group])


@pytest.mark.filterwarnings("ignore:the int32 accumulator")
def test_the_recorded_kernel_gives_the_compiled_result():
    rng = np.random.default_rng(0)
    for _ in range(25):
        layer, x = random_layer(rng, most_side=4, channel_counts=[1, 3, 8, 9, 16, 20])
        if 0 < (y := layer(x)).size * layer.weights[..., 0].size < 5000:
            np.testing.assert_array_equal(nb.trace(layer, x).result, y)


@pytest.mark.parametrize(("side", "stride"), [(3, 1), (3, 2), (5, 1), (5, 2)])
@pytest.mark.parametrize(("channels", "dtype"), [(16, np.int8), (3, np.uint8)])
def test_each_specialised_shape_records_as_it_runs(side, stride, channels, dtype):
    rng = np.random.default_rng(side + stride)
    weights = rng.integers(-127, 128, (side, side, channels))
    layer = layer_of(weights, weight_scales=0.002, stride=stride)
    x = rng.integers(0, 128, (3, 5 * stride, channels)).astype(dtype)
    np.testing.assert_array_equal(nb.trace(layer, x).result, depthwise(layer, x))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": np.full((3, 3, 4), 0.5)}, "weights must hold whole numbers"),
        ({"weights": np.full((3, 3, 4), 200)}, "weights must hold whole numbers"),
        ({"weights": np.ones((4, 1, 3, 3))}, r"weights must be \[KH"),
        ({"weights": np.ones((0, 3, 4))}, r"weights must be \[KH"),
        ({"weights": np.ones((257, 256, 1))}, "65536 taps"),
        ({"weights": "abc"}, "weights must be an array"),
        ({"bias": [1, 2]}, "bias must have a value for each"),
        ({"bias": [2**31] * 4}, "bias must hold whole numbers"),
        ({"input_quant": (1.0, 0)}, "input_quant must be nb.Quant"),
        ({"input_quant": nb.Quant(1, -1), "output_quant": nb.Quant(1, 200)}, "zero points"),
        ({"weight_scales": -1}, "weight_scales must be finite"),
        ({"weight_scales": np.nan}, "weight_scales must be finite"),
        ({"weight_scales": [1, 1]}, "weight_scales must have a value"),
        ({"weight_scales": 2.0**30}, r"below 2\*\*30"),
        ({"weight_zero_point": 128}, "weight_zero_point"),
        ({"stride": 0}, "stride"),
        ({"stride": (1, 2, 3)}, "stride"),
        ({"dilation": 1.5}, "dilation"),
        ({"padding": "full"}, "padding"),
        ({"padding": 1}, "padding"),
        ({"padding": (0, 0, 0, -1)}, "padding"),
        ({"depth_multiplier": 3}, "depth_multiplier"),
        ({"activation": "tanh"}, "activation"),
        ({"activation": (6, 0)}, "activation"),
        ({"activation": (0, np.nan)}, "activation"),
        ({"rounding": "even"}, "rounding"),
        ({"rescale": 3}, "rescale"),
        ({"rescale": (-1, 0)}, "multipliers"),
        ({"rescale": (1, 32)}, "shifts"),
        ({"kernel": "fast"}, "kernel"),
        ({"tile": (0, 1)}, "tile"),
        ({"name": 3}, "name"),
        ({"input_shape": "abc"}, "input_shape"),
        ({"dtype": np.float32}, "dtype"),
    ],
)
def test_a_bad_layer_is_refused_by_name(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        layer_of(np.ones((3, 3, 4), np.int8)).replace(**change)


@pytest.mark.parametrize("bad", [(0, 0), (-1, 0), (np.inf, 0), (1e-50, 0), ("1", 0), (1, 256)])
def test_a_bad_quant_is_refused(bad):
    with pytest.raises((ValueError, TypeError), match=r"scale|zero_point"):
        nb.Quant(*bad)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.zeros((2, 2, 4), np.float32), "uint8 or int8"),
        (np.zeros((2, 2, 4), np.int8), "zero points"),
        (np.zeros((2, 2, 3), np.uint8), "channels last"),
        (np.zeros((2, 4), np.uint8), "channels last"),
        (np.zeros((3, 2, 4), np.uint8), "out must have the result's shape"),
    ],
)
def test_a_bad_call_leaves_out_alone(x, message):
    out = np.full((2, 2, 4), 7, np.uint8)
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises((ValueError, TypeError), match=message),
    ):
        layer_of(np.ones((3, 3, 4)), input_quant=nb.Quant(1, 200))(x, out=out)
    assert (out == 7).all()


def test_a_huge_tile_and_stride_need_no_huge_scratch(kernel):
    layer = layer_of([[[2]]], stride=4096, tile=(64, 4096), kernel=kernel)
    assert layer(np.int8([[[21]]])).item() == 42


def test_the_widening_kernel_refuses_a_window_that_would_fill_memory():
    layer, x = layer_of(np.ones((9, 9, 1)), dilation=4096), np.int8([[[21]]])
    assert layer(x).item() == 21
    with pytest.raises(ValueError, match=r'dilation .* use "dot"'):
        layer.replace(kernel="widening")(x)
