"""Float depthwise weights, as PyTorch or Keras holds them, made into a quantised layer."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.models.found import UnsupportedLayerError
from neonbook.operators.checks import one_of, real_numbers, shown, true_or_false
from neonbook.operators.depthwise import DepthwiseConv2D
from neonbook.operators.depthwise_checks import check_kernel_size, checked_quant
from neonbook.operators.quantisation import Quant

_INT32 = np.iinfo(np.int32)
_BIAS_ROOM = 2**30  # half of the accumulator; the products get the rest


def quantise_depthwise(
    weights: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    input_quant: Quant,
    output_quant: Quant,
    layout: str | None = None,
    per_channel: bool = True,
    **options: Any,
) -> DepthwiseConv2D:
    """Quantise float weights symmetrically to int8, and the bias to int32.

    Where a bias would not fit the accumulator, that channel gets a coarser weight scale, with a
    warning. The bias is never clipped.

    Parameters
    ----------
    weights : array_like
        ``[C*m, 1, KH, KW]`` from PyTorch, or ``[KH, KW, C, m]`` from Keras.
    bias : array_like, optional
        One real number for each output channel.
    input_quant, output_quant : Quant
    layout : {"pytorch", "keras"}, optional
        Needed only where the shape could be either.
    per_channel : bool
        One weight scale for each output channel, or one for all.
    **options
        Passed to `DepthwiseConv2D`. PyTorch's shape does not show the `depth_multiplier`, and its
        ``padding=1`` is ``padding=(1, 1, 1, 1)``, which at stride 2 is not "same".

    Returns
    -------
    DepthwiseConv2D

    Examples
    --------
    >>> import numpy as np, neonbook as nb
    >>> quant = nb.Quant(0.1, 0)
    >>> blur = np.full((2, 1, 3, 3), 1 / 9)
    >>> layer = nb.quantise_depthwise(blur, [0, 1], input_quant=quant, output_quant=quant)
    >>> layer(np.full((3, 3, 2), 50, np.int8))[1, 1]
    array([50, 60], dtype=int8)
    """
    checked_quant("input_quant", input_quant)
    checked_quant("output_quant", output_quant)
    true_or_false("per_channel", per_channel)
    taps, multiplier = _channels_last(real_numbers("weights", weights), layout)
    check_kernel_size(taps)
    taps = _finite("weights", taps)
    if multiplier and options.setdefault("depth_multiplier", multiplier) != multiplier:
        raise ValueError(
            f"depth_multiplier is {options['depth_multiplier']}, but the weights' last axis says "
            f"{multiplier}; leave it out"
        )
    offsets = np.zeros(taps.shape[2]) if bias is None else _finite("bias", bias)
    if offsets.shape != taps.shape[2:]:
        raise ValueError(
            f"bias must have the shape {taps.shape[2:]}, one for each channel, not {offsets.shape}"
        )
    scales = _weight_scales(taps, offsets, input_quant.scale, output_quant.scale, per_channel)
    return DepthwiseConv2D(
        np.rint(taps / scales).astype(np.int8),
        quantise_bias(offsets, input_quant.scale * scales.astype(np.float64)),
        input_quant=input_quant,
        weight_scales=scales,
        output_quant=output_quant,
        **options,
    )


def quantise_bias(bias: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Return a real bias in the accumulator's units, or refuse one that does not fit."""
    codes = np.rint(np.where(bias == 0, 0, bias / scales)).astype(np.float64)
    (unfit,) = np.nonzero(~((codes >= _INT32.min) & (codes <= _INT32.max)))
    if unfit.size:
        raise UnsupportedLayerError(
            f"the bias of channel {unfit[0]} comes to {codes[unfit[0]]:.3g} and overflows int32; "
            "that channel needs a larger weight scale"
        )
    return codes.astype(np.int32)


def _weight_scales(
    taps: np.ndarray, bias: np.ndarray, x_scale: float, y_scale: float, per_channel: bool
) -> np.ndarray:
    peaks = np.abs(taps).max(axis=(0, 1) if per_channel else None)
    # A channel of zeros may have any scale; this one keeps its bias to 1/256 of an output step.
    natural = np.where(peaks > 0, peaks / 127, y_scale / x_scale / 256)
    needed = np.abs(bias) / (x_scale * _BIAS_ROOM)
    if (coarser := np.flatnonzero(needed > natural)).size:
        warnings.warn(
            f"the bias of channels {shown(coarser.tolist())} could overflow int32, "
            "so their weights get a coarser scale; the bias is kept",
            stacklevel=3,
        )
    scales = np.maximum(natural, needed if per_channel else needed.max())
    return np.maximum(scales, np.finfo(np.float32).tiny).astype(np.float32)


def _finite(name: str, value: ArrayLike) -> np.ndarray:
    array = real_numbers(name, value).astype(np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return array


def _channels_last(weights: np.ndarray, layout: str | None) -> tuple[np.ndarray, int | None]:
    """Return ``[KH, KW, C*m]``, and `m` where the layout shows it."""
    one_of("layout", layout, (None, "pytorch", "keras"))
    shape = weights.shape
    if len(shape) != 4 or not weights.size or (layout == "pytorch" and shape[1] != 1):
        raise ValueError(
            "weights must be [C*m, 1, KH, KW] from PyTorch or [KH, KW, C, m] from Keras, "
            f"not {shape}"
        )
    if layout == "keras" or shape[1] != 1:
        return weights.reshape(*shape[:2], -1), shape[3]
    if layout is None and not shape[2] == shape[3] > 1:
        raise ValueError(
            f"weights of shape {shape} could be PyTorch's or Keras's; "
            'pass layout="pytorch" or layout="keras"'
        )
    return weights[:, 0].transpose(1, 2, 0), None
