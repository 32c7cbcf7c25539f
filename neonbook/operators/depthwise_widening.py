"""Pack a layer for the widening kernel, `neonbook_ext/kernels/depthwise_widening.py`."""

from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neonbook.operators.depthwise_packing import Packed, kernel_rescale
from neonbook.operators.integers import ceil_div
from neonbook.operators.quantisation import ROUNDINGS
from neonbook.operators.window import Pair, reach

if TYPE_CHECKING:
    from neonbook.operators.depthwise import DepthwiseConv2D

GROUP = 8  # channels in a record
MAX_CELLS = 2**24  # under one tile; each takes 24 bytes of scratch


def record_channels(channels: int) -> list[slice]:
    """Give the channels of each record: 8 at a time, and then each leftover one alone."""
    whole = channels - channels % GROUP
    groups = [slice(c, c + GROUP) for c in range(0, whole, GROUP)]
    return groups + [slice(c, c + 1) for c in range(whole, channels)]


def records(
    layer: "DepthwiseConv2D", multipliers: NDArray[Any], shifts: NDArray[Any]
) -> NDArray[np.uint8]:
    """Lay out each record: its biases, multipliers and negated shifts, and then its weights."""
    fields = np.array([layer.bias, multipliers, -shifts], "<i4")
    weights = layer.weights.reshape(-1, layer.channels)
    groups = record_channels(layer.channels)
    packed = b"".join(fields[:, group].tobytes() + weights[:, group].tobytes() for group in groups)
    return np.frombuffer(packed, np.uint8).copy()


def pack(layer: "DepthwiseConv2D", module: Any, dtype: np.dtype[Any]) -> Packed:
    tile = _fitting_tile(layer)
    # The kernel subtracts zero points as uint8; flipping the top bit of an int8 adds 128.
    input_flip = 128 if dtype == np.int8 else 0
    weight_flip = 128 if layer.weights.dtype == np.int8 else 0
    low, high = layer.clamp(dtype)
    plan = {
        "rounding": ROUNDINGS.index(layer.rounding),
        # Each flip is XORed into its codes, and so is added to their zero point.
        "input_flip": input_flip,
        "input_zero_point": layer.input_quant.zero_point + input_flip,
        "weight_flip": weight_flip,
        "weight_zero_point": layer.weight_zero_point + weight_flip,
        # The output's zero point and bounds, in x's own type.
        "zero_point": layer.output_quant.zero_point,
        "low": low,
        "high": high,
    }
    taps = layer.weights.size // layer.channels
    return Packed(
        tile,
        plan,
        records(layer, *kernel_rescale(layer)),
        # A register for each tap, a register and a pointer for each cell, and a padding pixel.
        scratch_bytes=16 * taps + 24 * _cells(layer, tile) + layer.channels,
        nanoseconds_per_output=0.2 * taps,
        repeats=layer.depth_multiplier,
    )


def _cells(layer: "DepthwiseConv2D", tile: Pair) -> int:
    return prod(map(reach, layer.kernel_size, layer.stride, layer.dilation, tile))


def _fitting_tile(layer: "DepthwiseConv2D") -> Pair:
    """Halve the tile until its cells fit: the kernel loads even those that a stride skips."""
    if (window := _cells(layer, (1, 1))) > MAX_CELLS:
        raise ValueError(
            f'kernel "widening" loads every cell under a window, {MAX_CELLS:,} at most, and '
            f'dilation {layer.dilation} makes {window:,}; use "dot"'
        )
    tile = layer.tile or (2, 2)
    while _cells(layer, tile) > MAX_CELLS:
        tile = ceil_div(tile[0], 2), ceil_div(tile[1], 2)
    return tile
