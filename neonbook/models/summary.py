"""A model's layers as a list that shows itself as a table."""

from typing import Any, NamedTuple

import numpy as np

from neonbook import display
from neonbook.operators.depthwise import DepthwiseConv2D

# The name comes last, since a converter may write one of 200 characters.
HEADER = ("#", "input", "type", "kernel", "stride", "padding", "activation", "rounding", "name")


class Skipped(NamedTuple):
    name: str
    reason: str


class Layers(list[DepthwiseConv2D]):
    """The depthwise layers that we can run, in graph order; the others are in `skipped`."""

    def __init__(self, *layers: Any) -> None:
        super().__init__(*layers)
        self.skipped: list[Skipped] = []

    def pick(self, which: str) -> DepthwiseConv2D:
        """Give the layer that has this number in the table, or this name."""
        if which.isdecimal() and int(which) < len(self):
            return self[int(which)]
        for layer in self:
            if layer.name == which:
                return layer
        raise ValueError(f"the model has no layer {which!r} that we can run. It has:\n{self!r}")

    def rows(self) -> list[tuple[str, ...]]:
        """Give a row of text for each layer, under `HEADER`."""
        rows = []
        for number, layer in enumerate(self):
            known = facts(layer)
            rows.append((str(number), *(known[column] for column in HEADER[1:])))
        return rows

    def notes(self) -> list[str]:
        """Give a sentence for each layer that is not in the list."""
        notes = [f"Skipped {name!r}: {reason}." for name, reason in self.skipped]
        return notes if notes or self else ["The model has no depthwise layers."]

    def __repr__(self) -> str:
        rows = [HEADER, *self.rows()] if self else []
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(lines + self.notes())

    def _repr_html_(self) -> str:
        return display.draw("tables.layers_table", self)


def facts(layer: DepthwiseConv2D) -> dict[str, str]:
    """Describe a layer, as a label and a line of text for each of its properties."""
    name, scales, activation = layer.name or "", layer.weight_scales, layer.activation
    extras = [f", multiplier {layer.depth_multiplier}"] * (layer.depth_multiplier > 1)
    extras += [f", dilation {_times(layer.dilation)}"] * (layer.dilation != (1, 1))
    if isinstance(activation, tuple):
        activation = "{:g} to {:g}".format(*activation)
    return {
        # A control character in a name must not reach a terminal.
        "name": name if name.isprintable() else repr(name),
        "input": _times(layer.input_shape) if layer.input_shape else "any size",
        "type": "int8 or uint8" if layer.dtype is None else layer.dtype.name,
        "kernel": _times(layer.kernel_size) + "".join(extras),
        "output channels": str(layer.channels),
        "stride": _times(layer.stride),
        "padding": str(layer.padding),
        "activation": activation or "none",
        "rounding": layer.rounding,
        "input codes": _coding(layer.input_quant.scale, layer.input_quant.zero_point),
        f"{layer.weights.dtype} weights": _coding(scales, layer.weight_zero_point),
        "output codes": _coding(layer.output_quant.scale, layer.output_quant.zero_point),
        "multiplier": _span(layer.float_multipliers),
    }


def _times(sizes: tuple[int | None, ...]) -> str:
    return "×".join("?" if size is None else str(size) for size in sizes)


def _coding(scales: Any, zero_points: Any) -> str:
    return f"scale {_span(scales)}, zero point {_span(zero_points)}"


def _span(values: Any) -> str:
    low, high = np.min(values), np.max(values)
    return f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
