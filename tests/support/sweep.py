"""Move every control of an explorer through its values: none may raise, and none may be dead."""

import gc
import random

import ipywidgets
import numpy as np

from neonbook.widgets.explorer import Explanation, Explorer
from neonbook.widgets.stepper import View

MOST_SLIDER_VALUES = 40
RANDOM_SETTINGS = 10
TEXTS = ["", "<b>junk</b>", "1 2 3", "-1", "1e99"]


def values_of(widget):
    """Return values to try. A control of another kind may list its own in `examples`."""
    if hasattr(widget, "examples"):
        return list(widget.examples)
    if widget.has_trait("options"):
        values = [option[1] if isinstance(option, tuple) else option for option in _options(widget)]
        return values or [None]
    if widget.has_trait("image"):
        noise = np.random.default_rng(0).integers(0, 256, widget.image.shape, np.uint8)
        return [noise, noise[:1, :1]]
    value = widget.value
    if isinstance(value, bool):
        return [False, True]
    if isinstance(widget, ipywidgets.FloatLogSlider):
        return [widget.base**exponent for exponent in _steps(widget)]
    if isinstance(value, tuple) and widget.has_trait("min"):
        steps = _steps(widget)
        return [(widget.min, step) for step in steps] + [(step, widget.max) for step in steps]
    if isinstance(value, int | float):
        return _steps(widget) if widget.has_trait("min") else [value + 1, 0, -1, 10**6]
    if isinstance(value, str):
        return TEXTS
    if isinstance(value, np.ndarray):
        return [value + 1, np.zeros_like(value)]
    raise TypeError(f"give {type(widget).__name__} an `examples` list of values to sweep")


def _options(widget):
    return widget.options.items() if isinstance(widget.options, dict) else widget.options


def _steps(widget):
    count = int((widget.max - widget.min) / widget.step)
    picks = np.unique(np.linspace(0, count, MOST_SLIDER_VALUES).round().astype(int))
    return [widget.min + int(pick) * widget.step for pick in picks]


def appearance(explorer):
    """Return something that differs whenever the reader would see a difference."""
    panels = [child.value for child in explorer.children if isinstance(child, ipywidgets.HTML)]
    views = [row for row in explorer.rows if isinstance(row, View)]
    traces = [(v.state, [r.data for r in v.trace.registers], len(v.trace.steps)) for v in views]
    return hash(repr((panels, traces)))


def _changes(explorer, setting, name, values):
    explorer.set(**setting)
    seen = {appearance(explorer)}
    for value in values:
        explorer.set(**{name: value})
        seen.add(appearance(explorer))
        assert explorer.rows, f"{explorer!r} shows nothing at {name}={value!r}"
    return len(seen) > 1


def sweep(explorer):
    start, rng = explorer.values, random.Random(0)
    first = explorer.rows[0]
    assert isinstance(first, View) or not isinstance(first[0], Explanation), first
    choices = {name: values_of(widget) for name, widget in explorer.controls.items()}
    others = [
        {name: rng.choice(values) for name, values in choices.items()}
        for _ in range(RANDOM_SETTINGS)
    ]
    for name, values in choices.items():
        # A control may matter only when another is set: a bound, say, with its activation.
        pairs = [start | {other: v} for other in choices for v in choices[other][:6]]
        alive = _changes(explorer, start, name, values) or any(
            _changes(explorer, setting, name, [values[0], values[-1]]) for setting in others + pairs
        )
        assert alive or len(values) < 2, f"{explorer!r}: {name} changes nothing"
    for setting in others:
        explorer.set(**setting)
        for row in explorer.rows:
            assert not isinstance(row, View) or len(row.film.frames) == len(row.trace.steps)
    explorer.set(**start)


def sweep_all():
    """Sweep every explorer that this process has made."""
    for explorer in [thing for thing in gc.get_objects() if issubclass(type(thing), Explorer)]:
        sweep(explorer)
