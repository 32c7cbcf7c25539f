"""Random calls of the four filter functions, checked against the reference."""

import numpy as np
from support.layouts import awkward

import neonbook as nb
from neonbook.operators.filter_taps import BORDERS, SIDES
from neonbook.reference import filters as reference


def noise(shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def random_taps(rng, shape):
    """Taps on either side of each limit that decides a route."""
    limit = rng.choice([1, 2, 4, 16, 64, 65, 128, 129, 300, 8128, 8129, 32640, 32768])
    low = rng.choice([0, -limit])
    style = rng.integers(5)
    if style == 0:
        return np.full(shape, rng.choice([low, 1, min(limit, 32767)]))
    if style == 1:
        return rng.choice([low, limit - 1], shape)
    taps = rng.integers(low, min(limit, 32767), shape, endpoint=True)
    return taps * (rng.random(shape) < 0.4) if style == 2 else taps


def random_image(rng, dtype=np.uint8):
    channels = rng.choice([1, 1, 1, 2, 3, 3, 4, 5, 70])
    length = rng.choice([0, 4, 16, 32, 64, 128, 256, 2000], p=[0.1] + [0.145] * 6 + [0.03])
    width = max(0, length // channels + rng.integers(-3, 10))
    shape = (rng.integers(0, 14), width, channels)[: 3 if channels > 1 else rng.integers(2, 4)]
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    if rng.random() < 0.3:  # the extremes reach the ends of each sum's range
        share = rng.choice([0, 0.1, 0.5, 1])
        return np.where(rng.random(shape) < share, low, high).astype(dtype)
    return rng.integers(low, high, shape, dtype, endpoint=True)


def random_scale(rng):
    power = 2 ** int(rng.integers(33))
    return int(
        rng.choice([0, 0, 1, rng.integers(1, 300), power - 1, rng.integers(power), power % 2**32])
    )


def check_random_case(rng):
    name = rng.choice(
        ["filter2d"] * 3 + ["sep_filter2d"] * 3 + ["horizontal_pass", "vertical_pass"]
    )
    dtype = rng.choice(["uint16", "int16", "int32"]) if name == "vertical_pass" else np.uint8
    image = random_image(rng, dtype)
    rows, cols = rng.choice(SIDES, 2)
    row, col = random_taps(rng, cols), random_taps(rng, rows)
    kernel = np.outer(col, row)
    if abs(kernel).max() > 32767 or rng.random() < 0.7:
        kernel = random_taps(rng, (rows, cols))
    taps = {"filter2d": [kernel], "sep_filter2d": [row, col], "horizontal_pass": [row]}.get(
        name, [col]
    )
    limits = np.iinfo(dtype)
    options = {
        "border": str(rng.choice(BORDERS)),
        "border_value": int(rng.integers(limits.min, limits.max, endpoint=True)),
    }
    if name != "horizontal_pass":
        options |= {"scale": random_scale(rng), "dtype": rng.choice(["uint8", "int16"])}
    expected = getattr(reference, name)(image, *taps, **options)

    given, out = awkward(image, rng), None
    if rng.random() < 0.6:
        in_place = (image.shape, image.dtype) == (expected.shape, expected.dtype)
        out = given if in_place and rng.random() < 0.2 else awkward(~expected, rng)
    result = getattr(nb, name)(given, *taps, **options, out=out)
    case = f"{name} on {nb.backend()}: {image.dtype}{image.shape}, {taps}, {options}"
    assert result is out or (out is None and result.dtype == expected.dtype), case
    assert np.array_equal(result, expected), case
    assert out is given or np.array_equal(given, image), case
