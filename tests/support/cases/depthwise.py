"""Random depthwise layers, held against the reference."""

import warnings

import numpy as np
from support.layouts import awkward

import neonbook as nb
from neonbook.operators.quantisation import ROUNDINGS
from neonbook.reference.depthwise import depthwise

CHANNELS = [1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 40, 48, 63, 64, 65, 72, 96, 128, 144]


def pick(rng, *options):
    return options[rng.integers(len(options))]


def codes(rng, shape, dtype):
    limits = np.iinfo(dtype)
    if rng.random() < 0.15:
        return rng.choice([limits.min, limits.max], shape).astype(dtype)
    return rng.integers(limits.min, limits.max + 1, shape).astype(dtype)


def scaling(rng, channels, taps):
    """The bias, and the scales or `rescale`, of a usual layer or of an extreme one."""
    bias = rng.integers(-20000, 20000, channels)
    usual = rng.uniform(0.2, 2, channels) / (100 * taps**0.5)
    kind = rng.integers(8)
    if kind == 0:  # any M, with a bias that it brings into range
        real = 10 ** rng.uniform(-14, 3, channels) * (rng.random(channels) > 0.1)
        bias = rng.uniform(-100, 100, channels) / np.maximum(real, 5e-8)
        return {"bias": bias.astype(np.int32), "weight_scales": real}
    if kind == 1:  # sums at the int32 limits, wrapping or not
        bias = np.where(bias < 0, -(2**31) - bias, 2**31 - 1 - bias)
        return {"bias": bias, "weight_scales": 2.0 ** rng.uniform(-33, -23, channels)}
    if kind == 2:  # any pair at all
        multipliers = rng.integers(0, 2**31, channels) >> rng.integers(0, 32, channels)
        shifts = rng.integers(pick(rng, -31, 1), 32, channels)
        return {"bias": bias, "weight_scales": 1.0, "rescale": (multipliers, shifts)}
    if kind == 3:  # ties everywhere
        real = rng.choice([1, 3, 5], channels) * 2.0 ** rng.integers(-11, -3, channels)
        return {"bias": bias // 100, "weight_scales": real}
    if kind == 4:  # small multipliers that still matter
        real = 2.0 ** rng.uniform(-30, -10, channels)
        bias = np.clip(rng.uniform(-100, 100, channels) / real, -1e9, 1e9)
        return {"bias": bias.astype(np.int32), "weight_scales": real}
    return {"bias": pick(rng, bias, bias, None), "weight_scales": usual}


def random_layer(rng, most_side=20, channel_counts=CHANNELS):
    """A layer and an input for it."""
    dtype = pick(rng, np.uint8, np.int8)
    size = pick(rng, (3, 3), (3, 3), (5, 5), tuple(rng.integers(1, 8, 2)))
    multiplier = pick(rng, 1, 1, 1, 1, 1, 2, 3, 8)
    channels = int(rng.choice(channel_counts)) if multiplier == 1 else int(rng.integers(1, 20))
    weight_type = pick(rng, np.int8, np.int8, np.int8, np.uint8)
    has_weight_zero_point = weight_type == np.uint8 or rng.random() < 0.1
    weights = codes(rng, (*size, channels * multiplier), weight_type)
    if not has_weight_zero_point and rng.random() < 0.3:
        weights //= 32
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the int32 accumulator")
        layer = nb.DepthwiseConv2D(
            weights,
            input_quant=nb.Quant(0.125, codes(rng, 1, dtype)[0]),
            output_quant=nb.Quant(0.125, codes(rng, 1, dtype)[0]),
            weight_zero_point=codes(rng, 1, weight_type)[0] if has_weight_zero_point else 0,
            stride=pick(rng, 1, 1, 2, 2, tuple(rng.integers(1, 5, 2))),
            dilation=pick(rng, 1, 1, 1, tuple(rng.integers(1, 4, 2))),
            padding=pick(rng, "same", "same", "valid", tuple(rng.integers(0, 9, 4))),
            depth_multiplier=multiplier,
            activation=pick(rng, None, None, "relu", "relu6", tuple(np.sort(rng.normal(0, 9, 2)))),
            rounding=pick(rng, *ROUNDINGS),
            kernel=pick(rng, None, None, "dot", "widening"),
            tile=pick(rng, None, None, tuple(rng.integers(1, 7, 2))),
            **scaling(rng, channels * multiplier, size[0] * size[1]),
        )
    batch = pick(rng, (), (1,), (int(rng.integers(0, 4)),))
    rows, cols = rng.integers(0, most_side // 2 + 1), rng.integers(0, most_side + 1)
    stretch = rng.random()
    if stretch < 0.05:  # wide enough for several tiles across
        rows, cols = rows // 3 + 1, cols * most_side
    elif stretch < 0.1:  # tall enough for several down
        rows, cols = rows * most_side, cols // 3 + 1
    elif stretch < 0.11:  # enough work for threads
        rows, cols = rows * most_side // 3, cols * most_side // 6
    return layer, codes(rng, (*batch, rows, cols, channels), dtype)


def check_random_case(rng):
    layer, x = random_layer(rng)
    expected = depthwise(layer, x)
    given = awkward(x, rng)
    out = pick(rng, None, awkward(~expected, rng))
    if expected.shape == x.shape and rng.random() < 0.2:
        out = given
    result = layer(given, out=out)
    assert out is None or result is out
    assert out is given or np.array_equal(given, x)
    assert result.dtype == x.dtype
    assert result.shape == expected.shape
    wrong = np.argwhere(result != expected)
    assert not len(wrong), (
        f"{nb.backend()}, {layer}, {layer.kernel}, tile {layer.tile}, x {x.shape} {x.dtype}: "
        f"{wrong[0]} is {result[tuple(wrong[0])]}, not {expected[tuple(wrong[0])]}"
    )
