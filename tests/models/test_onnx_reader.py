import numpy as np
import onnx
import pytest
from onnx import helper
from onnxruntime.quantization import QuantFormat, QuantType, quantize_dynamic
from support import onnx_models
from support.onnx_models import Builder

import neonbook as nb
from neonbook.models import save_onnx
from neonbook.reference import depthwise as reference

X = np.random.default_rng(1).normal(size=(1, 6, 12, 11)).astype(np.float32)
U8 = {"activation_type": QuantType.QUInt8}
U8U8 = U8 | {"weight_type": QuantType.QUInt8}


def extra(**options):
    return {"extra_options": options}


@pytest.fixture
def float_model(tmp_path):
    rng = np.random.default_rng(0)
    graph = Builder(["N", *X.shape[1:]])

    def conv(x, name, shape, bias=True, **attributes):
        values = [rng.normal(size=size).astype(np.float32) for size in (shape, shape[0])]
        return graph.add("Conv", x, *values[: 1 + bias], name=name, **attributes)

    a = graph.relu6(conv("x", "a", (6, 1, 3, 3), group=6, pads=[1, 1, 1, 1]))
    b = conv(a, "b", (6, 1, 3, 3), bias=False, group=6, pads=[2, 1, 2, 1], dilations=[2, 1])
    dense = conv(graph.add("Add", a, b), "dense", (5, 6, 1, 1))
    c = conv(dense, "c", (10, 1, 5, 3), group=5, strides=[2, 2], auto_pad="SAME_LOWER")
    conv(graph.add("Relu", c), "last", (2, 10, 1, 1))
    return graph.save(tmp_path / "float.onnx")


EITHER_STYLE = [
    {},
    U8,
    U8U8,
    {"reduce_range": True},
    extra(ActivationSymmetric=True),
    U8 | extra(ActivationSymmetric=True),
    extra(WeightSymmetric=False),
    U8U8 | extra(WeightSymmetric=True),
    {"use_external_data_format": True},
    extra(MinimumRealRange=50.0),
]
QDQ_ONLY = [
    extra(QuantizeBias=False),
    extra(AddQDQPairToWeight=True),
    extra(DedicatedQDQPair=True),
    extra(QDQKeepRemovableActivations=True),
    extra(QDQKeepRemovableActivations=True, DedicatedQDQPair=True),
    extra(UseQDQContribOps=True),
    extra(QDQDisableWeightAdjustForInt32Bias=True),
]


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    "options",
    [{"quant_format": QuantFormat.QOperator} | options for options in EITHER_STYLE]
    + EITHER_STYLE
    + QDQ_ONLY,
    ids=str,
)
def test_each_quantiser_option_equals_onnx_runtime(float_model, options, per_channel):
    path = onnx_models.quantise(float_model, X, per_channel=per_channel, **options)
    layers = nb.load_depthwise_layers(path)
    assert [layer.name.removesuffix("_quant") for layer in layers] == ["a", "b", "c"]
    for layer, (x, y) in zip(layers, onnx_models.fused_depthwise_runs(path, X), strict=True):
        assert (layer.input_shape, layer.dtype, layer.rounding) == (x.shape, x.dtype, "float")
        # ONNX Runtime may clamp in a node of its own.
        np.testing.assert_array_equal(layer(x), y.clip(*layer.clamp(y.dtype)), strict=True)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"activation_type": QuantType.QInt16}, "int16 input"),
        ({"activation_type": QuantType.QUInt16}, "uint16 input"),
        ({"weight_type": QuantType.QInt16}, "int16 weights"),
        ({"weight_type": QuantType.QInt4}, "int4 weights"),
        ({"nodes_to_exclude": ["b"]}, "'b': it is a float layer"),
        (
            {"op_types_to_quantize": ["Conv"]} | extra(OpTypesToExcludeOutputQuantization=["Conv"]),
            "left as float",
        ),
    ],
    ids=str,
)
def test_what_we_cannot_run_is_reported(float_model, options, reason):
    path = onnx_models.quantise(float_model, X, **options)
    with pytest.raises(ValueError, match=reason):
        nb.load_depthwise_layers(path)
    with pytest.warns(UserWarning, match=reason):
        layers = nb.load_depthwise_layers(path, skip_unsupported=True)
    assert len(layers) + len(layers.skipped) == 3


def test_float_and_dynamically_quantised_models(float_model, tmp_path):
    with pytest.raises(ValueError, match="is a float model"):
        nb.load_depthwise_layers(float_model)
    quantize_dynamic(float_model, tmp_path / "dynamic.onnx")
    with pytest.raises(ValueError, match="dynamically quantised"):
        nb.load_depthwise_layers(tmp_path / "dynamic.onnx")


def test_missing_external_data_is_named(float_model):
    path = onnx_models.quantise(float_model, X)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="w.bin", size_threshold=0)
    assert len(nb.load_depthwise_layers(path)) == 3
    path.with_name("w.bin").unlink()
    with pytest.raises(ValueError, match=r"external data.*w\.bin"):
        nb.load_depthwise_layers(path)


def qlinear_conv(shape, kernel, **attributes):
    rng = np.random.default_rng(0)
    graph = Builder(shape, np.int8)
    weights = rng.integers(-127, 128, (shape[1], 1, *kernel), np.int8)
    inputs = np.float32(0.1), np.int8(3), weights, np.float32(0.002), np.int8(0)
    inputs += np.float32(0.25), np.int8(-5)
    codes = graph.add("QLinearConv", "x", *inputs, group=shape[1], **attributes)
    return graph, codes, rng.integers(-128, 128, shape, np.int8)


def assert_whole_model_is_the_layer(path, x):
    (layer,), expected = nb.load_depthwise_layers(path), onnx_models.run(path, x)
    y = layer(np.moveaxis(x, 1, -1).reshape(layer.input_shape))
    np.testing.assert_array_equal(np.moveaxis(y, -1, 1).reshape(expected.shape), expected)
    return layer


@pytest.mark.parametrize("mode", ["SAME_UPPER", "SAME_LOWER", "VALID"])
@pytest.mark.parametrize("kernel", [(3, 3), (2, 4), (4,)], ids=str)
@pytest.mark.parametrize("stride", [1, 2, 3])
def test_padding_modes(tmp_path, mode, kernel, stride):
    shape = (2, 3, 15, 8)[: 2 + len(kernel)]
    graph, _, x = qlinear_conv(shape, kernel, auto_pad=mode, strides=[stride] * len(kernel))
    assert_whole_model_is_the_layer(graph.save(tmp_path / "m.onnx"), x)


def test_negative_same_padding_is_reported(tmp_path):
    graph, *_ = qlinear_conv((1, 3, 15, 8), (1, 1), auto_pad="SAME_UPPER", strides=[4, 4])
    with pytest.raises(ValueError, match="padding is negative"):
        nb.load_depthwise_layers(graph.save(tmp_path / "m.onnx"))


@pytest.mark.parametrize("bounds", [None, (0, 6), (-0.625, 0.875), (-1e30, 1), (2, 1)], ids=str)
def test_a_clamp_is_fused_where_the_quantisation_is_unchanged(tmp_path, bounds):
    for scale in (0.25, 0.5):
        graph, codes, x = qlinear_conv((1, 4, 9, 9), (3, 3), pads=[0, 1, 2, 3])
        real = graph.add("DequantizeLinear", codes, np.float32(0.25), np.int8(-5))
        real = graph.add("Clip", real, *np.float32(bounds)) if bounds else graph.add("Relu", real)
        graph.add("QuantizeLinear", real, np.float32(scale), np.int8(-5))
        path = graph.save(tmp_path / "m.onnx")
        if scale == 0.25:
            layer = assert_whole_model_is_the_layer(path, x)
            assert layer.clamp(np.int8) == layer.replace(rounding="double").clamp(np.int8)
        else:
            assert nb.load_depthwise_layers(path)[0].activation is None


def qdq_conv(path, weights, zero_points, bias):
    graph, scale = Builder((1, 2, 5, 5), np.uint8), np.float32(0.5)
    x = graph.add("DequantizeLinear", "x", scale)
    w = graph.add("DequantizeLinear", weights, np.float32([0.25, 0.125]), zero_points, axis=0)
    y = graph.add("Relu", graph.add("Conv", x, w, np.float32(bias), group=2))
    graph.add("QuantizeLinear", y, np.float32(16), np.uint8(100))
    return graph.save(path)


def test_a_zero_point_for_each_channel(tmp_path):
    weights = np.uint8([10, 90, 200, 250]).reshape(2, 1, 1, 2)
    path = qdq_conv(tmp_path / "m.onnx", weights, np.uint8([50, 230]), [1, -1])
    (layer,) = nb.load_depthwise_layers(path)
    assert layer.centred_weights().tolist() == [[[-40, -30], [40, 20]]]
    assert (layer.bias.tolist(), layer.activation, layer.dtype) == ([8, -16], "relu", np.uint8)
    (wide,) = nb.load_depthwise_layers(qdq_conv(path, weights, np.uint8([255, 0]), [0, 0]))
    assert wide.centred_weights().tolist() == [[[-245, 200], [-165, 250]]]
    x = np.random.default_rng(0).integers(0, 256, wide.input_shape, np.uint8)
    np.testing.assert_array_equal(wide(x), reference.depthwise(wide, x))
    assert nb.trace_tile(wide, x, at=(0, 0, 0, 1)).result[0, 0, 1] == wide(x)[0, 0, 0, 1]
    (cause,) = nb.explain_mismatch(wide, x, wide.replace(weight_zero_point=0)(x)).causes
    assert cause.variants == ("no_weight_zero_point",)
    with pytest.raises(ValueError, match="one weight_zero_point for all"):
        wide.replace(kernel="widening")


def test_a_float_bias_that_overflows_is_reported(tmp_path):
    path = qdq_conv(tmp_path / "m.onnx", np.ones((2, 1, 1, 1), np.int8), np.int8([0, 0]), [0, 1e9])
    with pytest.raises(ValueError, match=r"channel 1 .* overflows int32"):
        nb.load_depthwise_layers(path)


def test_layers_inside_a_branch_are_found(tmp_path):
    graph, codes, _ = qlinear_conv((1, 4, 9, 9), (3, 3))
    body = helper.make_graph(graph.nodes, "body", [], [helper.make_empty_tensor_value_info(codes)])
    graph.nodes = [
        helper.make_node("If", [graph.store(True)], ["y"], then_branch=body, else_branch=body)
    ]
    layers = nb.load_depthwise_layers(graph.save(tmp_path / "m.onnx"))
    assert [layer.input_shape for layer in layers] == [(1, 9, 9, 4)] * 2


def test_a_truncated_file_is_called_so(tmp_path):
    path = qlinear_conv((1, 2, 4, 4), (1, 1))[0].save(tmp_path / "m.onnx")
    data = path.read_bytes()
    for size in range(1, len(data)):
        path.write_bytes(data[:size])
        with pytest.raises(ValueError, match="truncated"):
            nb.load_depthwise_layers(path)


def test_saved_layers_run_in_onnx_runtime_and_load_again(tmp_path):
    rng, quant = np.random.default_rng(0), nb.Quant(0.05, -9)
    common = {"input_quant": quant, "output_quant": quant, "rounding": "float"}
    first = nb.quantise_depthwise(
        rng.normal(size=(3, 3, 4, 2)), stride=2, activation="relu6", **common
    ).replace(input_shape=(1, 10, 9, 4), dtype=np.int8)
    second = nb.quantise_depthwise(rng.normal(size=(8, 1, 5, 5)) / 9, rng.normal(size=8), **common)
    save_onnx([first, second], tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    x = rng.integers(-60, 60, first.input_shape, np.int8)
    expected = onnx_models.run(tmp_path / "m.onnx", x.transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1)
    np.testing.assert_array_equal(second(first(x)), expected)
    a, b = nb.load_depthwise_layers(tmp_path / "m.onnx")
    np.testing.assert_array_equal(b(a(x)), expected)
    with pytest.raises(ValueError, match="input_shape"):
        save_onnx([second], tmp_path / "m.onnx")
