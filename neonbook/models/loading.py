"""Open a model file, whichever format it has, and build its depthwise layers."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from neonbook.inputs.paths import PathLike, existing_file
from neonbook.models import onnx_reader, tflite_reader
from neonbook.models.found import FloatLayerError, FoundLayer, UnsupportedLayerError
from neonbook.models.summary import Layers, Skipped
from neonbook.operators.checks import one_of, true_or_false
from neonbook.operators.depthwise import DepthwiseConv2D
from neonbook.operators.quantisation import ROUNDINGS


class _Format(NamedTuple):
    name: str
    rounding: str  # that of its reference runtime
    find_layers: Callable[[Path], list[FoundLayer]]


_TFLITE = _Format("TFLite", "double", tflite_reader.find_layers)
_ONNX = _Format("ONNX", "float", onnx_reader.find_layers)
_MISTAKEN_FOR_MODELS = {
    b"version https://git-lfs": "a Git LFS pointer (run `git lfs pull` to fetch the model)",
    b"PK\x03\x04": "a zip archive, such as a PyTorch or Keras file (see nb.quantise_depthwise)",
    b"\x89HDF": "an HDF5 file, such as a Keras model (see nb.quantise_depthwise)",
    b"\x1f\x8b": "a gzip archive (unpack it first)",
    b"<": "a web page, perhaps from a download that failed",
}


def load_depthwise_layers(
    path: PathLike, *, rounding: str | None = None, skip_unsupported: bool = False
) -> Layers:
    """Read the quantised depthwise layers of a `.tflite` or `.onnx` model.

    Parameters
    ----------
    path : str or Path
        The model, of at most 2 GiB. Its contents, not its name, say which format it has.
    rounding : {"double", "double_up", "single", "float"}, optional
        By default, that of the format's reference: "double" for TFLite, "float" for ONNX.
    skip_unsupported : bool
        Warn about a layer that cannot be run, and list it in `.skipped`, rather than raise.

    Returns
    -------
    list of DepthwiseConv2D
        In graph order, each with its `name` and its NHWC `input_shape`. It shows as a table.

    Examples
    --------
    >>> import tempfile, numpy as np, neonbook as nb
    >>> from neonbook.models import save_onnx
    >>> quant = nb.Quant(0.1, 0)
    >>> layer = nb.quantise_depthwise(
    ...     np.ones((8, 1, 3, 3)), input_quant=quant, output_quant=quant,
    ...     name="blur", input_shape=(1, 24, 24, 8), dtype=np.int8,
    ... )
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_onnx([layer], f"{folder}/blur.onnx")
    ...     nb.load_depthwise_layers(f"{folder}/blur.onnx")[0]
    <DepthwiseConv2D 'blur': 3×3, 8 channels, stride (1, 1), rounding 'float'>
    """
    one_of("rounding", rounding, (None, *ROUNDINGS))
    true_or_false("skip_unsupported", skip_unsupported)
    file = existing_file(path)
    name = repr(str(file))
    format = _identify(file, name)
    layers, all_float = Layers(), True
    try:
        for found in format.find_layers(file):
            try:
                layers.append(_build(found, rounding or format.rounding))
            except (ValueError, TypeError) as reason:
                layers.skipped.append(Skipped(found.name, str(reason)))
                all_float &= isinstance(reason, FloatLayerError)
    except (ImportError, MemoryError, OSError, Warning):
        raise
    except Exception as error:  # neither format's library has one error for a damaged file
        raise ValueError(
            f"{name} is a truncated or damaged {format.name} model; download or export it again"
        ) from error
    if layers.skipped:
        _report_skipped(layers, name, all_float and not layers, skip_unsupported)
    return layers


def _build(found: FoundLayer, rounding: str) -> DepthwiseConv2D:
    try:
        arguments = found.read()
    except UnsupportedLayerError:
        raise
    except (ValueError, TypeError) as error:
        raise ValueError(f"the file's record of it is damaged ({error})") from error
    return DepthwiseConv2D(**arguments, rounding=rounding, name=found.name)


def _identify(file: Path, name: str) -> _Format:
    with file.open("rb") as stream:
        start = stream.read(32)
    if start[4:8] == b"TFL3":
        return _TFLITE
    # ONNX has no signature, but its writers put field 1, the version number, first.
    if start[:1] == b"\x08":
        return _ONNX
    kinds = (kind for mark, kind in _MISTAKEN_FOR_MODELS.items() if start.startswith(mark))
    if len(start) < 8:
        kind = "truncated to a few bytes" if start else "empty"
    elif start[4:8] == b"ORTM":
        kind = "in ONNX Runtime's own format (open the .onnx file that it was made from)"
    else:
        kind = next(kinds, "some other kind of file")
    raise ValueError(f"{name} is not a TFLite or ONNX model: it is {kind}")


def _report_skipped(layers: Layers, name: str, is_float: bool, allowed: bool) -> None:
    listing = "".join(f"\n  {layer!r}: {reason}" for layer, reason in layers.skipped)
    if is_float:
        problem = (
            f"{name} is a float model: none of its depthwise layers, from "
            f"{layers.skipped[0].name!r} on, is quantised. Quantise it to 8 bits with its "
            "framework's tool, or give a layer's weights to nb.quantise_depthwise."
        )
    elif allowed:
        problem = f"skipped these depthwise layers of {name}:{listing}"
    else:
        problem = (
            f"cannot run these depthwise layers of {name}:{listing}\n"
            "Pass skip_unsupported=True to load the others."
        )
    if not allowed:
        raise ValueError(problem)
    warnings.warn(problem, stacklevel=3)
