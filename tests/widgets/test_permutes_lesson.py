"""What the permutes lesson says in NumPy is what the intrinsics do."""

import numpy as np
import pytest

from neonbook import neon
from neonbook.widgets.permutes import IN_NUMPY, parse_indices, split_channels


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
@pytest.mark.parametrize("permute", IN_NUMPY)
def test_numpy_meaning_is_the_intrinsic(permute, bits):
    n = 128 // bits
    a, b = np.arange(2 * n, dtype=f"uint{bits}").reshape(2, n)
    load, intrinsic = (getattr(neon, f"v{stem}q_u{bits}") for stem in ("ld1", permute))
    meaning = eval(IN_NUMPY[permute], {"np": np, "a": a, "b": b, "n": n})
    assert intrinsic(load(a), load(b)).tolist() == meaning.tolist()


@pytest.mark.parametrize("ways", [1, 2, 3, 4])
def test_structure_loads_deal_elements_out(ways):
    data = np.arange(192, dtype=np.uint8)
    assert np.array_equal(split_channels(data, ways), data.reshape(-1, ways).T)


@pytest.mark.parametrize("typed", ["3 0 255", " 3,0,  255, ", "[3, 0, 255]"])
def test_indices_are_read_however_they_are_separated(typed):
    assert parse_indices(typed) == [3, 0] + [255] * 14


@pytest.mark.parametrize("typed", ["256", "-1", "1.5", "x", "²", "9" * 5000, "0 " * 17])
def test_bad_indices_are_refused(typed):
    with pytest.raises(ValueError, match=r"index is a whole number|holds 16 indices"):
        parse_indices(typed)
