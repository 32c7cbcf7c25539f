"""Random batch norms, ordinary and hostile, checked against the reference."""

import numpy as np
from support.layouts import awkward

import neonbook as nb
from neonbook.reference import batch_norm as reference

LENGTHS = [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 49, 63, 64, 65, 100, 129]
SPECIALS = [0.0, -0.0, np.inf, -np.inf, np.nan, 65504, -65504, 6e-8, 1e-45, 3.4e38, -3.4e38]
ACTIVATIONS = [
    *(None, None, "relu", "relu6", (-2.3, 0.7), (0.25, 0.25), (-0.0, 0.0), (-1, -0.0)),
    *((-np.inf, 1), (-1e-10, 1e-10), (1e5, 1e40), (-3, np.inf)),
]


def assert_same_bits(ours, theirs):
    """All NaNs count as one; the two zeros do not."""
    assert (ours.dtype.char, ours.shape) == (theirs.dtype.char, theirs.shape)
    np.testing.assert_array_equal(ours, theirs)
    numbers = ~np.isnan(ours)
    np.testing.assert_array_equal(np.signbit(ours)[numbers], np.signbit(theirs)[numbers])


def numbers(rng, shape, dtype, hostile):
    values = rng.normal(size=shape)
    if hostile:
        decades = rng.choice([2, 5, 37]), rng.choice([2, 8, 45])
        values *= 10 ** rng.uniform(-decades[1], decades[0], shape)
        values = np.where(rng.random(shape) < 0.05, rng.choice(SPECIALS, shape), values)
    with np.errstate(over="ignore"):
        return values.astype(dtype)


def draw_case(rng):
    shape = [*rng.integers(1, 5, rng.integers(3)), *rng.choice(LENGTHS, rng.integers(1, 3))]
    if rng.random() < 0.1:  # round a span's end
        shape = [rng.integers(1, 4), rng.choice([1024, 1056, 2080]) + rng.integers(-3, 20)]
    axis = -1 if rng.random() < 0.5 else int(rng.integers(-len(shape), len(shape)))
    hostile, dtype = rng.random() < 0.6, rng.choice(["float16", "float32"])
    x = numbers(rng, shape, dtype, hostile)
    kinds = rng.choice(["float16", "float32", "float32", "float64"], 4)
    mean, var, gamma, beta = (numbers(rng, shape[axis], kind, hostile) for kind in kinds)
    if rng.random() < 0.3:  # x - mean cancels
        with np.errstate(all="ignore"):
            near = mean * (1 + rng.integers(-2, 3, np.moveaxis(x, axis, -1).shape) / 1024)
            np.moveaxis(x, axis, -1)[...] = near
    options = {
        "gamma": gamma if rng.random() < 0.7 else None,
        "beta": beta if rng.random() < 0.7 else None,
        "epsilon": rng.choice([1e-5, 1e-5, 1e-3, 1e-8, 0, 1e-80, 1e60]),
        "activation": ACTIVATIONS[rng.integers(len(ACTIVATIONS))],
        "axis": axis,
    }
    return x, mean, abs(var), options


def check_random_case(rng):
    x, mean, var, options = draw_case(rng)
    precision = "half" if x.dtype == np.float16 and rng.random() < 0.3 else "single"
    plain = nb.batch_norm(x, mean, var, precision=precision, **options)
    if precision == "half":
        assert_same_bits(plain, reference.batch_norm_half(x, mean, var, **options))
    else:
        error = reference.error_in_ulps(plain, x, mean, var, **options)
        assert error.max(initial=0) <= reference.ULP_LIMITS[x.dtype.name]

    source, where = awkward(x, rng), rng.integers(5)
    out = [None, awkward(np.zeros_like(x), rng), source, source[...], source[::-1]][where]
    statistics = awkward(mean, rng), awkward(var, rng)
    result = nb.batch_norm(source, *statistics, precision=precision, out=out, **options)
    assert result is out or (out is None and result.dtype == x.dtype)
    assert_same_bits(result, plain)
    if where < 2:
        assert_same_bits(source, x)
