"""What the packers of both depthwise kernels share."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neonbook.operators.window import Pair

if TYPE_CHECKING:
    from neonbook.operators.depthwise import DepthwiseConv2D


class Packed(NamedTuple):
    """A layer as one kernel wants it, for one back end and dtype."""

    tile: Pair
    plan: dict[str, int]  # the kernel's Plan struct
    records: NDArray[np.uint8]
    scratch_bytes: int
    nanoseconds_per_output: float  # a rough guess, to decide how many threads pay
    repeats: int = 1  # how often the caller must repeat each input channel
    rows: NDArray[np.intp] | None = None
    strips: NDArray[np.intp] | None = None


def kernel_rescale(layer: "DepthwiseConv2D") -> tuple[NDArray[Any], NDArray[Any]]:
    """Give the multipliers and right shifts with which the kernels do the layer's rounding."""
    if layer.rounding == "float":
        return layer.float_multipliers.view(np.int32), np.ones_like(layer.shifts)
    multipliers = layer.multipliers
    shifts = np.where(multipliers == 0, 1, layer.shifts)
    if layer.rounding == "single":
        # The left shift saturates, where a 64-bit product would not. With the multiplier as large
        # as it can be, the output saturates whenever that shift does.
        spare_bits = 31 - np.frexp(multipliers)[1]
        moved = np.clip(1 - shifts, 0, spare_bits)
        return multipliers << moved, shifts + moved
    return multipliers, shifts
