"""The display hooks' one way up to pictures and widgets, which load only when a notebook asks."""

from importlib import import_module
from typing import Any


def draw(function: str, *args: Any) -> Any:
    """Call a function of `neonbook.pictures` by name: `draw("tables.layer_table", layer)`."""
    return _call(f"pictures.{function}", args)


def bundle(function: str, *args: Any) -> Any:
    """Return a `_repr_mimebundle_` of the `Picture` that `draw` gives."""
    return _without_text(draw(function, *args)._repr_mimebundle_())


def widget_bundle(function: str, *args: Any) -> Any:
    """Return a `_repr_mimebundle_` of the widget that a function of `neonbook.widgets` makes."""
    return _without_text(_call(f"widgets.{function}", args)._repr_mimebundle_())


def _call(function: str, args: tuple[Any, ...]) -> Any:
    module, _, name = function.rpartition(".")
    return getattr(import_module(f"neonbook.{module}"), name)(*args)


def _without_text(shown: Any) -> Any:
    """Leave the text form to the object's own `repr`."""
    data, metadata = shown
    return {mime: value for mime, value in data.items() if mime != "text/plain"}, metadata
