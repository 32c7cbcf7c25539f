"""The depthwise convolutions of an ONNX model, converted to our layout and conventions."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from neonbook.models import onnx_tensors
from neonbook.models.found import FloatLayerError, FoundLayer, UnsupportedLayerError
from neonbook.models.onnx_graph import Graph, Node
from neonbook.models.onnx_tensors import UNBOUNDED, Bounds
from neonbook.operators.quantisation import Quant

_REFUSALS = {
    "ConvInteger": "it is dynamically quantised (ConvInteger), so its scales vary with the input",
    "ConvTranspose": "it is a transposed convolution",
}
_FLOAT_ONLY = ("FusedConv", "NhwcConv", "NhwcFusedConv")  # from ONNX Runtime's optimiser


def find_layers(file: Path) -> list[FoundLayer]:
    return [
        FoundLayer(_text(node.name or node.output[0]), partial(_read_layer, graph, node))
        for graph, node in Graph.load(file).walk()
        if _is_depthwise(graph, node)
    ]


def _text(name: str | bytes) -> str:
    """Protobuf hands over a string that is not UTF-8 as bytes."""
    return name.decode(errors="replace") if isinstance(name, bytes) else name


def _is_depthwise(graph: Graph, node: Node) -> bool:
    if node.op_type not in ("Conv", "QLinearConv", *_REFUSALS, *_FLOAT_ONLY):
        return False
    groups = graph.attributes(node).get("group", 1)
    shape = graph.shape(node.input[3 if node.op_type == "QLinearConv" else 1])
    if shape is None:
        return groups > 1  # it may be, so it must be reported
    if node.op_type == "ConvTranspose":
        return 1 < groups == shape[0]
    return shape[1] == 1


def _read_layer(graph: Graph, node: Node) -> dict[str, Any]:
    if node.op_type in _REFUSALS:
        raise UnsupportedLayerError(_REFUSALS[node.op_type])
    if node.op_type in _FLOAT_ONLY:
        raise FloatLayerError
    read = onnx_tensors.of_qdq_conv if node.op_type == "Conv" else onnx_tensors.of_qlinear_conv
    with np.errstate(all="ignore"):  # the layer itself refuses a scale that is zero or infinite
        x, weights, weight_coding, bias, y, bounds = read(graph, node)
    if x.dtype != y.dtype:
        raise UnsupportedLayerError(f"it takes {x.dtype} to {y.dtype}; we run one type in and out")
    if weights.ndim not in (3, 4):
        raise UnsupportedLayerError(
            f"it convolves over {weights.ndim - 2} dimensions; we run one or two"
        )
    attributes = graph.attributes(node)
    channels = attributes.get("group", 1)
    if channels < 1 or len(weights) % channels:
        raise UnsupportedLayerError(
            f"its {len(weights)} filters do not divide into {channels} groups"
        )
    # A one-dimensional convolution runs as an image of one row.
    kernel = _as_2d(weights.shape[2:], 1)
    weights = weights.reshape(-1, *kernel).transpose(1, 2, 0)
    stride, dilation = (_as_2d(attributes.get(key, ()), 1) for key in ("strides", "dilations"))
    shape = _input_shape(graph, node, channels)
    output_quant = y.per_tensor("output")
    return {
        "weights": weights,
        "bias": bias,
        "input_quant": x.per_tensor("input"),
        "weight_scales": weight_coding.scales,
        "output_quant": output_quant,
        "weight_zero_point": weight_coding.zero_points,
        "stride": stride,
        "dilation": dilation,
        "padding": _padding(attributes, shape, kernel, stride, dilation),
        "depth_multiplier": weights.shape[2] // channels,
        "activation": _activation(bounds, output_quant),
        "input_shape": shape,
        "dtype": x.dtype,
    }


def _as_2d(values: Any, fill: int) -> tuple[int, ...]:
    return (fill, fill, *values)[-2:]


def _input_shape(graph: Graph, node: Node, channels: int) -> tuple[int, ...] | None:
    shape = graph.shape(node.input[0])
    if shape is None:
        return None
    sides = shape[1:-1] if graph.attributes(node).get("channels_last") else shape[2:]
    return None if None in sides else (shape[0] or 1, *_as_2d(sides, 1), channels)


def _padding(attributes: dict[str, Any], shape: tuple[int, ...] | None, *geometry: Any) -> Any:
    mode = attributes.get("auto_pad", b"NOTSET")
    if mode in (b"SAME_UPPER", b"SAME_LOWER"):
        return _same_padding(mode == b"SAME_LOWER", shape, *map(np.array, geometry))
    pads = attributes.get("pads", ())
    if mode == b"VALID" or not any(pads):
        return "valid"
    return (*_as_2d(pads[: len(pads) // 2], 0), *_as_2d(pads[len(pads) // 2 :], 0))


def _same_padding(
    lower: bool, shape: Any, kernel: np.ndarray, stride: np.ndarray, dilation: np.ndarray
) -> Any:
    """Give "same", or for `lower` the padding whose odd cell goes top and left."""
    if shape is None and lower and stride.max() > 1:
        raise UnsupportedLayerError(
            "its SAME_LOWER padding depends on a size that the model leaves open"
        )
    sides = np.array(shape[1:3]) if shape else stride  # of unknown sizes, the worst
    total = (kernel - 1) * dilation - (sides - 1) % stride.clip(1)
    # ONNX Runtime then skips the first cells, where others pad with nothing.
    if (total < -1 - lower).any():
        raise UnsupportedLayerError(
            "its stride is so far above its kernel size that SAME padding is negative"
        )
    total = total.clip(0)
    return (*(total - total // 2).tolist(), *(total // 2).tolist()) if lower else "same"


def _activation(bounds: Bounds, output: Quant) -> Any:
    if bounds == UNBOUNDED:
        return None
    # ONNX rounds a bound to even before it adds the zero point. One that lies near a tie is
    # moved onto that code, so that every rounding rule clamps alike.
    with np.errstate(all="ignore"):
        steps = np.array(bounds, np.float32) / np.float32(output.scale)
        near_tie = np.abs(steps - np.rint(steps)) > 0.499
    low, high = np.where(near_tie, np.rint(steps) * output.scale, bounds).tolist()
    return {(0, np.inf): "relu", (0, 6): "relu6"}.get((low, high), (low, high))
