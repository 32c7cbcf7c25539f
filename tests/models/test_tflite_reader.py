import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from support import litert

import neonbook as nb
from neonbook.reference.depthwise_variants import run_with


@pytest.fixture
def load(tmp_path):
    def load(model, **options):
        (tmp_path / "model").write_bytes(model if isinstance(model, bytes) else litert.pack(model))
        return nb.load_depthwise_layers(tmp_path / "model", **options)

    return load


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def as_litert(layer, x, kernels):
    if kernels == "xnnpack":
        return layer.replace(rounding="float")(x)
    y = layer(x)
    if kernels == "built-in" and x.dtype == np.int8:
        body = layer.channels - layer.channels % 8
        y[..., :body] = layer.replace(rounding="double_up")(x)[..., :body]
    return y


@pytest.mark.parametrize(("name", "count"), litert.REAL_MODELS.items())
def test_real_models_equal_each_of_literts_kernels(rng, name, count):
    path = litert.real_model(name)
    layers = nb.load_depthwise_layers(path)
    assert len(layers) == count
    for layer, alone in zip(layers, litert.each_depthwise_alone(path.read_bytes()), strict=True):
        x = litert.random_input(rng, layer)
        for kernels in litert.KERNELS:
            expected = litert.run(alone, x, kernels)
            np.testing.assert_array_equal(as_litert(layer, x, kernels), expected, strict=True)


@pytest.mark.parametrize("kernels", litert.KERNELS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"per_channel": False, "activation": "RELU"},
        {"per_channel": False, "dtype": "uint8", "activation": "RELU6"},
        {"stride": (2, 1), "kernel": (5, 3), "activation": "RELU6"},
        {"dilation": (1, 2), "padding": "VALID", "activation": "RELU_N1_TO_1"},
        {"multiplier": 3, "stride": (2, 2), "shape": (2, 8, 8, 5)},
    ],
    ids=str,
)
def test_each_option_equals_litert(load, rng, options, kernels):
    data = litert.pack(litert.depthwise_model(rng, **options))
    (layer,) = load(data)
    assert (layer.name, layer.rounding) == ("layer", "double")
    x = litert.random_input(rng, layer)
    np.testing.assert_array_equal(as_litert(layer, x, kernels), litert.run(data, x, kernels))


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_litert_derives_its_multipliers_in_float64(load, dtype):
    rng = np.random.default_rng(21)  # one of the few layers on which it shows
    data = litert.pack(litert.depthwise_model(rng, (1, 90, 90, 32), dtype, per_channel=False))
    (layer,) = load(data)
    x = litert.random_input(rng, layer)
    expected = litert.run(data, x, "reference")
    np.testing.assert_array_equal(layer(x), expected)
    assert (run_with(layer, x, "float32_product") != expected).any()


def test_no_bias_and_no_name(load, rng):
    model = litert.depthwise_model(rng, has_bias=False, name=None)
    for inputs in ([0, 1], [0, 1, -1]):
        model.subgraphs[0].operators[0].inputs = inputs
        (layer,) = load(model)
        assert layer.name == "depthwise_0"
        assert not layer.bias.any()


def test_weights_stored_after_the_flatbuffer(load, rng):
    model = litert.depthwise_model(rng)
    (inside,), weights = load(model), model.buffers[1].data.tobytes()
    model.buffers[1] = schema.BufferT(offset=4096, size=len(weights))
    (outside,) = load(litert.pack(model).ljust(4096, b"\0") + weights)
    np.testing.assert_array_equal(outside.weights, inside.weights)


def test_a_convolution_with_a_group_for_each_channel(load, rng):
    model = litert.depthwise_model(rng)
    (layer,), graph = load(model), model.subgraphs[0]
    model.operatorCodes = [schema.OperatorCodeT(3, version=6, builtinCode=3)]
    graph.operators[0].builtinOptionsType = schema.BuiltinOptions.Conv2DOptions
    graph.operators[0].builtinOptions = schema.Conv2DOptionsT(strideW=1, strideH=1)
    graph.tensors[1].shape, graph.tensors[1].quantization.quantizedDimension = [19, 3, 3, 1], 0
    model.buffers[1].data = layer.weights.transpose(2, 0, 1).ravel().view(np.uint8)
    x = litert.random_input(rng, layer)
    np.testing.assert_array_equal(load(model)[0](x), litert.run(litert.pack(model), x, "reference"))


@pytest.mark.parametrize(
    ("types", "activation", "reason"),
    [
        ("FLOAT32 FLOAT32 FLOAT32", "NONE", "is a float model"),
        ("FLOAT32 INT8 FLOAT32", "NONE", "dynamic range"),
        ("INT16 INT8 INT16", "NONE", "int16 to int16"),
        ("INT8 INT4 INT8", "NONE", "weights are int4"),
        ("INT8 INT8 INT8", "TANH", "TANH, is not a clamp"),
    ],
)
def test_what_we_cannot_run_is_reported(load, rng, types, activation, reason):
    model = litert.depthwise_model(rng, activation=activation, name="odd one")
    for tensor, kind in zip(model.subgraphs[0].tensors, types.split(), strict=False):
        tensor.type = getattr(schema.TensorType, kind)
    with pytest.raises(ValueError, match=reason) as caught:
        load(model)
    assert "'odd one'" in str(caught.value)
    with pytest.warns(UserWarning, match=reason):
        layers = load(model, skip_unsupported=True)
    assert layers == []
    assert "Skipped 'odd one'" in repr(layers)


def test_layers_of_every_subgraph_are_found(load, rng):
    model = litert.depthwise_model(rng)
    model.subgraphs += litert.depthwise_model(rng, name="in a loop").subgraphs
    assert [layer.name for layer in load(model)] == ["layer", "in a loop"]


@pytest.mark.parametrize("name", [None, *litert.REAL_MODELS])
def test_a_truncated_file_is_called_so(load, rng, name):
    data = (
        litert.real_model(name).read_bytes() if name else litert.pack(litert.depthwise_model(rng))
    )
    for size in [*rng.integers(8, len(data) - 8, 20), len(data) - 8]:
        with pytest.raises(ValueError, match="truncated or damaged TFLite"):
            load(data[:size])
