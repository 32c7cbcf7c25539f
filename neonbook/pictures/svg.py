"""`Picture`, the piece of SVG that every drawing function returns, and its ways out."""

import html
import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import resvg_py
from matplotlib import get_data_path
from PIL import Image

from neonbook.pictures.palette import GREY

MONO = "Menlo,Consolas,DejaVu Sans Mono,monospace"
SANS = "system-ui,DejaVu Sans,sans-serif"
CHARACTER_WIDTH = 0.61  # of the monospaced fonts, as a share of the font size

# matplotlib's own fonts make a PNG the same on every machine.
_FONTS = [
    f"{get_data_path()}/fonts/ttf/DejaVuSans{face}.ttf"
    for face in ("", "-Bold", "Mono", "Mono-Bold")
]
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PIXELS = 750_000  # so a larger picture is stored less finely, to keep notebooks small
_FILLS = 40  # colours that a stored picture keeps exactly
_LARGEST_PNG = 80_000  # bytes; above it a bitmap is a photograph, which JPEG may store better


def escape(value: object) -> str:
    """Return `value` as text that stays text in HTML and SVG."""
    return _NOT_XML.sub("\ufffd", html.escape(str(value)))


def text(x: float, y: float, value: object, size: float = 12, **attributes: object) -> str:
    """Return an SVG text element. Keywords are its attributes: `text_anchor="middle"`."""
    extra = "".join(f' {key.replace("_", "-")}="{escape(v)}"' for key, v in attributes.items())
    return f'<text x="{x:g}" y="{y:g}" font-size="{size:g}"{extra}>{escape(value)}</text>'


def moved(x: float, y: float, body: str) -> str:
    """Return the SVG elements `body`, with their origin at (x, y)."""
    return f'<g transform="translate({x:g} {y:g})">{body}</g>'


@dataclass(frozen=True, repr=False)
class Picture:
    """A drawing, which shows itself in a notebook or an explorer and saves as SVG or PNG.

    Parameters
    ----------
    body : str
        SVG elements. Text is monospaced and takes the page's colour, unless it says otherwise.
    width, height : float
        The size in CSS pixels. About 900 fill a laptop's notebook.
    alt : str
        What it shows, in a few words that are the same on every machine.

    Examples
    --------
    >>> Picture(text(0, 12, "a < b"), 40, 16, "a comparison")
    <Picture: a comparison>
    """

    body: str
    width: float
    height: float
    alt: str

    def __repr__(self) -> str:
        return f"<Picture: {self.alt}>"

    def svg(self, ink: str = "inherit") -> str:
        """Return the whole `<svg>` element, with `ink` as the page's text colour."""
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width:g}" '
            f'height="{self.height:g}" viewBox="0 0 {self.width:g} {self.height:g}" role="img" '
            f'aria-label="{escape(self.alt)}" color="{ink}" fill="currentColor" '
            f'font-family="{MONO}" xml:space="preserve">{self.body}</svg>'
        )

    def png(self, zoom: float = 2) -> bytes:
        """Return a PNG with `zoom` pixels to each CSS pixel."""
        svg = self.svg(GREY)
        return resvg_py.svg_to_bytes(svg, zoom=zoom, skip_system_fonts=True, font_files=_FONTS)

    def on_paper(self, margin: float = 12) -> "Picture":
        """Return this picture in black ink on a white card."""
        width, height = self.width + 2 * margin, self.height + 2 * margin
        card = f'<rect width="{width:g}" height="{height:g}" fill="#fff"/>'
        inked = f'<g color="#212121" fill="currentColor">{moved(margin, margin, self.body)}</g>'
        return Picture(card + inked, width, height, self.alt)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture to a file whose name ends in .svg or .png."""
        match Path(path).suffix.lower():
            case ".svg":
                Path(path).write_text(self.svg(GREY), encoding="utf-8")
            case ".png":
                Path(path).write_bytes(self.png())
            case _:
                raise ValueError(f"path must end in .svg or .png, not {os.fspath(path)!r}")

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        # A bitmap is the one form that both GitHub and an untrusted notebook show.
        zoom = min(2, max(1.2, (_PIXELS / max(self.width * self.height, 1)) ** 0.5))
        image = Image.open(io.BytesIO(self.png(zoom)))
        forms = {"png": encoded(_with_palette(image))}
        if "<image " in self.body and len(forms["png"]) > _LARGEST_PNG:
            paper = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
            forms["jpeg"] = encoded(paper.convert("RGB"), "jpeg", quality=60)
        kind = min(forms, key=lambda kind: len(forms[kind]))
        mime = f"image/{kind}"
        data = {"text/plain": repr(self), mime: forms[kind]}
        return data, {mime: {"width": round(self.width), "alt": self.alt}}


def encoded(image: Image.Image, kind: str = "png", **options: Any) -> bytes:
    """Return a bitmap as the bytes of a file."""
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def _with_palette(image: Image.Image) -> Image.Image:
    """Reduce an RGBA image to a palette. Quantising alone would merge fills that must differ."""
    pixels = np.asarray(image).view(np.uint32)[..., 0]
    colours, counts = np.unique(pixels[::3, ::3], return_counts=True)
    fills = np.sort(colours[np.argsort(counts, kind="stable")[-_FILLS:]])
    nearest = np.searchsorted(fills[:-1], pixels).astype(np.uint8)
    rest = image.quantize(256 - _FILLS)
    indices = np.where(fills[nearest] == pixels, nearest, np.asarray(rest) + len(fills))
    reduced = Image.fromarray(indices.astype(np.uint8))
    reduced.putpalette(fills.tobytes() + bytes(rest.getpalette("RGBA") or ()), "RGBA")
    return reduced


def beside(pictures: Iterable[Picture], gap: float = 16) -> Picture:
    """Return the pictures as one, from left to right."""
    pictures, x, body = list(pictures), 0.0, ""
    for picture in pictures:
        body += moved(x, 0, picture.body)
        x += picture.width + gap
    height = max((picture.height for picture in pictures), default=1)
    return Picture(body, max(x - gap, 1), height, "; ".join(p.alt for p in pictures))


def stack(pictures: Iterable[Picture], gap: float = 10) -> Picture:
    """Return the pictures as one, from top to bottom."""
    pictures, y, body = list(pictures), 0.0, ""
    for picture in pictures:
        body += moved(0, y, picture.body)
        y += picture.height + gap
    width = max((picture.width for picture in pictures), default=1)
    return Picture(body, width, max(y - gap, 1), "; ".join(p.alt for p in pictures))
