"""A quantised depthwise layer, for neonbook, LiteRT, ONNX Runtime and PyTorch."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import neonbook as nb
from neonbook.bench.job import Job, Shape, Way, random_array, zeros
from neonbook.extras import require
from neonbook.operators.arrays import Array
from neonbook.operators.integers import ceil_div

_INPUT_SCALE, _OUTPUT_SCALE = 0.02, 0.05
_INPUT_ZERO, _OUTPUT_ZERO = -70, 3  # as int8


def _as_bytes(codes: Array, dtype: Any) -> Array:
    """Give the int8 or uint8 codes that stand for the same real values."""
    return codes if codes.dtype == dtype else (codes.view(np.uint8) ^ 0x80).view(dtype)


def _zero_point(signed: int, dtype: Any) -> int:
    return signed + 128 if np.dtype(dtype) == np.uint8 else signed


@dataclass(frozen=True)
class _Layer:
    x: Array
    out: Array
    weights: Array  # [KH, KW, C]
    bias: Array
    scales: Array
    stride: int

    def litert(self, litert: Any, threads: int) -> Iterator[Way]:
        # XNNPACK has scales for each channel only with int8 activations.
        interpreter = import_module(f"{litert.__name__}.interpreter").Interpreter(
            model_content=self._tflite(import_module(f"{litert.__name__}.schema_py_generated")),
            num_threads=threads,
        )
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, _as_bytes(self.x, np.int8))
        yield Way(
            "XNNPACK",
            interpreter.invoke,
            lambda _: _as_bytes(interpreter.get_tensor(3), self.x.dtype),
        )

    def _tflite(self, schema: Any) -> bytes:
        def tensor(array: Array, scales: Any, zero: int, buffer: int = 0) -> Any:
            quantisation = schema.QuantizationParametersT(
                scale=list(scales),
                zeroPoint=[zero] * len(scales),
                quantizedDimension=array.ndim - 1 if buffer else 0,
            )
            kind = schema.TensorType.INT32 if array is self.bias else schema.TensorType.INT8
            return schema.TensorT(list(array.shape), kind, buffer, quantization=quantisation)

        options = schema.DepthwiseConv2DOptionsT(
            padding=schema.Padding.SAME, strideW=self.stride, strideH=self.stride, depthMultiplier=1
        )
        operator = schema.OperatorT(
            inputs=[0, 1, 2],
            outputs=[3],
            builtinOptionsType=schema.BuiltinOptions.DepthwiseConv2DOptions,
            builtinOptions=options,
        )
        tensors = [
            tensor(self.x, [_INPUT_SCALE], _INPUT_ZERO),
            tensor(self.weights[None], self.scales, 0, buffer=1),
            tensor(self.bias, self.scales * _INPUT_SCALE, 0, buffer=2),
            tensor(self.out, [_OUTPUT_SCALE], _OUTPUT_ZERO),
        ]
        code = schema.BuiltinOperator.DEPTHWISE_CONV_2D
        constants = (array.ravel().view(np.uint8) for array in (self.weights, self.bias))
        model = schema.ModelT(
            version=3,
            operatorCodes=[schema.OperatorCodeT(code, version=3, builtinCode=code)],
            subgraphs=[schema.SubGraphT(tensors, [0], [3], [operator])],
            buffers=[schema.BufferT(), *map(schema.BufferT, constants)],
        )
        builder = require("flatbuffers", "bench").Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def onnx_runtime(self, runtime: Any, threads: int) -> Iterator[Way]:
        return (self._onnx_way(runtime, threads, dtype) for dtype in (np.uint8, np.int8))

    def _onnx_way(self, runtime: Any, threads: int, dtype: Any) -> Way:
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        session = runtime.InferenceSession(self._onnx(dtype), options, ["CPUExecutionProvider"])
        x, y = zeros(self.x.shape, dtype), zeros(self.out.shape, dtype)
        x[...] = _as_bytes(self.x, dtype)
        binding = session.io_binding()
        binding.bind_cpu_input("x", x)
        binding.bind_output("y", "cpu", 0, dtype, y.shape, y.ctypes.data)
        binding.arrays = x, y  # it holds only their addresses
        call = partial(session.run_with_iobinding, binding)
        return Way(f"NHWC {y.dtype}", call, lambda _: _as_bytes(y, self.x.dtype))

    def _onnx(self, dtype: Any) -> bytes:
        onnx = require("onnx", "bench")
        constants = {
            "x_scale": np.float32(_INPUT_SCALE),
            "x_zero": dtype(_zero_point(_INPUT_ZERO, dtype)),
            "w": self.weights.transpose(2, 0, 1)[:, None],
            "w_scale": self.scales,
            "w_zero": np.zeros(len(self.scales), np.int8),
            "y_scale": np.float32(_OUTPUT_SCALE),
            "y_zero": dtype(_zero_point(_OUTPUT_ZERO, dtype)),
            "bias": self.bias,
        }
        node = onnx.helper.make_node(
            "QLinearConv",
            ["x", *constants],
            ["y"],
            domain="com.microsoft",
            auto_pad="SAME_UPPER",
            channels_last=1,
            group=len(self.scales),
            strides=[self.stride] * 2,
        )
        kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        graph = onnx.helper.make_graph(
            [node],
            "depthwise",
            [onnx.helper.make_tensor_value_info("x", kind, self.x.shape)],
            [onnx.helper.make_tensor_value_info("y", kind, self.out.shape)],
            [onnx.numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()],
        )
        opsets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid("com.microsoft", 1)]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()

    def pytorch(self, torch: Any, threads: int) -> Iterator[Way]:
        # PyTorch puts the odd padding cell first and "same" puts it last. On mirrored data the two
        # agree, which keeps PyTorch on its fast path with no padded copy.
        side, channels = self.weights.shape[1:]
        mirrored = tuple(axis for axis in (-3, -2) if (self.x.shape[axis] - 1) % self.stride)
        x = torch.from_numpy(np.flip(_as_bytes(self.x, np.uint8), mirrored).copy()).clone()
        taps = torch.from_numpy(np.flip(self.weights, mirrored).transpose(2, 0, 1)[:, None].copy())
        scales = torch.from_numpy(self.scales).double()
        with warnings.catch_warnings(action="ignore"):  # quantised tensors are deprecated
            x = torch._make_per_tensor_quantized_tensor(
                x.permute(0, 3, 1, 2), _INPUT_SCALE, _zero_point(_INPUT_ZERO, np.uint8)
            )
            taps = torch._make_per_channel_quantized_tensor(taps, scales, (scales * 0).long(), 0)
        bias = torch.from_numpy(self.bias * self.scales * _INPUT_SCALE).float()

        def read(y: Any) -> Array:
            codes = y.int_repr().permute(0, 2, 3, 1).numpy()
            return _as_bytes(np.flip(codes, mirrored), self.x.dtype)

        engines = {"onednn", "fbgemm", "qnnpack"} & {*torch.backends.quantized.supported_engines}
        for engine in sorted(engines):
            torch.backends.quantized.engine = engine
            packed = torch.ops.quantized.conv2d_prepack(
                taps, bias, [self.stride] * 2, [side // 2] * 2, [1, 1], channels
            )
            output_quant = _OUTPUT_SCALE, _zero_point(_OUTPUT_ZERO, np.uint8)
            yield Way(
                engine, partial(torch.ops.quantized.conv2d.new, x, packed, *output_quant), read
            )


def depthwise(
    rng: np.random.Generator, shape: Shape, side: int, stride: int, dtype: str = "int8"
) -> Job:
    """A layer with "same" padding and a scale for each channel, as in MobileNet."""
    height, width, channels = shape
    x = random_array(rng, (1, *shape), dtype)
    # Only the lower half of the codes is used: with more, the x86 kernels of some peers saturate.
    x >>= 1
    x -= 64 if x.dtype == np.int8 else 0
    layer = _Layer(
        x=x,
        out=zeros((1, ceil_div(height, stride), ceil_div(width, stride), channels), dtype),
        weights=rng.integers(-127, 128, (side, side, channels), np.int8),
        bias=rng.integers(-4000, 4000, channels, np.int32),
        # These spread the outputs over most of their range.
        scales=(rng.uniform(0.01, 0.04, channels) / side).astype(np.float32),
        stride=stride,
    )
    ours = nb.DepthwiseConv2D(
        layer.weights,
        layer.bias,
        input_quant=nb.Quant(_INPUT_SCALE, _zero_point(_INPUT_ZERO, dtype)),
        weight_scales=layer.scales,
        output_quant=nb.Quant(_OUTPUT_SCALE, _zero_point(_OUTPUT_ZERO, dtype)),
        stride=stride,
    )
    peers = {"LiteRT": layer.litert, "ONNX Runtime": layer.onnx_runtime, "PyTorch": layer.pytorch}
    return Job(partial(ours, layer.x), layer.x, layer.out, dict(peers), tolerance=1)
