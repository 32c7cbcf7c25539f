"""The course's colours. Each means one thing, and reads on a light or a dark page.

The strong colours are Okabe and Ito's and the origin fills mostly Paul Tol's, chosen to stay
apart under colour blindness. A picture also says in text, shape or dash what it says in colour.
"""

from functools import cache
from typing import Any

from cycler import cycler

# What a value is for: lines, bars, outlines and marks.
INPUT = "#2787c4"
WEIGHTS = "#e69f00"
ACCUMULATOR = "#cc79a7"
OUTPUT = "#009e73"
WRONG = "#d55e00"  # a fault, a mismatch or a value that was cut off, and nothing else
PADDING = "#999999"

# Where a value came from: the fill of a lane or a cell, one for each source row in turn.
ORIGINS = ("#77aadd", "#ee8866", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33", "#9977dd")
MIXED = "#ddd6f0"  # computed from several origins
CONSTANT = "#e6e6e6"  # no origin: constants and padding

INK = "#16181d"  # text on any of the fills
GREY = "#7a7a7a"  # text on a page that may be light or dark

# Curves that are merely alternatives differ in dash as well as in colour.
SERIES = (INPUT, WEIGHTS, OUTPUT, ACCUMULATOR, PADDING)
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))

# For `matplotlib.pyplot.style.use(STYLE)`.
STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.facecolor": "none",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": GREY,
    "axes.prop_cycle": cycler(color=SERIES, linestyle=DASHES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.facecolor": "none",
    "figure.figsize": (7, 3),
    "font.size": 9,
    "grid.alpha": 0.2,
    "grid.color": GREY,
    "image.cmap": "gray",
    "legend.frameon": False,
    "text.color": GREY,
    "xtick.color": GREY,
    "ytick.color": GREY,
}


@cache
def blend(colour: str, other: str = "#ffffff", share: float = 0.55) -> str:
    """Mix a share of `other` into `colour`. The default makes a fill on which `INK` is legible.

    Examples
    --------
    >>> blend("#000000", "#ffffff", 0.2)
    '#333333'
    """
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()
