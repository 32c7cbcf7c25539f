"""The error map: where in an output the wrong values lie, by position and by channel."""

from typing import Any

import numpy as np
from PIL import Image, ImageColor

from neonbook.operators.integers import ceil_div
from neonbook.pictures import palette
from neonbook.pictures.panels import captioned, embedded
from neonbook.pictures.svg import Picture, beside, moved, text

_SIDE = 192  # pixels on the page for the longer side of the map
_CHART_WIDTH, _MOST_BARS = 520, 260
_MARGIN, _LABEL = 34, 10


def error_map(difference: np.ndarray) -> Picture:
    """Draw an ``[N, H, W, C]`` array of differences: a map of positions, and a bar a channel.

    Examples
    --------
    >>> error_map(np.eye(4, dtype=int).reshape(1, 4, 4, 1))
    <Picture: Wrong values by row and column: up to 1>
    """
    panels = [_by_position(np.count_nonzero(difference, axis=(0, 3)))]
    if difference.shape[3] > 1:
        above, below = ((sign * difference > 0).sum(axis=(0, 1, 2)) for sign in (1, -1))
        panels.append(_by_channel(above, below))
    return beside(panels, gap=24)


def _pooled(counts: np.ndarray, most: int, axis: int) -> np.ndarray:
    """Shrink to `most` cells by taking maxima, so that a lone error stays in sight."""
    size = counts.shape[axis]
    return np.maximum.reduceat(counts, np.arange(0, size, ceil_div(size, most)), axis)


def _by_position(counts: np.ndarray) -> Picture:
    rows, cols = counts.shape
    width, height = (max(_SIDE * side / max(rows, cols), 12) for side in (cols, rows))
    cells = _pooled(_pooled(counts, _SIDE // 2, 0), _SIDE // 2, 1)
    bitmap = np.empty((*cells.shape, 4), np.uint8)
    bitmap[..., :3] = ImageColor.getrgb(palette.WRONG)
    bitmap[..., 3] = (cells > 0) * (70 + 185 * cells / max(cells.max(), 1))
    body = embedded(Image.fromarray(bitmap), width, height)
    body += f'<rect width="{width:g}" height="{height:g}" fill="none" stroke="{palette.GREY}"/>'
    body += _label(-4, _LABEL, 0) + _label(-4, height, rows - 1) * (rows > 1)
    body += _label(0, height + 14, 0, "start") + _label(width, height + 14, cols - 1) * (cols > 1)
    picture = Picture(moved(_MARGIN, 1, body), width + _MARGIN + 1, height + 18, "")
    return captioned(picture, f"Wrong values by row and column: up to {counts.max()}")


def _by_channel(above: np.ndarray, below: np.ndarray) -> Picture:
    channels, middle = len(above), _SIDE / 2
    peak = max(above.max(), below.max(), 1)
    ups, downs = (_pooled(counts, _MOST_BARS, 0) * middle / peak for counts in (above, below))
    pitch = min(_CHART_WIDTH / len(ups), 24)
    width = pitch * len(ups)
    body = "".join(
        f'<rect x="{i * pitch:g}" y="{middle - up - 0.5:g}" width="{pitch * 0.8:g}" '
        f'height="{up + down + 1:g}" fill="{palette.WRONG}"/>'
        for i, (up, down) in enumerate(zip(ups, downs, strict=True))
        if up or down
    )
    body += f'<path d="M0 0V{_SIDE}M0 {middle}H{width:g}" fill="none" stroke="{palette.GREY}"/>'
    body += _label(-4, _LABEL, peak) + _label(-4, middle + 3, 0) + _label(-4, _SIDE, peak)
    for channel in range(0, channels, 8 * ceil_div(channels, 128) if channels > 8 else 1):
        body += _label(channel * width / channels, _SIDE + 14, channel, "start")
    picture = Picture(moved(_MARGIN, 1, body), width + _MARGIN + 20, _SIDE + 18, "")
    return captioned(picture, "By channel: theirs too high (up) or too low (down)")


def _label(x: float, y: float, value: Any, anchor: str = "end") -> str:
    return text(x, y, value, _LABEL, text_anchor=anchor)
