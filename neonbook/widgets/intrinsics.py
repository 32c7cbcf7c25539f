"""The intrinsic explorer: find an intrinsic, type its lanes, and see what it does."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import ipywidgets
import traitlets

from neonbook.lanes.examples import Field, example_immediate, example_texts, fields, trace_call
from neonbook.lanes.search import nearest_names, search
from neonbook.operators.checks import shown
from neonbook.pictures import panels
from neonbook.widgets.explorer import Explorer
from neonbook_ext.bindings.table import INTRINSICS, Intrinsic

_MOST_LISTED = 200
_MOST_FIELDS = 6  # vqtbx4q: what it keeps, four tables and the indices
_FEATURES = {
    "neon": "plain NEON (Armv8.0; asimd in /proc/cpuinfo)",
    "fp16": "fp16 (-march=armv8.2-a+fp16; asimdhp in /proc/cpuinfo)",
    "dotprod": "dotprod (-march=armv8.2-a+dotprod; asimddp in /proc/cpuinfo)",
    "rdm": "rdm (-march=armv8.1-a; asimdrdm in /proc/cpuinfo)",
    "i8mm": "i8mm (-march=armv8.2-a+i8mm; i8mm in /proc/cpuinfo)",
}


class Choice(NamedTuple):
    """All that the reader has typed and picked."""

    query: str
    name: str = ""  # "" if the query finds nothing
    texts: tuple[str, ...] = ()
    immediate: int = 0
    set_aside: tuple[tuple[Field, str], ...] = ()  # what was typed for earlier intrinsics

    def __str__(self) -> str:
        return self.name

    def picking(self, name: str) -> "Choice":
        """Move to another intrinsic, with example lanes wherever the reader's own do not fit."""
        old, new, typed = INTRINSICS.get(self.name), INTRINSICS.get(name), dict(self.set_aside)
        before = zip(fields(old), self.texts, example_texts(old), strict=True) if old else ()
        typed |= {field: text for field, text, example in before if text != example}
        kept = tuple((field, text) for field, text in typed.items() if text.strip())
        if not new:
            return Choice(self.query, set_aside=kept)
        texts = tuple(map(dict(kept).get, fields(new), example_texts(new)))
        fits = old and old.immediates and self.immediate in (new.immediates or ())
        immediate = self.immediate if fits else example_immediate(new)
        return Choice(self.query, name, texts, immediate, kept)

    def searching(self, query: str) -> "Choice":
        """Move to the best match for another query."""
        found = search(query)
        return self._replace(query=query).picking(found[0].name if found else "")


class Picker(ipywidgets.Box, ipywidgets.ValueWidget):
    """A search box and its matches, beside a box of numbers for each operand.

    Its `value` is a `Choice`.
    """

    description = traitlets.Unicode("intrinsic")

    def __init__(self, choice: Choice) -> None:
        self._query = ipywidgets.Text(description="search", placeholder="name, type or purpose")
        self._count = ipywidgets.Label()
        self._matches = ipywidgets.Select(rows=6, tooltip="The intrinsics that match")
        self._texts = [ipywidgets.Text() for _ in range(_MOST_FIELDS)]
        self._immediate = ipywidgets.IntSlider()
        self._listed: str | None = None
        self._showing = False
        finder = ipywidgets.VBox([ipywidgets.HBox([self._query, self._count]), self._matches])
        operands = ipywidgets.VBox([*self._texts, self._immediate]).add_class("nb-operands")
        super().__init__([finder, operands])
        self.add_class("nb-picker")
        self.value = choice
        for widget in (self._query, self._matches, *self._texts, self._immediate):
            widget.observe(self._edited, "value")

    @property
    def examples(self) -> list[Choice]:
        """Settings that between them use every part of the picker."""
        return [Choice("").searching(query) for query in ("vld3", "vqtbx4q", "vextq", "no such")]

    def _edited(self, change: Any) -> None:
        if self._showing:
            return
        if change.owner is self._query:
            self.value = self.value.searching(change.new)
        elif change.owner is self._matches:
            self.value = self.value.picking(change.new or "")
        else:
            texts = tuple(box.value for box in self._texts[: len(self.value.texts)])
            self.value = self.value._replace(texts=texts, immediate=self._immediate.value)

    @traitlets.observe("value")
    def _show(self, change: Any) -> None:
        self._showing = True
        try:
            self._show_matches(change.new)
            self._show_operands(change.new)
        finally:
            self._showing = False

    def _show_matches(self, choice: Choice) -> None:
        self._query.value = choice.query
        if self._listed != choice.query:
            self._listed, found = choice.query, search(choice.query)
            cut = len(found) > _MOST_LISTED
            self._count.value = f"{len(found):,} found" + f", {_MOST_LISTED} listed" * cut
            self._matches.options = [(_listing(it), it.name) for it in found[:_MOST_LISTED]]
        self._matches.value = choice.name or None

    def _show_operands(self, choice: Choice) -> None:
        it = INTRINSICS.get(choice.name)
        for box, field, text in zip(self._texts, fields(it) if it else (), choice.texts):  # noqa: B905
            with box.hold_sync():
                box.description, box.value = f"{field.name}: {field.label}", text
        for position, box in enumerate(self._texts):
            box.layout.display = None if position < len(choice.texts) else "none"
        slider = self._immediate
        slider.layout.display = None if it and it.immediates else "none"
        if it and it.immediates:
            with slider.hold_sync():
                slider.min = 0  # so that the new maximum cannot be below it
                slider.max, slider.min = it.immediates[-1], it.immediates[0]
                slider.description, slider.value = [*it.parameters][-1], choice.immediate


def _listing(intrinsic: Intrinsic) -> str:
    return f"{intrinsic.name:\u00a0<18} {intrinsic.purpose}"


def _draw(intrinsic: Choice) -> Iterator[Any]:
    if not intrinsic.name:
        near = ", ".join(nearest_names(intrinsic.query))
        advice = f"The nearest names are {near}" if near else "Try fewer words, as in 'narrow s16'"
        yield f"No intrinsic matches {shown(intrinsic.query)}. {advice}."
        return
    it = INTRINSICS[intrinsic.name]
    instruction = it.instruction.replace(" ", ", then ") or "none: the bits stay where they are"
    facts = [("AArch64", instruction), ("CPU feature", _FEATURES[it.feature])]
    yield panels.table(["in C", it.signature], facts)
    yield trace_call(it, intrinsic.texts, intrinsic.immediate)


def intrinsic_explorer(query: str = "", *lanes: str) -> Explorer:
    """Search the intrinsics, and try one on lanes that you type.

    Parameters
    ----------
    query : str, optional
        Words of a name, a type, a purpose, an instruction or a CPU feature.
    *lanes : str
        Numbers for the best match's first operands, in place of the examples.

    Examples
    --------
    >>> intrinsic_explorer("vaddq_u8", "250").values["intrinsic"].name
    'vaddq_u8'
    """
    if not all(isinstance(text, str) for text in (query, *lanes)):
        raise TypeError('query and lanes must be text, as in ("vaddq_s32", "1 2 3 4")')
    choice = Choice("").searching(query)
    if len(lanes) > len(choice.texts):
        raise ValueError(f"{query!r} finds nothing that takes {len(lanes)} rows of lanes")
    choice = choice._replace(texts=lanes + choice.texts[len(lanes) :])
    return Explorer("intrinsics", _draw, intrinsic=Picker(choice))
