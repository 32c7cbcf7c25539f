"""A layer, an input and the expected output as a C header, for a test on a device."""

import os
import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from neonbook.inputs.paths import PathLike
from neonbook.operators.checks import as_array, shown
from neonbook.operators.depthwise import DepthwiseConv2D

_PREAMBLE = """\
/* A test vector for a quantised depthwise convolution, written by neonbook.
 *
 * Input and expected output are [BATCH][HEIGHT][WIDTH][CHANNELS], and weights are
 * [KERNEL_HEIGHT][KERNEL_WIDTH][OUTPUT_CHANNELS]. Output channel k reads input channel
 * k / DEPTH_MULTIPLIER, and padded cells hold INPUT_ZERO_POINT.
 *
 *   acc = bias[k] + sum of (input - INPUT_ZERO_POINT) * (weight - weight_zero_points[k])
 *   out = clamp(round(acc * M) + OUTPUT_ZERO_POINT, OUTPUT_MIN, OUTPUT_MAX)
 *
 * M is multipliers[k] / 2^(31 + shifts[k]), so a positive shift goes right; under the "float"
 * rounding it is float_multipliers[k].
 */"""


def export_c_header(
    layer: DepthwiseConv2D, x: ArrayLike, path: PathLike | None = None, *, prefix: str = "depthwise"
) -> str:
    """Write `x`, the layer's parameters and `layer(x)` as constants for C or C++.

    Parameters
    ----------
    layer : DepthwiseConv2D
    x : uint8 or int8, NHWC or HWC
    path : str or Path, optional
        A file to write the header to.
    prefix : str
        The start of every name, so that several headers can be included together.

    Returns
    -------
    str
        The header.

    Examples
    --------
    >>> import numpy as np, neonbook as nb
    >>> quant = nb.Quant(1.0, 0)
    >>> layer = nb.DepthwiseConv2D([[[3]]], input_quant=quant, weight_scales=1, output_quant=quant)
    >>> header = nb.export_c_header(layer, np.int8([[[1], [-2]]]))
    >>> print(*header.splitlines()[-5:-2], sep="\\n")
    static const int8_t depthwise_expected[2] = {
        3, -6,
    };
    """
    if not isinstance(layer, DepthwiseConv2D):
        raise TypeError(f"layer must be one nb.DepthwiseConv2D, not {shown(layer)}")
    if not isinstance(prefix, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        raise ValueError(f"prefix must be a C name, such as 'layer3', not {shown(prefix)}")
    if not isinstance(path, str | os.PathLike | None):
        raise TypeError(f"path must be a file name or None, not {shown(path)}")
    x = as_array("x", x)
    y = layer(x)
    if not (x.size and y.size):
        raise ValueError(f"x, of shape {x.shape}, is too small, for C has no empty arrays")
    arrays = {
        "weights": layer.weights,
        "weight_zero_points": np.full(layer.channels, layer.weight_zero_point, layer.weights.dtype),
        "bias": layer.bias,
        "weight_scales": layer.weight_scales,
        "multipliers": layer.multipliers,
        "shifts": layer.shifts,
        "float_multipliers": layer.float_multipliers,
        "input": x,
        "expected": y,
    }
    upper = prefix.upper()
    macros = (f"#define {upper}_{name} {value}" for name, value in _constants(layer, x, y).items())
    parts = [
        _PREAMBLE,
        f"#ifndef {upper}_TEST_VECTOR_H\n#define {upper}_TEST_VECTOR_H",
        "#include <stdint.h>",
        "\n".join(macros),
        *(_array(f"{prefix}_{name}", values) for name, values in arrays.items()),
        "#endif\n",
    ]
    header = "\n\n".join(parts)
    if path is not None:
        Path(path).write_text(header, encoding="ascii")
    return header


def _constants(layer: DepthwiseConv2D, x: np.ndarray, y: np.ndarray) -> dict[str, str]:
    groups = {
        "BATCH": [len(x) if x.ndim == 4 else 1],
        "INPUT_HEIGHT INPUT_WIDTH INPUT_CHANNELS": x.shape[-3:],
        "OUTPUT_HEIGHT OUTPUT_WIDTH OUTPUT_CHANNELS": y.shape[-3:],
        "KERNEL_HEIGHT KERNEL_WIDTH DEPTH_MULTIPLIER": (*layer.kernel_size, layer.depth_multiplier),
        "STRIDE_HEIGHT STRIDE_WIDTH DILATION_HEIGHT DILATION_WIDTH": layer.stride + layer.dilation,
        "PAD_TOP PAD_LEFT PAD_BOTTOM PAD_RIGHT": layer.placement(*x.shape[-3:-1]).padding,
        "INPUT_ZERO_POINT": [layer.input_quant.zero_point],
        "OUTPUT_ZERO_POINT": [layer.output_quant.zero_point],
        "OUTPUT_MIN OUTPUT_MAX": layer.clamp(x.dtype),
    }
    constants = {"NAME": _string(layer.name or ""), "ROUNDING": _string(layer.rounding)}
    for names, values in groups.items():
        for name, value in zip(names.split(), values, strict=True):
            constants[name] = f"({value})" if value < 0 else str(value)
    scales = {"INPUT_SCALE": layer.input_quant.scale, "OUTPUT_SCALE": layer.output_quant.scale}
    return constants | {name: _float(scale) for name, scale in scales.items()}


def _array(name: str, values: np.ndarray) -> str:
    kind, literal = ("float", _float) if values.dtype.kind == "f" else (f"{values.dtype}_t", str)
    words = [f"{literal(value)}," for value in values.ravel().tolist()]
    count = 96 // (max(map(len, words)) + 1)
    lines = ("    " + " ".join(words[i : i + count]) for i in range(0, len(words), count))
    return "\n".join([f"static const {kind} {name}[{values.size}] = {{", *lines, "};"])


def _float(value: float) -> str:
    """Nine digits name a float32 exactly."""
    return f"{np.float32(value):.8e}f"


def _string(text: str) -> str:
    """Write a C string in which no byte can end the string, or start an escape or a trigraph."""
    data = text.encode(errors="replace")
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda match: b"\\%03o" % match[0][0], data)
    return f'"{escaped.decode()}"'
