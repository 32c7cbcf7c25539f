import mmap
import tracemalloc

import numpy as np
import pytest
from support.cases.transpose import assert_same_bits, check_random_case, random_bits
from support.golden import golden_cases
from support.guards import SIDES, guarded
from support.layouts import read_only

import neonbook as nb

SIZES = ["u1", "f2", "f4", "f8"]


def test_golden_vectors(backend):
    for case in golden_cases("transpose"):
        x, memory = case["x"], case["dst"].copy()
        if case["op"] == "transpose":
            nb.transpose(x[:, : case["n"]], out=memory[:, : case["m"]])
        else:
            k, n, c = x.shape
            nb.transpose_knc2nsck(x, out=memory.reshape(n, -1)[:, : c * k].reshape(n, c, k))
        assert_same_bits(memory, case["expected"])


def test_random_cases(backend):
    for seed in range(300):
        check_random_case(np.random.default_rng(seed))


@pytest.mark.parametrize("side", [8, 40])
def test_float16_patterns_survive(backend, side):
    bits = np.resize(np.array([0x7C01, 0x8000, 0x0001, 0xFE55, 0x3C00], np.uint16), (side, side))
    assert_same_bits(nb.transpose(bits.view(np.float16)).view(np.uint16), bits.T)


@pytest.mark.parametrize("dtype", SIZES)
def test_every_thin_side_stays_inside_its_arrays(backend, dtype):
    rng = np.random.default_rng(0)
    for thin in [*range(1, 18), 24, 32, 33]:
        for shape in [(thin, 131), (131, thin)]:
            a = random_bits(rng, shape, dtype)
            for side in SIDES:
                out = guarded(np.zeros(shape[::-1], dtype), side)
                assert_same_bits(nb.transpose(guarded(a, side), out=out), a.T)


@pytest.mark.parametrize("dtype", SIZES)
@pytest.mark.parametrize(
    ("row_bytes", "gap", "columns"),
    [(4096, 0, 331), (4008, 88, 512), (4104, 0, 513), (2064, 2024, 4200), (200, 0, 60001)],
    ids=["in step", "in step with gaps", "out of step", "two bands", "short rows"],
)
def test_streamed_targets(backend, threads, dtype, row_bytes, gap, columns):
    size = np.dtype(dtype).itemsize
    rows = row_bytes // size
    a = random_bits(np.random.default_rng(0), (rows, columns), dtype)
    for count, offset in [(1, 0), (3, 5)]:
        threads(count)
        memory = guarded(np.zeros(offset + columns * (row_bytes + gap) // size, dtype), "start")
        wide = memory[offset:].reshape(columns, -1)
        assert_same_bits(nb.transpose(a, out=wide[:, :rows]), a.T)
        assert not memory[:offset].any()
        assert not wide[:, rows:].any()


def test_knc2nsck_shares_matrices_with_gaps_among_threads(backend, threads):
    threads(3)
    a = random_bits(np.random.default_rng(0), (256, 5, 300), "f4")
    memory = np.zeros((5, 301, 256), "f4")
    assert_same_bits(nb.transpose_knc2nsck(a, out=memory[:, :300]), a.transpose(1, 2, 0))
    assert not memory[:, 300].any()


@pytest.mark.parametrize("side", [5, 70])
def test_in_place(backend, side):
    a = np.arange(side * side, dtype=np.float32).reshape(side, side)
    expected = a.T.copy()
    assert_same_bits(nb.transpose(a, out=a), expected)


def test_rows_that_are_not_whole_elements_apart(backend):
    records = np.zeros(6, [("row", "c8", 6), ("tag", "f4")])
    records["row"] = np.arange(36).reshape(6, 6)
    assert_same_bits(nb.transpose(records["row"]), records["row"].T)


@pytest.mark.parametrize("block", [None, 16])
def test_offsets_past_2_gib(backend, block):
    far = np.frombuffer(mmap.mmap(-1, 70 << 26), np.uint8).reshape(70, -1)
    a = far[:, :70]
    a[...] = random_bits(np.random.default_rng(0), a.shape, "u1")
    assert_same_bits(nb.transpose(a, block=block, out=far[:, 100:170]), a.T)


@pytest.mark.parametrize("order", "CF")
def test_no_large_temporary(order):
    a, out = np.ones((700, 900), "f4", order), np.ones((900, 700), "f4")
    nb.transpose(a, out=out)
    tracemalloc.start()
    nb.transpose(a, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 10


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"a": [1, 2]}, ValueError, r"a must have the axes \[m, n\], not shape \(2,\)"),
        ({"a": np.ones((20, 2, 2))}, ValueError, "a must have the axes"),
        ({"a": [["x"]]}, TypeError, "a must be an array of numbers"),
        ({"a": np.ones((20, 30), object)}, TypeError, "a must be an array of numbers"),
        ({"a": np.ones((20, 30), "c16")}, TypeError, "1, 2, 4 or 8 bytes, not complex128"),
        ({"block": 0}, ValueError, "block must be a whole number"),
        ({"block": "big"}, TypeError, "block must be a whole number"),
        ({"out": [0]}, TypeError, "out must be a NumPy array"),
        ({"out": np.zeros((20, 30))}, ValueError, "out must have the result's shape"),
        ({"out": np.zeros((30, 20), "i8")}, TypeError, "out must have the result's dtype"),
        ({"out": read_only(np.zeros((30, 20)))}, ValueError, "out is read-only"),
    ],
)
def test_bad_arguments(arguments, error, message):
    arguments = {"a": np.ones((20, 30)), "out": np.zeros((30, 20))} | arguments
    with pytest.raises(error, match=message):
        nb.transpose(**arguments)
    assert not np.any(arguments["out"])


@pytest.mark.parametrize("shape", [(3, 2, 20), (6, 20), (2, 3, 21), (20, 2, 3)])
def test_knc2nsck_refuses_an_out_of_another_shape(shape):
    with pytest.raises(ValueError, match=r"result's shape, \(2, 3, 20\)"):
        nb.transpose_knc2nsck(np.ones((20, 2, 3)), out=np.zeros(shape))
