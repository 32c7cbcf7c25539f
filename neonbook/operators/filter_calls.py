"""What the four filter calls share: checks, cached plans, running one, and cropping to a tile."""

from collections.abc import Callable
from functools import lru_cache
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from neonbook.operators.arrays import Array, delivered, readable, writable
from neonbook.operators.checks import (
    as_array,
    checked_index,
    one_of,
    shown,
    whole_number,
    whole_numbers,
)
from neonbook.operators.filter_plans import RANGES, Plan, Planner
from neonbook.operators.filter_taps import BORDERS, SIDES, default_scale, intermediate_dtype
from neonbook.operators.tiles import Call, around

DType = np.dtype[Any]
Frozen = tuple[bytes, DType, tuple[int, ...]]  # taps as they came, in a form that a cache can hold

MAX_SCALE = 2**32 - 1
_UINT8 = np.dtype(np.uint8)
_RESULT_TYPES: dict[type, DType] = {np.uint8: _UINT8, np.int16: np.dtype(np.int16)}
_SHAPES: dict[int, set[tuple[int, ...]]] = {
    1: {(n,) for n in SIDES},
    2: {(m, n) for m in SIDES for n in SIDES},
}
_SAME_SIZE = set(BORDERS) - {"undefined"}
_TILE = (4, 16)  # on NEON: rows, and numbers along a row
_remembered = lru_cache(maxsize=256)


def checked_image(image: ArrayLike) -> Array:
    if type(image) is np.ndarray and image.dtype is _UINT8 and 2 <= image.ndim <= 3:
        return image
    array = _planes("image", image, np.uint8)
    if array.dtype.type is not np.uint8:
        raise TypeError(
            f"image must be uint8, not {array.dtype}; scale it to 0..255 and convert it first"
        )
    return array


def checked_sums(sums: ArrayLike) -> Array:
    array = _planes("sums", sums, np.int32)
    if array.dtype.type not in (np.uint16, np.int16, np.int32):
        raise TypeError(
            f"sums must be uint16, int16 or int32, as horizontal_pass gives, not {array.dtype}"
        )
    return array


def _planes(name: str, value: ArrayLike, list_dtype: DTypeLike) -> Array:
    array = as_array(name, value)
    if array.ndim not in (2, 3):
        raise ValueError(f"{name} must have the shape [H, W] or [H, W, C], not {array.shape}")
    if array is not value and isinstance(value, list | tuple) and array.dtype.kind in "iu":
        return whole_numbers(name, array, list_dtype)  # a list has no type of its own
    return array


def checked_scale(scale: int) -> int:
    return whole_number("scale", scale, 0, MAX_SCALE)


def result_type(dtype: DTypeLike) -> DType:
    if dtype is np.uint8:
        return _UINT8
    try:
        return _RESULT_TYPES[np.dtype(dtype).type]
    except (KeyError, TypeError, ValueError, SyntaxError):
        raise ValueError(f"dtype must be np.uint8 or np.int16, not {shown(dtype)}") from None


def frozen(name: str, taps: ArrayLike, ndim: int) -> Frozen:
    """Check the shape of the taps. Their values are checked once, when they are first planned."""
    array = taps if type(taps) is np.ndarray and taps.dtype.kind == "i" else as_array(name, taps)
    if (shape := array.shape) not in _SHAPES[ndim]:
        wanted = "[rows, cols], each" if ndim == 2 else "[n], with n"
        raise ValueError(f"{name} must have the shape {wanted} 1, 3, 5, 7 or 9, not {shape}")
    return array.tobytes(), array.dtype, shape


def _thawed(name: str, taps: Frozen) -> Array:
    data, dtype, shape = taps
    return whole_numbers(name, np.frombuffer(data, dtype).reshape(shape), np.int16)


@_remembered
def whole_plan(module: Any, kernel: Frozen, scale: int, dtype: DType) -> Plan:
    taps = _thawed("kernel", kernel)
    return Planner(module, dtype).routes(taps, scale or default_scale(taps))[0]


@_remembered
def separable_plan(module: Any, row: Frozen, col: Frozen, scale: int, dtype: DType) -> Plan:
    taps = np.outer(_thawed("col", col).astype(np.int64), _thawed("row", row))
    return Planner(module, dtype).routes(taps, scale or default_scale(taps))[0]


@_remembered
def horizontal_plan(module: Any, row: Frozen) -> tuple[Plan, DType]:
    taps = _thawed("row", row)
    dtype = intermediate_dtype(taps)
    return Planner(module, dtype).routes(taps[np.newaxis], 1)[0], dtype


@_remembered
def vertical_plan(
    module: Any, col: Frozen, scale: int, dtype: DType, source: type
) -> tuple[Plan, type]:
    """Give a plan and the type that it reads: int32, if 16-bit input could overflow the sums."""
    taps = _thawed("col", col)
    routes = Planner(module, dtype).vertical_routes(taps, scale or default_scale(taps), source)
    return (routes[0], source) if routes else vertical_plan(module, col, scale, dtype, np.int32)


def run_plan(
    module: Any,
    plan: Plan,
    image: Array,
    border: str,
    border_value: int,
    dtype: DType,
    out: Array | None,
) -> Array:
    shape = image.shape
    if type(border) is not str or border not in _SAME_SIZE:
        shape = _result_shape(shape, plan.down.rows, plan.across.cols, border)
    if type(border_value) is not int or border_value:  # 0 suits every type
        border_value = whole_number("border_value", border_value, *RANGES[image.dtype.type])
    dense = len(shape) - 1
    result = writable(out, shape, dtype, dense, image)
    if result.size:
        module.run(plan, readable(image, dense), result, BORDERS.index(border), border_value)
    return delivered(result, out)


def _result_shape(shape: tuple[int, ...], rows: int, cols: int, border: str) -> tuple[int, ...]:
    if one_of("border", border, BORDERS) != "undefined":
        return shape
    return max(shape[0] - rows + 1, 0), max(shape[1] - cols + 1, 0), *shape[2:]


def cropped(
    function: Callable[..., Array],
    check: Callable[[ArrayLike], Array],
    down: str | None,
    across: str | None,
    at: tuple[int, ...],
    /,
    *args: Any,
    **kwargs: Any,
) -> Call:
    """Give the call for just the tile that holds the result's element `at`, border filled in."""
    call = signature(function).bind(*args, **kwargs)
    call.apply_defaults()
    options: dict[str, Any] = call.arguments | {"out": None}
    image = check(options.pop(next(iter(options))))
    function(np.zeros((0, 0), image.dtype), **options)  # checks the other arguments
    rows = np.shape(options[down])[0] if down else 1
    cols = np.shape(options[across])[-1] if across else 1
    border = options["border"]
    shape = _result_shape(image.shape, rows, cols, border)
    if isinstance(at, tuple) and len(at) == 2 < image.ndim:
        at = (*at, 0)
    y, x, *channel = checked_index(at, shape)
    if channel:
        image = image[:, :, around(channel[0], _TILE[1])]
    tile_width = _TILE[1] // (image.shape[2] if channel else 1)

    def reach(axis: int, index: int, tile: int, side: int) -> tuple[Array, Array]:
        first, size = index - index % tile, image.shape[axis]
        wanted = np.arange(first, min(first + tile, shape[axis]) + side - 1)
        wanted -= 0 if border == "undefined" else side // 2
        period = max(2 * size - 2, 1)
        folded = np.minimum(wanted % period, -wanted % period)
        inside = folded if border == "reflect101" else wanted.clip(0, size - 1)
        return inside, inside != wanted

    (ys, above), (xs, beside) = reach(0, y, _TILE[0], rows), reach(1, x, tile_width, cols)
    pixels = image[np.ix_(ys, xs)]
    if border == "constant":
        pixels[above] = pixels[:, beside] = options["border_value"]
    return function, (pixels,), options | {"border": "undefined"}
