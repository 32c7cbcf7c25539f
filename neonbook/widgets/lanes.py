"""The explorers of the lesson on lanes and registers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from neonbook import neon
from neonbook.lanes.recorder import trace
from neonbook.pictures import palette, panels
from neonbook.pictures.names import name_picture
from neonbook.pictures.plots import Plot
from neonbook.pictures.registers import register_picture
from neonbook.pictures.svg import stack
from neonbook.widgets.explorer import Explorer, control
from neonbook.widgets.permutes import arrows
from neonbook.widgets.stepper import View
from neonbook_ext.bindings.table import INTRINSICS, Type

_OPERATIONS = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
# What goes before and after the operation's own letters.
_VARIANTS = {"plain": ("", ""), "saturating": ("q", ""), "halving": ("h", ""), "long": ("", "l")}
_CONTENTS = {
    "bytes 0 to 15": np.arange(16, dtype="u1"),
    "int16 −4 to 3": np.arange(-4, 4, dtype="<i2"),
    "float32 1 to 4": np.arange(1, 5, dtype="<f4"),
}


def type_explorer() -> Explorer:
    """Read one register's bits as each type of lane."""

    def draw(contents: str, read_as: str) -> Iterator[Any]:
        as_bytes = neon.vld1q_u8(_CONTENTS[contents].view(np.uint8))
        cast = f"vreinterpretq_{read_as}_u8"
        lanes = getattr(neon, cast)(as_bytes) if read_as != "u8" else as_bytes
        yield stack(
            [
                register_picture(as_bytes, "its 16 bytes, in hex", read_as="hex"),
                register_picture(lanes, "as lanes, in hex", read_as="hex"),
                register_picture(lanes, "as numbers"),
            ]
        )

    types = ["u8", "s8", "u16", "s16", "u32", "s32", "u64", "f16", "f32"]
    return Explorer(
        "lane types", draw, contents=list(_CONTENTS), read_as=control("read as", types, "u16")
    )


def name_parts(operation: str, variant: str, bits: int, lanes: str) -> list[tuple[str, str]]:
    """Spell an intrinsic's name by Arm's scheme, as pairs of letters and their meaning.

    Examples
    --------
    >>> [letters for letters, _ in name_parts("add", "saturating", 128, "u8")]
    ['v', 'q', 'add', 'q', '_u8']
    """
    before, after = _VARIANTS[variant]
    parts = [("v", "vector"), (before, variant), (operation, "operation"), (after, variant)]
    if bits == 64:
        width = ("", "64-bit inputs")
    elif variant == "long":  # all the lanes, widened, would need 256 bits
        width = ("_high", "top half of 128 bits")
    else:
        width = ("q", "128-bit inputs")
    kind = (f"_{lanes}", f"{Type('scalar', lanes).dtype} inputs")
    return [*(part for part in parts if part[0]), width, kind]


def name_explorer() -> Explorer:
    """Build a name from its parts, and run the intrinsic that it spells."""

    def draw(operation: str, variant: str, bits: int, lanes: str) -> Iterator[Any]:
        parts = name_parts(operation, variant, bits, lanes)
        name = "".join(letters for letters, _ in parts)
        yield name_picture(parts)
        if name not in INTRINSICS:
            raise ValueError(f"There is no {name}: NEON has no {variant} {operation}.")
        kind = INTRINSICS[name].parameters["a"]
        a, b = _operands(kind)
        vector, intrinsic = getattr(neon, str(kind)), getattr(neon, name)
        yield arrows(intrinsic, vector(a), vector(b))
        exact = _OPERATIONS[operation](a, b) >> (variant == "halving")
        yield _verdict(np.asarray(intrinsic(vector(a), vector(b))), exact)

    return Explorer(
        "names",
        draw,
        operation=list(_OPERATIONS),
        variant=control("variant", list(_VARIANTS), "saturating"),
        bits=control("bits", [64, 128], 128),
        lanes=["u8", "s8", "u16", "s16"],
    )


def _operands(kind: Type) -> tuple[np.ndarray, np.ndarray]:
    """Give round numbers, of which some sums and some differences overflow."""
    unit = 10 if kind.bits == 8 else 2500
    a, b = np.linspace(1, 25, kind.lanes).astype(int), np.resize([3, 12, 2, 10], kind.lanes)
    if kind.element.startswith("s"):
        a, b = a - 13, b - 1
    return unit * a, unit * b


def _verdict(result: np.ndarray, exact: np.ndarray) -> str:
    exact = exact[-len(result) :]  # a _high form reads the last lanes
    wrong = np.flatnonzero(result != exact)
    if not len(wrong):
        return "Every lane holds the true answer."
    lane = wrong[-1]
    return (
        f"The true answer does not fit in {len(wrong)} of the {len(result)} lanes. "
        f"In lane {lane} it is {exact[lane]}, which became {result[lane]}."
    )


def gain_explorer(kernel: Callable[..., None], narrowings: list[str]) -> Explorer:
    """Show what `kernel(pixels, out, sixteenths, narrow)` does to each grey level of a photograph.

    The kernel handles eight pixels, and `narrow` is the intrinsic named by one of `narrowings`.
    """
    photograph = panels.photograph(200, grey=True)
    levels = np.arange(256, dtype=np.uint8)
    ticks = [0, 64, 128, 192, 255]
    plot = Plot(
        "output level against input level",
        (300, 222),
        xlabel="pixel",
        ylabel="result",
        xlim=(0, 255),
        ylim=(-5, 262),
        xticks=ticks,
        yticks=ticks,
    )

    def draw(gain: int, narrow_with: str) -> Iterator[Any]:
        narrow, results = getattr(neon, narrow_with), np.zeros_like(levels)
        for first in range(0, len(levels), 8):
            kernel(levels[first:], results[first:], gain, narrow)
        with plot.redraw() as axes:
            axes.plot(levels, results, color=palette.OUTPUT)
        before = panels.image(photograph, "Before")
        yield [before, panels.image(results[photograph], "After"), plot.picture]
        recorded = trace(kernel, levels[16::32].copy(), np.zeros(8, np.uint8), gain, narrow)
        yield View(recorded, step=narrow_with)

    gains = {f"{sixteenths}/16": sixteenths for sixteenths in range(4, 65, 4)}
    return Explorer(
        "widening and narrowing",
        draw,
        gain=control("gain", gains, 24, slider=True),
        narrow_with=narrowings,
    )
