"""The names of the packed weight formats: "OHWIo8i4" interleaves 8 outputs, 4 inputs at a time."""

from neonbook.operators.checks import one_of

FORMATS = {
    f"OHWIo{outputs}" + (f"i{inputs}" if inputs > 1 else ""): (outputs, inputs)
    for inputs in (1, 2, 4, 8)
    for outputs in (4, 8, 16, 32, 64)
}


def format_factors(format: str) -> tuple[int, int]:
    """Give a format's `interleave_by` and `block_by`."""
    return FORMATS[one_of("format", format, FORMATS)]
