"""What a format's reader hands to the loader."""

from collections.abc import Callable
from typing import Any, NamedTuple


class FoundLayer(NamedTuple):
    """A depthwise operator in a graph, which may or may not be one that we can run."""

    name: str
    # Returns DepthwiseConv2D's arguments, or raises UnsupportedLayerError.
    read: Callable[[], dict[str, Any]]


class UnsupportedLayerError(ValueError):
    """The layer is sound, but of a kind that we cannot run. The message says why."""


class FloatLayerError(UnsupportedLayerError):
    """The layer is not quantised at all."""

    def __init__(self) -> None:
        super().__init__("it is a float layer, not a quantised one")
