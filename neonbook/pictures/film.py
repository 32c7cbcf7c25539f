"""Every step of a trace, drawn once as pieces of SVG that frames share.

Python alone draws. The stepper's script only puts a frame's pieces together, as `Film.still` does.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from neonbook.lanes.flow import Flow, Lane
from neonbook.lanes.trace import Step
from neonbook.pictures.memory import MemoryMaps
from neonbook.pictures.readings import READINGS
from neonbook.pictures.registers import STYLE, LanePainter, fitted
from neonbook.pictures.steps import WIDTH, Placed, StepPainter
from neonbook.pictures.svg import CHARACTER_WIDTH, SANS, Picture, escape, moved, text
from neonbook_ext.bindings.table import INTRINSICS

_HEADING = 30
_EXCERPT = 80
_LONGEST_LINE = 115  # characters of source that fit across a still
_MARK = re.compile(r'(?:class="(\w+)" )?data-lane="(\d+)"(?: data-from="(\d+)")?')


class Frame(NamedTuple):
    """The ids of a step's pieces."""

    heading: int
    registers: int
    maps: int
    rings: int
    excerpt: int


class Film:
    """The frames of a trace.

    A piece is either SVG text or a list of (x, y, id of another piece).
    """

    def __init__(self, flow: Flow, read_as: str = READINGS[0]) -> None:
        self.flow = flow
        self.trace = trace = flow.trace
        self.frames: list[Frame] = []
        self._ids: dict[Any, int] = {}
        painter = LanePainter(flow, read_as)
        steps, maps = StepPainter(flow, painter), MemoryMaps(flow, painter)
        drawn = [steps.draw(number) for number in range(len(trace.steps))]
        tallest, shown = max((height for _, height in drawn), default=0), None
        for step, transfers, (pieces, height) in zip(
            trace.steps, flow.transfers, drawn, strict=True
        ):
            rings: Placed = []
            if shown is None or transfers:
                placed, rings = maps.advance(transfers)
                shown = self._add(placed)
            centred = [(x, y + (tallest - height) // 2, piece) for x, y, piece in pieces]
            heading = self._add(_heading(step.text or step.name, step.name, bool(height)))
            excerpt = self._add(_excerpt(step.file, trace.sources.get(step.file, ""), step.line))
            self.frames.append(Frame(heading, self._add(centred), shown, self._add(rings), excerpt))
        self.pieces = list(self._ids)
        maps_top = _HEADING + tallest + 14
        self.tops = (0, _HEADING, maps_top, maps_top, -_EXCERPT)  # of a frame's pieces
        self.height = maps_top + maps.height

    def _add(self, piece: str | Placed) -> int:
        ids = self._ids
        if isinstance(piece, str):
            return ids.setdefault(piece, len(ids))
        group = tuple([(x, y, ids.setdefault(part, len(ids))) for x, y, part in piece])
        return ids.setdefault(group, len(ids))

    def _joined(self, id: int) -> str:
        piece = self.pieces[id]
        if isinstance(piece, str):
            return piece
        return "".join(moved(x, y, self._joined(part)) for x, y, part in piece)

    def screen(self, body: str, alt: str) -> Picture:
        """Return a frame's SVG as a picture without the excerpt of source."""
        return Picture(STYLE + moved(3, 0, body), WIDTH + 6, self.height, alt)

    def slide(self, body: str, alt: str) -> Picture:
        """Return a frame's SVG as a picture with room for the excerpt."""
        screen = self.screen(body, alt)
        return Picture(moved(0, _EXCERPT, screen.body), screen.width, self.height + _EXCERPT, alt)

    def still(self, step: int, chosen: Lane | None, source: bool) -> Picture:
        """Return one step, with all that `chosen` came from lit."""
        layers = list(zip(self.tops, self.frames[step], strict=True))[: None if source else -1]
        body = "".join(moved(0, y, self._joined(id)) for y, id in layers)
        if chosen:
            body = _lit(body, chosen.id, self.flow.ancestors(chosen))
        body = f'<g class="nb-lanes{" following" * bool(chosen)}">{body}</g>'
        alt = f"{self.trace.title}, step {step}: {self.trace.steps[step].name}"
        return (self.slide if source else self.screen)(body, alt)


def _lit(body: str, chosen: int, ancestors: set[int]) -> str:
    def mark(match: re.Match[str]) -> str:
        kind, lane, source = match.groups()
        if not {int(lane), int(source or lane)} <= ancestors:
            return match[0]
        extra = kind or "chosen" * (int(lane) == chosen)
        return f'class="lit {extra}" data-lane="{lane}"'

    # Only inside tags: a reader's text may look like anything.
    return re.sub(r"<(?:g|path) [^>]*>", lambda tag: _MARK.sub(mark, tag[0]), body)


@lru_cache(maxsize=1024)
def _heading(call: str, name: str, has_registers: bool) -> str:
    about = INTRINSICS.get(name)
    purpose = about.purpose if about else "" if has_registers else "No vector changes"
    if about and about.instruction:
        purpose += f"  ·  AArch64: {about.instruction.replace(' ', ', ')}"
    room = WIDTH - 20 - 6.8 * len(purpose)
    size = max(fitted(len(call), room, 14), 11)
    most = max(24, int(room / (CHARACTER_WIDTH * size)) + 1)
    call = call if len(call) <= most else call[: most - 1] + "…"
    return (
        f'<text y="16" font-size="{size}"><tspan font-weight="bold">{escape(call)}</tspan>'
        f'<tspan dx="14" font-size="12.5" font-family="{SANS}" fill-opacity=".85">'
        f"{escape(purpose)}</tspan></text>"
    )


@lru_cache(maxsize=1024)
def _excerpt(file: str, source: str, line: int) -> str:
    lines = source.split("\n")
    body = text(0, 11, file, 11, opacity=0.65)
    body += f'<rect y="35" width="{WIDTH}" height="17" rx="3" fill="#e69f00" opacity=".22"/>'
    for i, number in enumerate(range(line - 1, line + 2)):
        if 1 <= number <= len(lines):
            code = lines[number - 1].expandtabs(4)[:_LONGEST_LINE]
            body += text(0, 31 + 17 * i, f"{'▸' if number == line else ' '}{number:4} {code}")
    return body


def first_use(steps: list[Step], name: str) -> int:
    """Return the number of the first step called `name`."""
    names = [step.name for step in steps]
    if name not in names:
        raise ValueError(f"step {name!r} is not in this trace, which has {sorted(set(names))}")
    return names.index(name)
