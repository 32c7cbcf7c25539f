import numpy as np
import pytest

import neonbook as nb
from neonbook.reference.depthwise import accumulate, pad

RNG = np.random.default_rng(0)
QUANTS = {"input_quant": nb.Quant(0.02, -3), "output_quant": nb.Quant(0.1, 5)}
KERAS = RNG.normal(size=(3, 5, 4, 2)) * RNG.uniform(0.05, 0.5, (4, 2))
BIAS = RNG.normal(size=8)
X = RNG.integers(-128, 128, (7, 7, 4), np.int8)


def assert_close_to_float(layer, keras, bias):
    codes = pad(X.astype(np.int64) + 3, (1, 2, 1, 2)).repeat(2, -1)
    fine = np.rint(keras.reshape(3, 5, 8) * 2**30).astype(np.int64)
    real = accumulate(codes, fine, (1, 1), (1, 1)) * 0.02 / 2**30 + bias
    assert np.abs(layer(X) - (real / 0.1 + 5).clip(-128, 127)).max() < 1.5


@pytest.mark.parametrize("per_channel", [True, False])
def test_both_layouts_give_one_layer_that_is_close_to_the_float_one(per_channel):
    options = QUANTS | {"per_channel": per_channel}
    keras = nb.quantise_depthwise(KERAS, BIAS, **options)
    assert_close_to_float(keras, KERAS, BIAS)
    assert len(set(keras.weight_scales)) == (8 if per_channel else 1)
    weights = KERAS.reshape(3, 5, 8, 1).transpose(2, 3, 0, 1)
    torch = nb.quantise_depthwise(weights, BIAS, layout="pytorch", depth_multiplier=2, **options)
    np.testing.assert_array_equal(torch(X), keras(X))


def test_dead_channels_keep_their_bias():
    weights = KERAS.copy()
    weights[:, :, 0, 0] = 0
    weights[:, :, 1, 0] *= 1e-12
    with pytest.warns(UserWarning, match=r"channels \[2\] could overflow int32"):
        layer = nb.quantise_depthwise(weights, BIAS, **QUANTS)
    assert_close_to_float(layer, weights, BIAS)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"weights": np.ones((3, 3, 8))}, ValueError, "from PyTorch or"),
        ({"weights": np.ones((3, 1, 8, 1))}, ValueError, "could be PyTorch's or Keras's"),
        ({"weights": KERAS * np.nan}, ValueError, "weights must be finite"),
        ({"weights": "conv.weight"}, TypeError, "weights"),
        ({"layout": "pytorch"}, ValueError, "from PyTorch or"),
        ({"layout": "NCHW"}, ValueError, "layout must be one of"),
        ({"bias": BIAS[:4]}, ValueError, "bias must have the shape"),
        ({"depth_multiplier": 4}, ValueError, "last axis says 2"),
        ({"input_quant": (0.1, 0)}, TypeError, "input_quant"),
        ({"per_channel": "no"}, TypeError, "per_channel"),
    ],
)
def test_bad_arguments(arguments, error, words):
    with pytest.raises(error, match=words):
        nb.quantise_depthwise(**{"weights": KERAS} | QUANTS | arguments)
