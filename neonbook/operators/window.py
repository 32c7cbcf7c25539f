"""The geometry of a sliding window: its stride, dilation and padding, and the output's size."""

from typing import Any, NamedTuple

from neonbook.operators.checks import shown, whole_number
from neonbook.operators.integers import ceil_div

Pair = tuple[int, int]
Padding = str | tuple[int, int, int, int]
MAX_STEP = 4096  # for a stride or a dilation
MAX_PADDING = 65536


class Placement(NamedTuple):
    """Where the windows lie on an image of one size."""

    padding: tuple[int, int, int, int]  # top, left, bottom, right
    rows: int
    cols: int


def pair(name: str, value: Any, most: Pair = (MAX_STEP, MAX_STEP)) -> Pair:
    """Take one number for both directions, or (rows, cols)."""
    values = _items(value) or (value, value)
    if len(values) != 2:
        raise ValueError(f"{name} must be a number or (rows, cols), not {shown(value)}")
    return whole_number(name, values[0], 1, most[0]), whole_number(name, values[1], 1, most[1])


def checked_padding(padding: Any) -> Padding:
    if isinstance(padding, str) and padding in ("same", "valid"):
        return padding
    if len(_items(padding)) != 4:
        raise ValueError(
            f"padding must be 'same', 'valid' or (top, left, bottom, right), not {shown(padding)}"
        )
    top, left, bottom, right = (whole_number("padding", n, 0, MAX_PADDING) for n in padding)
    return top, left, bottom, right


def reach(taps: int, stride: int, dilation: int, outputs: int = 1) -> int:
    """Count the input cells under the windows of so many neighbouring outputs."""
    return (outputs - 1) * stride + (taps - 1) * dilation + 1


def place(size: Pair, taps: Pair, stride: Pair, dilation: Pair, padding: Padding) -> Placement:
    before, after, outputs = [0, 0], [0, 0], [0, 0]
    for axis, cells in enumerate(size):
        window = taps[axis], stride[axis], dilation[axis]
        if padding == "same":
            missing = max(reach(*window, outputs=ceil_div(cells, stride[axis])) - cells, 0)
            before[axis], after[axis] = missing // 2, missing - missing // 2
        elif not isinstance(padding, str):
            before[axis], after[axis] = padding[axis], padding[axis + 2]
        slack = before[axis] + cells + after[axis] - reach(*window)
        outputs[axis] = max(slack // stride[axis] + 1, 0)
    return Placement((before[0], before[1], after[0], after[1]), *outputs)


def _items(value: Any) -> tuple[Any, ...]:
    is_sequence = isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0
    return tuple(value) if is_sequence else ()
