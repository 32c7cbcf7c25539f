"""Tiles over an image, live registers through a trace, and the roofline."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from neonbook.lanes.costs import ARM_REGISTERS, Origin
from neonbook.operators.integers import round_up
from neonbook.pictures import palette, panels
from neonbook.pictures.svg import Picture

_MAP_SIDE = 190
# A depthwise kernel's values, by the buffers that they come from: label, colour and hatch.
_HELD = {
    Origin({"records"}): ("parameters", palette.WEIGHTS, ""),
    Origin({"x"}): ("pixels", palette.INPUT, "//"),
    Origin({"records", "x"}): ("sums", palette.ACCUMULATOR, ""),
    Origin(): ("constants", palette.PADDING, ".."),
}
_MARKERS = "os^D"


class Run(NamedTuple):
    """One timed call of a layer."""

    layer: str
    kernel: str
    tile: str
    products: int  # multiply-adds
    size: int  # the bytes of its input, weights and output
    seconds: float

    @property
    def intensity(self) -> float:
        """Multiply-adds for each byte."""
        return self.products / self.size

    @property
    def rate(self) -> float:
        """Multiply-adds a second."""
        return self.products / self.seconds


def padding_waste(side: int, tile: tuple[int, int]) -> float:
    """Give the share of whole tiles' outputs that falls outside a square image.

    Examples
    --------
    >>> padding_waste(7, (2, 2)) == 15 / 64
    True
    """
    return 1 - side**2 / (round_up(side, tile[0]) * round_up(side, tile[1]))


def tiling(side: int, tile: tuple[int, int]) -> Picture:
    """Draw whole tiles over a square output, with a × in each cell that hangs over its edge."""
    shape = round_up(side, tile[0]), round_up(side, tile[1])
    outside = np.indices(shape).max(axis=0) >= side
    corners = np.ndindex(shape[0] // tile[0], shape[1] // tile[1])
    return panels.grid(
        np.where(outside, "×", ""),
        f"Tiles over {side}×{side} outputs",
        fills=np.where(outside, palette.CONSTANT, palette.blend(palette.OUTPUT)),
        cell=(_MAP_SIDE / max(shape),) * 2,
        boxes=[(row * tile[0], column * tile[1], *tile, palette.INK) for row, column in corners],
    )


def draw_live_registers(axes: Axes, live: list[Counter[Origin]]) -> None:
    """Stack up what a depthwise tile holds, from its first step (0) to its last (1)."""
    progress, below = np.linspace(0, 1, len(live)), np.zeros(len(live))
    for origin, (label, colour, hatch) in _HELD.items():
        above = below + [counts[origin] for counts in live]
        band = axes.fill_between(progress, below, above, label=label, hatch=hatch, linewidth=0)
        band.set(facecolor=palette.blend(colour, share=0.25), edgecolor="white")
        below = above
    axes.axhline(ARM_REGISTERS, color=palette.WRONG, linestyle="--", label="Arm has 32")
    axes.legend(loc="upper right", fontsize=8, labelspacing=0.2, reverse=True)


def draw_roofline(
    axes: Axes, runs: list[Run], chosen: Run, peaks: dict[str, float], copies: dict[str, float]
) -> None:
    """Draw runs under their roofs, in billions a second, on axes whose limits are set.

    `peaks` has each kernel's best multiply-adds a second, and `copies` some bytes a second.
    """
    left, right = axes.get_xlim()
    top = max(peaks.values())
    for (label, speed), dash in zip(copies.items(), ("-", ":"), strict=False):
        ends = np.array([left, top / speed])
        label = f"{label}: {speed / 1e9:.0f} GB/s"
        axes.plot(ends, ends * speed / 1e9, color=palette.GREY, linestyle=dash, label=label)
    for index, (kernel, peak) in enumerate(peaks.items()):
        look: dict[str, Any] = {
            "color": palette.SERIES[index],
            "marker": _MARKERS[index],
            "fillstyle": "none",
        }
        start = max(left, peak / max(copies.values()))
        label = f"{kernel}: at best {peak / 1e9:.3g}"
        (roof,) = axes.plot([start, right], [peak / 1e9] * 2, label=label, **look)
        roof.set(linestyle=palette.DASHES[index], markevery=[])  # its marker is for the legend
        points = [(run.intensity, run.rate / 1e9) for run in runs if run.kernel == kernel]
        axes.plot(*zip(*points, strict=True), linestyle="none", markersize=5, **look)
    axes.annotate(
        f"{chosen.tile} tile",
        (chosen.intensity, chosen.rate / 1e9),
        (16, -20),
        textcoords="offset points",
        arrowprops={"arrowstyle": "->", "color": palette.GREY},
        fontweight="bold",
    )
    axes.legend(loc="lower right", fontsize=8, ncols=2, columnspacing=1)
