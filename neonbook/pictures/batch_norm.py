"""Pictures for the batch norm lesson: a float16's fields, and rows of channels."""

import numpy as np

from neonbook.operators.arrays import Array
from neonbook.pictures import palette, panels
from neonbook.pictures.svg import Picture, beside, stack

_FIELDS = (("sign", 0, 1), ("exponent", 1, 6), ("fraction", 6, 16))
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def bit_fields(number: float | np.float16) -> Picture:
    """Draw the bits of the float16 nearest to `number`, and how they give its value.

    Examples
    --------
    >>> bit_fields(1.5)
    <Picture: the float16 0x3E00>
    """
    with np.errstate(over="ignore"):
        half = np.float16(number)
    pattern = int(half.view(np.uint16))
    bits = f"{pattern:016b}"
    fields = (
        panels.grid(list(bits[first:last]), name, fills=fill, cell=(28, 28))
        for (name, first, last), fill in zip(_FIELDS, palette.ORIGINS, strict=False)
    )
    picture = stack([beside(fields, 10), panels.note(_meaning(bits, float(half)))])
    return Picture(picture.body, picture.width, picture.height, f"the float16 0x{pattern:04X}")


def _meaning(bits: str, value: float) -> str:
    sign, exponent, fraction = (int(bits[first:last], 2) for _, first, last in _FIELDS)
    if exponent == 31:
        return f"{value}: the top exponent means infinity, or NaN if the fraction is not 0."
    power = max(exponent, 1) - 15
    return (
        f"{'−' * sign}({int(exponent > 0)} + {fraction}/1024) × 2{str(power).translate(_RAISED)} = "
        f"{value:.11g}{'' if exponent else ', which has no leading 1'}.   "
        f"One ulp here is {2.0 ** (power - 10):.5g}."
    )


def channel_row(values: Array, right: Array, caption: str, lanes: int) -> Picture:
    """Draw a value for each channel. Those after the first `lanes` are a tail, and grey.

    A value that is not the `right` one is outlined.
    """
    fills = np.where(
        np.arange(len(values)) < lanes, palette.blend(palette.OUTPUT), palette.CONSTANT
    )
    boxes = [(0, int(channel), 1, 1, palette.WRONG) for channel in np.flatnonzero(values != right)]
    labels = [f"{value:.5g}" for value in values.tolist()]
    return panels.grid(labels, caption, fills=fills, cell=(58, 26), boxes=boxes)
