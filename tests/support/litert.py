"""LiteRT as an oracle, and one-layer .tflite files written with its own schema."""

from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

REAL_MODELS = {"vww_96_int8": 13, "kws_ref_model": 4, "person_detect": 14}  # depthwise layers
KERNELS = {
    "reference": OpResolverType.BUILTIN_REF,
    "built-in": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "xnnpack": OpResolverType.AUTO,
}


def real_model(name):
    path = Path(__file__).parents[3] / "shared" / "models" / f"{name}.tflite"
    if not path.exists():
        pytest.skip(f"{path.name} is other people's work, and is not in ../shared/models")
    return path


def unpack(data):
    return schema.ModelT.InitFromPackedBuf(bytearray(data))


def pack(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def run(data, x, kernels):
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=KERNELS[kernels])
    interpreter.allocate_tensors()
    delegated = any(op["op_name"] == "DELEGATE" for op in interpreter._get_ops_details())
    assert delegated == (kernels == "xnnpack")  # LiteRT falls back in silence
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def each_depthwise_alone(data):
    """Yield the model cut down to each of its depthwise operators in turn."""
    model = unpack(data)
    graph = model.subgraphs[0]
    model.metadata = model.signatureDefs = None
    for tensor in graph.tensors:
        if tensor.quantization and len(tensor.shape) == 1:
            tensor.quantization.quantizedDimension = 0  # or LiteRT refuses person_detect
    for operator in list(graph.operators):
        if isinstance(operator.builtinOptions, schema.DepthwiseConv2DOptionsT):
            graph.operators = [operator]
            graph.inputs, graph.outputs = operator.inputs[:1], operator.outputs
            yield pack(model)


def depthwise_model(
    rng,
    shape=(1, 9, 10, 19),
    dtype="int8",
    kernel=(3, 3),
    multiplier=1,
    per_channel=True,
    name="layer",
    stride=(1, 1),
    dilation=(1, 1),
    padding="SAME",
    activation="NONE",
    has_bias=True,
):
    """Return a random one-layer model, unpacked. Its tensors are x, weights, y and the bias."""
    channels = shape[3] * multiplier
    middle = 128 if dtype == "uint8" else 0
    weights = (rng.integers(-127, 128, (1, *kernel, channels)) + middle).astype(dtype)
    bias = rng.integers(-3000, 3000, channels, np.int32)
    x_scale = np.float32(rng.uniform(0.02, 0.04))
    scales = np.float32(rng.uniform(0.002, 0.02, channels if per_channel else 1))
    span = (np.array(kernel) - 1) * dilation if padding == "VALID" else 0
    sides = -(-(np.array(shape[1:3]) - span) // stride)

    def tensor(name, shape, dtype, buffer, scales, zero_point):
        quantisation = schema.QuantizationParametersT()
        quantisation.scale = np.ravel(scales).tolist()
        quantisation.zeroPoint = [zero_point] * np.size(scales)
        quantisation.quantizedDimension = len(shape) - 1 if np.size(scales) > 1 else 0
        kind = getattr(schema.TensorType, dtype.upper())
        return schema.TensorT(list(shape), kind, buffer, name, quantisation)

    tensors = [
        tensor("x", shape, dtype, 0, x_scale, middle - 7),
        tensor("weights", weights.shape, dtype, 1, scales, middle and 119),
        tensor(name, (shape[0], *sides, channels), dtype, 0, 0.07, middle - 20),
        tensor("bias", bias.shape, "int32", 2, x_scale * scales, 0),
    ]
    options = schema.DepthwiseConv2DOptionsT(depthMultiplier=multiplier)
    options.padding = getattr(schema.Padding, padding)
    options.fusedActivationFunction = getattr(schema.ActivationFunctionType, activation)
    options.strideH, options.strideW = stride
    options.dilationHFactor, options.dilationWFactor = dilation
    operator = schema.OperatorT(inputs=[0, 1, 3] if has_bias else [0, 1], outputs=[2])
    operator.builtinOptionsType = schema.BuiltinOptions.DepthwiseConv2DOptions
    operator.builtinOptions = options
    code = schema.BuiltinOperator.DEPTHWISE_CONV_2D
    return schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(code, version=3, builtinCode=code)],
        subgraphs=[schema.SubGraphT(tensors, [0], [2], [operator])],
        buffers=[
            schema.BufferT(),
            *(schema.BufferT(a.ravel().view(np.uint8)) for a in (weights, bias)),
        ],
    )


def random_input(rng, layer):
    limits = np.iinfo(layer.dtype)
    return rng.integers(limits.min, limits.max + 1, layer.input_shape).astype(layer.dtype)
