"""The explorers of the weight reorder lesson."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neonbook.operators.reorder import interleave
from neonbook.pictures import palette, panels
from neonbook.pictures.reorder import packing
from neonbook.reference.reorder import original_interleave
from neonbook.widgets.explorer import Explorer, control

_LONGEST_SIDE = 10
_DIRT = 99


def packing_explorer() -> Explorer:
    """Follow any element into the buffer, for any shape and tile."""

    def draw(
        rows: int, columns: int, interleave_by: int, block_by: int, transposed: bool, follow: int
    ) -> Iterator[Any]:
        matrix = _numbered(rows, columns)
        packed = interleave(matrix, interleave_by, block_by, transposed=transposed)
        index = min(follow, matrix.size) - 1
        yield packing(matrix, interleave_by, block_by, transposed=transposed, follow=index)
        offset = int(np.argmax(packed == index + 1))
        place = [int(i) for i in np.unravel_index(offset, packed.shape)]
        padding = packed.size - matrix.size
        yield (
            f"Element {index + 1}{', the last,' if follow > matrix.size else ''} goes from "
            f"matrix{list(divmod(index, columns))} to buffer{place}, at offset {offset}. "
            f"Padding: {padding} of {packed.size} elements, "
            f"which is {padding / matrix.size:.0%} more memory and arithmetic."
        )

    sides = range(1, _LONGEST_SIDE + 1)
    return Explorer(
        "packing",
        draw,
        rows=control("rows", sides, 6),
        columns=control("columns", sides, 7),
        interleave_by=control("interleave_by", range(1, 9), 4),
        block_by=control("block_by", range(1, 5), 2),
        transposed=False,
        follow=control("follow", range(1, _LONGEST_SIDE**2 + 1), 17),
    )


def fault_explorer() -> Explorer:
    """Show what the original leaves in the last block of a buffer that was used before."""

    def draw(rows: int, format: int) -> Iterator[Any]:
        matrix = _numbered(rows, 3)
        right = interleave(matrix, format)[-1, :, :, 0]
        theirs = original_interleave(matrix, format, dirt=_DIRT)[-1, :, :, 0]
        fills = np.where(right, palette.blend(palette.WEIGHTS), palette.CONSTANT)
        wrong = theirs != right
        boxes = [(row, column, 1, 1, palette.WRONG) for row, column in np.argwhere(wrong)]
        yield [
            panels.grid(right, "Right: the last block", fills=fills),
            panels.grid(theirs, "The original", fills=fills, boxes=boxes),
        ]
        yield f"Rows of padding: {-rows % format}. Stale elements: {wrong.sum()}."

    return Explorer(
        "the padding fault",
        draw,
        rows=control("rows", range(1, 10), 5),
        format={"OHWIo4": 4, "OHWIo8": 8},
    )


def _numbered(rows: int, columns: int) -> np.ndarray:
    return np.arange(1, rows * columns + 1).reshape(rows, columns)
