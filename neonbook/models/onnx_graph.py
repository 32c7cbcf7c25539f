"""An ONNX graph with the look-ups that pattern matching needs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from neonbook.extras import require
from neonbook.models.found import UnsupportedLayerError

Node = Any  # onnx.NodeProto, from an optional library
_KEEP_SHAPE = ("QuantizeLinear", "DequantizeLinear", "Relu", "Clip", "Identity")


class Graph:
    """One graph or subgraph. Names that it does not define are looked up in the outer one."""

    def __init__(self, proto: Any, folder: Path, outer: "Graph | None" = None) -> None:
        self._onnx = require("onnx", "models")
        self._proto, self._folder = proto, folder
        self._stored: dict[str, Any] = dict(outer._stored) if outer else {}
        self._producers: dict[str, Node] = dict(outer._producers) if outer else {}
        self._types: dict[str, Any] = dict(outer._types) if outer else {}
        self._stored |= {tensor.name: tensor for tensor in proto.initializer}
        for value in (*proto.input, *proto.value_info, *proto.output):
            self._types[value.name] = value.type.tensor_type
        self.outputs = {value.name for value in proto.output}
        self.consumers: dict[str, list[Node]] = defaultdict(list)
        for node in proto.node:
            self._producers |= {name: node for name in node.output if name}
            for name in node.input:
                self.consumers[name].append(node)

    @classmethod
    def load(cls, file: Path) -> "Graph":
        onnx = require("onnx", "models")
        model = onnx.load(file, format="protobuf", load_external_data=False)
        # The operator sets are written after the graph, so a file that is cut short lacks them.
        if not model.opset_import or not model.HasField("graph"):
            raise ValueError("it ends too soon")
        if model.functions:
            model = require("onnx.inliner", "models").inline_local_functions(model)
        # Without shapes the layers still run; they only lack an `input_shape`.
        with suppress(onnx.shape_inference.InferenceError):
            model = onnx.shape_inference.infer_shapes(model, data_prop=True)
        return cls(model.graph, file.parent)

    def walk(self) -> Iterator[tuple["Graph", Node]]:
        """Yield each node with its graph, those in the bodies of If and Loop included."""
        for node in self._proto.node:
            yield self, node
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    yield from Graph(attribute.g, self._folder, self).walk()

    def attributes(self, node: Node) -> dict[str, Any]:
        return {a.name: self._onnx.helper.get_attribute_value(a) for a in node.attribute}

    def producer(self, name: str, *op_types: str) -> Node | None:
        """Return the node that makes `name`, if it is one of `op_types`."""
        node = self._producers.get(name)
        return node if node is not None and node.op_type in op_types else None

    def constant(self, name: str) -> np.ndarray | None:
        """Return a value that is stored in the file, or None for one computed at run time."""
        if node := self.producer(name, "Identity"):
            return self.constant(node.input[0])
        value = self._stored.get(name)
        if node := self.producer(name, "Constant"):
            (value,) = self.attributes(node).values()
        if not isinstance(value, self._onnx.TensorProto):
            return None if value is None else np.asarray(value)
        try:
            return self._onnx.numpy_helper.to_array(value, str(self._folder))
        except (self._onnx.checker.ValidationError, OSError) as error:
            raise UnsupportedLayerError(
                f"its external data file must lie beside the model, and cannot be read: {error}"
            ) from error

    def dtype(self, name: str) -> np.dtype | None:
        code = self._types[name].elem_type if name in self._types else 0
        return self._onnx.helper.tensor_dtype_to_np_dtype(code) if code else None

    def shape(self, name: str) -> tuple[int | None, ...] | None:
        """Return a tensor's shape, with None for what the file leaves open."""
        if name in self._stored:
            return tuple(self._stored[name].dims)
        # Inference stops at ONNX Runtime's own operators, but its quantiser keeps the shape
        # of the float tensor that a quantised one is named after.
        for known in (name, name.removesuffix("_quantized")):
            if known in self._types and (dims := self._types[known].shape.dim):
                return tuple(dim.dim_value if dim.dim_value > 0 else None for dim in dims)
        if node := self.producer(name, *_KEEP_SHAPE):
            return self.shape(node.input[0])
        value = self.constant(name)
        return None if value is None else value.shape
