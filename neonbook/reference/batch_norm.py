"""Batch norm in plain NumPy: the specification, and the original's two ways of rounding it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.operators.activations import Activation, activation_bounds
from neonbook.operators.arrays import Array

ULP_LIMITS = {"float16": 1, "float32": 4}


def batch_norm(
    x: ArrayLike,
    mean: ArrayLike,
    var: ArrayLike,
    *,
    gamma: ArrayLike | None = None,
    beta: ArrayLike | None = None,
    epsilon: float = 1e-5,
    activation: Activation = None,
    axis: int = -1,
) -> Array:
    """Give the float64 answer.

    Examples
    --------
    >>> batch_norm([600], [0], [90000], epsilon=0)
    array([2.])
    """
    with np.errstate(all="ignore"):
        m, v, g, b = _statistics(x, axis, np.float64, mean, var, gamma, beta)
        y = g * (np.asarray(x, np.float64) - m) / np.sqrt(v + abs(epsilon)) + b
    return np.clip(y, *activation_bounds(activation))


def error_in_ulps(y: Array, x: ArrayLike, mean: ArrayLike, var: ArrayLike, **options: Any) -> Array:
    """Measure how far `y` is from the float64 answer; a wrong NaN is infinitely far.

    The unit is the ulp, in `y`'s type, of the largest of the answer, `beta` and the term that is
    added to `beta`. An infinity counts as the number that would follow the largest finite one.

    Examples
    --------
    >>> error_in_ulps(np.float16([1 + 2**-10]), [1], [0], [1], epsilon=0)
    array([1.])
    """
    answer = batch_norm(x, mean, var, **options)
    bare: dict[str, Any] = {**options, "beta": None, "activation": None}
    term = batch_norm(x, mean, var, **bare)
    info = np.finfo(y.dtype)
    beyond = 2.0**info.maxexp
    with np.errstate(all="ignore"):
        axis, beta = options.get("axis", -1), options.get("beta")
        *_, beta = _statistics(x, axis, np.float64, mean, var, None, beta)
        largest = np.fmax(np.fmax(abs(answer), abs(term)), np.fmax(abs(beta), float(info.tiny)))
        _, exponent = np.frexp(np.where(np.isfinite(largest), largest, info.tiny))
        ours, exact = np.clip([y.astype(np.float64), answer], -beyond, beyond)
        error = abs(ours - exact) / np.ldexp(1.0, exponent - 1 - info.nmant)
        # An answer that is infinite before the clamp leaves only the bound's own rounding.
        error[np.isinf(largest) & (y == answer.astype(np.float32).astype(y.dtype))] = 0
    return np.where(np.isnan(y) & np.isnan(answer), 0, np.where(np.isnan(error), np.inf, error))


def root_estimate(value: Array) -> Array:
    """Model Arm's `vrsqrte` on float16: 1/√value for the middle of a bucket, to 8 fraction bits.

    Examples
    --------
    >>> hex(root_estimate(np.float16([1])).view(np.uint16)[0])
    '0x3bfc'
    """
    with np.errstate(all="ignore"):
        fraction, exponent = np.frexp(value.astype(np.float64))
        # Each power of two has 128 buckets, and the pattern repeats with each power of four.
        middle = np.ldexp((np.floor(fraction * 256) + 0.5) / 256, -(exponent % 2))
        estimate = np.ldexp(np.rint(256 / np.sqrt(middle)) / 256, -((exponent + 1) // 2))
        ordinary = np.isfinite(value) & (value > 0)
        return np.where(ordinary, estimate, 1 / np.sqrt(value)).astype(np.float16)


def newton_step(value: Array, root: Array) -> Array:
    """Improve `root`, which is near 1/√value. `vrsqrts` rounds once, and takes 0 × ∞ as 0."""
    with np.errstate(all="ignore"):
        first = value * root
        product = first.astype(np.float64) * root
        product[np.isnan(product) & ~np.isnan(first) & ~np.isnan(root)] = 0
        return ((3 - product) / 2).astype(np.float16) * root


def batch_norm_half(
    x: ArrayLike,
    mean: ArrayLike,
    var: ArrayLike,
    *,
    gamma: ArrayLike | None = None,
    beta: ArrayLike | None = None,
    epsilon: float = 1e-5,
    activation: Activation = None,
    axis: int = -1,
    tail: bool = False,
) -> Array:
    """Model the original's vector lanes, which `precision="half"` equals, or its scalar `tail`.

    The tail takes a true square root and divides, and its ReLU turns NaN into the low bound.

    Examples
    --------
    >>> [float(batch_norm_half([3], [0], [10], tail=tail)[0]) for tail in (False, True)]
    [0.9482421875, 0.94873046875]
    """
    with np.errstate(all="ignore"):
        m, v, g, b = _statistics(x, axis, np.float16, mean, var, gamma, beta)
        low, high = np.array(activation_bounds(activation), np.float32).astype(np.float16)
        centred = np.asarray(x, np.float16) - m
        if tail:
            root = np.sqrt((v.astype(np.float32) + np.float32(epsilon)).astype(np.float64))
            standard = centred / root.astype(np.float16)
            y = (b + standard.astype(np.float32) * g).astype(np.float16)  # C++ promotes to float
            if activation is not None:
                y = np.where(low < y, y, low)
            return np.where(y > high, high, y)
        value = v + np.float16(np.float32(epsilon))
        y = b + centred * newton_step(value, newton_step(value, root_estimate(value))) * g
    # Arm's maximum and minimum keep a NaN, and put -0 below +0.
    y = np.where((y < low) | ((y == low) & np.signbit(y)), low, y)
    return np.where((y > high) | ((y == high) & ~np.signbit(y)), high, y)


def original(x: ArrayLike, mean: ArrayLike, var: ArrayLike, **options: Any) -> Array:
    """Model the original whole, channels last: lanes for each full 8 channels, then the tail.

    Examples
    --------
    >>> original(np.full(9, 600), 0, 90000)[-2:].tolist()
    [nan, 0.0]
    """
    y = batch_norm_half(x, mean, var, **options)
    first = y.shape[-1] // 8 * 8
    y[..., first:] = batch_norm_half(x, mean, var, **options, tail=True)[..., first:]
    return y


def _statistics(
    x: ArrayLike, axis: int, dtype: type, mean: Any, var: Any, gamma: Any, beta: Any
) -> list[Array]:
    """Take each as float32, convert it to `dtype`, and lay it along `axis`."""
    shape = [1] * np.ndim(x)
    shape[axis] = -1
    values = (mean, var, 1 if gamma is None else gamma, 0 if beta is None else beta)
    return [np.asarray(value, np.float32).astype(dtype).reshape(shape) for value in values]
