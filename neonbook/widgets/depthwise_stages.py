"""The depthwise lesson's close-ups: the packed parameters, and one accumulator's requantisation."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from neonbook.lanes.flow import Flow, Lane
from neonbook.lanes.recorder import trace
from neonbook.operators.depthwise import DepthwiseConv2D
from neonbook.operators.depthwise_widening import GROUP, record_channels
from neonbook.operators.quantisation import ROUNDINGS, Quant
from neonbook.pictures import palette, panels
from neonbook.pictures.plots import Plot
from neonbook.pictures.readings import reading
from neonbook.pictures.svg import Picture
from neonbook.widgets.explorer import Explorer, control
from neonbook.widgets.stepper import View

_FIELDS = {
    "bias": palette.ACCUMULATOR,
    "multiplier": palette.OUTPUT,
    "−shift": palette.blend(palette.OUTPUT),
}
_BYTES_ACROSS = 16
_ORDINALS = ("lowest", "second", "third", "highest")
_ZERO_POINT = 100
_ACCUMULATORS = range(-24, 25)
_ROLES = {
    "vmlal_s16": "the finished sum",
    "vqshlq_s32": "shift left, if M is large",
    "vqrdmulhq_s32": "multiply by the Q31 fraction, and round",
    "vqdmulhq_s32": "multiply by the Q31 fraction, and truncate",
    "vandq_s32": "negative, with a right shift to come?",
    "vsraq_n_s32": "if so, take 1",
    "vrshlq_s32": "shift right, ties going up",
    "vcvtq_f32_s32": "convert to float",
    "vmulq_f32": "multiply by M",
    "vcvtnq_s32_f32": "round, ties going to even",
    "vqaddq_s32": "add the zero point",
    "vmaxq_s32": "clamp from below",
    "vminq_s32": "clamp from above",
    "vst1_u8": "the stored byte",
}


class Slot(NamedTuple):
    """What one byte of the packed buffer belongs to."""

    row: int  # of the parameters: the three fields, and then the taps
    channel: int


def packed_slots(layer: DepthwiseConv2D) -> list[Slot]:
    """Return the slot of each byte of `layer.packed_parameters()`."""
    sizes = [4] * len(_FIELDS) + [1] * (layer.weights.size // layer.channels)
    return [
        Slot(row, channel)
        for channels in record_channels(layer.channels)
        for row, size in enumerate(sizes)
        for channel in range(channels.start, channels.stop)
        for _ in range(size)
    ]


def packing_explorer(layer: DepthwiseConv2D) -> Explorer:
    """Follow each byte of a small layer's parameters into the packed buffer and a register."""
    layer = layer.replace(kernel="widening", padding="valid", dilation=1, rounding="double")
    shape = (*layer.kernel_size, layer.channels // layer.depth_multiplier)
    x = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    flow = Flow(trace(layer, x))
    packed, slots = layer.packed_parameters(), packed_slots(layer)
    taps = layer.weights.reshape(-1, layer.channels)
    parameters = np.vstack([layer.bias, layer.multipliers, -layer.shifts, taps])
    names = [*_FIELDS, *(f"weight {i},{j}" for i, j in np.ndindex(layer.kernel_size))]
    colours = [*_FIELDS.values(), *[palette.WEIGHTS] * len(taps)]
    fills = np.array([palette.blend(colour) for colour in colours])

    def draw(byte: int) -> Iterator[Any]:
        row, channel = slots[byte]
        mine = [i for i, slot in enumerate(slots) if slot == slots[byte]]
        step, lane = _first_load(flow, byte)
        yield [
            _parameters(parameters, names, fills, slots[byte]),
            _buffer(packed, [fills[slot.row] for slot in slots], byte),
        ]
        part = f"the {_ORDINALS[byte - mine[0]]} byte of " if len(mine) > 1 else ""
        yield (
            f"Byte {byte} is {part}channel {channel}'s {names[row]}, {parameters[row, channel]}. "
            f"Step {step} loads it into lane {lane}."
        )
        yield View(flow.trace, step, lane, "hex")

    return Explorer("the packed parameters", draw, byte=control("byte", range(len(packed)), 32))


def _parameters(values: np.ndarray, names: list[str], fills: np.ndarray, slot: Slot) -> Picture:
    labels = values.astype(str)
    labels[1] = np.char.mod("%.2f", values[1] / 2**31)  # the multipliers, read as Q31
    box = (slot.row, slot.channel, 1, 1, palette.INK)
    cells = panels.grid(labels, fills=fills[:, None], cell=(40, 18), boxes=[box])
    return panels.captioned(panels.with_row_names(cells, names), "Parameters: a column a channel")


def _buffer(packed: np.ndarray, fills: list[str], byte: int) -> Picture:
    spare = -len(packed) % _BYTES_ACROSS
    labels = np.reshape([f"{value:02x}" for value in packed] + [""] * spare, (-1, _BYTES_ACROSS))
    box = (*divmod(byte, _BYTES_ACROSS), 1, 1, palette.INK)
    fills_ = np.reshape(fills + ["none"] * spare, labels.shape)
    cells = panels.grid(labels, fills=fills_, cell=(22, 18), boxes=[box])
    offsets = range(0, len(packed), _BYTES_ACROSS)
    return panels.captioned(panels.with_row_names(cells, offsets), "The packed buffer, in hex")


def _first_load(flow: Flow, byte: int) -> tuple[int, int]:
    """Return the step that first loads a byte of the packed buffer, and the lane that gets it."""
    cell = next(n for n in flow.lanes if n.name == "records" and n.index == (byte,))
    lane = flow.lanes[min(flow.descendants(cell) - {cell.id})]
    return lane.step, lane.index[0]


def requantisation_explorer() -> Explorer:
    """Follow one accumulator through the widening kernel, from its last sum to its stored byte."""
    plot = Plot(
        "output code against accumulator",
        (300, 250),
        xlabel="accumulator",
        ylabel="output code",
        xlim=(_ACCUMULATORS[0], _ACCUMULATORS[-1]),
        ylim=(_ZERO_POINT - 9, _ZERO_POINT + 9),
        yticks=range(_ZERO_POINT - 8, _ZERO_POINT + 9, 4),
    )

    def draw(accumulator: int, M: float, rounding: str, relu: bool) -> Iterator[Any]:
        # With one weight of 1 and an input scale of 1, the accumulator is the centred input.
        layer = DepthwiseConv2D(
            np.ones((1, 1, GROUP), np.int8),
            input_quant=Quant(1.0, 128),
            weight_scales=M,
            output_quant=Quant(1.0, _ZERO_POINT),
            activation="relu" if relu else None,
            rounding=rounding,
            kernel="widening",
        )
        x = (128 + accumulator + np.arange(GROUP)).astype(np.uint8)
        recorded = trace(layer, x[None, None])
        view = View(recorded)
        path = _path_to_memory(view.flow)
        view.step, view.chosen = path[1].step, path[-1]
        yield [_path_table(view.flow, path), _staircase(plot, layer, accumulator)]
        yield view

    return Explorer(
        "requantisation",
        draw,
        accumulator=control("accumulator", _ACCUMULATORS, -6),
        M=control("M", [0.1, 0.25, 0.3, 0.5, 3], 0.25),
        rounding=list(ROUNDINGS),
        relu=False,
    )


def _path_to_memory(flow: Flow) -> list[Lane]:
    """Return the lanes between lane 0's finished sum and the byte that is stored for it."""
    names = [step.name for step in flow.trace.steps]
    total, stored = flow.made_by(names.index("vmlal_s16"))[0], flow.made_by(len(names) - 1)[0]
    path = [flow.lanes[id] for id in sorted(flow.descendants(total) & flow.ancestors(stored))]
    return [lane for lane in path if not lane.copied or lane is stored]


def _path_table(flow: Flow, path: list[Lane]) -> Picture:
    rows = []
    for lane in path:
        name = flow.trace.steps[lane.step].name
        rows.append((lane.step, name, _ROLES.get(name, ""), reading(lane.data, lane.dtype)))
    return panels.table(["step", "intrinsic", "", "lane 0"], rows, marked=[0, len(rows) - 1])


def _staircase(plot: Plot, layer: DepthwiseConv2D, accumulator: int) -> Picture:
    sums = np.array(_ACCUMULATORS)
    codes = layer(np.repeat(128 + sums, GROUP).astype(np.uint8).reshape(1, -1, GROUP))[0, :, 0]
    with plot.redraw() as axes:
        axes.plot(sums, _ZERO_POINT + sums * layer.weight_scales[0], ":", color=palette.GREY)
        axes.step(sums, codes, "-", where="mid", color=palette.OUTPUT)
        axes.plot(accumulator, codes[sums == accumulator], "o", color=palette.ACCUMULATOR)
    return plot.picture
