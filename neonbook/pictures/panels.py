"""Pictures quick enough to redraw under a moving slider: images, grids, tables and notes."""

import base64
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.cbook import get_sample_data
from numpy.typing import ArrayLike
from PIL import Image

from neonbook.pictures import palette
from neonbook.pictures.svg import CHARACTER_WIDTH, SANS, Picture, encoded, escape, moved, text

# (row, column, rows, columns, colour): a rectangle of cells or pixels to outline.
Box = tuple[float, float, float, float, str]

PHOTOGRAPH = Path(str(get_sample_data("grace_hopper.jpg", asfileobj=False)))
_CAPTION_HEIGHT = 22
_SANS_WIDTH = 7  # pixels that a character of a caption takes, on average


def photograph(height: int = 300, *, grey: bool = False) -> np.ndarray:
    """Return matplotlib's portrait of Grace Hopper as uint8 `[H, W, 3]`, or `[H, W]` if grey.

    Its pixels depend on the JPEG decoder, so they may differ by a little between machines.

    Examples
    --------
    >>> photograph(150).shape
    (150, 128, 3)
    """
    with Image.open(PHOTOGRAPH) as original:
        size = (max(1, original.width * height // original.height), height)
        return np.array(original.convert("L" if grey else "RGB").resize(size))


def captioned(picture: Picture, caption: str) -> Picture:
    """Return `picture` under a one-line caption."""
    if not caption:
        return picture
    body = text(0, 14, caption, font_family=SANS) + moved(0, _CAPTION_HEIGHT, picture.body)
    width = max(picture.width, _SANS_WIDTH * len(caption))
    return Picture(body, width, picture.height + _CAPTION_HEIGHT, caption)


def embedded(bitmap: Image.Image, width: float, height: float, kind: str = "png") -> str:
    """Return an SVG element that holds `bitmap`. An enlarged one keeps its square pixels."""
    file = base64.b64encode(encoded(bitmap, kind, compress_level=1)).decode()
    blocky = ' style="image-rendering:pixelated"' if width >= 2 * bitmap.width else ""
    return (
        f'<image width="{width:g}" height="{height:g}" preserveAspectRatio="none"{blocky} '
        f'href="data:image/{kind};base64,{file}"/>'
    )


def _outlines(boxes: Iterable[Box], cell_width: float, cell_height: float) -> str:
    return "".join(
        f'<rect x="{column * cell_width:g}" y="{row * cell_height:g}" fill="none" '
        f'width="{columns * cell_width:g}" height="{rows * cell_height:g}" '
        f'stroke="{escape(stroke)}" stroke-width="{thickness}"/>'
        for row, column, rows, columns, colour in boxes
        for stroke, thickness in (("#fff", 4), (colour, 2))
    )


def image(
    pixels: ArrayLike,
    caption: str = "",
    *,
    width: float | None = None,
    limits: tuple[float, float] | None = None,
    boxes: Iterable[Box] = (),
) -> Picture:
    """Draw a grey `[H, W]` or colour `[H, W, 3]` image, without loss.

    Parameters
    ----------
    pixels : array_like
    caption : str, optional
    width : float, optional
        The width on the page; by default the image's own.
    limits : (float, float), optional
        The values drawn black and white. By default the range of an 8-bit type, else of the data.
    boxes : iterable of (row, column, rows, columns, colour), optional
        Rectangles to outline.

    Examples
    --------
    >>> image(photograph(), "Input", width=200)
    <Picture: Input>
    """
    pixels = np.asarray(pixels)
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size:
        raise ValueError(f"pixels must be [H, W] or [H, W, 3] and not empty, not {pixels.shape}")
    if limits is not None or pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32), posinf=1e30, neginf=-1e30)
        low, high = limits or ((-128, 127) if pixels.dtype == np.int8 else _range(values))
        pixels = np.rint(np.clip((values - low) * (255 / (high - low or 1)), 0, 255))
    rows, columns = pixels.shape[:2]
    scale = (width or columns) / columns
    size = (columns * scale, rows * scale)
    body = embedded(Image.fromarray(pixels.astype(np.uint8)), *size)
    return captioned(Picture(body + _outlines(boxes, scale, scale), *size, "an image"), caption)


def _range(values: np.ndarray) -> tuple[float, float]:
    return float(values.min()), float(values.max())


def grid(
    values: ArrayLike,
    caption: str = "",
    *,
    fills: ArrayLike = palette.CONSTANT,
    cell: tuple[float, float] = (30, 22),
    boxes: Iterable[Box] = (),
) -> Picture:
    """Draw a small matrix as labelled cells.

    Parameters
    ----------
    values : array_like
        Numbers or strings, `[rows, columns]` or one row.
    caption : str, optional
    fills : str or array_like of str, optional
        Colours, broadcast against `values`.
    cell : (float, float), optional
        The width and height of a cell. Long labels shrink to fit.
    boxes : iterable of (row, column, rows, columns, colour), optional
        Rectangles to outline.

    Examples
    --------
    >>> grid([[1, 2], [3, 4]], "By row", fills=[[palette.ORIGINS[0]], [palette.ORIGINS[1]]])
    <Picture: By row>
    """
    labels = np.atleast_2d(values).astype(str)
    if labels.ndim != 2:
        raise ValueError(f"values must have one or two axes, not the shape {labels.shape}")
    colours = np.broadcast_to(fills, labels.shape)
    width, height = cell
    longest = max(map(len, labels.flat), default=1) or 1
    size = min(12, height - 3, (width - 3) / (CHARACTER_WIDTH * longest))
    cells = "".join(
        f'<rect x="{column * width + 0.5:g}" y="{row * height + 0.5:g}" width="{width - 1:g}" '
        f'height="{height - 1:g}" rx="2" fill="{escape(colours[row, column])}"/>'
        f'<text x="{(column + 0.5) * width:g}" y="{(row + 0.5) * height + 0.35 * size:.1f}">'
        f"{escape(label)}</text>"
        for (row, column), label in np.ndenumerate(labels)
    )
    body = f'<g fill="{palette.INK}" text-anchor="middle" font-size="{size:.1f}">{cells}</g>'
    body = moved(2, 2, body + _outlines(boxes, width, height))
    rows, columns = labels.shape
    return captioned(Picture(body, columns * width + 4, rows * height + 4, "a matrix"), caption)


def with_row_names(cells: Picture, names: Iterable[object]) -> Picture:
    """Return an uncaptioned `grid` with a name to the left of each row."""
    labels = [str(name) for name in names]
    pitch, margin = (cells.height - 4) / len(labels), 6.2 * max(map(len, labels)) + 4
    body = "".join(
        text(margin - 3, (row + 0.5) * pitch + 5.5, label, 10, text_anchor="end")
        for row, label in enumerate(labels)
    )
    return Picture(
        body + moved(margin, 0, cells.body), cells.width + margin, cells.height, cells.alt
    )


def table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    caption: str = "",
    *,
    marked: Iterable[int] = (),
) -> Picture:
    """Draw a table. Columns of numbers align right; the rows in `marked` are picked out.

    Examples
    --------
    >>> table(["rule", "result"], [["double", 2], ["single", 1]], "Roundings", marked=[1])
    <Picture: Roundings>
    """
    lines, marked = [[str(value) for value in row] for row in (header, *rows)], set(marked)
    size, pitch, margin = 12, 22, 9
    x, body = 0.0, ""
    for column in zip(*lines, strict=True):
        width = max(map(len, column)) * size * CHARACTER_WIDTH + 2 * margin
        numeric = all(value.lstrip("+-−")[:1].isdigit() for value in column[1:] if value)
        anchor, at = ("end", x + width - margin) if numeric else ("start", x + margin)
        for row, value in enumerate(column):
            weight = "bold" if row == 0 or row - 1 in marked else "normal"
            body += text(at, row * pitch + 15, value, size, text_anchor=anchor, font_weight=weight)
        x += width
    body += f'<path d="M0 {pitch}H{x:g}" stroke="currentColor" opacity=".5"/>'
    for row in marked:
        body += f'<rect y="{(row + 1) * pitch}" width="{x:g}" height="{pitch}" opacity=".1"/>'
    return captioned(Picture(body, x, len(lines) * pitch, "a table"), caption)


def note(words: str, width: float = 900) -> Picture:
    """Draw a paragraph of plain text, wrapped to `width`."""
    columns = max(1, int(width / _SANS_WIDTH))
    lines = [line for part in words.splitlines() for line in textwrap.wrap(part, columns)]
    body = "".join(text(0, 18 * i + 14, line, 13, font_family=SANS) for i, line in enumerate(lines))
    longest = max(map(len, lines), default=1)
    return Picture(body, min(width, (_SANS_WIDTH + 1) * longest), 18 * len(lines) + 2, "a note")
