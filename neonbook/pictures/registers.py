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
from neonbook.pictures.svg import CHARACTER_WIDTH, Picture, escape, moved, stack, text

BYTE_WIDTH = 27  # so that two whole registers fit side by side
LANE_HEIGHT = 38
STYLE = f"<style>{files(__package__).joinpath('lanes.css').read_text()}</style>"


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

    def lane(self, lane: Lane, x: float, width: float, height: float = LANE_HEIGHT) -> str:
        """Draw one lane. A short one has no room to name its origin."""
        value = reading(lane.data, lane.dtype, self._read_as)
        return (
            f'<g data-lane="{lane.id}" transform="translate({x:g})">'
            f"{_face(self.origins.look(lane), width, height)}{_value(value, width, height)}</g>"
        )

    def row(self, lanes: Sequence[Lane], byte_width: float = BYTE_WIDTH) -> str:
        """Draw lanes from left to right, lane 0 first, as they lie in memory."""
        width = len(lanes[0].data) * byte_width
        drawn = "".join([self.lane(lane, i * width, width) for i, lane in enumerate(lanes)])
        return drawn + _ruler(tuple([lane.index[-1] for lane in lanes]), width)


@lru_cache(maxsize=4096)
def _face(look: Look, width: float, height: float) -> str:
    inner, tall = width - 1.5, height == LANE_HEIGHT
    slices = _slices(look.fills, inner, 0, height) if len(look.fills) > 1 else ""
    band = _slices(look.band, inner, height - (4 if tall else 2), 4 if tall else 2)
    fill = f'fill="{look.fills[0]}"' + ' fill-opacity="0"' * bool(slices)
    face = f'<rect class="face" width="{inner:g}" height="{height:g}" rx="3" {fill}/>'
    label = next((label for label in look.labels if fitted(len(label), width, 9) >= 7), "")
    if tall and label:
        size = fitted(len(label), width, 9)
        band += text(
            inner / 2, height - (7 if look.band else 5), label, size, **{"class": "origin"}
        )
    return slices + face + band


def _slices(colours: Sequence[str], width: float, y: float, height: float) -> str:
    step = width / max(len(colours), 1)
    return "".join(
        f'<path d="M{i * step:.1f} {y:g}H{width:g}v{height:g}H{i * step:.1f}" fill="{colour}"/>'
        for i, colour in enumerate(colours)
    )


@lru_cache(maxsize=4096)
def _value(value: str, width: float, height: float) -> str:
    largest = min(13, height - 4)
    size = fitted(len(value), width, largest)
    if size < 5.5 and height < LANE_HEIGHT:
        return ""
    y = 21 if height == LANE_HEIGHT else height / 2 + 0.35 * largest
    position = f'x="{width / 2 - 0.75:g}" y="{y:g}" font-size="{size:g}"'
    return f'<text class="value" {position} data-room="{width:g} {largest:g}">{value}</text>'


@lru_cache(maxsize=256)
def _ruler(indices: tuple[int, ...], width: float) -> str:
    marks = (f'<text x="{i * width + 2.5:g}" y="8">{n}</text>' for i, n in enumerate(indices))
    return f'<g class="ruler">{"".join(marks)}</g>'


def heading(name: str, kind: str, x: float = 0, y: float = 0, anchor: str = "start") -> str:
    """Draw a name in bold, followed by its type."""
    bold = f'<tspan font-weight="bold">{escape(name[:32])} </tspan>' if name else ""
    return (
        f'<text x="{x:g}" y="{y:g}" font-size="12" text-anchor="{anchor}">'
        f'{bold}<tspan font-size="11" fill-opacity=".7">{escape(kind)}</tspan></text>'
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
    registers = [_without_history(item, name) for item in (value if several else [value])]
    flow = Flow(Trace("registers", registers=registers))
    rows = [flow.register(id) for id in range(len(registers))]
    painter, pictures = LanePainter(flow, read_as), []
    for register, lanes in zip(registers, rows, strict=True):
        title, kind, size = register.name, type_name(register), len(register.data)
        byte_width = min(BYTE_WIDTH, 900 / size)
        drawn = moved(0, 18, painter.row(lanes, byte_width))
        body = f'<g class="nb-lanes">{STYLE}{heading(title, kind, 0, 12)}{drawn}</g>'
        width = max(size * byte_width, 7.5 * len(title + kind))
        pictures.append(Picture(body, width, LANE_HEIGHT + 19, f"{title} {kind}".strip()))
    return stack(pictures, 6)


def _without_history(value: Any, name: str) -> Register:
    if isinstance(value, Register):
        return Register(name or value.name, value.dtype, value.data, ((),) * len(value.sources))
    lanes = np.atleast_1d(value)
    if lanes.ndim != 1 or lanes.dtype.kind not in "iuf" or not 0 < lanes.nbytes <= 64:
        raise ValueError(
            f"value must be one row of numbers of at most 64 bytes, not {lanes.dtype}{lanes.shape}"
        )
    data = lanes.astype(lanes.dtype.newbyteorder("<")).tobytes()
    return Register(name, lanes.dtype.name, data, ((),) * len(lanes))
