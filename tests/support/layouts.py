"""The same values in the awkward layouts that users' arrays have."""

import numpy as np
from support.guards import SIDES, guarded


def read_only(array):
    array.flags.writeable = False
    return array


def awkward(array, rng):
    """A writable copy of `array` in a layout drawn at random."""
    choice = rng.integers(8)
    if choice < 2:
        return guarded(array, SIDES[choice])
    if choice == 2:
        return array.astype(array.dtype.newbyteorder())
    if choice == 3:
        return np.array(array, order="F")
    if choice == 4:  # off its natural alignment
        view = np.ndarray(array.shape, array.dtype, np.empty(array.nbytes + 1, np.uint8), 1)
    else:  # a window on a larger array, with some axes stepped or reversed
        steps = rng.choice([1, 1, 1, 1, 2, -1], array.ndim)
        margins = rng.choice([0, 0, 3], array.ndim)
        room = np.zeros(np.multiply(array.shape, abs(steps)) + margins, array.dtype)
        view = room[tuple(slice(None, None, step) for step in steps)]
        view = view[tuple(map(slice, array.shape))]
    view[...] = array
    return view
