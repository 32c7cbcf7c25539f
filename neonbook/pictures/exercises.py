"""An exercise's arrays: the example to aim for, or an answer beside the right one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from neonbook.operators.arrays import Array
from neonbook.pictures import palette, panels
from neonbook.pictures.steps import WIDTH
from neonbook.pictures.svg import Picture, beside, stack

Origin = tuple[str, int]  # an array's name, and a flat position in it

_CELL_HEIGHT = 20
_GAP = 22
_MOST_ROWS = 12


def example(
    inputs: Mapping[str, Array],
    numbers: Mapping[str, float],
    wanted: Array,
    origins: Sequence[Sequence[Origin]],
) -> Picture:
    """Draw the inputs and the wanted output, which takes the colours of its `origins`."""
    colours = _colours(inputs)
    fills = [_fill({colours[name][at] for name, at in each}) for each in origins]
    moved = (at for at, each in enumerate(origins) if each and each[0][1] != at)
    chosen = next(moved, min(1, wanted.size - 1))
    settings = "".join(f", {name} = {value}" for name, value in numbers.items())
    words = f"The example{settings}. The outlined output is made from the outlined inputs."
    words += " Grey is padding, or a tail." * (palette.CONSTANT in fills)
    grids = _input_grids(inputs, origins[chosen])
    output = _grid(f"out: {wanted.dtype}", _labels(wanted), fills, [chosen])
    return _page(words, [*grids, output], "the example's inputs and output")


def mistake(
    inputs: Mapping[str, Array],
    wanted: Array,
    got: Array,
    wrong: Array,
    blank: Array,
    sources: Sequence[Origin],
) -> Picture:
    """Draw the first `wrong` element, and the `sources` that the answer made it from."""
    first = [int(wrong.argmax())]
    labels = np.where(blank, "·", _labels(got))
    labels = np.where(wrong & ~blank, np.char.add(labels, "✗"), labels)
    fills = np.where(wrong, palette.blend(palette.WRONG), palette.CONSTANT).ravel()
    width = max(map(len, [*labels.flat, *_labels(wanted).flat]))
    right = [palette.blend(palette.OUTPUT)] * wanted.size
    pair = [
        _grid(f"wanted: {wanted.dtype}", _labels(wanted), right, first, width),
        _grid(f"your out: {got.dtype}", labels, fills, first, width),
    ]
    # One row goes above the other, so that lanes line up.
    grids = [*_input_grids(inputs, sources), *([stack(pair, 6)] if wanted.ndim == 1 else pair)]
    words = "The first wrong value is outlined" + ", as are the inputs it came from" * bool(sources)
    words += "." + " A dot was never written." * bool(blank.any())
    return _page(words, grids, "the first wrong lane, and where it came from")


def _interleaved(array: Array) -> bool:
    """Whether it is a long run of short groups, such as the channels of pixels."""
    return array.ndim == 2 and array.shape[1] <= 4 and len(array) > 8


def _colours(inputs: Mapping[str, Array]) -> dict[str, list[str]]:
    """A colour for each element: one for each row of each array, or for each channel."""
    colours, used = {}, 0
    for name, array in inputs.items():
        rows = np.indices(array.shape)[int(_interleaved(array))].ravel() * (array.ndim > 1)
        colours[name] = [palette.ORIGINS[(used + row) % len(palette.ORIGINS)] for row in rows]
        used += rows.max() + 1
    return colours


def _fill(colours: set[str]) -> str:
    return palette.MIXED if len(colours) > 1 else next(iter(colours), palette.CONSTANT)


def _labels(array: Array) -> Array:
    words = [f"{value:.4g}" if array.dtype.kind == "f" else str(value) for value in array.flat]
    return np.reshape(words, array.shape)


def _input_grids(inputs: Mapping[str, Array], marked: Sequence[Origin]) -> list[Picture]:
    colours = _colours(inputs)
    return [
        _grid(f"{name}: {a.dtype}", _labels(a), colours[name], [i for n, i in marked if n == name])
        for name, a in inputs.items()
    ]


def _grid(
    name: str, labels: Array, fills: Iterable[str], marked: list[int], width: int = 0
) -> Picture:
    """Lay out an array in rows that fit the page. A tall one shows the rows from `marked` on."""
    cell = 6.6 * max(width, 3, *map(len, labels.flat)) + 9
    shape, fit = labels.shape, int((WIDTH - 70) // cell)
    row = labels.size if _interleaved(labels) else shape[-1]
    if labels.ndim > 2 and row * shape[-2] <= fit:
        row *= shape[-2]
    group = shape[-1] if _interleaved(labels) else 4
    columns = row if row <= fit else group * 2 ** int(np.log2(fit // group))
    starts = [
        first + offset for first in range(0, labels.size, row) for offset in range(0, row, columns)
    ]
    top = max((i for i, start in enumerate(starts) if start <= min(marked, default=0)), default=0)
    top = max(0, min(top, len(starts) - _MOST_ROWS))
    shown = starts[top : top + _MOST_ROWS]
    # Each line stops at the end of its row; -1 picks the blank that is appended below.
    at = np.add.outer(shown, np.arange(columns))
    at[at // row != at[:, :1] // row] = -1
    boxes = [(r, c, 1, 1, palette.INK) for r, c in np.argwhere(np.isin(at, marked))]
    words, colours = np.append(labels, "")[at], np.append(list(fills), "none")[at]
    cells = panels.grid(words, fills=colours, cell=(cell, _CELL_HEIGHT), boxes=boxes)
    if len(starts) > 1:
        indices = [",".join(map(str, np.unravel_index(start, shape))) for start in shown]
        cells = panels.with_row_names(cells, [f"[{index}]" for index in indices])
    part = ", in part" * (len(shown) < len(starts))
    return panels.captioned(cells, f"{name}{list(shape)}{part}")


def _page(words: str, grids: list[Picture], alt: str) -> Picture:
    shelves: list[list[Picture]] = [[]]
    for grid in grids:
        if shelves[-1] and sum(each.width + _GAP for each in shelves[-1]) + grid.width > WIDTH:
            shelves.append([])
        shelves[-1].append(grid)
    page = stack([panels.note(words), *(beside(shelf, _GAP) for shelf in shelves)], 6)
    return replace(page, alt=alt)
