import mmap
import tracemalloc

import numpy as np
import pytest
from support.cases.batch_norm import assert_same_bits, check_random_case, draw_case
from support.golden import golden_cases

import neonbook as nb
from neonbook.reference import batch_norm as reference


def golden_calls():
    for case in golden_cases("batchnorm"):
        if "epsilon_underflow_nan" in case["quirks"]:
            continue
        activation = {
            "none": None,
            "relu": "relu",
            "bounded_relu": (0, case["a"]),
            "lu_bounded_relu": (case["b"], case["a"]),
        }[case["activation"]]
        options = {name: case.get(name) for name in ("gamma", "beta", "epsilon")}
        yield case, (case["x"], case["mean"], case["var"]), options | {"activation": activation}


def test_half_equals_the_originals_lanes(backend):
    for case, arguments, options in golden_calls():
        y = nb.batch_norm(*arguments, precision="half", **options)
        lanes = case["vector_channels"]
        assert_same_bits(y[..., :lanes], case["expected"][..., :lanes])


def test_the_model_of_the_original_equals_its_lanes_and_its_tail():
    for case, arguments, options in golden_calls():
        assert_same_bits(reference.original(*arguments, **options), case["expected"])


def test_half_equals_the_model_at_every_variance(backend):
    var = np.arange(0x7C01, dtype=np.uint16).view(np.float16)
    x = np.ones_like(var)
    y = nb.batch_norm(x, 0, var, epsilon=0, precision="half")
    assert_same_bits(y, reference.batch_norm_half(x, 0, var, epsilon=0))


@pytest.mark.parametrize(
    ("x", "mean", "var", "options", "right", "lane", "tail"),
    [
        (600, 0, 90000, {}, 2, np.nan, 0),
        (1, 0, 0, {"epsilon": 1e-8}, 10000, np.nan, 10000),
        (1000, 1000, 0, {"epsilon": 1e-8, "beta": 0.25}, 0.25, np.nan, 0.25),
        (40000, -40000, 40000, {}, 400, np.inf, np.inf),
        (3, 0, 10, {}, 0.94873046875, 0.9482421875, 0.94873046875),
    ],
)
def test_worked_values(backend, x, mean, var, options, right, lane, tail):
    x = np.full(9, x, np.float16)
    assert (nb.batch_norm(x, mean, var, **options) == right).all()
    np.testing.assert_array_equal(nb.batch_norm(x, mean, var, precision="half", **options), lane)
    np.testing.assert_array_equal(reference.original(x, mean, var, **options)[7:], [lane, tail])


@pytest.mark.parametrize(
    ("x", "mean", "var", "gamma", "right"),
    [
        (2.0**127, -(2.0**127), 16, 1, 2.0**126),  # x - mean overflows float32
        (2.0**-100, 0, 2.0**-100, 2.0**120, 2.0**70),  # the scale overflows
        (2.0**120, 0, 2.0**100, 3 * 2.0**-120, 3 * 2.0**-50),  # the scale underflows
        (5, 5, 2.0**-100, 2.0**120, 0),
        (5, 0, np.inf, 1, 0),
        (5, 0, 0, 1, np.inf),
    ],
)
def test_factors_beyond_float32(backend, x, mean, var, gamma, right):
    data = np.float32([[x, 6]] * 20)
    nb.batch_norm(data, [mean, 2], [var, 4], gamma=[gamma, 1], epsilon=0, out=data)
    assert data.tolist() == [[right, 2]] * 20


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_relu_keeps_nan_and_gives_only_positive_zero(backend, dtype):
    x = np.tile(np.array([np.nan, -np.nan, -0.0, -1, -np.inf, np.inf, 7], dtype), 21)
    for activation, top in (("relu", [np.inf, 7]), ("relu6", [6, 6])):
        y = nb.batch_norm(x, 0, 1, beta=-0.0, epsilon=0, activation=activation)
        assert_same_bits(y, np.tile(np.array([np.nan, np.nan, 0, 0, 0, *top], dtype), 21))


def test_random_cases(backend):
    rng = np.random.default_rng(0)
    for _ in range(250):
        check_random_case(rng)


def test_bits_depend_on_neither_back_end_nor_place(backend):
    rng = np.random.default_rng(1)
    for _ in range(100):
        x, mean, var, options = draw_case(rng)
        y = nb.batch_norm(x, mean, var, **options)
        with nb.use_backend(nb.backends()[-1]):
            assert_same_bits(y, nb.batch_norm(x, mean, var, **options))
        if x.size:
            at = tuple(rng.integers(x.shape))
            function, arguments, keywords = nb.batch_norm.crop(at, x, mean, var, **options)
            tile = function(*arguments, **keywords)
            assert tile.size <= 16
            assert_same_bits(tile.ravel()[[at[-1] % 16]], y[at].reshape(1))


@pytest.mark.parametrize(("axis", "precision"), [(-1, "single"), (1, "single"), (-1, "half")])
def test_threads_and_buffers_change_nothing(threads, axis, precision):
    rng = np.random.default_rng(2)
    wide = rng.normal(size=(7, 37, 100, 30)).astype(np.float16)
    x = wide[..., :27].copy()
    statistics = rng.random((2, x.shape[axis]))
    options = {"axis": axis, "precision": precision}
    threads(1)
    alone = nb.batch_norm(x, *statistics, **options)
    threads(3)
    assert nb.batch_norm(wide[..., :27], *statistics, **options).tobytes() == alone.tobytes()
    assert nb.batch_norm(x, *statistics, out=x, **options).tobytes() == alone.tobytes()


@pytest.mark.parametrize("view", [np.s_[...], np.s_[:, 1:-1], np.s_[..., :40]])
def test_in_place_needs_no_copy(view):
    x = np.ones((500, 64, 64), np.float32)[view]
    tracemalloc.start()
    nb.batch_norm(x, 3, 4, epsilon=0, out=x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 8
    assert (x == -1).all()


def test_out_may_overlap_x_or_the_statistics_and_keeps_its_gaps():
    memory = np.arange(200, dtype=np.float32)
    nb.batch_norm(memory[:-1], 0, 4, epsilon=0, out=memory[1:])
    assert memory[1:].tolist() == [n / 2 for n in range(199)]
    x = np.float32([[1, 2], [5, 9]])
    assert nb.batch_norm(x, x[0], 1, epsilon=0, out=x).tolist() == [[0, 0], [4, 7]]
    memory = np.full(6, 7, np.float16)
    nb.batch_norm(np.float16([2, 4, 6]), 0, 4, out=memory[::2])
    assert memory.tolist() == [1, 7, 2, 7, 3, 7]


def test_the_result_keeps_a_channels_last_layout():
    x = np.ones((2, 5, 6, 3), np.float32).transpose(0, 3, 1, 2)
    assert nb.batch_norm(x, 0, 1, axis=1).strides == x.strides


def test_offsets_past_2_gib():
    x = np.ndarray((2, 40), np.float16, mmap.mmap(-1, 2**31 + 4096), 0, (2**31 + 64, 2))
    x[:] = [[2], [6]]
    assert nb.batch_norm(x, 0, 4, out=x).tolist() == [[1] * 40, [3] * 40]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"x": np.ones((2, 3))}, TypeError, "x must be float16 or float32"),
        ({"x": np.float32(1)}, ValueError, "x must have an axis"),
        ({"mean": None}, TypeError, "mean must be an array"),
        ({"mean": np.zeros(2)}, ValueError, r"mean must have the shape \(3,\)"),
        ({"var": [1, -1e-9, 1]}, ValueError, "var must not be negative, but channel 1"),
        ({"var": [1, -1, 1], "x": np.ones((0, 3), "f"), "out": None}, ValueError, "negative"),
        ({"var": -1, "x": np.ones(3, "e"), "out": None, "precision": "half"}, ValueError, "var"),
        ({"gamma": [1, 1e300, 1]}, ValueError, "gamma holds 1e"),
        ({"beta": [1j, 0, 0]}, TypeError, "beta must hold real"),
        ({"epsilon": -1}, ValueError, "epsilon"),
        ({"epsilon": "small"}, TypeError, "epsilon"),
        ({"activation": (6, 0)}, ValueError, "activation"),
        ({"precision": "double"}, ValueError, "precision"),
        ({"precision": "half"}, TypeError, "needs a float16 x"),
        ({"axis": 2}, ValueError, "axis"),
        ({"out": np.ones((2, 3), np.float16)}, TypeError, "out must have"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(change, error, words):
    out = np.full((2, 3), 7, np.float32)
    with pytest.raises(error, match=words):
        nb.batch_norm(**{"x": np.ones_like(out), "mean": 0, "var": 1, "out": out} | change)
    assert (out == 7).all()


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(("shape", "axis"), [((350_001, 24), -1), ((3, 5, 560_001), 1)])
def test_a_result_too_large_for_the_cache(backend, dtype, shape, axis):
    if backend == nb.backends()[-1] != nb.backends()[0]:
        pytest.skip("only the wide back ends store such a result differently")
    x = np.resize(np.arange(-500, 497, dtype=dtype), shape)
    mean = np.arange(shape[axis])
    out = np.empty(x.size + 1, dtype)[1:].reshape(shape)
    nb.batch_norm(x, mean, 1, epsilon=0, activation=(-9, 99), axis=axis, out=out)
    centred = x.astype(np.int16) - (mean if axis < 0 else mean[:, None]).astype(np.int16)
    assert np.array_equal(out, centred.clip(-9, 99))
