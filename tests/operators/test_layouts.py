"""The compiled layout checks agree with NumPy's own."""

import numpy as np
import pytest
from support.layouts import awkward

from neonbook.operators.arrays import addressable, aligned_empty, writable


def test_addressable_agrees_with_numpys_flags():
    rng = np.random.default_rng(0)
    for _ in range(500):
        shape = rng.choice([1, 1, 2, 5], rng.integers(1, 6))
        array = awkward(np.zeros(shape, rng.choice(["u1", "f2", "i8"])), rng)
        for dense in range(array.ndim + 1):
            last_axes = array[(0,) * (array.ndim - dense) + (...,)]
            expected = array.flags.aligned and array.dtype.isnative and last_axes.flags.c_contiguous
            assert addressable(array, dense) == expected


def test_out_is_used_unless_it_may_overlap_an_input():
    memory = np.zeros((12, 4), np.int16)
    windows = [memory[top : top + 3][::step] for top in range(10) for step in (1, -1)]
    for out in windows:
        for source in windows:
            used = writable(out, (3, 4), memory.dtype, 1, source) is out
            assert used != np.may_share_memory(out, source)


def test_a_subclass_is_filled_in_place(tmp_path):
    out = np.memmap(tmp_path / "out", np.uint8, "w+", shape=(3, 4))
    assert np.shares_memory(writable(out, (3, 4), out.dtype, 2), out)


@pytest.mark.parametrize("shape", [(), (1,), (3, 5), (100, 1000)])
def test_aligned_empty_starts_on_a_cache_line(shape):
    array = aligned_empty(shape, np.dtype(np.float32))
    assert (array.shape, array.ctypes.data % 64) == (shape, 0)
