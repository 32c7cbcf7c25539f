"""The depthwise operators of a TFLite flatbuffer."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from neonbook.extras import require
from neonbook.models.found import FloatLayerError, FoundLayer, UnsupportedLayerError
from neonbook.operators.quantisation import Quant

_ACTIVATIONS = {"NONE": None, "RELU": "relu", "RELU6": "relu6", "RELU_N1_TO_1": (-1.0, 1.0)}


def find_layers(file: Path) -> list[FoundLayer]:
    model = _Model(file.read_bytes())
    model.check_complete()
    found: list[FoundLayer] = []
    for graph in _vector(model.root, "Subgraphs"):
        for operator in _vector(graph, "Operators"):
            code = model.root.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()
            dense = code == model.schema.BuiltinOperator.CONV_2D
            if code != model.schema.BuiltinOperator.DEPTHWISE_CONV_2D and not dense:
                continue
            # An index of -1 marks an input that is left out.
            x, weights, *bias = (graph.Tensors(i) for i in _vector(operator, "Inputs") if i >= 0)
            if dense and not _has_a_group_for_each_channel(x, weights):
                continue
            y = graph.Tensors(operator.Outputs(0))
            name = (y.Name() or b"").decode(errors="replace") or f"depthwise_{len(found)}"
            tensors = x, weights, bias[0] if bias else None, y
            found.append(FoundLayer(name, partial(model.read_layer, operator, dense, *tensors)))
    return found


class _Model:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.schema = require("tflite", "models")
        self.root = self.schema.Model.GetRootAs(data)

    def check_complete(self) -> None:
        """Reach for whatever a writer may put last: a flatbuffer does not record its length."""
        for buffer in _vector(self.root, "Buffers"):
            self._contents(buffer)
        for code in _vector(self.root, "OperatorCodes"):
            code.BuiltinCode(), code.Version()

    def read_layer(
        self, operator: Any, dense: bool, x: Any, weights: Any, bias: Any, y: Any
    ) -> dict[str, Any]:
        dtype = self._activation_type(x, weights, y)
        taps = self._constant(weights, "weights")
        if dense:
            taps = taps.swapaxes(0, -1)
        shape = _shape(x)
        if len(shape) != 4 or taps.ndim != 4 or shape[3] < 1 or taps.shape[3] % shape[3]:
            raise UnsupportedLayerError(
                f"its weights, {taps.shape}, do not suit its input, {shape}"
            )
        scales, zero_points = _quantisation(weights, "weights")
        if len(scales) > 1 and weights.Quantization().QuantizedDimension() != (0 if dense else 3):
            raise UnsupportedLayerError(
                "its weights have scales along an axis other than the channels"
            )
        if len(set(zero_points)) > 1:
            raise UnsupportedLayerError("its weights have a different zero point for each channel")
        return self._options(operator, dense) | {
            "weights": taps,
            "bias": None if bias is None else self._constant(bias, "biases").ravel(),
            "input_quant": _per_tensor(x, "input"),
            "weight_scales": scales,
            "output_quant": _per_tensor(y, "output"),
            "weight_zero_point": zero_points[0],
            # LiteRT, too, trusts the shapes rather than the multiplier among the options.
            "depth_multiplier": taps.shape[3] // shape[3],
            "input_shape": shape,
            "dtype": dtype,
        }

    def _activation_type(self, x: Any, weights: Any, y: Any) -> str:
        x_type, weight_type, y_type = (self._type(tensor) for tensor in (x, weights, y))
        if "float" in x_type and "float" in weight_type:
            raise FloatLayerError
        if "float" in x_type:
            raise UnsupportedLayerError(
                "only its weights are quantised (dynamic range); its input is float"
            )
        if x_type not in ("int8", "uint8") or y_type != x_type:
            raise UnsupportedLayerError(
                f"it takes {x_type} to {y_type}; we run int8 or uint8 activations"
            )
        if weight_type not in ("int8", "uint8"):
            raise UnsupportedLayerError(
                f"its weights are {weight_type}; we run int8 or uint8 weights"
            )
        return x_type

    def _options(self, operator: Any, dense: bool) -> dict[str, Any]:
        options = self.schema.Conv2DOptions() if dense else self.schema.DepthwiseConv2DOptions()
        table = operator.BuiltinOptions()
        options.Init(table.Bytes, table.Pos)
        activation = _label(self.schema.ActivationFunctionType, options.FusedActivationFunction())
        if activation not in _ACTIVATIONS:
            raise UnsupportedLayerError(f"its fused activation, {activation}, is not a clamp")
        return {
            "stride": (options.StrideH(), options.StrideW()),
            "dilation": (options.DilationHFactor(), options.DilationWFactor()),
            "padding": _label(self.schema.Padding, options.Padding()).lower(),
            "activation": _ACTIVATIONS[activation],
        }

    def _type(self, tensor: Any) -> str:
        return _label(self.schema.TensorType, tensor.Type()).lower()

    def _constant(self, tensor: Any, role: str) -> np.ndarray:
        if tensor.Sparsity() is not None:
            raise UnsupportedLayerError(f"its {role} are stored as a sparse tensor")
        if (dtype := self._type(tensor)) not in ("int8", "uint8", "int32"):
            raise UnsupportedLayerError(f"its {role} are {dtype}")
        contents = self._contents(self.root.Buffers(tensor.Buffer()))
        if not contents.size:
            raise UnsupportedLayerError(
                f"its {role} are computed as the model runs, not stored in it"
            )
        return contents.view(np.dtype(dtype).newbyteorder("<")).reshape(_shape(tensor))

    def _contents(self, buffer: Any) -> np.ndarray:
        # Newer converters may store the bytes after the flatbuffer.
        if buffer.Offset() > 1:
            return np.frombuffer(self.data, np.uint8, buffer.Size(), buffer.Offset())
        return np.empty(0, np.uint8) if buffer.DataIsNone() else buffer.DataAsNumpy()


def _has_a_group_for_each_channel(x: Any, weights: Any) -> bool:
    """A CONV_2D is depthwise too if its input has several channels, and each filter reads one."""
    return _shape(x)[3:] > (1,) and _shape(weights)[3:] == (1,)


def _quantisation(tensor: Any, role: str) -> tuple[np.ndarray, list[int]]:
    parameters = tensor.Quantization()
    if parameters is None or not parameters.ScaleLength():
        raise UnsupportedLayerError(f"the file gives no scale for its {role}")
    return parameters.ScaleAsNumpy(), _vector(parameters, "ZeroPoint") or [0]


def _per_tensor(tensor: Any, role: str) -> Quant:
    scales, zero_points = _quantisation(tensor, role)
    if len(scales) > 1:
        raise UnsupportedLayerError(f"its {role} has a scale for each channel, not one for all")
    return Quant(float(scales[0]), zero_points[0])


def _shape(tensor: Any) -> tuple[int, ...]:
    return tuple(_vector(tensor, "Shape"))


def _vector(table: Any, field: str) -> list[Any]:
    return [getattr(table, field)(i) for i in range(getattr(table, f"{field}Length")())]


def _label(enum: type, value: int) -> str:
    """Name a value of one of the schema's enumerations, which are plain classes."""
    return next((name for name, v in vars(enum).items() if v == value), f"kind {value}")
