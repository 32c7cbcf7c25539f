"""The explorers of the transposes lesson."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from neonbook import neon
from neonbook.lanes.flow import Flow
from neonbook.lanes.recorder import trace
from neonbook.lanes.trace import Trace
from neonbook.operators.transpose import transpose
from neonbook.pictures import palette, panels
from neonbook.pictures.svg import Picture, stack
from neonbook.widgets.explorer import Explorer, control
from neonbook.widgets.stepper import View

_SUFFIXES = {"int32": "s32", "int16": "s16", "int8": "s8"}
_PERMUTES = {"zip": "interleaves", "uzp": "takes evens, then odds", "trn": "swaps 2×2 corners"}
_PANEL_WIDTH = 276


def permute_explorer() -> Explorer:
    """Show zip, unzip and trn side by side, on the same two registers."""

    def draw(lane_type: str, arrows_for: str) -> Iterator[Any]:
        traces = {name: _permuted(name, lane_type) for name in _PERMUTES}
        yield [_before_and_after(traces[name], verb) for name, verb in _PERMUTES.items()]
        yield View(traces[arrows_for]).picture(source=False)

    return Explorer("permutes", draw, lane_type=list(_SUFFIXES), arrows_for=list(_PERMUTES))


@cache
def _permuted(name: str, dtype: str) -> Trace:
    load, permute = (getattr(neon, f"v{stem}q_{_SUFFIXES[dtype]}") for stem in ("ld1", name))

    rows = np.arange(32 // np.dtype(dtype).itemsize, dtype=dtype).reshape(2, -1)
    return trace(lambda a, b: permute(a, b), load(rows[0]), load(rows[1]))


def _before_and_after(recorded: Trace, verb: str) -> Picture:
    step = recorded.steps[-1]
    held = [recorded.registers[id] for id in step.operands + step.results]
    lanes = np.array([np.frombuffer(register.data, register.dtype) for register in held])
    count = lanes.shape[1]
    fills, cell = np.array(palette.ORIGINS)[lanes // count], (_PANEL_WIDTH / count, 22)
    before = panels.grid(lanes[:2], f"{step.name}(a, b)", fills=fills[:2], cell=cell)
    return stack([before, panels.grid(lanes[2:], f"↓ {verb}", fills=fills[2:], cell=cell)], 2)


def transpose_explorer() -> Explorer:
    """Step through the original's blocked transpose, for any type, shape and block size."""

    def draw(type: str, rows: int, columns: int, block: int) -> Iterator[Any]:
        a = (np.arange(rows * columns) % 256).astype(type).reshape(rows, columns)
        view = View(trace(transpose, a, block=block))
        squares = _squares(view.flow, a.shape)
        yield [_route(squares, block), _costs(view.trace, squares)]
        yield view

    return Explorer(
        "the blocked transpose",
        draw,
        type=control("type", ["uint8", "float16", "float32", "float64"], "float32"),
        rows=control("rows", range(1, 17), 9),
        columns=control("columns", range(1, 17), 12),
        block=control("block", [4, 6, 8, 16], 8),
    )


def _squares(flow: Flow, shape: tuple[int, ...]) -> np.ndarray:
    """Number each element by the square that loaded it, in the order run; 0 if it went alone."""
    squares, loads = np.zeros(shape, int), 0
    for step, transfers in zip(flow.trace.steps, flow.transfers, strict=True):
        if step.name.startswith("vld"):
            cells = transfers[0].cells
            for cell in cells:
                squares[cell.index] = loads // len(cells) + 1
            loads += 1
    return squares


def _route(squares: np.ndarray, block: int) -> Picture:
    rows, columns = squares.shape
    blocks = [
        (top, left, min(block, rows - top), min(block, columns - left), palette.INK)
        for top, left in product(range(0, rows, block), range(0, columns, block))
    ]
    shades = np.where(
        squares % 2, palette.blend(palette.INPUT), palette.blend(palette.INPUT, share=0.75)
    )
    return panels.grid(
        np.where(squares, squares.astype(str), "·"),
        "Squares, in the order that they are loaded",
        fills=np.where(squares, shades, palette.CONSTANT),
        cell=(32, 15),
        boxes=blocks,
    )


def _costs(recorded: Trace, squares: np.ndarray) -> Picture:
    kinds = {"vector loads": "vld", "zips": "vzip", "vector stores": "vst", "edge copies": "memcpy"}
    names = [step.name for step in recorded.steps]
    rows: list[tuple[str, object]] = [
        (kind, sum(name.startswith(stem) for name in names)) for kind, stem in kinds.items()
    ]
    rows.append(("steps an element", f"{len(names) / squares.size:.2f}"))
    return panels.table(["", "count"], rows, "What it took")
