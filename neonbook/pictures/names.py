"""An intrinsic's name, taken apart."""

from collections.abc import Iterable

from neonbook.pictures import palette
from neonbook.pictures.svg import CHARACTER_WIDTH, SANS, Picture, text

_SIZE = 22
_GAP = 10


def name_picture(parts: Iterable[tuple[str, str]]) -> Picture:
    """Draw each part of a name in a box, above its meaning. An empty part leaves an empty box.

    Examples
    --------
    >>> name_picture([("v", "vector"), ("add", "add"), ("", "64 bits"), ("_u8", "uint8")])
    <Picture: the parts of vadd_u8>
    """
    x, body, name = 0.0, "", ""
    for letters, meaning in parts:
        width = max(len(letters) * _SIZE * CHARACTER_WIDTH + 16, 7 * len(meaning))
        look = f'fill="{palette.CONSTANT}"' if letters else 'fill="none" stroke-dasharray="3"'
        body += f'<rect x="{x + 1:g}" y="1" width="{width:g}" height="32" rx="4" {look} '
        body += f'stroke="{palette.GREY}"/>'
        middle = x + 1 + width / 2
        body += text(middle, 24, letters, _SIZE, text_anchor="middle", fill=palette.INK)
        body += text(middle, 50, meaning, 12, text_anchor="middle", font_family=SANS)
        x, name = x + width + _GAP, name + letters
    return Picture(body, x, 56, f"the parts of {name}")
