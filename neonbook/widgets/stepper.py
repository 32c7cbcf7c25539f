"""The stepper: a trace's source, registers and memory, one step at a time."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from neonbook.lanes.flow import Flow, Lane
from neonbook.lanes.trace import Trace
from neonbook.operators.checks import one_of, whole_number
from neonbook.pictures import panels
from neonbook.pictures.film import Film, first_use
from neonbook.pictures.readings import READINGS
from neonbook.pictures.svg import Picture
from neonbook.widgets import stepper_page

# A longer trace would hold up a slider, so it is drawn only when the slider stops.
_LANES_DRAWN_AT_ONCE = 2000


def exporting() -> bool:
    """Whether widgets are to display as plain HTML, for pages that have no kernel."""
    return os.environ.get("NEONBOOK_STATIC") == "1"


@contextmanager
def collector_paused() -> Iterator[None]:
    """Put off garbage collection. A trace's many small objects set off passes of 100 ms or more."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class View:
    """A trace, opened at one step. It holds no widget.

    Parameters
    ----------
    trace : Trace
    step : int or str, optional
        An index into `trace.steps`, or an intrinsic's name for its first use.
    lane : int, optional
        The lane to follow back, counted across the step's results and the cells that it stores.
    read_as : {"own type", "hex", "signed", "unsigned", "Q31", "float"}, optional

    Attributes
    ----------
    chosen : Lane or None
        The lane that is followed. It may be set to any lane of `flow`, even a later step's.

    Examples
    --------
    >>> import neonbook as nb, numpy as np
    >>> trace = nb.trace(nb.neon.vld1q_u8, np.arange(16, dtype=np.uint8))
    >>> View(trace, "vld1q_u8", lane=3).chosen.data
    b'\\x03'
    """

    def __init__(
        self,
        trace: Trace,
        step: int | str = 0,
        lane: int | None = None,
        read_as: str = READINGS[0],
    ) -> None:
        if not isinstance(trace, Trace):
            raise TypeError(f"trace must come from nb.trace(...), not be a {type(trace).__name__}")
        self.trace, self.read_as = trace, one_of("read_as", read_as, READINGS)
        count = len(trace.steps)
        if isinstance(step, str):
            step = first_use(trace.steps, step)
        step = whole_number("step", step, -count, max(count - 1, 0))
        self.step = step + count if step < 0 else step
        self.chosen: Lane | None = None
        if lane is not None:
            lanes = self.flow.made_by(self.step) if count else []
            if not lanes:
                raise ValueError(f"lane must be None, since step {self.step} makes no lanes")
            self.chosen = lanes[whole_number("lane", lane, 0, len(lanes) - 1)]

    def __repr__(self) -> str:
        return f"<View of {self.trace.title}, step {self.step}>"

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.trace)

    @cached_property
    def film(self) -> Film:
        return Film(self.flow, self.read_as)

    @property
    def state(self) -> dict[str, Any]:
        """Where the stepper's script is to open."""
        return {
            "step": self.step,
            "chosen": self.chosen and self.chosen.id,
            "read_as": self.read_as,
        }

    def picture(self, *, source: bool = True) -> Picture:
        """Return the step as a still picture, with or without its lines of source."""
        if not self.trace.steps:
            return panels.note(f"{self.trace.title} called no intrinsics.")
        return self.film.still(self.step, self.chosen, source)

    def html(self) -> str:
        """Return a working stepper as a fragment of HTML that needs no kernel or network."""
        film = stepper_page.packed(self.film, self.read_as)
        return stepper_page.fragment(film, self.state, self.picture().svg())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the step to a .svg or .png file, or the whole trace to a .html file."""
        suffix = Path(path).suffix.lower()
        if suffix == ".html":
            Path(path).write_text(stepper_page.page(self.trace.title, self.html()), "utf-8")
        elif suffix in (".svg", ".png"):
            self.picture().on_paper().save(path)
        else:
            raise ValueError(f"path must end in .svg, .png or .html, not {os.fspath(path)!r}")


class Stepper(anywidget.AnyWidget):
    """Steps through a trace in the browser. It takes a `View`, or the arguments of one.

    Attributes
    ----------
    step : int
    read_as : str
        Both follow what the reader does, and can be set.

    Examples
    --------
    >>> import neonbook as nb, numpy as np
    >>> Stepper(nb.trace(nb.neon.vdupq_n_u8, 7), read_as="hex").step
    0
    """

    _esm = stepper_page.SCRIPT
    _css = stepper_page.STYLE
    film = traitlets.Bytes().tag(sync=True)
    step = traitlets.Int(0).tag(sync=True)
    chosen = traitlets.Int(None, allow_none=True).tag(sync=True)  # an index into `Flow.lanes`
    read_as = traitlets.Enum(READINGS, READINGS[0]).tag(sync=True)
    # Views put off since the film was drawn. As state, it reaches a stepper that appears later.
    behind = traitlets.Int(0).tag(sync=True)

    @collector_paused()
    def __init__(self, trace: Trace | View, *args: Any, **kwargs: Any) -> None:
        self._view = view = trace if isinstance(trace, View) else View(trace, *args, **kwargs)
        self._waiting: View | None = None
        super().__init__(film=stepper_page.packed(view.film, view.read_as), **view.state)
        self.on_msg(self._draw_waiting)

    def __repr__(self) -> str:
        return f"<Stepper of {self._view.trace.title}: {len(self._view.trace.steps)} steps>"

    def show(self, view: View) -> None:
        """Show another view. If only the values differ from the last, the reader's place stays."""
        self._waiting = view
        lanes = sum(len(register.sources) for register in view.trace.registers)
        if lanes > _LANES_DRAWN_AT_ONCE and view.trace is not self._view.trace:
            self.behind += 1  # the browser asks for the film, once no slider is moving
        else:
            self._draw_waiting()

    @collector_paused()
    def _draw_waiting(self, *_: Any) -> None:
        if not (view := self._waiting):
            return
        before, self._view, self._waiting = self._view, view, None
        same = view.trace is before.trace and view.read_as == before.read_as
        if same:
            view.flow, view.film = before.flow, before.film
        alike = len(view.trace.steps) == len(before.trace.steps)
        alike = alike and len(view.flow.lanes) == len(before.flow.lanes)
        with self.hold_sync():
            if not same:
                self.film = stepper_page.packed(view.film, view.read_as)
            if not alike or view.state != before.state:
                self.step, self.chosen = view.step, view.state["chosen"]
            if view.read_as != before.read_as:
                self.read_as = view.read_as
            self.behind = 0

    @property
    def view(self) -> View:
        """What the stepper shows now."""
        self._draw_waiting()
        view = View(self._view.trace, self.step, read_as=self.read_as)
        view.flow = self._view.flow
        if view.read_as == self._view.read_as:
            view.film = self._view.film
        view.chosen = None if self.chosen is None else view.flow.lanes[self.chosen]
        return view

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the current step to a .svg or .png file, or the whole trace to a .html file."""
        self.view.save(path)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        if exporting():
            return {"text/plain": repr(self), "text/html": self.view.html()}, {}
        data, metadata = self.view.picture().on_paper()._repr_mimebundle_()
        live, _ = super()._repr_mimebundle_(**kwargs) or ({}, {})
        return data | live | {"text/plain": repr(self)}, metadata
