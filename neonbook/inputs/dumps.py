"""Tensors dumped by a test program: `.npy` files, or bare bytes."""

import math
from typing import Any

import numpy as np

from neonbook.inputs.paths import PathLike, existing_file
from neonbook.operators.depthwise import DepthwiseConv2D

RAW = np.dtype("V1")  # a byte of no type yet


def read_dump(path: PathLike) -> np.ndarray:
    """Read a `.npy` file, known by its contents, as it is; any other as a row of `RAW` bytes."""
    file = existing_file(path)
    name = repr(str(file))
    with file.open("rb") as stream:
        start = stream.read(len(np.lib.format.MAGIC_PREFIX))
    if start == np.lib.format.MAGIC_PREFIX:
        try:
            # Mapping checks the header against the file's size before anything is allocated.
            return np.array(np.load(file, mmap_mode="r"))
        except MemoryError:
            raise
        except Exception as error:  # a damaged header fails in NumPy's parser in many ways
            raise ValueError(
                f"{name} is a truncated or damaged .npy file, or holds Python objects ({error}); "
                "write it again with np.save"
            ) from error
    if file.suffix.lower() in (".npy", ".npz", ".txt", ".csv"):
        raise ValueError(
            f"{name} is neither a .npy array nor, by its name, a raw dump; "
            "save one array with np.save, or its bare bytes as a .bin file"
        )
    return np.fromfile(file, RAW)


def layer_input(
    dump: np.ndarray, layer: DepthwiseConv2D, size: tuple[int, int] | None = None
) -> np.ndarray:
    """Give a dump of one or more images as the NHWC input of a layer that came from a model.

    `size` is the (height, width) of a raw or flat dump, where it is not the model's.
    """
    channels = layer.channels // layer.depth_multiplier
    x = dump.view(layer.dtype or np.int8) if dump.dtype == RAW else dump
    if layer.dtype and x.dtype != layer.dtype:
        raise ValueError(
            f"the input holds {x.dtype}, but the layer takes {layer.dtype} codes; "
            "dump the quantised tensor that enters this layer"
        )
    if x.ndim > 1:
        # An NCHW array, as ONNX has them, shows itself by where its channels are.
        nchw = x.ndim > 2 and x.shape[-3] == channels != x.shape[-1]
        return np.moveaxis(x, -3, -1) if nchw else x
    sides: Any = size or (layer.input_shape or ())[1:3]
    if not sides:
        raise ValueError("the model leaves the input's size open; give it, or use a .npy file")
    shape = (*sides, channels)
    if not x.size or x.size % math.prod(shape):
        raise ValueError(
            f"the input has {x.size:,} values, but the layer takes {'×'.join(map(str, shape))}, "
            f"which is {math.prod(shape):,}; check the layer's number and the size"
        )
    return x.reshape(-1, *shape)


def layer_output(dump: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Give a dump as the output for `x`, whose type raw bytes take."""
    return dump.view(x.dtype) if dump.dtype == RAW else dump
