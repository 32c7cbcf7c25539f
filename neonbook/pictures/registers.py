"""Registers and memory cells as rows of lanes."""

from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from typing import Any

import numpy as np

from neonbook.lanes.flow import Flow, Lane
from neonbook.lanes.trace import Register, Trace
from neonbook.operators.checks import one_of
from neonbook.pictures.origins import Look, Origins
from neonbook.pictures.readings import READINGS, reading
from neonbook.pictures.svg import CHARACTER_WIDTH, Picture, escape, moved, stack

BYTE_WIDTH = 27  # so that two whole registers fit side by side
LANE_HEIGHT = 38
STYLE = f"<style>{files(__package__).joinpath('lanes.css').read_text()}</style>"


@lru_cache(maxsize=1024)
def fitted(characters: int, width: float, largest: float) -> float:
    """Return the font size at which text fits a lane."""
    return round(min(largest, (width - 4) / (CHARACTER_WIDTH * max(characters, 1))), 1)


def type_name(register: Register) -> str:
    """Return the C type of a register: `int16x8_t`."""
    count = len(register.sources)
    return f"{register.dtype}x{count}_t" if count > 1 else f"{register.dtype}_t"


class LanePainter:
    """Draws the lanes of one flow. Each is marked with its id, by which the stepper lights it."""

    def __init__(self, flow: Flow, read_as: str = READINGS[0]) -> None:
        self.origins = Origins(flow)
        self._read_as = one_of("read_as", read_as, READINGS)

    def value(self, lane: Lane) -> str:
        """Return the text of a lane's value."""
        return reading(lane.data, lane.dtype, self._read_as)

    def cell(self, lane: Lane, x: float, width: float, height: float, font: float) -> str:
        """Draw a lane with no label, and with no value either if `font` is 0."""
        look = self.origins.look(lane)
        value = _value(self.value(lane), width, height / 2 + 0.35 * font, font, x) if font else ""
        # No transform: a browser pays for each one at every repaint, and cells are many.
        face = _face(look.fills, look.band, width, height, x)
        return f'<g data-lane="{lane.id}">{face}{value}</g>'

    def row(self, lanes: Sequence[Lane], byte_width: float = BYTE_WIDTH, pitch: float = 0) -> str:
        """Draw lanes from left to right, lane 0 first: side by side, or `pitch` apart."""
        width, drawn = len(lanes[0].data) * byte_width, []
        pitch = pitch or width
        for i, lane in enumerate(lanes):
            drawn.append(
                f'<g data-lane="{lane.id}" transform="translate({i * pitch})">'
                f"{_labelled(self.origins.look(lane), width)}"
                f"{_value(self.value(lane), width, 22, 13)}</g>"
            )
        return "".join(drawn) + _ruler(tuple([lane.index[-1] for lane in lanes]), pitch)


@lru_cache(maxsize=4096)
def _labelled(look: Look, width: float) -> str:
    face = _face(look.fills, look.band, width, LANE_HEIGHT)
    for label in look.labels:
        if label and (size := fitted(len(label), width, 9)) >= 7:
            position = f'x="{width / 2 - 0.75}" y="{32 if look.band else 34}" font-size="{size}"'
            return f'{face}<text class="origin" {position}>{escape(label)}</text>'
    return face


@lru_cache(maxsize=4096)
def _face(
    fills: tuple[str, ...], band: tuple[str, ...], width: float, height: float, x: float = 0
) -> str:
    inner, band_height = width - (1.5 if width > 9 else 0.5), min(4, height / 6)
    slices = _slices(fills, inner, x, 0, height) if len(fills) > 1 else ""
    fill = 'fill="none"' if slices else f'fill="{fills[0]}"'
    box = f'x="{x:g}" width="{inner:g}" height="{height:g}" rx="{height / 12:.1f}"'
    face = f'<rect class="face" {box} {fill}/>'
    return slices + face + _slices(band * (width > 20), inner, x, height - band_height, band_height)


def _slices(colours: Sequence[str], width: float, x: float, y: float, height: float) -> str:
    step = width / max(len(colours), 1)
    return "".join(
        f'<path d="M{x + i * step:.1f} {y:g}h{step:.1f}v{height:g}h-{step:.1f}" fill="{colour}"/>'
        for i, colour in enumerate(colours)
    )


@lru_cache(maxsize=4096)
def _value(value: str, width: float, y: float, largest: float, x: float = 0) -> str:
    position = (
        f'x="{x + width / 2 - 0.75:g}" y="{y:g}" font-size="{fitted(len(value), width, largest)}"'
    )
    return f'<text class="value" {position} data-room="{width:g} {largest:g}">{value}</text>'


@lru_cache(maxsize=256)
def _ruler(indices: tuple[int, ...], width: float) -> str:
    marks = (f'<text x="{i * width + 2.5:g}" y="8">{n}</text>' for i, n in enumerate(indices))
    return f'<g class="ruler">{"".join(marks)}</g>'


@lru_cache(maxsize=1024)
def heading(name: str, kind: str, x: float = 0, y: float = 0, anchor: str = "start") -> str:
    """Draw a name in bold, followed by its type."""
    bold = f'<tspan font-weight="bold">{escape(name[:32])}</tspan>' if name else ""
    return (
        f'<text x="{x:g}" y="{y:g}" font-size="12" text-anchor="{anchor}">'
        f'{bold}<tspan dx="{7 * bool(name and kind)}" font-size="11" fill-opacity=".85">'
        f"{escape(kind)}</tspan></text>"
    )


def register_picture(value: Any, name: str = "", *, read_as: str = READINGS[0]) -> Picture:
    """Draw a register as lanes.

    Parameters
    ----------
    value : vector, 1-D array or Register, or a list of Registers
    name : str, optional
    read_as : {"own type", "hex", "signed", "unsigned", "Q31", "float"}, optional

    Examples
    --------
    >>> register_picture(np.int32([1, 2, 3, 4]), "v")
    <Picture: v int32x4_t>
    """
    several = isinstance(value, list) and all(isinstance(item, Register) for item in value)
    registers = [_as_register(item) for item in (value if several else [value])]
    # With no name and no history, a lane shows its value alone.
    bare = [Register("", r.dtype, r.data, ((),) * len(r.sources)) for r in registers]
    flow = Flow(Trace("registers", registers=bare))
    rows = [flow.register(id) for id in range(len(registers))]
    painter, pictures = LanePainter(flow, read_as), []
    for register, lanes in zip(registers, rows, strict=True):
        title, kind, size = name or register.name, type_name(register), len(register.data)
        byte_width = min(BYTE_WIDTH, 900 / size)
        drawn = moved(0, 18, painter.row(lanes, byte_width))
        body = f'<g class="nb-lanes">{STYLE}{heading(title, kind, 0, 12)}{drawn}</g>'
        width = max(size * byte_width, 7.5 * len(title + kind))
        pictures.append(Picture(body, width, LANE_HEIGHT + 19, f"{title} {kind}".strip()))
    return stack(pictures, 6)


def _as_register(value: Any) -> Register:
    if isinstance(value, Register):
        return value
    lanes = np.atleast_1d(value)
    if lanes.ndim != 1 or lanes.dtype.kind not in "iuf" or not 0 < lanes.nbytes <= 64:
        raise ValueError(
            f"value must be one row of numbers of at most 64 bytes, not {lanes.dtype}{lanes.shape}"
        )
    data = lanes.astype(lanes.dtype.newbyteorder("<")).tobytes()
    return Register("", lanes.dtype.name, data, ((),) * len(lanes))
