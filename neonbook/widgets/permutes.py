"""The explorers of the permutes lesson."""

from collections.abc import Callable, Iterator
from typing import Any

import ipywidgets
import numpy as np

from neonbook import neon
from neonbook.lanes.recorder import trace
from neonbook.pictures import panels
from neonbook.pictures.svg import Picture
from neonbook.widgets.explorer import Explorer, control
from neonbook.widgets.stepper import View
from neonbook_ext.bindings.table import INTRINSICS

# Each permute of two registers, as NumPy would do it. `n` is the number of lanes.
IN_NUMPY = {
    "zip1": "np.stack([a, b], axis=1).ravel()[:n]",
    "zip2": "np.stack([a, b], axis=1).ravel()[n:]",
    "uzp1": "np.concatenate([a, b])[0::2]",
    "uzp2": "np.concatenate([a, b])[1::2]",
    "trn1": "np.stack([a[0::2], b[0::2]], axis=1).ravel()",
    "trn2": "np.stack([a[1::2], b[1::2]], axis=1).ravel()",
}
_LANES = 16


def arrows(intrinsic: Callable[..., Any], a: Any, b: Any, n: int | None = None) -> Picture:
    """Draw where an intrinsic of two registers, and perhaps an immediate, sends their lanes.

    Examples
    --------
    >>> arrows(neon.vzip1_s32, neon.int32x2_t([1, 2]), neon.int32x2_t([3, 4])).alt[-9:]
    'vzip1_s32'
    """

    def call(a: Any, b: Any) -> Any:
        return intrinsic(a, b) if n is None else intrinsic(a, b, n)

    return View(trace(call, a, b)).picture(source=False)


def _applied(name: str, n: int | None = None) -> Picture:
    """Draw an intrinsic at work on registers whose lanes count up from 0 and from 100."""
    kind = INTRINSICS[name].parameters["a"]
    a, b = (getattr(neon, str(kind))(first + np.arange(kind.lanes)) for first in (0, 100))
    return arrows(getattr(neon, name), a, b, n)


def pair_explorer() -> Explorer:
    """Show each half of zip, unzip and trn, beside its meaning in NumPy."""

    def draw(permute: str, lanes: str) -> Iterator[Any]:
        yield _applied(f"v{permute}q_{lanes}")
        yield f"In NumPy, for n lanes:  {IN_NUMPY[permute]}"

    lanes = control("lanes", ["u8", "u16", "u32", "u64"], "u32")
    return Explorer("permutes of a pair", draw, permute=list(IN_NUMPY), lanes=lanes)


def window_explorer() -> Explorer:
    """Slide `vextq_u16` along two registers."""

    def draw(skip: int) -> Iterator[Any]:
        yield _applied("vextq_u16", skip)
        yield f"In NumPy:  np.concatenate([a, b])[{skip}:{skip + 8}]"

    return Explorer("ext", draw, skip=control("lanes to skip", range(8), 1))


def parse_indices(typed: str) -> list[int]:
    """Read up to 16 byte indices, and fill the remaining lanes with 255, which looks up nothing.

    Examples
    --------
    >>> parse_indices("[2, 1, 0]")[:5]
    [2, 1, 0, 255, 255]
    """
    words = typed.translate(str.maketrans("[](),;", " " * 6)).split()
    if len(words) > _LANES:
        raise ValueError(f"A register holds {_LANES} indices, and here are {len(words)}.")
    for word in words:
        if not (word.isdecimal() and len(word) <= 3 and int(word) <= 255):
            raise ValueError(f"An index is a whole number from 0 to 255, and {word!r} is not.")
    return [*map(int, words), *[255] * (_LANES - len(words))]


def table_explorer() -> Explorer:
    """Look up typed indices in a table of 16 bytes."""

    def draw(indices: str, intrinsic: str) -> Picture:
        table = neon.uint8x16_t(100 + np.arange(_LANES))
        index = neon.uint8x16_t(parse_indices(indices))
        if intrinsic == "vqtbl1q_u8":
            recorded = trace(lambda table, index: neon.vqtbl1q_u8(table, index), table, index)
        else:
            recorded = trace(
                lambda old, table, index: neon.vqtbx1q_u8(old, table, index),
                neon.vdupq_n_u8(7),
                table,
                index,
            )
        return View(recorded).picture(source=False)

    start = "2 1 0 5 4 3 8 7 6 11 10 9 14 13 12 99"
    indices = ipywidgets.Text(start, description="indices", layout={"width": "420px"})
    return Explorer("tbl", draw, indices=indices, intrinsic=["vqtbl1q_u8", "vqtbx1q_u8"])


def split_channels(pixels: np.ndarray, ways: int) -> np.ndarray:
    """Run `vld1q_u8` to `vld4q_u8` along a flat array, and give each register's lanes a row.

    Examples
    --------
    >>> split_channels(np.arange(96, dtype=np.uint8), 3)[:, :4].tolist()
    [[0, 3, 6, 9], [1, 4, 7, 10], [2, 5, 8, 11]]
    """
    load, step = getattr(neon, f"vld{ways}q_u8"), _LANES * ways
    loaded = [load(pixels[first:]) for first in range(0, len(pixels), step)]
    return np.hstack([np.array(each.val if ways > 1 else [each]) for each in loaded])


def structure_explorer() -> Explorer:
    """Load an RGB photograph with each of `vld1q_u8` to `vld4q_u8`."""
    photograph = panels.photograph(113)[:, :96]
    channels = np.array(["R", "G", "B"])

    def draw(load: int) -> Iterator[Any]:
        planes = split_channels(photograph.ravel(), load).reshape(load, len(photograph), -1)
        names = [f"val[{i}]" for i in range(load)] if load > 1 else ["the register"]
        shown = [(photograph, "In memory"), *zip(planes, names, strict=True)]
        yield [panels.image(p, name, width=1.5 * p.shape[1]) for p, name in shown]
        pixel, channel = np.divmod(split_channels(np.arange(_LANES * load, dtype="u1"), load), 3)
        labels = np.char.add(channels[channel], pixel.astype(str))
        cells = panels.with_row_names(panels.grid(labels, cell=(44, 24)), names)
        yield panels.captioned(cells, "The first load: each lane's channel and pixel")

    loads = {f"vld{ways}q_u8": ways for ways in range(1, 5)}
    return Explorer("structure loads", draw, load=control("load", loads, 3))
