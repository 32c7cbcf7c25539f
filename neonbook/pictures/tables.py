"""Layers as HTML tables, whose text can be selected and searched."""

from collections.abc import Iterable

from neonbook.models.summary import HEADER, Layers, facts
from neonbook.operators.depthwise import DepthwiseConv2D
from neonbook.pictures.svg import escape

# Jupyter would typeset whatever lies between two dollar signs in a name.
_NO_MATHS = 'class="tex2jax_ignore mathjax_ignore"'
_CELL = 'style="text-align:left;overflow-wrap:anywhere"'


def layer_table(layer: DepthwiseConv2D) -> str:
    """Return a table of one layer's properties."""
    rows = (_row([label], "th", [value]) for label, value in facts(layer).items() if value)
    return f"<table {_NO_MATHS}><tbody>{''.join(rows)}</tbody></table>"


def layers_table(layers: Layers) -> str:
    """Return a table with a row for each layer, and a line for each that was skipped."""
    body = "".join(_row(row, "td") for row in layers.rows())
    table = f"<table><thead>{_row(HEADER, 'th')}</thead><tbody>{body}</tbody></table>"
    notes = "".join(f"<p>{escape(note)}</p>" for note in layers.notes())
    return f"<div {_NO_MATHS}>{table if layers else ''}{notes}</div>"


def _row(cells: Iterable[str], tag: str, then: Iterable[str] = ()) -> str:
    tagged = [(tag, cell) for cell in cells] + [("td", cell) for cell in then]
    return f"<tr>{''.join(f'<{t} {_CELL}>{escape(cell)}</{t}>' for t, cell in tagged)}</tr>"
