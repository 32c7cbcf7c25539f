"""Run a function, and record each intrinsic that it calls."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextvars import copy_context
from typing import Any

import numpy as np

from neonbook.lanes.interpreter import interpret
from neonbook.lanes.recording import Recording, current
from neonbook.lanes.trace import Trace
from neonbook.operators.backends import interpreter
from neonbook.operators.checks import shown

STEP_LIMIT = 50_000


def trace(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Trace:
    """Call a function, and record every intrinsic that it runs, lane by lane.

    Parameters
    ----------
    function
        An operator, a layer, or a function of your own that calls `neonbook.neon`. An operator
        runs the source of its compiled kernel, at 128 bits and on this thread.
    *args, **kwargs
        Passed on to `function`.

    Returns
    -------
    Trace
        Its `result` is what `function` returned, and each of its `steps` has a `name` and a `line`.
        As the last line of a notebook cell, it shows as the stepper.

    Raises
    ------
    ValueError
        If the call takes more than 50,000 steps. `trace_tile` records one tile of a large input.

    Examples
    --------
    >>> from neonbook import neon
    >>> def double(numbers):
    ...     v = neon.vld1q_s32(numbers)
    ...     return neon.vaddq_s32(v, v)
    >>> recorded = trace(double, np.arange(4, dtype=np.int32))
    >>> recorded.result, [step.name for step in recorded.steps]
    (int32x4_t([0, 2, 4, 6]), ['vld1q_s32', 'vaddq_s32'])
    """
    if hasattr(function, "__neonbook_trace__"):  # Compiled C traces itself, on the emulator.
        return function.__neonbook_trace__(*args, **kwargs)
    return record(function, args, kwargs)


def record(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    limit: int = STEP_LIMIT,
) -> Trace:
    """Do as `trace` does, but raise `TraceTooLong` after `limit` steps."""
    if not callable(function):
        raise TypeError(
            f"function must be callable, not {shown(function)}; "
            "write nb.trace(f, x), not nb.trace(f(x))"
        )
    recording = Recording(title_of(function), limit)
    for name, value in _named_arguments(function, args, kwargs).items():
        if isinstance(value, np.ndarray):
            recording.buffers.name(name, value)

    def run() -> Any:
        current.set(recording)
        interpreter.set(interpret)
        return function(*args, **kwargs)

    recording.trace.result = copy_context().run(run)
    return recording.trace


def title_of(function: Any) -> str:
    function = getattr(function, "func", function)  # as functools.partial wraps it
    return getattr(function, "__name__", type(function).__name__)


def _named_arguments(
    function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    try:
        given = inspect.signature(function).bind(*args, **kwargs).arguments
    except (TypeError, ValueError):  # Calling it will say what is wrong, if anything is.
        return {}
    named = dict(kwargs)
    for name, value in given.items():
        several = isinstance(value, tuple | list) and value and isinstance(value[0], np.ndarray)
        named |= {f"{name}[{i}]": x for i, x in enumerate(value)} if several else {name: value}
    return named
