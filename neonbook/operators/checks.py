"""Argument checks. Each error names the argument, what came, and what to do."""

import reprlib
from collections.abc import Collection
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Option = TypeVar("Option")
shown = reprlib.repr  # a value as a message quotes it: never longer than a line


def as_array(name: str, value: ArrayLike) -> NDArray[Any]:
    """Take anything that `np.asarray` does, provided that it holds numbers."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise TypeError(f"{name} cannot be read as an array of numbers: {error}") from error
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} must be an array of numbers, not {shown(value)}")
    return array


def real_numbers(name: str, value: ArrayLike) -> NDArray[Any]:
    array = as_array(name, value)
    if array.dtype.kind == "c":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def whole_numbers(name: str, value: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """Convert to the integer type `dtype`, provided that no value changes."""
    array = real_numbers(name, value)
    if array.dtype == dtype:
        return array
    with np.errstate(invalid="ignore"):
        converted = array.astype(dtype)
    changed = converted != array
    if changed.any():
        limits = np.iinfo(converted.dtype)
        raise ValueError(
            f"{name} must hold whole numbers from {limits.min} to {limits.max} "
            f"({converted.dtype}), but holds {array[changed][0]}; scale and round it first"
        )
    return converted


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if type(value) is int and low <= value <= high:
        return value
    number = _scalar(name, value, f"a whole number from {low} to {high}")
    if not low <= number <= high or number != int(number):
        raise ValueError(f"{name} must be a whole number from {low} to {high}, not {shown(number)}")
    return int(number)


def real_number(name: str, value: Any) -> float:
    """Take any number but NaN."""
    if type(value) is not float:
        try:
            value = float(_scalar(name, value, "a number"))
        except OverflowError:
            raise ValueError(f"{name} is too large for a float: {shown(value)}") from None
    if value != value:
        raise ValueError(f"{name} must be a number, not NaN")
    return value


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def one_of(name: str, value: Option, options: Collection[Any]) -> Option:
    if not (value is None or isinstance(value, str)) or value not in options:
        choices = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {choices}, not {shown(value)}")
    return value


def checked_index(at: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Take the index of one element of a result; negative numbers count from the end."""
    at = at.tolist() if isinstance(at, np.ndarray) else at
    if not isinstance(at, tuple | list) or len(at) != len(shape):
        raise ValueError(f"at must index one element of the result {shape}, not {shown(at)}")
    return tuple(whole_number("at", i, -n, n - 1) % n for i, n in zip(at, shape, strict=True))


def _scalar(name: str, value: Any, wanted: str) -> Any:
    if hasattr(value, "__array__") and (array := as_array(name, value)).size == 1:
        value = array.item()  # from a NumPy scalar, or an array or tensor of one element
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be {wanted}, not {shown(value)}")
    return value
