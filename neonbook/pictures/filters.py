"""Pictures of an image filter: where it saturates, and one window's arithmetic."""

import numpy as np
from matplotlib.colors import to_rgb

from neonbook.operators.arrays import Array
from neonbook.pictures import palette, panels
from neonbook.pictures.svg import Picture

_CELL = (34, 20)


def saturation_map(below: Array, above: Array, limits: tuple[int, int]) -> Picture:
    """Draw the pixels at which any channel passed a limit: dark below, and bright above."""
    dark, bright = (np.atleast_3d(passed).any(axis=2) for passed in (below, above))
    colours = (palette.CONSTANT, palette.INK, palette.WRONG)
    table = np.array([np.multiply(to_rgb(colour), 255) for colour in colours], np.uint8)
    caption = f"Black: under {limits[0]}. Orange: over {limits[1]}"
    return panels.image(table[np.where(bright, 2, dark)], caption)


def window_sum(pixels: Array, outside: Array, taps: Array, caption: str) -> list[Picture]:
    """Draw a window's pixels, with those of the border in brackets, and their products."""
    labels = np.where(outside, np.char.mod("(%d)", pixels), pixels.astype(str))
    fills = np.where(outside, palette.CONSTANT, palette.blend(palette.INPUT))
    products = palette.blend(palette.ACCUMULATOR)
    return [
        panels.grid(labels, caption, fills=fills, cell=_CELL),
        panels.grid(pixels * taps, "Each × its tap", fills=products, cell=_CELL),
    ]
