"""A matrix above its packed buffer, with the way that one element takes between them."""

import numpy as np
from numpy.typing import ArrayLike

from neonbook.operators.checks import whole_number
from neonbook.operators.reorder import interleave
from neonbook.pictures import palette, panels
from neonbook.pictures.svg import SANS, Picture, moved, text

MOST_CELLS = 1024
_CELL_WIDTH, _CELL_HEIGHT = 26, 20
_CELLS_A_LINE = 32
_MARGIN = 36  # holds the buffer's offsets
_CAPTION = 22


def packing(
    matrix: ArrayLike,
    interleave_by: int,
    block_by: int = 1,
    *,
    transposed: bool = False,
    follow: int | None = None,
) -> Picture:
    """Draw what `nb.interleave` does with these arguments.

    Each packed row has a colour, each tile an outline, and padding is a grey dot.

    Parameters
    ----------
    matrix, interleave_by, block_by, transposed
        As for `nb.interleave`. The buffer may have up to 1,024 elements.
    follow : int, optional
        The element to draw an arrow for, counted from 0 along the rows of `matrix`.

    Examples
    --------
    >>> packing([[1, 2], [3, 4]], 4, follow=1)
    <Picture: a matrix and its packed buffer>
    """
    matrix = np.asarray(matrix)
    values = interleave(matrix, interleave_by, block_by, transposed=transposed)
    if not 0 < values.size <= MOST_CELLS:
        raise ValueError(f"matrix must pack to 1 to {MOST_CELLS} elements, not {values.size}")
    # Packing the elements' own numbers tells where each went; padding comes out as 0.
    numbers = np.arange(1, matrix.size + 1).reshape(matrix.shape)
    came_from = interleave(numbers, interleave_by, block_by, transposed=transposed)
    rows = np.indices(matrix.shape)[int(transposed)].ravel()
    colours = np.array(palette.ORIGINS)[rows % len(palette.ORIGINS)]
    fills = np.append(palette.CONSTANT, colours)[came_from]
    labels = np.where(came_from, values.astype(str), "·")

    def as_stored(packed: np.ndarray) -> np.ndarray:
        padded = packed.swapaxes(1, 2).reshape(len(packed) * interleave_by, -1)
        return padded.T if transposed else padded

    tile = (block_by, interleave_by) if transposed else (interleave_by, block_by)
    above = _tiled(as_stored(labels), as_stored(fills), tile)
    tile_cells = interleave_by * block_by
    line = min(values.size, _CELLS_A_LINE // tile_cells * tile_cells or _CELLS_A_LINE)
    lines = _in_lines(labels, line, "")
    below = _tiled(lines, _in_lines(fills, line, "none"), (1, min(tile_cells, line)))

    top = _CAPTION + above.height + 24
    body = text(0, 14, f"Matrix {list(matrix.shape)}", font_family=SANS)
    body += text(0, top + below.height + 16, f"Buffer {list(values.shape)}", font_family=SANS)
    body += moved(_MARGIN, _CAPTION, above.body) + moved(_MARGIN, top, below.body)
    for row in range(len(lines)):
        body += text(_MARGIN - 4, top + row * _CELL_HEIGHT + 16, row * line, 10, text_anchor="end")
    if follow is not None:
        follow = whole_number("follow", follow, 0, matrix.size - 1)
        offset = int(np.argmax(came_from == follow + 1))
        start, end = divmod(follow, int(matrix.shape[1])), divmod(offset, line)
        body += _arrow(_corner(*start, _CAPTION), _corner(*end, top), top - 12)
    width = max(_MARGIN + max(above.width, below.width), 160)
    return Picture(body, width, top + below.height + _CAPTION, "a matrix and its packed buffer")


def _in_lines(cells: np.ndarray, length: int, blank: str) -> np.ndarray:
    return np.append(cells, [blank] * (-cells.size % length)).reshape(-1, length)


def _tiled(labels: np.ndarray, fills: np.ndarray, tile: tuple[int, int]) -> Picture:
    corners = np.argwhere(labels[:: tile[0], :: tile[1]] != "") * tile
    boxes = [(row, column, *tile, palette.GREY) for row, column in corners]
    return panels.grid(labels, fills=fills, cell=(_CELL_WIDTH, _CELL_HEIGHT), boxes=boxes)


def _corner(row: int, column: int, top: float) -> tuple[float, float]:
    return _MARGIN + 2 + column * _CELL_WIDTH, top + 2 + row * _CELL_HEIGHT


def _arrow(start: tuple[float, float], end: tuple[float, float], lane: float) -> str:
    """Ring two cells, given by their corners, and join them by way of the height `lane`."""
    rings = "".join(
        f'<rect x="{x:g}" y="{y:g}" width="{_CELL_WIDTH}" height="{_CELL_HEIGHT}" rx="5"/>'
        for x, y in (start, end)
    )
    # The line leaves by a corner and keeps to the edges of cells, so that it hides no number.
    x0, y0 = start[0] + _CELL_WIDTH, start[1] + _CELL_HEIGHT - 4
    x1, y1 = end[0], end[1] + 1
    path = f'<path d="M{x0:g} {y0:g}V{lane:g}H{x1:g}V{y1:g}m-4 -7l4 7l4 -7"/>'
    return "".join(
        f'<g fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round">'
        f"{rings}{path}</g>"
        for colour, width in (("#fff", 4), (palette.INK, 2))
    )
