"""A trained MobileNetV2 (timm's, Apache-2.0). These are the only tests that download anything."""

import warnings

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantFormat, QuantType
from safetensors.numpy import load_file
from support import onnx_models

import neonbook as nb
from neonbook.pictures.panels import photograph
from neonbook.reference import batch_norm as norm_reference
from neonbook.reference import reorder as reorder_reference

STAGES = [(1, 1), (2, 2), (3, 2), (4, 2), (3, 1), (3, 2), (1, 1)]  # blocks, and the first's stride
PHOTO = (photograph(264)[:224, :224] / 255 - 0.45) / 0.225
X = PHOTO.transpose(2, 0, 1)[None].astype(np.float32)


@pytest.fixture(scope="module")
def weights():
    try:
        return load_file(hf_hub_download("timm/mobilenetv2_100.ra_in1k", "model.safetensors"))
    except Exception as error:  # the hub's client passes on those of its HTTP library
        pytest.skip(f"could not download MobileNetV2: {type(error).__name__}")


def statistics(weights, norm):
    return [weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")]


@pytest.fixture(scope="module")
def float_model(weights, tmp_path_factory):
    graph = onnx_models.Builder(X.shape)

    def conv(x, name, norm, stride=1, relu6=True):
        mean, var, gamma, beta = statistics(weights, norm)
        gain, kernel = gamma / np.sqrt(var + 1e-5), weights[f"{name}.weight"]
        folded = kernel * gain[:, None, None, None], beta - mean * gain
        geometry = {"strides": [stride] * 2, "pads": [kernel.shape[2] // 2] * 4}
        group = len(kernel) if name.endswith("dw") else 1
        y = graph.add("Conv", x, *folded, name=name, group=group, **geometry)
        return graph.relu6(y) if relu6 else y

    x = conv("x", "conv_stem", "bn1", 2)
    for stage, (blocks, stride) in enumerate(STAGES):
        for block in range(blocks):
            at, y = f"blocks.{stage}.{block}.", x
            for number, part in enumerate(["pw", "dw", "pwl"] if stage else ["dw", "pw"], 1):
                step = stride if (part, block) == ("dw", 0) else 1
                y = conv(y, f"{at}conv_{part}", f"{at}bn{number}", step, number <= 1 + bool(stage))
            x = graph.add("Add", x, y) if block else y
    return graph.save(tmp_path_factory.mktemp("mobilenet") / "float.onnx")


@pytest.mark.parametrize(
    "options",
    [
        {"quant_format": QuantFormat.QDQ},
        {"quant_format": QuantFormat.QOperator, "activation_type": QuantType.QUInt8},
    ],
    ids=["QDQ", "QOperator"],
)
def test_every_depthwise_layer_equals_onnx_runtime(float_model, options):
    path = onnx_models.quantise(float_model, X, per_channel=True, **options)
    with warnings.catch_warnings(action="ignore"):  # the quantiser writes biases near 2**31
        layers = nb.load_depthwise_layers(path)
        assert len(layers) == 17
        runs = onnx_models.fused_depthwise_runs(path, X)
        for layer, (x, y) in zip(layers, runs, strict=True):
            assert layer.input_shape == x.shape
            np.testing.assert_array_equal(layer(x), y, strict=True)
        causes = nb.explain_mismatch(layers[2].replace(rounding="double"), *runs[2]).causes
    assert {"rounding": "float"} in [cause.options for cause in causes]


def test_its_batch_norms(weights):
    rng = np.random.default_rng(0)
    for norm in (key.removesuffix(".running_var") for key in weights if "running_var" in key):
        mean, var, gamma, beta = statistics(weights, norm)
        for dtype in (np.float16, np.float32):
            x = (mean + np.sqrt(var) * rng.normal(size=(20, len(var)))).astype(dtype)
            y = nb.batch_norm(x, mean, var, gamma=gamma, beta=beta)
            error = norm_reference.error_in_ulps(y, x, mean, var, gamma=gamma, beta=beta)
            assert np.max(error) <= norm_reference.ULP_LIMITS[y.dtype.name]


@pytest.mark.parametrize("format", ["OHWIo4", "OHWIo8", "OHWIo4i4"])
def test_its_dense_weights_reorder(weights, format):
    for name in ("conv_stem", "blocks.1.0.conv_pwl", "conv_head"):
        ohwi = weights[f"{name}.weight"].transpose(0, 2, 3, 1)
        packed = nb.reorder(ohwi, format)
        np.testing.assert_array_equal(packed, reorder_reference.reorder(ohwi, format), strict=True)
        np.testing.assert_array_equal(nb.unreorder(packed, format, ohwi.shape), ohwi)
