"""The colour and label that tell where a lane came from.

Each row of an input has a colour, which a lane keeps while it is moved, widened or combined with
constants. A lane computed from several origins is lilac, with a band of their colours.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from neonbook.lanes.flow import Flow, Lane
from neonbook.pictures import palette


@dataclass(eq=False, slots=True)  # hashed by identity, which is quick
class Origin:
    """What is known of where a byte came from."""

    colours: int  # a bit for each of `palette.ORIGINS`
    names: frozenset[str]  # of the buffers and registers
    lane: int | None  # the one lane or cell that it came from, if there is just one


CONSTANT = Origin(0, frozenset(), None)
UNKNOWN = Origin(0, frozenset("?"), None)

_STROKES = {fill: palette.blend(fill, "#303050", 0.2) for fill in palette.ORIGINS}
_STROKES |= {
    fill: palette.blend(fill, "#303050", 0.42) for fill in (palette.MIXED, palette.CONSTANT)
}


class Look(NamedTuple):
    """How a lane is painted."""

    fills: tuple[str, ...]  # equal slices, from left to right
    band: tuple[str, ...]
    labels: tuple[str, ...]  # the longest first: the first that fits is used


class Origins:
    """The origin of every byte of a flow."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._bytes: list[tuple[Origin, ...]] = []
        self._looks: dict[tuple[Origin, ...], Look] = {}
        # A flat buffer has no rows. Alone, each load of it stands for one; else it has one colour.
        loads = [t for step in flow.transfers for t in step if t.kind == "read"]
        flat = all(sum(n > 1 for n in flow.buffers[t.buffer].shape) < 2 for t in loads)
        self._load_of = {c.id: (t.buffer, t.first) for t in loads[::-1] if flat for c in t.cells}
        # Images and matrices choose first, from the top, whatever the order of the loads.
        firsts = [t.cells[0] for t in loads if t.cells and not flat]
        rows = {self._row_of(cell) for cell in firsts if cell.step < 0 and cell.parts == ()}
        ordered = sorted(row for row in rows if None not in row)
        self._rows: dict[object, int] = {row: number for number, row in enumerate(ordered)}
        for lane in flow.lanes:
            self._bytes.append(self._trace_back(lane))

    def look(self, lane: Lane) -> Look:
        """Return the fills and labels of a lane."""
        origins = self._bytes[lane.id]
        return self._looks.get(origins) or self._looks.setdefault(origins, self._look(origins))

    def stroke(self, lane: int, byte: int) -> str:
        """Return the colour of an arrow that leaves from a byte of a lane."""
        return _STROKES[_fill(self._bytes[lane][byte])]

    def _trace_back(self, lane: Lane) -> tuple[Origin, ...]:
        size, parts = len(lane.data), lane.parts
        if not parts:
            if lane.step >= 0 or parts is None or self._flow.is_scalar(lane):
                return (UNKNOWN if parts is None else CONSTANT,) * size
            row = self._rows.setdefault(self._row_of(lane), len(self._rows))
            colour = 1 << row % len(palette.ORIGINS)
            return (Origin(colour, frozenset([lane.name] if lane.name else []), lane.id),) * size
        origins: tuple[Origin, ...] = ()
        for source, first, count in parts:
            origins += self._bytes[source][first : first + count]
        if lane.copied:
            return (origins + (CONSTANT,) * size)[:size]
        return (_mixture(frozenset(origins)),) * size

    def _row_of(self, lane: Lane) -> tuple[int | None, int | None]:
        if lane.buffer is None:
            return None, lane.id - lane.index[0]
        shape = self._flow.buffers[lane.buffer].shape
        axes = [i for i, extent in zip(lane.index, shape, strict=False) if extent > 1]
        return self._load_of.get(lane.id) or (lane.buffer, axes[0] if len(axes) > 1 else None)

    def _look(self, origins: tuple[Origin, ...]) -> Look:
        runs = [origin for origin, _ in groupby(origins)]
        fills = tuple(map(_fill, origins if len(runs) > 1 else runs))
        fills = fills[:1] if len(set(fills)) == 1 else fills
        lanes = [self._flow.lanes[origin.lane] for origin in runs if origin.lane is not None]
        if len(lanes) == len(runs):
            return Look(fills, (), _places(lanes) if lanes[0].name else ())
        mixture = _mixture(frozenset(runs))
        band = [c for i, c in enumerate(palette.ORIGINS) if mixture.colours >> i & 1]
        labels = (", ".join(sorted(mixture.names)),)
        return Look(fills, tuple(band) if palette.MIXED in fills else (), labels)


def _places(lanes: list[Lane]) -> tuple[str, ...]:
    indices = [",".join(map(str, lane.index[-2:])) for lane in lanes]
    if len(lanes) == 1:
        return lanes[0].place, ",".join(map(str, lanes[0].index)), indices[0]
    places = [lane.place for lane in lanes]
    return " ".join(places), places[0] + "…", " ".join(indices), indices[0] + "…"


@lru_cache(maxsize=256)
def _mixture(origins: frozenset[Origin]) -> Origin:
    sources = origins - {CONSTANT}
    if len(sources) <= 1:
        return next(iter(sources), CONSTANT)
    colours = 0
    for origin in sources:
        colours |= origin.colours
    return _mixed(colours, frozenset().union(*[origin.names for origin in sources]))


@lru_cache(maxsize=1024)
def _mixed(colours: int, names: frozenset[str]) -> Origin:
    return Origin(colours, names, None)


def _fill(origin: Origin) -> str:
    if origin.lane is not None:
        return palette.ORIGINS[origin.colours.bit_length() - 1]
    return palette.MIXED if origin.colours else palette.CONSTANT
