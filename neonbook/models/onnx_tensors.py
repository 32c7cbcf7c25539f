"""The quantised tensors around an ONNX convolution, in either of the two graph styles.

QLinearConv names its scales and zero points itself. In the QDQ style, a float Conv sits between
DequantizeLinear and QuantizeLinear nodes that carry them.
"""

from typing import NamedTuple

import numpy as np

from neonbook.models.found import FloatLayerError, UnsupportedLayerError
from neonbook.models.onnx_graph import Graph, Node
from neonbook.models.quantise import quantise_bias
from neonbook.operators.quantisation import Quant

_CLAMPS = ("Relu", "Clip")
Bounds = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)


class Coding(NamedTuple):
    """How a tensor's integers stand for real numbers."""

    scales: np.ndarray  # 1-D
    zero_points: np.ndarray  # 1-D, of the tensor's own dtype

    @property
    def dtype(self) -> np.dtype:
        return self.zero_points.dtype

    def same_as(self, other: "Coding") -> bool:
        return self.dtype == other.dtype and all(map(np.array_equal, self, other))

    def per_tensor(self, role: str) -> Quant:
        if self.scales.size != 1:
            raise UnsupportedLayerError(f"its {role} has a scale for each channel, not one for all")
        return Quant(float(self.scales[0]), int(self.zero_points[0]))


class Tensors(NamedTuple):
    input: Coding
    weights: np.ndarray
    weight_coding: Coding
    bias: np.ndarray | None
    output: Coding
    bounds: Bounds  # of the Relu and Clip nodes that were fused, in real units


def of_qlinear_conv(graph: Graph, node: Node) -> Tensors:
    x, weight_coding, y = (
        _coding(graph, node.input[start], node.input[start + 1], role)
        for start, role in ((1, "input"), (4, "weights"), (6, "output"))
    )
    weights = _stored(graph, node.input[3], "weights")
    bias = _stored(graph, name, "biases") if (name := _input(node, 8)) else None
    bounds = _clamps_after(graph, node.output[0], y)
    return Tensors(x, weights, weight_coding, bias, y, bounds)


def of_qdq_conv(graph: Graph, node: Node) -> Tensors:
    x_node, weight_node = (graph.producer(name, "DequantizeLinear") for name in node.input[:2])
    if weight_node is None:
        raise FloatLayerError
    if x_node is None:
        raise UnsupportedLayerError("only its weights are quantised; its input is float")
    x = _node_coding(graph, x_node, "input")
    weights, weight_coding = _weights(graph, weight_node)
    real, bounds = _follow_clamps(graph, node.output[0])
    quantisers = [n for n in graph.consumers[real] if n.op_type == "QuantizeLinear"]
    if not quantisers:
        raise UnsupportedLayerError("its output is left as float: no QuantizeLinear follows it")
    y, *others = (_node_coding(graph, quantiser, "output") for quantiser in quantisers)
    if not all(map(y.same_as, others)):
        raise UnsupportedLayerError("its output is quantised in several different ways")
    if not others:
        bounds = _compose(bounds, _clamps_after(graph, quantisers[0].output[0], y))
    name = _input(node, 2)
    bias = _bias(graph, name, x.scales[0] * weight_coding.scales) if name else None
    return Tensors(x, weights, weight_coding, bias, y, bounds)


def _weights(graph: Graph, dequantiser: Node) -> tuple[np.ndarray, Coding]:
    coding = _node_coding(graph, dequantiser, "weights")
    attributes = graph.attributes(dequantiser)
    quantiser = graph.producer(dequantiser.input[0], "QuantizeLinear")
    weights = _stored(graph, (quantiser or dequantiser).input[0], "weights")
    per_channel = attributes.get("axis", 1) % weights.ndim == 0 and not attributes.get("block_size")
    if coding.scales.size > 1 and not per_channel:
        raise UnsupportedLayerError(
            "its weights have scales by block, or along an axis other than channels"
        )
    if quantiser:  # the weights are stored as floats
        stored = _node_coding(graph, quantiser, "weights")
        scales, zero_points = (v.reshape(-1, *[1] * (weights.ndim - 1)) for v in stored)
        limits = np.iinfo(stored.dtype)
        codes = np.rint(weights / scales) + zero_points
        weights = codes.clip(limits.min, limits.max).astype(stored.dtype)
    return weights, coding


def _bias(graph: Graph, name: str, scales: np.ndarray) -> np.ndarray:
    """Return the bias in units of the accumulator, which are `scales`."""
    dequantiser = graph.producer(name, "DequantizeLinear")
    if dequantiser is None:
        return quantise_bias(_stored(graph, name, "biases"), scales)
    codes = _stored(graph, dequantiser.input[0], "biases").astype(np.int64)
    own_scales = _stored(graph, dequantiser.input[1], "bias scales")
    if zero_point := _input(dequantiser, 2):
        codes -= _stored(graph, zero_point, "bias zero points")
    # Quantisers round this product in different ways; runtimes then take the codes as they are.
    if np.allclose(own_scales, scales, rtol=1e-5, atol=0):
        return codes
    return quantise_bias(codes * own_scales.astype(np.float64), scales)


def _clamps_after(graph: Graph, codes: str, coding: Coding) -> Bounds:
    """Gather the clamps that follow a quantised tensor and leave its quantisation as it is."""
    codes, code_bounds = _follow_clamps(graph, codes)
    scale, zero_point = float(coding.scales[0]), int(coding.zero_points[0])
    bounds = (code_bounds[0] - zero_point) * scale, (code_bounds[1] - zero_point) * scale
    dequantiser = _only_consumer(graph, codes, "DequantizeLinear")
    if dequantiser is None or not (clamp := _only_consumer(graph, dequantiser.output[0], *_CLAMPS)):
        return bounds
    real, more = _follow_clamps(graph, clamp.input[0])
    ends = graph.consumers[real]
    if not ends or any(node.op_type != "QuantizeLinear" for node in ends):
        return bounds
    try:
        unchanged = all(coding.same_as(_node_coding(graph, n, "")) for n in (dequantiser, *ends))
    except UnsupportedLayerError:  # what follows is not 8-bit, which is no fault of this layer
        return bounds
    return _compose(bounds, more) if unchanged else bounds


def _follow_clamps(graph: Graph, name: str) -> tuple[str, Bounds]:
    """Step over the Relu and Clip nodes after `name`; return the tensor reached and its bounds."""
    clamp = _only_consumer(graph, name, *_CLAMPS)
    if clamp is None:
        return name, UNBOUNDED
    attributes = graph.attributes(clamp)  # where Clip had its bounds before opset 11
    bounds = [attributes.get("min", 0 if clamp.op_type == "Relu" else -np.inf)]
    bounds.append(attributes.get("max", np.inf))
    for side in (0, 1):
        if source := _input(clamp, side + 1):
            if (value := graph.constant(source)) is None:
                return name, UNBOUNDED
            bounds[side] = value.item()
    name, later = _follow_clamps(graph, clamp.output[0])
    return name, _compose((min(bounds), bounds[1]), later)


def _compose(first: Bounds, then: Bounds) -> Bounds:
    low, high = np.clip(first, *then)
    return float(low), float(high)


def _only_consumer(graph: Graph, name: str, *op_types: str) -> Node | None:
    nodes = graph.consumers[name]
    alone = len(nodes) == 1 and name not in graph.outputs
    return nodes[0] if alone and nodes[0].op_type in op_types else None


def _node_coding(graph: Graph, node: Node, role: str) -> Coding:
    """Read a QuantizeLinear or DequantizeLinear node."""
    codes = node.output[0] if node.op_type == "QuantizeLinear" else node.input[0]
    return _coding(graph, node.input[1], _input(node, 2), role, graph.dtype(codes))


def _coding(
    graph: Graph, scale: str, zero_point: str, role: str, dtype: np.dtype | None = None
) -> Coding:
    scales = _stored(graph, scale, f"{role} scales").ravel()
    if zero_point:
        zero_points = _stored(graph, zero_point, f"{role} zero points").ravel()
    else:
        zero_points = np.zeros(1, np.uint8 if dtype is None else dtype)
    if zero_points.dtype.name not in ("int8", "uint8"):
        raise UnsupportedLayerError(f"it has {zero_points.dtype.name} {role}; we run int8 or uint8")
    return Coding(scales.astype(np.float32), zero_points)


def _stored(graph: Graph, name: str, role: str) -> np.ndarray:
    if (value := graph.constant(name)) is None:
        raise UnsupportedLayerError(f"its {role} are computed as the model runs, not stored in it")
    return value


def _input(node: Node, position: int) -> str:
    """Name an optional input; "" where it is left out."""
    return node.input[position] if position < len(node.input) else ""
