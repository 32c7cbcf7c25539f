"""Layers written out as a small ONNX model, to try on another runtime."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neonbook.extras import require
from neonbook.inputs.paths import PathLike
from neonbook.operators.checks import shown
from neonbook.operators.depthwise import DepthwiseConv2D


def save_onnx(layers: Sequence[DepthwiseConv2D], path: PathLike) -> None:
    """Write layers, each feeding the next, as QLinearConv nodes from NCHW codes "x" to codes "y".

    ONNX keeps scales, not a layer's `rounding` or `rescale`.

    Parameters
    ----------
    layers : list of DepthwiseConv2D
        The first needs its `input_shape` and `dtype`.
    path : str or Path

    Examples
    --------
    >>> import tempfile, numpy as np, neonbook as nb
    >>> quant = nb.Quant(0.1, 0)
    >>> layer = nb.quantise_depthwise(np.ones((8, 1, 3, 3)), input_quant=quant, output_quant=quant)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_onnx([layer.replace(input_shape=(1, 9, 9, 8), dtype="int8")], f"{folder}/a.onnx")
    """
    if not (isinstance(layers, Sequence) and all(isinstance(x, DepthwiseConv2D) for x in layers)):
        raise TypeError(f"layers must be a list of nb.DepthwiseConv2D, not {shown(layers)}")
    shape: Any = layers[0].input_shape if layers else None
    if not shape or len(shape) != 4 or None in shape or (dtype := layers[0].dtype) is None:
        raise ValueError("layers must start with one that has an NHWC input_shape and a dtype")
    onnx = require("onnx", "models")
    nodes: list[Any] = []
    stored: list[Any] = []

    def add(op_type: str, name: str, values: list[Any], **attributes: Any) -> None:
        inputs = [nodes[-1].output[0] if nodes else "x"]
        for value in values:
            inputs.append(f"constant{len(stored)}")
            stored.append(onnx.numpy_helper.from_array(np.asarray(value), inputs[-1]))
        outputs = [f"codes{len(nodes)}"]
        nodes.append(onnx.helper.make_node(op_type, inputs, outputs, name, **attributes))

    def described(name: str, x: np.ndarray) -> Any:
        kind = onnx.helper.np_dtype_to_tensor_dtype(dtype)
        return onnx.helper.make_tensor_value_info(name, kind, x.transpose(0, 3, 1, 2).shape)

    first = x = np.zeros(shape, dtype)
    for number, layer in enumerate(layers):
        x_coding, y_coding = (
            [np.float32(quant.scale), dtype.type(quant.zero_point)]
            for quant in (layer.input_quant, layer.output_quant)
        )
        zero_points = np.full(layer.channels, layer.weight_zero_point, layer.weights.dtype)
        weights = [layer.weights.transpose(2, 0, 1)[:, None], layer.weight_scales, zero_points]
        add(
            "QLinearConv",
            layer.name or f"depthwise{number}",
            [*x_coding, *weights, *y_coding, layer.bias],
            group=x.shape[3],
            pads=layer.placement(*x.shape[1:3]).padding,
            strides=layer.stride,
            dilations=layer.dilation,
        )
        if layer.activation:
            add("Clip", f"clamp{number}", list(np.array(layer.clamp(dtype), dtype)))
        x = layer(x)  # which checks that each layer suits the one before
    nodes[-1].output[0] = "y"
    ends = [described("x", first)], [described("y", x)]
    graph = onnx.helper.make_graph(nodes, "depthwise layers", *ends, stored)
    opsets = [onnx.helper.make_opsetid("", 13)]
    onnx.save(onnx.helper.make_model_gen_version(graph, opset_imports=opsets), path, "protobuf")
