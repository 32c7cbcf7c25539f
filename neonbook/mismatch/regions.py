"""Parts of an output that a kernel tends to compute with code of their own."""

from dataclasses import dataclass

import numpy as np

_VECTOR_WIDTHS = (8, 16, 4, 32, 64)  # the commonest first, to name a tail that several leave


@dataclass(frozen=True, eq=False)
class Region:
    name: str
    rest: str  # what to call everything else
    mask: np.ndarray  # broadcasts to the [N, H, W, C] output
    is_tail: bool = False


EVERYWHERE = Region("the whole output", "", np.array(True))


def tails(length: int, axis: int, unit: str) -> list[Region]:
    """Return what vectors of each width leave over of `length` channels or columns."""
    found: dict[int, Region] = {}
    for width in _VECTOR_WIDTHS:
        count = length % width
        if 0 < count < length and count not in found:
            mask = (np.arange(length) >= length - count).reshape(-1, *[1] * (3 - axis))
            name = f"the {unit} tail (the last {count} of {length}, after vectors of {width})"
            rest = f"the vector body (the first {length - count} {unit}s of {length})"
            found[count] = Region(name, rest, mask, is_tail=True)
    return list(found.values())


def borders(rows_padded: np.ndarray, cols_padded: np.ndarray) -> list[Region]:
    """Return the outputs whose window overhangs the image, and the outermost, if those differ."""
    padded = rows_padded[:, None] | cols_padded
    outermost = np.ones_like(padded)
    outermost[1:-1, 1:-1] = False
    masks = {"the border (where the window overhangs the image)": padded}
    if (outermost != padded).any():
        masks["the border (the outermost rows and columns)"] = outermost
    return [
        Region(name, f"the interior, without {name}", mask[..., None])
        for name, mask in masks.items()
        if mask.any() and not mask.all()
    ]
