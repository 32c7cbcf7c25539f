"""A map of each buffer, which fills in as the steps load and store."""

import math
from functools import lru_cache

from neonbook.lanes.flow import Flow, Lane, Transfer
from neonbook.pictures.registers import LanePainter, fitted, heading
from neonbook.pictures.steps import WIDTH, Placed
from neonbook.pictures.svg import text

_MOST_ROWS = 16
_MOST_COLUMNS = 32
_MOST_ABREAST = 5
_MOST_MAPS = 8  # further buffers take turns in the same places
_GAP = 22
_TITLE = 20
_HEIGHT = 152  # that a map keeps to, unless its values need more

RowKey = tuple[int, ...]


class BufferMap:
    """The rows of one buffer that a trace touches; all of them, if it is small."""

    def __init__(self, flow: Flow, painter: LanePainter, buffer: int, width: float) -> None:
        self._painter, self._about = painter, flow.buffers[buffer]
        shape = self._about.shape
        cells = [lane for lane in flow.lanes if lane.buffer == buffer]
        self._line = 16 // len(cells[0].data)  # a flat buffer wraps at a register's width

        self._flat = sum(extent > 1 for extent in shape) < 2
        self._split = 0 if self._flat else _first_column_axis(shape)
        self._held: dict[RowKey, dict[int, Lane]] = {}
        self._positions = {cell.id: self._position(cell) for cell in cells}
        columns = set()
        for cell in cells:
            row, column = self._positions[cell.id]
            columns.add(column)
            held = self._held.setdefault(row, {})
            if cell.step < 0:
                held.setdefault(column, cell)
        if len(shape) == 2 and not self._flat and shape[0] <= _MOST_ROWS:
            self._held = {(row,): {} for row in range(shape[0])} | self._held
        whole = min(self._line, math.prod(shape)) if self._flat else math.prod(shape[self._split :])
        if 0 < whole <= _MOST_COLUMNS:
            columns |= {0, whole - 1}

        self._rows = sorted(self._held)
        self._number_of = {row: number for number, row in enumerate(self._rows)}
        self._columns = range(min(columns), max(columns) + 1)
        self._shown = min(len(self._columns), _MOST_COLUMNS)
        self._margin = 5.5 * max(len(_row_label(row)) for row in self._rows) + 6
        self._cell_width = min(46, round((width - self._margin) / self._shown, 1))
        self._pitch = min(19, max(13, _HEIGHT // len(self._rows)))
        font = fitted(
            max(len(painter.value(c)) for c in cells), self._cell_width, min(self._pitch - 4, 12)
        )
        self._font, self._room = font if font >= 5.5 else 0, width
        if not self._font:  # cells that show no value can be flatter
            self._pitch = min(self._pitch, _HEIGHT // min(len(self._rows), _MOST_ROWS))
        self._top, self._left = 0, self._columns.start
        self._drawn: dict[RowKey, str] = {}
        self.height = _TITLE + self._pitch * min(len(self._rows), _MOST_ROWS)

    def _position(self, cell: Lane) -> tuple[RowKey, int]:
        shape, index = self._about.shape, cell.index
        if self._flat or len(index) != len(shape):
            row, column = divmod(sum(index), self._line)
            return (row * self._line,), column
        column = 0
        for i, extent in zip(index[self._split :], shape[self._split :], strict=True):
            column = column * extent + i
        return index[: self._split], column

    def apply(self, transfers: list[Transfer]) -> Placed:
        """Take in a step's transfers, scroll to them, and return rings around their cells."""
        runs: dict[tuple[str, RowKey, int], list[int]] = {}
        for transfer in transfers:
            for cell in transfer.cells:
                row, column = self._positions[cell.id]
                runs.setdefault((transfer.kind, row, transfer.first), []).append(column)
                if self._held[row].get(column) is not cell:
                    self._held[row][column] = cell
                    self._drawn.pop(row, None)
        (_, row, _), columns = next(iter(runs.items()))
        if not 0 <= self._number_of[row] - self._top < _MOST_ROWS:
            # By half a page, so that the rows just used stay in sight.
            half = _MOST_ROWS // 2
            top = (self._number_of[row] // half - 1) * half
            self._top = max(0, min(top, len(self._rows) - _MOST_ROWS))
        if columns[0] < self._left or columns[-1] >= self._left + self._shown:
            left = min(columns[0], self._columns.stop - self._shown)
            if left != self._left:
                self._left, self._drawn = left, {}

        rings: Placed = []
        for (kind, row, _), columns in runs.items():
            line = self._number_of[row] - self._top
            first = max(min(columns) - self._left, 0)
            count = min(max(columns) + 1 - self._left, self._shown) - first
            if 0 <= line < _MOST_ROWS and count > 0:
                ring = _ring(kind, count * self._cell_width, self._pitch)
                x = self._margin + first * self._cell_width
                rings.append((x, _TITLE + line * self._pitch, ring))
        return rings

    def draw(self) -> Placed:
        """Return the map as it stands."""
        about = self._about
        kind = f"{about.dtype}[{','.join(map(str, about.shape))}]"
        kind = f"from column {self._left}, {kind}" if self._left else kind
        room = max(0, int(self._room / 7) - len(about.name[:32]) - 1)
        pieces: Placed = [(0, 12, heading(about.name, kind[:room]))]
        for line, row in enumerate(self._rows[self._top : self._top + _MOST_ROWS]):
            if row not in self._drawn:
                self._drawn[row] = self._row(row)
            pieces.append((0, _TITLE + line * self._pitch, self._drawn[row]))
        return pieces

    def _row(self, row: RowKey) -> str:
        held, width, height = self._held[row], self._cell_width, self._pitch - 1.5
        label = _row_label(row)
        at = (self._margin - 5, height / 2 + 3)
        drawn = [text(*at, label, 9, text_anchor="end", fill_opacity=0.65)]
        for i in range(self._shown):
            x = round(self._margin + i * width, 1)
            if cell := held.get(self._left + i):
                drawn.append(self._painter.cell(cell, x, width, height, self._font))
            else:
                drawn.append(_empty(x, width, height))
        return "".join(drawn)


class MemoryMaps:
    """The maps of all the buffers of a flow, each in a fixed place."""

    def __init__(self, flow: Flow, painter: LanePainter) -> None:
        buffers = list(dict.fromkeys(t.buffer for ts in flow.transfers for t in ts if t.cells))
        read = {t.buffer for ts in flow.transfers for t in ts if t.kind == "read"}
        # Data flows from left to right: inputs, working space, outputs.
        buffers.sort(key=lambda b: 1 if flow.buffers[b].scratch else 0 if b in read else 2)
        places = min(len(buffers), _MOST_MAPS)
        abreast = math.ceil(places / math.ceil(places / _MOST_ABREAST)) if places else 1
        width = (WIDTH - _GAP * (abreast - 1)) / abreast
        self._maps = {buffer: BufferMap(flow, painter, buffer, width) for buffer in buffers}
        self._place_of = {buffer: i % _MOST_MAPS for i, buffer in enumerate(buffers)}
        self._corners: list[tuple[float, float]] = []
        self.height = 0.0
        for first in range(0, places, abreast):
            self._corners += [(round(i * (width + _GAP)), self.height) for i in range(abreast)]
            shelf = [b for b in buffers if first <= self._place_of[b] < first + abreast]
            self.height += max(self._maps[buffer].height for buffer in shelf) + 8
        self._on_show = [self._placed(b, self._maps[b].draw()) for b in buffers[:places]]

    def _placed(self, buffer: int, pieces: Placed) -> Placed:
        left, top = self._corners[self._place_of[buffer]]
        return [(left + x, top + y, piece) for x, y, piece in pieces]

    def advance(self, transfers: list[Transfer]) -> tuple[Placed, Placed]:
        """Return the maps after one more step, and the rings that mark what it touched."""
        rings: Placed = []
        for buffer in dict.fromkeys(t.buffer for t in transfers if t.cells):
            mine = [t for t in transfers if t.buffer == buffer]
            rings += self._placed(buffer, self._maps[buffer].apply(mine))
            self._on_show[self._place_of[buffer]] = self._placed(buffer, self._maps[buffer].draw())
        return [piece for pieces in self._on_show for piece in pieces], rings


def _first_column_axis(shape: tuple[int, ...]) -> int:
    """Choose the axes that run across. Short ones, such as a pixel's channels, share a row."""
    split, first_long = len(shape) - 1, next(i for i, extent in enumerate(shape) if extent > 1)
    while split - 1 > first_long:
        too_tall = math.prod(shape[:split]) > 12 and math.prod(shape[split - 1 :]) <= _MOST_COLUMNS
        if math.prod(shape[split:]) >= 8 and not too_tall:
            break
        split -= 1
    return split


def _row_label(row: RowKey) -> str:
    return ",".join(map(str, row))


@lru_cache(maxsize=1024)
def _empty(x: float, width: float, height: float) -> str:
    return f'<rect class="empty" x="{x:g}" width="{width - 1.5:g}" height="{height:g}" rx="1.5"/>'


def _ring(kind: str, width: float, height: float) -> str:
    dashes = ' stroke-dasharray="5 3"' * (kind == "read")
    box = f'x="-1" y="-1" width="{width + 0.5:g}" height="{height + 0.5:g}" rx="3"'
    # The halo keeps a light ring visible on light cells, in a dark theme.
    halo = f'<rect class="halo" {box} fill="none" pointer-events="none"/>'
    return f'{halo}<rect class="ring {kind}" {box}{dashes}/>'
