"""A diagnosis on show, and the explorers that make one from a planted fault or a reader's files."""

import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np

from neonbook.inputs.dumps import RAW, layer_input, layer_output, read_dump
from neonbook.mismatch import Mismatch, explain_mismatch
from neonbook.models import load_depthwise_layers
from neonbook.models.summary import Layers, facts
from neonbook.operators.depthwise import DepthwiseConv2D
from neonbook.pictures.mismatch import error_map
from neonbook.reference.depthwise_variants import run_with
from neonbook.widgets.explorer import Explorer
from neonbook.widgets.file_source import FileSource
from neonbook.widgets.stepper import View
from neonbook.words import counted

_PLANTED = {
    "none": None,
    "padding with 0": "pad_with_zero",
    "padding on the wrong side": "pad_wrong_side",
    "no lower clamp": "no_lower_clamp",
    "no bias": "no_bias",
    "no input zero point": "no_input_zero_point",
    "a per-tensor scale": "first_scale",
    "int8 read as uint8": "input_sign",
    "a flipped kernel": "flipped",
    "ties rounded up": "double_up",
    "truncation": "truncate",
}


def mismatch_view(mismatch: Mismatch) -> Explorer:
    """Return the report, the error map, and the stepper at the first wrong value."""
    return Explorer("a mismatch", lambda: _rows(mismatch))


def _rows(mismatch: Mismatch, stepper: bool = True) -> Iterator[Any]:
    yield repr(mismatch)
    if mismatch.count:
        yield error_map(mismatch.difference)
        if stepper:
            yield (
                f"Our kernel, storing {list(mismatch.first or ())}. "
                "It runs on that value's tile alone, so the indices below start at its corner."
            )
            yield first_wrong_value(mismatch)


def first_wrong_value(mismatch: Mismatch) -> View:
    """Open the trace at the store of the first wrong value, with that lane followed back."""
    trace = mismatch.trace()
    view = View(trace)
    wanted = _place_in_tile(trace.result, mismatch.ours, mismatch.first)
    writes = [
        (number, access.span.id)
        for number, step in enumerate(trace.steps)
        for access in step.memory
        if access.kind == "write"
    ]
    for number, buffer in reversed(writes):
        for position, lane in enumerate(view.flow.made_by(number)):
            is_output = lane.buffer == buffer == writes[-1][1]
            if (
                is_output
                and np.ravel_multi_index(lane.index, trace.buffers[buffer].shape) == wanted
            ):
                return View(trace, number, position)
    return view


def _place_in_tile(tile: np.ndarray, output: np.ndarray, at: Any) -> int | None:
    """Find where the tile lies around `at` in the whole output; return `at`'s place in it."""
    tile = tile.reshape((1,) * (output.ndim - tile.ndim) + tile.shape)
    # Along each axis, a tile is either one of a grid or the short one at the end.
    in_grid, at_end = at - np.mod(at, tile.shape), np.subtract(output.shape, tile.shape)
    for start in map(np.array, product(*zip(in_grid, at_end, strict=True))):
        block = tuple(map(slice, start, start + tile.shape))
        if (start <= at).all() and np.array_equal(output[block], tile):
            return int(np.ravel_multi_index(at - start, tile.shape))
    return None


def fault_explorer(layer: DepthwiseConv2D, x: np.ndarray) -> Explorer:
    """Plant one or two faults in the reference, and see what the diagnosis makes of the output."""

    def draw(fault: str | None, second_fault: str | None, only_in_the_tail: bool) -> Iterator[Any]:
        theirs = run_with(layer, x, *filter(None, [fault, second_fault]))
        if only_in_the_tail:
            body = layer.channels - layer.channels % 8
            theirs[..., :body] = layer(x)[..., :body]
        return _rows(explain_mismatch(layer, x, theirs), stepper=False)

    first = ipywidgets.Dropdown(options=_PLANTED, value="pad_with_zero", description="fault")
    return Explorer("faults", draw, fault=first, second_fault=_PLANTED, only_in_the_tail=False)


class FileExplorer(ipywidgets.VBox):
    """Takes a model, an input and an output, by upload or by path, and shows the diagnosis.

    Attributes
    ----------
    layers : list of DepthwiseConv2D
    mismatch : Mismatch or None
        The latest diagnosis.
    """

    def __init__(self) -> None:
        self.layers = Layers()
        self.mismatch: Mismatch | None = None
        self._dumps: dict[str, np.ndarray] = {}
        self.model = FileSource("a model", self._read_model)
        self.input = FileSource("its input", lambda file: self._read_dump("input", file))
        self.output = FileSource("your output", lambda file: self._read_dump("output", file))
        self._layer = ipywidgets.Dropdown(description="layer")
        self.explorer = Explorer("your files", self._draw, layer=self._layer)
        super().__init__([self.model, self.input, self.output, self.explorer])

    def __repr__(self) -> str:
        return "<Explorer of your model, input and output>"

    def _read_model(self, file: Path) -> str:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the table has them
            self.layers = load_depthwise_layers(file, skip_unsupported=True)
        labels = ("{input}, {name:.60}".format_map(facts(layer)) for layer in self.layers)
        self._layer.options = [(f"{i}: {label}", i) for i, label in enumerate(labels)]
        self.explorer.set(layer=0 if self.layers else None)
        return f"{counted(len(self.layers), 'depthwise layer')} that we can run"

    def _read_dump(self, role: str, file: Path) -> str:
        self._dumps[role] = dump = read_dump(file)
        self.explorer.set()
        return f"{dump.size:,} raw bytes" if dump.dtype == RAW else f"{dump.dtype}, {dump.shape}"

    def _draw(self, layer: int | None) -> Iterator[Any]:
        self.mismatch = None
        if layer is None or layer >= len(self.layers) or len(self._dumps) < 2:
            if self.layers or self.layers.skipped:
                yield [self.layers]  # or the list itself would be taken for a row
            yield "Give a model, choose a layer, and give that layer's input and your output."
            return
        yield from self.layers.notes()
        chosen = self.layers[layer]
        x = layer_input(self._dumps["input"], chosen)
        self.mismatch = explain_mismatch(chosen, x, layer_output(self._dumps["output"], x))
        yield from _rows(self.mismatch)
