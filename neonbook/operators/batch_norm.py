"""Batch normalisation, with its activation fused."""

from collections.abc import Iterable, Iterator
from math import inf, prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.operators.activations import Activation, activation_bounds
from neonbook.operators.arrays import Array, check_out
from neonbook.operators.backends import compiled
from neonbook.operators.checks import (
    checked_index,
    one_of,
    real_number,
    real_numbers,
    whole_number,
)
from neonbook.operators.tiles import Call, around, crops
from neonbook_ext.runtime import addressable, new_result, plain_floats, plain_result

Statistics = tuple[Array, Array, Array | None, Array | None]
Piece = tuple[Array, Array, int]  # contiguous input and output, and where they begin in the tensor

_NAMES = ("mean", "var", "gamma", "beta")
_HALF, _SINGLE, _DOUBLE = map(np.dtype, (np.float16, np.float32, np.float64))
_SHORTEST_PLANE = 16  # shorter runs of one channel are written out in the table
_BUFFER = 64 * 1024  # elements of an awkward layout that are gathered at a time
_TILE = 16


def batch_norm(
    x: ArrayLike,
    mean: ArrayLike,
    var: ArrayLike,
    *,
    gamma: ArrayLike | None = None,
    beta: ArrayLike | None = None,
    epsilon: float = 1e-5,
    activation: Activation = None,
    precision: str = "single",
    axis: int = -1,
    out: Array | None = None,
) -> Array:
    """Compute `gamma * (x - mean) / sqrt(var + epsilon) + beta`, then the activation.

    Parameters
    ----------
    x : array_like of float16 or float32
    mean, var : array_like
        One value for each channel, or a number for all, taken as float32. `var` is not negative.
    gamma, beta : array_like, optional
        Likewise; 1 and 0 by default.
    epsilon : float, optional
        Zero or more.
    activation : None, "relu", "relu6" or (low, high), optional
        NaN stays NaN under each.
    precision : {"single", "half"}, optional
        "single" is within one ulp of the float64 answer for float16, and four for float32. The ulp
        is that of the largest of the result, `beta` and the term added to it. "half", for float16,
        is the Arm Compute Library's vector arithmetic bit for bit, overflows included.
    axis : int, optional
        The axis of the channels.
    out : ndarray, optional
        Where to put the result. It may be `x`.

    Returns
    -------
    ndarray
        Of `x`'s shape and dtype. As with a NumPy ufunc, its axes lie in memory in `x`'s order.

    Examples
    --------
    >>> x = np.array([[3, 600], [-3, 0]], np.float16)
    >>> batch_norm(x, [0, 0], [4, 90000], activation="relu").tolist()
    [[1.5, 2.0], [0.0, 0.0]]
    """
    x, axis, statistics = _checked_arrays(x, axis, mean, var, gamma, beta)
    epsilon = real_number("epsilon", epsilon)
    if not 0 <= epsilon < inf:
        raise ValueError(f"epsilon must be finite and not negative, such as 1e-5, not {epsilon}")
    low, high = activation_bounds(activation)
    half = one_of("precision", precision, ("single", "half")) == "half"
    y: Array | None = None if half else plain_result(x, out, x.shape, True)
    if y is not None:
        _in_single(x, y, ((x, y, 0),), axis, statistics, epsilon, low, high)
        return y

    dtype = x.dtype if x.dtype.isnative else x.dtype.newbyteorder()
    if half and dtype != _HALF:
        raise TypeError(f"precision='half' needs a float16 x, not {dtype}; convert x first")
    y = _empty_like(x, dtype) if out is None else out
    check_out(y, x.shape, dtype)
    order = _memory_order(x)
    if half:  # its kernel wants the channels last
        order.sort(key=lambda other: other == axis)
    x, target = x.transpose(order), np.asarray(y).transpose(order)
    if (x.ctypes.data, x.strides, x.dtype) == (target.ctypes.data, target.strides, target.dtype):
        x = target  # two views of the same elements: in place
    direct = plain_result(x, target, x.shape, True) is not None
    pieces = ((x, target, 0),) if direct else _buffered(x, target)
    if half:
        _in_half(pieces, statistics, epsilon, low, high)
    else:
        _in_single(x, target, pieces, order.index(axis), statistics, epsilon, low, high)
    return y


@crops(batch_norm)
def _crop(
    at: tuple[int, ...], x: ArrayLike, mean: ArrayLike, var: ArrayLike, **options: Any
) -> Call:
    """Give the call for just the 16 elements along the last axis that hold element `at`."""
    gamma, beta = options.get("gamma"), options.get("beta")
    x, axis, statistics = _checked_arrays(x, options.get("axis", -1), mean, var, gamma, beta)
    *outer, last = checked_index(at, x.shape)
    tile = (*(around(i, 1) for i in outer), around(last, _TILE))
    mean, var, gamma, beta = (None if s is None else s[tile[axis]] for s in statistics)  # type: ignore[assignment]
    options |= {"gamma": gamma, "beta": beta, "out": None}
    return batch_norm, (x[tile].astype(x.dtype.newbyteorder("=")), mean, var), options


def _checked_arrays(
    x: Any, axis: int, mean: Any, var: Any, gamma: Any, beta: Any
) -> tuple[Array, int, Statistics]:
    if type(x) is not np.ndarray:
        x = _as_floats(x)
    if x.dtype.char not in "ef":
        raise TypeError(f"x must be float16 or float32, not {x.dtype}; try np.float32(x)")
    if not (ndim := x.ndim):
        raise ValueError("x must have an axis of channels, but is one number; try x.reshape(1)")
    axis = whole_number("axis", axis, -ndim, ndim - 1) % ndim
    statistics, channels = (mean, var, gamma, beta), x.shape[axis]
    if not plain_floats(statistics, channels, 2):
        shape = (channels,)
        statistics = (
            _statistic("mean", mean, shape),
            _statistic("var", var, shape),
            None if gamma is None else _statistic("gamma", gamma, shape),
            None if beta is None else _statistic("beta", beta, shape),
        )
    return x, axis, statistics


def _as_floats(x: Any) -> Array:
    """A list has no type of its own, so take it as float32 where that changes no value."""
    array = real_numbers("x", x)
    if not isinstance(x, list | tuple) or array.dtype == _HALF:
        return array
    with np.errstate(over="ignore"):
        single = array.astype(_SINGLE)
    return single if np.array_equal(single, array, equal_nan=True) else array


def _statistic(name: str, value: Any, shape: tuple[int]) -> Array:
    """Give one float for each channel, as a kernel can read them."""
    array = real_numbers(name, value)
    if array.shape not in (shape, ()):
        raise ValueError(
            f"{name} must have the shape {shape}, a value for each channel of x, not "
            f"{array.shape}; check it, and that `axis` is the axis of the channels"
        )
    return np.full(shape, array, _DOUBLE)


def _as_single(statistics: Statistics) -> Array:
    """Give the statistics as four rows of float32, or say what is wrong with their values."""
    rows = np.empty((4, len(statistics[0])), _SINGLE)
    for name, row, values in zip(_NAMES, rows, statistics, strict=True):
        with np.errstate(all="ignore"):
            row[:] = (name == "gamma") if values is None else values
        if values is not None and (lost := np.isinf(row) & np.isfinite(values)).any():
            raise ValueError(f"{name} holds {values[lost][0]}, which overflows float32; rescale it")
    if (negative := np.flatnonzero(rows[1] < 0)).size:
        raise ValueError(
            f"var must not be negative, but channel {negative[0]} holds {rows[1, negative[0]]:g}; "
            "check that mean and var are not swapped"
        )
    return rows


def _memory_order(x: Array) -> list[int]:
    return sorted(range(x.ndim), key=lambda axis: -abs(x.strides[axis]) or -inf)


def _empty_like(x: Array, dtype: np.dtype[Any]) -> Array:
    if addressable(x, x.ndim):
        return new_result(x.shape, dtype)
    order = _memory_order(x)
    empty = new_result(tuple(x.shape[axis] for axis in order), dtype)
    return empty.transpose([order.index(axis) for axis in range(x.ndim)])


def _in_single(
    x: Array,
    y: Array,
    pieces: Iterable[Piece],
    axis: int,
    statistics: Statistics,
    epsilon: float,
    low: float,
    high: float,
) -> None:
    kernel = compiled("batch_norm")
    shape = x.shape
    plane, copies = prod(shape[axis + 1 :]), 1
    if plane < _SHORTEST_PLANE:
        plane, copies = 1, plane or 1
    period = shape[axis] * copies
    table = np.empty(kernel.TABLE_ROWS * (period + kernel.TABLE_MARGIN), _SINGLE)
    extreme = kernel.prepare(table, statistics, epsilon, copies, x.size if plane == 1 else 0)
    if extreme:
        where = (slice(None),) * axis + (extreme,)
        rows = _as_single(statistics)[:, extreme]
        exact = _in_double(x[where], axis, rows, epsilon, low, high)
    for source, target, start in pieces:
        kernel.run(source, target, start, table, period, plane, low, high)
    if extreme:
        y[where] = exact


def _in_double(x: Array, axis: int, rows: Array, epsilon: float, low: float, high: float) -> Array:
    """Compute the rare channels whose factors float32 cannot hold, such as a gamma of 1e-42."""
    mean, var, gamma, beta = rows.astype(_DOUBLE).reshape(4, -1, *[1] * (x.ndim - axis - 1))
    with np.errstate(all="ignore"):
        y = ((x - mean) * (gamma / np.sqrt(var + (epsilon + 0.0))) + beta).astype(_SINGLE)
        floor, ceiling = np.array([low, high], _SINGLE) + np.float32(0)
        y[y <= floor] = floor
        y[y > ceiling] = ceiling
        return y.astype(x.dtype)


def _in_half(
    pieces: Iterable[Piece], statistics: Statistics, epsilon: float, low: float, high: float
) -> None:
    rows, channels = _as_single(statistics), len(statistics[0])
    if not channels:
        return
    kernel = compiled("batch_norm_half")
    columns = np.arange((channels + 6) // kernel.LANES * kernel.LANES + kernel.LANES) % channels
    with np.errstate(all="ignore"):
        table = rows[:, columns].astype(_HALF, order="C")
        numbers = np.array([low, high, epsilon], _SINGLE).astype(_HALF)
    kernel.prepare(table, numbers[2:])
    for source, target, start in pieces:
        kernel.run(source, target, start, table, channels, numbers[:2])


def _buffered(x: Array, y: Array) -> Iterator[Piece]:
    """Cover all the elements in C order, a buffer at a time. NumPy resolves any overlap."""
    dense: list[Any] = ["contig", "aligned", "nbo", "overlap_assume_elementwise"]
    with np.nditer(
        [x, y],
        ["external_loop", "buffered", "copy_if_overlap", "zerosize_ok"],
        [["readonly", *dense], ["writeonly", *dense]],
        order="C",
        buffersize=_BUFFER,
    ) as pieces:
        for source, target in pieces:
            yield source, target, pieces.iterindex
