"""From taps to a plan for the filter kernel: list the routes that are exact, cheapest first."""

from collections.abc import Iterator
from math import gcd, inf, nextafter
from typing import Any, NamedTuple

import numpy as np

from neonbook.operators.arrays import Array
from neonbook.operators.filter_taps import factors, sum_range

Range = tuple[int, int]
_INT8, _INT16, _UINT16 = (-128, 127), (-(2**15), 2**15 - 1), (0, 2**16 - 1)
_INT32 = (-(2**31), 2**31 - 1)
_NANOSECONDS_PER_OPERATION = 0.17


# These three mirror the structs of the same names in the kernel's text.
class Result(NamedTuple):
    multiplier: int = 0
    shift: int = 0
    reciprocal: float = 0.0
    negative: bool = False
    halved: bool = False
    lift: int = 0
    size: int = 0


class Across(NamedTuple):
    kind: int
    cols: int
    planes: int = 1
    taps: Array = np.zeros(1, np.int16)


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
    between: Down | None
    down: Down
    nanoseconds: float  # roughly, for each vector of pixels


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
        self.module, self.dtype = module, dtype

    def routes(self, kernel: Array, scale: int) -> list[Plan]:
        """List the plans for a whole kernel, whose taps may be products of two int16."""
        common = gcd(scale, *kernel.ravel().tolist())
        kernel, scale = kernel.astype(np.int64) // common, scale // common
        sums = sum_range(kernel)
        candidates = [(Across(self.module.FOURS, kernel.shape[1]), None, self._dots(kernel))]
        if parts := factors(kernel):
            candidates += self._separable(*map(np.array, parts))
        return self._finished(candidates, sums, scale)

    def vertical_routes(self, col: Array, scale: int, source: np.dtype[Any]) -> list[Plan]:
        """List the plans for a column of taps over sums of type `source`; int32 always has one."""
        module, limits = self.module, np.iinfo(source)
        if source == np.int32:
            route = Across(module.GIVEN_LONGS, 1), None, Down(module.EXACT, len(col), np.int32(col))
        else:
            offset = limits.min + 2**15
            route = Across(module.GIVEN_SHORTS, 1, 1, np.int16([-offset])), None, self._widening(col, offset)
        return self._finished([route], sum_range(col, (limits.min, limits.max)), scale)

    def _separable(self, row: Array, col: Array) -> Iterator[tuple[Across, Down | None, Down]]:
        module, (low, high) = self.module, sum_range(row)
        pairs = np.append(row, 0).reshape(-1, 2)
        if _holds(_INT8, row) and all(_holds(_INT16, sum_range(pair)) for pair in pairs):

            def across(offset: int) -> Across:
                kind = module.SIGNED_ROW_SUMS if low < 0 else module.ROW_SUMS
                start = _wrapped(module.PIXEL_OFFSET * int(row.sum()) * (low < 0) - offset, 16)
                packed = np.append(np.int16(start), pairs.astype(np.int8).view(np.int16))
                return Across(kind, len(row), 1, packed)

            # If the whole sum fits 16 bits, it does not matter what wraps on the way.
            twice = np.repeat(col, 2).astype(np.int16)
            yield across(0), None, Down(module.SHORT, len(col), twice)
            if high - low < 2**16 and _holds(_INT16, col):
                offset = 0 if _holds(_INT16, (low, high)) else low + 2**15
                yield across(offset), None, self._widening(col, offset)
        if _holds(_INT32, (low, high)) and _holds(_INT32, col):
            for kind in (module.LONG, module.EXACT):
                down = Down(kind, len(col), col.astype(np.int32))
                yield Across(module.FOURS, len(row)), self._dots(row[np.newaxis]), down

    def _widening(self, col: Array, offset: int) -> Down:
        """Plan for lines that hold each sum less `offset`, since their multiply is signed."""
        taps = np.stack([np.append(0, col), np.append(col, 0)], axis=1).astype(np.int16)
        return Down(self.module.WIDENING, len(col), taps, _wrapped(offset * int(col.sum()), 32))

    def _dots(self, kernel: Array) -> Down:
        """Split the taps into signed digits, and lay those out as [digit, plane, row, four]."""
        rows, cols = kernel.shape
        base, planes = 1 << self.module.DIGIT_BITS, (cols + 3) // 4
        rest = np.zeros((rows, 4 * planes), np.int64)
        rest[:, :cols] = kernel
        digits: list[Array] = []
        while not digits or rest.any():
            rest, digit = np.divmod(rest + base // 2, base)
            digits.insert(0, digit - base // 2)
        taps = np.reshape(digits, (-1, rows, planes, 4)).swapaxes(1, 2).astype(np.int8, order="C")
        start = _wrapped(self.module.PIXEL_OFFSET * int(kernel.sum()), 32)
        return Down(self.module.DOTS, rows, taps, start, planes, len(digits))

    def _finished(
        self, routes: list[tuple[Across, Down | None, Down]], sums: Range, scale: int
    ) -> list[Plan]:
        plans = []
        for across, between, down in routes:
            if result := self._result(down.kind, sums, scale):
                last = down._replace(result=result, start=_wrapped(down.start + result.lift, 32))
                operations = self._operations(across, between, last)
                plans.append(Plan(across, between, last, operations * _NANOSECONDS_PER_OPERATION))
        return sorted(plans, key=lambda plan: plan.nanoseconds)

    def _result(self, kind: int, sums: Range, scale: int) -> Result | None:
        """Plan how to divide and store these sums, or give None if this kind of pass cannot."""
        dtype, largest = self.dtype, max(-sums[0], sums[1])
        scale = min(scale, 1 << largest.bit_length())  # any larger one gives zeros too
        # Larger sums saturate, and still do so if the multiplier is a little high.
        largest = min(largest, (np.iinfo(dtype).max + 2) * scale)
        negative, lift = sums[0] < 0 and scale > 1, 0
        if kind == self.module.EXACT:
            # Rounded up, so that a multiple of the scale never truncates to the quotient below.
            result = Result(reciprocal=nextafter(1 / scale, inf), size=dtype.itemsize)
            return result if dtype != np.uint16 else None
        if kind == self.module.SHORT:
            # It divides unsigned lanes, and narrows signed ones.
            unsigned = _holds(_UINT16, sums) and (scale > 1 or dtype == np.uint16)
            fits = (unsigned or _holds(_INT16, sums)) and not (negative and dtype == np.int16)
            found = fits and dtype != np.int32 and division(scale, largest, 16, 16)
        else:
            negative &= dtype != np.uint8  # there, a negative quotient is 0 however it is rounded
            lift = -(2**15) if dtype == np.uint16 else 0
            fits = _holds(_INT32, sums) and scale < 2**31
            found = fits and division(scale, largest, self.module.PRODUCT_SHIFT, 31)
        return Result(*found, 0.0, negative, False, lift, dtype.itemsize) if found else None

    def _operations(self, across: Across, *downs: Down | None) -> float:
        """Estimate the vector operations for each vector of pixels."""
        module, cols = self.module, across.cols
        total = 14 * ((cols + 3) // 4) if across.kind == module.FOURS else 3 * cols + 5
        for down in filter(None, downs):
            each_row = {
                module.DOTS: 4 * module.DOT_COST * down.planes * down.digits,
                module.SHORT: 4,
                module.WIDENING: 2 + module.DOT_COST,
                module.LONG: 12,
                module.EXACT: 30,
            }[down.kind]
            registers = 2 if down.kind == module.SHORT else 4
            dividing = (registers - 1) * registers if down.result.multiplier else 0
            total += each_row * down.rows + registers * (registers + 2 * down.digits - 3) + dividing
        return float(total)


def _holds(limits: Range, values: Any) -> bool:
    return bool(limits[0] <= min(values) and max(values) <= limits[1])


def _wrapped(number: int, bits: int) -> int:
    return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
