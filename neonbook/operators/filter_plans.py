"""From taps to a plan for the filter kernel: list the routes that are exact, cheapest first."""

from collections.abc import Iterator, Sequence
from math import gcd, inf, nextafter
from typing import Any, NamedTuple

import numpy as np

from neonbook.operators.arrays import Array
from neonbook.operators.filter_taps import factors, flattened, sum_range

Range = tuple[int, int]
RANGES: dict[type, Range] = {
    t: (np.iinfo(t).min, np.iinfo(t).max) for t in (np.uint8, np.uint16, np.int16, np.int32)
}
_INT8, _INT16, _UINT16, _INT32 = (-128, 127), RANGES[np.int16], RANGES[np.uint16], RANGES[np.int32]
_NANOSECONDS_PER_OPERATION = 0.12


# These three mirror the structs of the same names in the kernel's text.
class Result(NamedTuple):
    multiplier: int = 0
    shift: int = 0
    reciprocal: float = 0.0
    negative: bool = False
    halved: bool = False
    in_range: bool = False
    size: int = 0


class Across(NamedTuple):
    kind: int
    cols: int
    is_signed: bool = True
    taps: Array = np.zeros(1, np.int8)
    digits: int = 1
    start: int = 0


class Down(NamedTuple):
    kind: int
    rows: int
    taps: Array
    start: int = 0
    planes: int = 1
    digits: int = 1
    result: Result = Result()


class Plan(NamedTuple):
    across: Across
    down: Down
    nanoseconds: float  # roughly, for each vector of pixels


Route = tuple[Across, Down]


def division(scale: int, largest: int, dropped: int, bits: int) -> tuple[int, int] | None:
    """Find `multiplier, shift` with `n * multiplier >> dropped >> shift == n // scale`.

    That holds for each n up to `largest`. None means that the multiplier would need more than
    `bits`. A power of two needs only the shift, and is given the multiplier 0.

    Examples
    --------
    >>> division(9, 9 * 255, 16, 16), division(16, 16 * 255, 16, 16)
    ((7282, 0), (0, 4))
    """
    if scale & (scale - 1) == 0:
        return 0, scale.bit_length() - 1
    shift = 0
    while (multiplier := (power := 1 << dropped + shift) // scale + 1) < 1 << bits:
        # Rounding the multiplier up must add less than 1 / scale to any quotient.
        if largest * (multiplier * scale - power) < power:
            return multiplier, shift
        shift += 1
    return None


class Planner:
    """Plans for one binding of the kernel, `module`, and one type of result."""

    def __init__(self, module: Any, dtype: np.dtype[Any]) -> None:
        self.module, self.dtype = module, dtype.type
        self.size, self.greatest = dtype.itemsize, RANGES[dtype.type][1]

    def routes(self, kernel: Array, scale: int) -> list[Plan]:
        """List the plans for a whole kernel, whose taps may be products of two int16."""
        common = gcd(scale, *flattened(kernel))
        kernel, scale = kernel.astype(np.int64) // common, scale // common
        candidates = [(Across(self.module.FOURS, kernel.shape[1]), self._dots(kernel))]
        if parts := factors(kernel):
            candidates += self._separable(*parts)
        return self._finished(candidates, sum_range(kernel), scale)

    def vertical_routes(self, col: Array, scale: int, source: type) -> list[Plan]:
        """List the plans for a column of taps over sums of type `source`; int32 always has one."""
        module, taps = self.module, flattened(col)
        if source is np.int32:
            down = Down(module.EXACT, len(taps), np.array(taps, np.int32))
            route = Across(module.GIVEN_LONGS, 1), down
        else:
            offset = RANGES[source][0] + 2**15
            route = Across(module.GIVEN_SHORTS, 1, start=-offset), self._widening(taps, offset)
        return self._finished([route], sum_range(taps, RANGES[source]), scale)

    def _separable(self, row: list[int], col: list[int]) -> Iterator[Route]:
        module, (low, high) = self.module, sum_range(row)
        # If the whole sum fits 16 bits, it does not matter what wraps on the way.
        if len(set(col)) == 1 and (whole := self._row_sums([col[0] * tap for tap in row])):
            yield whole, Down(module.RUNNING, len(col), np.ones(1, np.int32))
        if across := self._row_sums(row):
            twice = np.array([(tap, tap) for tap in col]).astype(np.int16)
            yield across, Down(module.SHORT, len(col), twice)
            if high - low < 2**16 and _holds(_INT16, col):
                offset = 0 if _holds(_INT16, (low, high)) else low + 2**15
                lowered = across._replace(start=_wrapped(across.start - offset, 16))
                yield lowered, self._widening(col, offset)
        if _holds(_INT32, col):
            across, taps = self._row_dots(row), np.array(col, np.int32)
            for kind in (module.LONG, module.EXACT):
                yield across, Down(kind, len(col), taps)

    def _row_sums(self, row: list[int]) -> Across | None:
        """Plan 16-bit sums of a row, if its taps are bytes and no pair's sum can pass int16."""
        taps = [*row, 0]
        if not _holds(_INT8, [*row, *(a + b for a, b in zip(row[::2], taps[1::2], strict=True))]):
            return None
        is_signed = min(row) < 0
        start = _wrapped(self.module.PIXEL_OFFSET * sum(row), 16) if is_signed else 0
        return Across(self.module.ROW_SUMS, len(row), is_signed, np.array(taps, np.int8), 1, start)

    def _row_dots(self, row: list[int]) -> Across:
        module = self.module
        is_signed = min(row) < 0 or not module.PIXEL_OFFSET
        taps = self._digits(np.array([row]), is_signed)
        start = module.PIXEL_OFFSET * sum(row) if is_signed else 0
        return Across(module.ROW_DOTS, len(row), is_signed, taps, len(taps), start)

    def _widening(self, col: list[int], offset: int) -> Down:
        """Plan for lines that hold each sum less `offset`, since their multiply is signed."""
        taps = np.array([*zip([0, *col], [*col, 0], strict=True)], np.int16)
        return Down(self.module.WIDENING, len(col), taps, _wrapped(offset * sum(col), 32))

    def _dots(self, kernel: Array) -> Down:
        taps = self._digits(kernel, is_signed=True)
        digits, planes, rows, _ = taps.shape
        start = _wrapped(self.module.PIXEL_OFFSET * sum(flattened(kernel)), 32)
        return Down(self.module.DOTS, rows, taps, start, planes, digits)

    def _digits(self, kernel: Array, is_signed: bool) -> Array:
        """Split the taps into digits, and lay those out as [digit, plane, row, four]."""
        rows, cols = kernel.shape
        bits, planes = self.module.DIGIT_BITS, (cols + 3) // 4
        least = -(1 << bits - 1) if is_signed else 0
        rest = np.zeros((rows, 4 * planes), np.int64)
        rest[:, :cols] = kernel
        digits: list[Array] = []
        while not digits or np.count_nonzero(rest):
            higher = rest - least >> bits
            digits.insert(0, rest - (higher << bits))
            rest = higher
        taps = np.array(digits).reshape(-1, rows, planes, 4).swapaxes(1, 2)
        return taps.astype(np.int8, order="C")

    def _finished(self, routes: list[Route], sums: Range, scale: int) -> list[Plan]:
        plans = []
        for across, down in routes:
            if result := self._result(down.kind, sums, scale):
                down = Down(*down[:-1], result)
                operations = self._operations(across, down)
                plans.append(Plan(across, down, operations * _NANOSECONDS_PER_OPERATION))
        return sorted(plans, key=lambda plan: plan.nanoseconds)

    def _result(self, kind: int, sums: Range, scale: int) -> Result | None:
        """Plan how to divide and store these sums, or give None if this kind of pass cannot."""
        module, dtype, largest = self.module, self.dtype, max(-sums[0], sums[1])
        if dtype is np.int32 and kind != module.DOTS:
            return None
        scale = min(scale, 1 << largest.bit_length())  # any larger one gives zeros too
        # Larger sums saturate, and still do so if the multiplier is a little high.
        largest = min(largest, (self.greatest + 2) * scale)
        negative = sums[0] < 0 and scale > 1
        if kind == module.EXACT:
            # Rounded up, so that a multiple of the scale never truncates to the quotient below.
            result = Result(reciprocal=nextafter(1 / scale, inf), size=self.size)
            return None if dtype is np.uint16 else result
        if kind in (module.RUNNING, module.SHORT):
            # It divides unsigned lanes, and narrows signed ones.
            unsigned = _holds(_UINT16, sums) and (scale > 1 or dtype is np.uint16)
            fits = (unsigned or _holds(_INT16, sums)) and not (negative and dtype is np.int16)
            found = fits and division(scale, largest, 16, 16)
            return Result(*found, negative=negative, size=self.size) if found else None
        if not _holds(_INT32, sums):
            return None
        worth_halving = kind == module.DOTS and module.HIGH_PRODUCT_COST > 1 and scale > 1
        may_halve = dtype is np.uint8 and largest <= _UINT16[1]
        if worth_halving and may_halve and (found := division(scale, largest, 16, 16)):
            return Result(*found, halved=True, size=self.size)
        negative &= dtype is not np.uint8  # there, a negative quotient is 0 however it is rounded
        in_range = sums[0] >= 0 and sums[1] // scale <= self.greatest
        found = scale < 2**31 and division(scale, largest, module.PRODUCT_SHIFT, 31)
        return Result(*found, 0.0, negative, False, in_range, self.size) if found else None

    def _operations(self, across: Across, down: Down) -> float:
        """Estimate the vector operations for each vector of pixels."""
        module, planes = self.module, (across.cols + 3) // 4
        dots = 4 * module.DOT_COST * planes
        first = 3 * across.cols + 2 if across.kind == module.ROW_SUMS else 14 * planes
        if across.kind == module.ROW_DOTS:
            first += 8 + (dots + 4) * across.digits
        second = {
            module.DOTS: (dots * down.rows + 8) * down.digits - 4,
            module.RUNNING: 3,
            module.SHORT: 4 * down.rows,
            module.WIDENING: (3 + module.DOT_COST) * down.rows + 4,
            module.LONG: 4 * module.MULTIPLY_COST * down.rows,
            module.EXACT: 30 * down.rows,
        }[down.kind]
        short = down.kind in (module.RUNNING, module.SHORT) or down.result.halved
        dividing = (2 if short else 4 * module.HIGH_PRODUCT_COST) if down.result.multiplier else 0
        return float(first + second + dividing + (4 if short else 8))


def _holds(limits: Range, values: Sequence[int]) -> bool:
    return limits[0] <= min(values) and max(values) <= limits[1]


def _wrapped(number: int, bits: int) -> int:
    return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
