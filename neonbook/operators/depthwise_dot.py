"""Pack a layer for the dot-product kernel, `neonbook_ext/kernels/depthwise_dot.py`."""

from collections.abc import Sequence
from math import lcm
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neonbook.operators.arrays import aligned_empty
from neonbook.operators.depthwise_packing import Packed, kernel_rescale
from neonbook.operators.quantisation import ROUNDINGS
from neonbook.operators.window import Pair, reach

if TYPE_CHECKING:
    from neonbook.operators.depthwise import DepthwiseConv2D

BLOCK = 16  # outputs in one NEON register; their inputs must lie side by side
ZIPPED_BYTES = 30 * 1024  # a tile's zipped rows stay in the L1 cache
LEAST_PERIODS = 8  # a tile uses each record at least this often in a row
ZIP_COST = 5  # zipping a lane, in dot products
SLIDING_TILE = (8, 4096)
# By stride: how much of its chunks a pixel must fill for sliding to beat the two passes.
LEAST_USE = {1: 0.7, 2: 0.5}
_TWO_PASS_SIZES = ("groups", "pixel_lanes", "period_step", "plane_bytes", "row_bytes", "line_bytes")


def pack(layer: "DepthwiseConv2D", module: Any, dtype: np.dtype[Any]) -> Packed:
    # Codes are moved to the type that the dot product reads, and the output is made as int8.
    signed = dtype == np.int8
    zero_point = layer.input_quant.zero_point + 128 * (int(signed) - module.DOT_IS_SIGNED)
    to_int8 = 0 if signed else -128
    low, high = layer.clamp(dtype)
    rounding = layer.rounding
    if rounding == "double" and low >= layer.output_quant.zero_point:
        rounding = "double_up"  # they differ only below zero, which the activation cuts off
    scales_down = _scales_down(layer, dtype)
    slides = scales_down and _can_slide(layer, module)
    layout = _sliding_layout(layer, module) if slides else _two_pass_layout(layer, module)

    # With the input zero point folded into the bias, the kernel never subtracts it.
    fields = np.zeros((module.RESCALE_FIELDS, layer.channels), np.int32)
    fields[0] = layer.bias - zero_point * layer.centred_weights().sum((0, 1))
    fields[1], fields[2] = kernel_rescale(layer)
    fields[2] *= -1
    lanes = np.concatenate([fields, _lanes(layout.weights).reshape(-1, layer.channels)])
    records = aligned_empty((len(layout.channels), len(lanes), module.CHUNK), lanes.dtype)
    records[...] = lanes[:, layout.channels].swapaxes(0, 1)
    if scales_down:
        module.prepare(records, ROUNDINGS.index(rounding))

    plan = layout.sizes | {
        "slides": slides,
        "chunks": len(records),
        "record_bytes": records[0].nbytes,
        "rounding": ROUNDINGS.index(rounding),
        "scales_down": scales_down,
        "input_flip": 0 if signed == module.DOT_IS_SIGNED else 128,
        "padding_byte": layer.input_quant.zero_point % 256,
        "padding_lane": int(_lanes(np.full(module.TAPS_PER_LANE, zero_point))[0]) % 2**32,
        "output_flip": to_int8,
        "zero_point": layer.output_quant.zero_point + to_int8,
        "clamps": high - low < 255,  # narrowing alone keeps to the dtype's range
        "low": low + to_int8,
        "high": high + to_int8,
    }
    dots = layout.weights.shape[1] * layout.weights.shape[2]
    return Packed(
        layout.tile,
        plan,
        records.view(np.uint8),
        layout.scratch_bytes,
        nanoseconds_per_output=(dots + 10) / module.CHUNK,
        rows=np.array(layout.rows, np.intp),
        starts=np.array(layout.starts, np.intp),
    )


class _Layout(NamedTuple):
    tile: Pair
    weights: NDArray[np.int64]
    channels: NDArray[np.intp]  # [chunk, lane]: the channel that each lane of a record serves
    sizes: dict[str, int] = dict.fromkeys(_TWO_PASS_SIZES, 0)
    scratch_bytes: int = 0
    rows: Sequence[int] = (0,)  # the input rows to zip, counted from the tile's top
    starts: Sequence[int] = (0,)  # where each block of a period finds its zipped lanes


def _can_slide(layer: "DepthwiseConv2D", module: Any) -> bool:
    return (
        module.TAPS_PER_LANE == 4
        and layer.kernel_size == (3, 3)
        and layer.stride in ((1, 1), (2, 2))
        and layer.dilation == (1, 1)
        and layer.depth_multiplier == 1
        and len(_byte_parts(layer.centred_weights(), 4)) == 1
        and layer.channels >= module.CHUNK
        and layer.channels / _round_up(layer.channels, module.CHUNK) >= LEAST_USE[layer.stride[0]]
    )


def _sliding_layout(layer: "DepthwiseConv2D", module: Any) -> _Layout:
    _, weights = _weights_by_row(layer, 2 if layer.stride == (1, 1) else 1, 4)
    firsts = np.minimum(range(0, layer.channels, module.CHUNK), layer.channels - module.CHUNK)
    # Zips deal each block's 16 channels out to four registers, four to each.
    dealt = np.arange(module.CHUNK).reshape(-1, 4, 4).swapaxes(0, 1).ravel()
    return _Layout(layer.tile or SLIDING_TILE, weights, np.add.outer(firsts, dealt))


def _two_pass_layout(layer: "DepthwiseConv2D", module: Any) -> _Layout:
    chunk, depth, channels = module.CHUNK, module.TAPS_PER_LANE, layer.channels
    stride = layer.stride[1]
    tile_rows = layer.tile[0] if layer.tile else _cheapest_tile_rows(layer, depth)
    rows, weights = _weights_by_row(layer, tile_rows, depth)
    groups = weights.shape[1]

    # A period is the run of outputs after which chunks hold the same channels again. Where it
    # would be long, or a stride would split a block, pixels end in unused lanes instead.
    flat = stride == 1 and (channels % 8 == 0 or channels < BLOCK)
    pixel_lanes = channels if flat else _round_up(channels, BLOCK)
    period = lcm(pixel_lanes, chunk)
    pixel, channel = np.divmod(np.arange(period), pixel_lanes)
    period_pixels = period // pixel_lanes

    fitting = ZIPPED_BYTES // (4 * groups * stride * channels * period_pixels)
    tile_cols = layer.tile[1] if layer.tile else max(fitting, LEAST_PERIODS) * period_pixels
    whole_cols = _round_up(tile_cols, period_pixels)
    width = reach(layer.kernel_size[1], stride, layer.dilation[1], whole_cols)
    plane_bytes = _round_up(4 * (width * channels + chunk), 64)  # scratch for a group of rows,
    row_bytes = _round_up(width * channels // layer.depth_multiplier, 64)  # a row of padding,
    line_bytes = _round_up(whole_cols * pixel_lanes + chunk, 64)  # and a row of outputs
    spare_bytes = 4 * chunk + (4 * row_bytes if layer.depth_multiplier > 1 else 0)
    period_step = 4 * period_pixels * stride * channels  # bytes of zipped input
    sizes = groups, pixel_lanes, period_step, plane_bytes, row_bytes, line_bytes
    return _Layout(
        (tile_rows, tile_cols),
        weights,
        np.minimum(channel, channels - 1).reshape(-1, chunk),
        dict(zip(_TWO_PASS_SIZES, sizes, strict=True)),
        groups * plane_bytes + tile_rows * line_bytes + row_bytes + spare_bytes,
        rows,
        (4 * (pixel * stride * channels + channel)[::BLOCK]).tolist(),
    )


def _byte_parts(weights: NDArray[np.int64], depth: int) -> list[NDArray[np.int64]]:
    """Split weights that a zero point has pushed out of a lane's type into a sum that fits."""
    limit = 2 ** (32 // depth - 1)
    parts = [np.clip(weights, -limit, limit - 1)]
    return parts + _byte_parts(rest, depth) if (rest := weights - parts[0]).any() else parts


def _input_rows(layer: "DepthwiseConv2D", tile_rows: int) -> NDArray[np.intp]:
    """Give the input row under each kernel row, for each of a tile's output rows."""
    outputs, taps = np.arange(tile_rows), np.arange(layer.kernel_size[0])
    return np.add.outer(outputs * layer.stride[0], taps * layer.dilation[0])


def _cheapest_tile_rows(layer: "DepthwiseConv2D", depth: int) -> int:
    """More rows share the zips, but every row pays a dot product for every group."""

    def cost(tile_rows: int) -> float:
        groups = _round_up(len(set(_input_rows(layer, tile_rows).flat)), depth)
        return groups * (layer.kernel_size[1] + ZIP_COST * layer.stride[1] / tile_rows / 2)

    return min(range(1, depth + 1), key=cost)


def _weights_by_row(
    layer: "DepthwiseConv2D", tile_rows: int, depth: int
) -> tuple[list[int], NDArray[np.int64]]:
    """List the input rows to zip, and give weights as [tile row, group, col, channel, depth]."""
    under = _input_rows(layer, tile_rows)
    distinct = sorted(set(under.flat))
    parts = _byte_parts(layer.centred_weights(), depth)
    rows = distinct * len(parts)
    rows += rows[-1:] * (-len(rows) % depth)
    weights = np.zeros((tile_rows, len(rows), *layer.weights.shape[1:]), np.int64)
    slots = np.searchsorted(distinct, under)
    for index, part in enumerate(parts):
        weights[np.arange(tile_rows)[:, None], slots + index * len(distinct)] = part
    return rows, np.moveaxis(weights.reshape(tile_rows, -1, depth, *weights.shape[2:]), 2, -1)


def _lanes(taps: NDArray[Any]) -> NDArray[np.int32]:
    """Pack the last axis into one 32-bit lane."""
    return taps.astype(f"i{4 // taps.shape[-1]}", order="C").view(np.int32)


def _scales_down(layer: "DepthwiseConv2D", dtype: np.dtype[Any]) -> bool:
    """Say whether the kernel's quicker `rescale_down` is exact for this layer."""
    if layer.rounding == "float":
        shrinks = layer.float_multipliers.max() <= 1
    else:
        shrinks = kernel_rescale(layer)[1].min() >= 1
    largest = np.abs(layer.accumulator_range(dtype)).max(0)
    return bool(
        shrinks and largest.max() < 2**30 and (largest * layer.float_multipliers).max() < 32000
    )


def _round_up(n: int, multiple: int) -> int:
    return -(-n // multiple) * multiple
