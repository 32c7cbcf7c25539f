"""The one layout of every explorer: a bar of controls above whatever they draw."""

import re
import warnings
from collections.abc import Callable, Iterator
from html import unescape
from importlib.resources import files
from itertools import groupby
from typing import Any

import ipywidgets
from matplotlib.figure import Figure

from neonbook.lanes.trace import Register, Trace
from neonbook.pictures import panels, plots
from neonbook.pictures.registers import register_picture
from neonbook.pictures.svg import Picture, beside, escape, stack
from neonbook.widgets.stepper import Stepper, View, collector_paused, exporting

_STYLE = f"<style>{files(__package__).joinpath('explorer.css').read_text()}</style>"
_MOST_BUTTON_CHARACTERS = 48  # longer lists of options become a drop-down
_FEW = 4  # options, for which a short slider will do
_NONE = object()  # stands for the choice None, which to ipywidgets means that nothing is chosen

# A row of things side by side, or a stepper.
Row = list[Any] | View


class Explanation(str):
    """Why a setting of the controls cannot be drawn, or a warning about it."""


def control(
    name: str, choices: Any, value: Any = None, *, slider: bool = False
) -> ipywidgets.Widget:
    """Make the usual control for `choices`, labelled `name` and starting at `value`.

    Parameters
    ----------
    name : str
    choices : range, tuple, list, dict or bool
        A range or a tuple gives a slider, a list or a dict of labels gives buttons (a drop-down
        if there are many), and a bool a check box.
    value : optional
        By default the first choice.
    slider : bool, optional
        Make a slider of a list or a dict too.

    Examples
    --------
    >>> control("rows", range(1, 9), 4).value
    4
    """
    if isinstance(choices, bool):
        return ipywidgets.Checkbox(choices, description=name, indent=False)
    if not isinstance(choices, range | tuple | list | dict):
        raise TypeError(f"{name} must be a widget, range, tuple, list, dict or bool: {choices!r}")
    options = list(choices.items()) if isinstance(choices, dict) else [(str(c), c) for c in choices]
    options = [(label, _NONE if choice is None else choice) for label, choice in options]
    if slider or isinstance(choices, range | tuple):
        kind = ipywidgets.SelectionSlider
    elif sum(len(label) + 2 for label, _ in options) <= _MOST_BUTTON_CHARACTERS:
        kind = ipywidgets.ToggleButtons
    else:
        kind = ipywidgets.Dropdown
    made = kind(options=options, value=options[0][1] if value is None else value, description=name)
    return made.add_class("nb-few") if len(options) <= _FEW else made


class Explorer(ipywidgets.VBox):
    """Controls, and what a function makes of their values.

    Parameters
    ----------
    title : str
        A few words, for the text form of the output.
    draw : callable
        Takes each control's value by keyword. It returns one thing, or returns or yields several,
        top to bottom; an inner list is a row. A thing is a `Picture`, a register, a matplotlib
        figure, plain text or an object with `_repr_html_`; or, outside a row, a `Trace` or a
        `View` of one, which gets a stepper. A `ValueError` or a warning is shown as a sentence.
    **controls
        Widgets that have a `value` (or an `ImageSource`), or any `choices` that `control` takes.

    Attributes
    ----------
    controls : dict of str to widget
    rows : list
        What is on show.

    Examples
    --------
    >>> explorer = Explorer("squares", lambda side: f"area {side**2}", side=range(1, 9))
    >>> explorer.set(side=3)
    >>> explorer.rows
    [['area 9']]
    """

    def __init__(self, title: str, draw: Callable[..., Any], /, **controls: Any) -> None:
        self.title, self._draw, self._held = title, draw, False
        self.controls = {
            name: c if isinstance(c, ipywidgets.Widget) else control(name.replace("_", " "), c)
            for name, c in controls.items()
        }
        self.rows: list[Row] = []
        # Widgets are slow to make and live until closed, so each redraw refills the same ones.
        self._panels: list[ipywidgets.HTML] = []
        self._steppers: list[Stepper] = []
        style = ipywidgets.HTML(_STYLE, layout={"display": "none"})
        self._bar = ipywidgets.Box([*self.controls.values(), style]).add_class("nb-controls")
        if not controls:
            self._bar.layout.display = "none"  # it still carries the style
        super().__init__()
        self.add_class("nb-explorer")
        self._redraw()
        for widget in self.controls.values():
            widget.observe(self._redraw, _trait(widget))

    def __repr__(self) -> str:
        return f"<Explorer of {self.title}: {', '.join(self.controls)}>"

    @property
    def values(self) -> dict[str, Any]:
        """The value of each control."""
        values = {name: getattr(widget, _trait(widget)) for name, widget in self.controls.items()}
        return {name: None if value is _NONE else value for name, value in values.items()}

    def set(self, **values: Any) -> None:
        """Move several controls, and redraw once."""
        if unknown := values.keys() - self.controls.keys():
            raise ValueError(f"no control is called {min(unknown)!r}; try {list(self.controls)}")
        self._held = True
        try:
            for name, value in values.items():
                widget = self.controls[name]
                setattr(widget, _trait(widget), _none_of(widget) if value is None else value)
        finally:
            self._held = False
            self._redraw()

    def picture(self) -> Picture:
        """Return the controls' values and all that is on show, as one still picture."""
        rows = (
            row.picture() if isinstance(row, View) else beside(map(_still, row))
            for row in [[self._settings()], *self.rows]
        )
        return stack(rows).on_paper()

    def _settings(self) -> str:
        # No-break spaces keep each setting on one line.
        return "  ·  ".join(
            f"{w.description or name}: {_label(w)}".replace(" ", "\u00a0")
            for name, w in self.controls.items()
            if w.has_trait("description") and w.has_trait("value")
        )

    @collector_paused()
    def _redraw(self, _change: object = None) -> None:
        if self._held:
            return
        self.rows = []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                for row in _rows(self._draw(**self.values)):
                    self.rows.append(row)
            except ValueError as error:
                self.rows.append([Explanation(error)])
        self.rows += [[Explanation(m)] for m in dict.fromkeys(str(w.message) for w in caught)]

        children: list[ipywidgets.Widget] = [self._bar]
        spare_panels, spare_steppers = iter(self._panels[:]), iter(self._steppers[:])
        views = []
        for part in _parts(self.rows):
            if not isinstance(part, View):
                if not (panel := next(spare_panels, None)):
                    self._panels.append(panel := ipywidgets.HTML())
                panel.value = part
                children.append(panel)
            elif stepper := next(spare_steppers, None):
                views.append((stepper, part))
                children.append(stepper)
            else:
                self._steppers.append(Stepper(part))
                children.append(self._steppers[-1])
        self.children = children
        for stepper, view in views:  # last, so that the browser paints the panels meanwhile
            stepper.show(view)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        if exporting():
            parts = _parts([[self._settings()], *self.rows])
            page = "".join(part.html() if isinstance(part, View) else part for part in parts)
            return {"text/plain": repr(self), "text/html": _STYLE + page}, {}
        data, metadata = self.picture()._repr_mimebundle_()
        return data | super()._repr_mimebundle_(**kwargs), metadata


def _trait(widget: ipywidgets.Widget) -> str:
    return "image" if widget.has_trait("image") else "value"


def _none_of(widget: ipywidgets.Widget) -> object:
    """A widget that `control` did not make knows None as itself."""
    options = getattr(widget, "options", ())
    return _NONE if any(isinstance(o, tuple) and o[-1] is _NONE for o in options) else None


def _label(widget: ipywidgets.Widget) -> str:
    if not isinstance(getattr(widget, "index", None), int):
        return str(widget.value)
    option = list(widget.options)[widget.index]
    return str(option[0] if isinstance(option, tuple) else option)


def _rows(things: Any) -> Iterator[Row]:
    several = isinstance(things, list | tuple | Iterator)
    for thing in things if several else [things]:
        if isinstance(thing, Trace | View):
            yield thing if isinstance(thing, View) else View(thing)
        elif thing is not None:
            yield [_drawn(t) for t in (thing if isinstance(thing, list | tuple) else [thing])]


def _drawn(thing: Any) -> Any:
    """Return `thing` as a picture, text or an object with `_repr_html_`."""
    if isinstance(thing, Figure):
        return plots.figure_picture(thing)
    if isinstance(thing, Picture | str) or hasattr(thing, "_repr_html_"):
        return thing
    if isinstance(thing, Register) or hasattr(thing, "__array__"):
        return register_picture(thing)
    raise TypeError(f"an explorer cannot show a {type(thing).__name__} in a row")


def _parts(rows: list[Row]) -> Iterator[str | View]:
    """Yield each stepper's view, and the HTML of each run of rows between them."""
    for are_views, run in groupby(rows, lambda row: isinstance(row, View)):
        group: list[Any] = list(run)
        if are_views:
            yield from group
        else:
            divs = (f'<div class="nb-row">{"".join(map(_html, row))}</div>' for row in group)
            yield f'<div class="nb-panel">{"".join(divs)}</div>'


def _html(thing: Any) -> str:
    if isinstance(thing, Picture):
        return thing.svg()
    if isinstance(thing, Explanation):
        return f'<p class="nb-explanation" role="status">{escape(thing)}</p>'
    return f"<p>{escape(thing)}</p>" if isinstance(thing, str) else thing._repr_html_()


def _still(thing: Any) -> Picture:
    if isinstance(thing, Picture):
        return thing
    if isinstance(thing, str):
        return panels.note(thing)
    return panels.note(unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", _html(thing))))
