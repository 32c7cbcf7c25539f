"""Cutting a call down to one tile of its result, which is what `nb.trace_tile` records."""

from collections.abc import Callable
from typing import Any, TypeVar

from neonbook.operators.arrays import Array

# An operator, its arguments and its options.
Call = tuple[Callable[..., Array], tuple[Any, ...], dict[str, Any]]
Crop = TypeVar("Crop", bound=Callable[..., Call])


def crops(operator: Callable[..., Array]) -> Callable[[Crop], Crop]:
    """Mark a function as the way to crop `operator`.

    It takes the index of an element of the result, then the operator's own arguments, and gives
    the call for just that element's tile.
    """

    def attach(crop: Crop) -> Crop:
        vars(operator)["crop"] = crop
        return crop

    return attach


def around(index: int, length: int) -> slice:
    """The piece that holds `index`, when an axis is cut into pieces of `length`."""
    return slice(index - index % length, index - index % length + length)
