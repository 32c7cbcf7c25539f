"""The depthwise lesson's first explorer: a whole layer, on a photograph."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neonbook.lanes.tiles import trace_tile
from neonbook.operators.depthwise import DepthwiseConv2D
from neonbook.operators.quantisation import ROUNDINGS, Quant
from neonbook.operators.window import reach
from neonbook.pictures import palette, panels
from neonbook.pictures.plots import Plot
from neonbook.pictures.svg import Picture
from neonbook.widgets.explorer import Explorer, control
from neonbook.widgets.stepper import View

_REAL_RANGE = (-8, 8)  # what black and white stand for
_IMAGE_WIDTH = 180
_FILTERS = ("sharpen", "blur", "edges", "emboss")
_PLANES = 4  # red, green, blue and grey: with a copy for each filter, they fill a register
_FIRST_PRODUCT = {"dot": "vdotq_s32", "widening": "vmlal_s16"}
_ACTIVATIONS = {"none": None, "relu": "relu", "relu6": "relu6", "−4 to 2": (-4, 2)}


def _taps(name: str, side: int) -> np.ndarray:
    bell = np.hanning(side + 2)[1:-1]
    blur = np.outer(bell, bell) / bell.sum() ** 2
    same, sides = np.pad([[1.0]], side // 2), np.sign(np.arange(side) - side // 2)
    return {
        "sharpen": 3 * same - 2 * blur,
        "blur": blur,
        "edges": 8 * blur * sides,
        "emboss": same + 3 * blur * np.add.outer(sides, sides),
    }[name]


def _layer(size: int, weight_scale: int, **options: Any) -> DepthwiseConv2D:
    """Quantise each filter for each plane, `weight_scale` times more coarsely than need be."""
    real = np.stack([_taps(name, size) for name in _FILTERS], axis=-1).repeat(_PLANES, axis=-1)
    scales = weight_scale * np.abs(real).max((0, 1)) / 127
    return DepthwiseConv2D(np.rint(real / scales).astype(np.int8), weight_scales=scales, **options)


def layer_explorer() -> Explorer:
    """Run a layer on a photograph with the compiled kernel, and step through one of its tiles."""
    planes = np.dstack([panels.photograph(210), panels.photograph(210, grey=True)])
    pixels = np.tile(planes, len(_FILTERS))
    real = np.arange(256) / 16 + _REAL_RANGE[0]  # what each value of a pixel stands for
    plot = Plot(
        "a histogram of the output codes",
        (300, 236),
        title="Output codes, between the clamps",
        xlim=(-8, 263),
        ylim=(0.5, 2e5),
        yscale="log",
        xticks=[0, 64, 128, 192, 255],
        yticks=[1, 100, 10_000],
        yticklabels=["1", "100", "10,000"],
    )

    def draw(
        filter: str,
        input_scale: float,
        input_zero_point: int,
        output_scale: float,
        output_zero_point: int,
        tile_rows: int,
        tile_columns: int,
        step_at: float,
        **options: Any,
    ) -> Iterator[Any]:
        layer = _layer(
            input_quant=Quant(input_scale, input_zero_point),
            output_quant=Quant(output_scale, output_zero_point),
            tile=(tile_rows, tile_columns),
            **options,
        )
        x = layer.input_quant.quantise(real, np.uint8).take(pixels)
        first = _PLANES * _FILTERS.index(filter)
        shown = slice(first, first + 3)
        y = layer(x)[..., shown]
        if_double = layer.replace(rounding="double", kernel=None, tile=None)(x)[..., shown]
        row, column = int(step_at * y.shape[0]), int(step_at * y.shape[1])
        tile = (row - row % tile_rows, column - column % tile_columns, tile_rows, tile_columns)
        yield [
            _photograph(x[..., shown], layer.input_quant, "Input", _window(layer, x, tile)),
            _photograph(y, layer.output_quant, "Output", tile),
            _histogram(plot, y, layer.clamp(y.dtype)),
            _facts(layer, first, y, if_double),
        ]
        yield View(trace_tile(layer, x, at=(row, column, first)), _FIRST_PRODUCT[options["kernel"]])

    scales = {f"1/{n}" if n > 1 else "1": 1 / n for n in (64, 32, 16, 8, 4, 2, 1)}
    zero_points = (*range(0, 256, 16), 255)
    return Explorer(
        "a depthwise layer",
        draw,
        filter=list(_FILTERS),
        size=[3, 5],
        stride=[1, 2],
        padding=["same", "valid"],
        step_at=control("step at", {"face": 0.4, "corner": 0}),
        input_scale=control("input scale", scales, 1 / 16, slider=True),
        input_zero_point=control("input zero point", zero_points, 128),
        weight_scale=control("weight scale", {f"×{n}": n for n in (1, 4, 16, 64)}, slider=True),
        output_scale=control("output scale", scales, 1 / 16, slider=True),
        output_zero_point=control("output zero point", zero_points, 128),
        activation=_ACTIVATIONS,
        rounding=list(ROUNDINGS),
        kernel=list(_FIRST_PRODUCT),
        tile_rows=control("tile rows", range(1, 5), 2),
        tile_columns=control("tile columns", range(1, 5), 2),
    )


def _window(layer: DepthwiseConv2D, x: np.ndarray, tile: tuple[int, ...]) -> tuple[int, ...]:
    """Return the top, left, rows and columns of the input that a tile reads."""
    padding = layer.placement(*x.shape[:2]).padding
    corner = [tile[axis] * layer.stride[axis] - padding[axis] for axis in (0, 1)]
    return (*corner, *map(reach, layer.kernel_size, layer.stride, layer.dilation, tile[2:]))


def _photograph(codes: np.ndarray, quant: Quant, name: str, box: tuple[int, ...]) -> Picture:
    top, left, rows, columns = box
    return panels.image(
        quant.dequantise(codes),
        f"{name}, {codes.shape[0]}×{codes.shape[1]}",
        width=_IMAGE_WIDTH,
        limits=_REAL_RANGE,
        boxes=[(top, left, rows, columns, palette.OUTPUT)],
    )


def _histogram(plot: Plot, y: np.ndarray, clamp: tuple[int, int]) -> Picture:
    with plot.redraw() as axes:
        counts = np.bincount(y.ravel(), minlength=256)
        axes.fill_between(
            range(256), 0.5, np.maximum(counts, 0.5), step="mid", color=palette.OUTPUT
        )
        axes.vlines(clamp, 0.5, 2e5, colors=palette.WRONG, linestyles="dashed", linewidths=1)
    return plot.picture


def _facts(layer: DepthwiseConv2D, red: int, y: np.ndarray, if_double: np.ndarray) -> Picture:
    rows = [
        ("multiplier M", f"{layer.float_multipliers[red]:.3g}"),
        ("codes used", np.count_nonzero(np.bincount(y.ravel()))),
        ("on a clamp", f"{np.isin(y, layer.clamp(y.dtype)).mean():.1%}"),
        ("unlike double", np.count_nonzero(y != if_double)),
    ]
    return panels.table(["outputs", y.size], rows, " ")
