"""Random transposes, checked bit for bit against the reference."""

import numpy as np
from support.layouts import awkward

import neonbook as nb
from neonbook.reference import transpose as reference

DTYPES = ["u1", "i1", "f2", "i2", "f4", "i4", "f8", "u8", "c8"]
# Round every square, strip and band.
SIDES = [*range(20), 23, 31, 32, 33, 47, 63, 64, 65, 79, 127, 128, 129, 255, 256, 257, 300]


def random_bits(rng, shape, dtype=None):
    """Any bit pattern, signalling NaNs included."""
    dtype = np.dtype(dtype or rng.choice(DTYPES))
    data = rng.integers(256, size=int(np.prod(shape)) * dtype.itemsize, dtype=np.uint8)
    return data.view(dtype).reshape(shape)


def assert_same_bits(result, expected):
    assert (result.shape, result.dtype.newbyteorder("=")) == (expected.shape, expected.dtype)
    bits = f"u{expected.itemsize}"
    wrong = result.astype(expected.dtype, copy=False).view(bits) != expected.view(bits)
    assert not wrong.any(), f"{wrong.sum()} of {wrong.shape} differ, from {np.argwhere(wrong)[0]}"


def check_call(rng, function, array, expected):
    """Call `function(array, out=)` with both in random layouts, which may overlap."""
    choice = rng.integers(4)
    given, out = awkward(array, rng), None
    if choice == 1:
        memory = np.zeros(array.size + expected.size, array.dtype)
        given = memory[: array.size].reshape(array.shape)
        given[...] = array
        out = memory[rng.integers(array.size + 1) :][: expected.size].reshape(expected.shape)
    elif choice:
        out = awkward(random_bits(rng, expected.shape, expected.dtype), rng)
    result = function(given, out=out)
    assert result is out or (out is None and result.flags.c_contiguous and result.dtype.isnative)
    assert_same_bits(result, expected)
    if choice != 1:
        assert_same_bits(given, array)


def check_random_case(rng):
    if rng.random() < 0.25:
        a = random_bits(rng, (rng.choice(SIDES[:30]), rng.integers(5), rng.choice(SIDES[:30])))
        check_call(rng, nb.transpose_knc2nsck, a, reference.transpose_knc2nsck(a))
    else:
        a = random_bits(rng, rng.choice(SIDES, 2))
        block = rng.integers(1, 70) if rng.random() < 0.2 else None
        check_call(
            rng, lambda a, out: nb.transpose(a, block=block, out=out), a, reference.transpose(a)
        )
