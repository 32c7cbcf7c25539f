"""The activations that an operator can fuse. Each is a clamp."""

from math import inf

from neonbook.operators.checks import real_number, shown

Activation = str | tuple[float, float] | None
_NAMED = {None: (-inf, inf), "relu": (0.0, inf), "relu6": (0.0, 6.0)}


def activation_bounds(activation: Activation) -> tuple[float, float]:
    """Give the clamp's (low, high) in real units; an open end is infinite."""
    if activation is None or isinstance(activation, str):
        if activation in _NAMED:
            return _NAMED[activation]
        raise _unknown(activation)
    try:
        low, high = activation
    except (TypeError, ValueError):
        raise _unknown(activation) from None
    low, high = real_number("activation's low", low), real_number("activation's high", high)
    if low > high:
        raise ValueError(f"activation is (low, high), but {low} is above {high}; swap them")
    return low, high


def _unknown(activation: object) -> ValueError:
    return ValueError(
        f"activation must be None, 'relu', 'relu6' or (low, high), not {shown(activation)}"
    )
