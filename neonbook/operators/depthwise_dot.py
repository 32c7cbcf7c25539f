"""Pack a layer for the dot-product kernel, `neonbook_ext/kernels/depthwise_dot.py`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neonbook.operators.arrays import aligned_empty
from neonbook.operators.depthwise_packing import Packed, kernel_rescale
from neonbook.operators.integers import round_up
from neonbook.operators.quantisation import ROUNDINGS
from neonbook.operators.window import Pair, reach

if TYPE_CHECKING:
    from neonbook.operators.depthwise import DepthwiseConv2D

BLOCK = 16  # bytes in a NEON register; a table lookup keeps to its own block
SCRATCH_BYTES = 24 * 1024  # of the first-level cache, for a band's zipped rows and sums
TILE_ROWS = 16  # few enough for threads to share out a map by rows
PART_BANDS = 4  # a part of a narrow strip has so many bands, which share their gathered rows
MAX_TILE_SPAN = 2**14  # input columns that a tile strides over; each takes scratch
ZIP_COST = 5  # zipping a lane, in dot products


def pack(layer: "DepthwiseConv2D", module: Any, dtype: np.dtype[Any]) -> Packed:
    chunk, depth = module.CHUNK, module.TAPS_PER_LANE
    # Codes are moved to the type that the dot product reads, and the output is made as int8.
    signed = dtype == np.int8
    zero_point = layer.input_quant.zero_point + 128 * (int(signed) - module.DOT_IS_SIGNED)
    to_int8 = 0 if signed else -128
    low, high = layer.clamp(dtype)
    rounding = layer.rounding
    if rounding == "double" and low >= layer.output_quant.zero_point:
        rounding = "double_up"  # they differ only below zero, which the activation cuts off

    band_rows = _cheapest_band(layer, depth)
    rows, weights = _weights_by_row(layer, band_rows, depth)
    groups = weights.shape[1]
    across = layer.kernel_size[1], layer.stride[1], layer.dilation[1]
    fused = across == (3, 2, 1) and band_rows == 1 and layer.kernel_size[0] == 3 and len(rows) == 4
    if fused:
        weights = _shift_last_row(weights)
    strips = np.array(list(_strips(layer, chunk)), np.intp)
    records, channels = _records(layer, module, strips, weights, zero_point)
    scales_down = _scales_down(layer, dtype)[channels].all(1)
    for index in np.flatnonzero(scales_down):
        module.prepare(records[index], ROUNDINGS.index(rounding))

    most_parts = chunk // int(strips[-1, 1])
    tile = layer.tile or _default_tile(layer, module, groups, band_rows * most_parts)
    tile = tile[0], min(tile[1], MAX_TILE_SPAN // layer.stride[1])
    width = reach(*across, tile[1])
    plan = {
        "strips": len(strips),  # runs of channels, each with a record of its own
        "record_bytes": records.shape[1],
        "band_rows": band_rows,  # output rows that share their zipped input rows
        "groups": groups,  # of those input rows, a lane deep
        "fused": fused,  # whether the zips stay in registers
        # Whether gathered rows can wait for the next band in slot `row % 4`, with no clash.
        "keeps_lines": all(
            np.ptp(group) < 4 for group in np.reshape(rows, (-1, 4 if fused else depth))
        ),
        "rounding": ROUNDINGS.index(rounding),
        # XORed into each pixel, to give it the sign that the dot product reads.
        "input_flip": 0 if signed == module.DOT_IS_SIGNED else 128,
        # A padded cell, as the image would hold it, and as a lane of them does once zipped.
        "padding_byte": layer.input_quant.zero_point % 256,
        "padding_lane": int(_lanes(np.full(depth, zero_point))[0]) % 2**32,
        # The output's zero point and bounds are int8's; XORing in the flip makes uint8 of them.
        "output_flip": to_int8,
        "zero_point": layer.output_quant.zero_point + to_int8,
        "clamps": high - low < 255,  # narrowing alone keeps to the dtype's range
        "low": low + to_int8,
        "high": high + to_int8,
    }
    return Packed(
        tile,
        plan,
        records,
        scratch_bytes=chunk + (2 * tile[1] + (groups + 1) * width) * module.FIELD_BYTES,
        nanoseconds_per_output=(groups * (layer.kernel_size[1] + 4 * layer.stride[1]) + 6) / chunk,
        rows=np.array(rows, np.intp),
        strips=np.ascontiguousarray(np.column_stack([strips, scales_down])),
    )


def _strips(layer: "DepthwiseConv2D", chunk: int) -> Iterator[tuple[int, int, int, int]]:
    """Cover the channels: `width` outputs from `channel` on read `span` inputs from `source` on.

    Widths and spans are powers of two. To stay inside the pixel, one may overlap the one before.
    """
    m = layer.depth_multiplier
    inputs = layer.channels // m
    width, done = chunk if m == 1 else BLOCK, 0
    while done < layer.channels:
        width = min(width, _power_of_two(layer.channels - done))
        channel = min(done, layer.channels - width)
        span = _power_of_two((channel + width - 1) // m - channel // m + 1)
        if channel < 0 or span > inputs or (m > 1 and span == chunk):
            width //= 2
            continue
        yield channel, width, min(channel // m, inputs - span), span
        done = channel + width


def _records(
    layer: "DepthwiseConv2D",
    module: Any,
    strips: NDArray[np.intp],
    weights: NDArray[np.int64],
    zero_point: int,
) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Give each strip's record, and the channel that each of its lanes serves."""
    channel, width, source, _ = strips.T[:, :, None]
    byte = np.arange(module.CHUNK)
    channels = channel + byte % width
    table = (byte - byte % width + channels // layer.depth_multiplier - source) % BLOCK
    # Zips deal each block's 16 channels out to four registers, four to each.
    dealt = channels.reshape(len(strips), -1, 4, 4).swapaxes(1, 2).reshape(len(strips), 4, -1)

    # With the input zero point folded into the bias, the kernel never subtracts it.
    fields = np.zeros((module.RESCALE_FIELDS, layer.channels), np.int32)
    fields[module.BIAS] = layer.bias - zero_point * layer.centred_weights().sum((0, 1))
    multipliers, shifts = kernel_rescale(layer)
    fields[module.MULTIPLIER], fields[module.SHIFT] = multipliers, -shifts
    pieces = (
        np.moveaxis(fields[:, dealt], 0, 1),
        table.astype(np.uint8),
        np.moveaxis(_lanes(weights).reshape(-1, layer.channels)[:, dealt], 0, 2),
    )
    flat = [np.ascontiguousarray(piece).reshape(len(strips), -1).view(np.uint8) for piece in pieces]
    records = aligned_empty((len(strips), sum(p.shape[1] for p in flat)), np.dtype(np.uint8))
    return np.concatenate(flat, 1, out=records), channels


def _default_tile(layer: "DepthwiseConv2D", module: Any, groups: int, least_rows: int) -> Pair:
    """Make it as wide as `SCRATCH_BYTES` allows, but no narrower than its windows' overhang."""
    halo = reach(layer.kernel_size[1], 1, layer.dilation[1]) - 1
    fitting = (SCRATCH_BYTES // module.FIELD_BYTES - groups * halo) // (
        groups * layer.stride[1] + 2
    )
    cols = round_up(max(fitting, halo // layer.stride[1], 1), module.ACROSS)
    return round_up(max(TILE_ROWS, min(PART_BANDS * least_rows, 64)), least_rows), cols


def _byte_parts(weights: NDArray[np.int64], depth: int) -> list[NDArray[np.int64]]:
    """Split weights that a zero point has pushed out of a lane's type into a sum that fits."""
    limit = 2 ** (32 // depth - 1)
    parts = [np.clip(weights, -limit, limit - 1)]
    return parts + _byte_parts(rest, depth) if (rest := weights - parts[0]).any() else parts


def _input_rows(layer: "DepthwiseConv2D", band_rows: int) -> NDArray[np.intp]:
    """Give the input row under each kernel row, for each of a band's output rows."""
    outputs, taps = np.arange(band_rows), np.arange(layer.kernel_size[0])
    return np.add.outer(outputs * layer.stride[0], taps * layer.dilation[0])


def _cheapest_band(layer: "DepthwiseConv2D", depth: int) -> int:
    """More rows share the zips, but every row pays a dot product for every group."""

    def cost(band_rows: int) -> float:
        groups = round_up(len(set(_input_rows(layer, band_rows).flat)), depth)
        return groups * (layer.kernel_size[1] + ZIP_COST * layer.stride[1] / band_rows / 2)

    return min(range(1, min(depth, (layer.tile or (depth,))[0]) + 1), key=cost)


def _weights_by_row(
    layer: "DepthwiseConv2D", band_rows: int, depth: int
) -> tuple[list[int], NDArray[np.int64]]:
    """List the input rows to zip, and give weights as [band row, group, col, channel, depth]."""
    under = _input_rows(layer, band_rows)
    distinct: list[int] = np.unique(under).tolist()
    parts = _byte_parts(layer.centred_weights(), depth)
    rows = distinct * len(parts)
    rows += rows[-1:] * (-len(rows) % depth)
    weights = np.zeros((band_rows, len(rows), *layer.weights.shape[1:]), np.int64)
    slots = np.searchsorted(distinct, under)
    for index, part in enumerate(parts):
        weights[np.arange(band_rows)[:, None], slots + index * len(distinct)] = part
    return rows, np.moveaxis(weights.reshape(band_rows, -1, depth, *weights.shape[2:]), 2, -1)


def _shift_last_row(weights: NDArray[np.int64]) -> NDArray[np.int64]:
    """Move the corner taps of a 3×3 kernel's last row to the spare byte, for the fused passes."""
    last = weights[0, -1]  # [col, channel, depth]
    last[0, :, -1], last[1, :, -1] = last[0, :, -2], last[2, :, -2]
    last[::2, :, -2] = 0
    return weights


def _lanes(taps: NDArray[Any]) -> NDArray[np.int32]:
    """Pack the last axis into one 32-bit lane."""
    return taps.astype(f"i{4 // taps.shape[-1]}", order="C").view(np.int32)


def _scales_down(layer: "DepthwiseConv2D", dtype: np.dtype[Any]) -> NDArray[np.bool_]:
    """Say for which channels the kernel's quicker `rescale_down` is exact."""
    ends = np.array(layer.accumulator_range(dtype))
    largest = np.abs(ends).max(0)
    small = (largest < 2**30) & (largest * layer.float_multipliers < 32000)
    if layer.rounding == "float":
        return small & (layer.float_multipliers <= 1)
    multipliers, shifts = kernel_rescale(layer)
    if layer.rounding == "double":
        # AVX-512 reads a sign from the top byte, and so is up to 128 out on a product past 2**24.
        # That is harmless if the output has saturated by then, or is never near a step.
        slack = np.array([[-256], [256]])
        codes = np.rint(np.ldexp(np.ldexp(ends * 1.0 * multipliers, -31) + slack, -shifts))
        small &= (largest < 2**23) | (shifts <= 15) | (codes[0] == codes[1])
    return small & (shifts >= 1)


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
