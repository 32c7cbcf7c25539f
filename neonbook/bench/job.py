"""One piece of work, ready to be done by neonbook and by each of its peers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from neonbook.operators.arrays import Array, aligned_empty

Shape = tuple[int, ...]
_PATTERN_LENGTH = 262_139  # a prime, so that the repeats line up with no row


@dataclass(frozen=True)
class Way:
    """One way in which a peer can do a job. Only `call` is timed."""

    name: str
    call: Callable[[], Any]
    # Turns what `call` returned into neonbook's layout and dtype.
    read: Callable[[Any], Array] = np.asarray


# Given a library's module and a thread count, prepares each way that the library has.
Peer = Callable[[Any, int], Iterator[Way]]


@dataclass(frozen=True)
class Job:
    """`ours()` allocates its result and `ours(out=out)` does not."""

    ours: Callable[..., Array]
    source: Array
    out: Array
    peers: dict[str, Peer]
    tolerance: float = 0  # how far a peer's own rounding may take it from our result
    aim: float = 2  # the speed-up over the fastest peer that is wanted on one thread

    def agrees(self, theirs: Array, ours: Array) -> bool:
        if theirs.shape != ours.shape:
            return False
        if not self.tolerance:
            return np.array_equal(theirs, ours)
        return bool(abs(np.subtract(theirs, ours, dtype=np.float32)).max() <= self.tolerance)


def random_array(rng: np.random.Generator, shape: Shape, dtype: DTypeLike) -> Array:
    """Draw any integers, or floats in -2..2, with no temporary as large as the result."""
    array = aligned_empty(shape, np.dtype(dtype))
    length = min(array.size, _PATTERN_LENGTH)
    if array.dtype.kind == "f":
        pattern = rng.uniform(-2, 2, length).astype(dtype)
    else:
        pattern = np.frombuffer(rng.bytes(length * array.itemsize), dtype)
    for start in range(0, array.size, length):
        array.reshape(-1)[start : start + length] = pattern[: array.size - start]
    return array


def zeros(shape: Shape, dtype: DTypeLike) -> Array:
    """Make an output that starts on a cache line and whose pages are already mapped."""
    array = aligned_empty(shape, np.dtype(dtype))
    array.fill(0)
    return array
