"""Record one tile of an operator's output."""

from collections.abc import Callable
from typing import Any

from neonbook.lanes.recorder import title_of, trace
from neonbook.lanes.trace import Trace


def trace_tile(function: Callable[..., Any], /, *args: Any, at: Any, **kwargs: Any) -> Trace:
    """Record only the tile that holds one element of an operator's output, at that tile's cost.

    Parameters
    ----------
    function
        An operator or a layer.
    *args, **kwargs
        What it would be called with. The input may be of any size.
    at
        The index of the element in the whole output.

    Returns
    -------
    Trace
        A trace of the same kernel on the part of the input that the tile needs. Its `result` and
        its memory are the tile's, not the whole call's.

    Examples
    --------
    >>> import neonbook as nb
    >>> import numpy as np
    >>> large = np.zeros((4000, 4000), np.float32)
    >>> len(nb.trace_tile(nb.transpose, large, at=(1234, 567)).steps) < 1000
    True
    """
    if not hasattr(function, "crop"):
        raise TypeError(
            f"function must be an operator or a layer, which has tiles, not {title_of(function)}; "
            "use nb.trace on a small input"
        )
    small, small_args, small_kwargs = function.crop(at, *args, **kwargs)
    recorded = trace(small, *small_args, **small_kwargs)
    recorded.title = title_of(function)
    return recorded
