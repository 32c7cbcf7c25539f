"""One step's registers: what went in above, what came out below, and arrows between."""

from functools import lru_cache
from typing import NamedTuple

from neonbook.lanes.flow import Flow, Lane, Transfer
from neonbook.pictures.registers import BYTE_WIDTH, LANE_HEIGHT, LanePainter, heading, type_name

WIDTH = 900
_GAP = 30  # between registers side by side
_LABEL = 17  # the height of a line that names a register
_MOST_BYTES = 64  # a longer copy shows its start; the memory map shows the rest
_MOST_SHELVES = 3

# Pieces of SVG, each with its x and y.
Placed = list[tuple[float, float, str]]


class Row(NamedTuple):
    """A register, or a run of memory cells."""

    lanes: list[Lane]
    name: str
    kind: str
    spread: int = 0  # bytes from each lane to the next, where they are drawn apart

    @property
    def pitch(self) -> int:
        return self.spread or len(self.lanes[0].data)

    @property
    def size(self) -> int:
        return (len(self.lanes) - 1) * self.pitch + len(self.lanes[0].data)


class StepPainter:
    """Lays out the steps of one flow."""

    def __init__(self, flow: Flow, painter: LanePainter) -> None:
        self._flow, self._painter = flow, painter
        self._drawn: dict[tuple[int, ...], str] = {}

    def draw(self, number: int) -> tuple[Placed, float]:
        """Return the pieces of a step's picture, and its height."""
        step, transfers = self._flow.trace.steps[number], self._flow.transfers[number]
        names = dict(zip(step.operands, step.operand_names, strict=False))
        inputs = [
            self._register(id, self._maker(id), names.get(id))
            for id in dict.fromkeys(step.operands)
        ]
        inputs += [row for t in transfers if t.kind == "read" for row in self._memory(t)]
        several = len(step.results) > 1
        outputs = [
            self._register(id, f"result {i}" if several else "result")
            for i, id in enumerate(step.results)
        ]
        outputs += [row for t in transfers if t.kind == "write" for row in self._memory(t)]

        # Arithmetic reads best in columns, like a written sum; moves, with their inputs abreast.
        as_sum = len(outputs) == 1 and not outputs[0].lanes[0].copied and len(inputs) <= 4
        as_sum = as_sum and all(row.size <= 16 for row in inputs + outputs)
        labels: Placed = []
        if as_sum:
            inputs = _over_their_results(inputs, outputs[0])
            above, bottom = self._column(inputs, 0, labels)
            top = bottom + 44 * bool(inputs)
            below, height = self._column(outputs, top, labels)
        else:
            above, bottom = self._shelves(inputs, 0, labels, label_first=True)
            crowded = sum(row.size for row in inputs + outputs) > 80
            top = bottom + (48 if crowded else 76) * bool(inputs and outputs)
            below, height = self._shelves(outputs, top, labels, label_first=False)
        rows = [(x, y, self._row(row)) for x, y, row in above + below]
        return [(0, 0, self._arrows(above, below, bottom, top)), *rows, *labels], height

    def _register(self, id: int, if_unnamed: str, in_this_call: str | None = None) -> Row:
        register = self._flow.trace.registers[id]
        name = in_this_call or register.name or if_unnamed
        return Row(self._flow.register(id), name, type_name(register))

    def _maker(self, id: int) -> str:
        step = self._flow.register(id)[0].step
        maker = self._flow.trace.steps[step] if step >= 0 else None
        return "" if not maker else maker.text if len(maker.text) < 29 else f"{maker.name}(…)"

    def _memory(self, transfer: Transfer) -> list[Row]:
        if not transfer.cells:
            return []
        width = len(transfer.cells[0].data)
        cells, count = transfer.cells[: _MOST_BYTES // width], 16 // width
        runs = [cells[i : i + count] for i in range(0, len(cells), count)]
        return [Row(run, run[0].place + "…" * (len(run) > 1), "in memory") for run in runs]

    def _row(self, row: Row) -> str:
        key = (row.spread, *[lane.id for lane in row.lanes])
        if key not in self._drawn:
            # Arrows pass behind a row, even a dimmed one.
            size = f'width="{row.size * BYTE_WIDTH - 1.5:g}" height="{LANE_HEIGHT}"'
            backing = f'<rect class="backing" {size} rx="3" fill="#fff"/>'
            self._drawn[key] = backing + self._painter.row(row.lanes, pitch=row.pitch * BYTE_WIDTH)
        return self._drawn[key]

    @staticmethod
    def _column(rows: list[Row], y: float, labels: Placed) -> tuple[list, float]:
        placed = []
        for i, row in enumerate(rows):
            y += 7 * (i > 0)
            placed.append(((WIDTH - row.size * BYTE_WIDTH) / 2, y, row))
            labels.append((WIDTH / 2 - 8 * BYTE_WIDTH - 12, y, _side_label(row.name, row.kind)))
            y += LANE_HEIGHT
        return placed, y

    @staticmethod
    def _shelves(
        rows: list[Row], y: float, labels: Placed, label_first: bool
    ) -> tuple[list, float]:
        shelves: list[list[Row]] = []
        for row in rows:
            if not shelves or _width([*shelves[-1], row]) > WIDTH:
                shelves.append([])
            shelves[-1].append(row)
        placed = []
        for i, shelf in enumerate(shelves[:_MOST_SHELVES]):
            x, y = (WIDTH - _width(shelf)) / 2, y + 6 * (i > 0)
            for row in shelf:
                placed.append((x, y + _LABEL * label_first, row))
                baseline = y + 12 if label_first else y + LANE_HEIGHT + 14
                labels.append((x, baseline, f'<g class="halo">{heading(row.name, row.kind)}</g>'))
                x += _width([row]) + _GAP
            y += LANE_HEIGHT + _LABEL
        return placed, y

    def _arrows(self, above: list, below: list, bend: float, straighten: float) -> str:
        starts = {
            lane.id: (x + i * row.pitch * BYTE_WIDTH, y + LANE_HEIGHT)
            for x, y, row in above
            for i, lane in enumerate(row.lanes)
        }
        stroke, arrows = self._painter.origins.stroke, []
        for x, y, row in below:
            size = len(row.lanes[0].data)
            for i, lane in enumerate(row.lanes):
                at = x + i * size * BYTE_WIDTH
                for source, first, count in lane.parts or ():
                    if source in starts:
                        left, start = starts[source]
                        leave = left + (first + count / 2) * BYTE_WIDTH
                        arrive = at + (count if lane.copied else size) * BYTE_WIDTH / 2
                        arrows.append(
                            f'<path class="arrow" data-lane="{lane.id}" data-from="{source}" '
                            f'stroke="{stroke(source, first)}" '
                            f'd="{_curve(leave, start, bend, arrive, straighten, y)}"/>'
                        )
                    at += count * BYTE_WIDTH * lane.copied
        return "".join(arrows)


def _over_their_results(inputs: list[Row], result: Row) -> list[Row]:
    """Space out the narrow operands of a widening sum, so that each column is one lane's sum."""
    if len(inputs) < 2:
        return inputs
    return [
        row._replace(spread=max(row.pitch, result.pitch))
        if len(row.lanes) == len(result.lanes)
        else row
        for row in inputs
    ]


def _width(shelf: list[Row]) -> float:
    widths = [max(row.size * BYTE_WIDTH, 7 * len(row.name[:32] + row.kind)) for row in shelf]
    return sum(widths) + _GAP * (len(shelf) - 1)


@lru_cache(maxsize=1024)
def _side_label(name: str, kind: str) -> str:
    if not name:
        return heading("", kind, 0, 23, "end")
    return heading(name[:29], "", 0, 16, "end") + heading("", kind, 0, 31, "end")


@lru_cache(maxsize=4096)
def _curve(
    leave: float, start: float, bend: float, arrive: float, straight: float, end: float
) -> str:
    """Return an arrow that goes sideways only between `bend` and `straight`, clear of rows."""
    a, b, turn = leave - 0.75, arrive - 0.75, (straight - bend) * 0.25
    curve = f"C{a:g} {bend + turn:g} {b:g} {straight - 8 - turn:g} {b:g} {straight - 8:g}"
    return f"M{a:g} {start:g}V{bend:g}{curve}V{end - 1.5:g}m-3-4.5l3 4.5 3-4.5"
