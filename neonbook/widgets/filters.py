"""The explorers of the filters lesson."""

from collections.abc import Iterator
from typing import Any

import ipywidgets
import numpy as np

from neonbook.lanes.tiles import trace_tile
from neonbook.operators.arrays import Array
from neonbook.operators.filter_taps import BORDERS, default_scale, sum_range
from neonbook.operators.filters import filter2d, horizontal_pass, sep_filter2d, vertical_pass
from neonbook.pictures import palette, panels
from neonbook.pictures.filters import saturation_map, window_sum
from neonbook.reference import filters as reference
from neonbook.widgets.explorer import Explorer, control
from neonbook.widgets.image_source import ImageSource
from neonbook.widgets.stepper import View
from neonbook.widgets.taps_editor import PRESETS, TapsEditor

_PLACES = {f"{percent}%": percent / 100 for percent in range(0, 101, 2)}
_ROWS = {
    "1 4 6 4 1": [1, 4, 6, 4, 1],
    "−1 −2 0 2 1": [-1, -2, 0, 2, 1],
    "−1 −2 8 −2 −1": [-1, -2, 8, -2, -1],
}
# The taps, the intrinsic at which the stepper opens, and what it is about to do.
_ROUTES = {
    "sharpen": (
        PRESETS["sharpen"](3, 3),
        "vdotq_s32",
        "Not separable: each lane holds three neighbours, and one dot product does a row of taps.",
    ),
    "Gaussian": (
        PRESETS["Gaussian"](3, 3),
        "vmlaq_s16",
        "Separable, and the whole sum fits 16 bits: eight lanes go down each column.",
    ),
    "box": (
        PRESETS["box"](3, 3),
        "vsubq_s16",
        "Every tap is 1: a running sum gains the row that enters, and loses the row that leaves.",
    ),
    "large": (
        np.outer([90, 301, 90], [20, 41, 20]),
        "vmlal_laneq_s16",
        "Separable, but only a row's sum fits 16 bits: the column widens to 32.",
    ),
}


def photograph_explorer() -> Explorer:
    """Filter a photograph with any taps, and show where it saturates and how one pixel is made."""

    def draw(
        image: Array, taps: list[list[int]], down: float, across: float, **options: Any
    ) -> Iterator[Any]:
        kernel, limits = np.array(taps), np.iinfo(options["dtype"])
        result = filter2d(image, kernel, **options)
        if not result.size:
            raise ValueError("No window fits inside so small an image; choose another border.")
        quotients = _quotients(image, kernel, options)
        below, above = quotients < limits.min, quotients > limits.max
        y, x = (
            round(share * (n - 1))
            for share, n in zip((down, across), result.shape[:2], strict=True)
        )
        box = (y - 3, x - 3, 7, 7, palette.OUTPUT)
        reach = max(-int(result.min()), int(result.max()), 1)
        signed = limits.min < 0
        caption = f"Output: grey is 0, white {reach}" if signed else "Output"
        yield [
            panels.image(image, "Input"),
            panels.image(result, caption, limits=(-reach, reach) if signed else None, boxes=[box]),
            saturation_map(below, above, (limits.min, limits.max)),
        ]
        yield _one_pixel(image, kernel, result, y, x, options)
        yield f"{below.mean():.1%} of the values saturate low, and {above.mean():.1%} high."

    scale = ipywidgets.IntText(0, description="scale")
    scale.layout.width = "130px"
    return Explorer(
        "a filtered photograph",
        draw,
        image=ImageSource(max_side=280),
        taps=TapsEditor("sharpen"),
        scale=scale,
        dtype=["uint8", "int16"],
        border=list(BORDERS),
        border_value=control("constant", range(256)),
        down=control("down", _PLACES, slider=True),
        across=control("across", _PLACES, 0.5, slider=True),
    )


def _quotients(image: Array, kernel: Array, options: dict[str, Any]) -> Array:
    """Give the values before they saturate. The slow reference is needed only beyond int16."""
    wider: dict[str, Any] = options | {"dtype": np.int16}
    values = filter2d(image, kernel, **wider)
    if options["dtype"] == "uint8" or -(2**15) < values.min() <= values.max() < 2**15 - 1:
        return values
    pixels = reference.padded(image, kernel.shape, options["border"], options["border_value"])
    sums = reference.window_sums(pixels, kernel)
    return reference.divided(sums, options["scale"] or default_scale(kernel))


def _one_pixel(
    image: Array, kernel: Array, result: Array, y: int, x: int, options: dict[str, Any]
) -> list[Any]:
    plane, border = np.atleast_3d(image)[..., 0], options["border"]
    window = np.s_[y : y + kernel.shape[0], x : x + kernel.shape[1]]
    pixels = reference.padded(plane, kernel.shape, border, options["border_value"])[window]
    marks = "undefined" if border == "undefined" else "constant"
    outside = reference.padded(np.zeros_like(plane), kernel.shape, marks, 1)[window]
    total, scale = (pixels * kernel).sum(), options["scale"] or default_scale(kernel)
    steps = [
        ["sum", total],
        [f"÷ {scale}, toward zero", reference.divided(total, scale)],
        [f"saturated to {result.dtype}", np.atleast_3d(result)[y, x, 0]],
    ]
    caption = f"{'Red' if image.ndim == 3 else 'Pixels'} for output [{y}, {x}]"
    return [*window_sum(pixels, outside, kernel, caption), panels.table(["step", "value"], steps)]


def route_explorer() -> Explorer:
    """Step through one tile of the tuned kernel, for taps that take each of its main routes."""
    image = np.random.default_rng(5).integers(0, 100, (6, 18), np.uint8)

    def draw(taps: str) -> Iterator[Any]:
        kernel, step, words = _ROUTES[taps]
        yield [panels.grid(kernel, fills=palette.blend(palette.WEIGHTS), cell=(44, 18)), words]
        trace = trace_tile(filter2d, image, kernel, border="undefined", at=(0, 0))
        yield View(trace, step=step, lane=0)

    return Explorer("the tuned kernel", draw, taps=list(_ROUTES))


def intermediate_explorer() -> Explorer:
    """Force a type on the sums between the two passes, and show what wraps."""
    image, col = panels.photograph(220, grey=True), [1, 4, 6, 4, 1]

    def draw(row: list[int], gain: int, intermediate: str) -> Iterator[Any]:
        taps = gain * np.array(row)
        scale = default_scale(taps) * sum(col) if sum(row) else gain * sum(col)
        sums = horizontal_pass(image, taps)
        forced = sums.astype(intermediate)
        low, high = sum_range(taps)
        kinds = [np.iinfo(kind) for kind in (np.uint16, np.int16, np.int32)]
        rows = [[k.dtype, "safe" if k.min <= low and high <= k.max else "may wrap"] for k in kinds]
        chosen = [k.dtype for k in kinds].index(forced.dtype)
        yield [
            panels.image(sep_filter2d(image, taps, col, scale=scale), "The right answer"),
            panels.image(vertical_pass(forced, col, scale=scale), f"Through {intermediate}"),
            panels.table(["type", "verdict"], rows, f"Sums: {low:,} to {high:,}", marked=[chosen]),
        ]
        yield (
            f"The row is {taps.tolist()}, for which horizontal_pass chooses {sums.dtype}. "
            f"In {intermediate}, {np.mean(forced != sums):.1%} of this image's sums wrap."
        )

    return Explorer(
        "the intermediate",
        draw,
        row=_ROWS,
        gain=control("gain", (1, 4, 8, 12, 16, 20, 32, 64), 12),
        intermediate=control("intermediate", ["uint16", "int16", "int32"], "int16"),
    )
