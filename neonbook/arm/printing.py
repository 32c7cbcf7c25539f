"""A Python kernel as C, provided that it does the same whatever its arrays hold."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from neonbook.arm.listing import Listing
from neonbook.arm.writer import Writer
from neonbook.lanes.recorder import title_of, trace
from neonbook.lanes.vectors import Vector, Vectors
from neonbook.operators.checks import shown


def to_c(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Listing:
    """Write a Python function of `neonbook.neon` intrinsics as the equivalent C.

    The function is run on copies of its arguments, so loops come out unrolled for their shapes.
    Arrays become pointers, and a new array that it returns becomes a last pointer. A number
    stays a parameter if it only goes straight into intrinsics; any other is fixed at its value.

    Parameters
    ----------
    function
        A function of your own that calls `neonbook.neon`.
    *args, **kwargs
        Example arguments.

    Returns
    -------
    str
        C source, ready for `compile_c`, a `%%neon` cell or an Arm compiler.

    Raises
    ------
    ValueError
        If trial runs on other values show that Python or NumPy does part of the work.

    Examples
    --------
    >>> from neonbook.neon import vld1q_f32, vmulq_n_f32, vst1q_f32
    >>> def scale(x, factor):
    ...     v = vld1q_f32(x[4:])
    ...     vst1q_f32(x, vmulq_n_f32(v, factor))
    >>> to_c(scale, np.ones(8, np.float32), 2.5)
    #include <arm_neon.h>
    <BLANKLINE>
    void scale(float32_t *x, float32_t factor) {
        float32x4_t v = vld1q_f32(x + 4);
        vst1q_f32(x, vmulq_n_f32(v, factor));
    }
    """
    if not callable(function) or hasattr(function, "__neonbook_trace__"):
        raise TypeError(f"function must be a Python function of intrinsics, not {shown(function)}")
    bound = inspect.signature(function).bind(*args, **kwargs)
    given, rng = dict(bound.arguments), np.random.default_rng(0)
    for name, value in given.items():
        items = value.values() if isinstance(value, dict) else value
        if isinstance(value, list | tuple | dict) and any(hasattr(x, "__array__") for x in items):
            raise TypeError(f"{name} holds several arrays or registers; give each a parameter")

    def attempt(values: dict[str, Any], variables: set[str]) -> str:
        # Registers are told apart by their bytes, so those passed in are always random.
        bound.arguments.update({name: _copy(value, rng) for name, value in values.items()})
        recorded = trace(function, *bound.args, **bound.kwargs)
        return Writer(recorded, values, bound.arguments, variables).text()

    def agrees(text: str, values: dict[str, Any], variables: set[str]) -> bool:
        try:
            return attempt(values, variables) == text
        except Exception:  # whatever it raises, it did not on the reader's own values
            return False

    text, variables = attempt(given, set()), set[str]()
    for name, value in given.items():
        if isinstance(value, int | float | np.number) and not isinstance(value, bool):
            trial = variables | {name}
            general = attempt(given, trial)
            if all(agrees(general, given | {name: other}, trial) for other in _others(value)):
                text, variables = general, trial
    for low, high in [(0, 255), (0, 255), (0, 0), (0, 127), (128, 255)]:
        values = {name: _refilled(value, rng, low, high) for name, value in given.items()}
        if not agrees(text, values, variables):
            raise ValueError(
                f"{title_of(function)} is not straight-line intrinsics: what it does depends on "
                "values that pass through Python. Load them with intrinsics (vld1q_dup, not "
                "x[0]), and select with vbslq, not with `if`"
            )
    return Listing(text)


def _others(number: Any) -> list[Any]:
    return [type(number)(other) for other in (0, 1, 3, 100)]


def _copy(value: Any, rng: np.random.Generator) -> Any:
    if isinstance(value, Vectors):
        return type(value)([_copy(member, rng) for member in value])
    if isinstance(value, Vector):
        return value.from_bytes(rng.bytes(len(value.data)))
    return np.array(value, order="C") if isinstance(value, np.ndarray) else value


def _refilled(value: Any, rng: np.random.Generator, low: int, high: int) -> Any:
    """An array of the same kind whose bytes are random, from `low` to `high`."""
    if not isinstance(value, np.ndarray):
        return value
    noise = rng.integers(low, high, value.nbytes, np.uint8, endpoint=True)
    return noise.view(value.dtype).reshape(value.shape)
