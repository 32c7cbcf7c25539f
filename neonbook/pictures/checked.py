"""Results as cells, with those that are not what was expected picked out."""

import numpy as np
from numpy.typing import ArrayLike

from neonbook.pictures import palette, panels
from neonbook.pictures.svg import Picture

_WIDTH = 896
_WIDEST_CELL = 44


def checked_cells(values: ArrayLike, expected: ArrayLike, caption: str = "") -> Picture:
    """Draw a row or matrix of results. A wrong one has its own colour, and a ✗ in front.

    Examples
    --------
    >>> "✗5" in checked_cells([1, 5], [1, 2]).body
    True
    """
    labels = np.atleast_2d(values).astype(str)
    wrong = np.not_equal(values, expected)
    return panels.grid(
        np.where(wrong, np.char.add("✗", labels), labels),
        caption,
        fills=np.where(wrong, palette.blend(palette.WRONG), palette.blend(palette.OUTPUT)),
        cell=(min(_WIDEST_CELL, _WIDTH / labels.shape[1]), 22),
    )
