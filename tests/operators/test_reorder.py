import mmap

import numpy as np
import pytest
from support.cases.reorder import check_random_case
from support.cases.transpose import assert_same_bits, random_bits
from support.golden import golden_cases

import neonbook as nb
from neonbook.reference import reorder as reference


def golden_transforms():
    """Each case with the slice of the stored matrix that it packs, and its options."""
    for case in golden_cases("reorder"):
        rows, columns = slice(case["y0"], case["ymax"]), slice(case["x0"], case["xmax"])
        matrix = case["x"][(columns, rows) if case["transposed"] else (rows, columns)]
        options = {"interleave_by": case["int_by"], "block_by": case["block_by"]}
        yield case, matrix, options | {"transposed": case["transposed"]}


def test_golden_vectors(backend):
    for case, matrix, options in golden_transforms():
        assert_same_bits(nb.interleave(matrix, **options).ravel(), case["expected"])
        if case["op"] == "reorder_layer":
            assert_same_bits(nb.reorder(case["x"].T, case["format"]).ravel(), case["expected"])


def test_the_originals_padding_fault_is_modelled():
    faulty = 0
    for case, matrix, options in golden_transforms():
        if "dst" in case:
            dirt = case["dst"].reshape(reference.interleave(matrix, **options).shape)
            packed = reference.original_interleave(matrix, **options, dirt=dirt).ravel()
            assert_same_bits(packed, case["expected_dirty"])
            faulty += packed.tobytes() != case["expected"].tobytes()
    assert faulty > 10


def test_padding_is_zero_in_a_dirty_out(backend):
    out = np.full((2, 2, 4), 99)
    nb.reorder(np.arange(1, 11).reshape(5, 2), "OHWIo4", out=out)
    assert out.ravel().tolist() == [1, 3, 5, 7, 2, 4, 6, 8, 9, 0, 0, 0, 10, 0, 0, 0]


def test_blocked_formats_pad_each_kernel_position(backend):
    weights = np.arange(1, 61, dtype=np.int8).reshape(5, 2, 1, 6)
    packed = nb.reorder(weights, "OHWIo4i4")
    assert packed.shape == (2, 2, 1, 2, 4, 4)
    assert packed[0, 1, 0, 1].tolist() == [[w, w + 1, 0, 0] for w in (11, 23, 35, 47)]


def test_random_cases(backend):
    for seed in range(200):
        check_random_case(np.random.default_rng(seed))


@pytest.mark.parametrize("format", ["OHWIo4", "OHWIo8", "OHWIo4i4", "OHWIo8i4"])
@pytest.mark.parametrize("shape", [(21, 9001), (21, 2, 4099), (21, 50, 61, 3), (7,) + (1,) * 5])
def test_rows_longer_than_scratch_on_threads(backend, threads, format, shape):
    threads(3)
    weights = random_bits(np.random.default_rng(0), shape, "f4")
    packed = nb.reorder(weights, format)
    assert_same_bits(packed, reference.reorder(weights, format))
    assert_same_bits(nb.unreorder(packed.ravel(), format, shape), weights)


@pytest.mark.parametrize("format", ["OHWIo8", "OHWIo16", "OHWIo8i4"])
@pytest.mark.parametrize("dtype", ["u1", "f2", "f4"])
def test_many_blocks_of_rows_shorter_than_a_wide_register(backend, format, dtype):
    for shape in [(24, 12), (64, 16), (131, 24)]:
        weights = random_bits(np.random.default_rng(0), shape, dtype)
        packed = nb.reorder(weights, format)
        assert_same_bits(packed, reference.reorder(weights, format))
        assert_same_bits(nb.unreorder(packed, format, shape), weights)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("factors", [(12, 1), (8, 4), (4096, 3), (2, 4096)])
def test_large_matrices_and_tiles(backend, threads, factors, transposed):
    threads(3)
    matrix = random_bits(np.random.default_rng(0), (203, 301), "f4")
    packed = nb.interleave(matrix, *factors, transposed=transposed)
    assert_same_bits(packed, reference.interleave(matrix, *factors, transposed=transposed))
    assert_same_bits(nb.deinterleave(packed, matrix.shape, transposed=transposed), matrix)


def test_one_axis(backend):
    packed = nb.reorder([1, 2, 3, 4, 5], "OHWIo4")
    assert packed.tolist() == [[1, 2, 3, 4], [5, 0, 0, 0]]
    assert nb.unreorder(packed, "OHWIo4", [5]).tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("transposed", [False, True])
def test_offsets_past_2_gib(backend, transposed):
    matrix = np.frombuffer(mmap.mmap(-1, 70 << 26), np.uint8).reshape(70, -1)[:, :68]
    matrix[...] = random_bits(np.random.default_rng(0), matrix.shape, "u1")
    expected = reference.interleave(matrix, 8, 4, transposed=transposed)
    assert_same_bits(nb.interleave(matrix, 8, 4, transposed=transposed), expected)


MATRIX = np.ones((5, 2))
PACKED = reference.interleave(MATRIX, 4)


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("reorder", (MATRIX, "OHWIo5"), ValueError, "format must be one of 'OHWIo4'"),
        ("reorder", (MATRIX, ["OHWIo4"]), ValueError, "format must be one of"),
        ("reorder", (3.0, "OHWIo4"), ValueError, "weights must have the axes"),
        ("reorder", ([1, 2], "OHWIo4i4"), ValueError, "weights must have the axes"),
        ("reorder", (MATRIX * 1j, "OHWIo4"), TypeError, "weights must have elements of 1, 2"),
        ("interleave", ([1, 2], 4), ValueError, "matrix must have the axes"),
        ("interleave", (MATRIX, 0), ValueError, "interleave_by must be a whole number"),
        ("interleave", (MATRIX, 4097), ValueError, "from 1 to 4096"),
        ("interleave", (MATRIX, 4, 1.5), ValueError, "block_by must be a whole number"),
        ("unreorder", (PACKED[..., 0], "OHWIo4", (9, 2)), ValueError, r"packs to \(3, 2, 4\)"),
        ("unreorder", (PACKED[..., 0], "OHWIo8", (5, 2)), ValueError, r"packs to \(1, 2, 8\)"),
        ("unreorder", (PACKED[..., 0], "OHWIo4", 5), TypeError, "shape must be a tuple"),
        ("unreorder", (PACKED[..., 0], "OHWIo4", (-1, 2)), ValueError, "each side in shape"),
        ("deinterleave", (PACKED.ravel(), (5, 2)), ValueError, "packed must have the axes"),
        ("deinterleave", (PACKED, (5, 2, 1)), ValueError, "shape must be a matrix's"),
        ("deinterleave", (PACKED, (2, 5)), ValueError, r"packs to \(1, 5, 4, 1\)"),
    ],
)
def test_bad_arguments(name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(nb, name)(*arguments)


def test_transposed_is_true_or_false():
    with pytest.raises(TypeError, match="transposed must be True or False, not 'no'"):
        nb.interleave(MATRIX, 4, transposed="no")
