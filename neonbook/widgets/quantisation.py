"""The explorers of the quantisation lesson."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.operators.quantisation import ROUNDINGS, Quant, split_multiplier
from neonbook.pictures import palette, panels
from neonbook.pictures.plots import Plot
from neonbook.pictures.registers import register_picture
from neonbook.pictures.svg import Picture, stack
from neonbook.reference.depthwise import requantise, requantise_float
from neonbook.widgets.explorer import Explorer, control

_SUMS_SHOWN = 12


def code_explorer() -> Explorer:
    """Quantise a wave that runs from −1 to 3, with any scale and zero point."""
    time = np.linspace(0, 1, 400)
    real = 1 - 2 * np.cos(2 * np.pi * time)
    plot = Plot("a wave and its codes", (440, 250), ylabel="real value", xlim=(0, 1), xticks=[])

    def draw(scale: float, zero_point: int) -> list[list[Picture]]:
        quant = Quant(scale, zero_point)
        codes = quant.quantise(real, np.uint8)
        back, (low, high) = quant.dequantise(codes), quant.dequantise([0, 255])
        clipped = (real < low - scale / 2) | (real > high + scale / 2)
        with plot.redraw() as axes:
            axes.plot(time, real, ":", color=palette.INPUT, label="real")
            axes.plot(time, back, "-", color=palette.OUTPUT, label="from its code")
            axes.fill_between(time, real, back, clipped, color=palette.WRONG, alpha=0.4, hatch="//")
            axes.set_ylim(-1.3, 3.3)
            axes.legend(loc="upper left")
        facts = [
            ("codes 0 and 255 mean", f"{low:.2f} and {high:.2f}"),
            ("codes used", f"{len(np.unique(codes))} of 256"),
            ("values clipped", f"{clipped.mean():.0%}"),
            ("worst error", f"{np.abs(back - real).max():.4f}"),
        ]
        lanes = register_picture(codes[:: len(codes) // 16], "16 codes along the wave")
        return [[plot.picture, stack([panels.table(["", ""], facts), lanes], 20)]]

    scales = {f"1/{n}": 1 / n for n in (2, 4, 8, 16, 32, 48, 63, 96, 128)}
    return Explorer(
        "scale and zero point",
        draw,
        scale=control("scale", scales, 1 / 4, slider=True),
        zero_point=control("zero point", range(0, 256, 4), 0),
    )


def rounded(sums: ArrayLike, multiplier: float) -> np.ndarray:
    """Give the reference's `sums * multiplier`, a row for each of `ROUNDINGS`.

    Examples
    --------
    >>> rounded([5, -6, 10], 0.25).tolist()
    [[2, -2, 3], [2, -1, 3], [1, -1, 3], [1, -2, 2]]
    """
    return np.array(
        [
            requantise_float(sums, multiplier)
            if rounding == "float"
            else requantise(sums, *split_multiplier(multiplier), rounding)
            for rounding in ROUNDINGS
        ]
    )


def byte_sums(multiplier: float) -> np.ndarray:
    """List the sums whose scaled value is within ±127, the smallest first.

    Examples
    --------
    >>> byte_sums(0.25)[:5].tolist()
    [0, 1, -1, 2, -2]
    """
    sizes = np.arange(1, int(127 / multiplier) + 1)
    return np.concatenate([[0], np.stack([sizes, -sizes], axis=1).ravel()])


def rounding_explorer() -> Explorer:
    """Search for the sums on which the four roundings disagree."""

    def draw(M: float) -> Iterator[Any]:
        sums = byte_sums(M)
        results = rounded(sums, M)
        disputed = np.flatnonzero(np.ptp(results, axis=0))
        shown = np.sort(sums[disputed[:_SUMS_SHOWN]])
        yield [_side_by_side(shown, M), _pairs(sums, results)]
        yield (
            f"Of the {len(sums):,} sums that scale to within ±127, the four disagree on "
            f"{len(disputed):,} ({len(disputed) / len(sums):.2%}), "
            f"by at most {np.ptp(results, axis=0).max()}."
        )

    return Explorer("the four roundings", draw, M=[0.25, 0.3, 0.1, 0.0625, 0.0123, 0.0017])


def _side_by_side(sums: np.ndarray, multiplier: float) -> Picture:
    results = rounded(sums, multiplier)
    higher = results > results.min(axis=0)
    labels = np.char.add(results.astype(str), np.where(higher, "↑", "↓"))
    exact = [f"{value:.4g}" for value in sums * multiplier]
    shades = np.where(higher, *(palette.blend(palette.OUTPUT, share=s) for s in (0.45, 0.85)))
    top = np.repeat([[palette.blend(palette.ACCUMULATOR)], [palette.CONSTANT]], len(sums), axis=1)
    cells = panels.grid(
        np.vstack([sums.astype(str), exact, labels]), fills=np.vstack([top, shades]), cell=(42, 25)
    )
    named = panels.with_row_names(cells, ["sum", "sum × M", *ROUNDINGS])
    return panels.captioned(named, "The smallest sums on which they disagree")


def _pairs(sums: np.ndarray, results: np.ndarray) -> Picture:
    rows = []
    for (one, its), (other, others) in combinations(zip(ROUNDINGS, results, strict=True), 2):
        apart = sums[its != others]
        rows.append((f"{one}, {other}", apart[0] if len(apart) else "none"))
    return panels.table(["pair", "sum"], rows, "The first sum that tells two apart")
