"""The transposing and packing texts do the same when recorded as when compiled."""

import numpy as np
import pytest
from support.cases.transpose import assert_same_bits, random_bits

import neonbook as nb

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("dtype", "suffix", "side", "zips"), [("f4", "f32", 4, 4), ("f2", "f16", 8, 12)]
)
def test_one_square_is_the_classic_network(dtype, suffix, side, zips):
    trace = nb.trace(nb.transpose, np.ones((side, side), dtype))
    network = ["vld1q"] * side + ["vzipq"] * zips + ["vst1q"] * side
    assert [step.name for step in trace.steps] == [f"{name}_{suffix}" for name in network]


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "shape", [(16, 16), (67, 17), (17, 18), (32, 17), (3, 20), (20, 3), (4, 19), (1, 20)]
)
def test_transposes(dtype, shape):
    a = random_bits(RNG, shape, dtype)
    assert_same_bits(nb.trace(nb.transpose, a).result, nb.transpose(a))


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
def test_overlapping_tiles(dtype):
    side = 64 // np.dtype(dtype).itemsize
    a = random_bits(RNG, (side + 1, side), dtype)
    assert_same_bits(nb.trace(nb.transpose, a).result, nb.transpose(a))


def test_knc2nsck():
    a = random_bits(RNG, (9, 3, 7), "f2")
    assert_same_bits(nb.trace(nb.transpose_knc2nsck, a).result, nb.transpose_knc2nsck(a))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("factors", [(4, 1), (8, 4), (3, 3)])
@pytest.mark.parametrize("transposed", [False, True])
def test_packing(dtype, factors, transposed):
    a = random_bits(RNG, (9, 18), dtype)
    packed = nb.interleave(a, *factors, transposed=transposed)
    assert_same_bits(nb.trace(nb.interleave, a, *factors, transposed=transposed).result, packed)
    assert_same_bits(nb.trace(nb.deinterleave, packed, a.shape, transposed=transposed).result, a)


NUMBERS = np.arange(1, 1 + 21 * 5 * 22, dtype=np.int16).reshape(21, 5, 22)
MATRIX = NUMBERS.reshape(21, -1)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("transpose", (MATRIX,), {}),
        ("transpose_knc2nsck", (NUMBERS,), {}),
        ("reorder", (NUMBERS, "OHWIo4"), {}),
        ("reorder", (NUMBERS, "OHWIo8i4"), {}),
        ("reorder", (NUMBERS.ravel(), "OHWIo8"), {}),
        ("unreorder", (nb.reorder(NUMBERS, "OHWIo4i4"), "OHWIo4i4", NUMBERS.shape), {}),
        ("interleave", (MATRIX, 6, 3), {"transposed": True}),
        ("deinterleave", (nb.interleave(MATRIX, 6, 3), MATRIX.shape), {}),
        (
            "deinterleave",
            (nb.interleave(MATRIX, 6, 3, transposed=True), MATRIX.shape),
            {"transposed": True},
        ),
    ],
)
def test_a_tile_is_small_and_holds_its_element(name, arguments, options):
    function = getattr(nb, name)
    whole = function(*arguments, **options)
    for at in np.argwhere(whole)[::-401]:
        tile = nb.trace_tile(function, *arguments, at=tuple(at), **options).result
        assert tile.size <= 64
        assert whole[tuple(at)] in tile
