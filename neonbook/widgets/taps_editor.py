"""A control that holds a filter's taps: chosen from presets, typed into a grid, or pasted."""

from collections.abc import Callable
from math import comb
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as widgets
import numpy as np
import traitlets

from neonbook.inputs.taps import parse_taps
from neonbook.operators.arrays import Array
from neonbook.operators.filter_calls import frozen
from neonbook.operators.filter_taps import SIDES
from neonbook.pictures import palette
from neonbook.pictures.svg import escape
from neonbook.widgets.explorer import control

_OWN = "your own"


def _binomial(length: int) -> list[int]:
    return [comb(length - 1, i) for i in range(length)]


def _sobel(rows: int, cols: int) -> Array:
    slope = np.convolve(_binomial(cols - 2), [-1, 0, 1]) if cols > 1 else [1]
    return np.outer(_binomial(rows), slope)


def _sharpen(rows: int, cols: int) -> Array:
    """Three times the pixel, less twice the mean of its window."""
    taps = np.full((rows, cols), -2)
    taps[rows // 2, cols // 2] += 3 * rows * cols
    return taps


def _motion(rows: int, cols: int) -> Array:
    taps, length = np.zeros((rows, cols), int), max(rows, cols)
    down, across = (np.linspace(0, side - 1, length).round().astype(int) for side in (rows, cols))
    taps[down, across] = 1
    return taps


PRESETS: dict[str, Callable[[int, int], Array]] = {
    "box": lambda rows, cols: np.ones((rows, cols), int),
    "Gaussian": lambda rows, cols: np.outer(_binomial(rows), _binomial(cols)),
    "Sobel": _sobel,
    "sharpen": _sharpen,
    "motion": _motion,
}


def _resized(taps: list[list[int]], rows: int, cols: int) -> Array:
    """Crop the taps about their centre, or surround them with zeros."""
    padded = np.pad(taps, max(SIDES) // 2)
    top, left = (len(padded) - rows) // 2, (len(padded[0]) - cols) // 2
    return padded[top : top + rows, left : left + cols]


class TapsGrid(anywidget.AnyWidget):
    """A number box for each tap."""

    _esm = Path(__file__).with_name("taps_grid.js")
    _css = f"""
        .nb-taps {{ display: inline-grid; gap: 2px; margin: 2px; }}
        .nb-taps input {{
            width: 3.8em; height: 20px; padding: 0; border: 0; border-radius: 2px;
            font: 12px Menlo, Consolas, "DejaVu Sans Mono", monospace; text-align: center;
            color: {palette.INK}; background: {palette.blend(palette.WEIGHTS)};
            appearance: textfield;
        }}
        .nb-taps input::-webkit-inner-spin-button {{ appearance: none; }}
        .nb-taps input:invalid {{ outline: 2px dashed {palette.WRONG}; }}
    """
    taps: Any = traitlets.List().tag(sync=True)


class TapsEditor(widgets.HBox):
    """Holds a kernel in `value`, as a list of rows. Text that cannot be read leaves it as it was.

    Examples
    --------
    >>> editor = TapsEditor("Sobel")
    >>> editor.rows.value = 1
    >>> editor.value
    [[-1, 0, 1]]
    >>> editor.pasted.value = "1 2 1; 2 4 2; 1 2 1"
    >>> editor.value, editor.rows.value, editor.preset.value
    ([[1, 2, 1], [2, 4, 2], [1, 2, 1]], 3, 'your own')
    """

    value: Any = traitlets.List()
    examples = ([[1]], [[0] * 3] * 3, [[32767] * 9] * 9, [[-1], [0], [1]])

    def __init__(self, preset: str, side: int = 3) -> None:
        self.preset = widgets.ToggleButtons(options=[*PRESETS, _OWN], value=preset)
        self.preset.description = "taps"
        self.rows, self.cols = (control(name, list(SIDES), side) for name in ("rows", "columns"))
        self.grid, self.status = TapsGrid(), widgets.HTML()
        self.pasted = widgets.Textarea(placeholder="or paste taps: 1 2 1; 2 4 2; 1 2 1", rows=1)
        self.pasted.layout.width = "100%"
        choices = [self.preset, self.rows, self.cols, self.pasted, self.status]
        bar = widgets.Box(choices, layout={"flex": "0 1 456px", "padding": "0 8px"})
        super().__init__([bar.add_class("nb-controls"), self.grid])
        self.layout = {"flex_flow": "row wrap", "align_items": "center", "width": "100%"}
        self._following = False
        self.observe(self._follow, "value")
        self._choose()
        for chooser in (self.preset, self.rows, self.cols):
            chooser.observe(self._choose, "value")
        self.grid.observe(self._edit, "taps")
        self.pasted.observe(self._paste, "value")

    def _choose(self, _change: object = None) -> None:
        if not self._following:
            name, shape = self.preset.value, (self.rows.value, self.cols.value)
            taps = _resized(self.value, *shape) if name == _OWN else PRESETS[name](*shape)
            self.value = taps.tolist()

    def _edit(self, change: Any) -> None:
        self.value = change.new

    def _paste(self, change: Any) -> None:
        self.status.value = ""
        try:
            if change.new.strip():
                taps = parse_taps(change.new)
                frozen("the taps", taps, 2)  # checks their shape
                self.value = taps.tolist()
        except ValueError as error:
            self.status.value = f'<span role="status">⚠ {escape(error)}</span>'

    def _follow(self, _change: object) -> None:
        """Make the grid and the buttons show `value`, whichever of them set it."""
        self._following, shape = True, np.shape(self.value)
        try:
            self.grid.taps, self.status.value = self.value, ""
            self.rows.value, self.cols.value = shape
            make = PRESETS.get(self.preset.value)
            if make and make(*shape).tolist() != self.value:
                self.preset.value = _OWN
        finally:
            self._following = False
