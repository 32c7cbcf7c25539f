"""Each argument of each public call, given a wrong type, shape and range, is refused by name."""

import inspect
import re
from functools import partial

import numpy as np
import pytest
from support import litert

import neonbook as nb

NAN, INF, HUGE = float("nan"), float("inf"), 10**400
BYTES, FLOATS = np.ones((6, 5, 4), np.uint8), np.ones((6, 5, 4), np.float32)
MATRIX, TAPS = np.ones((6, 5), np.int32), np.ones((3, 3), np.int16)
QUANTS = {"input_quant": nb.Quant(0.5, 3), "output_quant": nb.Quant(0.5, 3)}
LAYER_ARGUMENTS = {"weights": np.ones((3, 3, 4), np.int8), "weight_scales": 0.1, **QUANTS}
LAYER = nb.DepthwiseConv2D(**LAYER_ARGUMENTS)


def enter_backend(name):
    with nb.use_backend(name):
        pass


def zero():
    return nb.neon.vdupq_n_u8(0)


CALLS = {name: getattr(nb, name) for name in nb.__all__ if name != "neon"} | {
    "use_backend": enter_backend,
    "layer": LAYER,
    "Quant.quantise": nb.Quant(1).quantise,
    "Quant.dequantise": nb.Quant(1).dequantise,
}
GOOD = {
    "backend": {},
    "backends": {},
    "get_num_threads": {},
    "set_num_threads": {"n": nb.get_num_threads()},
    "use_backend": {"name": nb.backend()},
    "Quant": {"scale": 0.5},
    "Quant.quantise": {"real": [1.0], "dtype": np.uint8},
    "Quant.dequantise": {"codes": [1]},
    "DepthwiseConv2D": LAYER_ARGUMENTS,
    "layer": {"x": BYTES},
    "batch_norm": {"x": FLOATS, "mean": 0, "var": 1},
    "filter2d": {"image": BYTES, "kernel": TAPS},
    "sep_filter2d": {"image": BYTES, "row": TAPS[0], "col": TAPS[0]},
    "horizontal_pass": {"image": BYTES, "row": TAPS[0]},
    "vertical_pass": {"sums": MATRIX, "col": TAPS[0]},
    "transpose": {"a": MATRIX},
    "transpose_knc2nsck": {"a": FLOATS},
    "reorder": {"weights": MATRIX, "format": "OHWIo4"},
    "unreorder": {"packed": np.ones((2, 5, 4)), "format": "OHWIo4", "shape": (6, 5)},
    "interleave": {"matrix": MATRIX, "interleave_by": 4},
    "deinterleave": {"packed": np.ones((2, 5, 4, 1)), "shape": (6, 5)},
    "trace": {"function": zero},
    "trace_tile": {"function": nb.transpose, "a": MATRIX, "at": (0, 0)},
    "load_image": {"path": "image.pgm"},
    "parse_taps": {"text": "1 2 1"},
    "load_depthwise_layers": {"path": "model.tflite"},
    "quantise_depthwise": {"weights": np.ones((4, 1, 3, 3)), **QUANTS},
    "export_c_header": {"layer": LAYER, "x": BYTES},
    "explain_mismatch": {"layer": LAYER, "x": BYTES, "theirs": BYTES},
    "explain_filter_mismatch": {"image": BYTES, "kernel": TAPS, "theirs": BYTES},
    "compile_c": {"source": "int one(void) { return 1; }"},
    "to_c": {"function": zero},
}

NO_ARGUMENT_TAKES = [object(), {"a": 1}, [[1, 2], [3]]]
NO_ARRAY = ["text", np.array(["a"]), np.array([None])]
NO_NUMBER = ["3", [1, 2, 3], 1j, NAN, HUGE, -HUGE]
NO_COUNT = [*NO_NUMBER, 1.5, INF, True, 2**64]
NO_OPTION = ["nonsense", 3, b"same", np.ones(3)]
NO_FLAG = ["no", 2, np.ones(3)]
NO_TAPS = [*NO_ARRAY, None, 3, [], [1, 1], [1] * 11, [0.5], [70000], [NAN], [1j], [HUGE]]
NO_STATISTIC = [*NO_ARRAY, [1] * 3, np.ones((4, 4)), 1j, HUGE]
NO_BYTES = [*NO_ARRAY, None, 3, FLOATS / 2, BYTES[0, 0], BYTES[None, None], BYTES * np.int16(300)]
NO_STEP = [*NO_COUNT, None, 0, -1, (1, 0), (1, "a"), ()]
# By the argument's name, or by "call argument" where one call differs.
WRONG = {
    "a": [*NO_ARRAY, None, 3, [1, 2], np.ones((2, 2, 2, 2)), np.ones((2, 2), np.complex128)],
    "activation": [*NO_OPTION, (2, 1), (0, NAN), (0,), ("a", "b"), (0, HUGE)],
    "at": [None, 3, "ab", (0,), (5, 0), (0, -7), (0.5, 0), (0, HUGE)],
    "axis": [*NO_COUNT, None, 3, -4],
    "beta": NO_STATISTIC,
    "bias": [*NO_ARRAY, [1] * 3, np.ones((4, 4)), [NAN] * 4, [INF] * 4, [1j] * 4],
    "block": [*NO_COUNT, 0, -1],
    "block_by": [*NO_COUNT, None, 0, -1],
    "border": [*NO_OPTION, None],
    "border_value": [*NO_COUNT, None, 2**40],
    "codes": [*NO_ARRAY, None, [1j]],
    "col": [*NO_TAPS, TAPS],
    "depth_multiplier": [*NO_COUNT, None, 0, 3, 8],
    "dilation": NO_STEP,
    "dtype": [*NO_OPTION, np.float32, "uint32", ("uint8", -1)],
    "epsilon": [*NO_NUMBER, None, -1],
    "flags": [None, 3, [3], ["-o"]],
    "format": [*NO_OPTION, None, "OHWIo3", "OHWIo0", "OHWIo4i3", "OHWIo" + "9" * 5000],
    "function": [None, 3, "transpose", MATRIX],
    "gamma": NO_STATISTIC,
    "grey": NO_FLAG,
    "image": NO_BYTES,
    "input_quant": [None, 0.5, (0.5, 3)],
    "input_shape": [3, "abc", (1, -1), (1.5,)],
    "interleave_by": [*NO_COUNT, None, 0, -1],
    "kernel": [*NO_TAPS, np.ones((2, 3)), np.ones((11, 11)), TAPS / 2, np.ones((3, 3, 3))],
    "DepthwiseConv2D kernel": NO_OPTION,
    "layer": [None, 3, nb.transpose],
    "layout": NO_OPTION,
    "matrix": [*NO_ARRAY, None, 3, [1, 2], FLOATS],
    "mean": [*NO_STATISTIC, None],
    "n": [*NO_COUNT, None, 0, -1, 10**6],
    "name": [3, b"name"],
    "use_backend name": [*NO_OPTION, None],
    "out": [3, "text", [0], np.zeros(7, np.uint8), np.zeros((6, 5, 4), np.complex64)],
    "output_quant": [None, 0.5, (0.5, 3), nb.Quant(1e-40, 3)],
    "packed": [*NO_ARRAY, None, 3, np.ones(7), np.ones((3, 5, 4, 1))],
    "padding": [*NO_OPTION, None, (1, 1), (0, 0, 0, -1), (0, 0, 0, 0.5), (0, 0, 0, 2**40)],
    "path": [3, 2.5],
    "per_channel": NO_FLAG,
    "precision": [*NO_OPTION, None, "half"],
    "prefix": [None, 3, "", "two words", "9lives", "a;b"],
    "real": [*NO_ARRAY, None, [NAN], [1j]],
    "rescale": [3, "ab", (1,), (-1, 0), (2**31, 0), (1, 99), ([1] * 3, 0), (0.5, 0)],
    "rounding": NO_OPTION,
    "row": [*NO_TAPS, TAPS],
    "scale": [*NO_COUNT, None, -1, 2**32],
    "Quant scale": [*NO_NUMBER, None, 0, -1, INF, 1e-60],
    "shape": [None, 3, "ab", (), (6, -5), (6, 5.5), (60, 5), (6, HUGE), (2**62, 2**62)],
    "skip_unsupported": NO_FLAG,
    "source": [None, 3, b"int x;"],
    "stride": NO_STEP,
    "sums": [*NO_ARRAY, None, 3, FLOATS / 2, MATRIX[0], MATRIX[None, None]],
    "text": [None, 3, b"1 2 1"],
    "theirs": [*NO_ARRAY, None, 3, BYTES[1:], FLOATS / 3, FLOATS * NAN],
    "tile": [*NO_COUNT, 0, (1, 0), (10**6, 1)],
    "transposed": NO_FLAG,
    "var": [*NO_STATISTIC, None, -1],
    "weight_scales": [*NO_STATISTIC, None, -1, NAN, INF, 1e30],
    "weight_zero_point": [*NO_NUMBER, None, 1.5, 200, -129],
    "weights": [*NO_ARRAY, None, 3, np.ones((3, 3, 4), np.complex128)],
    "DepthwiseConv2D weights": [*NO_ARRAY, None, TAPS, FLOATS / 2, FLOATS * 300, FLOATS[:0]],
    "x": [*NO_BYTES, BYTES[..., 1:]],
    "batch_norm x": [*NO_ARRAY, None, BYTES, np.float32(1), FLOATS.astype(np.float64)],
    "zero_point": [*NO_COUNT, None, 256, -129],
}


def arguments_of(call):
    parameters = inspect.signature(CALLS[call]).parameters.values()
    return [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def run(function, arguments):
    keywords = dict(arguments)
    return function(*[keywords.pop("function")] if "function" in keywords else [], **keywords)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "image.pgm").write_bytes(b"P5 1 1 255 a")
    model = litert.depthwise_model(np.random.default_rng(0), (1, 4, 4, 8))
    (tmp_path / "model.tflite").write_bytes(litert.pack(model))


def faults(function, good, argument, values):
    """Say how each of the values fails to be refused as it should be."""
    for number, value in enumerate(values):
        try:
            run(function, good | {argument: value})
            yield f"value {number} was accepted"
        except (TypeError, ValueError) as error:
            if not re.search(rf"\b{argument}\b", str(error)) or len(str(error)) > 400:
                yield f"value {number}: {error!s:.200}"
        except Exception as error:
            yield f"value {number}: {error!r:.200}"


def wrong_values(call, argument):
    return [*NO_ARGUMENT_TAKES, *(WRONG.get(f"{call} {argument}") or WRONG[argument])]


@pytest.mark.parametrize(("call", "argument"), [(c, a) for c in CALLS for a in arguments_of(c)])
def test_a_wrong_argument_is_named_and_out_is_untouched(call, argument):
    result = run(CALLS[call], GOOD[call])
    out = {"out": np.full_like(result, 77)} if "out" in arguments_of(call) else {}
    assert not [*faults(CALLS[call], GOOD[call] | out, argument, wrong_values(call, argument))]
    assert np.all(out.get("out", 77) == 77)


@pytest.mark.parametrize("call", [call for call in CALLS if "out" in arguments_of(call)])
def test_an_out_that_is_nearly_right_is_refused(call):
    right = np.full_like(CALLS[call](**GOOD[call]), 77)
    outs = [right[1:], right[None], right.astype(np.uint32), np.broadcast_to(right, right.shape)]
    assert not [*faults(CALLS[call], GOOD[call], "out", outs)]
    assert all((out == 77).all() for out in outs)


@pytest.mark.parametrize("call", [c for c in CALLS if hasattr(CALLS[c], "crop") and c.islower()])
def test_tracing_a_tile_refuses_what_the_call_refuses(call):
    at = (0,) * CALLS[call](**GOOD[call]).ndim
    tile = partial(nb.trace_tile, CALLS[call], at=at)
    for argument in sorted({*arguments_of(call)} - {"out"}):
        assert not [*faults(tile, GOOD[call], argument, wrong_values(call, argument))], argument
