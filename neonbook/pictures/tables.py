"""Layers as HTML tables, whose text can be selected and searched."""

from collections.abc import Sequence

from neonbook.models.summary import HEADER, Layers, facts
from neonbook.operators.depthwise import DepthwiseConv2D
from neonbook.pictures.svg import escape

# Jupyter would typeset whatever lies between two dollar signs in a name.
_NO_MATHS = 'class="tex2jax_ignore mathjax_ignore"'
_TABLE = '<table style="table-layout:auto">'
_ONE_LINE = "white-space:nowrap;max-width:22em;overflow:hidden;text-overflow:ellipsis"


def layer_table(layer: DepthwiseConv2D) -> str:
    """Return a table of one layer's properties."""
    rows = (_row(fact, "td", "overflow-wrap:anywhere") for fact in facts(layer).items() if fact[1])
    return f"<div {_NO_MATHS}>{_TABLE}<tbody>{''.join(rows)}</tbody></table></div>"


def layers_table(layers: Layers) -> str:
    """Return a table with a row for each layer, and a line for each that was skipped."""
    body = "".join(_row(row, "td") for row in layers.rows())
    table = f"{_TABLE}<thead>{_row(HEADER, 'th')}</thead><tbody>{body}</tbody></table>"
    notes = "".join(f"<p>{escape(note)}</p>" for note in layers.notes())
    return f"<div {_NO_MATHS}>{table if layers else ''}{notes}</div>"


def _row(cells: Sequence[str], tag: str, last_style: str = _ONE_LINE) -> str:
    """Write a row whose first cell heads it."""
    tags = ["th"] + [tag] * (len(cells) - 1)
    wraps = [_ONE_LINE] * (len(cells) - 1) + [last_style]
    written = (
        f'<{kind} style="text-align:left;padding:.3em .6em;{wrap}">{escape(cell)}</{kind}>'
        for kind, wrap, cell in zip(tags, wraps, cells, strict=True)
    )
    return f"<tr>{''.join(written)}</tr>"
