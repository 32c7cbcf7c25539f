"""How real numbers become 8-bit codes, and a real multiplier becomes a Q31 one and a shift."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from neonbook.operators.activations import Activation, activation_bounds
from neonbook.operators.checks import real_number, real_numbers, whole_number

ROUNDINGS = ("double", "double_up", "single", "float")
CODE_TYPES = (np.dtype(np.uint8), np.dtype(np.int8))
MAX_SHIFT = 31
_FLOAT32 = np.finfo(np.float32)


@dataclass(frozen=True)
class Quant:
    """The meaning of a tensor's codes: `real = scale * (code - zero_point)`.

    Examples
    --------
    >>> quant = Quant(scale=0.05, zero_point=100)
    >>> quant.quantise([-1.0, 0.0, 6.0, 99.0], np.uint8)
    array([ 80, 100, 220, 255], dtype=uint8)
    >>> quant.dequantise([80, 220])
    array([-1.,  6.], dtype=float32)
    """

    scale: float
    zero_point: int = 0

    def __post_init__(self) -> None:
        scale = real_number("scale", self.scale)
        if not float(_FLOAT32.smallest_subnormal) <= scale <= float(_FLOAT32.max):
            raise ValueError(f"scale must be above zero and finite as a float32, not {scale}")
        zero_point = whole_number("zero_point", self.zero_point, -128, 255)
        object.__setattr__(self, "scale", scale)
        object.__setattr__(self, "zero_point", zero_point)

    def quantise(self, real: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
        """Give the nearest codes, ties away from zero, saturated to `dtype`."""
        limits = np.iinfo(code_type("dtype", dtype))
        values = real_numbers("real", real)
        if np.isnan(values).any():
            raise ValueError("real holds NaN, which no code stands for")
        codes = round_half_away(self.steps(values)) + self.zero_point
        return np.clip(codes, limits.min, limits.max).astype(limits.dtype)

    def dequantise(self, codes: ArrayLike) -> NDArray[np.float32]:
        """Give the real numbers that the codes stand for."""
        steps = real_numbers("codes", codes).astype(np.float32) - np.float32(self.zero_point)
        return steps * np.float32(self.scale)

    def steps(self, real: ArrayLike) -> NDArray[np.float32]:
        """Give `real / scale` in float32, as the runtimes compute it."""
        with np.errstate(over="ignore"):
            return np.asarray(real, np.float32) / np.float32(self.scale)


def code_type(name: str, dtype: Any) -> np.dtype[Any]:
    for known in CODE_TYPES:
        if dtype is not None and (dtype is known.type or str(dtype) == known.name):
            return known
    raise TypeError(f"{name} must be uint8 or int8, not {dtype}")


def round_half_away(values: ArrayLike) -> NDArray[np.float64]:
    wide = np.asarray(values, np.float64)
    return np.trunc(wide + np.copysign(0.5, wide))


def split_multiplier(real: ArrayLike) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Give the Q31 multipliers and right shifts for which `M = multiplier / 2**(31 + shift)`.

    Examples
    --------
    >>> split_multiplier([0.25, 3.0])
    (array([1073741824, 1610612736], dtype=int32), array([ 1, -2], dtype=int32))
    """
    real = np.asarray(real, np.float64)
    fraction, exponent = np.frexp(np.where(real < 2.0**-32, 0.0, real))
    multiplier = round_half_away(fraction * 2.0**31)
    carried = multiplier == 2.0**31
    return (multiplier / (1 + carried)).astype(np.int32), (-exponent - carried).astype(np.int32)


def clamp_codes(
    activation: Activation, quant: Quant, dtype: DTypeLike, rounding: str
) -> tuple[int, int]:
    """Give the lowest and highest output codes that an activation allows."""
    bounds = activation_bounds(activation)
    if rounding == "float":  # XNNPACK adds the zero point before it rounds
        limits = np.iinfo(code_type("dtype", dtype))
        codes = np.rint(quant.steps(bounds) + np.float32(quant.zero_point))
        low, high = np.clip(codes, limits.min, limits.max)
    else:
        low, high = quant.quantise(bounds, dtype)
    return int(low), int(high)
