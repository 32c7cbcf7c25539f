"""The checks on a depthwise layer's weights, scales and zero points."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neonbook.operators.checks import real_numbers, shown, whole_number, whole_numbers
from neonbook.operators.integers import fits
from neonbook.operators.quantisation import CODE_TYPES, MAX_SHIFT, Quant

MAX_TAPS = 65536


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Give a private, read-only copy, so that nothing can change behind the packed weights."""
    copy = np.array(array, order="C")
    copy.flags.writeable = False
    return copy


def check_kernel_size(weights: NDArray[Any]) -> None:
    if weights.shape[0] * weights.shape[1] > MAX_TAPS:
        raise ValueError(f"weights may have {MAX_TAPS} taps a channel, not {weights.shape[:2]}")


def checked_weights(weights: ArrayLike, zero_point: ArrayLike) -> tuple[NDArray[Any], Any]:
    """Give the weights and their zero point, which is an array only where channels differ."""
    array = real_numbers("weights", weights)
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
    if array.ndim != 3 or array.size == 0:
        raise ValueError(
            "weights must be [KH, KW, channels] or [1, KH, KW, channels], none of them 0, "
            f"not {array.shape}; nb.quantise_depthwise takes PyTorch's and Keras's layouts"
        )
    check_kernel_size(array)
    zeros = whole_numbers("weight_zero_point", zero_point, np.int16)
    zeros = per_channel("weight_zero_point", zeros, array.shape[2])
    low, high = int(zeros.min()), int(zeros.max())
    unsigned = array.dtype == np.uint8 or (array.dtype != np.int8 and high > 0)
    array = whole_numbers("weights", array, np.uint8 if unsigned and array.min() >= 0 else np.int8)
    limits = np.iinfo(array.dtype)
    for zero in (low, high):
        whole_number(f"weight_zero_point of {array.dtype} weights", zero, limits.min, limits.max)
    return frozen(array), low if low == high else zeros


def per_channel(name: str, array: NDArray[Any], channels: int, or_one: bool = True) -> NDArray[Any]:
    if array.shape != (channels,) and not (or_one and array.size == 1):
        raise ValueError(
            f"{name} must have a value for each of the {channels} output channels"
            f"{', or one for all' if or_one else ''}, but has shape {array.shape}"
        )
    return frozen(np.broadcast_to(array.reshape(-1), channels))


def checked_scales(weight_scales: ArrayLike, channels: int) -> NDArray[np.float32]:
    given = real_numbers("weight_scales", weight_scales)
    with np.errstate(over="ignore"):
        scales = given.astype(np.float32)
    wrong = ~np.isfinite(scales) | (given < 0)
    if wrong.any():
        raise ValueError(
            f"weight_scales must be finite as float32 and not negative, not {given[wrong][0]}"
        )
    return per_channel("weight_scales", scales, channels)


def checked_rescale(rescale: Any, channels: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    try:
        multipliers, shifts = rescale
    except (TypeError, ValueError):
        raise ValueError(f"rescale must be (multipliers, shifts), not {shown(rescale)}") from None
    multipliers = whole_numbers("rescale's multipliers", multipliers, np.int32)
    shifts = whole_numbers("rescale's shifts", shifts, np.int32)
    if (multipliers < 0).any():
        raise ValueError(f"rescale's multipliers must not be negative, not {multipliers.min()}")
    if (wrong := (shifts < -MAX_SHIFT) | (shifts > MAX_SHIFT)).any():
        raise ValueError(
            f"rescale's shifts must be from -{MAX_SHIFT} to {MAX_SHIFT}, not {shifts[wrong][0]}"
        )
    return (
        per_channel("rescale's multipliers", multipliers, channels),
        per_channel("rescale's shifts", shifts, channels),
    )


def checked_quant(name: str, quant: Quant) -> Quant:
    if not isinstance(quant, Quant):
        raise TypeError(f"{name} must be nb.Quant(scale, zero_point), not {shown(quant)}")
    return quant


def code_types_for(
    input_quant: Quant, output_quant: Quant, candidates: tuple[np.dtype[Any], ...] = CODE_TYPES
) -> tuple[np.dtype[Any], ...]:
    """Give the candidates that hold both zero points."""
    points = input_quant.zero_point, output_quant.zero_point
    fitting = tuple(dtype for dtype in candidates if fits(dtype, *points))
    if not fitting:
        raise ValueError(
            f"the zero points of input_quant ({points[0]}) and output_quant ({points[1]}) must "
            f"both fit x's dtype, {' or '.join(map(str, candidates))}; "
            "an int8 zero point is the uint8 one less 128"
        )
    return fitting


def checked_labels(name: Any, shape: Any) -> tuple[str | None, tuple[int | None, ...] | None]:
    if not isinstance(name, str | None):
        raise TypeError(f"name must be text or None, not {shown(name)}")
    if shape is None:
        return name, None
    if not isinstance(shape, tuple | list):
        raise TypeError(f"input_shape must be a tuple of sizes or None, not {shown(shape)}")
    return name, tuple(n if n is None else whole_number("input_shape", n, 0, 2**63) for n in shape)
