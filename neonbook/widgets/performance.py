"""The explorers of the performance lesson."""

import platform
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from neonbook.lanes import costs
from neonbook.lanes.tiles import trace_tile
from neonbook.operators.backends import backend
from neonbook.operators.depthwise import DepthwiseConv2D
from neonbook.operators.window import Pair
from neonbook.pictures import panels
from neonbook.pictures.performance import (
    Run,
    draw_live_registers,
    draw_roofline,
    padding_waste,
    tiling,
)
from neonbook.pictures.plots import Plot
from neonbook.pictures.svg import Picture
from neonbook.widgets.explorer import Explorer, control


def whose_times() -> str:
    """Say what kind of processor the times come from."""
    machine = platform.machine()
    warning = "" if machine in ("aarch64", "arm64") else " They are not Arm times."
    return f"Times are from this {machine} machine, on the {backend()} back end.{warning}"


def tile_explorer(
    layer: DepthwiseConv2D, seconds: Callable[[DepthwiseConv2D, np.ndarray], float]
) -> Explorer:
    """Count and time each tile of the widening kernel. `seconds(layer, x)` does the timing."""
    plot = Plot(
        "live registers through one tile",
        (390, 236),
        title="Live registers",
        xlim=(0, 1),
        xticks=[0.04, 0.96],
        xticklabels=["start", "end"],
        xlabel="steps of one tile",
        yticks=range(0, 144, 16),
    )

    def pixels(side: int) -> np.ndarray:
        return np.random.default_rng(0).integers(0, 256, (side, side, layer.channels), np.uint8)

    @cache
    def counted(tile: Pair, stride: int) -> tuple[DepthwiseConv2D, Picture, list[tuple[str, str]]]:
        tiled = layer.replace(kernel="widening", tile=tile, stride=stride, padding="same")
        recorded = trace_tile(tiled, pixels(28), at=(*tile, 0))  # one that touches no padding
        live, results = costs.live_registers(recorded), recorded.result.size
        most = max(counts.total() for counts in live)
        with plot.redraw() as axes:
            draw_live_registers(axes, live)
            axes.set_ylim(0, 72 if most <= 48 else 144)  # with room for the legend
        return (
            tiled,
            plot.picture,
            [
                ("loads an output", f"{costs.loads(recorded).total() / results:.2f}"),
                ("instructions an output", f"{costs.instructions(recorded).total() / results:.2f}"),
                ("most live registers", str(most)),
            ],
        )

    def draw(rows: int, columns: int, stride: int, outputs: int) -> Iterator[Any]:
        tile = rows, columns
        tiled, registers, counts = counted(tile, stride)
        time = seconds(tiled, pixels(outputs * stride)) / (outputs**2 * layer.channels)
        facts = [
            *counts,
            ("padding waste", f"{padding_waste(outputs, tile):.0%}"),
            ("nanoseconds an output", f"{1e9 * time:.1f}"),
        ]
        yield [
            registers,
            tiling(outputs, tile),
            panels.table([f"{rows}×{columns} tile", ""], facts),
        ]
        yield whose_times()

    return Explorer(
        "tile sizes",
        draw,
        rows=control("tile rows", range(1, 5), 2),
        columns=control("tile columns", range(1, 5), 2),
        stride=[1, 2],
        outputs=control("image", {f"{side}×{side}": side for side in (7, 14, 28)}),
    )


def roof_over(run: Run, peak: float, copy: float) -> tuple[str, float]:
    """Name the lower of the two roofs over a run, and give its multiply-adds a second.

    Examples
    --------
    >>> roof_over(Run("3×3", "dot", "2×2", products=90, size=20, seconds=1), peak=100, copy=10)
    ('memory', 45.0)
    """
    return min(("memory", copy * run.intensity), ("arithmetic", peak), key=lambda roof: roof[1])


def roofline_explorer(
    runs: list[Run], peaks: dict[str, float], copies: dict[str, float]
) -> Explorer:
    """Put timed runs on a roofline.

    Parameters
    ----------
    runs : list of Run
    peaks : dict
        Each kernel's best multiply-adds a second.
    copies : dict
        The bytes a second of one or two plain copies. The first is as large as the runs' data.
    """
    rates = [run.rate / 1e9 for run in runs]
    plot = Plot(
        "a roofline",
        (600, 340),
        xscale="log",
        yscale="log",
        xlim=(0.25, 64),
        ylim=(min(rates) / 8, 2 * max(*rates, max(peaks.values()) / 1e9)),
        xticks=[0.5, 1, 2, 4, 8, 16, 32],
        xticklabels=["0.5", "1", "2", "4", "8", "16", "32"],
        xlabel="multiply-adds for each byte",
        ylabel="billions of multiply-adds a second",
    )

    def draw(layer: str, kernel: str, tile: str) -> Iterator[Any]:
        alike = [run for run in runs if (run.layer, run.kernel) == (layer, kernel)]
        index = [run.tile for run in alike].index(tile)
        with plot.redraw() as axes:
            draw_roofline(axes, runs, alike[index], peaks, copies)
        limit, roof = roof_over(alike[index], peaks[kernel], next(iter(copies.values())))
        yield [plot.picture, _times(alike, index, limit, roof)]
        yield whose_times()

    return Explorer(
        "the roofline",
        draw,
        layer=list(dict.fromkeys(run.layer for run in runs)),
        kernel=list(peaks),
        tile=list(dict.fromkeys(run.tile for run in runs)),
    )


def _times(runs: list[Run], chosen: int, limit: str, roof: float) -> Picture:
    rows = [(run.tile, f"{1e6 * run.seconds:,.0f}", f"{run.rate / roof:.0%}") for run in runs]
    return panels.table(
        ["tile", "µs", "of roof"], rows, f"The lower roof here: {limit}", marked=[chosen]
    )
